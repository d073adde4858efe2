"""The sources in a store: writing them, and reading them back."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from json.encoder import encode_basestring_ascii
from operator import itemgetter
from typing import Any

import numpy as np

from kgzoo.arrays import grouped
from kgzoo.graph.columns import Cells, by_row
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Graph, literal_columns, predicates_of, with_roles
from kgzoo.graph.literals import Literal
from kgzoo.graph.titles import titles_in
from kgzoo.store.labels import labels_of
from kgzoo.store.store import Store
from kgzoo.text.typed_values import Style
from kgzoo.text.words import words

SEARCHED_LENGTH = 2_000
"""So many characters of an entity's names and values can be searched."""
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def records_of(graph: Graph, traits: Mapping[int, Mapping[str, Any]]) -> dict[str, str]:
    """Each entity's literals, types and `traits` as JSON. The traits are by position."""
    further = defaultdict[str, dict[str, Any]](dict)
    for entity, kind in graph.types:
        further[entity].setdefault("types", []).append(kind)
    for position, marks in traits.items():
        further[graph.entities[position]].update(marks)
    records = {}
    for entity, values in _values_as_json(graph):
        rest = f",{_as_json(further[entity])[1:]}" if entity in further else "}"
        records[entity] = f'{{"values":[{",".join(values)}]{rest}'
    return records | {entity: _as_json(further[entity]) for entity in graph.position.keys() - records.keys()}


def _values_as_json(graph: Graph) -> Iterator[tuple[str, list[str]]]:
    """Each entity that has literals, with those in order. A table's are written once for each text."""
    if isinstance(graph.literals, Cells):
        owners, values = by_row(literal_columns(graph), _cells_as_json)
        return filter(itemgetter(1), zip(graph.entities, grouped(owners, values, len(graph)), strict=True))
    return (
        (entity, [_as_json(literal[1:] if any(literal[3:]) else literal[1:3]) for literal in literals])
        for entity, literals in groupby(graph.literals, key=itemgetter(0))
    )


def _cells_as_json(predicate: str, texts: Sequence[str]) -> list[str]:
    start = f"[{_as_json(predicate)},"
    return [f"{start}{text}]" for text in map(encode_basestring_ascii, texts)]


def stored_records(store: Store, side: str) -> dict[str, str]:
    return dict(store.rows("SELECT identifier, record FROM entities WHERE side = ? AND is_present", side))


def numbers_of(store: Store, side: str, identifiers: Iterable[str]) -> np.ndarray:
    numbers = dict(store.rows("SELECT identifier, number FROM entities WHERE side = ?", side))
    return np.array([numbers.get(identifier, -1) for identifier in identifiers], np.int64)


def write_entities(
    store: Store, side: str, graph: Graph, records: Mapping[str, str], wanted: Container[str]
) -> None:
    """Add or renew the entities of `records`. Those that are asked for are `wanted`."""
    labels = list(map(_storable, labels_of(graph)))
    places = [graph.position[entity] for entity in sorted(records)]
    entities = [graph.entities[place] for place in places]
    store.for_each(
        "INSERT INTO entities VALUES (NULL, ?1, ?2, 1, ?3, ?4, ?5, ?6) ON CONFLICT (side, identifier) "
        "DO UPDATE SET is_present = 1, is_wanted = ?3, label = ?4, names = ?5, record = ?6",
        (
            (
                side,
                entity,
                entity in wanted,
                labels[place],
                _as_json(graph.names.get(entity, [])),
                records[entity],
            )
            for entity, place in zip(entities, places, strict=True)
        ),
    )

    def searched(entity: str, label: str) -> tuple[str, str]:
        texts = [
            label,
            entity,
            *graph.names.get(entity, ()),
            *(text for _, text in graph.values.get(entity, ())),
        ]
        name = " ".join(words(label)) if entity in graph.names else ""
        return name, " ".join(dict.fromkeys(words(" ".join(texts)[:SEARCHED_LENGTH])))

    numbers = numbers_of(store, side, entities).tolist()
    store.for_each(
        "REPLACE INTO search VALUES (?, ?, ?, ?)",
        (
            (n, side, *searched(entity, labels[place]))
            for n, entity, place in zip(numbers, entities, places, strict=True)
        ),
    )


