"""A GNN layer's matrix W, under the constraints that the RREA paper compares."""

from typing import Any, Literal, get_args

import keras
import tensorflow as tf

from kgzoo.errors import unknown

Constraint = Literal["he", "orthogonal-start", "diagonal", "unit", "orthogonal"]


def orthogonality(matrix: tf.Tensor) -> tf.Tensor:
    """‖WᵀW − I‖², Eq. 8 of Mao et al., CIKM 2020."""
    return tf.reduce_sum(tf.square(tf.matmul(matrix, matrix, transpose_a=True) - tf.eye(matrix.shape[1])))


@keras.saving.register_keras_serializable("kgzoo")
class Transformation(keras.layers.Layer):
    """states·W, for [N, `width`] states and a square W.

    Args:
        width: the size of W.
        constraint: `he` and `orthogonal-start` say how an unconstrained W starts. `diagonal` starts as
            the identity, and `unit` stays so. `orthogonal` adds Eq. 8 to the layer's `losses`.

    Example:
        >>> Transformation(2, "diagonal")(tf.constant([[1.0, 2.0]])).numpy().tolist()
        [[1.0, 2.0]]
    """

    def __init__(self, width: int, constraint: Constraint, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if constraint not in get_args(Constraint):
            raise unknown("constraint", constraint, get_args(Constraint))
        self.width, self.constraint, self.built = width, constraint, True
        if constraint == "diagonal":
            self.kernel = self.add_weight((width,), "ones")
        elif constraint != "unit":
            start = "he_normal" if constraint == "he" else "orthogonal"
            penalty = orthogonality if constraint == "orthogonal" else None
            self.kernel = self.add_weight((width, width), start, regularizer=penalty)

    def call(self, states: tf.Tensor) -> tf.Tensor:
        if self.constraint == "unit":
            return states
        return states * self.kernel if self.constraint == "diagonal" else tf.matmul(states, self.kernel)

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width, "constraint": self.constraint}
