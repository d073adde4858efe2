"""A convolution over a graph that gains edges as entities are matched."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.graph.arrays import unique_rows
from kgzoo.layers.graph_layer import sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum


class CopiedEdgeConvolution(keras.layers.Layer):
    """D^−½·(A + I + C)·D^−½·states, for [`count`, d] states and the [edges, 2] `ends` of A, both ways.

    C joins the partners of two linked neighbours, where A does not. With P the exchange of partners,
    C = P·A′·P for a part A′ of A, so new links change weights and no shape.
    """

    def __init__(self, ends: np.ndarray, count: int, links: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        cells = unique_rows(np.r_[ends, np.c_[np.arange(count), np.arange(count)]])
        self.neighbours = NeighbourSum(sparse_ones(cells, (count, count)))
        self.partner = self.add_weight((count,), "zeros", "int64", trainable=False, name="partner")
        self.is_copied = self.add_weight((len(cells),), "zeros", trainable=False, name="is_copied")
        self.scale = self.add_weight((count, 1), "zeros", trainable=False, name="scale")
        self.count, self.built = count, True
        self.link(links)

    def link(self, links: np.ndarray) -> None:
        """Copy edges through these [n, 2] links, in place of the earlier ones. An entity keeps one link."""
        cells, own = self.neighbours.edge_list(), np.arange(self.count)
        partner = own.copy()
        partner[links] = links[:, ::-1]
        partner = np.where(partner[partner] == own, partner, own)
        copies, as_number = partner[cells], [self.count, 1]
        is_copied = (copies != cells).all(1) & ~np.isin(copies @ as_number, cells @ as_number)
        degrees = np.bincount(np.r_[cells[:, 0], copies[is_copied, 0]])
        self.partner.assign(partner)
        self.is_copied.assign(is_copied.astype(np.float32))
        self.scale.assign(degrees[:, None] ** -0.5)

    def call(self, states: tf.Tensor, training: bool = False) -> tf.Tensor:
        partner, is_copied = tf.convert_to_tensor(self.partner), tf.convert_to_tensor(self.is_copied)
        states = states * self.scale
        by_copies = self.neighbours(tf.gather(states, partner), is_copied, training=training)
        return (self.neighbours(states, training=training) + tf.gather(by_copies, partner)) * self.scale
