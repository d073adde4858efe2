"""Opening a finished run, or a pretrained model by its name."""

import logging
import os
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.files import cache_folder, check_cache, staged
from kgzoo.runtime import load_keras
from kgzoo.zoo.runs.answers import Answers
from kgzoo.zoo.runs.export import save_outputs
from kgzoo.zoo.runs.folder import RunFolder
from kgzoo.zoo.runs.pretrained import WEIGHTS, load_weights, manifest, verified_folder
from kgzoo.zoo.runs.record import Record
from kgzoo.zoo.runs.run import Dataset, Run, own_job, own_pair

logger = logging.getLogger(__name__)

LAYOUT = 3
"""Raised when a joined model's folder gains a part, so that one in the cache is joined again."""


def load(path: str | os.PathLike[str], dataset: Dataset | None = None) -> Run:
    """Open a finished run, or a pretrained model.

    Args:
        path: the run's folder, else the name of a pretrained model.
        dataset: where a pretrained model's data is, if not by its name. They are joined on first use.

    Returns:
        The `Run`.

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
        folder = RunFolder(cache_folder() / "models" / f"{name}-{version}-{LAYOUT}")
        if not folder.record.is_file():
            check_cache(folder.path)
            logger.info("Joining %s with its data, once, into %s.", name, folder.path)
            unpack(shelved, folder.path, dataset)
    record = Record.load(folder.record)
    if not record.finished:
        raise KgzooError(f"The run in {path} did not finish. Repeat its `kgzoo fit` command with --resume.")
    return Run(folder.path, record)


def unpack(shelved: Path, target: Path, dataset: Dataset | None = None) -> None:
    """Make a whole run folder from a record and compact weights."""
    record = Record.load(RunFolder(shelved).record)
    job = own_job(record, own_pair(record, shelved.name, dataset))
    record.names_file = os.path.abspath(job.names_file) if job.names_file else None
    load_keras()
    from kgzoo.layers.precision import dtype_policy

    with dtype_policy("float32"):  # The folder is kept for all later programs, whatever this one's policy.
        aligner: Any = job.model
    weights = load_weights(shelved / WEIGHTS, [variable.numpy() for variable in aligner.trainable_weights])
    for variable, values in zip(aligner.trainable_weights, weights, strict=True):
        variable.assign(values)
    answers = Answers.decoded(aligner.embeddings(), job, record.decoder)
    _, record.beside = job.score(answers.embeddings, record.decoder, whole=answers.matrix)
    with staged(target) as draft:
        folder = RunFolder(draft)
        aligner.save_checkpoint(folder.checkpoint, aligner.epochs)
        save_outputs(answers, aligner, record, folder)
        record.save(folder.record)
