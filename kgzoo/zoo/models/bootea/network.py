"""BootEA's network, and the parts of its training that TransEdge and IPTransE share."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.walks import shared_rows, swapped_triples
from kgzoo.layers import draws
from kgzoo.layers.composed import Composed
from kgzoo.layers.stored import stored
from kgzoo.layers.translation import translation_gaps
from kgzoo.training.aligner import Aligner
from kgzoo.training.bootstrapping import Bonus, Bootstrapping, Matches
from kgzoo.training.limit_loss import LimitLoss
from kgzoo.training.losses import (
    reads_no_links,
)
from kgzoo.training.negatives import TruncatedNegatives
from kgzoo.training.shape_losses import some_columns
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.bootea.spec import BooteaSettings, BootstrapSettings, LimitSettings
from kgzoo.zoo.spec import Task

REFRESH_EVERY = 25
"""Steps between two draws of the truncated negatives, which is about two passes over DBP15K."""


def limit_arguments(settings: LimitSettings) -> dict[str, Any]:
    limits = settings.true_limit, settings.false_limit
    return settings.model_dump(include={"batch_size", "negatives", "balance"}) | {"limits": limits}


def bootstrapping(
    task: Task, settings: BootstrapSettings, matches: Matches, bonus: Bonus | None = None
) -> Bootstrapping:
    every, first = settings.match_every, round(settings.preliminary_share * settings.epochs)
    epochs = range(first, sys.maxsize, every) if every else ()
    return Bootstrapping(matches, task.pools, epochs, settings.threshold, bonus)


def seed_bonus(pair: GraphPair, weight: float) -> Bonus:
    """`weight` for each seed that both ends of a pair point to."""
    heads, _, tails = pair.triples.T
    cells = heads, shared_rows(pair.train, pair.entity_count)[tails]
    points_to = sp.csr_array((np.ones(len(heads), bool), cells), (pair.entity_count,) * 2)
    return lambda pairs: weight * (points_to[pairs[:, 0]] * points_to[pairs[:, 1]]).sum(1)


class MatchesFirst(WeightedLosses):
    """The objective of a model that ranks its own matches, the first of its `parts`, above all others."""

    def with_pairs(self, embeddings: Embeddings) -> Embeddings:
        pairs = self.parts[0].numpy()
        return replace(embeddings, pairs=pairs, pair_scores=np.ones(len(pairs), np.float32))


def build(task: Task, settings: BooteaSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities, relations = unit_table(pair.entity_count, width), unit_table(pair.relation_count, width)
    truncated, matches = TruncatedNegatives(pair, settings.truncation), Matches(pair)
    on_triples = LimitLoss(
        pair,
        lambda _: relations.unit(),
        triples=swapped_triples(pair),
        truncated=truncated,
        **limit_arguments(settings),
    )

    own_triples = stored(pair.triples.T)

    @reads_no_links
    def on_matches(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """−log σ(−f) of the triples in which a match stands in."""
        for_batch, for_swap = draws.split(seed)
        triples, cosines = matches.swap(some_columns(own_triples, settings.batch_size, for_batch), for_swap)
        gaps = translation_gaps(blocks[0], relations.unit(), triples, squared=True)
        return tf.reduce_mean(tf.where(cosines != 0, tf.nn.softplus(gaps), 0.0))

    encoder = Composed(pair.entity_count, [entities, relations], lambda _: [entities.unit()])
    objective = MatchesFirst([(1, on_triples), (settings.match_weight, on_matches)], [matches])
    callbacks = [bootstrapping(task, settings, matches, seed_bonus(pair, settings.seed_bonus))]
    return assemble(task, settings, encoder, objective, "cosine", truncated, REFRESH_EVERY, callbacks)
