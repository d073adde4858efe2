"""Dual-AMN's network."""

from kgzoo.layers.graph_layer import relational_adjacency
from kgzoo.layers.proxy_matching import ProxyEmbedding
from kgzoo.training.aligner import Aligner
from kgzoo.zoo.models.dual_amn.spec import DualAmnSettings
from kgzoo.zoo.models.rrea import network as rrea
from kgzoo.zoo.spec import Task


def build(task: Task, settings: DualAmnSettings) -> Aligner:
    encoder = ProxyEmbedding(
        relational_adjacency(task.pair), settings.proxies, **settings.encoder_arguments()
    )
    return rrea.assemble(task, settings, encoder, task.pair.train)
