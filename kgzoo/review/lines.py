"""An entity as the lines of a record: its values, its neighbours, and what lies behind nameless ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from kgzoo.graph.titles import inverse_title, plain_title
from kgzoo.store.store import Bundle, Entity, Store

HOPS = 2
"""So many nameless entities may lie between an entity and what describes it, as a work and its composer."""
FEW = 4
"""Nameless neighbours are looked into where a predicate leads to no more than these."""
MOST_VALUES = 12
"""Of one line."""
MOST_LINES = 60
"""More would not be read."""
TYPE = "type"


class Value(NamedTuple):
    text: str
    entity: Entity | None = None


@dataclass(frozen=True)
class Line:
    """`path` holds the predicates that lead to the values, a `^` before those followed backwards."""

    path: tuple[str, ...]
    titles: tuple[str, ...]
    values: list[Value]
    count: int
    """How many values there are, of which the first are given."""


def lines_of(store: Store, entity: Entity, foremost: Sequence[int] = ()) -> list[Line]:
    """The entity's own come first, and then the nearest. Those with one path are joined.

    Among many neighbours, those with the `foremost` numbers are given.
    """
    joined: dict[tuple[str, ...], Line] = {}
    for line in islice(_walk(store, entity, foremost), MOST_LINES):
        earlier = joined.get(line.path, Line(line.path, line.titles, [], 0))
        new = [value for value in line.values if value not in earlier.values]
        count = earlier.count + line.count - len(line.values) + len(new)
        joined[line.path] = Line(line.path, line.titles, [*earlier.values, *new][:MOST_VALUES], count)
    return list(joined.values())


def title_of(bundle: Bundle) -> str:
    return inverse_title(bundle.predicate.title) if bundle.is_inverse else bundle.predicate.title


def _walk(store: Store, start: Entity, foremost: Sequence[int]) -> Iterator[Line]:
    seen = {start.number}
    queue: list[tuple[Entity, tuple[str, ...], tuple[str, ...]]] = [(start, (), ())]
    for entity, path, titles in queue:
        yield from _value_lines(store, entity, path, titles)
        if not path and (kinds := entity.record.get("types")):
            yield Line((TYPE,), (TYPE,), [Value(plain_title(kind)) for kind in kinds], len(kinds))
        for bundle in store.bundles(entity.number):
            is_few = len(bundle.others) <= FEW
            if path and not is_few:
                continue  # A hub's other neighbours say nothing about this entity.
            step = f"^{bundle.predicate.identifier}" if bundle.is_inverse else bundle.predicate.identifier
            way = (*path, step), (*titles, title_of(bundle))
            members = set(bundle.others)
            numbers = dict.fromkeys([*(n for n in foremost if n in members), *bundle.others[:MOST_VALUES]])
            others = [store.entity(n) for n in islice(numbers, MOST_VALUES) if not (path and n in seen)]
            opened = [other for other in others if is_few and len(path) < HOPS and _is_a_detail(store, other)]
            queue += [(other, *way) for other in opened if other.number not in seen]
            seen.update(other.number for other in others)
            if shown := [Value(other.label, other) for other in others if other not in opened]:
                yield Line(*way, shown, len(shown) if is_few else len(bundle.others))


def _is_a_detail(store: Store, entity: Entity) -> bool:
    """It has no name, and something is said about it."""
    return not entity.names and bool(entity.values or len(store.bundles(entity.number)) > 1)


def _value_lines(store: Store, entity: Entity, path: tuple[str, ...], titles: tuple[str, ...]) -> list[Line]:
    """In the order of the source's columns."""
    placed = []
    for identifier, stated in groupby(entity.values, key=lambda value: value[0]):
        predicate = store.predicate(entity.side, identifier)
        place, title = (predicate.number, predicate.title) if predicate else (0, plain_title(identifier))
        values = list(dict.fromkeys(Value(text) for _, text in stated))
        placed.append((place, Line((*path, identifier), (*titles, title), values, len(values))))
    return [line for _, line in sorted(placed, key=lambda line: line[0])]
