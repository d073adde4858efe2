"""The `Explanation` of a pair, with the values that its entities have in common."""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

from kgzoo.formats.link_files import ScoredLink
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.review.lines import FEW, TYPE, lines_of
from kgzoo.store.store import Entity, Store
from kgzoo.text.identifiers import last_part
from kgzoo.text.words import words

VALUES_COMPARED = 60
"""Each value of one entity is compared with each of the other."""
COMPARED_LENGTH = 1_000
"""Long values are compared by their first characters."""
MIN_OVERLAP = 0.5
"""Two values are shown together if they share this much of their words."""


class SharedValue(NamedTuple):
    """Values with mostly the same words. A path is the predicates that lead from the entity to the value."""

    left_path: str
    left: str
    right_path: str
    right: str


@dataclass(frozen=True)
class Explanation:
    """`points` is what each feature adds to the pair's log-odds, and `meanings` what each measures.

    `rivals` are each end's best other candidate, and `sentence` says what spoke for and against.
    """

    left: str
    right: str
    linked: bool
    probability: float
    reason: str
    points: dict[str, float]
    neighbours: list[tuple[str, str]]
    values: list[SharedValue]
    rivals: list[ScoredLink]
    meanings: dict[str, str] = field(default_factory=dict)
    sentence: str = ""


class _NearValue(NamedTuple):
    hops: int
    path: str
    text: str
    words: set[str]


def shared_values(store: Store, left: Entity, right: Entity) -> list[SharedValue]:
    """The nearest and most alike first, each value once."""
    alike = []
    for ours, theirs in itertools.product(_values_near(store, left), _values_near(store, right)):
        if not ours.words.isdisjoint(theirs.words):
            overlap = len(ours.words & theirs.words) / len(ours.words | theirs.words)
            if overlap >= MIN_OVERLAP:
                value = SharedValue(ours.path, ours.text, theirs.path, theirs.text)
                alike.append((ours.hops + theirs.hops, -overlap, value))
    shared: list[SharedValue] = []
    for _, _, value in sorted(alike):
        if all(value.left != seen.left and value.right != seen.right for seen in shared):
            shared.append(value)
    return shared


def _values_near(store: Store, entity: Entity) -> list[_NearValue]:
    """Those of its record, and those of the neighbours that are one of few."""
    found = []
    for line in lines_of(store, entity):
        for value in line.values if line.path != (TYPE,) else ():
            if not value.entity:
                found.append((line.path, value.text))
            elif line.count <= FEW:
                found += [((*line.path, predicate), text) for predicate, text in value.entity.values]
                found += [] if value.entity.values else [(line.path, name) for name in value.entity.names]
    nearest = sorted(found, key=lambda value: len(value[0]))[:VALUES_COMPARED]
    return [
        _NearValue(len(path), _short(PATH_JOINT.join(path)), text, set(words(text[:COMPARED_LENGTH])))
        for path, text in nearest
    ]


def _short(predicate: str) -> str:
    steps = predicate.split(PATH_JOINT)
    return PATH_JOINT.join(
        f"^{last_part(step)}" if step.startswith("^") else last_part(step) for step in steps
    )
