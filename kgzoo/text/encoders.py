"""The choice of name encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from kgzoo.arrays import fingerprint, unit
from kgzoo.errors import KgzooError
from kgzoo.files import cache_folder, check_cache, staged, stamp
from kgzoo.text import ngrams, sentences, word_vectors

NameEncoder = Literal["ngrams", "words", "multilingual"]


def encode_names(
    texts: Sequence[str], encoder: NameEncoder, model: str, width: int, ngram_version: int = ngrams.VERSION
) -> np.ndarray:
    """[names, d] rows of unit length, or zero for an empty name. `width` is d for n-grams only."""
    if encoder == "ngrams":
        if model:
            raise KgzooError("name_model needs an encoder. Add --set name_encoder=words or =multilingual.")
        return unit(ngrams.encode(texts, width, ngram_version))
    if encoder == "multilingual":
        return unit(sentences.encode(texts, model or sentences.DEFAULT_MODEL))
    if not (path := Path(model)).is_file():
        raise KgzooError(
            f"name_encoder=words needs a GloVe or fastText file, not {model!r}: --set name_model=FILE"
        )
    kept = cache_folder() / "names" / f"{fingerprint(texts, [stamp(path)])}.npy"
    if not kept.exists():
        check_cache(kept)
        with staged(kept) as draft:
            np.save(draft, unit(word_vectors.encode(texts, path)))
    return np.load(kept)
