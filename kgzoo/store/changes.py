"""How one set of links or of clusters differs from an earlier one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Member
from kgzoo.formats.link_files import ScoredLink
from kgzoo.store.decisions import now
from kgzoo.store.store import LINKS, Store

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


class Move(NamedTuple):
    """`before` and `after` are the entity's clusters, or None where there was or is no such entity."""

    change: str
    source: str
    id: str
    before: int | None
    after: int | None


@dataclass(frozen=True)
class ChangeLimits:
    """The shares of the last run's links by which they may fall, and change."""

    drop: float | None = None
    change: float | None = None

    def __post_init__(self) -> None:
        if not all(share is None or 0 <= share <= 1 for share in (self.drop, self.change)):
            raise KgzooError("A limit on the changes is a share from 0 to 1, such as 0.1.")

    def check(self, before: int, after: int, changed: int) -> None:
        """The counts are of links. Without earlier ones there is nothing to hold a run to."""
        for limit, count, what in ((self.drop, before - after, "fall"), (self.change, changed, "change")):
            if limit is not None and before and count > limit * before:
                raise KgzooError(
                    f"The links would {what} by {count:,} of {before:,}, past the limit of {100 * limit:g}%. "
                    "Nothing was written. Check the inputs, or run this once without the limit."
                )


def moves(earlier: Sequence[Member], later: Sequence[Member]) -> list[Move]:
    before, after = ({member[:2]: member.cluster for member in members} for members in (earlier, later))
    kinds = {
        ADDED: after.keys() - before.keys(),
        REMOVED: before.keys() - after.keys(),
        MOVED: {key for key in before.keys() & after.keys() if before[key] != after[key]},
    }
    return [
        Move(kind, *key, before.get(key), after.get(key)) for kind in KINDS for key in sorted(kinds[kind])
    ]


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


def counts(changes: Sequence[Change] | Sequence[Move]) -> dict[str, int]:
    seen = Counter(change.change for change in changes)
    return {kind: seen[kind] for kind in KINDS}


def seen(store: Store) -> list[Any]:
    """The links or the members, as a person who has the page open sees them."""
    return store.links() if store.kind == LINKS else store.members()


def note(store: Store, cause: str, earlier: Sequence[Any]) -> list[Any]:
    """Keep how what is `seen` now differs from what was, for the page. Returns those changes."""
    changes = differences(earlier, store.links()) if store.kind == LINKS else moves(earlier, store.members())
    store.rows("DELETE FROM changes")
    store.for_each("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", changes)
    store.state(last_change={"cause": cause, "time": now(), **counts(changes)})
    return changes


def last_changes(store: Store) -> list[Any]:
    rows = store.rows("SELECT * FROM changes")
    if store.kind == LINKS:
        return list(map(Change._make, rows))
    return [Move._make([*row[:3], *(cluster and int(cluster) for cluster in row[3:])]) for row in rows]


def deliver_links(store: Store, links: Sequence[ScoredLink], limits: ChangeLimits) -> list[Change]:
    """Keep the links that `align` gives, and return how they differ from those that it last gave."""
    earlier = list(map(ScoredLink._make, store.rows("SELECT * FROM delivered")))
    old, new, changes = set(earlier), set(links), differences(earlier, links)
    limits.check(len(old), len(new), sum(change.change != MOVED for change in changes))
    store.for_each("DELETE FROM delivered WHERE left = ?", (link[:1] for link in old - new))
    store.for_each("INSERT INTO delivered VALUES (?, ?, ?)", sorted(new - old))
    return changes


def deliver_members(store: Store, limits: ChangeLimits) -> list[Move]:
    """Likewise for `cluster`. Each member of a cluster but one counts as a link."""
    earlier, later = (
        list(map(Member._make, store.rows("SELECT *, 1 FROM delivered_members"))),
        store.members(),
    )
    changes = moves(earlier, later)
    before, after = (Counter(member.cluster for member in members) for members in (earlier, later))
    changed = sum(before[move.before or 0] > 1 or after[move.after or 0] > 1 for move in changes)
    limits.check(before.total() - len(before), after.total() - len(after), changed)
    store.for_each(
        "DELETE FROM delivered_members WHERE side = ? AND identifier = ?", (move[1:3] for move in changes)
    )
    store.for_each(
        "INSERT INTO delivered_members VALUES (?, ?, ?)",
        ((*move[1:3], move.after) for move in changes if move.after),
    )
    return changes
