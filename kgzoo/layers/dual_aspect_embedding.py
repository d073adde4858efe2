"""RREA's encoder: stacked reflection aggregates over an entity aspect and a relation aspect."""

from typing import Any, Literal, get_args

import keras
import numpy as np
import tensorflow as tf

from kgzoo.arrays import unique_rows
from kgzoo.errors import unknown
from kgzoo.layers.encoder import Encoder
from kgzoo.layers.graph_layer import row_means, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.reflection_aggregate import ReflectionAggregate

EntityInput = Literal["mean", "own"]
Messages = Literal["neighbour", "triple"]
RelationAspect = Literal["shared", "separate", "appended"]


@keras.saving.register_keras_serializable("kgzoo")
class DualAspectEmbedding(Encoder):
    """Entity vectors by Eq. 17 and 18 of Mao et al., CIKM 2020, on an [N, N, R] adjacency.

    The defaults follow the authors' release and give 2·(depth + 1)·width columns. The paper's text
    is `entity_input="own", messages="triple", relation_aspect="appended", initializer="he_normal"`.

    Args:
        adjacency: an [N, N, R] `tf.SparseTensor` of receiver, sender and relation.
        entity_input: layer 0 is the activated `mean` of an entity and its neighbours, or its `own` row.
        messages: one for each `triple`, or one for each `neighbour` through the mean of its relations.
        relation_aspect: the mean of the relations that an entity sends by is `appended` as it is,
            or passed through `shared` or `separate` aggregates. None leaves it out.
        width: the size of the entity and relation vectors.
        depth: the number of aggregates for each aspect.
        activation: that of every aggregate.
        initializer: how the vectors start.
        reflection: False leaves the messages unreflected.
        attend_to_states: False makes attention depend on the relation alone.

    Example:
        >>> encoder = DualAspectEmbedding(relational_adjacency(kgzoo.load_dataset()), width=4, depth=1)
        >>> encoder(np.array([0, 1, 2])).shape
        TensorShape([3, 16])
    """

    axes = ("receiver", "sender", "relation")

    def __init__(
        self,
        adjacency: tf.SparseTensor,
        width: int = 100,
        depth: int = 2,
        activation: str = "relu",
        initializer: str = "uniform",
        entity_input: EntityInput = "mean",
        messages: Messages = "neighbour",
        relation_aspect: RelationAspect | None = "shared",
        reflection: bool = True,
        attend_to_states: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(adjacency, **kwargs)
        for name, given, kind in (
            ("entity_input", entity_input, EntityInput),
            ("messages", messages, Messages),
            ("relation_aspect", relation_aspect or "shared", RelationAspect),
        ):
            if given not in get_args(kind):
                raise unknown(name, given, get_args(kind))
        self.width, self.depth, self.activation, self.initializer = width, depth, activation, initializer
        self.entity_input, self.messages, self.relation_aspect = entity_input, messages, relation_aspect
        self.reflection, self.attend_to_states = reflection, attend_to_states

        count, _, relations = self.sizes.tolist()
        self.entity_table = self.add_weight((count, width), initializer, name="entities")
        self.relation_table = self.add_weight((relations, width), initializer, name="relations")
        cells = self.edge_list()
        self.neighbour_mean, self.relation_mean = input_means(cells, count, relations)
        self.set_mean = None
        if messages == "neighbour":
            adjacency, sets = _merge_parallel_edges(cells, count, relations)
            self.set_mean = NeighbourSum(sets)
        self.aggregates = [
            ReflectionAggregate(adjacency, activation, reflection, attend_to_states)
            for _ in range(depth * (2 if relation_aspect == "separate" else 1))
        ]
        for aggregate in self.aggregates:
            aggregate.build((count, width))

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        activate = keras.activations.get(self.activation)
        entities, relations = (
            tf.convert_to_tensor(self.entity_table),
            tf.convert_to_tensor(self.relation_table),
        )
        normals = self.set_mean(relations, training=training) if self.set_mean else relations

        def stack(states: tf.Tensor, aggregates: list[ReflectionAggregate]) -> list[tf.Tensor]:
            layers = [states]
            for aggregate in aggregates:
                layers.append(aggregate(layers[-1], normals, training=training))
            return layers

        if self.entity_input == "mean":
            entities = activate(self.neighbour_mean(entities, training=training))
        blocks = stack(entities, self.aggregates[: self.depth])
        if self.relation_aspect is None:
            return blocks
        around = self.relation_mean(relations, training=training)
        if self.relation_aspect == "appended":
            return [*blocks, around]
        return blocks + stack(activate(around), self.aggregates[-self.depth :])

    def get_config(self) -> dict[str, Any]:
        names = ["width", "depth", "activation", "initializer", "entity_input", "messages"]
        names += ["relation_aspect", "reflection", "attend_to_states"]
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def input_means(cells: np.ndarray, count: int, relations: int) -> tuple[NeighbourSum, NeighbourSum]:
    """The mean over an entity and its neighbours, and the mean over the relations that it sends by."""
    (receivers, senders, kinds), own = cells.T, np.arange(count)
    neighbours = row_means(np.r_[receivers, own], np.r_[senders, own], (count, count))
    return NeighbourSum(neighbours), NeighbourSum(row_means(senders, kinds, (count, relations)))


def _merge_parallel_edges(
    cells: np.ndarray, count: int, relations: int
) -> tuple[tf.SparseTensor, tf.SparseTensor]:
    """One edge a neighbour, labelled by its set of relations, and the [sets, R] matrix of their means."""
    cells = unique_rows(cells)
    opens_pair = np.r_[True, (cells[1:, :2] != cells[:-1, :2]).any(1)]
    # A sum of random 64-bit keys identifies a set.
    keys = np.random.default_rng(0).integers(2**64, size=relations, dtype=np.uint64)
    distinct, sets = np.unique(
        np.add.reduceat(keys[cells[:, 2]], np.flatnonzero(opens_pair)), return_inverse=True
    )
    merged = sparse_ones(np.c_[cells[opens_pair, :2], sets], (count, count, len(distinct)))
    return merged, row_means(sets[np.cumsum(opens_pair) - 1], cells[:, 2], (len(distinct), relations))
