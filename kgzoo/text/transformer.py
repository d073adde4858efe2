"""A sentence encoder of the BERT family, run by TensorFlow. docs/names.md says why it is our own."""

import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file

from kgzoo.text.encoder_folder import WEIGHTS, EncoderFolder

_AS_IN_BERT = {
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "LayerNorm.gamma": "LayerNorm.weight",
    "LayerNorm.beta": "LayerNorm.bias",
}
"""DistilBERT and the oldest BERTs name the same weights otherwise."""


class Transformer:
    """[texts, length] token ids to [texts, d] vectors. All texts have one length, so nothing is masked."""

    def __init__(self, folder: EncoderFolder) -> None:
        self.folder, self.config = folder, folder.config
        stored = {_bert_name(key): value for key, value in load_file(folder.path / WEIGHTS).items()}
        # This table is most of a multilingual model, and only its rows need go to a GPU.
        self.words = stored.pop("embeddings.word_embeddings.weight")
        for number, module in enumerate(folder.modules):
            dense = load_file(module.folder / WEIGHTS) if module.kind == "Dense" else {}
            stored |= {key.replace("linear", f"module.{number}"): value for key, value in dense.items()}
        self.weights = {
            key: tf.constant(stored.pop(key).astype(np.float32, copy=False)) for key in list(stored)
        }

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        first = self.config["first_position"]
        states = tf.constant(self.words[tokens].astype(np.float32, copy=False))
        states += self.weights["embeddings.position_embeddings.weight"][first : first + tokens.shape[1]]
        if (types := self.weights.get("embeddings.token_type_embeddings.weight")) is not None:
            states += types[0]
        states, depth = self._normalise(states, "embeddings"), self.config["num_hidden_layers"]
        for number in range(depth):
            needs_only_first = number == depth - 1 and self.folder.poolings == ("cls",)
            asking = states[:, :1] if needs_only_first else states
            states = self._layer(asking, states, f"encoder.layer.{number}")
        return self._pool(states).numpy()

    def _layer(self, asking: tf.Tensor, states: tf.Tensor, name: str) -> tf.Tensor:
        """The next states of the `asking` tokens, which attend to all."""
        heads = self.config["num_attention_heads"]
        query, key, value = (
            tf.reshape(self._dense(rows, f"{name}.attention.self.{part}"), (*rows.shape[:2], heads, -1))
            for part, rows in (("query", asking), ("key", states), ("value", states))
        )
        shares = tf.nn.softmax(tf.einsum("bihd,bjhd->bhij", query, key) * query.shape[-1] ** -0.5)
        attended = tf.reshape(tf.einsum("bhij,bjhd->bihd", shares, value), asking.shape)
        asking = self._add(asking, attended, f"{name}.attention.output")
        return self._add(
            asking, tf.nn.gelu(self._dense(asking, f"{name}.intermediate.dense")), f"{name}.output"
        )

    def _pool(self, states: tf.Tensor) -> tf.Tensor:
        pooled = {"cls": states[:, 0], "max": tf.reduce_max(states, 1), "mean": tf.reduce_mean(states, 1)}
        vectors = tf.concat([pooled[mode] for mode in self.folder.poolings], 1)
        for number, module in enumerate(self.folder.modules):
            if module.kind == "Normalize":
                vectors = tf.nn.l2_normalize(vectors, 1)
            else:
                vectors = self._dense(vectors, f"module.{number}")
                vectors = tf.tanh(vectors) if module.activation == "Tanh" else vectors
        return vectors

    def _add(self, states: tf.Tensor, update: tf.Tensor, name: str) -> tf.Tensor:
        return self._normalise(states + self._dense(update, f"{name}.dense"), name)

    def _dense(self, rows: tf.Tensor, name: str) -> tf.Tensor:
        out = tf.matmul(
            tf.reshape(rows, (-1, rows.shape[-1])), self.weights[f"{name}.weight"], transpose_b=True
        )
        return tf.reshape(out + self.weights.get(f"{name}.bias", 0), (*rows.shape[:-1], -1))

    def _normalise(self, states: tf.Tensor, name: str) -> tf.Tensor:
        mean, variance = tf.nn.moments(states, [-1], keepdims=True)
        states = (states - mean) * tf.math.rsqrt(variance + self.config["layer_norm_eps"])
        return states * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]


def _bert_name(key: str) -> str:
    for task_prefix in ("bert.", "roberta.", "distilbert."):
        key = key.removeprefix(task_prefix)
    for spelt, usual in _AS_IN_BERT.items():
        key = key.replace(spelt, usual)
    return key
