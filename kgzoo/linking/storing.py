"""A run with a store, which keeps the sources, the decisions, the matcher and the solution."""

import json
import logging
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from kgzoo.arrays import fingerprint
from kgzoo.errors import KgzooError, listed
from kgzoo.formats.review_sheet import NO, YES
from kgzoo.graph.graph import Graph, places_of, subgraph
from kgzoo.linking.arrivals import compare, stored_sources
from kgzoo.linking.decisions import SHOWN, Decisions, Stated
from kgzoo.linking.fitted import write_index, write_matcher
from kgzoo.linking.resolver import Difference, Resolver
from kgzoo.linking.sources import Sources
from kgzoo.linking.verdicts import DOUBTFUL
from kgzoo.matching import matcher
from kgzoo.store import changes, decisions, records
from kgzoo.store.changes import Change, ChangeLimits
from kgzoo.store.file import COMMANDS, created, opened, rehearsed, updated
from kgzoo.store.store import LINKS, Store

logger = logging.getLogger(__name__)


class Version(NamedTuple):
    """The state of a store from which a run starts. It is left unlocked while the run solves."""

    generation: int
    last_entry: int

    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(store.generation, decisions.last_entry(store))

    def check(self, store: Store) -> bool:
        """Refuse to replace a solution that the run did not start from. Returns whether answers have come."""
        if store.generation != self.generation:
            raise KgzooError("Another run changed the store meanwhile. Nothing is lost: run this one again.")
        return self.of(store) != self


def update(path: Path, resolver: Resolver, stated: Stated, limits: ChangeLimits) -> list[Any]:
    """Solve under all decisions, and change the store in one transaction.

    Returns how the links differ from those of the last run. A new store appears whole or not at all.
    """
    sources, kind = resolver.sources, resolver.options.kind
    _ = sources.records  # They take long, so they are made before the store is locked.
    with rehearsed(path, kind) as store:
        version, (stored, names) = Version.of(store), stored_sources(store, sources)
        records.rename_sides(store, names)
        renewed, gone = compare(store, sources, stored, _still_holding(store, stated))
        stated.save(store)
        difference = Difference(
            _cause_to_solve_anew(store, sources, any(renewed.values()) or gone > 0), renewed, gone
        )
        given = Decisions.stored(store)
        resolver.recall(store, difference)
    del stored
    if version.generation and difference.cause:
        logger.info("Linking everything anew, because %s.", difference.cause)
    _report_gone(sources, given)
    resolver.solve(given)
    with updated(path, kind) as store:
        has_later_answers = version.check(store)
        records.rename_sides(store, names)
        is_changed = resolver.is_anew or not difference.is_none
        seen = changes.seen(store) if is_changed else []
        stated.save(store)
        if is_changed:
            _write_sources(store, sources, None if resolver.is_anew else difference)
            learned_up_to = version.last_entry if has_later_answers else decisions.last_entry(store)
            _write_solution(store, resolver, learned_up_to, None if resolver.is_anew else renewed)
        _write_presentation(store, sources)
        if has_later_answers:
            resolver.take_later_answers(store)
        if is_changed and version.generation:
            changes.note(store, COMMANDS[kind], seen)
        if kind == LINKS:
            return changes.deliver_links(store, resolver.links, limits)
        return changes.deliver_members(store, limits)


def write_new(path: Path, resolver: Resolver, stated: Stated) -> None:
    """Write a solution that was found without a store."""
    with created(path, resolver.options.kind) as store:
        stated.save(store)
        _write_sources(store, resolver.sources, None)
        _write_solution(store, resolver, decisions.last_entry(store))
        _write_presentation(store, resolver.sources)


def solve_again(path: Path, resolver: Resolver, version: Version, given: Decisions) -> list[Change]:
    """Solve a store's own sources, and return how that changed its links."""
    resolver.solve(given)
    with opened(path, write=True) as store:
        has_later_answers, seen = version.check(store), changes.seen(store)
        _write_solution(store, resolver, version.last_entry)
        if has_later_answers:
            resolver.take_later_answers(store)
        return changes.note(store, "learning", seen)


def _still_holding(store: Store, stated: Stated) -> Decisions:
    """The store's decisions, less the seeds that new ones replace."""
    stored = Decisions.stored(store)
    return stored if stated.seeds is None else stored._replace(seeds=())


