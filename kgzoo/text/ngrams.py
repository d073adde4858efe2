"""Names as TF-IDF over character n-grams. It needs no download and forgives misspellings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import scipy.sparse as sp

from kgzoo.text.frequencies import Frequencies
from kgzoo.text.tokens import Tokens
from kgzoo.text.words import words

VERSION = 2
"""Of the cutting into words. A stored run has its name vectors made again, and so keeps its own version."""
_ACCENT = re.compile(r"[\u0300-\u036f]")
_LETTERS = re.compile(r"[^\W_]+")


def ngrams(text: str, version: int) -> list[str]:
    """Each word's 2- and 3-grams, with its ends marked."""
    padded = [f" {word} " for word in (_words_of_version_1 if version == 1 else words)(text)]
    return [word[i : i + n] for word in padded for n in (2, 3) for i in range(len(word) - n + 1)]


def _words_of_version_1(text: str) -> list[str]:
    """It drops vowel signs, and the signs that end C++ and C#."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _LETTERS.findall(unicodedata.normalize("NFC", plain))


def tf_idf(documents: Iterable[Iterable[str]]) -> sp.csr_array:
    """[documents, terms] weights in rows of unit length; an empty document's row is zero."""
    return weighted(Tokens.of(documents).counts())


def weighted(counts: sp.csr_array) -> sp.csr_array:
    """Unit TF-IDF rows from [documents, terms] counts, which are changed in place."""
    return _weighted(counts, np.bincount(counts.indices, minlength=counts.shape[1]), counts.shape[0])


def weighted_in(frequencies: Frequencies, kind: str, counts: sp.csr_array, keys: np.ndarray) -> sp.csr_array:
    """As `weighted`, by how rare the terms with these `keys` are in the whole task."""
    return _weighted(counts, *holders_in(frequencies, kind, counts, keys))


def holders_in(
    frequencies: Frequencies, kind: str, counts: sp.csr_array, keys: np.ndarray
) -> tuple[np.ndarray, int]:
    """How many of the whole task's documents have each term, and how many documents there are."""
    count = partial(np.bincount, counts.indices, minlength=len(keys))
    return frequencies.counts(kind, keys, count, usual=2), frequencies.fact(kind, lambda: counts.shape[0])


def _weighted(counts: sp.csr_array, holders: np.ndarray, documents: int) -> sp.csr_array:
    rarity = np.log((1 + documents) / holders.clip(1, documents))
    counts.data = ((1 + np.log(counts.data)) * rarity[counts.indices]).astype(np.float32)
    return unit_rows(counts)


def unit_rows(matrix: sp.csr_array) -> sp.csr_array:
    """Scale the rows to length 1, in place."""
    lengths = np.diff(matrix.indptr)
    filled = np.flatnonzero(lengths)
    squares = np.add.reduceat(matrix.data**2, matrix.indptr[filled])
    matrix.data /= np.repeat(np.sqrt(squares), lengths[filled])
    return matrix


def encode(texts: Sequence[str], width: int, version: int) -> np.ndarray:
    """[names, width]: each n-gram's weight goes to one random column.

    Collisions move a cosine by about 1/√width. No value is negative, so a ReLU loses nothing.
    """
    weights = tf_idf(ngrams(text, version) for text in texts)
    columns = np.random.default_rng(0).integers(width, size=weights.shape[1])
    return sp.csr_array(
        (weights.data, columns[weights.indices], weights.indptr), (len(texts), width)
    ).toarray()
