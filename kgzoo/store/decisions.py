"""What people have settled: seeds, and answers with their whole history."""

import json
import logging
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from kgzoo.formats.cluster_files import Key, Statement
from kgzoo.formats.review_sheet import NO, YES, Mark
from kgzoo.store.store import LINKS, Entity, Store

logger = logging.getLogger(__name__)

PAGE, SHEET, PYTHON, SEEDS, GRAPHS = "page", "sheet", "python", "seeds", "graphs"
"""Where a decision may come from."""
Ends = tuple[int, int]
EDITED = """
    SELECT entity FROM edited WHERE time > (
        SELECT max(time) FROM answers WHERE (left = entity OR right = entity)
        AND answer != 'skip' AND NOT is_dormant
    )
"""
"""The entities whose values have changed since the last answer on them."""
_JOIN_ENDS = """
    JOIN entities AS ours ON ours.number = own.left JOIN entities AS theirs ON theirs.number = own.right
"""


class Decision(NamedTuple):
    """`answer` is `yes`, `no` or `skip`, or None if one was taken back. `time` is in ISO 8601 and UTC."""

    left: str
    right: str
    answer: str | None
    origin: str
    time: str
    is_gone: bool
    """One of its ends is not in the data now."""


class Undone(NamedTuple):
    """The pair that a step was about. If it `has_taught` the matcher, that must learn again to forget it."""

    ends: Ends
    has_taught: bool


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def answers(store: Store) -> list[Decision]:
    """Each answered pair's last answer, the newest first."""
    return _decisions(store, "answer", "answers", "time DESC")


def seeds(store: Store) -> list[Decision]:
    return _decisions(store, "CASE WHEN is_same THEN 'yes' ELSE 'no' END", "seeds", "time DESC")


def history(store: Store) -> list[Decision]:
    return _decisions(store, "answer", "history", "own.number")


def answer_on(store: Store, ends: Ends) -> str | None:
    return store.value("SELECT answer FROM answers WHERE left = ? AND right = ?", *ends)


def numbered(store: Store, first: Key, second: Key) -> Ends:
    """An identifier that the store has not met becomes an entity that is not present."""
    query = "INSERT OR IGNORE INTO entities (side, identifier, label) VALUES (?1, ?2, ?2)"
    store.database.executemany(query, (first, second))
    query = "SELECT number FROM entities WHERE side = ? AND identifier = ?"
    return store.ends(store.value(query, *first), store.value(query, *second))


def replace_seeds(store: Store, given: Collection[Statement], origin: str) -> None:
    """Those that stay keep their time."""
    new = {(*numbered(store, first, second), is_same) for first, second, is_same in given}
    old = set(store.rows("SELECT left, right, is_same FROM seeds WHERE origin = ?", origin))
    store.for_each(
        "DELETE FROM seeds WHERE left = ? AND right = ? AND is_same = ? AND origin = ?",
        ((*seed, origin) for seed in old - new),
    )
    time = now()
    store.for_each("INSERT INTO seeds VALUES (?, ?, ?, ?, ?)", ((*seed, origin, time) for seed in new - old))


def replaced_by_yes(store: Store, ends: Ends) -> list[Ends]:
    """In a store of links, the other yeses that claim one of these entities."""
    query = "SELECT left, right FROM yeses WHERE left = ? OR (right = ? AND ?)"
    found = store.rows(query, *ends, store.fact("one_to_one")) if store.kind == LINKS else []
    return [other for other in found if other != ends]


def give(store: Store, given: Mapping[Ends, str | None], origin: str) -> list[Ends]:
    """Save answers as one step. Returns the earlier yeses that its own have taken back."""
    replaced = [
        other for ends, answer in given.items() if answer == YES for other in replaced_by_yes(store, ends)
    ]
    write_step(store, dict.fromkeys(replaced) | dict(given), origin)
    return [ends for ends in replaced if ends not in given]


def undo(store: Store, origin: str | None = None) -> Undone | None:
    """Take back the last step that still stands, of this origin or of any."""
    step = store.value(
        "SELECT max(step) FROM history WHERE origin = coalesce(?, origin) AND undoes IS NULL "
        "AND step NOT IN (SELECT undoes FROM history WHERE undoes IS NOT NULL)",
        origin,
    )
    query = "SELECT number, origin, left, right, before, answer FROM history WHERE step = ? ORDER BY number"
    if not (rows := store.rows(query, step)):
        return None
    # What was answered elsewhere since then stays as it is.
    restored, has_taught = {}, False
    for number, _, left, right, before, answer in rows:
        standing = answer_on(store, (left, right))
        restored[left, right] = before if standing == answer else standing
        has_taught |= number <= (store.fact("learned_up_to") or 0) and bool({before, answer} & {YES, NO})
    write_step(store, restored, rows[-1][1], undoes=step)
    store.rows(
        "REPLACE INTO members SELECT entity, cluster, probability FROM moves JOIN entities ON number = "
        "entity WHERE step = ? AND is_present",
        step,
    )
    store.rows("DELETE FROM moves WHERE step = ?", step)
    return Undone(rows[-1][2:4], has_taught)


