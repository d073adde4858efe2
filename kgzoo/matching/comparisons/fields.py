"""Values compared field by field, after Fellegi and Sunter (1969).

A level of agreement is worth log(m / u), where m is its share among sure links and u among strangers.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from kgzoo.graph.descriptions import role_of
from kgzoo.graph.fields import Field, fields_of
from kgzoo.graph.graph import Graph
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.titles import titles_in
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.agreement import DIFFERENT, NEAR, ONE_MISSING, SAME, Agreement
from kgzoo.matching.comparisons.base import Contest, Feature, FieldPair, Judge, Values
from kgzoo.matching.comparisons.correspondence import Correspondence, find_correspondences
from kgzoo.progress import steps

EQUAL = Feature(
    "equal field", 1, "a value that is equal, and the rarer the better", prior=0.35, prior_within=0.24
)
AGREEING = Feature("agreeing field", 1, "values that nearly agree", prior=0.23, prior_within=0.24)
DIFFERING = Feature("differing field", -1, "values that differ", prior=0.17, prior_within=0.45)
CONFLICT = Feature(
    "conflicting field",
    -1,
    "a conflict in a field that usually agrees",
    is_calibrated=True,
    is_suspicious=True,
    prior=2.29,
    prior_within=0.07,
)
EQUAL_NAME = Feature(
    "equal name", 1, "a name that is equal, and the rarer the better", prior=0.02, prior_within=0.11
)
AGREEING_NAME = Feature("agreeing name", 1, "names that nearly agree", prior=0.14)
DIFFERING_NAME = Feature("differing name", -1, "names that differ", prior=0.02, prior_within=0.17)
CONFLICT_NAME = Feature(
    "conflicting name",
    -1,
    "a conflict in names that usually agree",
    is_calibrated=True,
    is_suspicious=True,
    prior=0.02,
    prior_within=0.78,
)
MISSING = Feature(
    "missing values", -1, "values that one has and the other lacks", prior=0.46, topic=topics.GAPS
)
BEST = Feature(
    "best field", 1, "the field that agrees best", prior=0.14, prior_within=0.2, topic=topics.VALUES
)
KEY = Feature(
    "key",
    1,
    "an equal value in a field whose values seldom meet by chance",
    prior=1.75,
    prior_within=0.89,
    topic=topics.KEYS,
)
USUAL_LEVELS = np.array([0.7, 0.15, 0.05, 0, 0, 0])
"""What is expected of a true pair before any is seen. In the remaining tenth it agrees as strangers do."""
PRIOR_LINKS = 10
"""That expectation counts as much as this many links."""
SAMPLED_LINKS = 5_000
"""Enough to count the levels."""


class Fields(Judge):
    """The first links that it is shown decide which fields correspond."""

    features = (
        EQUAL,
        AGREEING,
        DIFFERING,
        CONFLICT,
        EQUAL_NAME,
        AGREEING_NAME,
        DIFFERING_NAME,
        CONFLICT_NAME,
        MISSING,
        BEST,
        KEY,
    )

    def __init__(self, pair: GraphPair) -> None:
        self.left, self.right = ([f for f in fields_of(side) if len(f.owners)] for side in pair.graphs)
        self.titles = _titles(pair.left, self.left) | _titles(pair.right, self.right)
        self.first = np.array([[0], [len(pair.left)]])
        self.agreements: list[Agreement] = []

    def examine(self, contest: Contest) -> Callable[[np.ndarray], Values]:
        self._prepare(contest)
        compared = [
            own.compare(contest.pairs - self.first) for own in steps(self.agreements, "Comparing", "field")
        ]

        key = np.zeros(contest.pairs.shape[1], np.float32)
        for agreement, (levels, _) in zip(self.agreements, compared, strict=True):
            if not agreement.fields.are_names:
                key[levels == SAME] = key[levels == SAME].clip(agreement.decisiveness)

        def measure(links: np.ndarray) -> Values:
            sample, values = links[:: 1 + len(links) // SAMPLED_LINKS].T - self.first, Values()
            for agreement, (levels, chances) in zip(self.agreements, compared, strict=True):
                titles = {self.titles[field] for field in agreement.sides if field in self.titles}
                for feature, own in _worth(
                    agreement, " / ".join(sorted(titles)), levels, chances, sample
                ).items():
                    values[feature] = values[feature] + own if feature in values else own
            agreeing = [values[feature] for feature in values if feature.weight > 0]
            return values | ({BEST: reduce(np.maximum, agreeing), KEY: key} if agreeing else {})

        return measure

    def _prepare(self, contest: Contest) -> None:
        if self.left and self.right and not self.agreements:
            found = find_correspondences(self.left, self.right, contest.links - self.first.T)
            self.agreements = list(map(Agreement, found))

    def compared_fields(self) -> list[FieldPair]:
        found = (agreement.fields for agreement in self.agreements if agreement.fields.part is None)
        return [FieldPair(f.left.predicate, f.right.predicate, _name(EQUAL, f)) for f in found]


def _name(kind: Feature, fields: Correspondence) -> str:
    return f"{kind.name.split()[0]} {fields.title}"


def _titles(graph: Graph, fields: list[Field]) -> dict[Field, str]:
    """What a person would call each field that holds no names."""
    titles, roles = titles_in(graph, (field.predicate for field in fields)), graph.name_roles
    return {f: titles[f.predicate] for f in fields if role_of(f.predicate, roles) != "name"}


def _worth(
    agreement: Agreement, title: str, levels: np.ndarray, chances: np.ndarray, links: np.ndarray
) -> Values:
    """What one field says of the pairs that are at these [P] levels, given [2, L] links."""
    seen = np.bincount(agreement.compare(links)[0], minlength=ONE_MISSING + 2)
    shares = _among_links(seen[:ONE_MISSING], agreement.among_strangers)
    by_level = np.minimum.accumulate(np.log(shares / agreement.among_strangers))
    by_rarity = np.log(np.float32(shares[SAME]) / chances).clip(0)
    points = np.where(levels == SAME, by_rarity, np.r_[by_level, 0, 0].astype(np.float32)[levels])
    fields, is_name = agreement.fields, agreement.fields.are_names
    is_conflict = (levels > NEAR) & (levels <= DIFFERENT)

    def own(kind: Feature) -> Feature:
        topic = topics.of_field(title, kind is EQUAL) if title else topics.NAMES
        return replace(kind, name=_name(kind, fields), family=kind.name, topic=topic)

    return {
        own(EQUAL_NAME if is_name else EQUAL): points.clip(0) * (levels == SAME),
        own(AGREEING_NAME if is_name else AGREEING): points.clip(0) * (levels != SAME),
        own(DIFFERING_NAME if is_name else DIFFERING): (-points).clip(0),
        own(CONFLICT_NAME if is_name else CONFLICT): is_conflict * np.float32(shares[: NEAR + 1].sum() ** 2),
        MISSING: (levels == ONE_MISSING) * _surprise_if_missing(seen, levels),
    }


def _among_links(seen: np.ndarray, among_strangers: np.ndarray) -> np.ndarray:
    expected = USUAL_LEVELS + (1 - USUAL_LEVELS.sum()) * among_strangers
    return (seen + PRIOR_LINKS * expected) / (seen.sum() + PRIOR_LINKS)


def _surprise_if_missing(seen: np.ndarray, levels: np.ndarray) -> np.float32:
    """How much rarer it is among links than among all candidates that one end alone has the field."""
    among_all = ((levels == ONE_MISSING).sum() + 1) / ((levels <= ONE_MISSING).sum() + 2)
    with_field = seen[: ONE_MISSING + 1].sum()
    among_links = (seen[ONE_MISSING] + PRIOR_LINKS * among_all) / (with_field + PRIOR_LINKS)
    return np.float32(max(0, np.log(among_all / among_links)))
