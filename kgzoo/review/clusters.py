"""All that is shown about a cluster, and about a pair of its store."""

import re
from dataclasses import dataclass
from typing import Any

from kgzoo.arrays import fingerprint
from kgzoo.errors import unknown
from kgzoo.formats.cluster_files import Member
from kgzoo.review.case import brief
from kgzoo.review.lists import PAGE_SIZE
from kgzoo.review.members import DOUBTFUL, PairVerdict, counterpart, why_it_is_there
from kgzoo.review.rows import Cell, Mention, Row, mention, record_beside, side_by_side
from kgzoo.review.verdict import Factor
from kgzoo.store.decisions import EDITED
from kgzoo.store.edits import rejections_between
from kgzoo.store.search import search
from kgzoo.store.store import Entity, Placed, Store, four_decimals

MEMBERS_SHOWN = 200
"""The least sure come first."""
SIMILAR_SHOWN = 5
LEAST_SIMILAR = 0.001
"""A less likely cluster is only the best of a bad lot."""
_WANTED = "members JOIN entities ON number = entity WHERE is_wanted"
_LEAST_SURE = f"SELECT entity, cluster, min(probability) FROM {_WANTED}"
LISTS = {
    # An answer changes as many pairs as the doubtful members have with the others.
    "doubtful": f"""
        {_LEAST_SURE} AND cluster IN (SELECT cluster FROM members WHERE probability < {DOUBTFUL})
        GROUP BY cluster ORDER BY total(1 - probability) * max(1, count(*) - 1) DESC, cluster
    """,
    "largest": f"{_LEAST_SURE} GROUP BY cluster HAVING count(*) > 1 ORDER BY count(*) DESC, cluster",
    "changes": """
        SELECT entity, cluster, probability FROM changes JOIN entities ON side = left AND identifier = right
        JOIN members ON entity = number ORDER BY change DESC, cluster, entity
    """,
    "edited": f"SELECT * FROM members WHERE entity IN ({EDITED}) ORDER BY cluster",
}
"""Each gives members. The first two give a cluster's least sure one."""


@dataclass(frozen=True)
class ClusterExplanation:
    """`members` are those of the entity's cluster, and `probability` is the entity's own there.

    The rest is about the entity and `other`, which is None if it has no candidate. `points` is what each
    feature adds to that pair's log-odds, `meanings` what each measures, and `sentence` says it in words.
    """

    entity: Member
    members: list[Member]
    other: Member | None
    together: bool
    probability: float
    reason: str
    sentence: str
    points: dict[str, float]
    meanings: dict[str, str]
    neighbours: list[tuple[str, str]]


@dataclass(frozen=True)
class Comparison:
    ends: list[Mention]
    clusters: list[int]
    versions: list[str]
    replaces: str
    """What an earlier decision says that joining or splitting them would take back."""
    headline: str
    sentence: str
    rows: list[Row]
    factors: list[Factor]


@dataclass(frozen=True)
class Shown:
    """A member, with the record that it `rests_on`. If it is alone, that is the one that it is most like."""

    entity: Mention
    probability: float
    rests_on: Mention | None
    why: str
    record: list[Cell]


@dataclass(frozen=True)
class Summary:
    """A cluster in a list. `entity` stands for it."""

    cluster: int
    size: int
    version: str
    entity: Mention
    brief: str
    probability: float


@dataclass(frozen=True)
class Portrait:
    """Each of the `similar` clusters comes with the member of this one that is most like it."""

    cluster: int
    size: int
    version: str
    members: list[Shown]
    similar: list[tuple[Summary, Mention]]


def explanation_of(store: Store, placed: Placed, other: Placed | None) -> ClusterExplanation:
    members = sorted(map(_member, store.members_of(placed.cluster)))
    other = other or counterpart(store, placed)
    if not other:
        reason = "it shares no text or neighbour with any other entity"
        return ClusterExplanation(
            _member(placed), members, None, False, placed.probability, reason, "", {}, {}, []
        )
    verdict = PairVerdict(store, placed, other)
    points = verdict.shown_points
    return ClusterExplanation(
        _member(placed),
        members,
        _member(other),
        verdict.is_linked,
        placed.probability,
        verdict.reason,
        verdict.sentence,
        {feature.name: value for feature, value in points.items()},
        {feature.name: feature.meaning for feature in points},
        [(a.identifier, b.identifier) for a, b in _matched(store, placed.entity, other.entity)],
    )


