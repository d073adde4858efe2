"""Which terms of one side's names translate which of the other's, by IBM Model 1 (Brown et al., 1993)."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex
import scipy.sparse as sp

from kgzoo.arrays import nth_best
from kgzoo.text.ngrams import tf_idf, unit_rows
from kgzoo.text.words import plain_words

TRANSLATIONS = 24
"""A term keeps this many, since one word has several trigrams."""
STEPS = 2
"""Of expectation and maximisation. A third added nothing on held-out links."""
DOUBT = 1
"""So many sightings with no translation are imagined for every term."""
UNPROMPTED = 0.02
"""The weight of a term's appearing with no source in the other name."""
FAINT = 0.002
"""A weaker term of a translated name would cost memory, and change no cosine much."""
SAMPLED_LINKS = 20_000
"""Enough to learn the words that recur."""
ROWS_AT_ONCE = 20_000
"""Before the faint terms go, a translated name has hundreds."""
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUN = regex.compile(rf"([{_UNSPACED}]+)|([^{_UNSPACED}]+)")


class Lexicon:
    """`names` has a text for each entity, the `left_count` left ones first."""

    def __init__(self, names: Sequence[str], left_count: int) -> None:
        self.terms, self.left_count = tf_idf(map(_terms, names)), left_count
        holders = np.bincount(self.terms.indices, minlength=self.terms.shape[1])
        self.rarity = np.log((1 + len(names)) / holders.clip(1), dtype=np.float32)

    def rows(self, links: np.ndarray) -> sp.csr_array:
        """[N, terms] rows, as [links, 2] teach them.

        The product of a left row and a right one is the cosine between either name's translation and the
        other name, in the mean. No name is translated by its own link, which would confirm itself.
        """
        links = links[:: 1 + len(links) // SAMPLED_LINKS]
        left, right = np.split(np.arange(self.terms.shape[0]), [self.left_count])
        blocks = [
            [self._translated(left, *links.T), self.terms[left]],
            [self.terms[right], self._translated(right, *links.T[::-1])],
        ]
        return sp.block_array(blocks, format="csr") * np.float32(0.5**0.5)

    def _translated(self, side: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> sp.csr_array:
        ours, theirs = self.terms[sources].sign(), self.terms[targets].sign()
        table = _first_table(ours, theirs)
        for _ in range(STEPS):
            earlier, claims = table, sp.csr_array((ours @ table) * theirs)
            claims.data = 1 / (claims.data + np.float32(UNPROMPTED))
            counts = earlier * (ours.T @ claims)
            per_count = sp.diags_array(1 / (counts.sum(1) + np.float32(DOUBT)))
            table = per_count @ counts
        shape = self.terms.shape[0], len(sources)
        own_claims = (
            sp.csr_array((np.ones(len(sources), "f"), (sources, np.arange(len(sources)))), shape) @ claims
        )
        own_share, blocks = per_count @ earlier, []
        for rows in np.array_split(side, 1 + len(side) // ROWS_AT_ONCE):
            block = sp.csr_array(self.terms[rows] @ table - (self.terms[rows] @ own_share) * own_claims[rows])
            block.data = np.sqrt(block.data * (block.data > FAINT) * self.rarity[block.indices])
            block.eliminate_zeros()
            blocks.append(unit_rows(block))
        return sp.vstack(blocks, format="csr")


def _first_table(ours: sp.csr_array, theirs: sp.csr_array) -> sp.csr_array:
    """[terms, terms] guesses, from how often two terms are in linked names."""
    met = sp.coo_array(ours.T @ theirs)
    scores = met.data / (ours.sum(0)[met.row] + DOUBT) / np.sqrt(theirs.sum(0)[met.col])
    kept = scores >= nth_best(met.row, scores, TRANSLATIONS)
    return sp.csr_array((scores[kept], (met.row[kept], met.col[kept])), met.shape)


def _terms(name: str) -> Iterator[str]:
    """Words with their trigrams. Where a script has no spaces, its signs and their pairs."""
    for word in plain_words(name):
        for signs, letters in _RUN.findall(word):
            yield from (signs[i : i + n] for n in (1, 2) for i in range(len(signs) - n + 1))
            if letters:
                yield f"{letters}  "
                yield from (f" {letters} "[i : i + 3] for i in range(len(letters)))
