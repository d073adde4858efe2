"""Values compared field by field."""

import numpy as np

from kgzoo.graph.descriptions import role_of
from kgzoo.graph.fields import NAME, Field, fields_of, repeats_names
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.graph.pair import GraphPair, frequencies_of
from kgzoo.graph.titles import titles_in
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons.agreement import Agreement
from kgzoo.matching.comparisons.base import (
    CandidatePairs,
    Compared,
    ComparedField,
    Comparison,
    FieldPair,
    Statistics,
)
from kgzoo.matching.comparisons.correspondence import Correspondence, find_correspondences
from kgzoo.matching.comparisons.outcomes import outcomes_of, traits_of
from kgzoo.progress import steps
from kgzoo.text.frequencies import Frequencies


class Fields(Comparison):
    """The first links that it is shown decide which fields correspond, unless a fitted matcher says."""

    key = "fields"
    features = ()
    frequencies: Frequencies

    def __init__(self, pair: GraphPair) -> None:
        # A part of a task may well have no value of a field that the whole has.
        self.left, self.right = (
            [f for f in fields_of(side) if len(f.owners) or pair.whole] for side in pair.graphs
        )
        self.frequencies = frequencies_of(pair)
        self.titles = _titles(pair.left, self.left) | _titles(pair.right, self.right)
        self.naming = {
            field.predicate
            for graph in pair.graphs
            for field in fields_of(graph)
            if not field.predicate.startswith(NAME) and role_of(field.predicate, graph.name_roles) != "value"
        }
        self.first = np.array([[0], [len(pair.left)]])
        self.agreements: list[Agreement] = []

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return not isinstance(pair, OneGraph)

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Compared:
        self._prepare(candidates, statistics)
        pairs = candidates.pairs - self.first
        fields = [self._compare(field, pairs) for field in steps(self.agreements, "Comparing", "field")]
        return Compared({}, self._statistics(), fields)

    def _compare(self, agreement: Agreement, pairs: np.ndarray) -> ComparedField:
        headings = sorted({self.titles[side] for side in agreement.sides if side in self.titles})
        repeats_name = any(side.predicate in self.naming for side in agreement.sides)
        return ComparedField(
            agreement.key,
            agreement.fields.title,
            " / ".join(headings),
            agreement.fact("traits", lambda: traits_of(agreement, repeats_name)),
            agreement.fact("strangers", agreement.among_strangers),
            *outcomes_of(agreement, pairs),
        )

    def _statistics(self) -> Statistics:
        return {"fields": [list(agreement.fields.predicates) for agreement in self.agreements]}

    def _prepare(self, candidates: CandidatePairs, statistics: Statistics | None) -> None:
        if statistics:
            found = stored_correspondences(statistics, self.left, self.right)
            self.agreements = [Agreement(fields, self.frequencies) for fields in found]
        elif self.left and self.right and not self.agreements:
            found = find_correspondences(self.left, self.right, candidates.links - self.first.T)
            self.agreements = [Agreement(fields, self.frequencies) for fields in found]

    def compared_fields(self) -> list[FieldPair]:
        found = (agreement.fields for agreement in self.agreements if agreement.fields.part is None)
        return [FieldPair(f.left.predicate, f.right.predicate, f"equal {f.title}") for f in found]


def _titles(graph: Graph, fields: list[Field]) -> dict[Field, str]:
    """What a person would call each field that holds no names."""
    titles = titles_in(graph, (field.predicate for field in fields))
    return {
        field: field.title.rpartition(PATH_JOINT)[2]
        if field.predicate.startswith(NAME)
        else titles[field.predicate]
        for field in fields
        if field.predicate != NAME and not repeats_names(graph, field)
    }


def stored_correspondences(
    statistics: Statistics, left: list[Field], right: list[Field]
) -> list[Correspondence]:
    """Those of a fitted matcher whose fields these records have."""
    lefts, rights = ({field.predicate: field for field in side} for side in (left, right))
    found = (
        Correspondence(lefts[a], rights[b], part)
        for a, b, part in statistics["fields"]
        if a in lefts and b in rights
    )
    return [fields for fields in found if len(fields.left.owners) or len(fields.right.owners)]
