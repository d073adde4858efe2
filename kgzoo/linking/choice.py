"""Which model of the zoo is to give two graphs their vectors, if there is anything to go by."""

import logging

import numpy as np

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.errors import KgzooError, listed
from kgzoo.graph.pair import Entities, GraphPair
from kgzoo.linking.options import Options
from kgzoo.matching.candidate_search import MIN_SEEDS, Embedder
from kgzoo.matching.comparisons.registry import ENOUGH_TEXT, Evidence
from kgzoo.text.words import words
from kgzoo.zoo.device import warn_of_unused_gpu
from kgzoo.zoo.job import Job
from kgzoo.zoo.memory import count_parts
from kgzoo.zoo.models.concord import spec as concord
from kgzoo.zoo.registry import find_model
from kgzoo.zoo.spec import ModelSpec

logger = logging.getLogger(__name__)

MAX_TRAINED_ENTITIES = 300_000
"""Above this, training takes too long to be chosen unasked."""
NARROW_LABELS = {"width": 64}
"""For `concord-lite` on large graphs, where the usual vectors would take most of the memory."""


class ChosenModel:
    """The user's model with its settings, else the one that suits the graphs, for the `reason` given."""

    def __init__(self, pair: GraphPair, evidence: Evidence, options: Options) -> None:
        if not (evidence.coverage or len(pair.train)):
            _check_for_anything_to_go_by(pair)
        spec, self.reason = (
            (find_model(options.model), "you asked for it")
            if options.model
            else _suited(pair, evidence.coverage)
        )
        is_large = not options.model and spec is concord.LITE and is_approximate(pair.sides)
        # Where text finds the candidates that no neighbour proposes, vectors add none.
        self.needs_vectors = not is_large or evidence.lack_of_text > 0
        if spec.trains:
            warn_of_unused_gpu()
        settings, names = NARROW_LABELS if is_large else options.settings, None
        if spec.settings(spec.fastest_recipe, settings).reads_names():
            names = [graph.names.get(entity, [""])[0] for graph in pair.graphs for entity in graph.entities]
        self.job = Job.plan(
            spec,
            pair,
            recipe=spec.fastest_recipe,
            settings=settings,
            seed=options.seed,
            names=names,
            parts=options.parts,
            trusts_seeds=True,
        )
        self.embedder = Embedder(self._embed, spec.trains, starts_from_matches=spec is not concord.LITE)

    def _embed(self, seeds: np.ndarray, withheld: Entities) -> Embeddings:
        if not self.needs_vectors:
            return Embeddings(np.zeros((self.job.pair.entity_count, 0), np.float32))
        job = self.job.with_seeds(seeds, withheld)
        if job.settings.needs_seeds() and not len(seeds):
            raise KgzooError(f"{job.spec.name} needs seeds, and the text gave none. Give some with --seeds.")
        return job.embed(progress=logger.isEnabledFor(logging.INFO))


def check_memory(pair: GraphPair) -> None:
    """Whichever model is chosen needs at least what the lightest does."""
    count_parts(concord.LITE, concord.LiteSettings(), pair, None)


def _check_for_anything_to_go_by(pair: GraphPair) -> None:
    """Graphs that both have values, and no telling word in common, are a result: they have no link."""
    left, right = (
        {w for values in g.values.values() for _, text in values for w in words(text)} for g in pair.graphs
    )
    if left and right and all(graph.literals for graph in pair.graphs):
        if shared := sorted(left & right):
            logger.warning(
                "Warning: the words that the graphs share (%s) single out no pair.", listed(shared, 3)
            )
        else:
            logger.warning(
                "Warning: the graphs share no word. If they are in different languages, try --encoder."
            )
        return
    raise KgzooError(
        "There is nothing to go by: no seed links, and no names or values that single out a pair. Give some "
        "known pairs with --seeds, add labels or other literals to both graphs, or say with --values which "
        "predicates hold values."
    )


def _suited(pair: GraphPair, coverage: float) -> tuple[ModelSpec, str]:
    if coverage >= ENOUGH_TEXT or not len(pair.train):
        return (
            concord.LITE,
            f"{coverage:.0%} of one graph shares text with the other, which needs no training",
        )
    if len(pair.train) < MIN_SEEDS:
        return concord.LITE, "there is little shared text, and too few seeds to train on"
    if pair.entity_count > MAX_TRAINED_ENTITIES:
        return concord.LITE, "the graphs are large, and training (--model concord) would take long"
    return concord.FULL, "there are seeds but little shared text, so the structure must decide"
