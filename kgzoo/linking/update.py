"""Linking with a store: it keeps the decisions, and only as much is done again as has changed."""

import logging
from pathlib import Path

import numpy as np

from kgzoo.errors import listed
from kgzoo.formats.review_sheet import NO, YES
from kgzoo.graph.graph import SIDES
from kgzoo.linking.arrivals import compare
from kgzoo.linking.decisions import Decisions, Stated
from kgzoo.linking.partial import Known, Part, can_be_partial
from kgzoo.linking.questions import DOUBTFUL
from kgzoo.linking.request import Outcome, Request
from kgzoo.linking.storing import Inputs, Version, store_numbers, write_outcome, write_solution
from kgzoo.linking.verdicts import Verdicts
from kgzoo.matching.findings import AlignedRelation
from kgzoo.runtime import rarer_collections
from kgzoo.store import changes, decisions, evidence
from kgzoo.store.changes import Change
from kgzoo.store.file import created, opened, whole_if_new
from kgzoo.store.records import read_graph
from kgzoo.store.store import Store

logger = logging.getLogger(__name__)

SHOWN_GONE = 4
"""A warning names this many. The summary lists them all."""


def update(path: Path, inputs: Inputs, stated: Stated, threshold: float) -> tuple[Outcome, list[Change]]:
    """The links, and how they differ from those of the last run. A new store appears whole or not at all."""
    with whole_if_new(path) as store:
        return _Update(store, inputs, stated, threshold).run()


@rarer_collections()
def learn(path: Path) -> list[Change]:
    """Link the store's own graphs again with all its answers, and return what that changed."""
    with opened(path) as store:
        request, version = Request.described_by(store.fact("settings")), Version.of(store)
        graphs, stated = [read_graph(store, side) for side in SIDES], Stated.stored(store)
    settled = Decisions.gather(graphs, stated, not request.many_to_one)
    outcome, solution = request.solve(request.pose(graphs, settled), settled, threshold=0)
    with opened(path, write=True) as store:
        version.advance(store)
        before = store.links()
        write_solution(store, outcome, solution)
        changes.note(store, "learning", found := changes.differences(before, store.links()))
    return found


def _is_surprise(store: Store, ends: decisions.Ends, answer: str | None) -> bool:
    """Whether the model was sure of the opposite. Such an answer may mend many other links."""
    probability = store.value("SELECT probability FROM candidates WHERE left = ? AND right = ?", *ends) or 0
    least, most = DOUBTFUL
    return (answer == YES and probability < least) or (answer == NO and probability > most)


