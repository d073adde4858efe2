"""Hard rules: fields in which two entities must agree to be the same."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from operator import contains
from typing import Self

import numpy as np

from kgzoo.arrays import grouped, objects
from kgzoo.errors import KgzooError, listed, unknown
from kgzoo.graph.columns import Column
from kgzoo.graph.fields import Field, read_field
from kgzoo.graph.graph import Graph, predicates_of, spelt_edges
from kgzoo.graph.subfields import one_value_each
from kgzoo.graph.union import Numbering
from kgzoo.matching.comparisons.terms import every_combination
from kgzoo.text.identifiers import last_part
from kgzoo.text.tokens import Tokens
from kgzoo.text.typed_values import LOOSELY_EQUAL, loose_equality, values_agree
from kgzoo.text.words import composed

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Rule:
    """A field in which two entities that both have a value must share one.

    `values` has a tuple of spellings for each of the [N] entities. `loosely` names the way in which
    unequal ones may agree, as dates do as far as both are stated.
    """

    name: str
    values: np.ndarray
    loosely: str

    @classmethod
    def read(cls, text: str, graphs: Mapping[str, Graph], numbering: Numbering, by_side: bool) -> Self:
        """`COLUMN`, or its names in different sources joined by `=`. `by_side`, those are in order."""
        columns = _columns(text, graphs, by_side)
        fields = [field_named(graph, name) for graph, name in zip(graphs.values(), columns, strict=True)]
        for first, second in combinations([field for field in fields if field.spellings], 2):
            if first.kind != second.kind and set(first.spellings).isdisjoint(second.spellings):
                kinds = sorted((first.kind, second.kind))
                logger.warning(
                    "Warning: %s must agree, but holds a %s on one side and a %s on the other.", text, *kinds
                )
        values = [
            list(
                map(tuple, grouped(field.owners, objects(field.spellings)[field.values], field.entity_count))
            )
            for field in fields
        ]
        return cls(
            text, numbering.arranged(values), max(loose_equality(field.kind, field.role) for field in fields)
        )

    def agree(self, ours: Sequence[str], theirs: Sequence[str]) -> bool:
        return values_agree(ours, theirs, self.loosely)

    def holds(self, pairs: np.ndarray) -> np.ndarray:
        """[P] marks on the [2, P] pairs that share a value, or of which one has none."""
        places, cells = every_combination(self._tokens.start, pairs)
        values = self._tokens.items[cells]
        agree = np.equal(*values)
        if self.loosely:
            agree |= np.fromiter(
                map(LOOSELY_EQUAL[self.loosely], *objects(self._tokens.vocabulary)[values]), bool, len(places)
            )
        compared, agreeing = (np.bincount(some, minlength=pairs.shape[1]) for some in (places, places[agree]))
        return (compared == 0) | (agreeing > 0)

    @cached_property
    def _tokens(self) -> Tokens:
        return Tokens.of(self.values)


def _columns(text: str, graphs: Mapping[str, Graph], by_side: bool) -> list[str]:
    """The rule's name in each source, which is empty where it lacks one."""
    is_whole = any(predicates_named(graph, text) for graph in graphs.values())
    names = [text] if is_whole else text.split("=")
    held = {
        source: [n for n in names if n and predicates_named(graph, n)] for source, graph in graphs.items()
    }
    if by_side and len(names) == len(held) and all(map(contains, held.values(), names)):
        return names
    lacking = [source for source in held if not held[source]]
    for name in filter(None, names):
        if not any(name in found for found in held.values()):
            known = set[str]().union(*(predicates_of(graphs[source]) for source in lacking or graphs))
            side = f"{list(graphs)[names.index(name)]} " if by_side and len(names) <= len(graphs) else ""
            raise unknown(f"{side}column or predicate", name, sorted(known), limit=20)
    # A rule that compares no two sources is most often a column under another name.
    if lacking and len(held) - len(lacking) < 2 and all(names):
        known = predicates_of(graphs[lacking[0]])
        raise KgzooError(
            f"{unknown(f'{lacking[0]} column or predicate', text, sorted(known), limit=20)} "
            f"Write {text}=NAME with its name there, or {text}= if it has none."
        )
    if lacking and all(names):
        logger.warning(
            "Warning: %s must agree, but %s has no such value. If it has another name there, write %s=NAME.",
            *(text, listed(lacking), text),
        )
    return [found[0] if found else "" for found in held.values()]


def field_named(graph: Graph, name: str) -> Field:
    """An edge's value is the name of the entity that it points to."""
    predicates = predicates_named(graph, name) if name else set()
    stated = [literal[:3] for literal in graph.literals if literal.predicate in predicates]
    for entity, relation, target in spelt_edges(graph) if predicates & set(graph.relations) else ():
        if relation in predicates:
            stated += [(entity, relation, text) for text in graph.names.get(target, [target])]
    style = next(
        (graph.styles[predicate] for predicate in sorted(predicates) if predicate in graph.styles), None
    )
    column = Column.of_cells([(graph.position[entity], text.strip()) for entity, _, text in stated])
    return read_field(name, one_value_each(column, style), style, len(graph))


def predicates_named(graph: Graph, name: str) -> set[str]:
    """Those with this name or last part, whatever the case."""

    def folded(text: str) -> str:
        return composed(text).strip().casefold()

    return {p for p in predicates_of(graph) if folded(name) in (folded(p), folded(last_part(p)))}
