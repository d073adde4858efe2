"""Fit the features' priors on the development parts of the linking tasks and on invented traps.

Usage: KGZOO_DATA=FOLDER python benchmarks/priors.py [--languages]

--languages fits the features for text in two languages, on tasks of their own, and leaves the others be.
The result goes to benchmarks/results/priors.json, and from there by hand into the features.
"""

import sys
import tempfile
from collections.abc import Container, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import atlas
import linking_tasks as tasks
import numpy as np
import traps
from measure import record

from kgzoo.graph.pair import no_links
from kgzoo.linking.choice import ChosenModel
from kgzoo.linking.sources import Sources
from kgzoo.matching.assignment import overlap_log_odds
from kgzoo.matching.candidate_search import CandidateSearch
from kgzoo.matching.candidates import Candidates
from kgzoo.matching.comparisons.base import Feature
from kgzoo.matching.comparisons.meanings import TEXT_MEANING
from kgzoo.matching.comparisons.registry import Evidence, comparison_features, meanings_of, signal_features
from kgzoo.matching.comparisons.standing import BEYOND_SPELLING, MERE_SOUND, TWICE
from kgzoo.matching.fitting import NO_SPREAD, Prediction, Weights, examples_of, fit_matcher, points_given
from kgzoo.matching.folds import HeldOutFold
from kgzoo.matching.likelihood import Examples, maximise
from kgzoo.text.sentences import BEST_MODEL

ROWS = 150
"""A task counts as this many rows, times its share."""
MOST_PER_ROW = 5
"""A row of a tiny task counts no more than this."""
VARIED = ("abt_buy", "dblp_acm", "febrl4", "febrl4_sparse")
VARIANTS = 12
ATLAS_CUTS = ((20, 0.8), (600, 0.8), (600, 0.3))
"""How many things there are, and the share of them that each side lists."""
OF_LANGUAGES = {feature.name for feature in (*BEYOND_SPELLING, TEXT_MEANING, TWICE, MERE_SOUND)}
TRAP_DRAWS = 2
DEVELOPMENT_DRAW = 1
"""Thinned tasks are reported on draw 0."""
ALONE = ", alone"
TURNS = 6
STEP = 0.6
"""A turn goes this part of the way, since new priors change the rows."""
SPREAD = 3
"""Of the log-odds that a feature gives a usual pair that has it."""
LEAST = 0.02
"""Every feature keeps a little weight, so that ties are broken its way."""


class Sample(NamedTuple):
    name: str
    share: float
    candidates: Candidates
    links: np.ndarray
    entities: np.ndarray
    """The left entities that may be learned from."""


def development_tasks(scratch: Path) -> Iterator[tuple[str, float, tasks.Task]]:
    """Each one's name and share. amazon_google counts little, since its reference is incomplete."""
    for name in (*tasks.RECORDS, *tasks.OAEI, *tasks.CONFERENCE, *tasks.GRAPHS):
        if name != "amazon_google" + tasks.TENTH:
            share = 0.2 if name == "amazon_google" else 1 if name in (*tasks.CONFERENCE, *tasks.GRAPHS) else 2
            yield name, share, tasks.prepare(name, scratch, DEVELOPMENT_DRAW)
    for name in VARIED:
        for draw in range(VARIANTS):
            yield f"{name}, variant {draw}", 0.3, tasks.vary(name, scratch, draw)
    for kind in traps.SETTLED:
        for draw in range(TRAP_DRAWS):
            yield (
                f"{kind.__name__}, {draw}",
                2,
                tasks.Task(*traps.write(kind, scratch, draw), is_invented=True),
            )


def language_tasks(scratch: Path) -> Iterator[tuple[str, float, tasks.Task, str | None]]:
    """Each one's name, share and encoder. Those in one language show what an encoder must not spoil."""
    yield "ja_en, no seeds", 6, tasks.prepare("ja_en, no seeds", scratch), None
    for draw, (language, kind) in enumerate(product(atlas.DEVELOPMENT, atlas.KINDS)):
        for (size, kept), encoder in product(ATLAS_CUTS, (None, BEST_MODEL)):
            name = f"{kind} in {language}, {kept} of {size}, encoder {encoder}"
            yield name, 1, atlas.write(kind, language, scratch, size, kept, draw), encoder
    for name in (*tasks.CONFERENCE[:3], "restaurants", "abt_buy" + tasks.TENTH):
        yield f"{name}, encoder {BEST_MODEL}", 2, tasks.prepare(name, scratch, DEVELOPMENT_DRAW), BEST_MODEL


