"""Fit each feature's `prior_within` on the development parts of the clustering tasks and on invented ones.

Usage: KGZOO_DATA=FOLDER python benchmarks/cluster_priors.py

The result goes to benchmarks/results/priors.json, and from there by hand into the features.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cluster_tasks as tasks
import customers
import numpy as np
import traps
from cluster_tasks import AS_ONE, LEFT_ALONE, RIGHT_ALONE, Task
from measure import record

from kgzoo.linking.clusters import Clusters
from kgzoo.linking.options import Options
from kgzoo.linking.sources import Sources
from kgzoo.matching.clustering import Clustered, ClusterRounds
from kgzoo.matching.comparisons.base import Values
from kgzoo.matching.comparisons.fields import MISSING
from kgzoo.matching.comparisons.names import SAME
from kgzoo.matching.comparisons.registry import comparison_features, signal_features
from kgzoo.matching.fitting import NO_SPREAD
from kgzoo.matching.likelihood import ASKED, Examples, maximise
from kgzoo.matching.partition import repetition_log_odds

ROWS = 300
"""A task counts as this many entities, times its share."""
MOST_PER_ROW = 8
"""An entity of a tiny task counts no more than this."""
WHOLE = {
    "cora": 1,
    **{name + AS_ONE: 2 for name in ("abt_buy", "dblp_acm", "geo")},
    "febrl4" + AS_ONE: 10,
    **{name + AS_ONE: 1 for name in ("febrl4_sparse", "restaurants", "person1", "anatomy")},
    **{name + LEFT_ALONE: 4 for name in ("abt_buy", "dblp_acm", "anatomy", "cmt-edas", "geo")},
    **{name + RIGHT_ALONE: 4 for name in ("abt_buy", "cmt-edas")},
}
THINNED = ("cora", *(name + AS_ONE for name in ("abt_buy", "dblp_acm", "febrl4", "geo")))
CUTS = ((3, 0.5), (6, 0.3), (15, 0.2), (15, 0.8), (60, 0), (60, 0.4), (300, 0.05), (300, 0.5), (1000, 0.2))
"""How many things there are, and the share of them that keeps its duplicates."""
FEW_COLUMNS = (
    ("given_name", "surname"),
    ("given_name", "surname", "suburb"),
    ("given_name", "surname", "date_of_birth", "state"),
)
FEATURES = [
    feature
    for feature in (
        *signal_features(),
        *comparison_features(),
    )
    if not feature.compares_rivals and feature not in (SAME, MISSING)
]
"""The others would hold it against a pair that it has a third duplicate, or would confirm themselves."""
TURNS = 3
SPREAD = 3
"""Of the log-odds that a feature gives a usual pair that has it."""


class Sample(NamedTuple):
    name: str
    share: float
    clustering: ClusterRounds
    truth: np.ndarray
    """[N] Each entity's true cluster."""
    is_taught: np.ndarray
    """[N] marks on the entities whose pairs may be learned from."""


def development_tasks() -> Iterator[tuple[str, float, Callable[[Path], Task], bool]]:
    """Each one's name, share and maker, and whether all of it is for development."""
    for name, share in WHOLE.items():
        yield name, share, partial(tasks.prepare, name), False
    for name in THINNED:
        for draw, (things, repeated) in enumerate(CUTS):

            def make(scratch: Path, name: str = name, cut: tuple = (things, repeated, draw)) -> Task:
                return tasks.thinned(tasks.prepare(name, scratch), scratch, *cut)

            yield f"{name}, {things} things, {repeated} repeated", 0.3, make, True
    for kind in traps.SETTLED:
        yield kind.__name__, 3, partial(tasks.trap, kind, AS_ONE), True
    for columns in FEW_COLUMNS:
        yield f"people by {', '.join(columns)}", 1, partial(tasks.invented, 4_000, 1, columns=columns), True
    kinds = customers.Customers.person_like, customers.Customers.firm_like
    for draw, (kind, cut, _) in enumerate(product(kinds, CUTS + 3 * CUTS[:4], range(2)), 1):
        rows = customers.invent(kind, *cut, draw)
        yield f"{kind.__name__}, {cut}, {draw}", 0.6, partial(tasks.of_rows, rows), True
    for size in (40, 600):
        yield f"{size} colleagues", 2, partial(tasks.colleagues, size, draw=1), True


