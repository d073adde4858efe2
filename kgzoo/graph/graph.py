"""One knowledge graph."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from kgzoo.graph.arrays import unique_rows

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")


def _hash_order(side: Side, identifiers: Iterable[str]) -> list[str]:
    """Benchmark files give the answer away by line order and id arithmetic; a hash hides both."""
    return sorted(set(identifiers), key=lambda text: hashlib.blake2b(f"{side}\t{text}".encode()).digest())


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """One knowledge graph. `triples` is [T, 3]: positions of head, relation and tail, sorted."""

    entities: list[str]
    relations: list[str]
    triples: np.ndarray
    ids: Mapping[str, str] = field(default_factory=dict)
    """The files' own entity ids, each with its identifier."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """Names that the data gives, by identifier."""
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The names of each entity's attributes, by identifier."""

    @classmethod
    def from_triples(cls, side: Side, triples: Iterable[Sequence[str]], entities: Iterable[str] = ()) -> Self:
        """Index (head, relation, tail) identifiers. `entities` may add some that have no triple."""
        rows = list(triples)
        heads, kinds, tails = ([row[column] for row in rows] for column in range(3))
        nodes, relations = _hash_order(side, {*heads, *tails, *entities}), _hash_order(side, kinds)
        node, relation = ({text: i for i, text in enumerate(order)} for order in (nodes, relations))
        columns = [[node[h] for h in heads], [relation[r] for r in kinds], [node[t] for t in tails]]
        return cls(nodes, relations, unique_rows(np.array(columns, np.int64).T))

    @cached_property
    def position(self) -> dict[str, int]:
        return {entity: i for i, entity in enumerate(self.entities)}

    def __len__(self) -> int:
        return len(self.entities)

    def __repr__(self) -> str:
        return f"Graph({len(self)} entities, {len(self.relations)} relations, {len(self.triples)} triples)"