def sample(name: str, share: float, task: tasks.Task, encoder: str | None = None) -> Sample:
    sources, posed = tasks.pose(task)
    evidence = Evidence(pair := posed.pair, with_text=True, meanings=meanings_of(pair, encoder))
    model = ChosenModel(pair, evidence, sources.options)
    candidates, _ = CandidateSearch(posed, evidence).with_folds(model.embedder, seed=0)
    left, right = ({pair.entities[e].casefold(): e for e in side} for side in pair.sides)
    ends = ((left.get(a.casefold()), right.get(b.casefold())) for a, b in task.reference)
    links = np.array([link for link in ends if None not in link], int).reshape(-1, 2)
    judged = np.intersect1d(_judged(name, sources, candidates, links), candidates.pairs[0])
    others = np.array([e for e in judged if task.is_for_development(pair.entities[e])], int)
    return Sample(name, share, candidates, links, others)


def _judged(name: str, sources: Sources, candidates: Candidates, links: np.ndarray) -> np.ndarray:
    """The left entities of which the reference knows whether they have a partner."""
    entities = sources.numbers["left"]
    name = name.partition(", encoder")[0]
    if name in tasks.CONFERENCE:
        return entities[tasks.are_own_classes(sources)[entities]]
    if name in tasks.PARTIAL:
        best = candidates.pairs[:, candidates.found.beliefs > 0.1]
        return np.r_[links[:, 0], best[0, np.isin(best[1], links[:, 1])]]
    return entities


def blend(feature: Feature, lack_of_text: float, priors: dict[str, float]) -> list[float]:
    """The share of each of the priors in the feature's own."""
    name = feature.family or feature.name
    shares = {name: 1 - lack_of_text, name + ALONE: lack_of_text} if name + ALONE in priors else {name: 1}
    return [shares.get(prior, 0) for prior in priors]


def development_rows(sample: Sample, priors: dict[str, float]) -> list[Examples]:
    """The development rows, as the task is first predicted and once its matcher is fitted."""
    candidates, links, others = sample.candidates, sample.links, sample.entities
    features = list(points_given(candidates, no_links()))
    families = np.array([blend(feature, candidates.lack_of_text, priors) for feature in features])
    own = dict(zip(features, families @ list(priors.values()), strict=True))
    fold = HeldOutFold(
        candidates, links[np.isin(links[:, 0], others)], no_links(), np.setdiff1d(others, links), None
    )
    true_overlap = overlap_log_odds(len(links), *candidates.sizes, one_to_one=True)
    count = min(MOST_PER_ROW, ROWS / max(1, len(others))) * sample.share

    def examples(prediction: Prediction, weights: Weights) -> Examples:
        rows = examples_of(fold, prediction, features)
        # Halfway to the true overlap, so that the fit neither relies on the estimate nor swings with it.
        shift = (true_overlap - prediction.overlap) / 2 * (1 - candidates.lack_of_text)
        shift += rows.inputs @ [weights[f] - own[f] for f in features]
        return rows._replace(
            inputs=rows.inputs @ families, offsets=rows.offsets + shift, counts=count * rows.counts
        )

    matcher = fit_matcher(candidates, [], {feature.key: weight for feature, weight in own.items()})
    fitted = {feature: matcher.weights[feature.key] for feature in features}
    stages = (candidates.first_links, own), (matcher.fitted_on, fitted)
    return [
        examples(Prediction.of(candidates, points_given(candidates, links), weights), weights)
        for links, weights in stages
    ]


def improve(samples: list[Sample], priors: dict[str, float], free: Container[str]) -> dict[str, float]:
    """One turn of the fit, in which the priors that are not `free` stay."""
    rows = Examples.joined([examples for sample in samples for examples in development_rows(sample, priors)])
    usual = np.sqrt((rows.inputs**2).sum(0) / (rows.inputs != 0).sum(0).clip(1))
    is_seen, old = (usual > 0) & [name in free for name in priors], np.array(list(priors.values()))
    spreads = np.where(is_seen, SPREAD / usual.clip(1e-6), NO_SPREAD)
    # A signal's points were fitted as log-odds once already.
    signals = {feature.name for feature in signal_features()}
    most = np.array([1 if name.removesuffix(ALONE) in signals else np.inf for name in priors])
    new = maximise(rows, np.where(is_seen, LEAST, old), spreads, np.full(len(old), LEAST), most)
    return dict(zip(priors, (old + STEP * (new - old)).round(2).tolist(), strict=True))


def current() -> dict[str, float]:
    features = [feature for feature in (*signal_features(), *comparison_features()) if feature.prior]
    alone = {f.name + ALONE: f.prior_alone for f in features if f.prior_alone is not None}
    return {feature.name: feature.prior for feature in features} | alone


if __name__ == "__main__":
    priors, for_languages = current(), "--languages" in sys.argv
    free = OF_LANGUAGES if for_languages else priors.keys() - OF_LANGUAGES
    with tempfile.TemporaryDirectory() as folder:
        given = (language_tasks if for_languages else development_tasks)(Path(folder))
        samples = [sample(*task) for task in given]
    for _ in range(TURNS):
        priors = improve(samples, priors, free)
        print(fitted := {name: priors[name] for name in sorted(free)}, flush=True)
    record(
        "priors",
        "languages" if for_languages else "priors",
        {"priors": fitted, "tasks": [sample.name for sample in samples]},
    )
