"""Attributes and relation seeds, from a folder in the layout of MuGNN's release."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kgzoo.arrays import unique_rows
from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import plain_rows
from kgzoo.formats.packed import read_text
from kgzoo.formats.tables import Table
from kgzoo.graph.graph import SIDES, Graph
from kgzoo.graph.literals import with_attributes
from kgzoo.graph.pair import GraphPair


def with_extra_attributes(pair: GraphPair, folder: Path) -> GraphPair:
    """The pair with the folder's attributes in place of its own."""
    left, right = (
        replace(files.graph, literals=with_attributes(files.graph.literals, files.attributes()))
        for files in _files_by_side(pair, folder)
    )
    return replace(pair, left=left, right=right)


def with_relation_links(pair: GraphPair, folder: Path) -> GraphPair:
    left, right = (files.relations() for files in _files_by_side(pair, folder))
    table, links = Table.of_benchmark(folder / "relation_seeds.txt", SIDES, separator=None), []
    for line, (a, b) in table.rows:
        if not (a + b).isdigit():
            raise table.error(line, "relation ids must be whole numbers. Remove any header.")
        if a in left and b in right:
            links.append((left[a], len(pair.left.relations) + right[b]))
    if not links:
        raise KgzooError(
            f"{table.source} links no relations of {pair.name}. Add some, or leave --extras out."
        )
    return replace(pair, relation_links=unique_rows(np.array(links)))


class _GraphFiles:
    """One graph's files. They have ids of their own, so entities are joined by IRI."""

    def __init__(self, folder: Path, suffix: str, graph: Graph) -> None:
        self.folder, self.suffix, self.graph = folder, suffix, graph
        self.entities = self._names("entity2id")
        self.overlap = sum(entity in graph.position for entity in self.entities.values())

    def attributes(self) -> dict[str, list[str]]:
        names, found = self._names("attr2id"), {}
        for place, (entity, *attributes) in self._rows("entity2att"):
            if entity not in self.entities or not names.keys() >= set(attributes):
                raise KgzooError(f"{place}: an id is missing from entity2id or attr2id. Add it there.")
            if self.entities[entity] in self.graph.position:
                found[self.entities[entity]] = [names[attribute] for attribute in attributes]
        return found

    def relations(self) -> dict[str, int]:
        """Each id's relation in the graph, joined by its triples, since data sets lack relation IRIs."""
        table = Table.of_benchmark(
            self.folder / f"triples_{self.suffix}", ("head", "tail", "relation"), separator=None
        )
        position = {key: self.graph.position.get(entity, -1) for key, entity in self.entities.items()}
        ends: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for _, (head, tail, relation) in table.rows:
            ends[relation].add((position.get(head, -1), position.get(tail, -1)))
        own: dict[int, set[tuple[int, int]]] = defaultdict(set)
        for h, r, t in self.graph.triples.tolist():
            own[r].add((h, t))
        by_ends = {frozenset(pairs): relation for relation, pairs in own.items()}
        return {key: by_ends[frozenset(pairs)] for key, pairs in ends.items() if frozenset(pairs) in by_ends}

    def _names(self, kind: str) -> dict[str, str]:
        names = {}
        for place, cells in self._rows(kind, "\t"):
            if len(cells) != 2:
                raise KgzooError(f"{place}: expected an IRI and its id. Separate them by one tab.")
            iri, key = cells
            names[key] = iri
        return names

    def _rows(self, kind: str, separator: str | None = None) -> Iterator[tuple[str, Sequence[str]]]:
        """A lone number is the opening count, or an entity without attributes."""
        path = self.folder / f"{kind}_{self.suffix}"
        for line, cells in plain_rows(read_text(path), separator):
            if len(cells) > 1 or not cells[0].isdigit():
                yield f"{path}, line {line}", cells


def _files_by_side(pair: GraphPair, folder: Path) -> list[_GraphFiles]:
    suffixes = sorted(path.name.removeprefix("entity2id_") for path in folder.glob("entity2id_*.txt"))
    if len(suffixes) != 2:
        raise KgzooError(
            f"{folder} is not a folder of extras: it needs one entity2id_NAME.txt for each graph."
        )
    chosen = []
    for graph in pair.graphs:
        best = max(
            (_GraphFiles(folder, suffix, graph) for suffix in suffixes), key=lambda files: files.overlap
        )
        if best.overlap < len(graph) / 2:
            raise KgzooError(
                f"{folder} lists under half of the entities of {pair.name}. Give that pair's extras."
            )
        chosen.append(best)
    return chosen
