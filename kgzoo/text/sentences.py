"""Names through a BERT sentence encoder with mean pooling, such as the multilingual MiniLM.

The forward pass is written in NumPy: sentence-transformers would add gigabytes of PyTorch beside
TensorFlow, and keras-hub does not import with current Keras.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import ndtr, softmax
from tqdm import tqdm

from kgzoo.errors import KgzooError
from kgzoo.formats.packed import read_text

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
MAX_TOKENS = 64
"""Names are shorter."""
TOKENS_PER_BATCH = 2048
"""Enough to keep the matrix products efficient."""


def locate(model: str) -> Path:
    """A model's folder: the given one, or that of a Hugging Face model, downloaded if need be."""
    try:
        import huggingface_hub
        import safetensors  # noqa: F401
        import tokenizers  # noqa: F401
    except ImportError:
        raise KgzooError(
            'This encoder needs the extra kgzoo[text]. In a clone of kgzoo, run: pip install ".[text]"'
        ) from None
    folder = Path(model)
    if not folder.is_dir():
        try:
            folder = Path(huggingface_hub.snapshot_download(model, allow_patterns=list(FILES)))
        except Exception as error:  # The hub raises the errors of whichever HTTP client it uses.
            raise KgzooError(
                f"{model} is not a folder, and Hugging Face did not give it ({type(error).__name__}). "
                f"Check the name, or put {', '.join(FILES)} into a folder and give --set name_model=FOLDER."
            ) from error
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise KgzooError(
            f"{model} lacks {', '.join(missing)}. Give a model in the sentence-transformers format."
        )
    return folder


def encode(texts: Sequence[str], folder: Path) -> np.ndarray:
    from tokenizers import Tokenizer

    bert, tokenizer = Bert(folder), Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    # Names of one length share a batch, so that nothing is padded or masked.
    by_length: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for text in sorted(set(texts) - {""}):
        tokens = tokenizer.encode(text, padding=None).ids[:MAX_TOKENS]
        by_length[len(tokens)][text] = tokens
    vectors = {"": np.zeros(bert.config["hidden_size"], np.float32)}
    with tqdm(
        desc="Encoding names", total=sum(map(len, by_length.values())), unit="name", disable=None
    ) as bar:
        for length, group in by_length.items():
            members, size = list(group), TOKENS_PER_BATCH // length
            for batch in (members[top : top + size] for top in range(0, len(members), size)):
                vectors.update(zip(batch, bert(np.array([group[text] for text in batch])), strict=True))
                bar.update(len(batch))
    return np.array([vectors[text] for text in texts])


class Bert:
    """[names, length] token ids to [names, hidden] means of the last layer."""

    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file

        self.config = json.loads(read_text(folder / "config.json"))
        if (kind := (self.config.get("model_type"), self.config.get("hidden_act"))) != ("bert", "gelu"):
            raise KgzooError(f"{folder} holds a model of kind {kind}. Give a BERT, such as {DEFAULT_MODEL}.")
        stored = load_file(folder / "model.safetensors").items()
        self.weights = {
            key.removeprefix("bert."): value.astype(np.float32, copy=False) for key, value in stored
        }

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        words, places, types = (
            self.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        summed = words[tokens] + places[: tokens.shape[1]] + types[0]
        x = self._normalise(summed.reshape(tokens.size, -1), "embeddings")
        for layer in (f"encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])):
            attended = self._attend(x, f"{layer}.attention.self", tokens.shape)
            x = self._add(x, attended, f"{layer}.attention.output")
            hidden = self._dense(x, f"{layer}.intermediate.dense")
            x = self._add(x, hidden * ndtr(hidden), f"{layer}.output")  # GELU
        return x.reshape(*tokens.shape, -1).mean(1)

    def _attend(self, x: np.ndarray, name: str, shape: tuple[int, ...]) -> np.ndarray:
        query, key, value = (
            self._dense(x, f"{name}.{part}")
            .reshape(*shape, self.config["num_attention_heads"], -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5, axis=-1)
        return (shares @ value).swapaxes(1, 2).reshape(x.shape)

    def _add(self, x: np.ndarray, update: np.ndarray, name: str) -> np.ndarray:
        return self._normalise(x + self._dense(update, f"{name}.dense"), name)

    def _dense(self, x: np.ndarray, name: str) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _normalise(self, x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + self.config["layer_norm_eps"])
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]
