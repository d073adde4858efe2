"""Attributes and relation seeds, from a folder in the layout of MuGNN's release."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.formats.tables import Table, read_text
from kgzoo.graph.arrays import fingerprint, unique_rows
from kgzoo.graph.graph import Graph
from kgzoo.graph.pair import GraphPair, no_links

KEPT_ATTRIBUTES = 2000


@dataclass(frozen=True, eq=False)
class Extras:
    """[n, 2] entities with one of their `attributes`, and [k, 2] `relation_links`, in a pair's numbers."""

    attributes: np.ndarray = field(default_factory=no_links)
    relation_links: np.ndarray = field(default_factory=no_links)

    @property
    def uses(self) -> list[str]:
        return ["attributes"] * bool(len(self.attributes)) + ["relation seeds"] * bool(
            len(self.relation_links)
        )

    def fingerprint(self) -> str:
        return fingerprint(self.attributes, self.relation_links)


def find_attributes(pair: GraphPair, folder: Path | None) -> np.ndarray:
    """Which entity has which of the most frequent attributes: by the folder, else by the data itself."""
    named: list[Mapping[str, Iterable[str]]] = [pair.left.attributes, pair.right.attributes]
    if folder:
        named = [part.attributes() for part in _parts(pair, folder)]
    facts = {
        (offset + graph.position[entity], name)
        for graph, offset, names in zip((pair.left, pair.right), (0, len(pair.left)), named, strict=True)
        for entity in names.keys() & graph.position.keys()
        for name in names[entity]
    }
    if len({entity < len(pair.left) for entity, _ in facts}) < 2:
        raise KgzooError(
            f"{folder or pair.name} has no attributes for one graph or both. "
            "Give a folder that has some with --extras."
        )
    counts = Counter(name for _, name in facts)
    number = {
        name: i for i, name in enumerate(sorted(counts, key=lambda n: (-counts[n], n))[:KEPT_ATTRIBUTES])
    }
    return unique_rows(np.array([(entity, number[name]) for entity, name in facts if name in number]))


def find_relation_links(pair: GraphPair, folder: Path) -> np.ndarray:
    left, right = (part.relations() for part in _parts(pair, folder))
    table, links = Table(folder / "relation_seeds.txt", ("left", "right"), separator=None), []
    for line, (a, b) in table:
        if not (a + b).isdigit():
            raise table.error(line, "relation ids must be whole numbers. Remove any header.")
        if a in left and b in right:
            links.append((left[a], len(pair.left.relations) + right[b]))
    if not links:
        raise KgzooError(f"{table.path} links no relations of {pair.name}. Add some, or leave --extras out.")
    return unique_rows(np.array(links))


class _Part:
    """One graph's files. They have ids of their own, so entities are joined by IRI."""

    def __init__(self, folder: Path, suffix: str, graph: Graph) -> None:
        self.folder, self.suffix, self.graph = folder, suffix, graph
        self.entities = self._names("entity2id")
        self.overlap = sum(entity in graph.position for entity in self.entities.values())

    def attributes(self) -> dict[str, list[str]]:
        names, found = self._names("attr2id"), {}
        for place, (entity, *own) in self._rows("entity2att"):
            if entity not in self.entities or not names.keys() >= set(own):
                raise KgzooError(f"{place}: an id is missing from entity2id or attr2id. Add it there.")
            found[self.entities[entity]] = [names[attribute] for attribute in own]
        return found

    def relations(self) -> dict[str, int]:
        """Each id's relation in the graph, joined by its triples, since data sets lack relation IRIs."""
        table = Table(self.folder / f"triples_{self.suffix}", ("head", "tail", "relation"), separator=None)
        position = {key: self.graph.position.get(entity, -1) for key, entity in self.entities.items()}
        ends: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for _, (head, tail, relation) in table:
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
            names[cells[1].strip()] = cells[0].strip()
        return names

    def _rows(self, kind: str, separator: str | None = None) -> Iterator[tuple[str, Sequence[str]]]:
        """A lone number is the opening count, or an entity without attributes."""
        path = self.folder / f"{kind}_{self.suffix}"
        for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
            if line and not line.isdigit():
                yield f"{path}, line {number}", line.split(separator)


def _parts(pair: GraphPair, folder: Path) -> list[_Part]:
    suffixes = sorted(path.name.removeprefix("entity2id_") for path in folder.glob("entity2id_*.txt"))
    if len(suffixes) != 2:
        raise KgzooError(
            f"{folder} is not a folder of extras: it needs one entity2id_NAME.txt for each graph."
        )
    parts = []
    for graph in (pair.left, pair.right):
        parts.append(
            max((_Part(folder, suffix, graph) for suffix in suffixes), key=lambda part: part.overlap)
        )
        if 2 * parts[-1].overlap < len(graph):
            raise KgzooError(
                f"{folder} lists under half of the entities of {pair.name}. Give that pair's extras."
            )
    return parts
