"""From a model's name and a data set to a finished run folder."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.products import gpu_is_present
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike, remove
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.decoders import check_decoder
from kgzoo.runtime import check_backend, require
from kgzoo.zoo.datasets.load import load_dataset
from kgzoo.zoo.device import device_name, warn_of_unused_gpu
from kgzoo.zoo.job import Job, check_seed
from kgzoo.zoo.registry import Model, find_model
from kgzoo.zoo.runs.answers import Answers, shortened
from kgzoo.zoo.runs.export import save_outputs
from kgzoo.zoo.runs.folder import RunFolder
from kgzoo.zoo.runs.loading import load
from kgzoo.zoo.runs.record import Record
from kgzoo.zoo.runs.run import Dataset, Run
from kgzoo.zoo.runs.warm_start import WarmStart, check_start
from kgzoo.zoo.spec import ModelSpec

if TYPE_CHECKING:
    import keras

    from kgzoo.training.aligner import Aligner

logger = logging.getLogger(__name__)
LONG_RUN = 50_000_000
"""Edges times epochs above which a CPU run takes minutes."""


def build(
    model: Model,
    dataset: Dataset = "demo",
    *,
    recipe: str | None = None,
    seed: int = 0,
    candidates: str | None = None,
    names: PathLike | None = None,
    extras: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    xla: bool | None = None,
) -> "Aligner":
    """A compiled, untrained Keras model. `model.fit()` trains it by its recipe.

    Args:
        model: a name from `kgzoo models`, `FILE.py:NAME`, or a `ModelSpec`.
        dataset: a name, a folder, or a pair from `load_dataset`.
        recipe: `paper` or `fast`. The default is the model's first.
        seed: seeds the split, the first weights and every later draw.
        candidates: `test` matches only the entities of test links, as papers do; `all` every unseeded one.
        names: a file of entity names, or `translated` for the data set's translations.
        extras: a folder of attributes and relation seeds.
        settings: changes to the recipe's settings, which `kgzoo models MODEL` lists.
        xla: True compiles the step as a GPU runs it, on any device. The default is True on a GPU.

    Returns:
        An `Aligner`.

    Example:
        >>> model = kgzoo.build("rrea-basic", settings={"width": 8})
        >>> model(np.array([0, 1])).shape
        TensorShape([2, 48])
    """
    job = Job.plan(
        find_model(model),
        _pair(dataset, seed),
        recipe=recipe,
        settings=settings,
        seed=seed,
        candidates=candidates,
        names=names,
        extras=extras,
        parts=1,
        xla=xla,
    )
    if (aligner := _keras_model(job)) is None:
        raise KgzooError(f"{job.spec.name} has no weights to train, so it is no Keras model. Use kgzoo.fit.")
    return aligner


def fit(
    model: "Model | Aligner",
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
    xla: bool | None = None,
    start_from: "PathLike | Run | None" = None,
    both_protocols: bool = True,
    callbacks: Sequence["keras.callbacks.Callback"] = (),
    tensorboard: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    checkpoint_seconds: float = 10,
    progress: bool = True,
) -> Run:
    """Train, score and export a model.

    Args:
        model: a name from `kgzoo models`, `FILE.py:NAME`, a `ModelSpec`, or a model from `build`.
        dataset: a name, a folder, or a pair from `load_dataset`.
        recipe: `paper` or `fast`. The default is the model's first, or that of the run to resume.
        seed: seeds the split, the first weights and every later draw.
        candidates: `test` matches only the entities of test links, as papers do; `all` every unseeded one.
        names: a file of entity names, or `translated` for the data set's translations.
        extras: a folder of attributes and relation seeds.
        settings: changes to the recipe's settings, which `kgzoo models MODEL` lists.
        out: the run folder. The default is runs/MODEL-DATASET.
        decoder: how candidates are ranked. The default is the model's own.
        parts: how many parts to train in. The default is 1 up to 500,000 entities.
        xla: True compiles the step as a GPU runs it, on any device. The default is True on a GPU.
        start_from: a run of this model, or a pretrained one. Its weights are carried over by identifier, and
            its recipe, settings, names and extras hold unless others are given.
        both_protocols: False skips the scores among the other candidates, which take a decoding of their own.
        callbacks: Keras callbacks for `model.fit`.
        tensorboard: a folder for TensorBoard's logs.
        resume: go on from the folder's last checkpoint, or make again what a finished run has lost.
        overwrite: replace the run in the folder.
        checkpoint_seconds: the time between two checkpoints.
        progress: show a progress bar.

    Returns:
        The finished `Run`.

    Example:
        >>> kgzoo.fit("concord-lite", "demo", out="runs/lite").result["hits@1"] > 0.9
        True
    """
    if tensorboard:
        require("tensorboard", "analysis", "--tensorboard")
    check_backend()
    earlier_run = start_from if start_from is None or isinstance(start_from, Run) else load(start_from)
    if job := getattr(model, "job", None):
        _check_fits_built(job, dataset, recipe, candidates, names, extras, settings, parts, seed)
        if xla is not None:
            job.model.use_xla(xla)
    else:
        spec, pair = find_model(cast(Model, model)), _pair(dataset, seed)
        if earlier_run and (was := earlier_run.record).model == spec.name:
            names, extras = names or was.names_file, extras or was.extras_folder
            if recipe in (None, was.recipe):
                recipe, settings = was.recipe, was.settings | dict(settings or {})
        resumed = _folder(out, spec, pair).resumed_options(spec.name, recipe) if resume else {}
        job = Job.plan(
            spec,
            pair,
            settings=settings,
            seed=seed,
            candidates=candidates,
            names=names,
            extras=extras,
            parts=parts,
            xla=xla,
            **{"recipe": recipe, **resumed},
        )
    record = Record.of(job, check_decoder(decoder or job.spec.decoder))
    folder, warm_start = _folder(out, job.spec, job.pair), None
    if earlier_run:
        check_start(earlier_run, job, folder)
        warm_start = WarmStart.of(earlier_run, job.pair)
        warm_start.note_in(record)
        job = warm_start.without_known_links(job)
    with folder.claim():
        earlier = folder.earlier_run(record, resume, overwrite)
        is_repair = bool(earlier and earlier.finished)
        if earlier and is_repair:
            missing = folder.missing_parts(earlier, has_checkpoint=job.spec.trains and job.parts == 1)
            if not missing:
                logger.info("%s has already finished.", folder.path)
                return Run(folder.path, earlier)
            logger.info("Repairing %s, which lacks a whole %s.", folder.path, " and ".join(missing))
            if folder.checkpoint.name in missing:
                remove(folder.checkpoint)

        with _timed(record, "build"):
            aligner = _keras_model(job)
            if warm_start and aligner and not (earlier and folder.checkpoint.exists()):
                warm_start.apply(aligner)
        record.device, record.xla = device_name(), _is_compiled(job, aligner)
        _announce(job, aligner, record)
        if not is_repair:  # What is left of a finished run stays until its replacement is ready.
            folder.begin(record, keep_checkpoint=earlier is not None)
        with _timed(record, "train"):
            embeddings = job.embed(
                folder.checkpoint if job.parts == 1 else folder.part_checkpoints,
                checkpoint_seconds=checkpoint_seconds,
                callbacks=callbacks,
                tensorboard=tensorboard,
                progress=progress,
            )
        logger.info("Scoring and exporting.")
        with _timed(record, "evaluate"):
            embeddings = shortened(embeddings)
            answers = Answers.decoded(embeddings, job, record.decoder)
            if len(job.decoded_pair.test):
                record.metrics, record.beside = job.score(
                    embeddings, record.decoder, whole=answers.matrix, both_protocols=both_protocols
                )
        with _timed(record, "export"):
            save_outputs(answers, aligner, record, folder)
        record.finished = True
        record.save(folder.record)
        remove(folder.part_checkpoints)
    return Run(folder.path, record)


def _folder(out: PathLike | None, spec: ModelSpec, pair: GraphPair) -> RunFolder:
    return RunFolder(Path(out or Path("runs", f"{spec.name}-{pair.name}")))


def _check_fits_built(job: Job, dataset: Dataset, *options: Any) -> None:
    if any(options):
        raise KgzooError(
            "A built model has its recipe, settings, seed and inputs. Give those to kgzoo.build."
        )
    if dataset != "demo" and _pair(dataset, job.task.seed).fingerprints() != job.pair.fingerprints():
        raise KgzooError(f"This model was built for {job.pair.name} and its split. Build it for this data.")


def _pair(dataset: Dataset, seed: int) -> GraphPair:
    check_seed(seed)
    return dataset if isinstance(dataset, GraphPair) else load_dataset(dataset, seed=seed)


def _keras_model(job: Job) -> "Aligner | None":
    return None if isinstance(job.model, Embeddings) else job.model


def _is_compiled(job: Job, aligner: "Aligner | None") -> bool:
    if aligner:
        return bool(aligner.jit_compile)
    # The models of a job in parts are not built yet.
    return job.spec.trains and (gpu_is_present() if job.xla is None else job.xla)


def _announce(job: Job, aligner: "Aligner | None", record: Record) -> None:
    pair, on_gpu = job.task.pair, record.device != "CPU"
    logger.info(
        "%s (%s recipe) on %s: %s + %s entities, %s seed links, on the %s%s.",
        job.spec.name,
        job.recipe,
        "demo (generated data)" if pair.name == "demo" else pair.name,
        *(f"{len(part):,}" for part in (pair.left, pair.right, pair.train)),
        record.device,
        ", compiled by XLA" if record.xla else "",
    )
    if record.wrong_seeds:
        logger.info("The graphs contradict %s of the seeds, which are set aside.", f"{record.wrong_seeds:,}")
    warn_of_unused_gpu()
    if aligner and on_gpu:
        logger.info("A GPU adds in no fixed order, so two runs with one seed differ a little.")
    if record.xla and not on_gpu:
        logger.info("This is the step that a GPU runs. A CPU is much faster without --xla.")
    is_long = aligner and not on_gpu and len(pair.edges) * aligner.epochs > LONG_RUN
    if is_long and job.recipe != "fast" and "fast" in job.spec.recipes:
        logger.info("This recipe is slow on a CPU. --recipe fast takes a fraction of the time.")


@contextmanager
def _timed(record: Record, stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    record.seconds[stage] = round(time.perf_counter() - began, 2)
