"""Putting graphs and their solution into a store."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.arrays import fingerprint
from kgzoo.errors import KgzooError
from kgzoo.formats.graphs import Reading
from kgzoo.graph.graph import SIDES, Graph
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.decisions import Stated
from kgzoo.linking.problem import Problem
from kgzoo.linking.questions import question_places
from kgzoo.linking.request import Outcome, Request
from kgzoo.linking.solver import Solution
from kgzoo.linking.verdicts import Verdicts
from kgzoo.matching.comparisons.base import Feature
from kgzoo.matching.comparisons.topics import BACKGROUND
from kgzoo.runtime import rarer_collections
from kgzoo.store import decisions, evidence, records
from kgzoo.store.evidence import Candidates, StoredFeature
from kgzoo.store.file import created
from kgzoo.store.store import Store

OVERLAP = StoredFeature("overlap", "how many entities the sides seem to share", 1, *BACKGROUND)
"""With it, a pair's points add up to its log-odds, but for the rivals."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """The graphs as a store holds them. The `problem`'s decisions play no part."""

    readings: Sequence[Reading]
    problem: Problem
    request: Request
    bases: tuple[str, str]

    @cached_property
    def records(self) -> list[dict[str, str]]:
        """For each side, by identifier."""
        problem, traits = self.problem, defaultdict[int, dict[str, Any]](dict)
        for name, marks in zip(problem.terms._fields[1:], problem.terms[1:], strict=True):
            for entity in np.flatnonzero(marks).tolist():
                traits[entity][name] = marks[entity].item()
        for entity in range(problem.pair.entity_count) if problem.rules else ():
            traits[entity]["rules"] = {str(own.rule): own.values_of(entity) for own in problem.comparisons}
        return [
            records.records_of(
                graph, {place: traits[n] for place, n in enumerate(side.tolist()) if n in traits}
            )
            for graph, side in zip(problem.pair.graphs, problem.pair.sides, strict=True)
        ]

    @cached_property
    def facts(self) -> dict[str, Any]:
        """All else that the links depend on. If one of these changes, everything is linked anew."""
        graphs = zip(SIDES, self.problem.pair.graphs, strict=True)
        return {
            "settings": self.request.describe(),
            "one_to_one": self.problem.one_to_one,
            "rules": {str(own.rule): own.has_dates for own in self.problem.comparisons},
            "graphs": {side: how_read(graph) for side, graph in graphs},
        }

    def write(self, store: Store) -> None:
        self.write_some(store, self.problem.pair, self.records)

    def write_some(self, store: Store, part: GraphPair, renewed: Sequence[Collection[str]]) -> None:
        """Write only each side's `renewed` entities, which lie in that `part` of the graphs."""
        pair = self.problem.pair
        for place, side in enumerate(SIDES):
            graph, own = pair.graphs[place], self.records[place]
            wanted = set(compress(graph.entities, self.problem.wanted[pair.sides[place]]))
            written = {entity: own[entity] for entity in renewed[place]}
            records.write_entities(store, side, part.graphs[place], written, wanted)
            records.remove_entities(store, side, set(store.identifiers(side)) - own.keys())
            records.write_edges(store, side, graph, list(self.readings[place].columns))
        decisions.mark_dormant(store)
        store.state(**self.facts)

    def present(self, store: Store, threshold: float) -> None:
        """Write what bears only on how the links are shown."""
        sources = [reading.source for reading in self.readings]
        store.state(threshold=float(threshold), sources=sources, bases=self.bases)


@dataclass(frozen=True)
class Version:
    """The state of a store from which a solution starts."""

    generation: int
    learned_up_to: int
    seeds: str

    @classmethod
    def of(cls, store: Store) -> "Version":
        seeds = sorted(json.dumps(seed[:4]) for seed in decisions.seeds(store))
        return cls(store.generation, decisions.last_entry(store), fingerprint(seeds))

    def check(self, store: Store) -> None:
        if store.generation != self.generation:
            raise KgzooError("Another run changed the store meanwhile. Nothing is lost: run this one again.")

    def advance(self, store: Store) -> None:
        """Call it before the solution is written, which must not replace one that it did not start from."""
        self.check(store)
        store.state(generation=self.generation + 1, learned_up_to=self.learned_up_to, seeds=self.seeds)


def store_numbers(store: Store, pair: GraphPair) -> np.ndarray:
    """[N] Each entity's number in the store, or −1."""
    return np.concatenate(
        [records.numbers_of(store, s, graph.entities) for s, graph in zip(SIDES, pair.graphs, strict=True)]
    )


def candidates_of(verdicts: Verdicts, solution: Solution) -> Candidates:
    """In the problem's numbers."""
    points = {
        stored_feature(own, solution.weights[own]): values for own, values in solution.found.points.items()
    }
    points[OVERLAP] = np.full(len(verdicts.exact), solution.overlap)
    return Candidates(
        verdicts.pairs, verdicts.exact, verdicts.is_chosen, question_places(verdicts, solution), points
    )


def write_solution(store: Store, outcome: Outcome, solution: Solution) -> None:
    numbers = store_numbers(store, outcome.verdicts.problem.pair)
    new = candidates_of(outcome.verdicts, solution)
    evidence.forget_candidates(store)
    evidence.add_candidates(store, new._replace(pairs=numbers[new.pairs]))
    store.state(fields=solution.fields, relations=outcome.relations, duplicates=outcome.duplicates)
    write_outcome(store, outcome, numbers)


def write_outcome(store: Store, outcome: Outcome, numbers: np.ndarray) -> None:
    verdicts, problem = outcome.verdicts, outcome.verdicts.problem
    told = np.r_[problem.pair.train, problem.rejected]
    evidence.write_decided(store, numbers[problem.seeds].tolist(), numbers[told].tolist())
    store.state(method=outcome.method, seem_to_overlap=verdicts.seem_to_overlap)


@rarer_collections()
def write_new_store(inputs: Inputs, stated: Stated, outcome: Outcome, solution: Solution, path: Path) -> None:
    with created(path) as store:
        stated.save(store)
        Version.of(store).advance(store)
        inputs.write(store)
        write_solution(store, outcome, solution)
        inputs.present(store, outcome.verdicts.threshold)


def how_read(graph: Graph) -> dict[str, Any]:
    ends, triples = np.unique(graph.triples[:, ::2], return_inverse=True)
    edges = fingerprint([graph.entities[end] for end in ends], graph.relations, triples, graph.triples[:, 1])
    return {"is_table": graph.is_table, "name_roles": dict(graph.name_roles), "edges": edges}


def stored_feature(feature: Feature, weight: float) -> StoredFeature:
    topic = feature.topic or (
        f"there are points for {feature.meaning}",
        f"points are taken for {feature.meaning}",
    )
    return StoredFeature(feature.name, feature.meaning, weight, *topic)
