"""Starting a model from an earlier run's weights, on graphs that have grown or shrunk since."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import fingerprint
from kgzoo.errors import KgzooError
from kgzoo.graph.graph import SIDES
from kgzoo.graph.pair import GraphPair
from kgzoo.zoo.job import Job
from kgzoo.zoo.runs.answers import Training
from kgzoo.zoo.runs.folder import RunFolder
from kgzoo.zoo.runs.record import Record
from kgzoo.zoo.runs.run import Run, own_pair

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

logger = logging.getLogger(__name__)

HOPS = 3
"""A new entity that is further from every known one starts as in a fresh run."""
INHERITED = ("translations", "attributes", "relation seeds", "self-training", "test-only candidates")
"""What an earlier run's weights pass on of what they rest on."""


def check_start(earlier: Run, job: Job, folder: RunFolder) -> None:
    """Refuse a run that the job, which is to write that folder, cannot start from."""
    name = earlier.record.model
    if name != job.spec.name:
        raise KgzooError(f"{earlier.path} is a run of {name}, not of {job.spec.name}. Fit that model.")
    if not job.spec.trains or max(job.parts, earlier.record.parts) > 1:
        how = "is trained in parts here" if job.spec.trains else "has no weights"
        raise KgzooError(f"{name} {how}, so it cannot start from a run. Leave --start-from out.")
    if earlier.path.resolve() == folder.path.resolve():
        raise KgzooError(f"{folder.path} is the run to start from, and would be lost. Choose another --out.")


