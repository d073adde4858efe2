"""A store in figures: the counts, the curve of thresholds, and what corresponds to what."""

from pathlib import PurePath
from typing import Any

import numpy as np

from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Side
from kgzoo.graph.titles import inverse_title, plain_title
from kgzoo.review.lists import length
from kgzoo.store import decisions
from kgzoo.store.store import Store

STEPS = 100
"""The curve has a point at each hundredth."""
METHOD = "The links were found by {model}, because {reason}. The probabilities are {calibration}."
UNCHECKED = (
    "No known link has checked these probabilities: they come from a matcher that was trained on other data. "
    "Take the expected figures as rough until you have answered some questions and let it learn."
)
NO_OVERLAP = "The two sources seem not to overlap."


def progress(store: Store) -> dict[str, Any]:
    """What the page always shows. It is quick, however large the store."""
    names = [PurePath(source).name or source for source in store.sources.values()]
    if names[0] == names[1]:
        names = [f"{source} ({side})" for side, source in store.sources.items()]
    return {
        "sources": dict(zip(SIDES, names, strict=True)),
        "questions": length(store, "questions"),
        "answers": store.value("SELECT count(*) FROM answers WHERE answer != 'skip'"),
        "unlearned": len(decisions.unlearned(store)),
        "last_change": store.fact("last_change"),
    }


def overview(store: Store) -> dict[str, Any]:
    method, threshold = store.fact("method"), store.fact("threshold")
    left, right, probabilities = np.array(store.rows("SELECT * FROM pairings"), float).reshape(-1, 3).T
    new, is_linked = probabilities[probabilities < 1], probabilities >= threshold
    # Otherwise it says how many seeds or answers were used.
    caveats = [UNCHECKED] if not any(map(str.isdigit, method["calibration"])) else []
    if not store.fact("seem_to_overlap"):
        caveats.append(NO_OVERLAP)
    if gone := store.value("SELECT count(*) FROM answers WHERE is_dormant"):
        caveats.append(
            f"Answers about records that have gone: {gone:,}. They are kept, and listed under Answers."
        )
    return {
        "method": METHOD.format_map(method),
        "caveats": caveats,
        "sides": [
            _side(store, side, ends[is_linked]) for side, ends in zip(SIDES, (left, right), strict=True)
        ],
        "given": len(probabilities) - len(new),
        "set_aside": length(store, "set aside"),
        "threshold": threshold,
        "curve": [_point(new, at) for at in sorted({*(step / STEPS for step in range(1, STEPS)), threshold})],
        "correspondences": _correspondences(store),
    }


def _side(store: Store, side: Side, linked: np.ndarray) -> dict[str, Any]:
    """Each entity is linked, unlinked, or not asked for."""
    query = "SELECT number FROM entities WHERE side = ? AND is_present AND is_wanted = ?"
    wanted, others = (np.array(store.column(query, side, is_wanted)) for is_wanted in (True, False))
    return {
        "source": store.sources[side],
        "entities": len(wanted) + len(others),
        "linked": len(np.unique(linked)),
        "unlinked": len(np.setdiff1d(wanted, linked)),
        "not_asked": len(np.setdiff1d(others, linked)),
    }


def _point(probabilities: np.ndarray, threshold: float) -> dict[str, float]:
    """The new links at a threshold, and how many are expected to be wrong and to be missed."""
    is_kept = probabilities >= threshold
    return {
        "threshold": threshold,
        "links": int(is_kept.sum()),
        "wrong": round(float((1 - probabilities[is_kept]).sum()), 1),
        "missed": round(float(probabilities[~is_kept].sum()), 1),
    }


def _correspondences(store: Store) -> list[tuple[str, str, str]]:
    def title(side: Side, identifier: str) -> str:
        predicate = store.predicate(side, identifier)
        return predicate.title if predicate else plain_title(identifier)

    found = [(title(LEFT, left), title(RIGHT, right), "values") for left, right, _ in store.fact("fields")]
    for left, right, is_inverse, shared, _ in store.fact("relations"):
        theirs = inverse_title(title(RIGHT, right)) if is_inverse else title(RIGHT, right)
        found.append((title(LEFT, left), theirs, f"{shared:,} matching edges"))
    return found
