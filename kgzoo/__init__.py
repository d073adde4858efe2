"""A TensorFlow/Keras model zoo for knowledge-graph entity alignment.

Importing it does not import TensorFlow. The Keras layers are in `kgzoo.layers`.
"""

from kgzoo.data.datasets import load_dataset
from kgzoo.data.graph import Graph, GraphPair
from kgzoo.errors import KgzooError
from kgzoo.linking.alignment import Alignment
from kgzoo.linking.pipeline import align
from kgzoo.linking.scoring import score
from kgzoo.loading import evaluate, load
from kgzoo.pipeline import build, fit
from kgzoo.run import Run

__all__ = [
    "Alignment",
    "Graph",
    "GraphPair",
    "KgzooError",
    "Run",
    "align",
    "build",
    "evaluate",
    "fit",
    "load",
    "load_dataset",
    "score",
]
