"""DGMC's graph network."""

from typing import Any

import keras
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Pass, built
from kgzoo.layers.graph_layer import row_means
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.precision import widened


class DirectedConvolutions(keras.layers.Layer):
    """h′ = ReLU(h·W₁ + b + mean over tails of h·W₂ + mean over heads of h·W₃), from [N, `inputs`] states.

    The [N, `width`] output is a linear map of the input and every layer's states, summed in 32 bits.
    """

    def __init__(self, pair: GraphPair, inputs: int, width: int, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        heads, _, tails = pair.triples.T
        shape, widths = (pair.entity_count,) * 2, [inputs] + [width] * depth
        self.means = [NeighbourSum(row_means(*ends, shape)) for ends in ((heads, tails), (tails, heads))]

        def dense(rows: int, use_bias: bool) -> keras.layers.Dense:
            return built(keras.layers.Dense(width, use_bias=use_bias), rows)

        self.own = [dense(rows, True) for rows in widths[:-1]]
        self.sent = [[dense(rows, False) for _ in self.means] for rows in widths[:-1]]
        self.outputs = [dense(rows, False) for rows in widths]
        self.built = True

    def spread(self, states: tf.Tensor, run: Pass, dropout: float = 0) -> tf.Tensor:
        total = widened(self.outputs[0](states))
        for own, sent, output in zip(self.own, self.sent, self.outputs[1:], strict=True):
            messages = (
                mean(send(states), training=run.training) for mean, send in zip(self.means, sent, strict=True)
            )
            states = run.drop(tf.nn.relu(sum(messages, own(states))), dropout)
            total += widened(output(states))
        return total
