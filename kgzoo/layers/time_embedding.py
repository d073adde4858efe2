"""Entity vectors from the times of their edges."""

from typing import Any

import keras
import tensorflow as tf

from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair, has_times
from kgzoo.graph.periods import Periods
from kgzoo.layers.encoder import Encoder
from kgzoo.layers.graph_layer import row_means
from kgzoo.layers.neighbour_sum import NeighbourSum


def time_adjacency(pair: GraphPair) -> tf.SparseTensor:
    """The [N, periods] matrix that averages over the periods in which an entity's edges start or end.

    A period is a year, a month or a day: the shortest that both graphs usually state.

    Args:
        pair: the two graphs, which must both have times.

    Returns:
        A `tf.SparseTensor`.

    Example:
        >>> left = kgzoo.Graph.from_triples("left", [], times=[("ada", "met", "charles", 18330605, 0)])
        >>> right = kgzoo.Graph.from_triples("right", [], times=[("p1", "knew", "p2", 18330000, 18520000)])
        >>> time_adjacency(kgzoo.GraphPair("mine", left, right)).shape
        TensorShape([4, 2])
    """
    if not has_times(pair):
        raise KgzooError(f"A graph of {pair.name} has no times. Give each triple a start and an end.")
    periods = Periods.of(pair)
    return row_means(periods.own, periods.period, (pair.entity_count, periods.period_count))


@keras.saving.register_keras_serializable("kgzoo")
class TimeEmbedding(Encoder):
    """The mean of the vectors of an entity's periods, or zero if it has none.

    Both graphs share the periods, so these vectors are aligned from the start.

    Args:
        adjacency: an [N, periods] `tf.SparseTensor`, such as that of `time_adjacency`.
        width: the size of the vectors.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 1], [2, 1]], [1.0, 1.0], (3, 2))
        >>> TimeEmbedding(adjacency, width=4)(np.array([0, 2])).shape
        TensorShape([2, 4])
    """

    axes = ("entity", "period")

    def __init__(self, adjacency: tf.SparseTensor, width: int = 100, **kwargs: Any) -> None:
        super().__init__(adjacency, **kwargs)
        self.width, self.mean = width, NeighbourSum(adjacency)
        self.table = self.add_weight((int(self.sizes[1]), width), "uniform", name="periods")

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        return [self.mean(tf.convert_to_tensor(self.table), training=training)]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "width": self.width}
