"""RSN's network."""

import keras
import numpy as np
import tensorflow as tf

from kgzoo.graph.walks import biased_walks
from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.models.rsn import RsnSettings
from kgzoo.models.spec import Task
from kgzoo.networks.baseline import assemble, glorot_table
from kgzoo.training.aligner import Aligner
from kgzoo.training.prediction import sampled_cross_entropy, standardised
from kgzoo.training.shape_losses import some_columns
from kgzoo.training.weighted_losses import WeightedLosses


def build(task: Task, settings: RsnSettings) -> Aligner:
    pair, width, steps = task.pair, settings.width, settings.steps
    walks = biased_walks(pair, steps, 1, settings.depth_bias, settings.cross_bias, task.seed).T.astype(
        np.int32
    )
    entities, entity_answers = (glorot_table(pair.entity_count, width) for _ in range(2))
    relations, relation_answers = (glorot_table(2 * pair.relation_count, width) for _ in range(2))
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

    def loss(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        for_batch, for_dropout, *for_negatives = tf.unstack(tf.random.split(seed, 4))
        batch = tf.cast(some_columns(walks, settings.batch_size, for_batch), tf.int64)
        heads, kinds, tails = (tf.reshape(part, [-1]) for part in (batch[:-1:2], batch[1::2], batch[2::2]))
        subjects, predicates = (
            standardised(tf.gather(blocks[0], heads)),
            standardised(tf.gather(relations.raw(), kinds)),
        )
        in_turn = zip(tf.split(subjects, steps), tf.split(predicates, steps), strict=True)
        outputs = recur([element for both in in_turn for element in both], Pass(True, for_dropout))
        # The skip of Eq. 3: a subject takes part directly in predicting its object.
        for_tails = from_state(tf.concat(outputs[1::2], 0)) + from_subject(subjects)
        tasks = (for_tails, entity_answers, tails), (tf.concat(outputs[::2], 0), relation_answers, kinds)
        return tf.add_n(
            [
                sampled_cross_entropy(
                    standardised(queries),
                    table.raw(),
                    answers,
                    range(table.vectors.shape[0]),
                    settings.negatives,
                    own,
                )
                for (queries, table, answers), own in zip(tasks, for_negatives, strict=True)
            ]
        )

    parts = [entity_answers, relations, relation_answers, *cells, from_state, from_subject]
    encoder = Composed(pair.entity_count, [entities], lambda _: [entities.raw()])
    return assemble(task, settings, encoder, WeightedLosses([(1, loss)], parts))
