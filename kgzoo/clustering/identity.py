"""What stays the same from one run to the next: the sources, and the ids of the clusters."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from pathlib import PurePath
from typing import TypeVar

import numpy as np

from kgzoo.formats.cluster_files import Key

T = TypeVar("T", bound=Hashable)
Records = Mapping[str, str]
"""A source's records as the store holds them, by identifier."""
RECOGNISED = 0.5
"""A source under a new name has kept this share of its records. Another source may well share a few."""


def new_names(stored: Mapping[str, Records], given: Mapping[str, Records]) -> dict[str, str]:
    """What each stored source is called now. It is known by its records, else by its name."""
    likeness = {}
    for old, new in product(stored, given):
        kept = len(stored[old].items() & given[new].items())
        is_named_so = PurePath(old).name == PurePath(new).name
        if is_named_so or kept > RECOGNISED * len(stored[old]):
            likeness[old, new] = kept / max(1, len(stored[old])) > RECOGNISED, old == new, kept
    names = _one_to_one(sorted(likeness, key=likeness.__getitem__, reverse=True))
    for old in sorted(stored.keys() - names.keys()):
        name = old
        while name in given or name in names.values() or (name != old and name in stored):
            name += " (earlier)"
        names[old] = name
    return names


def inherited_ids(labels: np.ndarray, earlier: Sequence[int | None]) -> dict[int, int]:
    """By label, the id that most of a cluster's members had, unless more members take it elsewhere."""
    votes = Counter((label, old) for label, old in zip(labels.tolist(), earlier, strict=True) if old)
    return _one_to_one(sorted(votes, key=lambda pair: (-votes[pair], pair[::-1])))


def in_order(labels: np.ndarray, keys: Sequence[Key], wanted: np.ndarray) -> list[int]:
    """The labels by their clusters' first source and identifier. Those that are not asked for come last."""
    order = sorted(range(len(keys)), key=lambda entity: (not wanted[entity], keys[entity]))
    return list(dict.fromkeys(labels[order].tolist()))


def _one_to_one(pairs: Sequence[tuple[T, T]]) -> dict[T, T]:
    """An earlier pair takes its ends first."""
    found, taken = {}, set()
    for first, second in pairs:
        if first not in found and second not in taken:
            found[first] = second
            taken.add(second)
    return found
