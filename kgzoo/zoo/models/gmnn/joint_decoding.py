"""GM-EHD-JEA's network: GMNN, decoded from the easy matches to the hard ones, and then one to one."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.training.aligner import Aligner
from kgzoo.zoo.models.gmnn.network import GraphMatching, build_with
from kgzoo.zoo.models.gmnn.spec import JointSettings
from kgzoo.zoo.spec import Task

LEAST_NEW = 20
"""A round that finds fewer easy matches is the last."""
UNASSIGNED = 1e-4
"""The probability at which an entity had better stay without a partner."""


class JointMatching(GraphMatching):
    def __init__(self, task: Task, candidates: np.ndarray, settings: JointSettings, **kwargs: Any) -> None:
        super().__init__(task, candidates, settings, **kwargs)
        self.task, self.threshold, self.rounds = task, settings.threshold, settings.rounds

    def with_pairs(self, embeddings: Embeddings) -> Embeddings:
        """An assigned pair scores one more than its probability."""
        pair, (left, right), candidates = self.task.pair, self.task.pools, self.candidates.numpy()
        vectors, is_open = embeddings.vectors.copy(), np.isin(candidates, right)
        probabilities, hard, easy = self.probabilities(vectors, pair.sides[0]), left, pair.train
        for _ in range(self.rounds):
            among_open = probabilities[hard] * is_open[hard]
            is_easy = among_open.max(1) > self.threshold
            easy = np.r_[easy, np.c_[hard, candidates[hard, among_open.argmax(1)]][is_easy]]
            hard = hard[~is_easy]
            if is_easy.sum() < LEAST_NEW or not len(hard):
                break
            # In every topic graph, the ends of an easy match now look the same.
            vectors[easy[:, 0]] = vectors[easy[:, 1]]
            probabilities[hard] = self.probabilities(vectors, hard)
        probabilities[left] += assigned(candidates[left], probabilities[left] * is_open[left])
        pairs = np.c_[pair.sides[0].repeat(candidates.shape[1]), candidates.ravel()]
        return replace(embeddings, pairs=pairs, pair_scores=probabilities.ravel())


def assigned(candidates: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """[n, k] marks on the one-to-one choice among the [n, k] candidates that is likeliest as a whole."""
    count, first_spare = len(candidates), candidates.max(initial=0) + 1
    columns = np.c_[candidates, first_spare + np.arange(count)]
    costs = 1 - np.log(np.c_[probabilities, np.full(count, UNASSIGNED)].clip(UNASSIGNED / 2))
    rows = np.arange(count).repeat(columns.shape[1])
    matrix = sp.csr_array((costs.ravel(), (rows, columns.ravel())), (count, first_spare + count))
    return candidates == min_weight_full_bipartite_matching(matrix)[1][:, None]


def build(task: Task, settings: JointSettings) -> Aligner:
    return build_with(JointMatching, task, settings)
