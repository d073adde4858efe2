"""Adam for tables with a row for every entity."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("kgzoo")
class FusedAdam(keras.optimizers.Adam):
    """Keras' Adam as one operation. On a CPU, its dozen passes over a table cost more than a whole loss."""

    def update_step(self, gradient: tf.Tensor, variable: Any, learning_rate: tf.Tensor) -> None:
        place, steps = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[place].value.handle,
            v=self._velocities[place].value.handle,
            beta1_power=self.beta_1**steps,
            beta2_power=self.beta_2**steps,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )
