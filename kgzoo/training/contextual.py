"""Training in which seeds are both context and objective: Algorithm 1 of CAECGAT."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.layers import draws
from kgzoo.layers.cross_graph_embedding import CrossGraphEmbedding
from kgzoo.layers.precision import widened
from kgzoo.layers.stored import stored
from kgzoo.matching.ranks import rank
from kgzoo.training.aligner import Aligner


@keras.saving.register_keras_serializable("kgzoo")
class ContextualAligner(Aligner):
    """Hides each step's objective links, and the `held_out` ones, from a `CrossGraphEmbedding`.

    Outside training every seed is context.
    """

    encoder: CrossGraphEmbedding

    def __init__(self, *args: Any, held_out: np.ndarray, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.held_out, self._held_out = held_out, stored(held_out)

    def loss_blocks(
        self, links: tf.Tensor, seed: tf.Tensor, training: bool
    ) -> tuple[list[tf.Tensor], tf.Tensor]:
        for_encoder, for_loss = draws.split(seed)
        hidden = tf.concat([links, tf.cast(self._held_out.read(), tf.int64)], 0)
        return self.encoder.blocks(training, hidden=hidden, seed=for_encoder if training else None), for_loss

    def hidden_vectors(self) -> tf.Tensor:
        """All entities' [N, d] vectors while the held-out links are hidden."""
        (vectors,) = self.encoder.blocks(hidden=self._held_out.read())
        return widened(vectors)

    def held_out_mrr(self, candidates: np.ndarray) -> float:
        """How well the held-out links are found among the right `candidates`, while they are hidden."""
        with self.kernels():
            vectors = self.hidden_vectors()
        pools = (np.unique(self.held_out[:, 0]), np.union1d(candidates, self.held_out[:, 1]))
        return rank(
            ScoreMatrix(vectors.numpy(), pools, ScoreFormula.plain(self.metric, pools)),
            self.held_out,
        ).mrr()


class KeepBest(keras.callbacks.Callback):
    """Checks the held-out links `every` so many epochs, stops when they stall, and keeps the best weights.

    Unlike those of `keras.callbacks.EarlyStopping`, its `variables` go into checkpoints.
    """

    def __init__(
        self, weights: list[keras.Variable], candidates: np.ndarray, every: int, patience: int
    ) -> None:
        super().__init__()
        self.weights, self.candidates, self.every, self.patience = weights, candidates, every, patience
        self.best_mrr, self.best_epoch = tf.Variable(-1, dtype=tf.float64), tf.Variable(0, dtype=tf.int64)
        self.best_weights = [tf.Variable(weight.numpy()) for weight in weights]
        self.variables = [self.best_mrr, self.best_epoch, *self.best_weights]

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        if epoch == 0:  # Further training must not fall back to the weights of an earlier one.
            self.best_mrr.assign(-1)

    def on_epoch_end(self, epoch: int, logs: dict) -> None:
        is_last = epoch + 1 == self.params["epochs"]
        if ((epoch + 1) % self.every and not is_last) or not np.isfinite(logs["loss"]):
            return
        logs["held_out_mrr"] = mrr = self.model.held_out_mrr(self.candidates)
        if mrr > self.best_mrr:
            for kept, value in zip(self.variables, [mrr, epoch, *self.weights], strict=True):
                kept.assign(value)
        if is_last or epoch - self.best_epoch >= self.patience:
            self.model.stop_training = True
            for weight, best in zip(self.weights, self.best_weights, strict=True):
                weight.assign(best)
