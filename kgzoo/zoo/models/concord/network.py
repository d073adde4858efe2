"""The networks of concord and concord-text: RREA's, trained on what consensus finds."""

from functools import cache

import numpy as np

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.errors import KgzooError
from kgzoo.matching.rounds import reach_consensus
from kgzoo.training.aligner import Aligner
from kgzoo.training.name_channel import NameChannel
from kgzoo.zoo.models.concord.learned_text import learned_text
from kgzoo.zoo.models.concord.spec import ConcordSettings, ConcordTextSettings, LiteSettings, propagate
from kgzoo.zoo.models.names_only.spec import name_vectors
from kgzoo.zoo.models.rrea import network as rrea
from kgzoo.zoo.spec import Task

NAME_SHARE = 0.5
"""Names and structure count alike in the vectors. Consensus weighs them apart."""


def build(task: Task, settings: ConcordSettings) -> Aligner:
    if settings.attributes:
        return _with_learned_text(task, settings)
    links = task.keep("first links", lambda: _first_links(task, propagate(task, LiteSettings())))
    return rrea.assemble(task, settings, rrea.reflection_encoder(task, settings), links)


def build_text(task: Task, settings: ConcordTextSettings) -> Aligner:
    if settings.learn_names:
        return _with_learned_text(task, settings)
    if settings.attributes:
        raise KgzooError("attributes=true needs learn_names=true, which weighs the values against the names.")
    names = name_vectors(task, settings)
    links = task.keep("first links", lambda: _first_links(task, Embeddings(names, name_width=names.shape[1])))
    return _with_text(task, settings, links, NameChannel(names, NAME_SHARE))


def _with_learned_text(task: Task, settings: ConcordSettings) -> Aligner:
    @cache
    def learned() -> tuple[Embeddings, np.ndarray]:
        nothing = Embeddings(np.zeros((task.pair.entity_count, 0), np.float32))
        return learned_text(
            task, settings, propagate(task, LiteSettings()) if len(task.pair.train) else nothing
        )

    vectors = task.keep("learned text", lambda: learned()[0].vectors[:, -learned()[0].name_width :].copy())
    trust = task.keep("trust in text", lambda: np.array(learned()[0].name_trust))
    links = task.keep("first links", lambda: np.r_[task.pair.train, learned()[1]])
    return _with_text(task, settings, links, NameChannel(vectors, NAME_SHARE, float(trust)))


def _with_text(task: Task, settings: ConcordSettings, links: np.ndarray, text: NameChannel) -> Aligner:
    if not len(links):
        raise KgzooError("The names single out no pair. Give better names with --names, or some seed links.")
    return rrea.assemble(task, settings, rrea.reflection_encoder(task, settings), links, text)


def _first_links(task: Task, untrained: Embeddings) -> np.ndarray:
    return np.r_[task.pair.train, reach_consensus(untrained, task.pair, task.pools).surest]