@dataclass(frozen=True, eq=False)
class WarmStart:
    """For each entity and relation of the `pair`, its number in the earlier `run`, or −1 if it is new.

    `known` are the [links, 2] that that run, or one before it, was given as seeds.
    """

    run: Run
    pair: GraphPair
    entities: np.ndarray
    relations: np.ndarray
    earlier_counts: tuple[int, int]
    known: np.ndarray

    @classmethod
    def of(cls, run: Run, pair: GraphPair) -> Self:
        answers = run._answers
        # A run of an earlier release has its relations and seeds only in its data.
        training = answers.training or Training.of(own_pair(run.record, run.path, None))
        earlier_entities = [answers.entities[side] for side in SIDES]
        entities = _earlier_numbers(earlier_entities, [graph.entities for graph in pair.graphs])
        for side, numbers in zip(SIDES, pair.sides, strict=True):
            if (entities[numbers] < 0).all():
                raise KgzooError(
                    f"{run.path} has none of the {side} entities of {pair.name}, so it has nothing to "
                    "pass on. "
                    "Keep the identifiers and the sides as they were, or leave --start-from out."
                )
        counts = sum(map(len, earlier_entities)), sum(map(len, training.relations))
        inward = np.full(counts[0], -1)
        inward[entities[entities >= 0]] = np.flatnonzero(entities >= 0)
        known = inward[training.known]
        relations = _earlier_numbers(training.relations, [graph.relations for graph in pair.graphs])
        return cls(run, pair, entities, relations, counts, known[(known >= 0).all(1)])

    def note_in(self, record: Record) -> None:
        """The new run's record takes on what the earlier run rested on."""
        earlier = self.run.record
        identity = earlier.model_dump_json(include={"fingerprints", "settings", "seed"})
        record.start_from, record.fingerprints["earlier run"] = str(self.run.path), fingerprint([identity])
        inherited = [use for use in self.run.result["uses"] if use in INHERITED]
        if "self-training" not in inherited and "test-only candidates" in inherited:
            inherited.remove("test-only candidates")  # They bore only on that run's score.
        record.uses = list(dict.fromkeys([*record.uses, "an earlier run", *inherited]))

    def without_known_links(self, job: Job) -> Job:
        """The job that scores none of the earlier run's seeds. A model that was built already moves to it."""
        started = replace(job, known=self.known)
        if built := vars(job).get("model"):
            vars(started)["model"], built.job = built, started
        if count := len(job.pair.test) - len(started.decoded_pair.test):
            logger.warning(
                "Warning: %s test links were seeds of %s, so they are not scored.",
                f"{count:,}",
                self.run.path,
            )
        return started

    def apply(self, model: "Aligner") -> None:
        """Carry the trained weights over. A model that trains on its own matches then finds them again."""
        from kgzoo.training import checkpoints
        from kgzoo.training.self_training import SelfTraining

        saved = checkpoints.trained_weights(model, RunFolder(self.run.path).checkpoint)
        carried = [
            None if earlier is None else self._carried(earlier, weight.numpy())
            for weight, earlier in zip(model.trainable_weights, saved, strict=True)
        ]
        if all(values is None for values in carried):
            raise KgzooError(f"No weight of {self.run.path} fits this model. Keep that run's width.")
        for weight, values in zip(model.trainable_weights, carried, strict=True):
            if values is None:
                logger.warning(
                    "Warning: %s has no weight that fits %s, which starts anew.", self.run.path, weight.path
                )
            else:
                weight.assign(values)
        is_new = self.entities < 0
        counts = (f"{count:,}" for count in (is_new.sum(), self.earlier_counts[0] - (~is_new).sum()))
        logger.info("Starting from %s: %s entities are new, and %s have gone.", self.run.path, *counts)
        for callback in model.schedule:
            if isinstance(callback, SelfTraining) and callback.epochs:
                callback.set_model(model)
                callback.add_matches()

    def _carried(self, earlier: np.ndarray, fresh: np.ndarray) -> np.ndarray | None:
        """A table is known by its length: it has a row for each entity, relation, or relation and inverse."""
        (entity_count, relation_count), relations = self.earlier_counts, self.relations
        if (
            earlier.ndim
            and earlier.shape == (entity_count, *fresh.shape[1:])
            and len(fresh) == len(self.entities)
        ):
            return self._entity_table(earlier, fresh)
        with_inverses = np.r_[relations, np.where(relations < 0, -1, relations + relation_count)]
        for axis in range(fresh.ndim if earlier.shape != fresh.shape else min(1, fresh.ndim)):
            old_rows, new_rows = np.moveaxis(earlier, axis, 0), np.moveaxis(fresh, axis, 0)
            for numbers, count in ((relations, relation_count), (with_inverses, 2 * relation_count)):
                if old_rows.shape == (count, *new_rows.shape[1:]) and len(new_rows) == len(numbers):
                    new_rows[numbers >= 0] = old_rows[numbers[numbers >= 0]]
                    return fresh
        return earlier if earlier.shape == fresh.shape else None

    def _entity_table(self, earlier: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        """A new entity's first row moves as those of its neighbours have, on average.

        So it starts among its neighbours, and a table that is made from names keeps its name.
        """
        is_known, rows = self.entities >= 0, fresh.reshape(len(fresh), -1)
        moves = np.where(is_known[:, None], earlier[self.entities].reshape(rows.shape) - rows, 0)
        ends = tuple(self.pair.edges[:, :2].T)
        neighbours = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), (len(rows),) * 2)
        for _ in range(HOPS):
            counts = neighbours @ is_known
            reached = np.flatnonzero(~is_known & (counts > 0))
            moves[reached] = neighbours[reached] @ moves / counts[reached, None]
            is_known[reached] = True
        table = (rows + moves).reshape(fresh.shape)
        table[self.entities >= 0] = earlier[self.entities[self.entities >= 0]]
        return table


def _earlier_numbers(earlier: Sequence[list[str]], present: Sequence[list[str]]) -> np.ndarray:
    """From the identifiers of each side, then and now."""
    firsts = (0, len(earlier[0]))
    numbers = [
        {name: first + n for n, name in enumerate(names)}
        for first, names in zip(firsts, earlier, strict=True)
    ]
    return np.array(
        [known.get(name, -1) for known, names in zip(numbers, present, strict=True) for name in names]
    )