def sample(name: str, share: float, make: Callable[[Path], Task], is_whole: bool) -> Sample:
    with tempfile.TemporaryDirectory() as scratch:
        task = make(Path(scratch))
        sources = Sources.read({"source": task.sources[0]}, Options(Clusters.kind), {})
    (resolver := Clusters(sources)).settle([])
    known = {entity.casefold(): cluster for entity, cluster in task.truth.items()}
    entities = [entity.casefold() for _, entity in sources.keys]
    clusters = [known.get(entity, entity) for entity in entities]
    is_taught = np.array([is_whole or tasks.is_for_development(cluster) for cluster in clusters])
    is_taught &= [entity in known or not task.is_partial for entity in entities]
    truth = np.unique(clusters, return_inverse=True)[1]
    return Sample(name, share, resolver.rounds(), truth, is_taught)


def examples_of(sample: Sample, priors: dict[str, float]) -> list[Examples]:
    """The pairs of the first and of the last round, as clustering goes under these priors."""
    sample.clustering.weight_within = lambda feature: priors.get(feature.family or feature.name, 0)
    first, *_, last = sample.clustering.rounds(threshold=0.5)
    return [examples(sample, own, priors) for own in (first, last)]


def inputs_of(points: Values, priors: dict[str, float]) -> np.ndarray:
    families = [[name == (feature.family or feature.name) for name in priors] for feature in points]
    return np.array(list(points.values())).T @ np.array(families, np.float32)


def examples(sample: Sample, clustered: Clustered, priors: dict[str, float]) -> Examples:
    """A row is one pair. The pairs within a member's cluster count as one together."""
    pairs, size = clustered.weighed.pairs, len(sample.truth)
    is_same = np.equal(*sample.truth[pairs])
    twins = np.bincount(pairs[:, is_same].ravel(), minlength=size).clip(1)
    counts = (sample.is_taught[pairs] / np.sqrt(twins[pairs].prod(0))).mean(0)
    counts *= sample.share * min(MOST_PER_ROW, ROWS / max(1, sample.is_taught.sum()))
    # Halfway to the true share of duplicates, so that the fit neither relies on the estimate nor swings.
    true = repetition_log_odds(np.array(size - len(np.unique(sample.truth))), np.array(size))
    offset = (true + clustered.partition.odds.repetition[0]) / 2
    kept, rows = counts > 0, np.arange((counts > 0).sum())
    inputs = inputs_of(clustered.points, priors)[kept]
    return Examples(
        inputs, rows * 0 + offset, rows, is_same[kept], ~is_same[kept], rows * 0 + ASKED, counts[kept]
    )


def improve(taught: list[Examples], priors: dict[str, float]) -> dict[str, float]:
    rows = Examples.joined(taught)
    usual = np.sqrt((rows.inputs**2).sum(0) / (rows.inputs != 0).sum(0).clip(1))
    spreads, nothing = np.where(usual > 0, SPREAD / usual.clip(1e-6), NO_SPREAD), np.zeros(len(priors))
    return dict(
        zip(
            priors, maximise(rows, nothing, spreads, nothing, nothing + np.inf).round(2).tolist(), strict=True
        )
    )


if __name__ == "__main__":
    priors = {feature.name: feature.prior_in_one_source() for feature in FEATURES}
    samples, taught = [sample(*task) for task in development_tasks()], []
    for _ in range(TURNS):
        # New priors change the rows, so the earlier turns' rows stay in, and steady the fit.
        taught += [own for sample in samples for own in examples_of(sample, priors)]
        priors = improve(taught, priors)
        print(priors, flush=True)
    record("priors", "within", {"priors": priors, "tasks": [sample.name for sample in samples]})
