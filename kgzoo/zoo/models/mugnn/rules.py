"""Horn rules with one or two premises, mined by AMIE's measures, carried across graphs and grounded.

A step is a relation r, or ~r for its inverse. A rule says: if its body's steps lead from x to y, head(x, y).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple

import numpy as np

MIN_CONFIDENCE = 0.8
"""The PCA confidence that MuGNN asks for."""
MIN_COVERAGE = 0.01
"""AMIE's default share of the head's triples that a rule must explain."""
MIN_FACTS = 100
"""AMIE's default size of a head relation."""
MIN_SUPPORT = 2
"""One example makes no rule."""
MAX_PATHS = 20_000
"""The most paths that one rule is grounded along."""

Groundings = np.ndarray
"""[G, 3, 3]: two premises and a conclusion, as triples. A single premise stands twice."""


class Rule(NamedTuple):
    body: tuple[int, ...]
    head: int


class Paths:
    """[T, 3] triples, indexed to be walked in both directions."""

    def __init__(self, triples: np.ndarray) -> None:
        self.targets: dict[int, dict[int, set[int]]] = defaultdict(dict)
        self.steps: dict[int, dict[int, list[int]]] = defaultdict(dict)
        self.sizes = Counter(triples[:, 1].tolist())
        for head, relation, tail in triples.tolist():
            for x, step, y in ((head, relation, tail), (tail, ~relation, head)):
                self.targets[step].setdefault(x, set()).add(y)
                self.steps[x].setdefault(y, []).append(step)

    def mine(self) -> dict[Rule, float]:
        """The rules that pass the thresholds, each with its PCA confidence."""
        rules = {}
        for head in (relation for relation, size in self.sizes.items() if size >= MIN_FACTS):
            facts = ((x, y) for x, ends in self.targets[head].items() for y in ends)
            supports = Counter(body for x, y in facts for body in self._bodies(x, y))
            del supports[(head,)]
            for body, support in supports.items():
                if support >= max(MIN_SUPPORT, MIN_COVERAGE * self.sizes[head]):
                    confidence = support / self._judged(Rule(body, head), support / MIN_CONFIDENCE)
                    if confidence >= MIN_CONFIDENCE:
                        rules[Rule(body, head)] = confidence
        return rules

    def ground(self, rules: Mapping[Rule, float]) -> Groundings:
        """Each triple that the rules infer and the graph lacks, by its most confident derivation."""
        found: dict[tuple[int, int, int], tuple] = {}
        for body, head in sorted(rules, key=lambda rule: (-rules[rule], rule)):
            for path in islice(self._walks(body), MAX_PATHS):
                x, y = path[0], path[-1]
                if x != y and y not in self.targets[head].get(x, ()):
                    premises = _triple(x, body[0], path[1]), _triple(path[-2], body[-1], y)
                    found.setdefault((x, head, y), (*premises, (x, head, y)))
        return np.array(list(found.values()), np.int64).reshape(-1, 3, 3)

    def _bodies(self, x: int, y: int) -> set[tuple[int, ...]]:
        between = (self.steps[x].keys() & self.steps[y].keys()) - {x, y}
        chains = (chain for z in between for chain in product(self.steps[x][z], self.steps[z][y]))
        return {*chains, *((step,) for step in self.steps[x][y])}

    def _judged(self, rule: Rule, enough: float) -> int:
        """How many pairs the body joins whose more functional end has a head fact; it stops past `enough`."""
        body, head = rule
        if len(self.targets[~head]) > len(self.targets[head]):
            body, head = tuple(~step for step in reversed(body)), ~head
        count, first, last = 0, self.targets[body[0]], self.targets[body[-1]]
        for x in first.keys() & self.targets[head].keys():
            count += len(first[x] if len(body) == 1 else set().union(*(last.get(z, ()) for z in first[x])))
            if count > enough:
                break
        return count

    def _walks(self, body: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(body) == 1:
            return ((x, y) for x, ends in self.targets[body[0]].items() for y in ends)
        return ((x, z, y) for x, z in self._walks(body[:1]) for y in self.targets[body[1]].get(z, ()))


def transfer(rules: Mapping[Rule, float], links: Iterable[Iterable[int]]) -> dict[Rule, float]:
    """The rules whose every relation has a counterpart in `links`, restated in those counterparts."""
    other: dict[int, int] = {}
    for a, b in links:
        other |= {a: b, b: a, ~a: ~b, ~b: ~a}
    return {
        Rule(tuple(other[step] for step in body), other[head]): confidence
        for (body, head), confidence in rules.items()
        if all(step in other for step in (*body, head))
    }


def _triple(x: int, step: int, y: int) -> tuple[int, int, int]:
    return (x, step, y) if step >= 0 else (y, ~step, x)
