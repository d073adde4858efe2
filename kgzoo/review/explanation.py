"""Why two entities were or were not linked."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kgzoo.formats.link_files import ScoredLink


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
