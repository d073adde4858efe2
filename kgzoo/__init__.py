"""A TensorFlow/Keras model zoo for knowledge-graph entity alignment.

Importing it does not import TensorFlow. The Keras layers are in `kgzoo.layers`.
"""

from kgzoo.datasets.load import load_dataset
from kgzoo.errors import KgzooError
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import Literal
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.align import align
from kgzoo.linking.alignment import Alignment
from kgzoo.linking.scoring import score
from kgzoo.runs.fitting import build, fit
from kgzoo.runs.loading import evaluate, load
from kgzoo.runs.run import Run

__all__ = [
    "Alignment",
    "Graph",
    "GraphPair",
    "KgzooError",
    "Literal",
    "Run",
    "align",
    "build",
    "evaluate",
    "fit",
    "load",
    "load_dataset",
    "score",
]
