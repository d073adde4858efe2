"""The HTML report: a fixed page, and the alignment as JSON that the page shows as text."""

import json
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any

import numpy as np

from kgzoo.graph.graph import Side
from kgzoo.matching.findings import AlignedRelation
from kgzoo.review.explanation import Explanation

MAX_LINKS = 20_000
"""A browser opens a page with this many at once."""
MAX_RELATIONS = 500
"""The rest are too poorly attested to read."""
SHOWN = 5
"""Values, and neighbours, for each link."""
STEPS = 20
"""Bars of the histogram."""
FLOOR = 0.05
"""Pairs that are less probable are not worth a look."""


def format_report(
    summary: dict[str, Any],
    probabilities: np.ndarray,
    relations: Sequence[AlignedRelation],
    explained: Callable[[int], tuple[list[str], Explanation]],
    label: Callable[[Side, str], str],
) -> str:
    """`explained` gives the names and the evidence of a link, by its place in `probabilities`."""
    new = probabilities[probabilities < 1]
    rows = np.flatnonzero(probabilities >= min(FLOOR, summary["threshold"]))
    # Where not all fit, those nearest the threshold are the ones worth a look.
    listed = rows[np.argsort(np.abs(probabilities[rows] - summary["threshold"]), kind="stable")[:MAX_LINKS]]
    listed = listed[np.lexsort((-probabilities[listed], probabilities[listed] == 1))]
    content = {
        "summary": summary | {"conflicts": summary["conflicts"][:MAX_RELATIONS]},
        "conflictCount": len(summary["conflicts"]),
        "histogram": np.histogram(new, STEPS, (0, 1))[0].tolist(),
        "thresholds": [
            {"threshold": t, "links": len(kept), "precision": float(kept.mean())}
            for t in sorted({*(n / 10 for n in range(1, 10)), 0.95, 0.99, summary["threshold"]})
            if len(kept := new[new >= t])
        ],
        "relations": [relation._asdict() for relation in relations[:MAX_RELATIONS]],
        "omitted": len(rows) - len(listed),
        "links": [
            {
                "ends": [why.left, why.right],
                "names": names,
                "probability": why.probability,
                "linked": why.linked,
                "points": why.points,
                "values": [[text[:200] for text in value] for value in why.values[:SHOWN]],
                "neighbours": [[label("left", a), label("right", b)] for a, b in why.neighbours[:SHOWN]],
                "rivals": [[label("left", a), label("right", b), p] for a, b, p in why.rivals],
            }
            for names, why in map(explained, listed)
        ],
    }
    # With every "<" escaped, no text can end the script element that holds it.
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    return resources.files(__package__).joinpath("report.html").read_text("utf-8").replace("__DATA__", data)
