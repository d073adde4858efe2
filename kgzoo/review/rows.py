"""Two records side by side, field against field, with the words that differ marked."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from kgzoo.graph.descriptions import role_of
from kgzoo.matching.comparisons.base import FieldPair
from kgzoo.review.lines import Line, Value, lines_of
from kgzoo.store.store import Entity, Store
from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.words import plain_words

SHOWN_LENGTH = 1_000
"""Characters of one value."""
NAMED_LENGTH = 60
SHOWN_VALUES = 6
"""Of one cell. Those that the other side has too come first."""
SAME, PARTLY, DIFFERENT, ONE_SIDE = "same", "partly", "different", "one side"
SEVERAL = "names"
"""The title of a cell that joins several fields."""
_CHUNK = re.compile(r"\S+\s*|\s+")
Lines = tuple[list[Line], list[Line]]
"""The left and the right lines of one row."""


@dataclass(frozen=True)
class Mention:
    """What a page needs to name an entity, and to open it."""

    side: str
    identifier: str
    label: str
    version: str = ""


@dataclass(frozen=True)
class Shown:
    """A value's text in `pieces`. The second, the fourth and so on are not in the other record."""

    pieces: list[str]
    entity: Mention | None


@dataclass(frozen=True)
class Cell:
    """`through` names the nameless entities on the way to the values, and `more` counts those left out."""

    title: str
    through: str
    values: list[Shown]
    more: int

    def __str__(self) -> str:
        texts = ["".join(value.pieces) for value in self.values]
        return "; ".join([*texts, f"and {self.more:,} more"] if self.more else texts)


@dataclass(frozen=True)
class Row:
    title: str
    state: str
    cells: list[Cell | None]


def mention(entity: Entity) -> Mention:
    return Mention(entity.side, entity.identifier, entity.label, entity.version)


def named(entity: Entity) -> str:
    """Within a sentence. Its identifier tells it from its namesakes."""
    label = entity.label if len(entity.label) <= NAMED_LENGTH else f"{entity.label[:NAMED_LENGTH]}…"
    return (
        f"“{label}”"
        if entity.label == entity.identifier
        else f"“{label}” ({last_part(entity.identifier) if is_iri(entity.identifier) else entity.identifier})"
    )


def record_of(store: Store, entity: Entity) -> list[Cell]:
    return [_cell([line], lambda value: [value.text[:SHOWN_LENGTH]]) for line in lines_of(store, entity)]


def record_beside(store: Store, entity: Entity, other: Entity | None) -> list[Cell]:
    """Corresponding columns of different sources have one title. Words that the `other` lacks are marked."""
    first: dict[str, str] = {}
    for left, right, _ in store.fact("fields"):
        first.setdefault(right, first.get(left, left))

    def titled(end: Entity) -> dict[tuple[str, ...], list[Line]]:
        groups: dict[tuple[str, ...], list[Line]] = {}
        for line in lines_of(store, end):
            predicate = first.get(line.path[0], line.path[0]) if len(line.path) == 1 else None
            titles = _titles_of(store, predicate) if predicate else line.titles
            is_name = len(store.sources) > 1 and _role(store, end, line) != "value"
            groups.setdefault(("name",) if is_name else titles or line.titles, []).append(line)
        return groups

    theirs = titled(other) if other else {}
    cells = (
        (key, _compared(store, lines, theirs.get(key, []), False)) for key, lines in titled(entity).items()
    )
    return [replace(cell, title=key[-1]) for key, cell in cells if cell]


def _titles_of(store: Store, identifier: str) -> tuple[str, ...]:
    """As the first source that has the predicate calls it."""
    found = (predicate for source in store.sources if (predicate := store.predicate(source, identifier)))
    return next(((predicate.title.casefold(),) for predicate in found), ())


def side_by_side(
    store: Store,
    left: Entity,
    right: Entity,
    features: Collection[str],
    matched: Sequence[tuple[Entity, Entity]],
) -> list[Row]:
    """The names, the other fields that both have, and the rest. These `features` spoke for the pair."""
    fields = [FieldPair(*pair) for pair in store.fact("fields")]
    equal = {(pair.left,) for pair in fields if pair.equal in features}
    lines = [
        lines_of(store, end, [link[side].number for link in matched])
        for side, end in enumerate((left, right))
    ]
    rows = []
    for ours, theirs in _paired(store, (left, right), lines, fields):
        # The model reads dates and numbers for what they are, so it knows best that two spellings are one.
        are_single = all(len(side) == 1 and side[0].count == 1 for side in (ours, theirs))
        is_equal = are_single and ours[0].path in equal
        cells = [_compared(store, *sides, is_equal) for sides in ((ours, theirs), (theirs, ours))]
        titles = dict.fromkeys(cell.title for cell in cells if cell)
        rows.append(Row(SEVERAL if SEVERAL in titles else " / ".join(titles), _state(cells), cells))
    return rows


