"""The choice of name encoder, and the cache of what the slow ones gave."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.files import cache_folder, staged
from kgzoo.graph.arrays import fingerprint
from kgzoo.search.embeddings import unit
from kgzoo.text import ngrams, sentences, word_vectors

NameEncoder = Literal["ngrams", "words", "multilingual"]


def encode_names(texts: Sequence[str], encoder: NameEncoder, model: str, width: int) -> np.ndarray:
    """[names, d] rows of unit length, or zero for an empty name. `width` is d for n-grams only."""
    if encoder == "ngrams":
        if model:
            raise KgzooError("name_model needs an encoder. Add --set name_encoder=words or =multilingual.")
        return unit(ngrams.encode(texts, width))
    if encoder == "multilingual":
        folder = sentences.locate(model or sentences.DEFAULT_MODEL)
        return _cached(
            texts, [folder / file for file in sentences.FILES], lambda: sentences.encode(texts, folder)
        )
    if not (path := Path(model)).is_file():
        raise KgzooError(
            f"name_encoder=words needs a GloVe or fastText file, not {model!r}: --set name_model=FILE"
        )
    return _cached(texts, [path], lambda: word_vectors.encode(texts, path))


def _cached(texts: Sequence[str], files: list[Path], encode: Callable[[], np.ndarray]) -> np.ndarray:
    stamps = [f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files]
    path = cache_folder() / "names" / f"{fingerprint(texts, stamps)}.npy"
    if not path.exists():
        with staged(path) as draft:
            np.save(draft, unit(encode()))
    return np.load(path)
