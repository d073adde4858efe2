"""SEU: name vectors summed over neighbourhoods, with no seeds and no training."""

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from kgzoo.arrays import unit
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.graph.pair import GraphPair
from kgzoo.text import ngrams
from kgzoo.zoo.models.names_only.spec import NameSettings, name_vectors
from kgzoo.zoo.spec import ModelSpec, Task


class SeuSettings(NameSettings):
    depth: int = Field(default=2, ge=0, le=16)
    """Steps of propagation."""

    def reads_seeds(self) -> bool:
        return False


def rarity_adjacency(pair: GraphPair) -> sp.csr_array:
    """[N, N]: an edge weighs log(|T| / |T_r|), and a self-loop log(|T| / N). T has the inverses too."""
    (receivers, senders, kinds), count = pair.edges.T, pair.entity_count
    weights = np.log(len(kinds) / np.bincount(kinds)[kinds])
    # With fewer edges than entities, the formula would give the loops no weight or less.
    own = np.log(max(len(kinds) / count, 2))
    matrix = sp.csr_array((weights, (receivers, senders)), (count, count)) + own * sp.eye_array(count)
    return matrix.astype(np.float32)


def embed(task: Task, settings: SeuSettings) -> Embeddings:
    """The steps lie side by side, so that a cosine is the mean of theirs. The names come last."""
    names = name_vectors(task, settings)
    if settings.name_encoder != "ngrams":
        names = unit(np.c_[names, ngrams.encode(task.names or [], settings.name_width, task.ngram_version)])
    adjacency, steps = rarity_adjacency(task.pair), [names]
    for _ in range(settings.depth):
        steps.append(unit(adjacency @ steps[-1], in_place=True))
    return Embeddings(np.hstack(steps[::-1]), name_width=names.shape[1])


SPEC = ModelSpec(
    "seu",
    embed,
    recipes={"paper": SeuSettings(name_width=1024)},
    decoder="sinkhorn",
    summary="Names summed over neighbourhoods; it needs no seeds and no training",
    citation="Mao, Wang, Wu and Lan. From Alignment to Assignment: Frustratingly Simple Unsupervised Entity "
    "Alignment. EMNLP 2021.",
    trains=False,
)
