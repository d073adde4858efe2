"""TransEdge's network."""

from typing import Any

import keras
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Table, built, unit_rows
from kgzoo.layers.translation import edge_translation_gaps
from kgzoo.training.aligner import Aligner
from kgzoo.training.bootstrapping import Matches
from kgzoo.training.limit_loss import LimitLoss
from kgzoo.training.negatives import TruncatedNegatives
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.bootea.network import REFRESH_EVERY, bootstrapping, limit_arguments
from kgzoo.zoo.models.bootea.spec import LimitSettings
from kgzoo.zoo.models.transe.network import shared_relations, sharing
from kgzoo.zoo.spec import Task


class ProjectionLoss(LimitLoss):
    """The limit-based loss on TransEdge's gaps. Two layers give each entity its parts of the normal."""

    def __init__(self, pair: GraphPair, relations: Table, width: int, **kwargs: Any) -> None:
        super().__init__(pair, shared_relations(pair, relations), **kwargs)
        self.interaction = built(keras.layers.Dense(width, "tanh", kernel_initializer="orthogonal"), width)
        self.context = built(keras.layers.Dense(2 * width, bias_initializer="glorot_uniform"), width)

    def measure(self, entities: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        parts = self.context(unit_rows(self.interaction(entities)))
        return edge_translation_gaps(entities, parts, relations, triples)


def build(task: Task, settings: LimitSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities, relations = unit_table(pair.entity_count, width), unit_table(pair.relation_count, width)
    truncated, matches = TruncatedNegatives(pair, settings.truncation), Matches(pair)
    on_triples = ProjectionLoss(pair, relations, width, truncated=truncated, **limit_arguments(settings))
    match_weight = settings.match_weight if settings.match_every else 0
    objective = WeightedLosses([(1, on_triples), (match_weight, matches.distance_loss)], [matches])
    encoder, callbacks = sharing(pair, entities, relations), [bootstrapping(task, settings, matches)]
    return assemble(task, settings, encoder, objective, "cosine", truncated, REFRESH_EVERY, callbacks)
