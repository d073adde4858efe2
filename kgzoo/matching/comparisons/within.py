"""Comparisons within one graph. A value is as rare as the things that have it, not the records."""

import re
from functools import cached_property, partial

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import unique_rows
from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.graph.fields import Field, fields_of, pooled
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.agreement import Agreement, shares_of, unseen_twins
from kgzoo.matching.comparisons.base import (
    CandidatePairs,
    Compared,
    Comparison,
    Feature,
    FieldPair,
    Statistics,
)
from kgzoo.matching.comparisons.correspondence import MOST_FIELDS, Correspondence, find_correspondences
from kgzoo.matching.comparisons.fields import Fields, stored_correspondences
from kgzoo.matching.comparisons.terms import indicators
from kgzoo.matching.comparisons.wording import Wording
from kgzoo.text.typed_values import NUMBER

UNSEEN = 200
"""A short list cannot show how rare its values are, so this many further things are imagined."""
OTHER_NUMBERS = Feature(
    "numbers.other_numbers",
    "other numbers",
    -1,
    "numbers in each that the other lacks",
    topic=topics.NUMBERS,
)
MOST_COUNTED = 3
"""A record that differs in more is no more surely another."""
_DIGITS = re.compile(r"\d+")


class WordingWithin(Wording):
    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return isinstance(pair, OneGraph)

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Compared:
        assert candidates.within
        things = candidates.within.things
        holders, count = (
            self._holders(things[self.owners], usual=1),
            self.frequencies.fact("things", lambda: len(np.unique(things))),
        )
        # Between two graphs each thing is counted twice. Two things may be the pair itself.
        self._weigh_words((2 * holders - 2).clip(2), 2 * (count + UNSEEN))
        return super().compare(candidates, statistics)


class FieldsWithin(Fields):
    """The first links that it is shown decide which fields of different sources are one."""

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return isinstance(pair, OneGraph)

    def __init__(self, union: OneGraph) -> None:
        super().__init__(union)
        self.origins, self.first = union.origins, np.zeros((2, 1), int)
        self.within: list[AgreementWithin] = []
        self.aliases: dict[str, str] = {}

    def _statistics(self) -> Statistics:
        return super()._statistics() | {"aliases": self.aliases}

    def _prepare(self, candidates: CandidatePairs, statistics: Statistics | None) -> None:
        assert candidates.within
        if not self.within:
            found = self._stored(statistics) if statistics else self._correspondences(candidates.links)
            self.within = [AgreementWithin(fields, self.frequencies) for fields in found]
            self.agreements = list(self.within)
        for agreement in self.within:
            agreement.count_by(candidates.within.things)

    def compared_fields(self) -> list[FieldPair]:
        found = {pair.left: pair for pair in super().compared_fields()}
        aliases = (
            found[earlier]._replace(right=alias)
            for alias, earlier in self.aliases.items()
            if earlier in found
        )
        return [*found.values(), *aliases]

    def _stored(self, statistics: Statistics) -> list[Correspondence]:
        fields = {field.predicate: field for field in self.left}
        for later, earlier in statistics["aliases"].items():
            if later in fields and earlier in fields:
                fields[earlier] = self._pooled(fields[earlier], fields.pop(later))
        known = [*self.left, *fields.values()]
        return stored_correspondences(statistics, known, known)

    def _correspondences(self, links: np.ndarray) -> list[Correspondence]:
        """Each source in turn joins its own fields to those that only the earlier sources have."""
        fields, parts = list(self.left), []
        for source in range(1, self.origins[-1] + 1):
            earlier = [field for field in fields if self.origins[field.owners[0]] < source]
            later = [field for field in fields if source in self.origins[field.owners]]
            shared = set(earlier) & set(later)
            if not earlier or not later or shared == {*earlier, *later}:
                continue
            ours, theirs = self.origins[links.T]
            for found in find_correspondences(earlier, later, links[(ours < source) & (theirs == source)]):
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
        self._held = unique_rows(np.c_[owners, self.identity[self.cells[side]]])
        count = partial(np.bincount, self._held[:, 1], minlength=self.counts.shape[1])
        self.holders = self._counts("holders", count, usual=1)

    def among_strangers(self) -> np.ndarray:
        pairs, levels = self._sample
        return shares_of(levels[np.not_equal(*self.things[pairs])])

    def decisiveness(self) -> float:
        repeated = self.counts[self.fields.part or 0].sum() - len(self._held)
        by_chance = self.holders @ (self.holders - 1)
        return max(0, np.log((repeated + by_chance + 1) / (by_chance + self._serial_count + 1)))

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        pairs = self._random_pairs()
        return pairs, self.levels(pairs)

    def other_holders(self, values: np.ndarray) -> np.ndarray:
        return (self.holders[self.identity[values]] - 1).clip(0)

    def chance_of(self, values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        others = self.holders[self.identity[values]] - 1 - np.not_equal(*self.things[pairs])
        twins = self.fact("twins", lambda: unseen_twins(self.holders))
        return (
            ((others.clip(0) + twins) / self.fact("among", self._holder_count)).clip(0, 1).astype(np.float32)
        )

    def _holder_count(self) -> float:
        count = len(np.unique(self._held[:, 0]))
        return count + UNSEEN * min(1, np.count_nonzero(self.holders) / count) ** 2


class Numbers(Comparison):
    key = "numbers"
    features = (OTHER_NUMBERS,)

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return isinstance(pair, OneGraph)

    def __init__(self, pair: GraphPair) -> None:
        numbers: list[set[str]] = [set() for _ in range(pair.entity_count)]
        for field in fields_of(pair.left):
            # A measurement's decimals vary.
            found = [_DIGITS.findall(text)[: 1 if field.kind == NUMBER else None] for text in field.spellings]
            for owner, value in (
                zip(field.owners.tolist(), field.values.tolist(), strict=True) if any(found) else ()
            ):
                numbers[owner].update(found[value])
        self.held: sp.csr_array = indicators(numbers)

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Compared:
        unshared = np.diff(self.held.indptr)[candidates.pairs].min(0) - row_products(
            self.held, candidates.pairs
        )
        return Compared({OTHER_NUMBERS: unshared.clip(0, MOST_COUNTED).astype(np.float32)})
