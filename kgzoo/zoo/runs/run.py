"""A finished run: its scores, vectors and matches. No TensorFlow."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike, reading
from kgzoo.graph.graph import Side
from kgzoo.graph.pair import GraphPair, Source, without_links
from kgzoo.matching.findings import AlignedRelation, Link, describe_links, describe_relations
from kgzoo.matching.ranks import DIRECTIONS
from kgzoo.matching.rounds import reach_consensus
from kgzoo.zoo.datasets.load import load_dataset
from kgzoo.zoo.job import Job
from kgzoo.zoo.registry import MODELS, Model, find_model
from kgzoo.zoo.runs.answers import Answers, Match
from kgzoo.zoo.runs.folder import RunFolder
from kgzoo.zoo.runs.record import Record

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

Dataset = str | os.PathLike[str] | GraphPair
_UNSCORED = {"queries": 0, "hits@1": None, "hits@10": None, "mrr": None, "mean_rank": None}
_REMAKE = "Repeat its `kgzoo fit` command with --resume. For a pretrained model, delete its folder."


class Run:
    """What `fit` returns and `load` opens.

    Attributes:
        path: its folder.
        record: the content of its kgzoo.json.

    Example:
        >>> run = kgzoo.load("rrea-semi-demo")
        >>> (matches,) = run.predict(["https://left.example/Bobu_Gabegi"], top_k=3)
        >>> len(matches), matches[0]._fields
        (3, ('entity', 'score'))
    """

    def __init__(self, path: Path, record: Record) -> None:
        self.path, self.record = path, record

    @property
    def result(self) -> dict[str, Any]:
        """The scores measured when the run ended, with the labels of their protocol."""
        record = self.record
        result = record.label(record.metrics or _UNSCORED, record.decoder, record.candidates, DIRECTIONS[0])
        return result | record.beside | {"run": str(self.path)}

    @property
    def wrong_seeds(self) -> list[tuple[str, str]]:
        """The left and right identifiers of the seeds that it set aside."""
        training, entities = self._answers.training, [*chain(*self._answers.entities.values())]
        return [(entities[left], entities[right]) for left, right in training.wrong_seeds] if training else []

    @property
    def saved_model(self) -> Path:
        """The folder of its SavedModel, for `tf.saved_model.load` or TensorFlow Serving."""
        folder = RunFolder(self.path)
        if folder.saved_model.name in folder.missing_parts(self.record, has_checkpoint=False):
            raise KgzooError(f"{folder.saved_model} is missing or damaged. {_REMAKE}")
        return folder.saved_model

    def embed(self, entities: Sequence[str], side: Side = "left") -> np.ndarray:
        """The [n, D] vectors of some entities.

        Args:
            entities: identifiers of one graph.
            side: `left` or `right`, the graph that they are in.

        Returns:
            An [n, D] float32 array, in the order of `entities`.
        """
        return self._answers.embed(entities, side)

    def predict(self, entities: Sequence[str], top_k: int = 5, side: Side = "left") -> list[list[Match]]:
        """Each entity's best candidates in the whole other graph, best first, by the run's decoder.

        Args:
            entities: identifiers of one graph.
            top_k: how many candidates to give for each.
            side: `left` or `right`, the graph that they are in.

        Returns:
            For each entity, a list of matches, each with an `entity` and a `score`.
        """
        return self._answers.match(entities, top_k, side)

    def links(self, dataset: Dataset | None = None) -> list[Link]:
        """The new links that consensus finds among all unseeded entities, each with its support.

        Args:
            dataset: the run's data, if it has moved or was held in memory.

        Returns:
            Links with `left`, `right`, `belief` and `support`, the most believed first.
        """
        embeddings, pair = reopen(self, dataset)
        return describe_links(reach_consensus(embeddings, pair, pair.sides), pair)

    def relations(self, dataset: Dataset | None = None) -> list[AlignedRelation]:
        """The relations that consensus finds to agree, the best attested first.

        Args:
            dataset: the run's data, if it has moved or was held in memory.

        Returns:
            Pairs with `left`, `right`, `inverse`, `shared` and `agreement`.
        """
        embeddings, pair = reopen(self, dataset)
        return describe_relations(reach_consensus(embeddings, pair, pair.sides), pair)

    def model(
        self,
        dataset: Dataset | None = None,
        *,
        spec: Model | None = None,
        names: PathLike | None = None,
        extras: PathLike | None = None,
    ) -> "Aligner":
        """The trained Keras model, with its optimiser's state, to train further.

        Args:
            dataset: the run's data, if it has moved or was held in memory.
            spec: the model's spec or `FILE.py:NAME`, if it is not the zoo's. A run imports no code by itself.
            names: its file of names, if that has moved.
            extras: its folder of extras, if that has moved or was not recorded.

        Returns:
            A compiled `Aligner`.
        """
        job = own_job(self.record, own_pair(self.record, self.path, dataset), spec, names, extras)
        if job.model is None or isinstance(job.model, Embeddings):
            how = "was trained in parts" if self.record.parts > 1 else "has no weights"
            raise KgzooError(f"{self.record.model} {how}, so this run has no Keras model. Use its `embed`.")
        job.model.restore(RunFolder(self.path).checkpoint)
        if training := self._answers.training:
            job.model.job = replace(job, known=training.known)
        return job.model

    def __repr__(self) -> str:
        return f"Run({self.record.model} on {self.record.dataset}, in {self.path})"

    @cached_property
    def _answers(self) -> Answers:
        with reading(path := RunFolder(self.path).answers, _REMAKE):
            return Answers.load(path)


def own_pair(record: Record, name: object, dataset: Dataset | None) -> GraphPair:
    """Load the data, and refuse it unless it is what the run called `name` was trained on."""
    if dataset is None and record.source is None:
        raise KgzooError(f"{name} was fitted on graphs held in memory. Pass them as the data set.")
    if isinstance(dataset, GraphPair):
        pair = dataset
    else:
        source = record.source or Source("")
        pair = load_dataset(dataset or source.dataset, **source.split_arguments())
    for part, found in ({"times": None} | pair.fingerprints()).items():
        if found != record.fingerprints.get(part):
            given = pair.source.dataset if pair.source else pair.name
            raise KgzooError(
                f"{given} is not what {name} was trained on: the fingerprint of the {part} differs. "
                f"A model belongs to its own graphs and split. Give the original {record.dataset}, "
                f"or run: kgzoo fit {record.model} --dataset {given}"
            )
    return pair if "seed links" in record.uses else pair.without_seeds()


def own_job(
    record: Record,
    pair: GraphPair,
    spec: Model | None = None,
    names: PathLike | None = None,
    extras: PathLike | None = None,
) -> Job:
    """The job that a run was trained by. It is refused if its names or extras have changed."""
    if spec is None and record.model not in MODELS:
        raise KgzooError(
            f"{record.model} is not in the zoo, and a stored run never imports code. Give its spec, or "
            "FILE.py:NAME, as spec=."
        )
    found = find_model(spec or record.model)
    if found.name != record.model:
        raise KgzooError(f"This run is one of {record.model}, not of {found.name}. Give that spec.")
    job = Job.plan(
        found,
        pair,
        **record.model_dump(include={"recipe", "settings", "seed", "candidates", "parts", "ngram_version"}),
        names=names or record.names_file,
        extras=extras or record.extras_folder,
        trusts_seeds=not record.wrong_seeds,
    )
    fingerprints = job.fingerprints()
    for part in ("names", "extras"):
        if fingerprints[part] != record.fingerprints[part]:
            raise KgzooError(f"This run was trained with other {part}. Give the original ones as {part}=.")
    if record.fingerprints.get("values", fingerprints.get("values")) != fingerprints.get("values"):
        raise KgzooError("This run was trained with other attribute values. Give the original data set.")
    return job


def reopen(run: Run, dataset: Dataset | None) -> tuple[Embeddings, GraphPair]:
    """A run's vectors with the data that they belong to."""
    pair = own_pair(run.record, run.path, dataset)
    if training := run._answers.training:
        pair = replace(pair, train=training.seeds, test=without_links(pair.test, training.known))
    return run._answers.embeddings, pair
