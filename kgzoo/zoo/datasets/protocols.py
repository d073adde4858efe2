"""Harder forms of a benchmark: few seeds, wrong seeds, and entities that have no partner."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kgzoo.arrays import unique_rows
from kgzoo.errors import KgzooError
from kgzoo.graph.pair import PROTOCOL, GraphPair, split_links, without_entities


def with_few_seeds(pair: GraphPair, kept: float, seed: int) -> GraphPair:
    """`kept` is a share of the seeds or, from 1 on, their number. The test links stay as they are."""
    count = len(pair.train)
    if not 0 < kept <= count or (kept > 1 and kept % 1):
        raise KgzooError(
            f"--few-seeds is a share below 1, or a number of seeds up to {count:,}, not {kept:g}."
        )
    return replace(pair, train=split_links(pair.train, kept if kept < 1 else kept / count, seed)[0])


def with_wrong_seeds(pair: GraphPair, share: float, seed: int) -> GraphPair:
    """That share of the seeds pass their right ends on to each other.

    `with_few_seeds` would drop just those.
    """
    _check_share("--wrong-seeds", share)
    right, wrong = split_links(pair.train, 1 - share, seed)
    if len(wrong) == 1:
        raise KgzooError("--wrong-seeds needs two seeds to swap their partners. Give a larger share.")
    wrong = np.random.default_rng(seed).permutation(wrong)
    return replace(pair, train=unique_rows(np.r_[right, np.c_[wrong[:, 0], np.roll(wrong[:, 1], 1)]]))


def with_dangling(pair: GraphPair, share: float, seed: int) -> GraphPair:
    """That share of the test links lose an end, with all its triples: half of them the left one.

    The other end stays a candidate, and any match of it is wrong (Sun, Chen and Hu, ACL 2021).
    """
    _check_share("--dangling", share)
    uses = np.bincount(np.concatenate([pair.train, pair.valid, pair.test]).ravel())
    broken = split_links(pair.test[(uses[pair.test] == 1).all(1)], share, seed)[0]
    lose_left, lose_right = np.array_split(np.random.default_rng(seed).permutation(broken), 2)
    dangling = np.sort(np.r_[lose_right[:, 0], lose_left[:, 1]])
    return without_entities(replace(pair, dangling=dangling), np.r_[lose_left[:, 0], lose_right[:, 1]])


def as_options(values: Mapping[str, Any]) -> str:
    """The protocol among these values as it is typed, such as `--few-seeds 150`."""
    return " ".join(f"--{name.replace('_', '-')} {values[name]:g}" for name in PROTOCOL if name in values)


def _check_share(option: str, share: float) -> None:
    if not 0 <= share < 1:
        raise KgzooError(f"{option} is a share from 0 to below 1, not {share:g}.")
