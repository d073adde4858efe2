"""Gathering the evidence on one pair."""

import numpy as np

from kgzoo.formats.link_files import ScoredLink
from kgzoo.linking.shared_values import shared_values
from kgzoo.linking.verdicts import Verdicts
from kgzoo.review.explanation import Explanation

LEAST_POINTS = 0.05
"""A feature that adds or takes less is not worth a line."""


def explain(verdicts: Verdicts, left: int, right: int) -> Explanation:
    problem, found = verdicts.problem, verdicts.found
    places = verdicts.places_of(left)
    place = next(iter(places[verdicts.pairs[1, places] == right]), None)
    partner, probability = verdicts.partners.get(left, (None, 0.0))
    linked = partner == right
    if not linked:
        probability = 0.0 if place is None else float(verdicts.probabilities[place])
    points = {} if place is None else {feature: float(own[place]) for feature, own in found.points.items()}
    points = {feature: value for feature, value in points.items() if abs(value) > LEAST_POINTS}
    return Explanation(
        *problem.identify(left, right),
        linked,
        probability,
        _why_linked(probability)
        if linked
        else _why_not(verdicts, left, right, was_candidate=place is not None),
        {feature.name: round(value, 2) for feature, value in points.items()},
        [problem.identify(a, b) for a, b in found.support(left, right).tolist()],
        shared_values(problem, found.graph, left, right),
        _rival(verdicts, left, right, place) + _rival(verdicts, right, left, place),
        {feature.name: feature.meaning for feature in points},
    )


def _rival(verdicts: Verdicts, entity: int, other: int, own_place: int | None) -> list[ScoredLink]:
    """The entity's link, if that is not to `other`, else its best other candidate, if it has one."""
    partner, probability = verdicts.partners.get(entity, (other, 0.0))
    if partner != other:
        return [ScoredLink(*verdicts.problem.identify(*sorted((entity, partner))), probability)]
    places = verdicts.places_of(entity)
    return verdicts.scored(places[places != own_place][:1])


def _why_linked(probability: float) -> str:
    return "you gave or confirmed this link" if probability == 1 else "its probability reaches the threshold"


def _why_not(verdicts: Verdicts, left: int, right: int, was_candidate: bool) -> str:
    problem = verdicts.problem
    if (problem.rejected == (left, right)).all(1).any():
        return "you rejected this link in the review"
    if not problem.wanted[[left, right]].all():
        return "one of them is not of the type asked for"
    pair = np.array([[left], [right]])
    if broken := [str(own.rule) for own in problem.comparisons if not own.holds(pair)[0]]:
        return f"they differ in {', '.join(broken)}, which must agree"
    if not problem.terms.can_match(pair)[0]:
        return "they are different kinds of term, or one of them has a successor"
    if problem.terms.are_vocabulary(pair)[0]:
        return "they belong to a vocabulary that the graphs only use"
    if left in verdicts.partners or (problem.one_to_one and right in verdicts.partners):
        return "one of them is linked to another entity"
    if was_candidate:
        return f"its probability is under the threshold of {verdicts.threshold:g}"
    return "they share too little text and too few matched neighbours to be candidates"
