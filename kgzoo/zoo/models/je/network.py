"""JE's network."""

import tensorflow as tf

from kgzoo.layers.composed import Composed
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import link_mean
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble
from kgzoo.zoo.models.je.spec import JeSettings
from kgzoo.zoo.models.transe.network import shape_builder
from kgzoo.zoo.spec import Task


def build(task: Task, settings: JeSettings) -> Aligner:
    entities, relations, on_triples = shape_builder(task.pair, settings)
    encoder = Composed(task.pair.entity_count, [entities, relations], lambda _: [entities.unit()])
    return assemble(
        task, settings, encoder, WeightedLosses([(1, on_triples), (settings.link_weight, _on_links)])
    )


def _on_links(
    blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor, sample_weight: tf.Tensor | None = None
) -> tf.Tensor:
    left, right = tf.unstack(tf.gather(blocks[0], links), axis=1)
    return link_mean(tf.reduce_sum(tf.square(left - right), 1), sample_weight)
