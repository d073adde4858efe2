"""What the user has settled: seeds, and answers."""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from kgzoo.files import PathLike
from kgzoo.formats.cluster_files import Grouping, Key, Statement, read_grouping
from kgzoo.formats.link_files import read_statements
from kgzoo.formats.review_sheet import NO, YES, Mark, Review
from kgzoo.graph.graph import LEFT, RIGHT, SIDES
from kgzoo.linking.identifiers import Directory, Pair, resolve, seeds_in
from kgzoo.linking.sources import Sources
from kgzoo.review.sheet import SheetKeys
from kgzoo.store import decisions
from kgzoo.store.store import LINKS, Store

logger = logging.getLogger(__name__)

SHOWN = 4
"""A warning names this many decisions. The summary lists them all."""


class Decisions(NamedTuple):
    """All that holds for a run. Answers outweigh seeds, and those the sources' own `sameAs` statements."""

    answers: Sequence[Statement] = ()
    """The newest first."""
    seeds: Sequence[Statement] = ()
    same_as: Sequence[Statement] = ()

    @classmethod
    def stored(cls, store: Store) -> Self:
        return cls(store.answered(), store.seeded(decisions.SEEDS), store.seeded(decisions.GRAPHS))

    def named(self, source: str) -> set[str]:
        """The source's identifiers that an answer or a seed names."""
        ends = (key for statement in (*self.answers, *self.seeds) for key in statement[:2])
        return {identifier for name, identifier in ends if name == source}


class Stated(NamedTuple):
    """What this run was given. `seeds` is None if there were none. `marks` are a review sheet's."""

    seeds: list[Statement] | None
    marks: Mapping[tuple[Key, Key], Mark]
    same_as: Sequence[Statement]

    @property
    def decisions(self) -> Decisions:
        """Without a store."""
        answered = ((link, mark.answer) for link, mark in self.marks.items() if mark.answer in (YES, NO))
        answers = [Statement(*link, answer == YES) for link, answer in answered]
        return Decisions(answers, self.seeds or (), self.same_as)

    def save(self, store: Store) -> None:
        """Without seeds of its own, it leaves the store's."""
        if self.seeds is not None:
            decisions.replace_seeds(store, self.seeds, decisions.SEEDS)
        decisions.replace_seeds(store, self.same_as, decisions.GRAPHS)
        decisions.take_sheet(store, self.marks)


class DecisionFiles(NamedTuple):
    """The seeds and the review sheet as they were read, before the sources are."""

    seeds: Grouping | None
    marks: Mapping[Pair, Mark]

    @classmethod
    def read(cls, kind: str, seeds: Any, review: PathLike | None) -> Self:
        marks = Review.read(Path(review)).marks if review else {}
        if seeds is None or kind != LINKS:
            return cls(None if seeds is None else read_grouping(seeds, "the seeds"), marks)
        name = os.fspath(seeds) if isinstance(seeds, str | os.PathLike) else "the seeds"
        if not (links := read_statements(seeds)):
            logger.warning("Warning: there is no link in %s.", name)
        return cls(Grouping(name, [], links), marks)

    def named(self, side: str) -> set[str]:
        return {link[SIDES.index(side)] for link in self._links()}

    def found_in(self, sources: Sources, stored: Mapping[str, Collection[str]]) -> Stated:
        """With the identifiers as the sources or the store spell them. Others are reported.

        A seed of probability 0 is a rejection.
        """
        if sources.options.kind != LINKS and not (self.seeds or self.marks):
            return Stated(None, {}, sources.same_as)
        if sources.options.kind != LINKS:
            seeds = (
                seeds_in(self.seeds, Directory(sources.keys), list(sources.graphs)) if self.seeds else None
            )
            return Stated(
                seeds, by_key(self.marks, keys_in_sheet(self.marks, Directory(sources.keys))), sources.same_as
            )
        known = [sources.graphs[side].position.keys() | stored[side] for side in SIDES]
        seeds, bases = None, sources.options.bases
        if self.seeds:
            spelt = resolve([link[:2] for link in self.seeds.links], known, self.seeds.name, bases)
            seeds = [_between_sides(spelt.get((a, b), (a, b)), bool(p)) for a, b, p in self.seeds.links]
        return Stated(seeds, by_key(self.marks, sides_in_sheet(self.marks, known, bases)), sources.same_as)

    def _links(self) -> Iterator[Pair]:
        yield from (link[:2] for link in (self.seeds.links if self.seeds else ()))
        yield from self.marks


def sides_in_sheet(
    links: Collection[Pair], known: Sequence[Collection[str]], bases: Sequence[str]
) -> SheetKeys:
    """An answer about a record that is not there is kept, for when it comes."""
    spelt = resolve(list(links), known, "the review sheet", bases, required=False)
    return {link: _between_sides(spelt.get(link, link), True)[:2] for link in links}


def keys_in_sheet(links: Collection[Pair], directory: Directory) -> SheetKeys:
    """For clusters. A row about a record that is in no source stays in the sheet."""
    found = {link: (directory.find(link[0]), directory.find(link[1])) for link in links}
    keys = {link: (min(a, b), max(a, b)) for link, (a, b) in found.items() if a and b and a != b}
    if lost := sorted(found.keys() - keys):
        logger.warning(
            "Warning: %s rows of the review sheet name no two records, such as %s and %s.",
            len(lost),
            *lost[0],
        )
    return keys


def by_key(marks: Mapping[Pair, Mark], keys: SheetKeys) -> dict[tuple[Key, Key], Mark]:
    return {keys[link]: mark for link, mark in marks.items() if link in keys}


def _between_sides(link: Pair, is_same: bool) -> Statement:
    return Statement((LEFT, link[0]), (RIGHT, link[1]), is_same)
