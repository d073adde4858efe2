"""Two entities' neighbourhoods, and the links between them."""

from dataclasses import dataclass
from itertools import islice

from kgzoo.matching.consensus import MAJORITY
from kgzoo.review.lines import title_of
from kgzoo.review.rows import Mention, mention
from kgzoo.store.store import Entity, Store

DRAWN = 7
"""Rows of the picture."""
DRAWN_MATCHED = 5
"""So many of them may be matched pairs, unless there is nothing else."""
LOOKED_UP = 2_000
"""Of a hub's neighbours, only so many are looked for on the other side."""


@dataclass(frozen=True)
class Neighbour:
    title: str
    entity: Mention


@dataclass(frozen=True)
class Picture:
    """`matched` are linked neighbours, and `others` each side's further ones. The counts are of all."""

    matched: list[list[Neighbour]]
    others: list[list[Neighbour]]
    matched_count: int
    not_asked_count: int
    counts: list[int]


def matched_neighbours(store: Store, left: Entity, right: Entity) -> list[tuple[Entity, Entity]]:
    """The links between their neighbours, the most telling first.

    Neighbours of a type that was not asked for have no links, so their likely pairs stand in.
    """
    titles = {entity: _titles(store, entity) for entity in (left, right)}
    fewer, more = sorted(titles, key=lambda entity: len(titles[entity]))
    query = f"""
        SELECT {more.side} FROM accepted WHERE {fewer.side} = ?1
        UNION SELECT {more.side} FROM candidates WHERE {fewer.side} = ?1 AND probability > {MAJORITY}
        AND EXISTS (SELECT 1 FROM entities WHERE number IN (left, right) AND NOT is_wanted)
    """
    return [
        store.entity(neighbour).paired_with(store.entity(partner))
        for neighbour in islice(titles[fewer], LOOKED_UP)
        for partner in store.column(query, neighbour)
        if partner in titles[more]
    ]


def picture(store: Store, left: Entity, right: Entity, matched: list[tuple[Entity, Entity]]) -> Picture:
    titles = _titles(store, left), _titles(store, right)
    taken = {entity.number for link in matched for entity in link}
    others = [[number for number in title if number not in taken] for title in titles]
    drawn = matched[: DRAWN_MATCHED if any(others) else DRAWN]

    def neighbour(side: int, number: int) -> Neighbour:
        return Neighbour(titles[side][number], mention(store.entity(number)))

    return Picture(
        [[neighbour(side, entity.number) for side, entity in enumerate(link)] for link in drawn],
        [
            [neighbour(side, number) for number in numbers[: DRAWN - len(drawn)]]
            for side, numbers in enumerate(others)
        ],
        len(matched),
        sum(not store.links_of(link[0]) for link in matched),
        list(map(len, titles)),
    )


def _titles(store: Store, entity: Entity) -> dict[int, str]:
    """What it calls each neighbour. One of few comes before one of many."""
    titles: dict[int, str] = {}
    for bundle in sorted(store.bundles(entity.number), key=lambda bundle: len(bundle.others)):
        titles |= dict.fromkeys((other for other in bundle.others if other not in titles), title_of(bundle))
    return titles
