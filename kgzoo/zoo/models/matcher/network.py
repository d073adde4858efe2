"""The matcher's network in Keras. `kgzoo.matching.network` runs the same weights without TensorFlow."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.matching.comparisons.registry import trained_features
from kgzoo.matching.measures import scales_of
from kgzoo.matching.network import GATE_PACE, GATE_RANGE, GUIDES, OUTPUT_SCALE, RATIO_SCALE

Tensors = Mapping[str, tf.Tensor]
STATE_WIDTH = 24
TASK_NOISE, TASK_DROPOUT = 0.2, 0.2
"""In training, so that no real task is known by its exact statistics."""
FIRST_WORTH = 3.0
"""The log-odds of a feature's whole value, before any training."""
SMALL_LOSS = 0.2
"""A task counts by the root of its loss, once that is larger than this."""
GATE_PENALTY, REST_PENALTY = 3e-3, 1e-5
"""On their squares. They keep gates near the usual ones, and the evidence in the parts that have a name."""


class Gates(keras.layers.Layer):
    """From [P, n] outputs to as many positive gates, each near a usual one that is learned."""

    def build(self, shape: tuple[int, ...]) -> None:
        gates = [
            *(FIRST_WORTH / np.abs(scales_of(trained_features()))).clip(max=FIRST_WORTH / 2),
            0.7,
            1.2,
        ]
        start = keras.initializers.Constant(np.log(gates) / OUTPUT_SCALE)
        self.usual = self.add_weight(shape[-1:], start, name="usual")

    def call(self, outputs: tf.Tensor) -> tf.Tensor:
        self.add_loss(GATE_PENALTY * tf.reduce_mean(tf.square(GATE_PACE * outputs)))
        return tf.exp(OUTPUT_SCALE * self.usual) * _factor(outputs)


