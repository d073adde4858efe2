"""DGMC's network."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.compute.kernels.consensus import row_dots
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.graph.pair import GraphPair
from kgzoo.layers import draws
from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.directed_convolutions import DirectedConvolutions
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    link_mean,
)
from kgzoo.training.stage import Stage
from kgzoo.zoo.models.baseline_networks import assemble, optimizer
from kgzoo.zoo.models.dgmc.spec import DgmcSettings
from kgzoo.zoo.models.names_only.spec import name_vectors
from kgzoo.zoo.spec import Task

SCALE = 4
"""The names' length. At 1, the products would start too small to tell candidates apart."""
REFRESH_EVERY = 10
"""Epochs between two searches for the candidates."""


class Correspondence(keras.layers.Layer):
    """Each left entity's candidates, their refinement by consensus (Algorithm 1), and the loss on both."""

    def __init__(self, pair: GraphPair, settings: DgmcSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pair, self.colours, self.refinements = pair, settings.colours, settings.refinements
        shape = (len(pair.left), min(settings.candidates, len(pair.right)))
        self.candidates = self.add_weight(shape, "zeros", "int64", trainable=False)
        self.logits = self.add_weight(shape, "zeros", trainable=False)
        self.network = DirectedConvolutions(pair, self.colours, self.colours, settings.depth)
        self.bias = self.add_weight((self.colours,), "zeros")
        self.judge = built(keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros"), self.colours)
        self.refining = Stage(round(settings.preliminary_share * settings.epochs))
        self.built = True

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The links' negative log-likelihood, before the refinement or after it."""
        left, answers, candidates = links[:, 0], links[:, 1:], tf.convert_to_tensor(self.candidates)
        rows = tf.gather(candidates, left)

        def initial() -> tf.Tensor:
            drawn = draws.integers(tf.shape(rows), seed, self.pair.entity_count, start=len(self.pair.left))
            others = tf.gather(
                blocks[0], tf.concat([answers, tf.where(rows == answers, drawn[::-1], rows), drawn], 1)
            )
            return tf.nn.log_softmax(tf.einsum("bd,bkd->bk", tf.gather(blocks[0], left), others))[:, 0]

        def refined() -> tf.Tensor:
            # A missing answer is not added, or the refinement would learn to pick the least likely.
            logits = self.refine(candidates, tf.convert_to_tensor(self.logits), Pass(True, seed))
            return tf.reduce_sum(
                tf.where(rows == answers, tf.nn.log_softmax(tf.gather(logits, left)), 0.0), 1
            )

        return -link_mean(self.refining.either(initial, refined), sample_weight)

    def refine(self, candidates: tf.Tensor, logits: tf.Tensor, run: Pass) -> tf.Tensor:
        """[n, k] logits. Random colours cross to the candidates, spread in both graphs and are compared."""
        count = candidates.shape[0]
        for seed in draws.split(run.seed, self.refinements):
            colours = tf.random.stateless_normal((count, self.colours), seed)
            sent = tf.nn.softmax(logits)[:, :, None] * colours[:, None]
            received = tf.math.unsorted_segment_sum(sent, candidates - count, len(self.pair.right))
            spread = self.network.spread(tf.concat([colours, received], 0), run)
            differences = (spread[:count] + self.bias)[:, None] - tf.gather(spread, candidates)
            logits += tf.reshape(
                self.judge(tf.reshape(tf.nn.relu(differences), [-1, self.colours])), logits.shape
            )
        return logits

    def search(self, vectors: np.ndarray) -> np.ndarray:
        """[n, k] right entities. With one more column, all are equally long, and cosines rank as products."""
        (left, right), squares = self.pair.sides, np.square(vectors).sum(1)
        filler = np.r_[np.zeros(len(left)), np.sqrt(squares[right].max() - squares[right])].astype(np.float32)
        matrix = ScoreMatrix(
            np.c_[vectors, filler], (left, right), ScoreFormula.plain("cosine", (left, right))
        )
        return right[matrix.best(self.candidates.shape[1])[0].positions]

    def refresh(self, vectors: np.ndarray) -> None:
        candidates = self.search(vectors)
        self.candidates.assign(candidates)
        self.logits.assign(row_dots(vectors[: len(candidates)], vectors, candidates))

    def with_pairs(self, embeddings: Embeddings) -> Embeddings:
        vectors, candidates = embeddings.vectors, self.search(embeddings.vectors)
        logits = tf.constant(row_dots(vectors[: len(candidates)], vectors, candidates))
        logits = self.refine(tf.constant(candidates), logits, Pass(False, tf.constant([0, 0], tf.int64)))
        pairs = np.c_[self.pair.sides[0].repeat(candidates.shape[1]), candidates.ravel()]
        return replace(embeddings, pairs=pairs, pair_scores=tf.nn.softmax(logits).numpy().ravel())


def build(task: Task, settings: DgmcSettings) -> Aligner:
    pair, names = task.pair, name_vectors(task, settings)
    features = tf.Variable(names * SCALE, trainable=False)
    network = DirectedConvolutions(pair, names.shape[1], settings.width, settings.depth)
    correspondence = Correspondence(pair, settings)

    def encode(run: Pass) -> tf.Tensor:
        """Centred, since a part that all share would make hubs of the entities that have most of it."""
        states = network.spread(tf.convert_to_tensor(features), run, settings.dropout)
        return states - tf.reduce_mean(states, 0)

    def forward(run: Pass) -> list[tf.Tensor]:
        if not run.training:
            return [encode(run)]
        unused = tf.zeros((pair.entity_count, settings.width))
        return [correspondence.refining.either(lambda: encode(run), lambda: unused)]

    def refresh(epoch: int, _: dict) -> None:
        # Without dropout, the seeds would all look certain, and leave the refinement nothing to learn from.
        if epoch % REFRESH_EVERY == 0:
            with model.kernels():
                states = encode(Pass(True, tf.constant([task.seed, epoch], tf.int64)))
            correspondence.refresh(states.numpy())

    callbacks = [correspondence.refining.clock(), keras.callbacks.LambdaCallback(on_epoch_begin=refresh)]
    encoder = Composed(pair.entity_count, [network], forward)
    model = assemble(task, settings, encoder, correspondence, callbacks=callbacks)
    first, second = (
        optimizer(settings),
        optimizer(settings.model_copy(update={"learning_rate": settings.refining_rate})),
    )
    in_first = set(map(id, network.weights))
    model.compile(keras.optimizers.MultiOptimizer(lambda weight: first if id(weight) in in_first else second))
    return model
