"""Names as sums of word vectors, from a GloVe or fastText text file."""

import gzip
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kgzoo.errors import KgzooError

logger = logging.getLogger(__name__)


def encode(texts: Sequence[str], path: Path) -> np.ndarray:
    """A word is looked up as written, then in lower case. Unknown words add nothing."""
    names = [re.findall(r"[^\W_]+", text) for text in texts]
    table = _read(path, {form for name in names for word in name for form in (word, word.lower())})
    if not table:
        raise KgzooError(f"{path} has none of the names' words. Give vectors for the names' language.")
    vectors = np.zeros((len(names), len(next(iter(table.values())))), np.float32)
    for row, name in zip(vectors, names, strict=True):
        for word in name:
            row += table.get(word, table.get(word.lower(), 0))
    logger.info("%s knows a word of %s of %s names.", path, f"{vectors.any(1).sum():,}", f"{len(names):,}")
    return vectors


def _read(path: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    """Only the wanted words are parsed, since these files hold millions."""
    table: dict[str, np.ndarray] = {}
    width = 0
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(file, 1):
                if not line.strip() or (number == 1 and re.fullmatch(r"\d+ \d+\s*", line)):
                    continue  # fastText's header counts words and dimensions.
                word, rest = line.split(None, 1) if not width else line.partition(" ")[::2]
                width = width or len(rest.split())
                if word in wanted and word not in table and len(values := rest.split()) <= width:
                    # A longer row is that of a phrase, which some GloVe files hold.
                    table[word] = np.asarray_chkfinite(values, np.float32).reshape(width)
        except UnicodeDecodeError:
            raise KgzooError(
                f"{path} is not UTF-8 text. Give the .txt or .vec file, not a binary one."
            ) from None
        except ValueError:
            raise KgzooError(
                f"{path}, line {number}: expected a word and {width or 'its'} numbers."
            ) from None
    return table