class MatcherModel(keras.Model):
    """From a batch of P pairs of B tasks, which have C distinct outcomes in their fields, to their evidence.

    Its inputs are `outcomes` [C, D], `slots` [n, 2] with a pair and one of its outcomes,
    `points` [P, G], `rivals` [P, R], `tasks` [B, T] and `owners` [P], each pair's task. It returns [P, G + 3]
    log-odds: of each feature, of the fields for and against, and of the rest.
    """

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        dense = keras.layers.Dense
        self.field = [dense(64, "relu", name="field_1"), dense(48, "relu", name="field_2")]
        self.field_out = dense(
            2 + STATE_WIDTH, kernel_initializer=keras.initializers.RandomNormal(stddev=0.05), name="field_out"
        )
        self.task_noise = keras.layers.GaussianNoise(TASK_NOISE)
        self.task_dropout = keras.layers.Dropout(TASK_DROPOUT)
        self.task_1, self.task_out = (
            dense(24, "relu", name="task_1"),
            dense(96, kernel_initializer="zeros", name="task_out"),
        )
        self.pair_1, self.pair_2 = dense(96, name="pair_1"), dense(48, "relu", name="pair_2")
        # They start at zero, so a feature that training never meets has no say in the others' gates.
        self.features_in = dense(96, use_bias=False, kernel_initializer="zeros", name="features_in")
        self.pair_out = dense(len(trained_features()) + 3, kernel_initializer="zeros", name="pair_out")
        self.gates = Gates(name="gates")

    def call(self, inputs: Tensors, training: bool = False) -> tf.Tensor:
        out = self.field_out(self.field[1](self.field[0](inputs["outcomes"])))
        signs, is_stated, ratios = tf.split(inputs["outcomes"][:, :GUIDES], GUIDES, axis=1)
        learned, gates, states = tf.split(out, [1, 1, STATE_WIDTH], axis=1)
        learned = tf.where(signs == 0, learned, signs * _factor(learned) / 2)
        worth = learned + _factor(gates) * RATIO_SCALE / 2 * ratios
        states = is_stated * tf.nn.relu(tf.concat([worth, -worth, states], axis=1))
        slots, points = inputs["slots"], inputs["points"]
        shape = [tf.shape(points, tf.int64)[0], tf.shape(states, tf.int64)[0]]
        incidence = tf.sparse.SparseTensor(slots, tf.ones_like(slots[:, 0], tf.float32), shape)
        pooled = tf.sparse.sparse_dense_matmul(incidence, states)
        of_tasks = self.task_1(self.task_noise(inputs["tasks"], training=training))
        of_tasks = self.task_out(self.task_dropout(of_tasks, training=training))
        hidden = self.pair_1(tf.concat([inputs["rivals"], tf.math.log1p(pooled)], axis=1))
        hidden += self.features_in(points / scales_of(trained_features()))
        out = self.pair_out(self.pair_2(tf.nn.relu(hidden + tf.gather(of_tasks, inputs["owners"]))))
        weighed = self.gates(out[:, :-1]) * tf.concat([points, pooled[:, :1], -pooled[:, 1:2]], axis=1)
        return tf.concat([weighed, OUTPUT_SCALE * out[:, -1:]], axis=1)

    def compute_loss(
        self, x: Tensors, y: Tensors, y_pred: tf.Tensor, sample_weight: None = None, training: bool = True
    ) -> tf.Tensor:
        """A row takes its pair j with odds exp(zⱼ), or none with odds 1.

        `y` has each pair's `rows`, `offsets` and `is_same`, and each row's `weights` and `tasks`.
        """
        rows, weights, is_same = y["rows"], y["weights"], y["is_same"]
        log_odds = tf.reduce_sum(y_pred, axis=1) + y["offsets"]
        has_partner = tf.math.segment_max(is_same, rows) > 0
        everything = _log_sum(log_odds, rows, tf.zeros_like(weights))
        right = _log_sum(log_odds - 1e4 * (1 - is_same), rows, tf.where(has_partner, -1e4, 0.0))
        penalty = REST_PENALTY * tf.square(y_pred[:, -1])
        losses = tf.math.segment_sum(
            weights * (everything - right + tf.math.segment_mean(penalty, rows)), y["tasks"]
        )
        # Otherwise the tasks that nothing can solve would decide, and the easy ones never become right.
        return tf.reduce_mean(tf.sqrt(losses + SMALL_LOSS)) + tf.add_n(self.losses)

    def arrays(self) -> dict[str, np.ndarray]:
        """As `Member` takes them."""
        named = {name: weight.numpy() for name, weight in self._by_name().items()}
        return named | {"features": np.array(trained_features())}

    def load_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        """The model must have been called once."""
        for name, weight in self._by_name().items():
            weight.assign(arrays[name])

    def _by_name(self) -> dict[str, keras.Variable]:
        return {
            f"{layer.name}/{weight.name}": weight
            for layer in self.layers
            for weight in layer.trainable_weights
        }


def export(
    members: Sequence[Mapping[str, np.ndarray]], inputs: Mapping[str, np.ndarray], folder: Path
) -> None:
    """Write a SavedModel of the members' mean, which takes inputs like these, in any number."""
    models = [MatcherModel() for _ in members]
    for model, arrays in zip(models, members, strict=True):
        model(inputs)
        model.load_arrays(arrays)
    specs = {
        name: tf.TensorSpec((None, *array.shape[1:]), array.dtype, name) for name, array in inputs.items()
    }
    served = tf.Module()
    served.weights = [weight.value for model in models for weight in model.trainable_weights]
    served.serve = tf.function(
        lambda **tensors: {"log_odds": tf.reduce_mean([model(tensors) for model in models], 0)}
    )
    tf.saved_model.save(served, str(folder), served.serve.get_concrete_function(**specs))


def _factor(outputs: tf.Tensor) -> tf.Tensor:
    return tf.exp(GATE_RANGE * tf.tanh(GATE_PACE / GATE_RANGE * outputs))


def _log_sum(log_odds: tf.Tensor, rows: tf.Tensor, alone: tf.Tensor) -> tf.Tensor:
    """For each row, the log of its pairs' odds together with those of staying alone."""
    largest = tf.stop_gradient(tf.maximum(tf.math.segment_max(log_odds, rows), alone))
    sums = tf.math.segment_sum(tf.exp(log_odds - tf.gather(largest, rows)), rows)
    return largest + tf.math.log(sums + tf.exp(alone - largest))
