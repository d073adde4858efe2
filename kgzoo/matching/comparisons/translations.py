"""Names in two languages: how they sound, and what the matches show to translate what."""

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.compute.search.shortlist import sparse_shortlist
from kgzoo.graph.fields import usable_names
from kgzoo.graph.languages import languages_differ, scripts_differ, scripts_of
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values, no_pairs
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.terms import SHORTLISTED, affordable
from kgzoo.text.lexicon import Lexicon
from kgzoo.text.ngrams import tf_idf
from kgzoo.text.scripts import sound_terms

SOUNDS = Feature(
    "translations.sounds",
    "sounds",
    10.0,
    "names in two scripts that sound alike",
    is_calibrated=True,
    topic=topics.SOUNDS,
)
LONG_SOUNDS = Feature(
    "translations.long_sounds",
    "long sounds",
    10.0,
    "long names that sound alike, which chance seldom does",
    topic=topics.SOUNDS,
)
TRANSLATED = Feature(
    "translations.translated",
    "translated words",
    14.0,
    "words that translate each other in other matches",
    is_calibrated=True,
    topic=topics.WORDS,
)
NAMES_READ = 4
"""An entity's further names would blur the first."""
SAMPLED = 300
"""Entities that are enough to tell how many have a sound-alike."""
LONG_NAME = 16
"""The terms of a name of about eight consonants."""
SOUND_ALIKE = 0.75
"""The cosine at which two names count as shared text."""


class Sounds(Signal):
    features = (SOUNDS, LONG_SOUNDS)
    reads_text = True
    reads_own_script = True
    suits = staticmethod(scripts_differ)

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        names = joined_names(pair)
        self.terms, self.shortlisted = tf_idf(map(sound_terms, names)), affordable(SHORTLISTED, pair)
        scripts = [" ".join(sorted(scripts_of(name))) for name in names]
        self.scripts = np.unique(scripts, return_inverse=True)[1]
        sample, right = pair.sides[0][:SAMPLED], pair.sides[1]
        nearest = sparse_shortlist(self.terms, (sample, right), 1)
        with_sound_alike = np.unique(nearest[0, row_products(self.terms, nearest) > SOUND_ALIKE])
        self.coverage = len(with_sound_alike) / len(sample)

    def shortlist(self, search: Search) -> np.ndarray:
        return sparse_shortlist(self.terms, search.pools, self.shortlisted)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        likeness = row_products(self.terms, pairs) * np.not_equal(*self.scripts[pairs])
        length = np.diff(self.terms.indptr)[pairs].min(0).clip(0, LONG_NAME).astype(np.float32) / LONG_NAME
        return {SOUNDS: likeness**2, LONG_SOUNDS: likeness * length}


class TranslatedWords(Signal):
    features = (TRANSLATED,)
    reads_text = True
    reads_own_script = True
    suits = staticmethod(languages_differ)

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        self.lexicon = Lexicon(joined_names(pair), len(pair.left))
        self.shortlisted = affordable(SHORTLISTED, pair)

    def propose(self, so_far: Round) -> np.ndarray:
        return so_far.learned(self._learn)[1]

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        return {TRANSLATED: row_products(so_far.learned(self._learn)[0], pairs)}

    def _learn(self, so_far: Round) -> tuple[sp.csr_array, np.ndarray]:
        """The names' rows, and the pairs that they propose."""
        rows = self.lexicon.rows(so_far.sure)
        if not len(so_far.sure):
            return rows, no_pairs()
        return rows, sparse_shortlist(rows, so_far.search.pools, self.shortlisted)


def joined_names(pair: GraphPair) -> list[str]:
    return [" ".join(names[:NAMES_READ]) for side in pair.graphs for names in usable_names(side)]
