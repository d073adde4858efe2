"""Links or clusters against a reference: by pairs, and by B-cubed (Bagga and Baldwin, 1998)."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from kgzoo.arrays import components
from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Grouping, Listed, read_grouping
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import GraphInput, read_side
from kgzoo.formats.iris import identity
from kgzoo.formats.link_files import ScoredLink, read_links
from kgzoo.graph.graph import SIDES
from kgzoo.linking.identifiers import (
    Directory,
    Pair,
    advice,
    loose,
    report_strangers,
    resolve,
    swapped,
    with_bare_clusters,
)
from kgzoo.text.identifiers import last_part

logger = logging.getLogger(__name__)
BINS = 10


def score(
    links: Any,
    reference: Any,
    *,
    partial: bool = False,
    threshold: float = 0,
    ignore_case: bool = False,
    graphs: tuple[GraphInput, GraphInput] | None = None,
) -> dict[str, Any]:
    """The precision, recall, F1 and calibration error of links, or of the pairs within clusters.

    For clusters it also gives `b_cubed_precision`, `b_cubed_recall` and `b_cubed_f1`.

    Args:
        links: a file in any link format, or pairs with or without a probability. Or clusters: a file with
            the columns `id` and `cluster`, a `Clustering` or its members, or clusters by identifier.
        reference: the true links or clusters, likewise. Against clusters, an entity that it omits is alone.
        partial: judge a link only if one of its ends is in the reference.
        threshold: leave out the links, and set apart the members, that are less probable.
        ignore_case: compare identifiers whatever their case.
        graphs: for links, the two graphs, in which every identifier of the reference is then checked.

    Returns:
        `precision`, `recall`, `f1` and `calibration_error`, with the counts behind them.

    Example:
        >>> kgzoo.score([("a", "1"), ("b", "3")], [("a", "1"), ("b", "2"), ("c", "3")])["f1"]
        0.4
        >>> kgzoo.score({"a": 1, "b": 1, "c": 1}, {"a": 1, "b": 1, "c": 2})["f1"]
        0.5
    """
    (_, found, found_links), true = (
        read_grouping(links, "the links"),
        read_grouping(reference, "the reference"),
    )
    if not (found or true.clusters):
        return score_links(found_links, true, partial, threshold, ignore_case, graphs)
    if graphs or not found:
        raise KgzooError(
            "Clusters are scored against clusters or links, without --graphs, and links only against links. "
            "Give the file that kgzoo cluster wrote first, and then the reference."
        )
    if ignore_case:
        found = [row._replace(id=row.id.casefold()) for row in found]
    truth, is_listed = _truth(found, true, ignore_case)
    probabilities = np.array([row.probability for row in found] + [1] * (len(truth) - len(found)))
    labels = len(found) + np.arange(len(truth))
    is_kept = np.flatnonzero(probabilities[: len(found)] >= threshold)
    labels[is_kept] = np.unique([row.cluster for row in found], return_inverse=True)[1][is_kept]
    return measure(labels, truth, is_listed | (not partial), probabilities)


def measure(
    labels: np.ndarray, truth: np.ndarray, is_judged: np.ndarray, probabilities: np.ndarray
) -> dict[str, Any]:
    """From each of [N] entities' cluster and true cluster. A pair is judged if one of its ends is."""
    size, true_size = np.bincount(labels)[labels], np.bincount(truth)[truth]
    cells = np.unique(labels * len(truth) + truth, return_inverse=True)[1]
    shared = np.bincount(cells)[cells]
    unjudged = np.bincount(labels, ~is_judged)[labels][~is_judged]
    found, true, correct, skipped = (
        int((sizes - 1).sum() // 2) for sizes in (size, true_size, shared, unjudged)
    )
    precision, recall = (float((shared / sizes)[is_judged].mean()) for sizes in (size, true_size))
    is_right, is_rated = 2 * (shared - 1) >= size - 1, is_judged & (size > 1)
    return {
        "precision": correct / max(1, found - skipped),
        "recall": correct / max(1, true),
        "f1": 2 * correct / max(1, found - skipped + true),
        "b_cubed_precision": precision,
        "b_cubed_recall": recall,
        "b_cubed_f1": 2 * precision * recall / (precision + recall),
        "calibration_error": calibration_error(probabilities[is_rated], is_right[is_rated]),
        "links": found,
        "judged": found - skipped,
        "correct": correct,
        "reference": true,
    }


def _truth(found: Sequence[Listed], reference: Grouping, ignore_case: bool) -> tuple[np.ndarray, np.ndarray]:
    """The true clusters, and marks for those listed, of the `found` entities and then of any further ones."""
    number = {row[:2]: place for place, row in enumerate(found)}
    if len(number) < len(found):
        twice = next(row for place, row in enumerate(found) if number[row[:2]] != place)
        raise KgzooError(f"The clusters list {twice.id!r} twice. Keep one row, or add a column of sources.")
    directory, strangers = Directory(number), dict[tuple[str, str], int]()

    def numbered(identifier: str, source: str = "") -> int:
        key = directory.find(identifier.casefold() if ignore_case else identifier, source)
        return number[key] if key else strangers.setdefault((source, identifier), len(found) + len(strangers))

    name, clusters, links = with_bare_clusters(reference, directory)
    firsts: dict[str, int] = {}
    pairs = [(numbered(a), numbered(b)) for a, b, probability in links if probability]
    pairs += [
        (entity := numbered(row.id, row.source), firsts.setdefault(row.cluster, entity)) for row in clusters
    ]
    if not pairs:
        raise KgzooError(f"There is no link or cluster in {name}. It needs identifiers and their clusters.")
    count, ends = len(found) + len(strangers), np.array(pairs).T
    report_strangers([identifier for _, identifier in strangers], len(np.unique(ends)), name, directory)
    return components(ends, count), np.isin(np.arange(count), ends)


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
