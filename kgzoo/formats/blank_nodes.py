"""Blank nodes cannot be linked, so each path through them becomes one predicate of their owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from kgzoo.formats.rdf import RDF, Statement, Value
from kgzoo.graph.literals import PATH_JOINT

MAX_DEPTH = 4
"""Values further from their owner say little about it."""
MAX_OWNERS = 50
"""A node that more statements point to is shared vocabulary, and would be copied to each."""
_BLANK = re.compile(r"_:|.*(/\.well-known/genid/|[#/]genid-?\d+$)")
"""Blank nodes, and the IRIs that RDF stores and OWL tools mint for them."""
_LIST_STEPS = (f"{RDF}first", f"{RDF}rest")


def fold_blank_nodes(statements: Iterable[Statement]) -> list[Statement]:
    """The statements about named entities, with what lies behind their blank nodes."""
    nodes = _BlankNodes()
    named: list[Statement] = []
    entrances = []
    for subject, predicate, thing in statements:
        leads_inside = nodes.is_blank(thing)
        if leads_inside:
            nodes.mentions[thing] += 1
        if nodes.is_blank(subject):
            if predicate != f"{RDF}type":
                nodes.inside[subject].append((predicate, thing))
        elif leads_inside:
            entrances.append((subject, predicate, str(thing)))
        else:
            named.append((subject, predicate, thing))
    entrances += nodes.back_entrances({subject for subject, _, _ in named})
    for subject, predicate, node in entrances:
        for path, thing in nodes.behind(node, predicate):
            if thing not in (subject, f"{RDF}nil"):
                named.append((subject, path, thing))
    return named


class _BlankNodes:
    """What each blank node states, and how many statements point to it."""

    def __init__(self) -> None:
        self.inside: dict[str | Value, list[tuple[str, str | Value]]] = defaultdict(list)
        self.mentions = Counter[str | Value]()
        self.is_blank = cache(lambda node: isinstance(node, str) and bool(_BLANK.match(node)))

    def back_entrances(self, described: set[str]) -> Iterator[tuple[str, str, str]]:
        """A node that nothing points to, such as a reified statement, describes what it points to."""
        for node, statements in self.inside.items():
            owners = [(str(thing), f"^{step}", str(node)) for step, thing in statements if thing in described]
            if not self.mentions[node] and len(owners) <= MAX_OWNERS:
                yield from owners

    def behind(self, start: str, predicate: str) -> Iterator[tuple[str, str | Value]]:
        """The values and named entities behind a node, each with the path to it. The shortest path wins."""
        level: list[tuple[str | Value, tuple[str, ...]]] = [(start, (predicate,))]
        seen: set[str | Value] = {start}
        while level:
            steps = [
                (path if step in _LIST_STEPS else (*path, step), thing)
                for node, path in level
                if self.mentions[node] <= MAX_OWNERS
                for step, thing in self.inside.get(node, ())
            ]
            level = []
            for path, thing in sorted(steps, key=lambda step: step[0]):
                if not self.is_blank(thing):
                    yield PATH_JOINT.join(path), thing
                elif thing not in seen and len(path) <= MAX_DEPTH:
                    seen.add(thing)
                    level.append((thing, path))
