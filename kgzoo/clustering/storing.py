"""Clustering with a store, which keeps the decisions and the clusters' ids."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgzoo.clustering import identity
from kgzoo.clustering.problem import Problem, Request
from kgzoo.clustering.solver import Solution, solve
from kgzoo.clustering.sources import Sources
from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Statement
from kgzoo.formats.graphs import Reading
from kgzoo.linking.arrivals import compare_source
from kgzoo.linking.storing import OVERLAP, how_read, stored_feature
from kgzoo.runtime import rarer_collections
from kgzoo.store import decisions, edits, evidence, records
from kgzoo.store.clusters import ClusterStore
from kgzoo.store.decisions import GRAPHS, SEEDS
from kgzoo.store.file import created_clusters, opened_clusters
from kgzoo.text.encoder_folder import locate

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """`ids` has each of the [N] entities' cluster."""

    problem: Problem
    solution: Solution
    ids: np.ndarray


@dataclass(frozen=True, eq=False)
class Inputs:
    """The `problem` has no statements yet. `seeds` is None if none were given."""

    readings: Sequence[Reading]
    problem: Problem
    seeds: list[Statement] | None
    same_as: list[Statement]

    @cached_property
    def records(self) -> dict[str, dict[str, str]]:
        """By source and identifier."""
        sources, rules = self.problem.sources, self.problem.rules

        def traits(numbers: np.ndarray) -> dict[int, dict[str, object]]:
            ruled = enumerate(numbers.tolist() if rules else ())
            return {place: {"rules": {rule.name: rule.values[n] for rule in rules}} for place, n in ruled}

        own = map(records.records_of, sources.graphs, map(traits, sources.numbering.numbers))
        return dict(zip(sources.names, own, strict=True))

    def solve(self) -> Outcome:
        """Without a store."""
        problem = self.problem.under([*(self.seeds or ()), *self.same_as])
        solution = solve(problem)
        order = identity.in_order(solution.labels, problem.sources.keys, problem.wanted)
        return Outcome(
            problem, solution, _ids(solution.labels, {label: n for n, label in enumerate(order, 1)})
        )

    def update(self, path: Path) -> Outcome:
        """The store is left unlocked while the clusters are found, and is changed in one transaction."""
        with created_clusters(path) as store:
            sides = store.column("SELECT DISTINCT side FROM entities")
            stored = {side: records.stored_records(store, side) for side in sides}
            version, names = _version(store), identity.new_names(stored, self.records)
            answers, seeds = (_renamed(own, names) for own in (store.answered(), store.seeded(SEEDS)))
            seeds = seeds if self.seeds is None else self.seeds
            self._compare(store, stored, names, answers if self.seeds is not None else answers + seeds)
        problem = self.problem.under([*answers, *seeds, *self.same_as])
        solution = solve(problem)
        with created_clusters(path) as store:
            _check_unchanged(store, version)
            _rename(store, names)
            return self.write(store, problem, solution)

    def write(self, store: ClusterStore, problem: Problem, solution: Solution) -> Outcome:
        sources, earlier = problem.sources, self._earlier_ids(store)
        for name in set(store.column("SELECT DISTINCT side FROM entities")) - set(sources.names):
            records.remove_entities(store, name, store.identifiers(name))
        for place, (name, graph) in enumerate(zip(sources.names, sources.graphs, strict=True)):
            wanted = set(compress(graph.entities, problem.wanted[sources.numbering.numbers[place]]))
            records.write_entities(store, name, graph, self.records[name], wanted)
            records.remove_entities(store, name, set(store.identifiers(name)) - graph.position.keys())
            records.write_edges(store, name, graph, list(self.readings[place].columns))
        store.rows("DELETE FROM edges WHERE subject NOT IN (SELECT number FROM entities WHERE is_present)")
        decisions.mark_dormant(store)
        numbers = _store_numbers(store, sources).tolist()
        for origin, given in ((SEEDS, self.seeds), (GRAPHS, self.same_as)):
            if given is not None:
                ends = ([numbers[sources.number[key]] for key in own[:2]] for own in given)
                seeds = {(min(two), max(two), own.is_same) for two, own in zip(ends, given, strict=True)}
                decisions.replace_numbered_seeds(store, seeds, origin)
        store.state(
            sources=sorted(sources.names),
            settings=vars(problem.request),
            rules={rule.name: rule.has_dates for rule in problem.rules},
            graphs=dict(zip(sources.names, map(how_read, sources.graphs), strict=True)),
            relations=[],
        )
        return _write_solution(store, problem, solution, earlier)

    def _compare(
        self,
        store: ClusterStore,
        stored: Mapping[str, identity.Records],
        names: Mapping[str, str],
        decided: Sequence[Statement],
    ) -> None:
        readings = dict(zip(self.problem.sources.names, self.readings, strict=True))
        for old, new in names.items():
            if new in readings:
                named = {entity for own in decided for source, entity in own[:2] if source == new}
                arrivals = compare_source(store, old, readings[new], stored[old], self.records[new], named)
                logger.info("%s: %s.", new if new == old else f"{new}, stored as {old}", arrivals)
            elif stored[old]:
                logger.warning("Warning: the store's source %s is not given. Its decisions are kept.", old)

    def _earlier_ids(self, store: ClusterStore) -> list[int | None]:
        """[N] A record that is numbered by its row is known by its content, since rows move."""
        query = "SELECT side, identifier, record, cluster FROM members JOIN entities ON number = entity"
        rows = store.rows(query)
        by_key, by_content = ({(row[0], row[column]): row[3] for row in rows} for column in (1, 2))
        for name, reading in zip(self.problem.sources.names, self.readings, strict=True):
            for entity in (entity for table in reading.tables if not table.key for entity in table.entities):
                by_key[name, entity] = by_content.get((name, self.records[name].get(entity)))
        return list(map(by_key.get, self.problem.sources.keys))