def _paired(
    store: Store, ends: Sequence[Entity], unpaired: list[list[Line]], fields: Sequence[FieldPair]
) -> list[Lines]:
    place = {line.path: place for place, line in enumerate(unpaired[0])}
    counterparts = {pair.right: pair.left for pair in reversed(fields)}
    for left, right, is_inverse, *_ in reversed(store.fact("relations")):
        counterparts |= (
            {right: f"^{left}", f"^{right}": left} if is_inverse else {right: left, f"^{right}": f"^{left}"}
        )

    def by_learned_path(side: int, line: Line) -> Hashable:
        return tuple(counterparts.get(step, "") for step in line.path) if side else line.path

    roles = [
        {line.path: _role(store, end, line) for line in lines}
        for end, lines in zip(ends, unpaired, strict=True)
    ]
    # Given names and surnames are compared one by one if both records have them apart.
    naming = ("name",) if all("part" in by_path.values() for by_path in roles) else ("name", "part")

    def by_being_a_name(side: int, line: Line) -> Hashable:
        return roles[side][line.path] in naming

    def by_title(side: int, line: Line) -> Hashable:
        return tuple(title.casefold() for title in line.titles)

    def by_values(side: int, line: Line) -> Hashable:
        return frozenset(" ".join(plain_words(value.text[:SHOWN_LENGTH])) for value in line.values)

    def take(key: Callable[[int, Line], Hashable]) -> list[Lines]:
        groups: dict[Hashable, Lines] = {}
        for side, lines in enumerate(unpaired):
            for line in lines:
                groups.setdefault(key(side, line), ([], []))[side].append(line)
        found = [group for own_key, group in groups.items() if own_key and all(group)]
        for side, lines in enumerate(unpaired):
            taken = {line.path for group in found for line in group[side]}
            lines[:] = [line for line in lines if line.path not in taken]
        return found

    names = take(by_being_a_name)
    both = [*take(by_learned_path), *take(by_title), *take(by_values)]
    lone: list[Lines] = [*(([line], []) for line in unpaired[0]), *(([], [line]) for line in unpaired[1])]
    return [*names, *sorted(both, key=lambda row: place[row[0][0].path]), *lone]


def _role(store: Store, entity: Entity, line: Line) -> str:
    if len(line.path) > 1 or line.values[0].entity:
        return "value"
    return role_of(line.path[0], store.fact("graphs")[entity.side]["name_roles"])


def _compared(store: Store, lines: list[Line], others: list[Line], is_equal: bool) -> Cell | None:
    theirs = [value for line in others for value in line.values]
    is_known = _finder([value.text[: 2 * SHOWN_LENGTH] for value in theirs])
    their_entities = {value.entity for value in theirs if value.entity}

    def pieces(value: Value) -> list[str]:
        text = value.text if len(value.text) <= SHOWN_LENGTH else f"{value.text[:SHOWN_LENGTH]}…"
        links = store.links_of(value.entity) if value.entity and their_entities else []
        if is_equal or not others or any(their_entities.intersection(link[:2]) for link in links):
            return [text]
        if value.entity and not value.entity.names:  # Its label is only a description.
            is_shared = value.entity.identifier in {
                their_entity.identifier for their_entity in their_entities
            }
            return [text] if is_shared else ["", text]
        runs = groupby(_CHUNK.findall(text), key=lambda chunk: not is_known(chunk))
        marked = [(differs, "".join(chunks)) for differs, chunks in runs]
        starts_marked = bool(marked) and marked[0][0]
        return ([""] if starts_marked else []) + [run for _, run in marked]

    return _cell(lines, pieces) if lines else None


def _finder(texts: Sequence[str]) -> Callable[[str], bool]:
    """Tells whether a run of characters without spaces is in the texts, whatever its case and accents."""
    phrases = [f" {' '.join(plain_words(text))} " for text in texts]
    chunks = {chunk.rstrip(".,;") for text in texts for chunk in text.split()}

    def is_known(chunk: str) -> bool:
        words = plain_words(chunk)
        if not any(map(str.isalpha, chunk)):  # In a number or a date, the signs and the order matter.
            return not words or chunk.strip().rstrip(".,;") in chunks
        return any(f" {' '.join(words)} " in phrase for phrase in phrases)

    return is_known


def _cell(lines: Sequence[Line], pieces: Callable[[Value], list[str]]) -> Cell:
    values = list(dict.fromkeys(value for line in lines for value in line.values))
    shown = [Shown(pieces(value), mention(value.entity) if value.entity else None) for value in values]
    if len(shown) > SHOWN_VALUES:
        shown = sorted(shown, key=lambda value: len(value.pieces) > 1)[:SHOWN_VALUES]
    count = len(values) + sum(line.count - len(line.values) for line in lines)
    title = lines[0].titles[-1] if len({line.titles[-1] for line in lines}) == 1 else SEVERAL
    return Cell(title, ", ".join(lines[0].titles[:-1]), shown, count - len(shown))


def _state(cells: Sequence[Cell | None]) -> str:
    if not all(cells):
        return ONE_SIDE
    values = [value.pieces for cell in cells if cell for value in cell.values]
    if all(len(pieces) == 1 for pieces in values):
        return PARTLY if any(cell.more for cell in cells if cell) else SAME
    return PARTLY if any(plain_words("".join(pieces[::2])) for pieces in values) else DIFFERENT
