"""The base of layers that are tied to one sparse adjacency, and ways to make adjacencies."""

from typing import Any, Self

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.arrays import unique_rows
from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair
from kgzoo.layers.precision import widened
from kgzoo.layers.stored import stored


class GraphLayer(keras.layers.Layer):
    """Holds its adjacency, since Keras cannot export a model with sparse inputs."""

    axes: tuple[str, ...] = ("receiver", "sender")

    def __init__(self, adjacency: tf.SparseTensor, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(adjacency, tf.SparseTensor) or adjacency.shape.rank != len(self.axes):
            raise KgzooError(f"{type(self).__name__} needs a tf.SparseTensor indexed by {self.axes}.")
        cells, self.sizes = adjacency.indices.numpy(), adjacency.dense_shape.numpy()
        if ((cells < 0) | (cells >= self.sizes)).any():
            raise KgzooError(f"The adjacency has an index outside its shape {self.sizes.tolist()}.")
        self.edge_ends = [stored(column) for column in cells.T]
        self.edge_values = stored(adjacency.values.numpy().astype(np.float32))

    @property
    def ends(self) -> list[tf.Tensor]:
        """Each edge's index along each axis."""
        return [column.read() for column in self.edge_ends]

    def edge_list(self) -> np.ndarray:
        """The adjacency's [edges, axes] indices."""
        return np.stack([column.numpy() for column in self.edge_ends], 1, dtype=np.int64)

    def check_rows(self, table: tf.Tensor, axis: int) -> tf.Tensor:
        """Kernels do not check bounds, so a table must have one row for each index of `axis`."""
        return tf.ensure_shape(table, (self.sizes[axis], None))

    def get_config(self) -> dict[str, Any]:
        parts = {"indices": self.edge_list(), "values": self.edge_values.numpy(), "dense_shape": self.sizes}
        return {**super().get_config(), "adjacency": {key: part.tolist() for key, part in parts.items()}}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "adjacency": tf.SparseTensor(**config["adjacency"])})


def sparse_ones(cells: np.ndarray, shape: tuple[int, ...]) -> tf.SparseTensor:
    return tf.SparseTensor(cells, np.ones(len(cells), np.float32), shape)


def from_scipy(matrix: sp.coo_array) -> tf.SparseTensor:
    return tf.SparseTensor(np.stack(matrix.coords, 1).astype(np.int64), np.float32(matrix.data), matrix.shape)


def neighbour_adjacency(pair: GraphPair, self_loops: bool = True) -> tf.SparseTensor:
    """Both graphs as one undirected [N, N] tensor of ones.

    Args:
        pair: the two graphs.
        self_loops: count each entity among its own neighbours.

    Returns:
        A `tf.SparseTensor`.

    Example:
        >>> neighbour_adjacency(kgzoo.load_dataset()).shape
        TensorShape([600, 600])
    """
    loops = np.arange(pair.entity_count if self_loops else 0)
    return sparse_ones(unique_rows(np.r_[pair.edges[:, :2], np.c_[loops, loops]]), (pair.entity_count,) * 2)


def convolution_adjacency(pair: GraphPair) -> tf.SparseTensor:
    """A GCN's D^−½·A·D^−½, where A is `neighbour_adjacency` with its self-loops."""
    cells = neighbour_adjacency(pair).indices.numpy()
    scales = np.bincount(cells[:, 0]) ** -0.5
    return tf.SparseTensor(cells, scales[cells].prod(1).astype(np.float32), (pair.entity_count,) * 2)


def relational_adjacency(pair: GraphPair) -> tf.SparseTensor:
    """Both graphs as one [N, N, 2R] tensor of receiver, sender and relation, inverses included.

    Args:
        pair: the two graphs.

    Returns:
        A `tf.SparseTensor` of ones.

    Example:
        >>> relational_adjacency(kgzoo.load_dataset()).shape
        TensorShape([600, 600, 46])
    """
    return sparse_ones(pair.edges, (pair.entity_count, pair.entity_count, 2 * pair.relation_count))


def row_means(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> tf.SparseTensor:
    """The matrix that averages over each row's distinct columns."""
    cells = unique_rows(np.c_[rows, columns])
    return tf.SparseTensor(cells, (1 / np.bincount(cells[:, 0])[cells[:, 0]]).astype(np.float32), shape)


def segment_softmax(logits: tf.Tensor, segments: tf.Tensor, count: int) -> tf.Tensor:
    """Softmax within segments. `tf.sparse.softmax` has no GPU kernel and misplaces unsorted entries."""
    highest = tf.stop_gradient(tf.math.unsorted_segment_max(widened(logits), segments, count))
    weights = tf.exp(widened(logits) - tf.gather(highest, segments))
    shares = weights / tf.gather(tf.math.unsorted_segment_sum(weights, segments, count), segments)
    return tf.cast(shares, logits.dtype)