class _Update:
    """The store is left unlocked while the links are found, so that answers can go on."""

    def __init__(self, path: Path, inputs: Inputs, stated: Stated, threshold: float) -> None:
        self.path, self.inputs, self.request, self.threshold = path, inputs, inputs.request, threshold
        _ = inputs.records  # They take long, so they are made before the store is locked.
        with created(path) as store:
            self.arrivals = compare(store, inputs)
            stated.save(store)
            self.version, stated = Version.of(store), Stated.stored(store)
            self.changed = sum(len(own) for side in self.arrivals for own in side)
            self.unlearned = decisions.unlearned(store)
            self.cause = self._cause_to_link_anew(store)
        self.decisions = Decisions.gather(inputs.problem.pair.graphs, stated, inputs.problem.one_to_one)
        self.problem = inputs.problem.under(self.decisions)

    def run(self) -> tuple[Outcome, list[Change]]:
        self._report()
        if not (self.cause or self.changed):
            return self._as_stored()
        if not self.cause and can_be_partial(self.problem, self.request, self.changed + len(self.unlearned)):
            return self._in_part()
        outcome, solution = self.request.solve(self.problem, self.decisions, self.threshold)
        with created(self.path) as store:
            self.version.advance(store)
            self.inputs.write(store)
            write_solution(store, outcome, solution)
            return self._deliver(store, outcome)

    def _cause_to_link_anew(self, store: Store) -> str | None:
        if not store.generation:
            return "the store is new"
        if store.fact("matcher") != evidence.MATCHER_VERSION:
            return "another version of kgzoo's matcher filled the store"
        was, settings = store.fact("settings"), self.inputs.facts["settings"]
        if other := [
            f"{key} was {was.get(key)!r}" for key in settings | was if settings.get(key) != was.get(key)
        ]:
            return f"the settings differ from the store's: {listed(other)}"
        if self.version.seeds != store.fact("seeds"):
            return "the seeds have changed"
        if any(not self.changed or _is_surprise(store, *answered) for answered in self.unlearned.items()):
            return "there are new answers to learn from"
        if any(store.fact(name) != fact for name, fact in self.inputs.facts.items()):
            return "the edges or the columns have changed"
        return None

    def _report(self) -> None:
        if self.version.generation:
            for reading, arrivals in zip(self.inputs.readings, self.arrivals, strict=True):
                logger.info("%s: %s since the store's last run.", reading.source, arrivals)
            if self.cause:
                logger.info("Linking everything anew, because %s.", self.cause)
        if gone := self.decisions.gone:
            logger.warning(
                "Warning: decisions about records that have gone: %s, such as %s. The store keeps them, and "
                "they hold again if the records return.",
                f"{len(gone):,}",
                ", ".join(f"{a} = {b}" for a, b in gone[:SHOWN_GONE]),
            )

    def _as_stored(self) -> tuple[Outcome, list[Change]]:
        with opened(self.path, write=True) as store:
            self.version.check(store)
            known, _ = self._known(store)
            return self._deliver(store, self._outcome(store, known.pairs, known.probabilities))

    def _in_part(self) -> tuple[Outcome, list[Change]]:
        pair = self.problem.pair
        with opened(self.path) as store:
            known, stored_pairs = self._known(store)
        renewed = [side.new | side.edited for side in self.arrivals]
        changed = [
            side[graph.position[entity]]
            for side, graph, entities in zip(pair.sides, pair.graphs, renewed, strict=True)
            for entity in entities
        ]
        part = Part.relink(
            self.problem, self.request, known, np.union1d(np.array(changed, int), known.answered)
        )
        pairs = np.c_[known.pairs[:, ~part.outdated], part.new.pairs]
        probabilities = np.r_[known.probabilities[~part.outdated], part.new.probabilities]
        with opened(self.path, write=True) as store:
            self.version.advance(store)
            self.inputs.write_some(store, part.pair, renewed)
            numbers, outcome = store_numbers(store, pair), self._outcome(store, pairs, probabilities)
            evidence.remove_candidates(store, stored_pairs[:, part.outdated])
            evidence.add_candidates(store, part.new._replace(pairs=numbers[part.new.pairs]))
            evidence.choose(store, numbers[pairs[:, outcome.verdicts.chosen]])
            write_outcome(store, outcome, numbers)
            return self._deliver(store, outcome)

    def _known(self, store: Store) -> tuple[Known, np.ndarray]:
        """What the store knows, and its [2, P] pairs in its own numbers."""
        numbers = store_numbers(store, self.problem.pair)
        inward = np.full(store.value("SELECT max(number) FROM entities") + 1, -1)
        inward[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
        pairs, probabilities = evidence.read_candidates(store)
        decided = store.rows("SELECT left, right FROM answers UNION SELECT left, right FROM seeds")
        weights = {feature.name: feature.weight for feature in evidence.features(store)}
        answered = np.setdiff1d(inward[np.array(list(self.unlearned), int)], -1)
        known = Known(
            inward[pairs], probabilities, inward[np.array(decided, int).reshape(-1, 2).T], answered, weights
        )
        return known, pairs

    def _outcome(self, store: Store, pairs: np.ndarray, probabilities: np.ndarray) -> Outcome:
        verdicts = Verdicts(self.problem, pairs, probabilities, self.threshold)
        relations = list(map(AlignedRelation._make, store.fact("relations")))
        return Outcome(self.decisions, verdicts, store.fact("method"), relations, store.fact("duplicates"))

    def _deliver(self, store: Store, outcome: Outcome) -> tuple[Outcome, list[Change]]:
        self.inputs.present(store, self.threshold)
        return outcome, changes.deliver(store, outcome.verdicts.links)
