"""IPTransE's network."""

import tensorflow as tf

from kgzoo.graph.walks import two_step_paths
from kgzoo.layers import draws
from kgzoo.layers.stored import stored
from kgzoo.layers.translation import translation_gaps
from kgzoo.training.aligner import Aligner
from kgzoo.training.bootstrapping import Matches
from kgzoo.training.losses import (
    Term,
    reads_no_links,
)
from kgzoo.training.shape_losses import some_columns, some_places
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import TRIPLES_PER_STEP, assemble
from kgzoo.zoo.models.bootea.network import bootstrapping
from kgzoo.zoo.models.iptranse.spec import IptranseSettings
from kgzoo.zoo.models.transe.network import shape_builder, sharing
from kgzoo.zoo.spec import Task


def build(task: Task, settings: IptranseSettings) -> Aligner:
    pair, matches = task.pair, Matches(task.pair)
    entities, relations, on_triples = shape_builder(pair, settings)
    paths, reliabilities = map(stored, two_step_paths(pair))

    def hinges(table: tf.Tensor, true: tf.Tensor, false: tf.Tensor) -> tf.Tensor:
        near, far = tf.split(translation_gaps(table, relations.unit(), tf.concat([true, false], 1), True), 2)
        return tf.nn.relu(settings.margin + near - far)

    @reads_no_links
    def on_paths(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """r₁ + r₂ is to lie nearer to r than to a random relation."""
        for_batch, for_wrong = draws.split(seed)
        chosen = some_places(paths.shape[0], TRIPLES_PER_STEP, for_batch)
        true = tf.transpose(paths.take(chosen))
        wrong = draws.integers([1, *chosen.shape], for_wrong, pair.relation_count)
        losses = hinges(relations.unit(), true, tf.concat([true[:2], wrong], 0))
        return tf.reduce_mean(reliabilities.take(chosen) * losses)

    @reads_no_links
    def on_matches(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """Soft alignment: the triples in which a match stands in, each weighed by its cosine."""
        for_batch, for_swap, for_corruption = draws.split(seed, 3)
        true, cosines = matches.swap(some_columns(on_triples.triples, TRIPLES_PER_STEP, for_batch), for_swap)
        return tf.reduce_mean(cosines * hinges(blocks[0], true, on_triples.corrupt(true, for_corruption)))

    terms: list[tuple[float, Term]] = [
        (1, on_triples),
        (settings.path_weight if paths.shape[0] else 0, on_paths),
        (settings.match_weight, on_matches),
    ]
    encoder, callbacks = sharing(pair, entities, relations), [bootstrapping(task, settings, matches)]
    return assemble(task, settings, encoder, WeightedLosses(terms, [matches]), callbacks=callbacks)
