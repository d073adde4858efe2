"""SavedModels that answer by identifier, in a process without kgzoo."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from kgzoo.graph.graph import SIDES
from kgzoo.layers.backend import fused_kernels
from kgzoo.zoo.runs.answers import Answers

ENTITIES = tf.TensorSpec([None], tf.string, "entities")
SIDE = tf.TensorSpec([], tf.string, "side")
K = tf.TensorSpec([], tf.int32, "k")
TEXT_FILE = tf.lookup.TextFileIndex
QUERIES_PER_BLOCK = 256
"""Bounds the scores that a large request holds at once."""
SERVED_CANDIDATES = 10
"""The default signature gives a fixed number, so that requests can share a batch."""


class OnLoading(tf.saved_model.experimental.TrackableResource):
    """Runs `work` once, after a loaded model's variables are restored. Only a resource can ask for that."""

    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__()
        self.work = work

    def _create_resource(self) -> tf.Tensor:
        return tf.raw_ops.VarHandleOp(dtype=tf.bool, shape=[], shared_name="unused")

    def _initialize(self) -> None:
        self.work()


class Served(tf.Module):
    """Of the `answers`, only the metric, the scale, and the vectors' width and type enter the graph."""

    def __init__(self, answers: Answers, model: keras.Model | None, assets: Path) -> None:
        super().__init__()
        self.files = {path.name: tf.saved_model.Asset(str(path)) for path in sorted(assets.iterdir())}
        line, number = (tf.string, TEXT_FILE.WHOLE_LINE), (tf.int64, TEXT_FILE.LINE_NUMBER)
        listed = str(assets / "entities")
        self.rows = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(listed, *line, *number), -1)
        self.keys = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(listed, *number, *line), "")
        del self.files["entities"]
        self.stored_type, width = answers.stored_type, answers.embeddings.vectors.shape[1]
        self.vectors = _empty(tf.float32, width)
        self.left_offsets, self.right_offsets, self.listed_scores = (_empty(tf.float32) for _ in range(3))
        self.listed_start, self.listed_columns = _empty(tf.int64), _empty(tf.int64)
        self.on_loading = OnLoading(self._fill)
        self.metric, self.scale = answers.formula.metric, answers.formula.scale
        self.signatures = {
            "embed": tf.function(self._embed, autograph=False).get_concrete_function(ENTITIES, SIDE),
            "match": tf.function(self._match, autograph=False).get_concrete_function(ENTITIES, K),
            "serving_default": _batchable(self._match_known),
            "embed_left": _batchable(lambda entities: self._embed_known(entities, "left")),
            "embed_right": _batchable(lambda entities: self._embed_known(entities, "right")),
        }
        if model is not None:
            encode = tf.function(
                lambda entities, side: {"embeddings": model(self._find(entities, side))}, autograph=False
            )
            with fused_kernels(False):
                self.signatures["encode"] = encode.get_concrete_function(ENTITIES, SIDE)
                self.weights = list(self.signatures["encode"].variables)

    def _fill(self) -> None:
        content = {name: tf.io.read_file(file) for name, file in self.files.items()}
        first, count = tf.unstack(tf.io.decode_raw(content.pop("vector_bytes"), tf.int64), 2)
        stored = tf.io.decode_raw(
            tf.strings.substr(content.pop("answers.npz"), first, count), self.stored_type
        )
        self.vectors.assign(tf.reshape(tf.cast(stored, tf.float32), [-1, self.vectors.shape[1]]))
        for name, raw in content.items():
            variable = getattr(self, name)
            variable.assign(tf.io.decode_raw(raw, variable.dtype))

    def _rows_of(self, entities: tf.Tensor, side: tf.Tensor | str) -> tf.Tensor:
        """An unknown entity gets −1."""
        return self.rows.lookup(tf.io.encode_base64(side + "\t" + entities, pad=True))

    def _find(self, entities: tf.Tensor, side: tf.Tensor) -> tf.Tensor:
        rows = self._rows_of(entities, side)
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
        rows = self._rows_of(entities, side)
        vectors = tf.gather(self.vectors, tf.maximum(rows, 0))
        return {"embeddings": tf.where(rows[:, None] >= 0, vectors, 0.0), "known": rows >= 0}

    def _match_known(self, entities: tf.Tensor) -> dict[str, tf.Tensor]:
        rows = self._rows_of(entities, "left")
        best, known = self._best(tf.maximum(rows, 0), tf.constant(SERVED_CANDIDATES)), rows >= 0
        return {
            "candidates": tf.where(known[:, None], best["candidates"], ""),
            "scores": tf.where(known[:, None], best["scores"], 0.0),
            "known": known,
        }

    def _best(self, rows: tf.Tensor, k: tf.Tensor) -> dict[str, tf.Tensor]:
        left_count = tf.size(self.left_offsets, tf.int64)
        right = self.vectors[left_count:]
        if self.metric == "cosine":
            right = tf.nn.l2_normalize(right, 1, epsilon=1e-24)
        with tf.control_dependencies([tf.debugging.assert_positive(k, message="k must be at least 1.")]):
            k = tf.minimum(k, tf.shape(right)[0])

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
        keys = tf.io.decode_base64(self.keys.lookup(left_count + tf.cast(places, tf.int64)))
        return {"candidates": tf.strings.substr(keys, len("right\t"), -1), "scores": scores}

    def _scores(self, rows: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        """The `ScoreFormula`, for some left rows against the whole right graph."""
        left = tf.gather(self.vectors, rows)
        if self.metric == "cosine":
            # A GPU would multiply in TensorFloat-32, and a SavedModel cannot turn that off as `predict` does.
            with tf.device("CPU:0"):
                similarity = tf.matmul(tf.nn.l2_normalize(left, 1, epsilon=1e-24), right, transpose_b=True)
        else:
            order = 1 if self.metric == "l1" else 2
            similarity = tf.map_fn(lambda row: -tf.norm(right - row, order, 1), left, parallel_iterations=1)
        left_offsets, start = tf.gather(self.left_offsets, rows), self.listed_start
        scores = self.scale * similarity - left_offsets[:, None] - self.right_offsets
        listed = tf.ragged.range(tf.gather(start, rows), tf.gather(start, rows + 1))
        cells = tf.stack([listed.value_rowids(), tf.gather(self.listed_columns, listed.values)], 1)
        return tf.tensor_scatter_nd_update(scores, cells, tf.gather(self.listed_scores, listed.values))


def _empty(dtype: tf.DType, *row: int) -> tf.Variable:
    """With no rows yet, and any number later."""
    return tf.Variable(tf.zeros([0, *row], dtype), trainable=False, shape=[None, *row])


def _batchable(function: Callable[[tf.Tensor], dict[str, tf.Tensor]]) -> Any:
    """A signature whose every input and output has one row an entity.

    It must mark an unknown entity and not raise, which would fail the other requests of its batch.
    """
    return tf.function(function, autograph=False).get_concrete_function(ENTITIES)


def save(answers: Answers, model: keras.Model | None, assets: Path, folder: Path) -> None:
    served = Served(answers, model, assets)
    signatures = dict(served.signatures)
    del served.signatures  # tf.saved_model reserves this attribute.
    tf.saved_model.save(served, str(folder), signatures)
