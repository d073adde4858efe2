"""What the user has settled: seeds, and the answers of a review."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kgzoo.files import PathLike
from kgzoo.formats.link_files import LinkInput, ScoredLink, read_statements
from kgzoo.formats.review_sheet import Review
from kgzoo.graph.graph import SIDES, Side
from kgzoo.linking.spelling import Pair, resolve

logger = logging.getLogger(__name__)

SHOWN_CONFLICTS = 4
"""A warning names this many. The summary lists them all."""


@dataclass(frozen=True)
class Stated:
    """As the user's files spell it. A seed of probability 0 is a rejection."""

    seeds: list[ScoredLink]
    seeds_source: str
    answers: Mapping[Pair, bool]

    @classmethod
    def read(cls, seeds: LinkInput | None, review: PathLike | None) -> Self:
        source = os.fspath(seeds) if isinstance(seeds, str | os.PathLike) else "the seeds"
        given = [] if seeds is None else read_statements(seeds)
        if seeds is not None and not given:
            logger.warning("Warning: there is no link in %s.", source)
        return cls(given, source, Review.read(Path(review)).answers if review else {})

    def ends(self, side: Side) -> set[str]:
        return {link[SIDES.index(side)] for link in [*(seed[:2] for seed in self.seeds), *self.answers]}


@dataclass(frozen=True)
class Decisions:
    """By identifier. `confirmed` links come from the review, and `conflicts` are set aside."""

    seeds: list[Pair]
    confirmed: list[Pair]
    rejected: list[Pair]
    conflicts: list[Pair]

    @classmethod
    def gather(
        cls,
        known: Sequence[Collection[str]],
        stated: Stated,
        same_as: Collection[Pair],
        bases: Sequence[str],
        one_to_one: bool,
    ) -> Self:
        """`known` holds each side's identifiers. The review outweighs the seeds, and they `same_as`."""
        spelt = resolve([link[:2] for link in stated.seeds], known, stated.seeds_source, bases)
        given = [(spelt[link[:2]], link.probability) for link in stated.seeds if link[:2] in spelt]
        seeds = {link for link, probability in given if probability}
        denied = {link for link, probability in given if not probability}
        spelt = resolve(list(stated.answers), known, "the review sheet", bases, required=False)
        answers = {spelt[link]: same for link, same in stated.answers.items() if link in spelt}
        confirmed = {link for link in answers if answers[link]}
        rejected = (answers.keys() | denied) - confirmed

        settled = seeds | confirmed
        left_taken, right_taken = {a for a, _ in settled}, {b for _, b in settled if one_to_one}
        seeds |= {(a, b) for a, b in same_as if a not in left_taken and b not in right_taken} - rejected
        conflicts = _clashing(confirmed, one_to_one) | (seeds & rejected)
        conflicts |= _clashing((seeds | confirmed) - conflicts, one_to_one) - confirmed
        if conflicts:
            logger.warning(
                "Warning: %s seeds or answers conflict with another and are set aside, such as %s.%s",
                f"{len(conflicts):,}",
                ", ".join(f"{a} = {b}" for a, b in sorted(conflicts)[:SHOWN_CONFLICTS]),
                " If many left entities may share a right one, add --many-to-one." if one_to_one else "",
            )
        return cls(
            sorted(seeds - conflicts - confirmed),
            sorted(confirmed - conflicts),
            sorted(rejected),
            sorted(conflicts),
        )


def _clashing(links: Collection[Pair], one_to_one: bool) -> set[Pair]:
    left, right = Counter(a for a, _ in links), Counter(b for _, b in links)
    return {(a, b) for a, b in links if left[a] > 1 or (one_to_one and right[b] > 1)}
