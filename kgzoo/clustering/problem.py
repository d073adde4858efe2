"""What `cluster` is asked to solve: the sources, with the rules and the decisions that must hold."""

import logging
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kgzoo.clustering.sources import Sources
from kgzoo.errors import listed, unknown
from kgzoo.formats.cluster_files import Key, Statement
from kgzoo.graph.graph import predicates_of
from kgzoo.linking.classes import members
from kgzoo.linking.decisions import SHOWN_CONFLICTS
from kgzoo.linking.rules import field_named, predicates_named
from kgzoo.matching.linkage import Limits, Linkage, Rule
from kgzoo.text.typed_values import DATE

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The arguments of `cluster` that bear on the clusters, once the sources are read."""

    clean: bool = False
    types: Sequence[str] = ()
    must_agree: Sequence[str] = ()
    threshold: float = 0.5
    encoder: str | None = None


class Settled(NamedTuple):
    """Entities with one of the [N] `given` labels are the same. `conflicts` are set aside."""

    given: np.ndarray
    limits: Limits
    conflicts: list[Statement]


@dataclass(frozen=True, eq=False)
class Problem:
    """An earlier one of the `statements` outweighs a later one."""

    sources: Sources
    request: Request
    statements: Sequence[Statement] = ()

    def under(self, statements: Sequence[Statement]) -> Self:
        """The same with other statements. What was worked out of the sources is kept."""
        problem = replace(self, statements=statements)
        vars(problem).update(wanted=self.wanted, rules=self.rules)
        return problem

    @cached_property
    def wanted(self) -> np.ndarray:
        """[N] marks for the entities to answer for."""
        marks = members(self.request.types, self.sources.graphs)
        return marks[np.argsort(np.concatenate(self.sources.numbering.numbers))]

    @cached_property
    def rules(self) -> list[Rule]:
        return [_rule(text, self.sources) for text in self.request.must_agree]

    @cached_property
    def settled(self) -> Settled:
        origins, number = self.sources.numbering.origins, self.sources.number
        present = [
            own for own in _bridged(self.statements, number) if own.first in number and own.second in number
        ]
        ends = np.array([(number[a], number[b]) for a, b, _ in present], int).reshape(-1, 2)
        is_same = np.array([own.is_same for own in present], bool)
        linkage = Linkage(np.arange(len(origins)), Limits(origins, self.request.clean, ends[:0], self.rules))
        holds = np.array([linkage.take(*own) for own in zip(*ends.T.tolist(), is_same, strict=True)], bool)
        for a, b in self._shared_vocabulary():
            linkage.take(a, b, is_same=True)
        conflicts = [own for own, is_kept in zip(present, holds, strict=True) if not is_kept]
        if conflicts:
            logger.warning(
                "Warning: %s seeds or answers conflict with another, with --clean or with --must-agree, and "
                "are set aside, such as %s.",
                f"{len(conflicts):,}",
                ", ".join(map(str, conflicts[:SHOWN_CONFLICTS])),
            )
        limits = Limits(origins, self.request.clean, ends[holds & ~is_same], self.rules)
        return Settled(linkage.labels, limits, conflicts)

    def allowed(self, pairs: np.ndarray) -> np.ndarray:
        """[P] marks on the [2, P] pairs that may be in one cluster, the lower number first."""
        terms, limits, key = self.sources.terms, self.settled.limits, [len(self.wanted), 1]
        is_within = np.equal(*limits.origins[pairs])
        allowed = terms.can_match(pairs) & np.equal(*self.wanted[pairs])
        allowed &= ~terms.is_standard[pairs].any(0) & ~terms.is_foreign[pairs].all(0)
        allowed &= ~(is_within & (limits.is_clean | terms.is_foreign[pairs].any(0)))
        allowed &= ~np.isin(key @ pairs, np.sort(limits.rejected) @ key)
        return allowed & self.obeys_rules(pairs)

    def obeys_rules(self, pairs: np.ndarray) -> np.ndarray:
        agreeing = [[rule.agree(a, b) for a, b in rule.values[pairs].T] for rule in self.rules]
        return np.logical_and.reduce(
            [np.ones(pairs.shape[1], bool), *(np.array(own, bool) for own in agreeing)]
        )

    def _shared_vocabulary(self) -> list[tuple[int, int]]:
        """An IRI that several sources only use is one thing."""
        terms, first = self.sources.terms, dict[str, int]()
        used = np.flatnonzero(terms.is_standard | terms.is_foreign | terms.is_borrowed).tolist()
        return [(first.setdefault(terms.entities[entity], entity), entity) for entity in used]


def _bridged(statements: Sequence[Statement], present: Container[Key]) -> Sequence[Statement]:
    """In place of an entity that has gone stands one that was said to be the same."""
    stand_ins: dict[Key, Key] = {}

    def current(key: Key) -> Key:
        while key in stand_ins:
            key = stand_ins[key]
        return key

    for first, second, is_same in statements:
        gone, other = sorted((current(first), current(second)), key=present.__contains__)
        if is_same and gone not in present and gone != other:
            stand_ins[gone] = other
    return [Statement(current(first), current(second), is_same) for first, second, is_same in statements]


def _rule(text: str, sources: Sources) -> Rule:
    """`COLUMN`, or its names in different sources, joined by `=`."""
    is_whole = any(predicates_named(graph, text) for graph in sources.graphs)
    names = [text] if is_whole else text.split("=")
    for name in names:
        if not any(predicates_named(graph, name) for graph in sources.graphs):
            known = sorted(set().union(*map(predicates_of, sources.graphs)))
            raise unknown("column or predicate", name, known, limit=20)
    values, has_dates, lacking = [], False, []
    for source, graph in zip(sources.names, sources.graphs, strict=True):
        field = field_named(graph, next((name for name in names if predicates_named(graph, name)), text))
        held = defaultdict(list)
        for owner, value in zip(field.owners.tolist(), field.values.tolist(), strict=True):
            held[owner].append(field.spellings[value])
        values.append([tuple(held[entity]) for entity in range(len(graph))])
        has_dates |= field.kind == DATE
        lacking += [] if len(field.owners) else [source]
    if lacking:
        logger.warning(
            "Warning: %s must agree, but %s has no such value. If it has another name there, write %s=NAME.",
            *(text, listed(lacking), text),
        )
    return Rule(text, sources.numbering.arranged(values), has_dates)
