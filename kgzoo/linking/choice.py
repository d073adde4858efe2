"""Which model is to link two graphs, if there is anything to go by."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.errors import KgzooError, listed
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons.registry import ENOUGH_TEXT, Evidence
from kgzoo.text.words import words
from kgzoo.zoo.models.concord import spec as concord
from kgzoo.zoo.registry import Model, find_model
from kgzoo.zoo.spec import ModelSpec

logger = logging.getLogger(__name__)

MIN_SEEDS = 40
"""A trial hides a quarter of them, and fewer than ten verdicts would fit nothing."""
MAX_TRAINED_ENTITIES = 300_000
"""Above this, training takes too long to be chosen unasked."""
NARROW_LABELS = {"width": 64}
"""For `concord-lite` on large graphs, where the usual vectors would take most of the memory."""


class Choice(NamedTuple):
    spec: ModelSpec
    settings: Mapping[str, Any]
    reason: str
    needs_vectors: bool = True


def choose(pair: GraphPair, evidence: Evidence, model: Model | None, settings: Mapping[str, Any]) -> Choice:
    """The user's `model` with its `settings`, else the one that suits the graphs."""
    if not (evidence.coverage or len(pair.train)):
        _check_for_anything_to_go_by(pair)
    if model:
        return Choice(find_model(model), settings, "you asked for it")
    spec, reason = _suited(pair, evidence.coverage)
    if spec is concord.LITE and is_approximate(pair.sides):
        # Where text finds the candidates that no neighbour proposes, vectors add none.
        return Choice(spec, NARROW_LABELS, reason, needs_vectors=evidence.lack_of_text > 0)
    return Choice(spec, {}, reason)


def _check_for_anything_to_go_by(pair: GraphPair) -> None:
    """Graphs that both have values, and no word in common, are a result: they have no link."""
    left, right = (
        {w for own in g.values.values() for _, text in own for w in words(text)} for g in pair.graphs
    )
    text = "no names or values that the graphs share"
    if shared := sorted(left & right):
        text = f"the words that the graphs share ({listed(shared, 3)}) single out no pair"
    elif left and right and all(graph.literals for graph in pair.graphs):
        logger.warning(
            "Warning: the graphs share no word. If they are in different languages, try --encoder."
        )
        return
    raise KgzooError(
        f"There is nothing to go by: no seed links, and {text}. Give some known pairs with --seeds, add "
        "labels or other literals to both graphs, or say with --values which predicates hold values."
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
