"""Texts through a sentence encoder. Each vector is kept as soon as it is made."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from kgzoo.arrays import fingerprint
from kgzoo.errors import KgzooError
from kgzoo.files import cache_folder, check_cache, stamp
from kgzoo.runtime import prepare_tensorflow
from kgzoo.text.encoder_folder import EncoderFolder

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BEST_MODEL = "sentence-transformers/LaBSE"
"""It is four times as large as the default, and far better on names."""
TOKENS_PER_BATCH = 1024
"""Enough to keep the matrix products efficient."""
LOCK_WAIT_SECONDS = 60
"""Several runs may share the cache, and each holds it for an instant."""


def encode(texts: Sequence[str], model: str) -> np.ndarray:
    """[texts, d] vectors of a folder's or a Hugging Face model. An empty text's is zero."""
    folder = EncoderFolder.open(model)
    path = cache_folder() / "sentences" / f"{fingerprint([folder.prefix, *map(stamp, folder.files)])}.db"
    check_cache(path)
    # The empty text is encoded too, so that the width is known when there is no other.
    wanted = {"", *(text.strip() for text in texts)}
    try:
        vectors = _through_cache(wanted, folder, path)
    except KeyError as error:
        raise KgzooError(f"{model} lacks the weight or setting {error}. Get the model again.") from None
    except sqlite3.DatabaseError as error:
        raise KgzooError(f"Cannot use {path} ({error}). It is only a cache, so you may delete it.") from None
    vectors[""] = np.zeros_like(vectors[""])
    return np.array([vectors[text.strip()] for text in texts]).reshape(len(texts), len(vectors[""]))


def _through_cache(texts: set[str], folder: EncoderFolder, path: Path) -> dict[str, np.ndarray]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, LOCK_WAIT_SECONDS)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
        vectors = {
            text: np.frombuffer(kept, np.float32)
            for text in texts
            for (kept,) in cache.execute("SELECT vector FROM vectors WHERE text = ?", [text])
        }
        if missing := sorted(texts - vectors.keys()):
            for batch in _encode_anew(missing, folder):
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", batch.items())
                vectors |= batch
    return vectors


def _encode_anew(texts: Sequence[str], folder: EncoderFolder) -> Iterator[dict[str, np.ndarray]]:
    """Batch after batch, each of texts of one length."""
    prepare_tensorflow()
    from tokenizers import Tokenizer

    from kgzoo.text.transformer import Transformer

    try:
        transformer = Transformer(folder)
        tokenizer = Tokenizer.from_file(str(folder.path / "tokenizer.json")).compile()
    except Exception as error:  # Both libraries raise errors of no narrower kind.
        raise KgzooError(f"Cannot read the model in {folder.path} ({error}). Get it again.") from error
    by_length: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for text in texts:
        given = folder.prefix + text
        tokens = tokenizer.encode(
            given.lower() if folder.lowers_case else given, padding=None, truncation=None
        ).ids
        if len(tokens) > folder.max_tokens:
            tokens = [*tokens[: folder.max_tokens - 1], tokens[-1]]  # The last one marks the end.
        by_length[len(tokens)][text] = tokens
    total = sum(length * len(group) for length, group in by_length.items())
    with tqdm(
        desc=f"Encoding {len(texts):,} texts", total=total, unit="token", unit_scale=True, disable=None
    ) as bar:
        for length, group in by_length.items():
            members, size = list(group), max(1, TOKENS_PER_BATCH // max(1, length))
            for batch in (members[top : top + size] for top in range(0, len(members), size)):
                yield dict(
                    zip(batch, transformer(np.array([group[text] for text in batch], int)), strict=True)
                )
                bar.update(length * len(batch))
