"""Scoring a run, a model or plain vectors."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.arrays import fingerprint
from kgzoo.compute.search.embeddings import Embeddings, checked_embeddings
from kgzoo.errors import KgzooError
from kgzoo.formats.name_files import with_names
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.decoders import BY_CONSENSUS, check_decoder
from kgzoo.matching.ranks import DIRECTIONS, measure
from kgzoo.text.encoders import encode_names
from kgzoo.zoo.datasets.load import load_dataset
from kgzoo.zoo.job import Job
from kgzoo.zoo.model_inputs import main_names
from kgzoo.zoo.reference_scores import names_only, other_candidates
from kgzoo.zoo.runs.loading import load
from kgzoo.zoo.runs.record import Record
from kgzoo.zoo.runs.run import Dataset, Run, reopen
from kgzoo.zoo.spec import ModelSpec


def evaluate(
    run: Any,
    dataset: Dataset | None = None,
    *,
    decoder: str | None = None,
    candidates: str | None = None,
    direction: str = DIRECTIONS[0],
    both_protocols: bool = True,
) -> dict[str, Any]:
    """Score a run, a model or vectors on the test links.

    The result also has the scores among the other candidates, under `all_candidates` or `test_candidates`,
    and for a model that reads names those of the names alone, under `names_only`.

    Args:
        run: a `Run`, its folder, or the name of a pretrained model. Or a Keras model from entity numbers
            to vectors. Or [entities, d] vectors in the order of `pair.entities`, plain or as `Embeddings`.
        dataset: a name, a folder or a pair. A run and a model from `build` know their own.
        decoder: how candidates are ranked. The default is the run's or the spec's, else `nearest`.
        candidates: `test` or `all`. The default is the run's or the model's, else `test`.
        direction: `left-to-right` or `right-to-left`.
        both_protocols: False skips the scores among the other candidates, which take a decoding of their own.

    Returns:
        `hits@1`, `hits@10`, `mrr` and `mean_rank`, with the labels of their protocol.

    Example:
        >>> kgzoo.evaluate("rrea-semi-demo", candidates="all")["hits@1"] > 0.8
        True
        >>> pair = kgzoo.load_dataset("demo")
        >>> vectors = np.random.default_rng(0).normal(size=(pair.entity_count, 8))
        >>> kgzoo.evaluate(vectors, pair, decoder="csls")["hits@1"] < 0.05
        True
    """
    if isinstance(run, str | os.PathLike):
        run = load(run, dataset)
    if isinstance(run, Run):
        return _of_run(run, dataset, decoder, candidates, direction, both_protocols)
    if getattr(run, "job", None):
        return _of_built(run, dataset, decoder, candidates, direction, both_protocols)
    if dataset is None:
        raise KgzooError("Vectors, or a model of your own, need their data: kgzoo.evaluate(vectors, pair).")
    pair = dataset if isinstance(dataset, GraphPair) else load_dataset(dataset)
    return _of_vectors(_vectors(run, pair), pair, decoder or "nearest", candidates, direction, both_protocols)


def _of_run(
    run: Run, dataset: Dataset | None, decoder: str | None, candidates: str | None, direction: str, both: bool
) -> dict[str, Any]:
    record, decoder = run.record, check_decoder(decoder or run.record.decoder)
    embeddings, pair = reopen(run, dataset)
    protocol = pair.choose_candidates(candidates or record.candidates)
    whole = run._answers.matrix if decoder == record.decoder else None
    metrics = measure(embeddings, pair, decoder, protocol, direction, whole)
    beside = other_candidates(embeddings, pair, decoder, protocol, direction, whole) if both else {}
    if (protocol, direction) == (record.candidates, DIRECTIONS[0]) and "names_only" in record.beside:
        beside["names_only"] = record.beside["names_only"]
    elif (vectors := _name_vectors(record, embeddings, pair)) is not None:
        beside |= names_only(vectors, pair, protocol, direction)
    return record.label(metrics, decoder, protocol, direction) | beside | {"run": str(run.path)}


def _name_vectors(record: Record, embeddings: Embeddings, pair: GraphPair) -> np.ndarray | None:
    """A run's name vectors, if it holds them or if they can be made again without a download."""
    if "names" not in record.uses:
        return None
    if embeddings.name_width and record.parts == 1 and not record.settings.get("learn_names"):
        return embeddings.vectors[:, -embeddings.name_width :]
    if record.settings.get("name_encoder") != "ngrams":
        return None
    if record.names_file and not Path(record.names_file).is_file():
        return None
    names = main_names(with_names(pair, Path(record.names_file)) if record.names_file else pair)
    if fingerprint(names) != record.fingerprints["names"]:
        return None
    return encode_names(names, "ngrams", "", record.settings["name_width"], record.ngram_version)


def _of_built(
    model: Any,
    dataset: Dataset | None,
    decoder: str | None,
    candidates: str | None,
    direction: str,
    both: bool,
) -> dict[str, Any]:
    job: Job = model.job
    record = Record.of(job, check_decoder(decoder or job.spec.decoder))
    if dataset is not None:
        pair = dataset if isinstance(dataset, GraphPair) else load_dataset(dataset, seed=job.task.seed)
        if pair.fingerprints()["data"] != record.fingerprints["data"]:
            raise KgzooError(f"This model belongs to the graphs of {job.pair.name}. Give those.")
        seeds = set(map(tuple, job.task.pair.train.tolist()))
        if leaked := len(seeds.intersection(map(tuple, pair.test.tolist()))):
            raise KgzooError(f"The model was trained on {leaked:,} of these test links. Give its own split.")
        job, record.source = replace(job, pair=pair), pair.source
    protocol = job.pair.choose_candidates(candidates or job.task.candidates)
    metrics, beside = job.score(model.embeddings(), record.decoder, protocol, direction, both_protocols=both)
    return record.label(metrics, record.decoder, protocol, direction) | beside | {"run": None}


def _of_vectors(
    embeddings: Embeddings, pair: GraphPair, decoder: str, candidates: str | None, direction: str, both: bool
) -> dict[str, Any]:
    """What the vectors were made from is not known, so `uses` lists only what the decoder adds."""
    protocol = pair.choose_candidates(candidates)
    record = Record(
        model="your vectors",
        recipe="",
        settings={},
        seed=0,
        candidates=protocol,
        decoder=check_decoder(decoder),
        dataset=pair.name,
        source=pair.source,
        fingerprints={**pair.fingerprints()},
        uses=["seed links"] if decoder in BY_CONSENSUS and len(pair.train) else [],
    )
    metrics = measure(embeddings, pair, decoder, protocol, direction)
    beside = other_candidates(embeddings, pair, decoder, protocol, direction) if both else {}
    return (
        record.label(metrics, decoder, protocol, direction)
        | beside
        | dict.fromkeys(["recipe", "seed", "run"])
    )


def _vectors(given: Any, pair: GraphPair) -> Embeddings:
    if isinstance(given, ModelSpec):
        raise KgzooError(f"The spec {given.name} has no vectors yet. Give it to kgzoo.fit or kgzoo.build.")
    if callable(getattr(given, "embeddings", None)):
        given = given.embeddings()
    elif callable(given):
        try:
            given = given(np.arange(pair.entity_count))
        except (TypeError, ValueError) as error:
            raise KgzooError(
                "A model must turn [n] entity numbers into [n, d] vectors, and this one failed to. Give its "
                "encoder, or the vectors themselves."
            ) from error
    return checked_embeddings(given, pair.entity_count, "The vectors")
