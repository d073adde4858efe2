"""The base of layers that give every entity a vector."""

from collections.abc import Sequence

import tensorflow as tf

from kgzoo.layers.graph_layer import GraphLayer


def gather_rows(blocks: Sequence[tf.Tensor], entities: tf.Tensor) -> tf.Tensor:
    """Rows of the blocks' concatenation, without concatenating the rest."""
    return tf.concat([tf.gather(block, entities) for block in blocks], axis=-1)


class Encoder(GraphLayer):
    """The base of a layer that gives every entity a vector. A subclass has weights and defines `blocks`.

    It is used like `keras.layers.Embedding`: entity numbers [...] in, vectors [..., D] out.

    Args:
        adjacency: an [N, N] `tf.SparseTensor`, which tells it the number of entities.

    Example:
        >>> class Free(Encoder):
        ...     def __init__(self, adjacency):
        ...         super().__init__(adjacency)
        ...         self.table = self.add_weight(shape=(adjacency.shape[0], 4))
        ...     def blocks(self, training=False):
        ...         return [tf.convert_to_tensor(self.table)]
        >>> Free(kgzoo.layers.neighbour_adjacency(kgzoo.load_dataset()))(np.array([0, 1])).shape
        TensorShape([2, 4])
    """

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        """All entities' vectors as [N, d] blocks of columns."""
        raise NotImplementedError

    def training_blocks(self, seed: tf.Tensor) -> list[tf.Tensor]:
        """The blocks of a training step, with a stateless seed for any dropout between layers."""
        return self.blocks(training=True)

    def validation_blocks(self) -> list[tf.Tensor]:
        """The blocks on which `evaluate` computes the loss."""
        return self.blocks(training=False)

    def build(self, entities_shape: tuple) -> None:
        """Encoders make their weights when they are constructed, since the graph fixes every shape."""

    def call(self, entities: tf.Tensor, training: bool = False) -> tf.Tensor:
        return gather_rows(self.blocks(training), tf.cast(entities, tf.int64))
