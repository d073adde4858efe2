"""Precision, recall and F1 of links against a reference."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Grouping
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import GraphInput, read_side
from kgzoo.formats.iris import identity
from kgzoo.formats.link_files import ScoredLink, read_links
from kgzoo.graph.graph import SIDES
from kgzoo.linking.spelling import Pair, advice, loose, resolve, swapped
from kgzoo.text.identifiers import last_part

logger = logging.getLogger(__name__)
BINS = 10


def score_links(
    links: Sequence[ScoredLink],
    reference: Grouping,
    partial: bool,
    threshold: float,
    ignore_case: bool,
    graphs: tuple[GraphInput, GraphInput] | None,
) -> dict[str, Any]:
    """What `kgzoo.score` gives for links."""

    def fold(identifier: str) -> str:
        return identity(identifier).casefold() if ignore_case else identity(identifier)

    name = reference.name
    found = {
        (fold(a), fold(b)): p for a, b, p in sorted(read_links(links), key=lambda link: link.probability)
    }
    truth = list(dict.fromkeys((fold(a), fold(b)) for a, b, _ in read_links(reference.links)))
    if not truth:
        raise KgzooError(f"There is no link in {name}. It needs pairs of left and right identifiers.")
    if graphs:
        options = ReadOptions(entities={end for link in truth for end in link})
        known = [
            set(map(fold, read_side(g, side, options).graph.entities))
            for g, side in zip(graphs, SIDES, strict=True)
        ]
        resolve(truth, known, name)
    elif found:
        _check_spelling(list(found), truth, name)
    true, (left, right) = set(truth), map(set, zip(*truth, strict=True))
    kept = [link for link, probability in found.items() if probability >= threshold]
    judged = [(a, b) for a, b in kept if not partial or a in left or b in right]
    correct = np.array([link in true for link in judged], bool)
    return {
        "precision": float(correct.sum() / max(1, len(judged))),
        "recall": float(correct.sum() / len(true)),
        "f1": float(2 * correct.sum() / (len(judged) + len(true))),
        "calibration_error": calibration_error(np.array([found[link] for link in judged]), correct),
        "links": len(kept),
        "judged": len(judged),
        "correct": int(correct.sum()),
        "reference": len(true),
    }


def calibration_error(probabilities: np.ndarray, correct: np.ndarray) -> float | None:
    """The expected calibration error over ten equal bins. Seeds, at probability 1, are left out."""
    new = probabilities < 1
    if not new.any():
        return None
    gaps = np.bincount((probabilities[new] * BINS).astype(int), probabilities[new] - correct[new])
    return float(np.abs(gaps).sum() / new.sum())


def _check_spelling(found: Sequence[Pair], truth: Sequence[Pair], name: str) -> None:
    """Without the graphs, an entity is surely misspelt only if the links spell it nearly alike."""
    linked = [set(ends) for ends in zip(*found, strict=True)]
    straight, crossed = (sum(a in x and b in y for a, b in truth) for x, y in (linked, linked[::-1]))
    if crossed > straight:
        raise swapped(name)
    for side, ends, known in zip(SIDES, zip(*truth, strict=True), linked, strict=True):
        strangers = [end for end in ends if end not in known]
        none_known = len(strangers) == len(ends)
        simplify = (lambda text: loose(last_part(text)).lstrip("0")) if none_known else loose
        alike = set(map(simplify, known))
        misspelt = [end for end in strangers if simplify(end) in alike]
        if misspelt or none_known:
            example = (misspelt or strangers)[0]
            problem = (
                f"{len(strangers if none_known else misspelt):,} of {len(ends):,} {side} entities of "
                f"{name} are unknown to the links, such as {example!r}; {advice(example, known)}."
            )
            if example.casefold() in map(str.casefold, known):
                problem += " They differ in case only, which --ignore-case allows."
            if misspelt and none_known:
                raise KgzooError(problem)
            logger.warning("Warning: %s", problem)
