"""Clusters against a reference: by pairs, and by B-cubed (Bagga and Baldwin, 1998)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kgzoo.arrays import components
from kgzoo.clustering.directory import Directory, report_strangers, with_bare_clusters
from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Grouping, Listed, read_grouping
from kgzoo.formats.graphs import GraphInput
from kgzoo.linking import scoring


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
        return scoring.score_links(found_links, true, partial, threshold, ignore_case, graphs)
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
    found, true, correct, skipped = (int((own - 1).sum() // 2) for own in (size, true_size, shared, unjudged))
    precision, recall = (float((shared / own)[is_judged].mean()) for own in (size, true_size))
    is_right, is_rated = 2 * (shared - 1) >= size - 1, is_judged & (size > 1)
    return {
        "precision": correct / max(1, found - skipped),
        "recall": correct / max(1, true),
        "f1": 2 * correct / max(1, found - skipped + true),
        "b_cubed_precision": precision,
        "b_cubed_recall": recall,
        "b_cubed_f1": 2 * precision * recall / (precision + recall),
        "calibration_error": scoring.calibration_error(probabilities[is_rated], is_right[is_rated]),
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
    pairs += [(own := numbered(row.id, row.source), firsts.setdefault(row.cluster, own)) for row in clusters]
    if not pairs:
        raise KgzooError(f"There is no link or cluster in {name}. It needs identifiers and their clusters.")
    count, ends = len(found) + len(strangers), np.array(pairs).T
    report_strangers([identifier for _, identifier in strangers], len(np.unique(ends)), name, directory)
    return components(ends, count), np.isin(np.arange(count), ends)
