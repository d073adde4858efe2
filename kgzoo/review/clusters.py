"""All that is shown about a cluster, and about a pair of its store."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kgzoo.errors import unknown
from kgzoo.formats.cluster_files import Member
from kgzoo.formats.review_sheet import NO
from kgzoo.review.case import brief
from kgzoo.review.lists import PAGE_SIZE
from kgzoo.review.rows import Cell, Mention, Row, mention, record_of, side_by_side
from kgzoo.review.verdict import Factor, Verdict
from kgzoo.store import decisions
from kgzoo.store.edits import broken_limit
from kgzoo.store.search import search
from kgzoo.store.store import Entity, Placed, Store, four_decimals

DOUBTFUL = 0.9
"""A cluster with a less likely member is worth a look."""
MEMBERS_SHOWN = 200
"""The least sure come first."""
SIMILAR_SHOWN = 5
LEAST_SIMILAR = 0.001
"""A less likely cluster is only the best of a bad lot."""
_WANTED = "members JOIN entities ON number = entity WHERE is_wanted"
LISTS = {
    "doubtful": f"SELECT entity, cluster, min(probability) AS least FROM {_WANTED} "
    f"AND probability < {DOUBTFUL} GROUP BY cluster ORDER BY least, cluster",
    "largest": f"SELECT entity, cluster, min(probability) FROM {_WANTED} "
    "GROUP BY cluster HAVING count(*) > 1 ORDER BY count(*) DESC, cluster",
}
"""Each gives a cluster's least sure member."""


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
    sizes: list[int]
    headline: str
    sentence: str
    rows: list[Row]
    factors: list[Factor]


@dataclass(frozen=True)
class Shown:
    entity: Mention
    probability: float
    record: list[Cell]


@dataclass(frozen=True)
class Summary:
    """A cluster in a list. `entity` stands for it."""

    cluster: int
    size: int
    entity: Mention
    brief: str
    probability: float


@dataclass(frozen=True)
class Portrait:
    """Each of the `similar` clusters comes with the member of this one that is most like it."""

    cluster: int
    size: int
    members: list[Shown]
    similar: list[tuple[Summary, Mention]]


class PairVerdict(Verdict):
    """Its probability is that of the pair on its own. The clusters go by all pairs between them."""

    def __init__(self, store: Store, ours: Placed, theirs: Placed) -> None:
        super().__init__(store, *map(store.entity, store.ends(ours.entity.number, theirs.entity.number)))
        self.ends, self.is_linked = (ours, theirs), ours.cluster == theirs.cluster

    @property
    def headline(self) -> str:
        return f"{'In one cluster' if self.is_linked else 'In different clusters'}: {self.reason}."

    @cached_property
    def reason(self) -> str:
        store, (ours, theirs) = self.store, self.ends
        alone = f"this pair on its own is {self.probability:.1%} likely"
        if self.is_linked:
            if ours.probability == theirs.probability == 1:
                return "you gave or confirmed this"
            return alone if self.is_candidate else "other members of the cluster bring them together"
        members = [member.entity for end in self.ends for member in store.members_of(end.cluster)]
        if reason := broken_limit(store, members):
            return f"among the members of both, {reason}"
        if self.answer == NO or theirs.cluster in store.told_from(ours.cluster):
            return "you said that they, or other members, are different"
        if not self.is_candidate:
            return "they share too little text and too few neighbours to be candidates"
        is_likely = self.probability >= store.fact("threshold")
        return f"{alone}, but the other members of their clusters speak against it" if is_likely else alone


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


def counterpart(store: Store, placed: Placed) -> Placed | None:
    """Its likeliest fellow member, or else its best candidate."""
    weighed = [candidate for pair in store.pairs_of(placed.entity) if (candidate := store.placed(pair.right))]
    fellows = [
        member
        for member in [*weighed, *store.members_of(placed.cluster, 2)]
        if member.cluster == placed.cluster
    ]
    return next((member for member in [*fellows, *weighed] if member != placed), None)


def comparison_of(store: Store, ours: Placed, theirs: Placed) -> Comparison:
    verdict, ends = PairVerdict(store, ours, theirs), (ours.entity, theirs.entity)
    in_favour = {feature.name for feature, points in verdict.points.items() if points > 0}
    rows = side_by_side(store, *ends, in_favour, _matched(store, *ends))
    clusters = [ours.cluster, theirs.cluster]
    return Comparison(
        list(map(mention, ends)),
        clusters,
        list(map(store.size_of, clusters)),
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
        [Shown(mention(entity), probability, record_of(store, entity)) for entity, _, probability in members],
        [
            (summary_of(store, Placed(theirs, other, four_decimals(probability))), mention(ours))
            for other, (ours, theirs, probability) in similar[:SIMILAR_SHOWN]
        ],
    )


def summary_of(store: Store, placed: Placed) -> Summary:
    entity, cluster, probability = placed
    return Summary(cluster, store.size_of(cluster), mention(entity), brief(entity), probability)


def progress(store: Store) -> dict[str, Any]:
    return {
        "sources": store.sources,
        "doubtful": store.value(f"SELECT count(*) FROM ({LISTS['doubtful']})"),
        "unlearned": bool(decisions.unlearned(store)),
    }


def listed(store: Store, name: str, start: int) -> dict[str, Any]:
    if name not in LISTS:
        raise unknown("list", name, LISTS)
    rows = store.rows(f"{LISTS[name]} LIMIT ? OFFSET ?", PAGE_SIZE, start)
    items = [summary_of(store, Placed(store.entity(number), *placed)) for number, *placed in rows]
    return {"items": items, "length": store.value(f"SELECT count(*) FROM ({LISTS[name]})")}


def hits(store: Store, text: str) -> list[Summary]:
    return [
        summary_of(store, placed) for placed in map(store.placed, search(store, text, PAGE_SIZE)) if placed
    ]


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
