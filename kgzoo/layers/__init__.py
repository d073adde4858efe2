"""Keras layers on `tf.sparse` adjacency, for kgzoo's models and for your own."""

from kgzoo.layers.attention_propagation import AttentionPropagation
from kgzoo.layers.backend import fused_kernels
from kgzoo.layers.cross_graph_gate import CrossGraphGate
from kgzoo.layers.dual_aspect_embedding import DualAspectEmbedding
from kgzoo.layers.graph_layer import relational_adjacency
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.proxy_matching import ProxyMatching
from kgzoo.layers.reflection_aggregate import ReflectionAggregate, reflect

__all__ = [
    "AttentionPropagation",
    "CrossGraphGate",
    "DualAspectEmbedding",
    "NeighbourSum",
    "ProxyMatching",
    "ReflectionAggregate",
    "fused_kernels",
    "reflect",
    "relational_adjacency",
]
