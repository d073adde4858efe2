"""A TensorFlow/Keras model zoo for knowledge-graph entity alignment.

Importing it does not import TensorFlow. The Keras layers are in `kgzoo.layers`.
"""

from kgzoo.data.datasets import load_dataset
from kgzoo.data.graph import Graph, GraphPair
from kgzoo.errors import KgzooError
from kgzoo.pipeline import build, fit
from kgzoo.run import Run, evaluate, load

__all__ = ["Graph", "GraphPair", "KgzooError", "Run", "build", "evaluate", "fit", "load", "load_dataset"]
