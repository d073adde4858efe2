"""Values compared field by field, after Fellegi and Sunter (1969).

A level of agreement is worth log(m / u), where m is its share among sure links and u among strangers.
"""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from kgzoo.graph.descriptions import role_of
from kgzoo.graph.fields import Field, fields_of
from kgzoo.graph.graph import Graph
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.titles import titles_in
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.agreement import DIFFERENT, NEAR, ONE_MISSING, SAME, Agreement
from kgzoo.matching.comparisons.base import CandidatePairs, Comparison, Feature, FieldPair, Statistics, Values
from kgzoo.matching.comparisons.correspondence import Correspondence, find_correspondences
from kgzoo.progress import steps

EQUAL = Feature(
    "fields.equal",
    "equal field",
    1,
    "a value that is equal, and the rarer the better",
    prior=0.35,
    prior_within=0.24,
)
AGREEING = Feature(
    "fields.agreeing", "agreeing field", 1, "values that nearly agree", prior=0.23, prior_within=0.24
)
DIFFERING = Feature(
    "fields.differing", "differing field", -1, "values that differ", prior=0.17, prior_within=0.45
)
CONFLICT = Feature(
    "fields.conflict",
    "conflicting field",
    -1,
    "a conflict in a field that usually agrees",
    is_calibrated=True,
    is_suspicious=True,
    prior=2.29,
    prior_within=0.07,
)
EQUAL_NAME = Feature(
    "fields.equal_name",
    "equal name",
    1,
    "a name that is equal, and the rarer the better",
    prior=0.02,
    prior_within=0.11,
)
AGREEING_NAME = Feature(
    "fields.agreeing_name", "agreeing name", 1, "names that nearly agree", prior=0.14, prior_within=0
)
DIFFERING_NAME = Feature(
    "fields.differing_name", "differing name", -1, "names that differ", prior=0.02, prior_within=0.17
)
CONFLICT_NAME = Feature(
    "fields.conflict_name",
    "conflicting name",
    -1,
    "a conflict in names that usually agree",
    is_calibrated=True,
    is_suspicious=True,
    prior=0.02,
    prior_within=0.78,
)
MISSING = Feature(
    "fields.missing",
    "missing values",
    -1,
    "values that one has and the other lacks",
    prior=0.46,
    topic=topics.GAPS,
    prior_within=0,
)
BEST = Feature(
    "fields.best",
    "best field",
    1,
    "the field that agrees best",
    prior=0.14,
    prior_within=0.2,
    topic=topics.VALUES,
)
KEY = Feature(
    "fields.key",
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


class ComparedFields(NamedTuple):
    """For each field, the [P] levels of agreement and the [P] chances that a stranger has the value."""

    levels: list[np.ndarray]
    chances: list[np.ndarray]


class Fields(Comparison[ComparedFields]):
    """The first links that it is shown decide which fields correspond, unless a fitted matcher says."""

    key = "fields"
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

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return not isinstance(pair, OneGraph)

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> ComparedFields:
        self._prepare(candidates, statistics)
        pairs = candidates.pairs - self.first
        compared = [agreement.compare(pairs) for agreement in steps(self.agreements, "Comparing", "field")]
        return ComparedFields([levels for levels, _ in compared], [chances for _, chances in compared])

    def fit(self, compared: ComparedFields, links: np.ndarray) -> Statistics:
        sample = links[:: 1 + len(links) // SAMPLED_LINKS].T - self.first
        fitted = zip(self.agreements, compared.levels, strict=True)
        return {"fields": [_fit_field(agreement, levels, sample) for agreement, levels in fitted]}

    def score(self, compared: ComparedFields, statistics: Statistics, fitted_on: np.ndarray) -> Values:
        values, keys = Values(), []
        fitted = {_predicates(field): field for field in statistics["fields"]}
        for agreement, levels, chances in zip(self.agreements, *compared, strict=True):
            field = fitted[agreement.fields.predicates]
            titles = " / ".join(
                sorted({self.titles[side] for side in agreement.sides if side in self.titles})
            )
            for feature, points in _worth(agreement.fields, field, titles, levels, chances).items():
                values[feature] = values[feature] + points if feature in values else points
            if not agreement.fields.are_names:
                keys.append((levels == SAME) * np.float32(field["decisiveness"]))
        if agreeing := [values[feature] for feature in values if feature.weight > 0]:
            values[BEST] = reduce(np.maximum, agreeing)
            values[KEY] = reduce(np.maximum, keys, np.zeros_like(values[BEST], np.float32))
        return values

    def _prepare(self, candidates: CandidatePairs, statistics: Statistics | None) -> None:
        if statistics:
            self.agreements = list(map(Agreement, stored_correspondences(statistics, self.left, self.right)))
        elif self.left and self.right and not self.agreements:
            found = find_correspondences(self.left, self.right, candidates.links - self.first.T)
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


def stored_correspondences(
    statistics: Statistics, left: list[Field], right: list[Field]
) -> list[Correspondence]:
    """Those of a fitted matcher whose fields these records have."""
    lefts, rights = ({field.predicate: field for field in side} for side in (left, right))
    stored = map(_predicates, statistics["fields"])
    return [Correspondence(lefts[a], rights[b], part) for a, b, part in stored if a in lefts and b in rights]


def _predicates(field: Statistics) -> tuple[str, str, int | None]:
    return field["left"], field["right"], field["part"]


def _fit_field(agreement: Agreement, levels: np.ndarray, links: np.ndarray) -> Statistics:
    """From the candidates' [P] levels and [2, L] links."""
    seen = np.bincount(agreement.compare(links)[0], minlength=ONE_MISSING + 2)
    return dict(zip(("left", "right", "part"), agreement.fields.predicates, strict=True)) | {
        "among_links": _among_links(seen[:ONE_MISSING], agreement.among_strangers).tolist(),
        "among_strangers": agreement.among_strangers.tolist(),
        "surprise_if_missing": _surprise_if_missing(seen, levels),
        "decisiveness": float(agreement.decisiveness),
    }


def _worth(
    fields: Correspondence, fitted: Statistics, title: str, levels: np.ndarray, chances: np.ndarray
) -> Values:
    """What one field says of the pairs that are at these [P] levels."""
    shares = np.array(fitted["among_links"])
    by_level = np.minimum.accumulate(np.log(shares / fitted["among_strangers"]))
    by_rarity = np.log(np.float32(shares[SAME]) / chances).clip(0)
    points = np.where(levels == SAME, by_rarity, np.r_[by_level, 0, 0].astype(np.float32)[levels])
    is_name = fields.are_names
    is_conflict = (levels > NEAR) & (levels <= DIFFERENT)

    def of_field(kind: Feature) -> Feature:
        topic = topics.of_field(title, kind is EQUAL) if title else topics.NAMES
        return replace(
            kind, key=f"{kind.key} {fields.title}", name=_name(kind, fields), family=kind.name, topic=topic
        )

    return {
        of_field(EQUAL_NAME if is_name else EQUAL): points.clip(0) * (levels == SAME),
        of_field(AGREEING_NAME if is_name else AGREEING): points.clip(0) * (levels != SAME),
        of_field(DIFFERING_NAME if is_name else DIFFERING): (-points).clip(0),
        of_field(CONFLICT_NAME if is_name else CONFLICT): is_conflict
        * np.float32(shares[: NEAR + 1].sum() ** 2),
        MISSING: (levels == ONE_MISSING) * np.float32(fitted["surprise_if_missing"]),
    }


def _among_links(seen: np.ndarray, among_strangers: np.ndarray) -> np.ndarray:
    expected = USUAL_LEVELS + (1 - USUAL_LEVELS.sum()) * among_strangers
    return (seen + PRIOR_LINKS * expected) / (seen.sum() + PRIOR_LINKS)


def _surprise_if_missing(seen: np.ndarray, levels: np.ndarray) -> float:
    """How much rarer it is among links than among all candidates that one end alone has the field."""
    among_all = ((levels == ONE_MISSING).sum() + 1) / ((levels <= ONE_MISSING).sum() + 2)
    with_field = seen[: ONE_MISSING + 1].sum()
    among_links = (seen[ONE_MISSING] + PRIOR_LINKS * among_all) / (with_field + PRIOR_LINKS)
    return float(max(0, np.log(among_all / among_links)))
