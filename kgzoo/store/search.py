"""Finding entities by identifier, name or value, whatever the case and the accents."""

from kgzoo.store.store import Entity, Store
from kgzoo.text.words import words

MOST_WORDS = 12
"""Of a query."""
MOST_SORTED = 2_000
"""The search stops at this many entities that have the words anywhere."""
_LAST_CHARACTER = "\U0010ffff"


def search(store: Store, text: str, most: int, but: str = "") -> list[Entity]:
    """The identifier first, then equal names, names that start so, names with all its words, and values.

    The side that `but` names is left out.
    """
    asked = words(text)[:MOST_WORDS]
    numbers = (store.number(side, text.strip()) for side in store.sources if side != but)
    phrase, found = " ".join(asked), list(filter(None, numbers))
    if asked:
        starting = "SELECT number FROM search WHERE name BETWEEN ? AND ? AND side != ? ORDER BY name LIMIT ?"
        found += store.column(starting, phrase, phrase + _LAST_CHARACTER, but, most)
    if asked and len(found) < most:
        has_all = " AND ".join(["instr(text, ?)"] * len(asked))
        rows = store.rows(
            f"SELECT number, name FROM search WHERE {has_all} AND side != ? LIMIT ?", *asked, but, MOST_SORTED
        )
        found += [
            number for number, name in sorted(rows, key=lambda row: not all(word in row[1] for word in asked))
        ]
    return list(map(store.entity, list(dict.fromkeys(found))[:most]))
