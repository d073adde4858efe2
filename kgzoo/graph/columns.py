"""Text by column. A distinct text is kept, and so worked on, once, however many cells hold it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count
from typing import Any, Self

import numpy as np

from kgzoo.arrays import distinct_numbers, grouped, numbered, objects
from kgzoo.graph.literals import Literal


@dataclass(frozen=True, eq=False)
class Column:
    """Cell i says that entity `owners[i]` has `texts[values[i]]`.

    The texts are sorted, distinct and all in use. The cells are distinct, and sorted by owner.
    """

    owners: np.ndarray
    values: np.ndarray
    texts: list[str]

    def __post_init__(self) -> None:
        # A million records have several copies of ten million cells.
        vars(self).update(owners=np.asarray(self.owners, np.int32), values=np.asarray(self.values, np.int32))

    @classmethod
    def of(cls, owners: Sequence[int] | np.ndarray, texts: Sequence[str]) -> Self:
        """From each cell's owner and text. An owner's texts are sorted."""
        return cls(np.asarray(owners, np.int64), *numbered(texts)).tidy()

    @classmethod
    def of_cells(cls, cells: Sequence[tuple[int, str]]) -> Self:
        return cls.of([owner for owner, _ in cells], [text for _, text in cells])

    @classmethod
    def joined(cls, columns: Sequence["Column"]) -> Self:
        """An owner's texts stay in their order, with those of an earlier column first."""
        places, texts = numbered([text for column in columns for text in column.texts])
        firsts = np.cumsum([0, *(len(column.texts) for column in columns)])
        values = (places[first + column.values] for first, column in zip(firsts, columns, strict=False))
        owners = np.concatenate([places[:0], *(column.owners for column in columns)])
        return cls(owners, np.concatenate([places[:0], *values]), texts).tidy(keep_order=True)

    def tidy(self, keep_order: bool = False) -> Self:
        """Sorted by owner, and without repeats."""
        keys = self.owners * np.int64(len(self.texts)) + self.values
        if keep_order:
            firsts = np.sort(np.unique(keys, return_index=True)[1])
            kept = keys[firsts[np.argsort(self.owners[firsts], kind="stable")]]
        else:
            kept = distinct_numbers(keys)
        owners, values = np.divmod(kept, max(1, len(self.texts)))
        return type(self)(owners, values, self.texts)

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def cells(self) -> np.ndarray:
        """Each cell's text."""
        return objects(self.texts)[self.values]

    def by_owner(self, count: int) -> Iterator[list[str]]:
        return grouped(self.owners, self.cells, count)

    def where(self, kept: np.ndarray) -> Self:
        """The cells with these marks."""
        if kept.all():
            return self
        is_used = np.bincount(self.values[kept], minlength=len(self.texts)) > 0
        values = (np.cumsum(is_used) - 1)[self.values[kept]]
        return type(self)(self.owners[kept], values, list(compress(self.texts, is_used.tolist())))

    def having(self, marks: Iterable[object]) -> Self:
        """The cells whose texts have a true mark."""
        return self.where(np.fromiter(marks, bool, len(self.texts))[self.values])

    def respelt(self, texts: list[str], keep_order: bool = False) -> Self:
        """With another spelling of each text. A cell that has none is left out."""
        column = self
        if texts != self.texts:
            places, distinct = numbered(texts)
            column = type(self)(self.owners, places[self.values], distinct).tidy(keep_order)
        return column.where(column.values > 0) if column.texts[:1] == [""] else column

    def moved(self, numbers: np.ndarray) -> Self:
        """With each owner's new number."""
        keys = np.sort(numbers[self.owners] * len(self) + np.arange(len(self)))
        owners, order = np.divmod(keys, max(1, len(self)))
        return replace(self, owners=owners, values=self.values[order])

    def is_in(self, other: "Column") -> np.ndarray:
        """Marks on the cells that the other column has too."""
        place = dict(zip(other.texts, count()))
        values = np.array([place.get(text, len(place)) for text in self.texts], np.int64)[self.values]
        width = np.int64(len(place) + 1)
        return np.isin(self.owners * width + values, other.owners * width + other.values)


@dataclass(frozen=True, eq=False)
class Cells(Sequence[Literal]):
    """The literals of record tables, by predicate. An object is made for each only if it is asked for.

    The owners are places in the distinct `entities`.
    """

    entities: list[str]
    columns: Mapping[str, Column]

    def __len__(self) -> int:
        return sum(map(len, self.columns.values()))

    def __getitem__(self, place: Any) -> Any:
        return self._listed[place]

    def __iter__(self) -> Iterator[Literal]:
        return iter(self._listed)

    def __eq__(self, other: object) -> bool:
        return self._listed == other

    @cached_property
    def _listed(self) -> list[Literal]:
        places, in_order = numbered(self.entities)
        owners, statements = by_row(
            {predicate: column.moved(places) for predicate, column in self.columns.items()}
        )
        entities = objects(in_order)[owners].tolist()
        return [
            Literal(entity, *statement)
            for entity, statement in zip(entities, statements.tolist(), strict=True)
        ]


def _as_pairs(predicate: str, texts: Sequence[str]) -> list[tuple[str, str]]:
    return [(predicate, text) for text in texts]


def by_row(
    columns: Mapping[str, Column], state: Callable[[str, Sequence[str]], list[Any]] = _as_pairs
) -> tuple[np.ndarray, np.ndarray]:
    """All cells' owners, and the statements of their predicate and text, sorted by those three."""
    owners, statements = [np.zeros(0, np.int64)], [objects([])]
    for predicate, column in sorted(columns.items()):
        owners.append(column.owners)
        statements.append(objects(state(predicate, column.texts))[column.values])
    order = np.argsort(joined := np.concatenate(owners), kind="stable")
    return joined[order], np.concatenate(statements)[order]


def by_predicate(statements: Iterable[Sequence[str]], position: Mapping[str, int]) -> dict[str, Column]:
    """From statements that begin with an entity, a predicate and a text. The predicates are sorted."""
    if isinstance(statements, Cells):
        numbers = np.fromiter(map(position.__getitem__, statements.entities), np.int64)
        return {predicate: column.moved(numbers) for predicate, column in sorted(statements.columns.items())}
    cells = defaultdict(list)
    for statement in statements:
        cells[statement[1]].append((position[statement[0]], statement[2]))
    return {predicate: Column.of_cells(cells[predicate]) for predicate in sorted(cells)}


def with_columns(columns: Mapping[str, Column], further: Mapping[str, Column]) -> dict[str, Column]:
    """The cells of both, by predicate."""
    shared = columns.keys() & further.keys()
    return {
        **columns,
        **further,
        **{predicate: Column.joined([columns[predicate], further[predicate]]).tidy() for predicate in shared},
    }


def tagged(literals: Sequence[Literal]) -> list[Literal]:
    """Those that state a language, which no table's cell does."""
    return [] if isinstance(literals, Cells) else [literal for literal in literals if literal.language]