def comparison_of(store: Store, ours: Placed, theirs: Placed) -> Comparison:
    verdict, ends = PairVerdict(store, ours, theirs), (ours.entity, theirs.entity)
    in_favour = {feature.name for feature, points in verdict.points.items() if points > 0}
    rows = side_by_side(store, *ends, in_favour, _matched(store, *ends))
    clusters = [ours.cluster, theirs.cluster]
    return Comparison(
        list(map(mention, ends)),
        clusters,
        [version_of(store, cluster) for cluster in clusters],
        _replaced(store, ours, theirs),
        verdict.headline,
        verdict.sentence,
        rows,
        verdict.factors,
    )


def portrait_of(store: Store, cluster: int) -> Portrait:
    members = store.members_of(cluster, MEMBERS_SHOWN)
    similar = [
        (other, pair)
        for other, pair in store.similar_to(cluster).items()
        if pair.probability >= LEAST_SIMILAR
    ]
    return Portrait(
        cluster,
        store.size_of(cluster),
        version_of(store, cluster),
        [_shown(store, member) for member in members],
        [
            (summary_of(store, Placed(theirs, other, four_decimals(probability))), mention(ours))
            for other, (ours, theirs, probability) in similar[:SIMILAR_SHOWN]
        ],
    )


def version_of(store: Store, cluster: int) -> str:
    """It changes with the members and with their values."""
    return fingerprint(
        sorted(f"{member.entity.number} {member.entity.version}" for member in store.members_of(cluster))
    )[:12]


def summary_of(store: Store, placed: Placed) -> Summary:
    entity, cluster, probability = placed
    return Summary(
        cluster,
        store.size_of(cluster),
        version_of(store, cluster),
        mention(entity),
        brief(entity),
        probability,
    )


def listed(store: Store, name: str, start: int, most: int = PAGE_SIZE) -> dict[str, Any]:
    if name not in LISTS:
        raise unknown("list", name, LISTS)
    rows = store.rows(f"{LISTS[name]} LIMIT ? OFFSET ?", most, start)
    items = [summary_of(store, Placed(store.entity(number), *placed)) for number, *placed in rows]
    return {"items": items, "length": length(store, name)}


def length(store: Store, name: str) -> int:
    return store.value(f"SELECT count(*) FROM ({LISTS[name]})")


def hits(store: Store, text: str, but: int | None = None) -> list[Summary]:
    """A number also finds the cluster of that id. The cluster that `but` names is left out."""
    number = text.strip().casefold().removeprefix("cluster").strip()
    found: list[Placed | None] = [
        *(store.members_of(int(number), 1) if re.fullmatch(r"[0-9]{1,18}", number) else ())
    ]
    found += map(store.placed, search(store, text, PAGE_SIZE + (store.size_of(but) if but else 0)))
    return [summary_of(store, placed) for placed in dict.fromkeys(found) if placed and placed.cluster != but][
        :PAGE_SIZE
    ]


def _shown(store: Store, placed: Placed) -> Shown:
    other = counterpart(store, placed)
    fellow = other.entity if other and other.cluster == placed.cluster else None
    record = record_beside(store, placed.entity, fellow)
    return Shown(
        mention(placed.entity),
        placed.probability,
        mention(other.entity) if other else None,
        why_it_is_there(store, placed, other),
        record,
    )


def _replaced(store: Store, ours: Placed, theirs: Placed) -> str:
    if ours.cluster == theirs.cluster:
        return "that they are the same" if ours.probability == theirs.probability == 1 else ""
    return "that they are different" if rejections_between(store, ours.cluster, theirs.cluster) else ""


def _member(placed: Placed) -> Member:
    return Member(placed.entity.side, placed.entity.identifier, placed.cluster, placed.probability)


def _matched(store: Store, ours: Entity, theirs: Entity) -> list[tuple[Entity, Entity]]:
    """A pair of their neighbours for each cluster that both point to, or that points to both."""
    query = (
        "SELECT cluster, entity FROM members WHERE entity IN "
        "(SELECT object FROM edges WHERE subject = ?1 UNION SELECT subject FROM edges WHERE object = ?1)"
    )
    first, second = (dict(store.rows(query, end.number)) for end in (ours, theirs))
    return [
        (store.entity(first[cluster]), store.entity(second[cluster]))
        for cluster in sorted(first.keys() & second)
    ]
