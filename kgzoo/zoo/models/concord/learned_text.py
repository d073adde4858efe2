"""Text vectors that a task teaches: what translates what, and how much each view of the text is worth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import nth_best, unit
from kgzoo.compute.kernels.consensus import pair_products
from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.matching.comparisons.values import attribute_terms
from kgzoo.matching.comparisons.vectors import NAME_VECTORS
from kgzoo.matching.consensus import Consensus
from kgzoo.matching.likelihood import ASKED, CERTAIN, Examples, maximise
from kgzoo.matching.rounds import reach_consensus
from kgzoo.text import mapping
from kgzoo.text.lexicon import Lexicon
from kgzoo.text.ngrams import ngrams, tf_idf
from kgzoo.text.scripts import has_foreign_letters, romanised, sound_terms
from kgzoo.zoo.models.names_only.spec import NameSettings, name_vectors
from kgzoo.zoo.spec import Settings, Task

Rows: TypeAlias = np.ndarray | sp.csr_array
View = Callable[[np.ndarray], Rows]
"""From [links, 2] to [N, d] rows, whose products say how alike two entities' texts are."""
TURNS = 2
"""Of matching, and of learning from the matches."""
RIVALS = 5
"""A match is set against the candidates that its surroundings rank next."""
CLEAR_LEAD = 3
"""The points by which the surroundings must prefer a candidate, for it to teach the weights."""
SPREAD = 3
"""The standard deviation of a view's weight before any match is seen, in points."""
LEAST_WEIGHT = 0.01
"""It still breaks a tie."""
VALUE_WIDTH = 1024
"""Columns for the values of a model that reads no names. Collisions move a cosine by about 0.03."""


def learned_text(task: Task, settings: Settings, structure: Embeddings) -> tuple[Embeddings, np.ndarray]:
    """`structure` with the text's columns added, and the surest new [links, 2] of the last turn."""
    views = list(_views(task, settings))
    width = settings.name_width if isinstance(settings, NameSettings) else VALUE_WIDTH

    def beside_structure(rows: Sequence[Rows], weights: np.ndarray) -> Embeddings:
        text, trust = _joined(rows, weights, width), float(weights.sum() / NAME_VECTORS.weight)
        return replace(
            structure, vectors=np.c_[structure.vectors, text], name_width=text.shape[1], name_trust=trust
        )

    rows, weights = [view(task.pair.train) for view in views], _usual_weights(len(views))
    for _ in range(TURNS):
        found = reach_consensus(beside_structure(rows, weights), task.pair, task.pools)
        rows = [view(np.r_[task.pair.train, found.surest]) for view in views]
        weights = _weights(rows, found)
    return beside_structure(rows, weights), found.surest


def _views(task: Task, settings: Settings) -> Iterator[View]:
    left_count = len(task.pair.left)
    if settings.reads_attributes():
        values = attribute_terms(task.pair)
        yield lambda _: values
    if not isinstance(settings, NameSettings):
        return
    encoded, names = name_vectors(task, settings), task.names or []
    if settings.name_encoder != "ngrams":
        yield partial(mapping.mapped, mapping.centred(encoded, left_count), left_count)
    spellings = tf_idf(ngrams(romanised(name), task.ngram_version) for name in names)
    yield lambda _: spellings
    if any(map(has_foreign_letters, names)):
        sounds = tf_idf(map(sound_terms, names))
        yield lambda _: sounds
    yield Lexicon(names, left_count).rows


def _usual_weights(count: int) -> np.ndarray:
    return np.full(count, NAME_VECTORS.weight / count**0.5)


def _weights(views: Sequence[Rows], found: Consensus) -> np.ndarray:
    """Each view's points for a cosine of 1, by how well it tells the pairs that the structure alone picks."""
    usual = _usual_weights(len(views))
    if not found.pairs.size:
        return usual
    left, structure = found.pairs[0], found.scores - found.points[NAME_VECTORS]
    best, second, last = (nth_best(left, structure, rank) for rank in (1, 2, 1 + RIVALS))
    kept = (best > 0) & (best - second > CLEAR_LEAD) & (structure >= last)
    pairs = np.ascontiguousarray(found.pairs[:, kept])
    entities, rows = np.unique(pairs[0], return_inverse=True)
    examples = Examples(
        inputs=np.transpose([(row_products if sp.issparse(v) else pair_products)(v, pairs) for v in views]),
        offsets=np.full(len(rows), CERTAIN),
        rows=rows,
        possible=(structure == best)[kept],
        may_be_alone=np.zeros(len(entities), bool),
        kinds=np.full(len(entities), ASKED),
        counts=np.ones(len(entities)),
    )
    spreads, least = (np.full(len(views), value) for value in (SPREAD, LEAST_WEIGHT))
    return maximise(examples, usual, spreads, least)


def _joined(views: Sequence[Rows], weights: np.ndarray, width: int) -> np.ndarray:
    """[N, d] unit rows whose cosine is the weighted mean of the views'. Sparse ones share `width` columns."""
    scaled = [np.float32(weight**0.5) * view for view, weight in zip(views, weights, strict=True)]
    terms = sp.hstack([view for view in scaled if sp.issparse(view)], format="csr")
    rng, count = np.random.default_rng(0), terms.shape[1]
    signs = rng.choice(np.array([-1, 1], np.float32), count)
    folding = sp.csr_array((signs, (np.arange(count), rng.integers(width, size=count))), (count, width))
    dense = [view for view in scaled if not sp.issparse(view)]
    return unit(np.hstack([*dense, (terms @ folding).toarray()]), in_place=True)