def _cause_to_solve_anew(store: Store, sources: Sources, has_changed: bool) -> str | None:
    if not store.generation:
        return "the store is new"
    if store.fact("matcher") != matcher.version():
        return "another version of kgzoo's matcher filled the store"
    facts = _facts(sources)
    was, now = store.fact("settings"), facts["settings"]
    if other := [f"{key} was {was.get(key)!r}" for key in now | was if now.get(key) != was.get(key)]:
        return f"the settings differ from the store's: {listed(other)}"
    if _seeds_fingerprint(store) != store.fact("seeds"):
        return "the seeds have changed"
    if any(
        not has_changed or _is_surprise(store, *answered) for answered in decisions.unlearned(store).items()
    ):
        return "there are new answers to learn from"
    if any(store.fact(name) != fact for name, fact in facts.items()):
        return "the edges or the columns have changed"
    return None


def _is_surprise(store: Store, ends: decisions.Ends, answer: str | None) -> bool:
    """Whether the model was sure of the opposite. Such an answer may mend many other links."""
    probability = store.value("SELECT probability FROM candidates WHERE left = ? AND right = ?", *ends) or 0
    least, most = DOUBTFUL
    return (answer == YES and probability < least) or (answer == NO and probability > most)


def _report_gone(sources: Sources, given: Decisions) -> None:
    named = {statement[:2] for statement in (*given.answers, *given.seeds)}
    if gone := sorted(ends for ends in named if None in map(sources.number, ends)):
        logger.warning(
            "Warning: decisions about records that have gone: %s, such as %s. The store keeps them, and "
            "they hold again if the records return.",
            f"{len(gone):,}",
            ", ".join(f"{first[1]} = {second[1]}" for first, second in gone[:SHOWN]),
        )


def _write_sources(store: Store, sources: Sources, difference: Difference | None) -> None:
    """All records, or those that differ."""
    for name in set(store.column("SELECT DISTINCT side FROM entities")) - sources.graphs.keys():
        records.remove_entities(store, name, store.identifiers(name))
    for name, graph in sources.graphs.items():
        present, wanted = (
            sources.records[name],
            set(compress(graph.entities, sources.wanted[sources.numbers[name]])),
        )
        written = {entity: present[entity] for entity in difference.renewed[name]} if difference else present
        decisions.note_edits(store, name, written)
        described = subgraph(graph, places_of(graph, written)) if difference else graph
        records.write_entities(store, name, described, written, wanted)
        records.remove_entities(store, name, set(store.identifiers(name)) - present.keys())
        records.write_edges(store, name, graph, list(sources.readings[name].columns))
    for table in ("edges", "times"):
        store.rows(f"DELETE FROM {table} WHERE subject NOT IN (SELECT number FROM entities WHERE is_present)")
    decisions.mark_dormant(store)
    store.state(**_facts(sources))


def _write_solution(
    store: Store, resolver: Resolver, learned_up_to: int, renewed: Mapping[str, set[str]] | None = None
) -> None:
    sources = resolver.sources
    by_source = [records.numbers_of(store, name, graph.entities) for name, graph in sources.graphs.items()]
    resolver.write(store, numbers := sources.numbering.arranged(by_source, int))
    if resolver.matcher:
        write_matcher(store, resolver.matcher, resolver.graphs)
    write_index(store, sources, numbers, renewed)
    store.state(
        **resolver.facts,
        matcher=matcher.version(),
        generation=store.generation + 1,
        learned_up_to=learned_up_to,
        seeds=_seeds_fingerprint(store),
    )


def _write_presentation(store: Store, sources: Sources) -> None:
    """What bears only on how the solution is shown."""
    options = sources.options
    shown = {
        name: reading.source if options.kind == LINKS else name
        for name, reading in sorted(sources.readings.items())
    }
    store.state(threshold=float(options.threshold), sources=shown, bases=options.bases)


def _facts(sources: Sources) -> dict[str, Any]:
    """All but the records that a solution depends on. If one of these changes, everything is solved anew."""
    return {
        "settings": sources.options.describe(),
        "one_to_one": not sources.options.many_to_one,
        "rules": {rule.name: rule.loosely for rule in sources.rules},
        "graphs": {name: _how_read(graph) for name, graph in sorted(sources.graphs.items())},
    }


def _seeds_fingerprint(store: Store) -> str:
    return fingerprint(sorted(json.dumps(seed[:4]) for seed in decisions.seeds(store)))


def _how_read(graph: Graph) -> dict[str, Any]:
    ends, triples = np.unique(graph.triples[:, ::2], return_inverse=True)
    edges = fingerprint([graph.entities[end] for end in ends], graph.relations, triples, graph.triples[:, 1])
    if len(graph.times):
        edges += fingerprint(ends.searchsorted(graph.times[:, :3:2]), graph.times[:, [1, 3, 4]])
    styles = json.loads(json.dumps(graph.styles))
    return {
        "styles": styles,
        "is_table": graph.is_table,
        "name_roles": dict(graph.name_roles),
        "edges": edges,
    }
