"""The report: the review page, with as much of the store in it as a browser opens with ease."""

from collections.abc import Sequence
from typing import Any

from kgzoo.review.case import case_of, profile_of
from kgzoo.review.lists import LISTS, hit, items, length
from kgzoo.review.overview import overview, progress
from kgzoo.review.page import format_page
from kgzoo.store.store import Store

MAX_PAIRS = 3_000
"""Pairs with all their evidence. Each takes a few thousand characters."""
MAX_ENTITIES = 20_000
"""Entities with their records and candidates."""
MAX_LISTED = 20_000
"""Rows of one list."""
_PAIRS_BY_INTEREST = """
    SELECT left, right, 0 AS rank, question AS doubt FROM proposals WHERE question IS NOT NULL
    UNION ALL SELECT left, right, 1, 0 FROM answers
    UNION ALL SELECT left, right, 2 + (probability = 1), abs(probability - ?1) FROM pairings
    WHERE probability >= min(?1, 0.05)
    UNION ALL SELECT left, right, 4, -probability FROM candidates WHERE probability >= 0.01
    ORDER BY rank, doubt
"""
_ENTITIES_BY_INTEREST = """
    SELECT number FROM entities WHERE is_present ORDER BY NOT is_wanted, names = '[]',
    number IN (SELECT left FROM accepted UNION ALL SELECT right FROM accepted), label LIMIT ?
"""


def format_report(store: Store) -> str:
    """Questions and answers come first, then the pairs nearest the threshold, then unlinked entities."""
    ranked = store.rows(_PAIRS_BY_INTEREST, store.fact("threshold"))
    pairs = list(dict.fromkeys(row[:2] for row in ranked))[:MAX_PAIRS]
    numbers = [*(end for pair in pairs for end in pair), *store.column(_ENTITIES_BY_INTEREST, MAX_ENTITIES)]
    entities = list(map(store.entity, list(dict.fromkeys(numbers))[:MAX_ENTITIES]))
    content: dict[str, Any] = {
        "progress": progress(store),
        "overview": overview(store),
        "lists": {
            name: {"items": items(store, name, 0, MAX_LISTED), "length": length(store, name)}
            for name in LISTS
        },
        "cases": [case_of(store, store.entity(left), store.entity(right)) for left, right in pairs],
        "entities": [
            {
                "hit": hit(store, entity),
                "profile": profile_of(store, entity),
                "name": _name(store, entity.number),
            }
            for entity in entities
        ],
        "left_out": _left_out(store, pairs, sum(entity.is_present for entity in entities)),
    }
    return format_page(content)


def _name(store: Store, number: int) -> str:
    return store.value("SELECT name FROM search WHERE number = ?", number) or ""


def _left_out(store: Store, pairs: Sequence[tuple[int, int]], entities: int) -> str:
    links = set(store.rows("SELECT left, right FROM accepted"))
    all_entities = store.value("SELECT count(*) FROM entities WHERE is_present")
    return (
        f"It holds {entities:,} of the {all_entities:,} entities, and the evidence on "
        f"{len(links.intersection(pairs)):,} of the {len(links):,} links. The most doubtful come first, and "
        "the evidence on unlikely pairs is left out."
    )
