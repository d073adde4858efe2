"""From a model's name and a data set to a finished run folder."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgzoo.data.datasets import load_dataset
from kgzoo.data.graph import GraphPair, Side
from kgzoo.errors import KgzooError
from kgzoo.evaluation.ranks import measure
from kgzoo.matching.decoders import check_decoder, decode
from kgzoo.models import find_model
from kgzoo.models.spec import ModelSpec, Settings, Task
from kgzoo.run import Dataset, Run
from kgzoo.runtime import prepare_tensorflow
from kgzoo.store.answers import Answers
from kgzoo.store.folder import RunFolder, reading
from kgzoo.store.record import Record

if TYPE_CHECKING:
    import keras

    from kgzoo.training.aligner import Aligner

logger = logging.getLogger(__name__)
LONG_RUN = 50_000_000
"""Edges times epochs above which a CPU run takes minutes."""


def build(
    model: str,
    dataset: Dataset = "demo",
    *,
    recipe: str | None = None,
    seed: int = 0,
    candidates: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "Aligner":
    """A compiled, untrained Keras model of the zoo. `model.fit()` trains it by its recipe."""
    spec = find_model(model)
    chosen = spec.settings(recipe, settings or {})
    return _build(spec, chosen, _task(spec, chosen, dataset, seed, candidates))


def fit(
    model: str,
    dataset: Dataset = "demo",
    *,
    out: str | os.PathLike[str] | None = None,
    recipe: str | None = None,
    seed: int = 0,
    candidates: str | None = None,
    decoder: str | None = None,
    settings: Mapping[str, Any] | None = None,
    callbacks: Sequence["keras.callbacks.Callback"] = (),
    tensorboard: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    checkpoint_seconds: float = 10,
    progress: bool = True,
) -> Run:
    """Train, score and export a model into the folder `out`, by default runs/MODEL-DATASET.

    `dataset` is a name, a folder or a pair from `load_dataset`. `settings` changes the recipe's.
    `callbacks` go to `model.fit`, and `tensorboard` names a folder for that callback's logs.
    """
    spec = find_model(model)
    chosen, decoder = spec.settings(recipe, settings or {}), check_decoder(decoder or spec.decoder)
    task = _task(spec, chosen, dataset, seed, candidates)
    pair = task.pair
    record = Record(
        model=spec.name,
        recipe=spec.choose_recipe(recipe),
        settings=chosen.model_dump(mode="json"),
        seed=seed,
        candidates=task.candidates,
        decoder=decoder,
        dataset=pair.name,
        source=pair.source,
        fingerprints={**pair.fingerprints(), "names": None},
        uses=chosen.uses(),
    )
    folder = RunFolder(Path(out or Path("runs", f"{spec.name}-{pair.name}")))
    earlier = folder.earlier_run(record, resume, overwrite)
    if earlier and earlier.finished:
        logger.info("%s has already finished.", folder.path)
        return Run(folder.path, earlier)

    with _timed(record, "build"):
        aligner = _build(spec, chosen, task)
    _announce(spec, record, pair, aligner)
    folder.begin(record, keep_checkpoint=earlier is not None)
    with _timed(record, "train"):
        _train(aligner, folder, callbacks, tensorboard, checkpoint_seconds, progress)
        embeddings = aligner.embeddings()
    logger.info("Scoring and exporting.")
    with _timed(record, "evaluate"):
        record.metrics = measure(embeddings, pair, decoder, task.candidates) if len(pair.test) else None
    with _timed(record, "export"):
        from kgzoo.store.export import export

        entities: dict[Side, list[str]] = {"left": pair.left.entities, "right": pair.right.entities}
        answers = Answers(entities, embeddings, decode(decoder, embeddings, pair, pair.sides).ranking)
        answers.save(folder.answers)
        export(answers, aligner, folder.saved_model)
    record.finished = True
    record.save(folder.record)
    return Run(folder.path, record)


def _task(spec: ModelSpec, settings: Settings, dataset: Dataset, seed: int, candidates: str | None) -> Task:
    if not 0 <= seed < 2**31:
        raise KgzooError(f"The seed must be from 0 to {2**31 - 1}, not {seed}.")
    pair = dataset if isinstance(dataset, GraphPair) else load_dataset(dataset, seed=seed)
    if "seed links" in settings.uses() and not len(pair.train):
        raise KgzooError(
            f"{spec.name} needs seed links, and {pair.name} has none. List known pairs in "
            "sup_ent_ids or ref_ent_ids (for OpenEA: train_links or ent_links), or raise --train-ratio."
        )
    return Task(pair, pair.choose_candidates(candidates), seed)


def _build(spec: ModelSpec, settings: Settings, task: Task) -> "Aligner":
    prepare_tensorflow()
    import keras

    if keras.backend.backend() != "tensorflow":
        raise KgzooError("kgzoo needs Keras on TensorFlow. Set KERAS_BACKEND=tensorflow.")
    keras.utils.set_random_seed(task.seed)
    return spec.build(task, settings)


def _announce(spec: ModelSpec, record: Record, pair: GraphPair, aligner: "Aligner") -> None:
    import tensorflow as tf

    from kgzoo.layers.backend import has_gpu

    record.versions["tensorflow"] = tf.__version__
    logger.info(
        "%s (%s recipe) on %s: %s + %s entities, %s seed links, on the %s.",
        record.model,
        record.recipe,
        pair.name + (" (generated data)" if pair.name == "demo" else ""),
        *(f"{len(part):,}" for part in (pair.left, pair.right, pair.train)),
        "GPU" if has_gpu() else "CPU",
    )
    is_long = not has_gpu() and len(pair.edges) * aligner.epochs > LONG_RUN
    if is_long and record.recipe != "fast" and "fast" in spec.recipes:
        logger.info("This recipe is slow on a CPU. --recipe fast takes a fraction of the time.")


def _train(
    aligner: "Aligner",
    folder: RunFolder,
    callbacks: Sequence["keras.callbacks.Callback"],
    tensorboard: str | os.PathLike[str] | None,
    checkpoint_seconds: float,
    progress: bool,
) -> None:
    import keras

    from kgzoo.training.callbacks import Checkpoint, Progress, StopOnNaN, restore

    done = 0
    if folder.checkpoint.exists():
        with reading(folder.checkpoint):
            done = restore(aligner, folder.checkpoint)
        logger.info("Resuming after epoch %d of %d.", done, aligner.epochs)
    watchers = [StopOnNaN(), *callbacks, Checkpoint(folder.checkpoint, checkpoint_seconds)]
    if tensorboard:
        watchers.append(keras.callbacks.TensorBoard(os.fspath(tensorboard), write_graph=False))
    if done < aligner.epochs:
        with closing(Progress(done)) as bar:
            aligner.fit(initial_epoch=done, callbacks=watchers + [bar] * progress, verbose=0)


@contextmanager
def _timed(record: Record, stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    record.seconds[stage] = round(time.perf_counter() - began, 2)
