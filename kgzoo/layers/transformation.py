"""A GNN layer's matrix W, under the constraints that the RREA paper compares."""

from typing import Any, Literal, get_args

import keras
import tensorflow as tf

from kgzoo.errors import unknown

Constraint = Literal["he", "glorot", "orthogonal-start", "diagonal", "unit", "orthogonal"]
UNCONSTRAINED = {"he": "he_normal", "glorot": "glorot_uniform", "orthogonal-start": "orthogonal"}
"""Each with its Keras initializer."""


def orthogonality(matrix: tf.Tensor) -> tf.Tensor:
    """‖WᵀW − I‖², Eq. 8 of Mao et al., CIKM 2020."""
    return tf.reduce_sum(tf.square(tf.matmul(matrix, matrix, transpose_a=True) - tf.eye(matrix.shape[1])))


@keras.saving.register_keras_serializable("kgzoo")
class Transformation(keras.layers.Layer):
    """states·W, for [N, `width`] states.

    Args:
        width: the number of W's rows.
        constraint: `he`, `glorot` and `orthogonal-start` say how an unconstrained W starts. `diagonal`
            starts as the identity, and `unit` stays so. `orthogonal` adds Eq. 8 to the layer's `losses`.
        columns: those of an unconstrained W. By default, and under a constraint, W is square.

    Example:
        >>> Transformation(2, "diagonal")(tf.constant([[1.0, 2.0]])).numpy().tolist()
        [[1.0, 2.0]]
    """

    def __init__(self, width: int, constraint: Constraint, columns: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if constraint not in get_args(Constraint):
            raise unknown("constraint", constraint, get_args(Constraint))
        self.width, self.constraint, self.built = width, constraint, True
        self.columns = columns if columns and constraint in UNCONSTRAINED else width
        if constraint == "diagonal":
            self.kernel = self.add_weight((width,), "ones")
        elif constraint != "unit":
            start = UNCONSTRAINED.get(constraint, "orthogonal")
            penalty = orthogonality if constraint == "orthogonal" else None
            self.kernel = self.add_weight((width, self.columns), start, regularizer=penalty)

    def call(self, states: tf.Tensor) -> tf.Tensor:
        if self.constraint == "unit":
            return states
        return states * self.kernel if self.constraint == "diagonal" else tf.matmul(states, self.kernel)

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return (*states_shape[:-1], self.columns)

    def get_config(self) -> dict[str, Any]:
        config = {"width": self.width, "constraint": self.constraint, "columns": self.columns}
        return super().get_config() | config
