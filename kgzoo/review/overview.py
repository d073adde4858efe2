"""A store in figures: the counts, the curve of thresholds, and what corresponds to what."""

from pathlib import PurePath
from typing import Any

import numpy as np

from kgzoo.formats.table_writer import looks_like_formula
from kgzoo.graph.fields import NAME
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Side
from kgzoo.graph.titles import inverse_title, plain_title
from kgzoo.review import clusters, estimates, lists
from kgzoo.store import decisions
from kgzoo.store.store import LINKS, Store
from kgzoo.text.typed_values import Style

STEPS = 100
"""The curve has a point at each hundredth."""
ENOUGH_CHECKS = 30
"""Known links or answers. With fewer, the probabilities still rest on other data."""
UNCHECKED = (
    "These probabilities come from what kgzoo learned on other data, and few known links have checked them "
    "here. Take the expected figures as rough. Answers narrow them, and a random check measures them."
)
_ODD_IDENTIFIERS = "SELECT identifier FROM entities WHERE is_present AND identifier NOT GLOB '[0-9A-Za-z]*'"
NO_OVERLAP = "The two sources seem not to overlap."


def short_names(store: Store) -> dict[str, str]:
    """What to call each source. A folder is named only as far as it tells two sources apart."""
    paths = {side: PurePath(source).parts or (source,) for side, source in store.sources.items()}
    for depth in range(1, max(map(len, paths.values())) + 1):
        names = {side: "/".join(parts[-depth:]) for side, parts in paths.items()}
        if len(set(names.values())) == len(names):
            return names
    return {side: f"{parts[-1]} ({side})" for side, parts in paths.items()}


def progress(store: Store) -> dict[str, Any]:
    """What the page always shows. It is quick, however large the store."""
    is_of_links = store.kind == LINKS
    return {
        "sources": short_names(store),
        "generation": store.generation,
        "questions": lists.length(store, "questions") if is_of_links else clusters.length(store, "doubtful"),
        "answers": store.value("SELECT count(*) FROM answers WHERE answer != 'skip'"),
        "unlearned": len(decisions.unlearned(store)),
        "edited": len(store.rows(decisions.EDITED)),
        "last_change": store.fact("last_change"),
    }


def overview(store: Store) -> dict[str, Any]:
    caveats = []
    if gone := store.value("SELECT count(*) FROM answers WHERE is_dormant"):
        caveats.append(
            f"Answers about records that have gone: {gone:,}. They are kept, and hold if those return."
        )
    figures = _of_links(store) if store.kind == LINKS else _of_clusters(store)
    return figures | {
        "caveats": [*figures["caveats"], *caveats],
        "roles": _roles(store),
        "correspondences": _correspondences(store),
        "formula": next(filter(looks_like_formula, store.column(_ODD_IDENTIFIERS)), None),
    }


def _of_links(store: Store) -> dict[str, Any]:
    threshold = store.fact("threshold")
    left, right, probabilities = np.array(store.rows("SELECT * FROM pairings"), float).reshape(-1, 3).T
    new, is_linked = probabilities[probabilities < 1], probabilities >= threshold
    checks = store.fact("method").get("held_out", 0) + store.value(
        "SELECT count(*) FROM answers WHERE answer != 'skip'"
    )
    caveats = [UNCHECKED] if checks < ENOUGH_CHECKS else []
    if not store.fact("seem_to_overlap"):
        caveats.append(NO_OVERLAP)
    thresholds = sorted({*(step / STEPS for step in range(1, STEPS)), threshold})
    return {
        "caveats": caveats,
        "sides": [
            _side(store, side, ends[is_linked]) for side, ends in zip(SIDES, (left, right), strict=True)
        ],
        "given": len(probabilities) - len(new),
        "set_aside": lists.length(store, "set aside"),
        "threshold": threshold,
        "curve": estimates.curve(new, thresholds, estimates.likely_shifts(store)),
        "audit": estimates.audit_of(store),
    }


def _of_clusters(store: Store) -> dict[str, Any]:
    by_source = store.rows("SELECT source, count(*), count(DISTINCT cluster) FROM clusters GROUP BY source")
    sizes = store.column("SELECT count(*) FROM clusters GROUP BY cluster")
    names = short_names(store)
    return {
        "caveats": [],
        "sides": [
            {"source": names[source], "entities": count, "duplicates": count - things}
            for source, count, things in by_source
        ],
        "entities": sum(sizes),
        "clusters": len(sizes),
        "alone": sizes.count(1),
    }


def _roles(store: Store) -> list[tuple[str, str, str]]:
    """Each source's columns in their order, with what kgzoo took them to hold."""
    return [
        (name, title, Style.from_json(styles[predicate]).role.replace("-", " "))
        for side, name in short_names(store).items()
        if (styles := store.fact("graphs")[side]["styles"])
        for predicate, title in store.rows(
            "SELECT identifier, title FROM predicates WHERE side = ? ORDER BY number", side
        )
        if predicate in styles
    ]


def _side(store: Store, side: Side, linked: np.ndarray) -> dict[str, Any]:
    """Each entity is linked, unlinked, or not asked for."""
    query = "SELECT number FROM entities WHERE side = ? AND is_present AND is_wanted = ?"
    wanted, others = (np.array(store.column(query, side, is_wanted)) for is_wanted in (True, False))
    return {
        "source": short_names(store)[side],
        "entities": len(wanted) + len(others),
        "linked": len(np.unique(linked)),
        "unlinked": len(np.setdiff1d(wanted, linked)),
        "not_asked": len(np.setdiff1d(others, linked)),
    }


def _correspondences(store: Store) -> list[tuple[str, str, str]]:
    def title(side: Side, identifier: str) -> str:
        sides = [side] if store.kind == LINKS else store.sources
        found = (predicate.title for source in sides if (predicate := store.predicate(source, identifier)))
        return next(found, "name" if identifier == NAME else plain_title(identifier))

    found = [
        (title(LEFT, left), title(RIGHT, right), "values")
        for left, right, _ in store.fact("fields")
        if store.kind == LINKS or left != right
    ]
    for left, right, is_inverse, shared, _ in store.fact("relations"):
        theirs = inverse_title(title(RIGHT, right)) if is_inverse else title(RIGHT, right)
        found.append((title(LEFT, left), theirs, f"{shared:,} matching edges"))
    return found
