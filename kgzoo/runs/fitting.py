"""From a model's name and a data set to a finished run folder."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgzoo.datasets.catalog import TRANSLATIONS, locate_names
from kgzoo.datasets.load import load_dataset
from kgzoo.errors import KgzooError
from kgzoo.evaluation.ranks import measure
from kgzoo.files import remove
from kgzoo.formats.extras import with_extra_attributes, with_relation_links
from kgzoo.formats.name_files import with_names
from kgzoo.graph.arrays import fingerprint
from kgzoo.graph.graph import Side
from kgzoo.graph.model_inputs import frequent_attributes, main_names
from kgzoo.graph.pair import GraphPair, no_links
from kgzoo.matching.decoders import check_decoder, decode
from kgzoo.models import find_model
from kgzoo.models.partitions import count_parts, embed
from kgzoo.models.spec import ModelSpec, Settings, Task, trained
from kgzoo.runs.answers import Answers
from kgzoo.runs.folder import RunFolder
from kgzoo.runs.record import Record
from kgzoo.runs.run import Dataset, Run
from kgzoo.runtime import prepare_tensorflow
from kgzoo.search.embeddings import Embeddings
from kgzoo.search.products import gpu_is_present

if TYPE_CHECKING:
    import keras

    from kgzoo.training.aligner import Aligner

logger = logging.getLogger(__name__)
PathLike = str | os.PathLike[str]
LONG_RUN = 50_000_000
"""Edges times epochs above which a CPU run takes minutes."""


def build(
    model: str,
    dataset: Dataset = "demo",
    *,
    recipe: str | None = None,
    seed: int = 0,
    candidates: str | None = None,
    names: PathLike | None = None,
    extras: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "Aligner":
    """A compiled, untrained Keras model of the zoo. `model.fit()` trains it by its recipe."""
    spec = find_model(model)
    chosen = spec.settings(recipe, settings or {})
    built = spec.make(make_task(spec, chosen, _pair(dataset, seed), seed, candidates, names, extras), chosen)
    if isinstance(built, Embeddings):
        raise KgzooError(f"{model} has no weights to train, so it is no Keras model. Use kgzoo.fit.")
    return built


def fit(
    model: str,
    dataset: Dataset = "demo",
    *,
    out: PathLike | None = None,
    recipe: str | None = None,
    seed: int = 0,
    candidates: str | None = None,
    names: PathLike | None = None,
    extras: PathLike | None = None,
    decoder: str | None = None,
    settings: Mapping[str, Any] | None = None,
    parts: int | None = None,
    callbacks: Sequence["keras.callbacks.Callback"] = (),
    tensorboard: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    checkpoint_seconds: float = 10,
    progress: bool = True,
) -> Run:
    """Train, score and export a model into the folder `out`, by default runs/MODEL-DATASET.

    `dataset` is a name, a folder or a pair from `load_dataset`. `names` is a file of entity names,
    or "translated". `extras` is a folder of attributes and relation seeds. `settings` changes the
    recipe's. `parts` cuts the graphs up for training, as is the default above 500,000 entities.
    `callbacks` go to `model.fit`, and `tensorboard` names a folder for that callback's logs.
    """
    spec = find_model(model)
    chosen, decoder = spec.settings(recipe, settings or {}), check_decoder(decoder or spec.decoder)
    given = _pair(dataset, seed)
    task = make_task(spec, chosen, given, seed, candidates, names, extras)
    record = make_record(spec, recipe, chosen, decoder, given, task, parts, names)
    folder = RunFolder(Path(out or Path("runs", f"{spec.name}-{given.name}")))
    earlier = folder.earlier_run(record, resume, overwrite)
    if earlier and earlier.finished:
        logger.info("%s has already finished.", folder.path)
        return Run(folder.path, earlier)

    with _timed(record, "build"):
        built = spec.make(task, chosen) if record.parts == 1 else None
    aligner = None if isinstance(built, Embeddings) else built
    _announce(spec, record, task.pair, aligner)
    folder.begin(record, keep_checkpoint=earlier is not None)
    training: dict[str, Any] = {"checkpoint_seconds": checkpoint_seconds, "progress": progress}
    training |= {"callbacks": callbacks, "tensorboard": tensorboard}
    with _timed(record, "train"):
        if built is None:
            embeddings = embed(spec, task, chosen, record.parts, folder.part_checkpoints, **training)
        else:
            embeddings = trained(built, folder.checkpoint, **training)
    logger.info("Scoring and exporting.")
    with _timed(record, "evaluate"):
        record.metrics = measure(embeddings, task.pair, decoder, task.candidates) if len(given.test) else None
    with _timed(record, "export"):
        save_outputs(embeddings, aligner, task.pair, record, folder)
    record.finished = True
    record.save(folder.record)
    remove(folder.part_checkpoints)
    return Run(folder.path, record)


def _pair(dataset: Dataset, seed: int) -> GraphPair:
    if not 0 <= seed < 2**31:
        raise KgzooError(f"The seed must be from 0 to {2**31 - 1}, not {seed}.")
    return dataset if isinstance(dataset, GraphPair) else load_dataset(dataset, seed=seed)


def make_task(
    spec: ModelSpec,
    settings: Settings,
    pair: GraphPair,
    seed: int,
    candidates: str | None,
    names: PathLike | None,
    extras: PathLike | None,
) -> Task:
    if settings.needs_seeds() and not len(pair.train):
        raise KgzooError(
            f"{spec.name} needs seed links, and {pair.name} has none. List known pairs in sup_ent_ids or "
            "ref_ent_ids (for OpenEA: train_links or ent_links), or raise --train-ratio. "
            "If the entities have names, rrea-text and concord-text need no seeds."
        )
    if names and not settings.reads_names():
        raise KgzooError(f"{spec.name} does not read names. Leave --names out, or choose a model that does.")
    if extras and not spec.extras:
        raise KgzooError(
            f"{spec.name} does not read extras. Leave --extras out, or choose gcn-align or mugnn."
        )
    if extras:
        read = with_extra_attributes if spec.extras == "attributes" else with_relation_links
        pair = read(pair, Path(extras))
    if names:
        pair = with_names(pair, locate_names(pair, names))
    pair = pair if settings.reads_seeds() else pair.without_seeds()
    has_attributes = settings.reads_attributes() or (extras and spec.extras == "attributes")
    return Task(
        pair,
        pair.choose_candidates(candidates),
        seed,
        main_names(pair) if settings.reads_names() else None,
        frequent_attributes(pair) if has_attributes else None,
    )


def make_record(
    spec: ModelSpec,
    recipe: str | None,
    settings: Settings,
    decoder: str,
    given: GraphPair,
    task: Task,
    parts: int | None = None,
    names: PathLike | None = None,
) -> Record:
    parts = count_parts(spec, settings, task.pair, parts)
    names_file = locate_names(given, names).absolute() if names else None
    extras = no_links() if task.attributes is None else task.attributes, task.pair.relation_links
    uses = {
        "seed links": len(task.pair.train),
        "names": task.names,
        "translations": names_file and names_file.name == TRANSLATIONS,
        "attributes": len(extras[0]),
        "relation seeds": len(extras[1]),
    }
    return Record(
        model=spec.name,
        recipe=spec.choose_recipe(recipe),
        settings=settings.model_dump(mode="json"),
        seed=task.seed,
        candidates=task.candidates,
        decoder=decoder,
        parts=parts,
        dataset=given.name,
        source=given.source,
        names_file=str(names_file) if names_file else None,
        fingerprints=given.fingerprints()
        | {
            "names": fingerprint(task.names) if task.names else None,
            "extras": fingerprint(*extras) if any(map(len, extras)) else None,
        },
        uses=[use for use, is_used in uses.items() if is_used]
        + settings.uses()
        + ["partitions"] * (parts > 1),
    )


def _announce(spec: ModelSpec, record: Record, pair: GraphPair, aligner: "Aligner | None") -> None:
    device = aligner.device if aligner else "GPU" if gpu_is_present() else "CPU"
    logger.info(
        "%s (%s recipe) on %s: %s + %s entities, %s seed links, on the %s.",
        record.model,
        record.recipe,
        pair.name + (" (generated data)" if pair.name == "demo" else ""),
        *(f"{len(part):,}" for part in (pair.left, pair.right, pair.train)),
        device,
    )
    is_long = aligner and device == "CPU" and len(pair.edges) * aligner.epochs > LONG_RUN
    if is_long and record.recipe != "fast" and "fast" in spec.recipes:
        logger.info("This recipe is slow on a CPU. --recipe fast takes a fraction of the time.")


def save_outputs(
    embeddings: Embeddings, aligner: "Aligner | None", pair: GraphPair, record: Record, folder: RunFolder
) -> None:
    entities: dict[Side, list[str]] = {"left": pair.left.entities, "right": pair.right.entities}
    answers = Answers(entities, embeddings, decode(record.decoder, embeddings, pair, pair.sides).formula)
    answers.save(folder.answers)
    prepare_tensorflow()
    import tensorflow as tf

    from kgzoo.runs.export import export

    record.versions["tensorflow"] = tf.__version__
    export(answers, aligner, folder.saved_model)


@contextmanager
def _timed(record: Record, stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    record.seconds[stage] = round(time.perf_counter() - began, 2)
