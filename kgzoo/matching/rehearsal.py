"""Self-made incoming records, for a store that has too few duplicates to show what a match looks like."""

import random
from collections.abc import Container, Sequence

Values = Sequence[tuple[str, str]]
"""A record's predicates and texts."""
RECORDS = 200
LOST, SLIPPED, CHANGED = 0.1, 0.1, 0.1
"""The shares of the cells that are left empty, lose a character, and take another record's value."""
CHANGED_IF_LASTING = 0.01


def retyped(records: Sequence[Values], lasting: Container[str]) -> list[Values]:
    """The records as they might be entered a second time.

    `lasting` predicates, such as names, seldom change.
    """
    rng, copies = random.Random(0), list[Values]()
    for record in records:
        copy, other = [], dict(rng.choice(records))
        for predicate, text in record:
            if rng.random() < (CHANGED_IF_LASTING if predicate in lasting else CHANGED):
                text = other.get(predicate, "")
            if len(text) > 1 and rng.random() < SLIPPED:
                lost = rng.randrange(len(text))
                text = text[:lost] + text[lost + 1 :]
            if text and rng.random() >= LOST:
                copy.append((predicate, text))
        copies.append(copy)
    return copies
