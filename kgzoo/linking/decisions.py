"""What the user has settled: seeds, and the answers of a review."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from kgzoo.files import PathLike
from kgzoo.formats.link_files import LinkInput, read_statements
from kgzoo.formats.review_sheet import NO, YES, Mark, Review
from kgzoo.graph.graph import SIDES, Graph, Side
from kgzoo.linking.spelling import Pair, resolve
from kgzoo.store import decisions
from kgzoo.store.decisions import Seed
from kgzoo.store.store import Store

logger = logging.getLogger(__name__)

SHOWN_CONFLICTS = 4
"""A warning names this many. The summary lists them all."""


@dataclass(frozen=True)
class Stated:
    """What the user's files say. `seeds` is None if none were given."""

    seeds: list[Seed] | None
    seeds_source: str
    marks: Mapping[Pair, Mark]
    same_as: Collection[Pair] = ()

    @classmethod
    def read(cls, seeds: LinkInput | None, review: PathLike | None) -> Self:
        """A seed of probability 0 is a rejection."""
        source = os.fspath(seeds) if isinstance(seeds, str | os.PathLike) else "the seeds"
        given = None if seeds is None else [(a, b, bool(p)) for a, b, p in read_statements(seeds)]
        if given == []:
            logger.warning("Warning: there is no link in %s.", source)
        return cls(given, source, Review.read(Path(review)).marks if review else {})

    @classmethod
    def stored(cls, store: Store) -> Self:
        seeds = decisions.seeds(store)
        return cls(
            [(seed.left, seed.right, seed.answer == YES) for seed in seeds if seed.origin == decisions.SEEDS],
            "the store",
            {(own.left, own.right): Mark(own.answer) for own in decisions.answers(store)},
            [(seed.left, seed.right) for seed in seeds if seed.origin == decisions.GRAPHS],
        )

    def ends(self, side: Side) -> set[str]:
        return {link[SIDES.index(side)] for link in [*(seed[:2] for seed in self.seeds or ()), *self.marks]}

    def respelt(self, known: Sequence[Collection[str]], bases: Sequence[str]) -> Self:
        """As `known` spells each side's identifiers. Those that are not found are reported, and stay."""
        spelt = resolve([seed[:2] for seed in self.seeds or ()], known, self.seeds_source, bases)
        seeds = self.seeds and [(*spelt.get((a, b), (a, b)), is_same) for a, b, is_same in self.seeds]
        spelt = resolve(list(self.marks), known, "the review sheet", bases, required=False)
        return replace(
            self, seeds=seeds, marks={spelt.get(link, link): own for link, own in self.marks.items()}
        )

    def save(self, store: Store) -> None:
        """Without seeds of its own, it leaves the store's."""
        if self.seeds is not None:
            decisions.replace_seeds(store, self.seeds, decisions.SEEDS)
        decisions.replace_seeds(store, [(a, b, True) for a, b in self.same_as], decisions.GRAPHS)
        decisions.take_sheet(store, self.marks)


@dataclass(frozen=True)
class Decisions:
    """By identifier. `confirmed` links come from the review, and `conflicts` are set aside."""

    seeds: list[Pair]
    confirmed: list[Pair]
    rejected: list[Pair]
    conflicts: list[Pair]
    gone: list[Pair]
    """The seeds and answers that name an entity which is not in the graphs."""

    @classmethod
    def gather(cls, graphs: Sequence[Graph], stated: Stated, one_to_one: bool) -> Self:
        """The review outweighs the seeds, and they the graphs' own statements."""
        given = stated.seeds or []
        answers = {link: mark.answer for link, mark in stated.marks.items() if mark.answer in (YES, NO)}
        named = {seed[:2] for seed in given} | answers.keys()
        gone = {(a, b) for a, b in named if a not in graphs[0].position or b not in graphs[1].position}
        seeds = {(a, b) for a, b, is_same in given if is_same} - gone
        denied = {(a, b) for a, b, is_same in given if not is_same}
        confirmed = {link for link in answers if answers[link] == YES} - gone
        rejected = (answers.keys() | denied) - confirmed - gone

        settled = seeds | confirmed
        left_taken, right_taken = {a for a, _ in settled}, {b for _, b in settled if one_to_one}
        seeds |= {
            (a, b) for a, b in stated.same_as if a not in left_taken and b not in right_taken
        } - rejected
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
            sorted(gone),
        )


NO_DECISIONS = Decisions([], [], [], [], [])


def _clashing(links: Collection[Pair], one_to_one: bool) -> set[Pair]:
    left, right = Counter(a for a, _ in links), Counter(b for _, b in links)
    return {(a, b) for a, b in links if left[a] > 1 or (one_to_one and right[b] > 1)}
