"""Whether a stored pair is linked and why, in the words that the page, the sheet and `explain` share."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgzoo.formats.review_sheet import NO, YES
from kgzoo.graph.ontology import Terms
from kgzoo.matching.comparisons.topics import BACKGROUND, RIVALS, Topic
from kgzoo.matching.matcher import START
from kgzoo.review.rows import named
from kgzoo.store.decisions import answer_on
from kgzoo.store.evidence import StoredFeature, points_of
from kgzoo.store.store import Entity, Store, four_decimals
from kgzoo.text.typed_values import values_agree

LEAST_POINTS = 0.05
LEAST_FACTOR = 0.2
"""In log-odds. A topic that counts less is not worth a bar."""
MOST_FACTORS = 8
CLAUSES = 3
"""The most that a sentence names on either side."""
CONTESTED = 0.99
"""A pair that is likelier than this has lost nothing to its rivals."""
_THE_PAIR = np.array([[0], [1]])


@dataclass(frozen=True)
class Factor:
    """What one topic adds to the log-odds."""

    words: str
    points: float


class Verdict:
    def __init__(self, store: Store, left: Entity, right: Entity) -> None:
        self.store, self.left, self.right = store, left, right
        ends = left.number, right.number
        self.answer = answer_on(store, ends)
        link = store.value("SELECT probability FROM accepted WHERE left = ? AND right = ?", *ends)
        weighed = store.rows("SELECT probability, points FROM candidates WHERE left = ? AND right = ?", *ends)
        self.is_linked, self.is_candidate = link is not None, bool(weighed)
        self._estimate: float = weighed[0][0] if weighed else 0.0
        self._points: bytes | None = weighed[0][1] if weighed else None
        self.probability: float = four_decimals(self._estimate) if link is None else link
        if self.answer == NO or (link is None and self._points is None):
            self.probability = 0.0

    @cached_property
    def points(self) -> dict[StoredFeature, float]:
        return points_of(self.store, self._points or b"")

    @property
    def shown_points(self) -> dict[StoredFeature, float]:
        """Rounded, and without the slightest. The start takes up what that drops, so the sum stays."""
        shown = {
            feature: round(value, 2) for feature, value in self.points.items() if abs(value) > LEAST_POINTS
        }
        for start in (feature for feature in self.points if feature.meaning == START.meaning):
            shown[start] = round(shown.get(start, 0) + sum(self.points.values()) - sum(shown.values()), 2)
        return shown

    @property
    def headline(self) -> str:
        linked = "Linked" if self.is_linked else "Not linked"
        return f"{linked}, probability {self.probability:.4f}: {self.reason}."

    @cached_property
    def factors(self) -> list[Factor]:
        sums: dict[Topic, float] = defaultdict(float)
        for feature, points in self.points.items():
            sums[feature.topic] += points
        return factors_of(sums, self._estimate)

    @property
    def sentence(self) -> str:
        return sentence_of(self.factors) if self.points else "These two records have not been compared."

    @cached_property
    def reason(self) -> str:
        if self.is_linked:
            is_given = self.probability == 1
            return "you gave or confirmed this link" if is_given else "its probability reaches the threshold"
        return self._by_decision() or self._by_rule() or self._by_competition()

    def _by_decision(self) -> str | None:
        query = "SELECT is_same FROM seeds WHERE left = ? AND right = ?"
        seeds = self.store.column(query, self.left.number, self.right.number)
        if gone := [named(end) for end in (self.left, self.right) if not end.is_present]:
            return f"{gone[0]} is not in the data any more"
        if self.answer == NO or (self.answer != YES and False in seeds):
            return "you rejected this link in the review"
        if self.answer == YES or seeds:
            return f"it conflicts with {self._other_claim()}, and is set aside"
        return None

    def _other_claim(self) -> str:
        query = """
            SELECT left, right, 0 FROM (SELECT left, right FROM seeds WHERE is_same UNION SELECT * FROM yeses)
            WHERE (left = ?1 OR right = ?2) AND NOT (left = ?1 AND right = ?2)
        """
        others = self.store.candidates(query, self.left.number, self.right.number)
        return next(
            (f"your link of {named(a)} to {named(b)}" for a, b, _ in others), "another of your decisions"
        )

    def _by_rule(self) -> str | None:
        ends = self.left, self.right
        if unwanted := [named(entity) for entity in ends if not entity.is_wanted]:
            return f"{unwanted[0]} is not of the type asked for"
        if broken := [
            rule for rule, loosely in self.store.fact("rules").items() if not self._agree(rule, loosely)
        ]:
            return f"they differ in {', '.join(broken)}, which must agree"
        marks = (np.array([entity.record.get(name, False) for entity in ends]) for name in Terms._fields[1:])
        terms = Terms(np.array([entity.identifier for entity in ends], object), *marks)
        if not terms.can_match(_THE_PAIR)[0]:
            return "they are different kinds of term, or one of them has a successor"
        if terms.are_vocabulary(_THE_PAIR)[0]:
            return "they belong to a vocabulary that the graphs only use"
        return None

    def _by_competition(self) -> str:
        store, threshold = self.store, self.store.fact("threshold")
        for left, right, _ in [
            *store.links_of(self.left),
            *(store.links_of(self.right) if store.fact("one_to_one") else ()),
        ]:
            taken, partner = (left, right) if left is self.left else (right, left)
            return f"{named(taken)} is linked to {named(partner)}"
        if not self.is_candidate:
            return "they share too little text and too few matched neighbours to be candidates"
        if self._points is None:
            return "its answer was taken back, and kgzoo has not learned since"
        if self.probability >= threshold > 0:
            return "a likelier pair had claimed one of them, and kgzoo has not learned since"
        return f"its probability is under the threshold of {threshold:g}"

    def _agree(self, rule: str, loosely: str) -> bool:
        ours, theirs = (entity.record.get("rules", {}).get(rule) for entity in (self.left, self.right))
        return values_agree(ours, theirs, loosely)


def factors_of(points: Mapping[Topic, float], probability: float) -> list[Factor]:
    """The weightiest of a pair's topics, from the most in favour to the most against."""
    sums = defaultdict(float, points)
    if points and 0 < probability < CONTESTED:
        sums[RIVALS] += min(0, math.log(probability / (1 - probability)) - sum(points.values()))
    sums.pop(BACKGROUND, None)
    weighty = sorted(
        (topic for topic in sums if abs(sums[topic]) >= LEAST_FACTOR), key=lambda t: -abs(sums[t])
    )
    factors = [Factor(t.pro if sums[t] > 0 else t.con, round(sums[t], 2)) for t in weighty[:MOST_FACTORS]]
    return sorted(factors, key=lambda factor: -factor.points)


def sentence_of(factors: Sequence[Factor]) -> str:
    pro = _joined([factor.words for factor in factors if factor.points > 0])
    con = _joined([factor.words for factor in reversed(factors) if factor.points < 0])
    if not (pro or con):
        return "Nothing speaks clearly for or against this pair."
    sentence = f"{pro}, but {con}" if pro and con else pro or con
    return f"{sentence[0].upper()}{sentence[1:]}."


def _joined(clauses: list[str]) -> str:
    *first, last = clauses[:CLAUSES] or [""]
    return f"{', '.join(first)} and {last}" if first else last
