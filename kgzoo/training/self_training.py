"""Self-training: the model's surest matches join its training links."""

from collections.abc import Container

import keras
import numpy as np

from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.matching.decoders import sure_matches


class SelfTraining(keras.callbacks.Callback):
    """Before each of `epochs`, trains on the pair's seeds plus what `decoder` is sure of in the pools.

    CSLS matches stay for good and leave the pools, as in MRAEA. The one-to-one decoders start
    again from the seeds each round, so that an early mistake can be undone.

    Args:
        pair: the two graphs.
        pools: the entities that may be matched, which is `task.pools`.
        epochs: their numbers, from 0.
        decoder: `csls`, `sinkhorn` or `consensus`.

    Example:
        >>> task = kgzoo.Task(kgzoo.load_dataset(), "all", seed=0)
        >>> schedule = [SelfTraining(task.pair, task.pools, {30, 60}, "sinkhorn")]
    """

    def __init__(self, pair: GraphPair, pools: Pools, epochs: Container[int], decoder: str) -> None:
        super().__init__()
        self.pair, self.pools, self.epochs, self.decoder = pair, pools, epochs, decoder

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        if epoch in self.epochs:
            self.add_matches()

    def add_matches(self) -> None:
        known = self.model.links.numpy() if self.decoder == "csls" else self.pair.train
        left, right = (np.setdiff1d(pool, known) for pool in self.pools)
        if len(left) and len(right):
            found = sure_matches(self.decoder, self.model.embeddings(), self.pair, (left, right))
            if len(found):
                self.model.links.assign(np.concatenate([known, found]))
