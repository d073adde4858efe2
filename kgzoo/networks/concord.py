"""The networks of concord and concord-text: RREA's, trained on what consensus finds."""

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.matching.consensus import reach_consensus
from kgzoo.models.concord import ConcordSettings, ConcordTextSettings, LiteSettings, propagate
from kgzoo.models.names_only import name_vectors
from kgzoo.models.spec import Task
from kgzoo.networks import rrea
from kgzoo.search.embeddings import Embeddings
from kgzoo.training.aligner import Aligner
from kgzoo.training.name_channel import NameChannel

NAME_SHARE = 0.5
"""Names and structure count alike in the vectors. Consensus weighs them apart."""


def build(task: Task, settings: ConcordSettings) -> Aligner:
    links = task.keep("first links", lambda: _first_links(task, propagate(task, LiteSettings())))
    return rrea.assemble(task, settings, rrea.reflection_encoder(task, settings), links)


def build_text(task: Task, settings: ConcordTextSettings) -> Aligner:
    names = name_vectors(task, settings)
    links = task.keep("first links", lambda: _first_links(task, Embeddings(names, name_width=names.shape[1])))
    if not len(links):
        raise KgzooError("The names single out no pair. Give better names with --names, or some seed links.")
    return rrea.assemble(
        task, settings, rrea.reflection_encoder(task, settings), links, NameChannel(names, NAME_SHARE)
    )


def _first_links(task: Task, untrained: Embeddings) -> np.ndarray:
    return np.r_[task.pair.train, reach_consensus(untrained, task.pair, task.pools).surest]
