"""Filling the review sheet from a store."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from kgzoo.formats.review_sheet import Review, has_notes, link_in, with_answer
from kgzoo.graph.graph import SIDES
from kgzoo.review.lists import LISTS
from kgzoo.review.rows import record_of
from kgzoo.review.verdict import Verdict
from kgzoo.store import decisions
from kgzoo.store.store import Entity, Store

FIELD_LENGTH = 300
RECORD_LENGTH = 2_000
"""More would not fit a row on the screen."""
Pair = tuple[str, str]


def write_questions(store: Store, review: Review, size: int) -> int:
    """Write up to `size` questions above the sheet's answers, and return their number."""
    new = _questions(store, review.asked, size)
    review.write(new)
    return len(new)


def write_with_answers(store: Store, review: Review, size: int, spelt: Mapping[Pair, Pair]) -> int:
    """As `write_questions`, with the store's answers. `spelt` has its spelling of the sheet's pairs."""
    answers = {decision[:2]: decision.answer for decision in decisions.answers(store)}
    entry, kept, present = decisions.last_entry(store), [], set()
    for row in review.kept:
        link = spelt.get(link_in(row), link_in(row))
        if link in answers or has_notes(row):
            kept.append(with_answer(row, answers.get(link), entry))
            present.add(link)
    new = [with_answer(row, None, entry) for row in _questions(store, present | answers.keys(), size)]
    answered = [
        with_answer(_row(store, *_entities(store, link)), answer, entry)
        for link, answer in answers.items()
        if link not in present
    ]
    replace(review, kept=kept).write([*new, *answered])
    return len(new)


def _entities(store: Store, link: Pair) -> list[Entity]:
    return [
        store.entity(store.number(side, identifier)) for side, identifier in zip(SIDES, link, strict=True)
    ]


def _questions(store: Store, asked: set[Pair], size: int) -> list[dict[str, str]]:
    pairs = ((store.entity(left), store.entity(right)) for left, right, *_ in store.rows(LISTS["questions"]))
    unasked = (pair for pair in pairs if (pair[0].identifier, pair[1].identifier) not in asked)
    return [_row(store, *pair) for pair in islice(unasked, max(0, size))]


def _row(store: Store, left: Entity, right: Entity) -> dict[str, str]:
    verdict = Verdict(store, left, right)
    row = {"probability": f"{verdict.probability:.2f}", "evidence": verdict.sentence}
    for entity in (left, right):
        fields = (f"{cell.title}: {cell!s:.{FIELD_LENGTH}}" for cell in record_of(store, entity))
        record = "\n".join(fields)[:RECORD_LENGTH].encode(errors="replace").decode()
        row |= {
            entity.side: entity.identifier,
            f"{entity.side} name": entity.label,
            f"{entity.side} record": record,
        }
    return row
