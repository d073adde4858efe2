"""All that is shown about one pair, or about one entity."""

from dataclasses import dataclass

from kgzoo.formats.link_files import ScoredLink
from kgzoo.review.explanation import Explanation, shared_values
from kgzoo.review.neighbours import Picture, matched_neighbours, picture
from kgzoo.review.rows import Cell, Mention, Row, mention, record_of, side_by_side
from kgzoo.review.verdict import Factor, Verdict
from kgzoo.store import decisions
from kgzoo.store.store import Candidate, Entity, Store

RIVALS_SHOWN = 3
"""For each end."""
CANDIDATES_SHOWN = 6
BRIEF_LENGTH = 140
"""Characters of the values that tell a rival from its namesakes."""


@dataclass(frozen=True)
class Option:
    """Another pair, by the entity that it brings in."""

    ends: list[Mention]
    other: Mention
    brief: str
    probability: float
    is_linked: bool
    reason: str
    replaces: list[list[Mention]]
    """The yeses that one on this pair would take back."""


@dataclass(frozen=True)
class Case:
    ends: list[Mention]
    probability: float
    answer: str | None
    headline: str
    sentence: str
    rows: list[Row]
    factors: list[Factor]
    picture: Picture
    rivals: list[Option]
    replaces: list[list[Mention]]
    edited: list[Mention]
    """The ends whose values have changed since the answer."""


@dataclass(frozen=True)
class Profile:
    entity: Mention
    status: str
    record: list[Cell]
    candidates: list[Option]


def case_of(store: Store, left: Entity, right: Entity) -> Case:
    verdict, matched = Verdict(store, left, right), matched_neighbours(store, left, right)
    in_favour = {feature.name for feature, points in verdict.points.items() if points > 0}
    rivals = [
        _option(store, end, rival)
        for end in (left, right)
        for rival in _rivals(store, end, left, right, RIVALS_SHOWN)
    ]
    return Case(
        [mention(left), mention(right)],
        verdict.probability,
        verdict.answer,
        verdict.headline,
        verdict.sentence,
        side_by_side(store, left, right, in_favour, matched),
        verdict.factors,
        picture(store, left, right, matched),
        sorted(rivals, key=lambda rival: -rival.probability),
        _replaced(store, left, right),
        [mention(end) for end in (left, right) if verdict.answer and decisions.is_edited(store, end)],
    )


def profile_of(store: Store, entity: Entity) -> Profile:
    """Its candidates include those that a person has rejected."""
    pairs = {
        pair[:2]: pair for pair in [*store.candidates_of(entity, CANDIDATES_SHOWN), *store.rejected(entity)]
    }
    options = [_option(store, entity, pair) for pair in pairs.values()]
    return Profile(mention(entity), _status(entity, options), record_of(store, entity), options)


def explanation_of(store: Store, left: Entity, right: Entity) -> Explanation:
    verdict = Verdict(store, left, right)
    points = verdict.shown_points
    rivals = [rival for end in (left, right) for rival in _rivals(store, end, left, right, 1)]
    return Explanation(
        left.identifier,
        right.identifier,
        verdict.is_linked,
        verdict.probability,
        verdict.reason,
        {feature.name: value for feature, value in points.items()},
        [(a.identifier, b.identifier) for a, b in matched_neighbours(store, left, right)],
        shared_values(store, left, right),
        [ScoredLink(a.identifier, b.identifier, probability) for a, b, probability in rivals],
        {feature.name: feature.meaning for feature in points},
        verdict.sentence,
    )


def brief(entity: Entity) -> str:
    """Its values other than its name, the shortest first."""
    texts = sorted({text for _, text in entity.values if text not in entity.label}, key=lambda t: (len(t), t))
    text = " · ".join(text[:BRIEF_LENGTH] for text in texts[:BRIEF_LENGTH])
    return text if len(text) <= BRIEF_LENGTH else f"{text[:BRIEF_LENGTH]}…"


def _rivals(store: Store, end: Entity, left: Entity, right: Entity, most: int) -> list[Candidate]:
    return [pair for pair in store.candidates_of(end, most + 1) if pair[:2] != (left, right)][:most]


def _option(store: Store, entity: Entity, pair: Candidate) -> Option:
    other, verdict = pair.right if entity is pair.left else pair.left, Verdict(store, pair.left, pair.right)
    ends = [mention(pair.left), mention(pair.right)]
    return Option(
        ends,
        mention(other),
        brief(other),
        verdict.probability,
        verdict.is_linked,
        verdict.reason,
        _replaced(store, pair.left, pair.right),
    )


def _replaced(store: Store, left: Entity, right: Entity) -> list[list[Mention]]:
    yeses = decisions.replaced_by_yes(store, (left.number, right.number))
    return [[mention(store.entity(end)) for end in ends] for ends in yeses]


def _status(entity: Entity, options: list[Option]) -> str:
    if not entity.is_present:
        return "It is not in the data any more. It is kept because a decision names it."
    if options and options[0].is_linked:
        return f"It is linked to “{options[0].other.label}”: {options[0].reason}."
    if not entity.is_wanted:
        return "It has no link, since it is not of the type asked for."
    if not options:
        return "It has no link and no candidate: it shares no text or matched neighbour with an open entity."
    return (
        f"It has no link. Its best candidate, “{options[0].other.label}”, was not taken: {options[0].reason}."
    )
