"""Whether two graphs are written alike, and their text in one script where they are not."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, filterfalse

from kgzoo.graph.columns import tagged
from kgzoo.graph.graph import Graph, described, with_texts
from kgzoo.graph.pair import GraphPair
from kgzoo.text.scripts import has_foreign_letters, romanised
from kgzoo.text.words import words

SAMPLED = 2_000
"""Entities that are enough to tell how a graph is written. In the order of a hash, the first are a sample."""
USUAL = 2 / 3
"""A script or a language is a graph's own if this share of its names has it."""
RECURRING = 3
"""A word that a sample has so often belongs to its language, and not to one entity."""
LEAST_WORDS = 30
"""Fewer tell nothing about a language."""
KNOWN_WORDS = 0.4
"""Of two graphs in one language, one at least finds this share of its words in the other."""


def in_one_script(pair: GraphPair) -> GraphPair:
    left, right = all_in_one_script(pair.graphs)
    return replace(pair, left=left, right=right) if (left, right) != pair.graphs else pair


def all_in_one_script(graphs: Sequence[Graph]) -> list[Graph]:
    """The graphs with their text in Latin letters, unless they all name their entities in one other script.

    Those are better compared as they are, since Latin letters spell many of their words alike.
    """
    if not are_compared_in_latin(graphs):
        return list(graphs)
    return [with_texts(graph, romanised) if _has_foreign_text(graph) else graph for graph in graphs]


def are_compared_in_latin(graphs: Iterable[Graph]) -> bool:
    return not set.intersection(*map(_own_scripts, graphs)) - {"LATIN"}


def scripts_differ(pair: GraphPair) -> bool:
    """Whether many of the names that belong together must be in two scripts."""
    samples = [list(map(scripts_of, _sampled_names(graph))) for graph in pair.graphs]
    if not all(samples):
        return False
    left, right = map(Counter, samples)
    meeting = sum(left[ours] * right[theirs] for ours in left for theirs in right if ours & theirs)
    return meeting < USUAL * left.total() * right.total()


def languages_differ(pair: GraphPair) -> bool:
    """By the scripts, else by the language tags, else by the words that they share."""
    if scripts_differ(pair):
        return True
    left, right = map(_tags, pair.graphs)
    if left and right:
        return not left & right
    samples = [Counter(_sampled_words(graph)) for graph in pair.graphs]
    if min(map(len, samples)) < LEAST_WORDS:
        return False
    # The words that recur settle most cases without a pass over the whole graphs.
    recurring = [Counter({word: n for word, n in sample.items() if n >= RECURRING}) for sample in samples]
    if any(
        counts.total() >= LEAST_WORDS and _are_known(counts, other)
        for counts, other in zip(recurring, samples[::-1], strict=True)
    ):
        return False
    vocabularies = map(_vocabulary, pair.graphs[::-1])
    return not any(map(_are_known, samples, vocabularies))


def main_language(tag: str) -> str:
    """`en` for `en-GB`."""
    return tag.partition("-")[0].lower()


def scripts_of(text: str) -> frozenset[str]:
    return frozenset(map(_script, filter(str.isalpha, set(text))))


@cache
def _script(letter: str) -> str:
    """Unicode begins a letter's name with its script. Japanese mixes three, which count as one."""
    script = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "").partition(" ")[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA")) else script


def _has_foreign_text(graph: Graph) -> bool:
    texts = chain.from_iterable(column.texts for column in described(graph).values.values())
    return any(map(has_foreign_letters, filterfalse(str.isascii, texts)))


def _own_scripts(graph: Graph) -> set[str]:
    names = _sampled_names(graph)
    counts = Counter(script for name in names for script in scripts_of(name))
    return {script for script, count in counts.items() if count >= USUAL * len(names)}


def _sampled_names(graph: Graph) -> list[str]:
    """A text with letters for each of some entities: its names, or in a graph without any its values."""
    names = list(map(" ".join, described(graph).names.by_owner(SAMPLED)))
    if not any(names):
        names = [" ".join(text for _, text in values) for values in described(graph).values_by_owner(SAMPLED)]
    return [name for name in names if any(map(str.isalpha, name))]


def _tags(graph: Graph) -> set[str]:
    return {main_language(literal.language) for literal in tagged(graph.literals)}


def _sampled_words(graph: Graph) -> Iterator[str]:
    for values in described(graph).values_by_owner(SAMPLED):
        yield from filter(str.isalpha, {word for _, text in values for word in words(text)})


def _vocabulary(graph: Graph) -> set[str]:
    return {
        word for column in described(graph).values.values() for text in column.texts for word in words(text)
    }


def _are_known(uses: Counter[str], vocabulary: Container[str]) -> bool:
    return sum(count for word, count in uses.items() if word in vocabulary) >= KNOWN_WORDS * uses.total()
