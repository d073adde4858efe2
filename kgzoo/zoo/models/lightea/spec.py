"""LightEA: random labels on the seeds, propagated through entities and relations. Nothing is trained."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from kgzoo.arrays import unit
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.datti import incidence, projection, triple_features
from kgzoo.matching.decoders import sure_matches
from kgzoo.zoo.spec import ModelSpec, Settings, Task

CITATION = (
    "Mao, Wang, Wu and Lan. LightEA: A Scalable, Robust, and Interpretable Entity Alignment Framework via "
    "Three-view Label Propagation. EMNLP 2022."
)


class LighteaSettings(Settings):
    """The defaults are those of the authors' release."""

    label_width: int = Field(default=1024, ge=8, le=4096)
    """Size of the seeds' random labels."""
    depth: int = Field(default=2, ge=1, le=16)
    """Steps of propagation."""
    relation_width: int = Field(default=512, ge=1, le=4096)
    """The relations' labels are projected to this size."""
    block_width: int = Field(default=16, ge=1, le=256)
    """Columns of the output for each of those."""
    rounds: int = Field(default=1, ge=1, le=100)
    """Each round after the first adds the matches that Sinkhorn puts above one half to the seeds."""

    @property
    def width(self) -> int:
        """Columns of the output, which the check on memory reads."""
        return self.relation_width * self.block_width

    def uses(self) -> list[str]:
        return ["self-training"] if self.rounds > 1 else []


def embed(task: Task, settings: LighteaSettings) -> Embeddings:
    pair, links, rng = task.pair, task.pair.train, np.random.default_rng(task.seed)
    for _ in range(settings.rounds - 1):
        left, right = (np.setdiff1d(pool, links) for pool in task.pools)
        if len(left) and len(right):
            links = np.r_[
                links, sure_matches("sinkhorn", _embed(pair, links, settings, rng), pair, (left, right))
            ]
    return _embed(pair, links, settings, rng)


def propagate(pair: GraphPair, labels: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """From the entities' [N, d] labels to unit rows of all steps side by side: [N, ·] and [2R, ·]."""
    (heads, tails, kinds), count = pair.edges.T, pair.entity_count
    neighbours = sp.csr_array((np.ones(len(heads), np.float32), (heads, tails)), (count, count))
    neighbours += sp.diags_array(2 * neighbours.sum(1))
    heads_of = incidence(np.c_[kinds, heads], (2 * pair.relation_count, count))
    entering = incidence(np.c_[tails, kinds], (count, 2 * pair.relation_count))
    entities, relations = [labels], [np.zeros((2 * pair.relation_count, labels.shape[1]), np.float32)]
    for step in range(depth):
        entities.append(unit(neighbours @ entities[step] + entering @ relations[step], in_place=True))
        relations.append(unit(heads_of @ entities[step], in_place=True))
    return unit(np.hstack(entities), in_place=True), unit(np.hstack(relations), in_place=True)


def _embed(
    pair: GraphPair, links: np.ndarray, settings: LighteaSettings, rng: np.random.Generator
) -> Embeddings:
    labels = np.zeros((pair.entity_count, settings.label_width), np.float32)
    labels[links] = projection(len(links), settings.label_width, rng)[:, None]
    entities, relations = propagate(pair, labels, settings.depth)
    relations = relations @ projection(relations.shape[1], settings.relation_width, rng)
    return Embeddings(
        unit(triple_features(pair.edges, entities, relations, settings.block_width, rng), in_place=True)
    )


def _recipes(rounds: int) -> dict[str, LighteaSettings]:
    fast = LighteaSettings(label_width=512, relation_width=256, block_width=4, rounds=rounds)
    return {"paper": LighteaSettings(rounds=rounds), "fast": fast}


BASIC = ModelSpec(
    "lightea",
    embed,
    recipes=_recipes(rounds=1),
    decoder="sinkhorn",
    summary="Random labels propagated through entities and relations, untrained",
    citation=CITATION,
    trains=False,
)
SEMI = replace(
    BASIC,
    name="lightea-semi",
    recipes=_recipes(rounds=3),
    summary="LightEA that also takes its own surest matches as seeds",
)
