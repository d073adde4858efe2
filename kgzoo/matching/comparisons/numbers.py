"""The numbers in two records, in whichever field. Unlike words, they do not vary with the way of writing."""

import re
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.graph.fields import fields_of
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Contest, Feature, Judge, Values
from kgzoo.matching.comparisons.terms import indicators
from kgzoo.text.typed_values import NUMBER

OTHER_NUMBERS = Feature(
    "other numbers",
    -1,
    "numbers in each that the other lacks",
    prior=0,
    prior_within=1.13,
    is_persistent=True,
    topic=topics.NUMBERS,
)
MOST_COUNTED = 3
"""A record that differs in more is no more surely another."""
_DIGITS = re.compile(r"\d+")


class Numbers(Judge):
    features = (OTHER_NUMBERS,)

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

    def examine(self, contest: Contest) -> Callable[[np.ndarray], Values]:
        unshared = np.diff(self.held.indptr)[contest.pairs].min(0) - row_products(self.held, contest.pairs)
        return lambda links: {OTHER_NUMBERS: unshared.clip(0, MOST_COUNTED).astype(np.float32)}
