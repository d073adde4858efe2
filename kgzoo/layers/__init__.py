"""Keras layers on `tf.sparse` adjacency, for kgzoo's models and for your own."""

import kgzoo.training  # noqa: F401 Keras must know the zoo's model class to load a saved one.
from kgzoo.layers.attention_propagation import AttentionPropagation
from kgzoo.layers.backend import fused_kernels
from kgzoo.layers.cross_graph_gate import CrossGraphGate
from kgzoo.layers.dual_aspect_embedding import DualAspectEmbedding
from kgzoo.layers.graph_attention import GraphAttention
from kgzoo.layers.graph_layer import neighbour_adjacency, relational_adjacency
from kgzoo.layers.highway import Highway
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.proxy_matching import ProxyMatching
from kgzoo.layers.reflection_aggregate import ReflectionAggregate, reflect
from kgzoo.layers.relational_convolution import RelationalConvolution
from kgzoo.layers.time_embedding import TimeEmbedding, time_adjacency
from kgzoo.layers.transformation import Transformation
from kgzoo.layers.translation import translation_gaps

__all__ = [
    "AttentionPropagation",
    "CrossGraphGate",
    "DualAspectEmbedding",
    "GraphAttention",
    "Highway",
    "NeighbourSum",
    "ProxyMatching",
    "ReflectionAggregate",
    "RelationalConvolution",
    "TimeEmbedding",
    "Transformation",
    "fused_kernels",
    "neighbour_adjacency",
    "reflect",
    "relational_adjacency",
    "time_adjacency",
    "translation_gaps",
]
