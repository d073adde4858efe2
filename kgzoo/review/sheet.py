"""Filling the review sheet from a store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from kgzoo.formats.cluster_files import Key
from kgzoo.formats.review_sheet import Review, has_notes, link_in, with_answer
from kgzoo.graph.graph import SIDES
from kgzoo.review import clusters
from kgzoo.review.lists import LISTS
from kgzoo.review.members import counterpart
from kgzoo.review.rows import record_of
from kgzoo.review.verdict import Verdict
from kgzoo.store import decisions
from kgzoo.store.store import LINKS, Entity, Placed, Store

FIELD_LENGTH = 300
RECORD_LENGTH = 2_000
"""More would not fit a row on the screen."""
Pair = tuple[str, str]
SheetKeys = Mapping[Pair, tuple[Key, Key]]
"""The entities that each row of a sheet is about."""


def write_questions(store: Store, review: Review, size: int) -> int:
    """Write up to `size` questions above the sheet's answers, and return their number."""
    asked = {*review.asked, *(link[::-1] for link in review.asked if store.kind != LINKS)}
    new = _rows(store, (pair for pair in _questions(store) if _spelt(store, pair) not in asked), size)
    review.write(new)
    return len(new)


def write_with_answers(store: Store, review: Review, size: int, keys: SheetKeys) -> int:
    """As `write_questions`, with the store's answers. Of clusters, it shows only those on its own rows."""
    answers = {
        row[:2]: row[2] for row in store.rows("SELECT left, right, answer FROM answers ORDER BY time DESC")
    }
    entry, kept, present = decisions.last_entry(store), [], set()
    for row in review.kept:
        ends = _ends(store, keys.get(link_in(row)))
        if not ends:
            kept.append(row)
        elif ends in answers or has_notes(row):
            kept.append(with_answer(row, answers.get(ends), entry))
            present.add(ends)
    asked = present | answers.keys()
    unasked = (pair for pair in _questions(store) if store.ends(pair[0].number, pair[1].number) not in asked)
    new = [with_answer(row, None, entry) for row in _rows(store, unasked, size)]
    answered = [
        with_answer(_row(store, *map(store.entity, ends)), answer, entry)
        for ends, answer in answers.items()
        if ends not in present and store.kind == LINKS
    ]
    replace(review, kept=kept).write([*new, *answered])
    return len(new)


def _ends(store: Store, keys: tuple[Key, Key] | None) -> decisions.Ends | None:
    first, second = (store.number(*key) for key in keys) if keys else (None, None)
    return store.ends(first, second) if first and second else None


def _questions(store: Store) -> Iterator[tuple[Entity, Entity]]:
    """For clusters, a doubtful one's least sure member, with the record that it rests on or resembles."""
    if store.kind == LINKS:
        yield from (
            (store.entity(left), store.entity(right)) for left, right, *_ in store.rows(LISTS["questions"])
        )
        return
    seen = set()
    for number, *placed in store.rows(clusters.LISTS["doubtful"]):
        if (other := counterpart(store, Placed(store.entity(number), *placed))) and (
            ends := store.ends(number, other.entity.number)
        ) not in seen:
            seen.add(ends)
            yield store.entity(number), other.entity


def _spelt(store: Store, pair: Sequence[Entity]) -> tuple[str, ...]:
    is_qualified = store.kind != LINKS and len(store.sources) > 1
    return tuple(
        f"{entity.side}:{entity.identifier}" if is_qualified else entity.identifier for entity in pair
    )


def _rows(store: Store, pairs: Iterable[tuple[Entity, Entity]], size: int) -> list[dict[str, str]]:
    return [_row(store, *pair) for pair in islice(pairs, max(0, size))]


def _row(store: Store, *pair: Entity) -> dict[str, str]:
    verdict = Verdict(store, *map(store.entity, store.ends(pair[0].number, pair[1].number)))
    row = {"probability": f"{verdict.probability:.2f}", "evidence": verdict.sentence}
    for side, entity, identifier in zip(SIDES, pair, _spelt(store, pair), strict=True):
        fields = (f"{cell.title}: {cell!s:.{FIELD_LENGTH}}" for cell in record_of(store, entity))
        record = "\n".join(fields)[:RECORD_LENGTH].encode(errors="replace").decode()
        row |= {side: identifier, f"{side} name": entity.label, f"{side} record": record}
    return row
