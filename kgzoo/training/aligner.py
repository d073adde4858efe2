"""The Keras model that every trained zoo model is an instance of."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.errors import KgzooError
from kgzoo.layers.backend import fused_kernels, has_gpu
from kgzoo.layers.encoder import Encoder, gather_rows
from kgzoo.search.embeddings import Embeddings, Metric
from kgzoo.training.links import LinkTable


class NameChannel:
    """Fixed [N, d] name vectors that join a model's own, so that their cosine has `share` of the say."""

    def __init__(self, vectors: np.ndarray, share: float) -> None:
        # Not a Keras weight, since every checkpoint would repeat it.
        self.vectors, self.share = tf.Variable(share**0.5 * vectors, trainable=False), share

    def join(self, blocks: list[tf.Tensor]) -> list[tf.Tensor]:
        structure = (1 - self.share) ** 0.5 * tf.nn.l2_normalize(tf.concat(blocks, 1), 1)
        return [structure, tf.convert_to_tensor(self.vectors)]


class Aligner(keras.Model):
    """An encoder, a loss and the links to train on. Entity numbers [...] in, vectors [..., D] out.

    An epoch is one step on the whole graph. All its randomness comes from `seed` and the step's
    number, so a resumed run ends exactly as an unbroken one.

    Args:
        objective: maps the encoder's blocks, [B, 2] links and a stateless seed to the loss.
        batch_size: how many links a step draws.
        epochs: the recipe's length.
        names: joins the trained vectors in the output; the loss does not see it.
        schedule: the recipe's own callbacks, such as self-training.
    """

    def __init__(
        self,
        encoder: Encoder,
        objective: keras.layers.Layer,
        links: LinkTable,
        *,
        batch_size: int,
        epochs: int,
        seed: int,
        metric: Metric = "cosine",
        names: NameChannel | None = None,
        schedule: Sequence[keras.callbacks.Callback] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.encoder, self.objective, self.links = encoder, objective, links
        self.batch_size, self.epochs, self.seed, self.metric = batch_size, epochs, seed, metric
        self.names, self.schedule = names, tuple(schedule)
        self.built = True

    def call(self, entities: tf.Tensor, training: bool = False) -> tf.Tensor:
        return gather_rows(self.blocks(training), tf.cast(entities, tf.int64))

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        """All entities' final vectors as [N, d] blocks of columns."""
        blocks = self.encoder.blocks(training)
        return self.names.join(blocks) if self.names else blocks

    def step_loss(self, links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        blocks = self.encoder.training_blocks(tf.random.fold_in(seed, 1))
        return sum(self.encoder.losses, self.objective(blocks, links, seed))

    def train_step(self, data: tf.Tensor) -> dict[str, tf.Tensor]:
        step = tf.stack([tf.constant(self.seed, tf.int64), tf.cast(self.optimizer.iterations, tf.int64)])
        for_batch, for_loss = tf.unstack(tf.random.split(step, 2))
        links = (
            self.links.sample(self.batch_size, for_batch) if data.shape.rank == 0 else tf.cast(data, tf.int64)
        )
        with tf.GradientTape() as tape:
            loss = self.step_loss(links, for_loss)
        weights = self.trainable_weights
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        self.optimizer.apply([tf.convert_to_tensor(gradient) for gradient in gradients], weights)
        for metric in self.metrics:
            metric.update_state(loss)
        return self.get_metrics_result()

    def fit(self, x: np.ndarray | None = None, **kwargs: Any) -> keras.callbacks.History:
        """`keras.Model.fit` with the recipe's data, epochs and callbacks filled in.

        `x` may give other [n, 2] links to train on, for models that do not train on their own matches.
        """
        if x is not None:
            links = np.asarray(x)
            if (
                links.shape[1:] != (2,)
                or not len(links)
                or links.min() < 0
                or links.max() >= self.entity_count
            ):
                raise KgzooError(f"x must hold [n, 2] entity numbers below {self.entity_count}.")
            kwargs = {"batch_size": len(links), **kwargs}
        else:
            kwargs = {"steps_per_epoch": 1, "shuffle": False, **kwargs}
        kwargs["callbacks"] = [*self.schedule, *(kwargs.get("callbacks") or ())]
        data = tf.data.Dataset.from_tensors(0).repeat() if x is None else links
        with _sums_in_written_order():
            return super().fit(data, **{"epochs": self.epochs, **kwargs})

    @property
    def device(self) -> str:
        return "GPU" if has_gpu() else "CPU"

    @property
    def entity_count(self) -> int:
        return int(self.encoder.sizes[0])

    def embeddings(self) -> Embeddings:
        """All entities' vectors under the current weights."""
        with fused_kernels(not has_gpu()):
            vectors = tf.concat(self.blocks(), 1).numpy()
        if not np.isfinite(vectors).all():
            raise diverged("The embeddings are")
        return Embeddings(vectors, self.metric, self.names.vectors.shape[1] if self.names else 0)


@contextmanager
def _sums_in_written_order() -> Iterator[None]:
    """Grappler orders a sum's terms by name, and Keras' names depend on what was built before."""
    before = tf.config.optimizer.get_experimental_options().get("arithmetic_optimization")
    tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"arithmetic_optimization": before})


def diverged(subject: str) -> KgzooError:
    return KgzooError(f"{subject} NaN or infinite, so training stopped. Try a lower --set learning_rate=…")