@rarer_collections()
def learn(path: Path) -> None:
    """Cluster the store's own sources again, with all its answers."""
    with opened_clusters(path) as store:
        version, request = _version(store), Request(**store.fact("settings"))
        sources = Sources(list(store.sources), [records.read_graph(store, name) for name in store.sources])
        statements = [*store.answered(), *store.seeded(SEEDS), *store.seeded(GRAPHS)]
    if request.encoder:
        locate(request.encoder, may_download=False)  # A store may come from anyone.
    solution = solve(problem := Problem(sources, request, statements))
    with opened_clusters(path, write=True) as store:
        _check_unchanged(store, version)
        earlier = dict(store.rows("SELECT entity, cluster FROM members"))
        _write_solution(
            store, problem, solution, list(map(earlier.get, _store_numbers(store, sources).tolist()))
        )


def _write_solution(
    store: ClusterStore, problem: Problem, solution: Solution, earlier: Sequence[int | None]
) -> Outcome:
    numbers, by_label = (
        _store_numbers(store, problem.sources),
        identity.inherited_ids(solution.labels, earlier),
    )
    order = identity.in_order(solution.labels, problem.sources.keys, problem.wanted)
    new = [label for label in order if label not in by_label]
    ids = _ids(solution.labels, by_label | dict(zip(new, edits.take_ids(store, len(new)), strict=True)))
    store.rows("DELETE FROM moves")
    store.rows("DELETE FROM members")
    columns = (column.tolist() for column in (numbers, ids, solution.probabilities))
    store.for_each("INSERT INTO members VALUES (?, ?, ?)", sorted(zip(*columns, strict=True)))
    points = {stored_feature(feature, 1): own for feature, own in solution.points.items()}
    pairs, nothing = np.sort(numbers[solution.pairs], axis=0), np.zeros(len(solution.chances), int)
    evidence.forget_candidates(store)
    evidence.add_candidates(
        store,
        evidence.Candidates(
            pairs, solution.chances, nothing, nothing - 1, points | {OVERLAP: solution.overlaps}
        ),
    )
    store.state(
        fields=solution.fields, generation=store.generation + 1, learned_up_to=decisions.last_entry(store)
    )
    return Outcome(problem, solution, ids)


def _ids(labels: np.ndarray, by_label: Mapping[int, int]) -> np.ndarray:
    return np.array([by_label[label] for label in labels.tolist()])


def _store_numbers(store: ClusterStore, sources: Sources) -> np.ndarray:
    named = zip(sources.names, sources.graphs, strict=True)
    return sources.numbering.arranged([records.numbers_of(store, name, g.entities) for name, g in named], int)


def _version(store: ClusterStore) -> tuple[int, int]:
    return store.generation, decisions.last_entry(store)


def _check_unchanged(store: ClusterStore, version: tuple[int, int]) -> None:
    if _version(store) != version:
        raise KgzooError("The store was changed meanwhile. Nothing is lost: cluster again.")


def _renamed(statements: Sequence[Statement], names: Mapping[str, str]) -> list[Statement]:
    return [
        own._replace(first=(names[own.first[0]], own.first[1]), second=(names[own.second[0]], own.second[1]))
        for own in statements
    ]


def _rename(store: ClusterStore, names: Mapping[str, str]) -> None:
    """In two steps, since two sources may swap their names. No name holds a line break."""
    changed = [(old, new) for old, new in names.items() if old != new]
    for table in ("entities", "search", "predicates"):
        query = f"UPDATE {table} SET side = ? WHERE side = ?"
        store.for_each(query, ((f"\n{new}", old) for old, new in changed))
        store.for_each(query, ((new, f"\n{new}") for _, new in changed))
