"""The signals for entities of one graph. A value is as rare as the things that have it, not the records."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from kgzoo.arrays import unique_rows
from kgzoo.graph.fields import Field, pooled
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons.agreement import Agreement, shares_of, unseen_twins
from kgzoo.matching.comparisons.base import Contest, FieldPair, Judge, Round, Signal, Values
from kgzoo.matching.comparisons.correspondence import MOST_FIELDS, Correspondence, find_correspondences
from kgzoo.matching.comparisons.fields import Fields
from kgzoo.matching.comparisons.names import SAME
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.numbers import Numbers
from kgzoo.matching.comparisons.references import References
from kgzoo.matching.comparisons.registry import SIGNALS
from kgzoo.matching.comparisons.standing import Standing
from kgzoo.matching.comparisons.wording import Wording

FEATURES_WITHIN = (*References.features, *Numbers.features)
"""Those that `align` does not have."""
UNSEEN = 200
"""A short list cannot show how rare its values are, so this many further things are imagined."""


class EvidenceWithin:
    def __init__(self, union: OneGraph, further: Sequence[Signal] = ()) -> None:
        self.union, self.structure = union, Structure.of(union)
        self.graph = self.structure.lists.get()
        signals = [signal(union, self.structure) for signal in SIGNALS if signal.suits(union)]
        signals += further
        self.has_text = any(signal.coverage for signal in signals)
        self.signals = [signal for signal in signals if self.has_text or not signal.reads_text]
        for signal in self.signals:
            signal.spread(self.structure)
        self.judges: list[Judge] = [Standing(union)]
        if len(self.graph.own):
            self.judges.append(References(union))
        if self.has_text:
            self.judges += [Numbers(union), FieldsWithin(union), WordingWithin(union, union.sources)]

    def likeness(self, pairs: np.ndarray, points: Values, so_far: Round) -> np.ndarray:
        """[P] The pairs' points for text, as a share of those that each end would have with itself."""
        own = np.arange(self.graph.count)
        highest, earned = np.zeros(len(own)), np.zeros(pairs.shape[1])
        for signal in (signal for signal in self.signals if signal.reads_text):
            for feature, values in signal.measure(np.array([own, own]), so_far).items():
                # `SAME` is less for each further duplicate.
                if feature.weight > 0 and feature is not SAME:
                    highest += feature.weight * values
                    earned += points[feature]
        return (earned / highest[pairs].mean(0).clip(1)).astype(np.float32)


class WordingWithin(Wording):
    def examine(self, contest: Contest) -> Callable[[np.ndarray], Values]:
        assert contest.within
        holders = self._count_holders(contest.within.things[self.owners])
        # Between two graphs each thing is counted twice. Two things may be the pair itself.
        self._weigh_words((2 * holders - 2).clip(2), 2 * (len(np.unique(contest.within.things)) + UNSEEN))
        return super().examine(contest)


class FieldsWithin(Fields):
    """The first links that it is shown decide which fields of different sources are one."""

    def __init__(self, union: OneGraph) -> None:
        super().__init__(union)
        self.origins, self.first = union.origins, np.zeros((2, 1), int)
        self.within: list[AgreementWithin] = []
        self.aliases: dict[str, str] = {}

    def _prepare(self, contest: Contest) -> None:
        assert contest.within
        if not self.within:
            self.within = list(map(AgreementWithin, self._correspondences(contest.links)))
            self.agreements = list(self.within)
        for agreement in self.within:
            agreement.count_by(contest.within.things)

    def compared_fields(self) -> list[FieldPair]:
        found = {pair.left: pair for pair in super().compared_fields()}
        aliases = (found[own]._replace(right=alias) for alias, own in self.aliases.items() if own in found)
        return [*found.values(), *aliases]

    def _correspondences(self, links: np.ndarray) -> list[Correspondence]:
        """Each source in turn joins its own fields to those that only the earlier sources have."""
        fields, parts = list(self.left), []
        for source in range(1, self.origins[-1] + 1):
            earlier = [field for field in fields if self.origins[field.owners[0]] < source]
            own = [field for field in fields if source in self.origins[field.owners]]
            shared = set(earlier) & set(own)
            if not earlier or not own or shared == {*earlier, *own}:
                continue
            ours, theirs = self.origins[links.T]
            for found in find_correspondences(earlier, own, links[(ours < source) & (theirs == source)]):
                if found.part is None and shared.isdisjoint(found[:2]):
                    fields[fields.index(found.left)] = self._pooled(found.left, found.right)
                    fields.remove(found.right)
                elif found.part is not None and found[found.part] not in shared:
                    parts.append(found)
        fullest = sorted(fields, key=lambda field: -len(field.owners))
        return [Correspondence(field, field) for field in fullest[:MOST_FIELDS]] + parts[:MOST_FIELDS]

    def _pooled(self, earlier: Field, later: Field) -> Field:
        field = pooled([earlier, later])
        self.aliases[later.predicate] = earlier.predicate
        if earlier in self.titles:
            self.titles[field] = self.titles[earlier]
        return field


class AgreementWithin(Agreement):
    def count_by(self, things: np.ndarray) -> None:
        """Count anew, with one of these [N] labels counting once."""
        side = self.fields.part or 0
        self.things, owners = things, things[self.sides[side].owners]
        held = unique_rows(np.c_[owners, self.identity[self.cells[side]]])
        self.holders = np.bincount(held[:, 1], minlength=self.counts.shape[1])
        count = len(np.unique(owners))
        self.holder_count = count + UNSEEN * min(1, np.count_nonzero(self.holders) / count) ** 2
        repeated = self.counts[side].sum() - len(held)
        by_chance = self.holders @ (self.holders - 1)
        self.decisiveness = max(0, np.log((repeated + by_chance + 1) / (by_chance + self._serial_count + 1)))
        pairs, levels = self._sample
        self.among_strangers = shares_of(levels[np.not_equal(*things[pairs])])

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        pairs = self._random_pairs()
        return pairs, self.compare(pairs)[0]

    def _chance_of(self, values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        others = self.holders[self.identity[values]] - 1 - np.not_equal(*self.things[pairs])
        chances = (others.clip(0) + unseen_twins(self.holders)) / self.holder_count
        return chances.clip(0, 1).astype(np.float32)
