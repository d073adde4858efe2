"""Opening and scoring a finished run, or a pretrained model by its name."""

import logging
import os
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.evaluation.ranks import DIRECTIONS, measure
from kgzoo.files import cache_folder, staged
from kgzoo.matching.decoders import check_decoder
from kgzoo.runs.fitting import build, save_outputs
from kgzoo.runs.folder import RunFolder
from kgzoo.runs.pretrained import WEIGHTS, load_weights, manifest, verified_folder
from kgzoo.runs.record import Record
from kgzoo.runs.run import Dataset, Run, own_pair, reopen

logger = logging.getLogger(__name__)


def load(path: str | os.PathLike[str], dataset: Dataset | None = None) -> Run:
    """Open a finished run, or a pretrained model.

    Args:
        path: the run's folder, else the name of a pretrained model.
        dataset: where a pretrained model's data is, if not by its name. They are joined on first use.

    Example:
        >>> kgzoo.load("rrea-semi-demo").record.model
        'rrea-semi'
    """
    folder = RunFolder(Path(path))
    if not folder.record.is_file():
        if (name := os.fspath(path)) not in manifest():
            raise KgzooError(
                f"{path} is not a run folder: it has no kgzoo.json. Give a folder that `fit` wrote, "
                f"or a pretrained model: {', '.join(manifest())}."
            )
        shelved = verified_folder(name)
        version = "".join(manifest()[name]["files"][file][:6] for file in (WEIGHTS, folder.record.name))
        folder = RunFolder(cache_folder() / "models" / f"{name}-{version}")
        if not folder.record.is_file():
            logger.info("Joining %s with its data, once, into %s.", name, folder.path)
            unpack(shelved, folder.path, dataset)
    record = Record.load(folder.record)
    if not record.finished:
        raise KgzooError(f"The run in {path} did not finish. Repeat its `kgzoo fit` command with --resume.")
    return Run(folder.path, record)


def evaluate(
    run: Run | str | os.PathLike[str],
    dataset: Dataset | None = None,
    *,
    decoder: str | None = None,
    candidates: str | None = None,
    direction: str = DIRECTIONS[0],
) -> dict[str, Any]:
    """Score a run on its test links.

    Args:
        run: a `Run`, its folder, or the name of a pretrained model.
        dataset: where the run's data is now, if it has moved.
        decoder: how candidates are ranked. The default is the run's own.
        candidates: `test` or `all`. The default is the run's own.
        direction: `left-to-right` or `right-to-left`.

    Example:
        >>> kgzoo.evaluate("rrea-semi-demo", candidates="all")["hits@1"] > 0.8
        True
    """
    run = run if isinstance(run, Run) else load(run, dataset)
    decoder, (embeddings, pair) = check_decoder(decoder or run.record.decoder), reopen(run, dataset)
    protocol = pair.choose_candidates(candidates or run.record.candidates)
    metrics = measure(embeddings, pair, decoder, protocol, direction)
    return run.record.label(metrics, decoder, protocol, direction) | {"run": str(run.path)}


def unpack(shelved: Path, target: Path, dataset: Dataset | None = None) -> None:
    """Make a whole run folder from a record and compact weights."""
    record = Record.load(RunFolder(shelved).record)
    pair = own_pair(record, shelved.name, dataset)
    options = record.model_dump(include={"recipe", "seed", "candidates", "settings"})
    aligner = build(record.model, pair, **options)
    for variable, values in zip(aligner.trainable_weights, load_weights(shelved / WEIGHTS), strict=True):
        variable.assign(values)
    with staged(target) as draft:
        save_outputs(aligner.embeddings(), aligner, pair, record, RunFolder(draft))
        record.save(RunFolder(draft).record)
