"""What names and longer values mean, by a sentence encoder."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from kgzoo.arrays import unit
from kgzoo.compute.kernels.consensus import pair_products
from kgzoo.compute.search.shortlist import shortlist
from kgzoo.graph.fields import usable_names
from kgzoo.graph.graph import Graph
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values, no_pairs
from kgzoo.matching.comparisons.translations import NAMES_READ
from kgzoo.text import mapping, sentences
from kgzoo.text.identifiers import is_iri

NAME_MEANING = Feature(
    "meanings.name_meaning",
    "meaning of names",
    16.0,
    "names that mean the same",
    is_calibrated=True,
    topic=topics.MEANING,
)
TEXT_MEANING = Feature(
    "meanings.text_meaning",
    "meaning of values",
    16.0,
    "longer values that mean the same",
    is_calibrated=True,
    topic=topics.DESCRIPTIONS,
)
LONGER = 20
"""Bytes in UTF-8, which are about three words in any script."""
CHARACTERS_READ = 300
"""Of an entity's values together. Their start says what they are about."""


class Meanings(Signal):
    features = (NAME_MEANING, TEXT_MEANING)
    reads_text = True

    def __init__(self, pair: GraphPair, encoder: str) -> None:
        texts = {
            NAME_MEANING: [names[:NAMES_READ] for side in pair.graphs for names in usable_names(side)],
            TEXT_MEANING: [description for side in pair.graphs for description in _descriptions(side)],
        }
        self.left_count = count = len(pair.left)
        self.vectors = {
            feature: mapping.centred(_encoded(by_entity, encoder), count)
            for feature, by_entity in texts.items()
            if any(by_entity[:count]) and any(by_entity[count:])
        }
        shares = (vectors[:count].any(1).mean() for vectors in self.vectors.values())
        self.coverage = float(max(shares, default=0))

    def propose(self, so_far: Round) -> np.ndarray:
        return so_far.learned(self._learn)[1]

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        mapped = so_far.learned(self._learn)[0]
        return _likeness(mapped, pairs)

    def _learn(self, so_far: Round) -> tuple[Values, np.ndarray]:
        """The mapped vectors, and the pairs that they propose."""
        search = so_far.search
        mapped = {f: mapping.mapped(rows, self.left_count, so_far.sure) for f, rows in self.vectors.items()}
        found = (shortlist(rows, search.pools, search.effort) for rows in mapped.values())
        return mapped, np.concatenate([no_pairs(), *found], axis=1)


class MeaningsWithin(Signal):
    """For sources in one graph. No map between them is learned."""

    features = (NAME_MEANING, TEXT_MEANING)
    reads_text = True

    def __init__(self, union: OneGraph, encoder: str) -> None:
        texts = {
            NAME_MEANING: [names[:NAMES_READ] for names in usable_names(union.left)],
            TEXT_MEANING: list(_descriptions(union.left)),
        }
        firsts = [int(source[0]) for source in union.sources[1:]]
        self.vectors = {
            f: mapping.centred(_encoded(by_entity, encoder), *firsts)
            for f, by_entity in texts.items()
            if any(by_entity)
        }
        self.coverage = float(bool(self.vectors))

    def shortlist(self, search: Search) -> np.ndarray:
        found = (shortlist(rows, search.pools, search.effort) for rows in self.vectors.values())
        return np.concatenate([no_pairs(), *found], axis=1)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        return _likeness(self.vectors, pairs)


def _likeness(vectors: Values, pairs: np.ndarray) -> Values:
    """Cubed, since things of one kind, such as two neighbouring countries, have high cosines too."""
    return {feature: pair_products(rows, pairs).clip(0) ** 3 for feature, rows in vectors.items()}


def _encoded(texts: Sequence[Sequence[str]], encoder: str) -> np.ndarray:
    """[N, d] the direction of each entity's texts together."""
    vectors = unit(sentences.encode(list(chain(*texts)), encoder), in_place=True)
    sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
    np.add.at(sums, np.repeat(np.arange(len(texts)), list(map(len, texts))), vectors)
    return unit(sums, in_place=True)


def _descriptions(graph: Graph) -> Iterator[list[str]]:
    """For each entity its longer values as one text, if it has any. Without a name, short ones count too."""
    for entity in graph.entities:
        names = graph.names.get(entity, ())
        values = {text for _, text in graph.values.get(entity, ()) if text not in names and _is_prose(text)}
        kept = [text for text in values if not names or len(text.encode()) >= LONGER]
        longest_first = sorted(kept, key=lambda text: (-len(text), text))
        yield [". ".join(longest_first)[:CHARACTERS_READ]] if kept else []


def _is_prose(text: str) -> bool:
    return not is_iri(text) and sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))
