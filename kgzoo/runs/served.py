"""SavedModels that answer by identifier, in a process without kgzoo."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from kgzoo.files import staged
from kgzoo.graph.graph import SIDES
from kgzoo.layers.backend import arrays_as_variables, fused_kernels
from kgzoo.runs.answers import Answers
from kgzoo.runs.folder import SERVING_VERSION

ENTITIES = tf.TensorSpec([None], tf.string, "entities")
SIDE = tf.TensorSpec([], tf.string, "side")
K = tf.TensorSpec([], tf.int32, "k")
QUERIES_PER_BLOCK = 256
"""Bounds the scores that a large request holds at once."""
SERVED_CANDIDATES = 10
"""The default signature gives a fixed number, so that requests can share a batch."""


class Served(tf.Module):
    """Large arrays are variables, since constants would count against the graph's 2 GB limit."""

    def __init__(self, answers: Answers, model: keras.Model | None) -> None:
        super().__init__()
        formula, left, right = answers.formula, answers.entities["left"], answers.entities["right"]
        keys = [f"{side}\t{entity}" for side in SIDES for entity in answers.entities[side]]
        rows = tf.lookup.KeyValueTensorInitializer(keys, tf.range(len(keys), dtype=tf.int64))
        self.rows = tf.lookup.StaticHashTable(rows, default_value=-1)
        self.right_entities = tf.Variable(right, trainable=False)
        self.vectors = tf.Variable(answers.embeddings.vectors, trainable=False)
        self.left_offsets = tf.Variable(formula.left_offsets, trainable=False)
        self.right_offsets = tf.Variable(formula.right_offsets, trainable=False)
        listing = formula.listing()
        self.listed_start = tf.Variable(listing.indptr.astype("int64"), trainable=False)
        self.listed_columns = tf.Variable(listing.indices.astype("int64"), trainable=False)
        self.listed_scores = tf.Variable(listing.data, trainable=False)
        self.metric, self.scale, self.left_count = formula.metric, formula.scale, len(left)
        self.signatures = {
            "embed": tf.function(self._embed, autograph=False).get_concrete_function(ENTITIES, SIDE),
            "match": tf.function(self._match, autograph=False).get_concrete_function(ENTITIES, K),
            "serving_default": _batchable(self._match_known),
            "embed_left": _batchable(lambda entities: self._embed_known(entities, "left")),
            "embed_right": _batchable(lambda entities: self._embed_known(entities, "right")),
        }
        if model is not None:
            encode = tf.function(
                lambda entities, side: {"embeddings": model.call(self._find(entities, side))}, autograph=False
            )
            with fused_kernels(False), arrays_as_variables():
                self.signatures["encode"] = encode.get_concrete_function(ENTITIES, SIDE)
                self.weights = list(self.signatures["encode"].variables)

    def _find(self, entities: tf.Tensor, side: tf.Tensor) -> tf.Tensor:
        rows = self.rows.lookup(side + "\t" + entities)
        is_side = tf.reduce_any(tf.equal(side, SIDES))
        complaint = tf.where(
            is_side, "Unknown entity in the " + side + " graph:", "side must be left or right."
        )
        known = tf.debugging.Assert(
            tf.reduce_all(rows >= 0), [complaint, tf.boolean_mask(entities, rows < 0)]
        )
        with tf.control_dependencies([known]):
            return tf.identity(rows)

    def _embed(self, entities: tf.Tensor, side: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"embeddings": tf.gather(self.vectors, self._find(entities, side))}

    def _match(self, entities: tf.Tensor, k: tf.Tensor) -> dict[str, tf.Tensor]:
        return self._best(self._find(entities, tf.constant("left")), k)

    def _embed_known(self, entities: tf.Tensor, side: str) -> dict[str, tf.Tensor]:
        rows = self.rows.lookup(side + "\t" + entities)
        vectors = tf.gather(self.vectors, tf.maximum(rows, 0))
        return {"embeddings": tf.where(rows[:, None] >= 0, vectors, 0.0), "known": rows >= 0}

    def _match_known(self, entities: tf.Tensor) -> dict[str, tf.Tensor]:
        rows = self.rows.lookup("left\t" + entities)
        best, known = self._best(tf.maximum(rows, 0), tf.constant(SERVED_CANDIDATES)), rows >= 0
        return {
            "candidates": tf.where(known[:, None], best["candidates"], ""),
            "scores": tf.where(known[:, None], best["scores"], 0.0),
            "known": known,
        }

    def _best(self, rows: tf.Tensor, k: tf.Tensor) -> dict[str, tf.Tensor]:
        right = self.vectors[self.left_count :]
        if self.metric == "cosine":
            right = tf.nn.l2_normalize(right, 1, epsilon=1e-24)
        with tf.control_dependencies([tf.debugging.assert_positive(k, message="k must be at least 1.")]):
            k = tf.minimum(k, right.shape[0])

        def next_block(top: tf.Tensor, scores: tf.Tensor, places: tf.Tensor) -> list[tf.Tensor]:
            best = tf.math.top_k(self._scores(rows[top : top + QUERIES_PER_BLOCK], right), k)
            return [top + QUERIES_PER_BLOCK, tf.concat([scores, best[0]], 0), tf.concat([places, best[1]], 0)]

        _, scores, places = tf.while_loop(
            lambda top, *_: top < tf.size(rows),
            next_block,
            [0, tf.zeros([0, k]), tf.zeros([0, k], tf.int32)],
            [tf.TensorShape([]), *[tf.TensorShape([None, None])] * 2],
            parallel_iterations=1,
        )
        return {"candidates": tf.gather(self.right_entities, places), "scores": scores}

    def _scores(self, rows: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        """The `ScoreFormula`, for some left rows against the whole right graph."""
        left = tf.gather(self.vectors, rows)
        if self.metric == "cosine":
            similarity = tf.matmul(tf.nn.l2_normalize(left, 1, epsilon=1e-24), right, transpose_b=True)
        else:
            order = 1 if self.metric == "l1" else 2
            similarity = tf.map_fn(lambda row: -tf.norm(right - row, order, 1), left, parallel_iterations=1)
        scores = self.scale * similarity - tf.gather(self.left_offsets, rows)[:, None] - self.right_offsets
        listed = tf.ragged.range(tf.gather(self.listed_start, rows), tf.gather(self.listed_start, rows + 1))
        cells = tf.stack([listed.value_rowids(), tf.gather(self.listed_columns, listed.values)], 1)
        return tf.tensor_scatter_nd_update(scores, cells, tf.gather(self.listed_scores, listed.values))


def _batchable(function: Callable[[tf.Tensor], dict[str, tf.Tensor]]) -> Any:
    """A signature whose every input and output has one row an entity.

    It must mark an unknown entity and not raise, which would fail the other requests of its batch.
    """
    return tf.function(function, autograph=False).get_concrete_function(ENTITIES)


def export(answers: Answers, model: keras.Model | None, folder: Path) -> None:
    """Write the SavedModel, and the same again in a numbered folder inside it."""
    served = Served(answers, model)
    signatures = dict(served.signatures)
    del served.signatures  # tf.saved_model reserves this attribute.
    with staged(folder) as draft:
        tf.saved_model.save(served, str(draft), signatures)
        numbered = shutil.copytree(draft, draft.with_name("numbered"), copy_function=_link)
        numbered.rename(draft / str(SERVING_VERSION))


def _link(source: str, target: str) -> None:
    """A hard link takes no space, but not every file system has them."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)
