"""Generated graph pairs: two noisy, partial views of one hidden graph."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.graph.graph import Graph, Side
from kgzoo.graph.pair import GraphPair

DEMO_SIZE = 300
"""Every model trains on it in seconds."""
MIN_SIZE = 20
"""A smaller pair may have no seed."""
MAX_SIZE = 5_000_000
"""A larger one would not fit a common machine's memory."""
FACTS_KEPT = 0.75
"""Each side keeps this share of the hidden facts, so that the structures differ."""
NAMES_MISSPELT = 0.4
"""On the right side, so that equal names do not suffice."""
NAMES_REPLACED = 0.15
"""On the right side, so that similar names do not suffice."""
SYLLABLES = np.array([consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"])


def generate(
    size: int = DEMO_SIZE, seed: int = 0, unmatched_share: float = 0.1, facts_per_entity: float = 5
) -> GraphPair:
    """A pair with `size` entities a side. All links are test links.

    Degrees and relation frequencies are skewed. Each side misses a quarter of the facts. The
    right side merges and inverts relations, and misspells or replaces names.
    """
    if not MIN_SIZE <= size <= MAX_SIZE:
        raise KgzooError(f"The size must be from {MIN_SIZE} to {MAX_SIZE:,} entities a side, not {size:,}.")
    rng = np.random.default_rng(seed)
    unmatched = round(unmatched_share * size)
    hidden, relations = size + unmatched, max(6, round(size**0.45))
    count = round(facts_per_entity * hidden)
    head, tail = _skewed(rng, hidden, count, 0.3), _skewed(rng, hidden, count, 0.75)
    # Most facts about one tail use one relation, as all films name their director by one.
    usual = _skewed(rng, relations, hidden, 0.7)[tail]
    relation = np.where(rng.random(count) < 0.7, usual, _skewed(rng, relations, count, 0.7))
    facts = np.c_[head, relation, tail][head != tail]

    retold = facts.copy()
    inverted = (rng.random(relations) < 0.25)[facts[:, 1]]
    retold[inverted] = facts[inverted, ::-1]
    retold[:, 1] = rng.permutation(relations)[facts[:, 1]] % round(0.8 * relations)

    names = _names(rng, hidden)
    noisy = [_distort(rng, name, other) for name, other in zip(names, _names(rng, hidden), strict=True)]
    left, right = _iris("left", names, range(size)), _iris("right", noisy, range(unmatched, hidden))
    pair = GraphPair("generated", _view(rng, "left", left, facts), _view(rng, "right", right, retold))
    return replace(pair, test=pair.number((left[i], right[i]) for i in range(unmatched, size)))


def _skewed(rng: np.random.Generator, values: int, count: int, exponent: float) -> np.ndarray:
    weights = rng.permutation(np.arange(1, values + 1) ** -exponent)
    return rng.choice(values, count, p=weights / weights.sum())


def _names(rng: np.random.Generator, count: int) -> list[str]:
    return [f"{a}{b}_{c}{d}{e}".title() for a, b, c, d, e in rng.choice(SYLLABLES, (count, 5)).tolist()]


def _distort(rng: np.random.Generator, name: str, replacement: str) -> str:
    luck, place = rng.random(), rng.integers(1, len(name))
    if luck < NAMES_REPLACED:
        return replacement
    if luck < NAMES_REPLACED + NAMES_MISSPELT:
        return name[:place] + replacement[1:3] + name[place + 1 :]
    return name


def _iris(side: Side, names: list[str], members: range) -> dict[int, str]:
    seen: Counter[str] = Counter()
    iris = {}
    for i in members:
        seen[names[i]] += 1
        iris[i] = f"https://{side}.example/{names[i]}" + (f"_({n})" if (n := seen[names[i]]) > 1 else "")
    return iris


def _view(rng: np.random.Generator, side: Side, iris: dict[int, str], facts: np.ndarray) -> Graph:
    kept = facts[rng.random(len(facts)) < FACTS_KEPT].tolist()
    triples = [
        (iris[head], f"https://{side}.example/relation/{relation}", iris[tail])
        for head, relation, tail in kept
        if head in iris and tail in iris
    ]
    return Graph.from_triples(side, triples, iris.values())
