"""Why a member is in its cluster, and why two members are or are not together."""

from functools import cached_property

from kgzoo.formats.review_sheet import NO
from kgzoo.review.rows import named
from kgzoo.review.verdict import Verdict
from kgzoo.store import decisions
from kgzoo.store.edits import broken_limit
from kgzoo.store.store import Placed, Store

DOUBTFUL = 0.9
"""A cluster with a less likely member is worth a look."""
RIVAL = 0.2
"""A likelier pair with another cluster's member is worth a word."""


class PairVerdict(Verdict):
    """Its probability is that of the pair on its own. The clusters go by all pairs between them."""

    def __init__(self, store: Store, ours: Placed, theirs: Placed) -> None:
        super().__init__(store, *map(store.entity, store.ends(ours.entity.number, theirs.entity.number)))
        self.ends, self.is_linked = (ours, theirs), ours.cluster == theirs.cluster

    @property
    def headline(self) -> str:
        return f"{'In one cluster' if self.is_linked else 'In different clusters'}: {self.reason}."

    @property
    def sentence(self) -> str:
        if self.left.values and self.left.values == self.right.values and not self.points:
            return "The two records are equal."
        return super().sentence

    @cached_property
    def reason(self) -> str:
        store, (ours, theirs) = self.store, self.ends
        other = named(theirs.entity)
        alone = f"it is {self.probability:.1%} likely to be {other}, by these two records alone"
        if self.is_linked:
            if ours.probability == theirs.probability == 1:
                return f"you gave or confirmed that it is {other}"
            if ours.entity.values and ours.entity.values == theirs.entity.values:
                return f"it has the same values as {other}"
            return alone if self.is_candidate else f"other members of the cluster join it with {other}"
        members = [member.entity for end in self.ends for member in store.members_of(end.cluster)]
        if reason := broken_limit(store, members):
            return f"among the members of its cluster and that of {other}, {reason}"
        if self.answer == NO or theirs.cluster in store.told_from(ours.cluster):
            return f"you said that its cluster and that of {other} are different"
        if not self.is_candidate:
            return f"it shares too little text and too few neighbours with {other} to be compared"
        return alone + self._despite_that() if self.probability >= store.fact("threshold") else alone

    def _despite_that(self) -> str:
        """Why a likely pair is apart."""
        ours, theirs = (self.store.size_of(end.cluster) for end in self.ends)
        if ours > 1:
            return ", but the rest of its own cluster is unlike that"
        if theirs > 1:
            return ", but it is unlike the other members of that cluster"
        return ", but other records are about as likely, so that neither is sure enough to be joined"


def counterpart(store: Store, placed: Placed) -> Placed | None:
    """The fellow member that it rests on, or else its best candidate."""
    weighed = [candidate for pair in store.pairs_of(placed.entity) if (candidate := store.placed(pair.right))]
    fellows = [
        member
        for member in [*weighed, *store.members_of(placed.cluster, 2)]
        if member.cluster == placed.cluster
    ]
    return next((member for member in [*fellows, *weighed] if member != placed), None)


def why_it_is_there(store: Store, placed: Placed, other: Placed | None) -> str:
    """In whole sentences. `other` is its `counterpart`."""
    if not other:
        return "It shares no text or neighbour with any other record."
    verdict = PairVerdict(store, placed, other)
    sentences = [
        f"{verdict.reason[0].upper()}{verdict.reason[1:]}.",
        *([verdict.sentence] if verdict.points else []),
    ]
    if verdict.is_linked and placed.probability < DOUBTFUL:
        pairs = (pair for pair in store.pairs_of(placed.entity) if pair.probability >= RIVAL)
        rivals = (
            rival for pair in pairs if (rival := store.placed(pair.right)) and rival.cluster != placed.cluster
        )
        if rival := next(rivals, None):
            sentences.append(f"It is also like {named(rival.entity)}, of cluster {rival.cluster}.")
        elif verdict.probability >= DOUBTFUL:
            sentences.append("It is less like some of the other members.")
    if decisions.is_edited(store, placed.entity):
        sentences.append("This record has been edited since your decision.")
    return " ".join(sentences)
