"""The report: the review page, with as much of the store in it as a browser opens with ease."""

from collections.abc import Sequence
from typing import Any

from kgzoo.review import clusters
from kgzoo.review.case import case_of, profile_of
from kgzoo.review.lists import LISTS, hit, items, length
from kgzoo.review.members import counterpart
from kgzoo.review.overview import overview, progress, short_names
from kgzoo.review.page import as_json, format_page
from kgzoo.review.rows import Mention
from kgzoo.store.store import CLUSTERS, LINKS, Entity, Placed, Store

MAX_PAIRS = 3_000
"""Pairs with all their evidence. Each takes a few thousand characters."""
MAX_ENTITIES = 20_000
"""Entities with their records and candidates."""
MAX_MEMBERS = 5_000
"""Members of clusters, each with its record and its reason."""
MAX_LISTED = 20_000
"""Rows of one list."""
_PAIRS_BY_INTEREST = """
    SELECT left, right, 0 AS rank, question AS doubt FROM proposals WHERE question IS NOT NULL
    UNION ALL SELECT left, right, 1, 0 FROM answers
    UNION ALL SELECT left, right, 2 + (probability = 1), abs(probability - ?1) FROM pairings
    WHERE probability >= min(?1, 0.05)
    UNION ALL SELECT left, right, 4, -probability FROM candidates WHERE probability >= 0.01
    ORDER BY rank, doubt
"""
_ENTITIES_BY_INTEREST = """
    SELECT number FROM entities WHERE is_present ORDER BY NOT is_wanted, names = '[]',
    number IN (SELECT left FROM accepted UNION ALL SELECT right FROM accepted), label LIMIT ?
"""


def format_report(store: Store) -> str:
    """It names no folder of its maker's. In a store of clusters, a side is its source's path."""
    sides = short_names(store) if store.kind == CLUSTERS else {side: side for side in store.sources}

    def plain(thing: object) -> dict[str, Any]:
        return vars(thing) | ({"side": sides[thing.side]} if isinstance(thing, Mention) else {})

    content = {"progress": progress(store), "overview": overview(store)}
    content["progress"]["sources"] = {sides[side]: name for side, name in short_names(store).items()}
    return format_page(
        store.kind,
        as_json(content | (_of_links(store) if store.kind == LINKS else _of_clusters(store)), plain),
    )


def _of_clusters(store: Store) -> dict[str, Any]:
    """The doubtful clusters come first, then the largest, and then the records that are alone."""
    listed = (row[1] for name in ("doubtful", "largest") for row in store.rows(clusters.LISTS[name]))
    portraits, members = [], list[Placed]()
    for cluster in dict.fromkeys([*listed, *store.column("SELECT cluster FROM clusters")]):
        if len(members) >= MAX_MEMBERS:
            break
        portraits.append(clusters.portrait_of(store, cluster))
        members += store.members_of(cluster, clusters.MEMBERS_SHOWN)
    total = store.value("SELECT count(*) FROM clusters")
    compared = ((member, counterpart(store, member)) for member in members[:MAX_PAIRS])
    return {
        "lists": {name: clusters.listed(store, name, 0, MAX_MEMBERS) for name in clusters.LISTS},
        "clusters": portraits,
        "cases": [clusters.comparison_of(store, member, other) for member, other in compared if other],
        "entities": [
            {"hit": clusters.summary_of(store, member), **_searched(store, member.entity)}
            for member in members
        ],
        "left_out": f"It holds {len(members):,} of the {total:,} records. The doubtful clusters come first.",
    }


def _of_links(store: Store) -> dict[str, Any]:
    """Questions and answers come first, then the pairs nearest the threshold, then unlinked entities."""
    ranked = store.rows(_PAIRS_BY_INTEREST, store.fact("threshold"))
    pairs = list(dict.fromkeys(row[:2] for row in ranked))[:MAX_PAIRS]
    numbers = [*(end for pair in pairs for end in pair), *store.column(_ENTITIES_BY_INTEREST, MAX_ENTITIES)]
    entities = list(map(store.entity, list(dict.fromkeys(numbers))[:MAX_ENTITIES]))
    return {
        "lists": {
            name: {"items": items(store, name, 0, MAX_LISTED), "length": length(store, name)}
            for name in LISTS
        },
        "cases": [case_of(store, store.entity(left), store.entity(right)) for left, right in pairs],
        "entities": [
            {
                "hit": hit(store, entity),
                "profile": profile_of(store, entity),
                **_searched(store, entity),
            }
            for entity in entities
        ],
        "left_out": _left_out(store, pairs, sum(entity.is_present for entity in entities)),
    }


def _searched(store: Store, entity: Entity) -> dict[str, str]:
    """Its words as the server's search has them."""
    name, text = (store.rows("SELECT name, text FROM search WHERE number = ?", entity.number) or [("", "")])[
        0
    ]
    return {"name": name, "text": text}


def _left_out(store: Store, pairs: Sequence[tuple[int, int]], entities: int) -> str:
    links = set(store.rows("SELECT left, right FROM accepted"))
    all_entities = store.value("SELECT count(*) FROM entities WHERE is_present")
    return (
        f"It holds {entities:,} of the {all_entities:,} entities, and the evidence on "
        f"{len(links.intersection(pairs)):,} of the {len(links):,} links. The most doubtful come first, and "
        "the evidence on unlikely pairs is left out."
    )
