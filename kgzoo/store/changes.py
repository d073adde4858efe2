"""How one set of links differs from an earlier one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kgzoo.formats.link_files import ScoredLink
from kgzoo.store.decisions import now
from kgzoo.store.store import Store

ADDED, REMOVED, MOVED = KINDS = ("added", "removed", "moved")
LEAST_MOVE = 0.05
"""Any new record shifts many probabilities a little, which is no news."""


class Change(NamedTuple):
    """`before` and `after` are probabilities, or None where there was or is no such link."""

    change: str
    left: str
    right: str
    before: float | None
    after: float | None


def differences(earlier: Sequence[ScoredLink], later: Sequence[ScoredLink]) -> list[Change]:
    before, after = ({link[:2]: link.probability for link in links} for links in (earlier, later))
    kinds = {
        ADDED: after.keys() - before.keys(),
        REMOVED: before.keys() - after.keys(),
        MOVED: {
            link for link in before.keys() & after.keys() if abs(after[link] - before[link]) >= LEAST_MOVE
        },
    }
    return [
        Change(kind, *link, before.get(link), after.get(link))
        for kind in KINDS
        for link in sorted(kinds[kind])
    ]


def counts(changes: Sequence[Change]) -> dict[str, int]:
    seen = Counter(change.change for change in changes)
    return {kind: seen[kind] for kind in KINDS}


def note(store: Store, cause: str, changes: Sequence[Change]) -> None:
    store.rows("DELETE FROM changes")
    store.for_each("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", changes)
    store.state(last_change={"cause": cause, "time": now(), **counts(changes)})


def last_changes(store: Store) -> list[Change]:
    return list(map(Change._make, store.rows("SELECT * FROM changes")))


def deliver(store: Store, links: Sequence[ScoredLink]) -> list[Change]:
    """Keep the links that `align` gives, and return how they differ from those that it last gave."""
    earlier = list(map(ScoredLink._make, store.rows("SELECT * FROM delivered")))
    old, new = set(earlier), set(links)
    store.for_each("DELETE FROM delivered WHERE left = ?", (link[:1] for link in old - new))
    store.for_each("INSERT INTO delivered VALUES (?, ?, ?)", sorted(new - old))
    if changes := differences(earlier, links):
        note(store, "align", changes)
    return changes
