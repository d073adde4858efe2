"""A TensorFlow/Keras model zoo for knowledge-graph entity alignment.

Importing it does not import TensorFlow. The Keras layers are in `kgzoo.layers`, and the rest of a
trained model in `kgzoo.training`.
"""

from kgzoo.clustering.cluster import cluster
from kgzoo.clustering.clustering import Clustering
from kgzoo.clustering.project import ClusterProject
from kgzoo.clustering.scoring import score
from kgzoo.datasets.load import load_dataset
from kgzoo.errors import KgzooError
from kgzoo.experiments.benchmark import benchmark
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import Literal
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.align import align
from kgzoo.linking.alignment import Alignment
from kgzoo.linking.project import Project
from kgzoo.models.names_only import NameSettings, name_vectors
from kgzoo.models.spec import ModelSpec, Settings, Task
from kgzoo.runs.evaluating import evaluate
from kgzoo.runs.fitting import build, fit
from kgzoo.runs.loading import load
from kgzoo.runs.run import Run
from kgzoo.search.embeddings import Embeddings

__all__ = [
    "Alignment",
    "ClusterProject",
    "Clustering",
    "Embeddings",
    "Graph",
    "GraphPair",
    "KgzooError",
    "Literal",
    "ModelSpec",
    "NameSettings",
    "Project",
    "Run",
    "Settings",
    "Task",
    "align",
    "benchmark",
    "build",
    "cluster",
    "evaluate",
    "fit",
    "load",
    "load_dataset",
    "name_vectors",
    "score",
]
