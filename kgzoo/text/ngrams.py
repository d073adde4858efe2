"""Names as TF-IDF over character n-grams. It needs no download and forgives misspellings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
import scipy.sparse as sp

_ACCENT = re.compile(r"[\u0300-\u036f]")
_LETTERS = re.compile(r"[^\W_]+")


def ngrams(text: str) -> list[str]:
    """Each word's 2- and 3-grams, with its ends marked.

    Stored runs have their name vectors made again from these, so the cutting is fixed here.
    """
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    padded = [f" {word} " for word in _LETTERS.findall(unicodedata.normalize("NFC", plain))]
    return [word[i : i + n] for word in padded for n in (2, 3) for i in range(len(word) - n + 1)]


def tf_idf(documents: Iterable[Iterable[str]]) -> sp.csr_array:
    """[documents, terms] weights in rows of unit length; an empty document's row is zero."""
    columns: dict[str, int] = defaultdict(count().__next__)
    cells, starts = [], [0]
    for document in documents:
        cells += [columns[term] for term in document]
        starts.append(len(cells))
    shape = (len(starts) - 1, max(1, len(columns)))
    matrix = sp.csr_array((np.ones(len(cells), np.float32), cells, starts), shape)
    matrix.sum_duplicates()
    rarity = np.log((1 + shape[0]) / np.bincount(matrix.indices, minlength=shape[1]).clip(1))
    matrix.data = ((1 + np.log(matrix.data)) * rarity[matrix.indices]).astype(np.float32)
    return unit_rows(matrix)


def unit_rows(matrix: sp.csr_array) -> sp.csr_array:
    """Scale the rows to length 1, in place."""
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(1)), np.diff(matrix.indptr))
    return matrix


def encode(texts: Sequence[str], width: int) -> np.ndarray:
    """[names, width]: each n-gram's weight goes to one random column.

    Collisions move a cosine by about 1/√width. No value is negative, so a ReLU loses nothing.
    """
    weights = tf_idf(map(ngrams, texts))
    columns = np.random.default_rng(0).integers(width, size=weights.shape[1])
    return sp.csr_array(
        (weights.data, columns[weights.indices], weights.indptr), (len(texts), width)
    ).toarray()
