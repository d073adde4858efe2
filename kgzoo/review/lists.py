"""The lists that the page offers, and the rows of a search."""

from dataclasses import dataclass

from kgzoo.errors import unknown
from kgzoo.graph.graph import LEFT, RIGHT, Side
from kgzoo.review.case import brief
from kgzoo.review.rows import Mention, mention
from kgzoo.store.decisions import EDITED
from kgzoo.store.search import search
from kgzoo.store.store import Entity, Store

PAGE_SIZE = 50
_UNLINKED = """
    SELECT {ends}, NULL, '' FROM entities WHERE side = '{side}' AND is_wanted AND is_present
    AND number NOT IN (SELECT {side} FROM accepted) ORDER BY label
"""
_THRESHOLD = "(SELECT CAST(value AS REAL) FROM facts WHERE name = 'threshold')"
LISTS = {
    "questions": """
        SELECT * FROM (
            SELECT left, right, probability, '' FROM proposals AS own WHERE question IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM answers WHERE left = own.left AND right = own.right)
            ORDER BY question LIMIT -1
        ) UNION ALL SELECT * FROM (
            SELECT left, right, probability, 'skipped' FROM answers CROSS JOIN proposals USING (left, right)
            WHERE question IS NOT NULL ORDER BY time LIMIT -1
        )
    """,
    "least sure": "SELECT *, '' FROM accepted ORDER BY probability, left",
    "surest": "SELECT *, '' FROM accepted ORDER BY probability DESC, left",
    "under": f"SELECT *, '' FROM pairings WHERE probability < {_THRESHOLD} ORDER BY probability DESC, left",
    "unlinked left": _UNLINKED.format(ends="number, NULL", side="left"),
    "unlinked right": _UNLINKED.format(ends="NULL, number", side="right"),
    "answers": """
        SELECT left, right, NULL, answer || strftime(', %Y-%m-%d %H:%M UTC, ', time) || origin
        || CASE WHEN is_dormant THEN '; a record has gone' ELSE '' END FROM answers ORDER BY time DESC
    """,
    "edited": f"""
        SELECT left, right, NULL, answer || ', before a record was edited' FROM answers
        WHERE answer != 'skip' AND (left IN ({EDITED}) OR right IN ({EDITED})) ORDER BY time
    """,
    "audit": """
        SELECT left, right, NULL, '' FROM (
            SELECT key, json_extract(value, '$[0]') AS left, json_extract(value, '$[1]') AS right
            FROM json_each((SELECT value FROM facts WHERE name = 'audit'), '$.pairs')
        ) AS own WHERE NOT EXISTS (SELECT 1 FROM answers WHERE left = own.left AND right = own.right)
        AND (SELECT sum(is_present) FROM entities WHERE number IN (own.left, own.right)) = 2 ORDER BY key
    """,
    "set aside": """
        SELECT left, right, NULL, 'it conflicts with another decision'
        FROM (SELECT left, right FROM seeds WHERE is_same UNION SELECT * FROM yeses) AS own
        WHERE NOT EXISTS (SELECT 1 FROM accepted WHERE left = own.left AND right = own.right)
        AND (SELECT min(is_present) FROM entities WHERE number IN (own.left, own.right))
    """,
    "changes": """
        SELECT coalesce((SELECT number FROM entities WHERE side = 'left' AND identifier = left), left),
        coalesce((SELECT number FROM entities WHERE side = 'right' AND identifier = right), right),
        after, change || coalesce(', from ' || before, '') FROM changes
    """,
}
"""Each gives two ends, a probability and a note. An end is a number, or an identifier if it has gone."""
_OPEN_QUESTIONS = """
    SELECT (SELECT count(*) FROM candidates WHERE question IS NOT NULL) - count(*) FROM candidates AS own
    WHERE +question IS NOT NULL
    AND (left IN (SELECT left FROM answers) OR right IN (SELECT right FROM answers))
    AND NOT EXISTS (SELECT 1 FROM proposals WHERE left = own.left AND right = own.right)
"""
"""It is asked after each answer, so it looks only at the questions that the answers touch."""


@dataclass(frozen=True)
class Item:
    """A pair, or one entity with None at the other end."""

    ends: list[Mention | None]
    probability: float | None
    note: str


@dataclass(frozen=True)
class Hit:
    entity: Mention
    brief: str
    partner: Mention | None


def items(store: Store, name: str, start: int = 0, most: int = PAGE_SIZE) -> list[Item]:
    if name not in LISTS:
        raise unknown("list", name, LISTS)

    def end(side: Side, entity: int | str | None) -> Mention | None:
        if isinstance(entity, str):
            return Mention(side, entity, f"{entity} (gone)")
        return None if entity is None else mention(store.entity(entity))

    rows = store.rows(f"{LISTS[name]} LIMIT ? OFFSET ?", most, start)
    return [Item([end(LEFT, a), end(RIGHT, b)], probability, note) for a, b, probability, note in rows]


def length(store: Store, name: str) -> int:
    return store.value(_OPEN_QUESTIONS if name == "questions" else f"SELECT count(*) FROM ({LISTS[name]})")


def hits(store: Store, text: str, but: str = "") -> list[Hit]:
    return [hit(store, entity) for entity in search(store, text, PAGE_SIZE, but)]


def hit(store: Store, entity: Entity) -> Hit:
    partners = (end for link in store.links_of(entity) for end in link[:2] if end is not entity)
    return Hit(mention(entity), brief(entity), next(map(mention, partners), None))