def remove_entities(store: Store, side: str, gone: Iterable[str]) -> None:
    """Those that a decision names keep their last record."""
    store.for_each(
        "UPDATE entities SET is_present = 0 WHERE side = ? AND identifier = ?",
        ((side, entity) for entity in gone),
    )
    absent = "SELECT number FROM entities WHERE side = ?1 AND NOT is_present"
    store.rows(f"DELETE FROM search WHERE number IN ({absent})", side)
    store.rows(f"DELETE FROM candidates WHERE left IN ({absent}) OR right IN ({absent})", side)
    named = " UNION ".join(f"SELECT {end} FROM {table}" for end in SIDES for table in ("history", "seeds"))
    store.rows(f"DELETE FROM entities WHERE side = ? AND NOT is_present AND number NOT IN ({named})", side)


def write_edges(store: Store, side: str, graph: Graph, columns: Sequence[str]) -> None:
    """Replace the side's predicates and edges. The `columns` keep their order."""
    for table in ("edges", "times"):
        store.rows(
            f"DELETE FROM {table} WHERE predicate IN (SELECT number FROM predicates WHERE side = ?)", side
        )
    store.rows("DELETE FROM predicates WHERE side = ?", side)
    predicates = dict.fromkeys([*columns, *sorted(predicates_of(graph))])
    store.for_each(
        "INSERT INTO predicates VALUES (NULL, ?, ?, ?)",
        ((side, *titled) for titled in titles_in(graph, predicates).items()),
    )
    known = dict(store.rows("SELECT identifier, number FROM predicates WHERE side = ?", side))
    if not len(graph.triples):
        return
    entities, relations = (
        numbers_of(store, side, graph.entities),
        np.array([known[r] for r in graph.relations], int),
    )
    for table, rows in (
        ("edges VALUES (?, ?, ?)", graph.triples),
        ("times VALUES (?, ?, ?, ?, ?)", graph.times),
    ):
        edges = np.c_[entities[rows[:, 0]], relations[rows[:, 1]], entities[rows[:, 2]], rows[:, 3:]]
        store.for_each(f"INSERT INTO {table}", map(np.ndarray.tolist, edges[np.lexsort(edges.T[::-1])]))


def read_graph(store: Store, side: str) -> Graph:
    literals, types = [], list[tuple[str, str]]()
    records = stored_records(store, side)
    for entity, record in records.items():
        stated = defaultdict(list, json.loads(record))
        literals += [Literal(entity, *value) for value in stated["values"]]
        types += [(entity, kind) for kind in stated["types"]]
    edges, times = (
        store.rows(
            f"SELECT head.identifier, predicates.identifier, tail.identifier {columns_and_table} "
            "JOIN predicates ON predicates.number = predicate JOIN entities AS head ON head.number = subject "
            "JOIN entities AS tail ON tail.number = object WHERE predicates.side = ?",
            side,
        )
        for columns_and_table in ("FROM edges", ", start, end FROM times")
    )
    read_as = store.fact("graphs")[side]
    graph = Graph.from_triples(
        RIGHT if side == RIGHT else LEFT,
        edges,
        records,
        literals=literals,
        types=types,
        is_table=read_as["is_table"],
        times=times,
    )
    styles = {predicate: Style.from_json(style) for predicate, style in read_as["styles"].items()}
    return with_roles(graph, read_as["name_roles"], styles)


def _storable(text: str) -> str:
    """JSON may hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def rename_sides(store: Store, names: Mapping[str, str]) -> None:
    """In two steps, since two sources may swap their names. No name holds a line break."""
    changed = [(old, new) for old, new in names.items() if old != new]
    for table in ("entities", "search", "predicates", "delivered_members"):
        query = f"UPDATE {table} SET side = ? WHERE side = ?"
        store.for_each(query, ((f"\n{new}", old) for old, new in changed))
        store.for_each(query, ((new, f"\n{new}") for _, new in changed))
