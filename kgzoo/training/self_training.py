"""Self-training: the model's surest matches join its training links."""

import logging
from collections.abc import Callable, Container

import keras
import numpy as np

from kgzoo.matching.scorer import Embeddings, Pools

logger = logging.getLogger(__name__)


class SelfTraining(keras.callbacks.Callback):
    """Before each of `epochs`, trains on the seeds plus what `propose` finds among the pools.

    With `permanent`, as in MRAEA, accepted links stay for good and leave the pools. Otherwise each
    round starts again from the seeds, so that an early mistake can be undone.
    """

    def __init__(
        self,
        seeds: np.ndarray,
        pools: Pools,
        epochs: Container[int],
        propose: Callable[[Embeddings, Pools], np.ndarray],
        permanent: bool,
    ) -> None:
        super().__init__()
        self.seeds, self.pools, self.epochs = seeds, pools, epochs
        self.propose, self.permanent = propose, permanent

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        if epoch not in self.epochs:
            return
        known = self.model.links.numpy() if self.permanent else self.seeds
        left, right = (np.setdiff1d(pool, known) for pool in self.pools)
        if len(left) and len(right):
            links = np.concatenate([known, self.propose(self.model.embeddings(), (left, right))])
            if len(links):
                self.model.links.assign(links)
            logger.debug("Epoch %d: training on %d links", epoch, len(links))
