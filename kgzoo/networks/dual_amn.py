"""Dual-AMN's network."""

from kgzoo.layers.graph_layer import relational_adjacency
from kgzoo.layers.proxy_matching import ProxyEmbedding
from kgzoo.models.dual_amn import DualAmnSettings
from kgzoo.models.spec import Task
from kgzoo.networks import rrea
from kgzoo.training.aligner import Aligner


def build(task: Task, settings: DualAmnSettings) -> Aligner:
    encoder = ProxyEmbedding(
        relational_adjacency(task.pair), settings.proxies, **settings.encoder_arguments()
    )
    return rrea.assemble(task, settings, encoder, task.pair.train)