def note_edits(store: Store, side: str, records: Mapping[str, str]) -> None:
    """Call it before these records replace the store's."""
    query = (
        "SELECT number FROM entities WHERE side = ? AND number IN (SELECT left FROM answers UNION SELECT "
        "right FROM answers)"
    )
    for entity in map(Store(store.database).entity, store.column(query, side)):
        if (
            entity.record
            and entity.identifier in records
            and entity.record.get("values") != json.loads(records[entity.identifier]).get("values")
        ):
            store.rows("REPLACE INTO edited VALUES (?, ?)", entity.number, now())


def is_edited(store: Store, entity: Entity) -> bool:
    return bool(store.value(f"{EDITED} AND entity = ?", entity.number))


def take_sheet(store: Store, marks: Mapping[tuple[Key, Key], Mark]) -> None:
    """Save what a person changed in the sheet since it was written. An old copy changes nothing."""
    given = {}
    for link, mark in marks.items():
        ends = numbered(store, *link)
        entries = store.rows("SELECT number, origin, answer FROM history WHERE left = ? AND right = ?", *ends)
        since = [(origin, answer) for number, origin, answer in sorted(entries) if number > mark.entry]
        is_changed = mark.answer != (mark.saved if entries else None)
        is_taken = [answer for origin, answer in since if origin == SHEET][-1:] == [mark.answer]
        is_overtaken = bool(since) and mark.answer not in (YES, NO)
        if is_changed and not (is_taken or is_overtaken):
            given[ends] = mark.answer
            if since and {since[-1][1], mark.answer} == {YES, NO}:
                logger.warning(
                    "Warning: the sheet's %s on %s = %s replaces another answer.",
                    mark.answer,
                    link[0][1],
                    link[1][1],
                )
    give(store, given, SHEET)


def last_entry(store: Store) -> int:
    return store.value("SELECT max(number) FROM history") or 0


def unlearned(store: Store) -> dict[Ends, str | None]:
    """The answers of the pairs that have another yes or no than when the evidence was last written."""
    first, last = dict[Ends, str | None](), dict[Ends, str | None]()
    query = "SELECT left, right, before, answer FROM history WHERE number > ? ORDER BY number"
    for left, right, before, answer in store.rows(query, store.fact("learned_up_to") or 0):
        first.setdefault((left, right), before)
        last[left, right] = answer
    return {
        ends: answer
        for ends, answer in last.items()
        if answer != first[ends] and {answer, first[ends]} & {YES, NO}
    }


def mark_dormant(store: Store) -> None:
    """Call it when entities have come or gone."""
    store.rows(
        "UPDATE answers SET is_dormant = EXISTS "
        "(SELECT 1 FROM entities WHERE number IN (answers.left, answers.right) AND NOT is_present)"
    )


def write_step(store: Store, given: Mapping[Ends, str | None], origin: str, undoes: int | None = None) -> int:
    """Save the answers, and return the number of their step."""
    step, time = (store.value("SELECT max(step) FROM history") or 0) + 1, now()
    for ends, answer in given.items():
        entry = step, *ends, answer_on(store, ends), answer, origin, time, undoes
        store.rows("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *entry)
        if answer is None:
            store.rows("DELETE FROM answers WHERE left = ? AND right = ?", *ends)
            if store.kind == LINKS:
                _choose_again(store, ends)
        else:
            is_dormant = not store.value("SELECT min(is_present) FROM entities WHERE number IN (?, ?)", *ends)
            store.rows(
                "REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)", *ends, answer, origin, time, is_dormant
            )
    return step


def _choose_again(store: Store, ends: Ends) -> None:
    """A pair whose answer is taken back regains its entities from any less likely pair that had got them."""
    query = "SELECT probability FROM candidates WHERE left = ? AND right = ? AND NOT is_chosen"
    rivals = "is_chosen AND (left = ?1 OR (right = ?2 AND ?3))"
    arguments = *ends, store.fact("one_to_one")
    best = store.value(f"SELECT max(probability) FROM candidates WHERE {rivals}", *arguments)
    if best is not None and (store.value(query, *ends) or 0) > best:
        store.rows(f"UPDATE candidates SET is_chosen = 0, question = NULL WHERE {rivals}", *arguments)
        store.rows("UPDATE candidates SET is_chosen = 1 WHERE left = ? AND right = ?", *ends)


def _decisions(store: Store, answer: str, table: str, order: str) -> list[Decision]:
    rows = store.rows(
        f"SELECT ours.identifier, theirs.identifier, {answer}, origin, time, "
        f"ours.is_present AND theirs.is_present FROM {table} AS own {_JOIN_ENDS} ORDER BY {order}"
    )
    return [Decision._make([*stated, not are_present]) for *stated, are_present in rows]
