"""What a store keeps to match further records: the matcher, how each field is read, and the index."""

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Self

import numpy as np

from kgzoo.graph.columns import Column
from kgzoo.graph.fields import FieldReading, fields_of, read_as
from kgzoo.graph.graph import LEFT, RIGHT, Graph, of_columns, places_of, subgraph, with_texts
from kgzoo.linking.sources import Sources
from kgzoo.matching import index
from kgzoo.matching.index import Index
from kgzoo.matching.matcher import Matcher
from kgzoo.matching.rehearsal import Values
from kgzoo.store.arrays import FREQUENCIES, read_array, write_array
from kgzoo.store.store import LINKS, Store
from kgzoo.text.scripts import romanised
from kgzoo.text.typed_values import Style

LOOKALIKES = 3
"""For a changed record, from each index. So many also show whether it has namesakes."""


@dataclass(frozen=True, eq=False)
class SourceReading:
    """How a source's records were read. `styles` are by column, and `fields` by what was made of those."""

    name_roles: Mapping[str, str]
    styles: Mapping[str, Style]
    fields: Mapping[str, FieldReading]

    @classmethod
    def stored(cls, store: Store, source: str) -> Self:
        read = store.fact("readings")[source]
        return cls(
            read["name_roles"],
            {predicate: Style.from_json(style) for predicate, style in read["styles"].items()},
            {
                predicate: FieldReading(Style.from_json(style), set(fillers))
                for predicate, (style, fillers) in read["fields"].items()
            },
        )

    def graph(self, records: Sequence[Values], in_latin: bool = False) -> Graph:
        """The records in this order, read as the whole source was."""
        cells: dict[str, list[tuple[int, str]]] = {}
        for owner, values in enumerate(records):
            for predicate, text in values:
                cells.setdefault(predicate, []).append((owner, text))
        columns = {predicate: Column.of_cells(cells[predicate]) for predicate in sorted(cells)}
        graph = of_columns(columns, len(records), self.name_roles, self.styles)
        if in_latin and not all(text.isascii() for column in columns.values() for text in column.texts):
            graph = with_texts(graph, romanised)
        read_as(graph, self.fields)
        return graph


def write_matcher(store: Store, matcher: Matcher, graphs: Mapping[str, Graph]) -> None:
    """`graphs` are the sources as it has read them."""
    write_array(store, FREQUENCIES, matcher.frequencies.entries)
    readings = {
        name: {
            "name_roles": graph.name_roles,
            "styles": graph.styles,
            "fields": {f.predicate: [f.reading.style, sorted(f.reading.fillers)] for f in fields_of(graph)},
        }
        for name, graph in sorted(graphs.items())
    }
    store.state(matcher_state=matcher.to_state(), readings=readings)


def read_matcher(store: Store) -> Matcher:
    return Matcher.from_state(store.fact("matcher_state"), read_array(store, FREQUENCIES))


def searched_sources(kind: str, sources: Iterable[str]) -> list[str]:
    return [RIGHT] if kind == LINKS else list(sources)


def write_index(
    store: Store, sources: Sources, numbers: np.ndarray, renewed: Mapping[str, Collection[str]] | None
) -> None:
    """`numbers` are the [N] entities' own in the store. It lists all anew, or else adds the `renewed`.

    An edited record stays under its old terms too. That only makes it a candidate more often.
    """
    numbers, begun = np.where(sources.wanted, numbers, -1), set[str]()
    for name, graph in sources.graphs.items():
        listed = numbers[sources.numbers[name]]
        if renewed is not None:
            graph, places = _as_stored(store, name, graph, renewed[name])
            listed = listed[places]
        for array, entries in zip(_arrays(store, name), index.index_entries(graph, listed), strict=True):
            write_array(store, array, entries, is_whole=renewed is None and array not in begun)
            begun.add(array)
    # By this a running service notices an update, also if the file was made anew.
    store.state(index=secrets.token_hex(8))


def read_indexes(store: Store, source: str = RIGHT) -> list[Index]:
    """Those that list this source. Further records are looked for in the right side's."""
    return [Index(read_array(store, array)) for array in _arrays(store, source)]


def lookalikes(store: Store, sources: Sources, renewed: Mapping[str, Collection[str]]) -> np.ndarray:
    """The store's numbers of the records that are most like the `renewed`, and might be their matches."""
    found = list[int]()
    indexes_of = cache(partial(read_indexes, store))  # All sources of clusters share theirs.
    for name in (name for name in renewed if renewed[name]):
        graph, _ = _as_stored(store, name, sources.graphs[name], renewed[name])
        indexes = indexes_of(LEFT if (store.kind, name) == (LINKS, RIGHT) else RIGHT)
        found += chain(*index.nearest_to_each(graph, indexes, LOOKALIKES))
    return np.array(found, int)


def _arrays(store: Store, source: str) -> list[str]:
    """Only updates search the left side of links, so it has indexes of its own."""
    return [f"left {kind}" if (store.kind, source) == (LINKS, LEFT) else kind for kind in index.KINDS]


def _as_stored(store: Store, name: str, graph: Graph, entities: Collection[str]) -> tuple[Graph, np.ndarray]:
    """These records of a source, read as the store's were, and their places in the graph."""
    places = places_of(graph, entities)
    read_as(part := subgraph(graph, places), SourceReading.stored(store, name).fields)
    return part, places
