"""RSN's network."""

import keras
import tensorflow as tf

from kgzoo.graph.walks import biased_walks
from kgzoo.layers import draws
from kgzoo.layers.composed import Composed, Pass, Table, built
from kgzoo.layers.stored import stored
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    reads_no_links,
)
from kgzoo.training.prediction import noise_contrast, standardised
from kgzoo.training.shape_losses import some_columns
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble, glorot_table
from kgzoo.zoo.models.rsn.spec import RsnSettings
from kgzoo.zoo.spec import Task


def build(task: Task, settings: RsnSettings) -> Aligner:
    pair, width, steps = task.pair, settings.width, settings.steps
    biases = settings.depth_bias, settings.cross_bias
    walks = stored(biased_walks(pair, steps, 1, *biases, task.seed).T)
    entities, entity_answers = (glorot_table(pair.entity_count, width) for _ in range(2))
    relations, relation_answers = (glorot_table(2 * pair.relation_count, width) for _ in range(2))
    entity_biases, relation_biases = Table(pair.entity_count, 1, 0), Table(2 * pair.relation_count, 1, 0)
    cells = [built(keras.layers.LSTMCell(width, "linear"), width) for _ in range(settings.depth)]
    from_state, from_subject = (built(keras.layers.Dense(width, use_bias=False), width) for _ in range(2))

    def recur(inputs: list[tf.Tensor], run: Pass) -> list[tf.Tensor]:
        for cell in cells:
            state, outputs = [tf.zeros_like(inputs[0])] * 2, []
            for element in inputs:
                output, state = cell(element, state)
                outputs.append(run.drop(output, settings.dropout))
            inputs = outputs
        return inputs

    @reads_no_links
    def loss(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        for_batch, for_dropout, for_entities, for_relations = draws.split(seed, 4)
        batch = some_columns(walks, settings.batch_size, for_batch)
        heads, kinds, tails = (tf.reshape(part, [-1]) for part in (batch[:-1:2], batch[1::2], batch[2::2]))
        subjects, predicates = (
            standardised(tf.gather(blocks[0], heads)),
            standardised(tf.gather(relations.raw(), kinds)),
        )
        in_turn = zip(tf.split(subjects, steps), tf.split(predicates, steps), strict=True)
        outputs = recur([element for both in in_turn for element in both], Pass(True, for_dropout))
        # The skip of Eq. 3: a subject takes part directly in predicting its object.
        for_tails = from_state(tf.concat(outputs[1::2], 0)) + from_subject(subjects)
        for_tails, for_kinds = standardised(for_tails), standardised(tf.concat(outputs[::2], 0))
        on_tails = noise_contrast(
            for_tails, entity_answers.raw(), entity_biases.raw(), tails, settings.negatives, for_entities
        )
        on_kinds = noise_contrast(
            for_kinds, relation_answers.raw(), relation_biases.raw(), kinds, settings.negatives, for_relations
        )
        return on_tails + on_kinds

    answering = [entity_answers, entity_biases, relation_answers, relation_biases]
    parts = [*answering, relations, *cells, from_state, from_subject]
    encoder = Composed(pair.entity_count, [entities], lambda _: [entities.raw()])
    return assemble(task, settings, encoder, WeightedLosses([(1, loss)], parts))
