"""What a row is about: itself, or the thing that one of its columns names, as a patent's row names a firm."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from kgzoo.arrays import numbered_as_met
from kgzoo.errors import unknown
from kgzoo.graph.descriptions import name_role
from kgzoo.graph.graph import Graph, literal_columns, with_roles
from kgzoo.graph.union import Numbering
from kgzoo.matching.comparisons.agreement import DIFFERENT, NEAR
from kgzoo.matching.measures import Measures
from kgzoo.matching.rules import predicates_named
from kgzoo.text import roles
from kgzoo.text.typed_values import Style

logger = logging.getLogger(__name__)

NAMING_ROLES = (roles.PERSON, roles.ORGANISATION, roles.NAME)
MOSTLY = 0.5
"""Two rows differ elsewhere if they do in this share of the other fields that both state."""
USUALLY = 0.6
"""Where a smaller share of the rows with one name differ elsewhere, those are just spoilt duplicates."""
LEAST_SHARE = 0.25
LEAST_ROWS = 6
"""A table can be read two ways if so many of its rows repeat a name and differ elsewhere."""
FIRST_DOUBT = 0.3
"""The chance that the other reading is meant, before any answer."""
PER_ANSWER = 0.7
"""In log-odds, so that `ENOUGH_ANSWERS` outweigh it."""
ENOUGH_ANSWERS = 2


@dataclass(frozen=True, eq=False)
class TwoReadings:
    """A table in which a name repeats and the rows differ elsewhere.

    Attributes:
        column: the one that has the names.
        is_disputed: [P] marks on the pairs that are one thing in one reading alone.
        joins_them: the matcher takes those pairs for one thing.
        doubt: the chance that the other reading is meant.
        is_answered_so: the answers say that rows with one name are one thing.
    """

    column: str
    is_disputed: np.ndarray
    joins_them: bool
    doubt: float
    is_answered_so: bool

    @classmethod
    def of(
        cls,
        graphs: Mapping[str, Graph],
        numbering: Numbering,
        measures: Measures,
        probabilities: np.ndarray,
        known: np.ndarray,
    ) -> Self | None:
        """From the matcher's [P] `probabilities`, and what is `known` as in `Network.passes`."""
        if not (column := _naming_column(graphs.values())):
            return None
        names = numbering.arranged([_cells(graph, column) for graph in graphs.values()])
        labels = numbered_as_met(names)[0]
        levels = measures.outcomes[:, 0][measures.places]
        differing, stated = ((levels > NEAR + 1) & (levels <= DIFFERENT)).sum(0), (levels <= DIFFERENT).sum(0)
        is_disputed = np.equal(*labels[measures.pairs]) & (names[measures.pairs[0]] != "")
        with_one_name = is_disputed.sum()
        is_disputed &= differing >= np.maximum(1, MOSTLY * (stated - 1))
        if is_disputed.sum() < USUALLY * with_one_name:
            return None
        if len(np.unique(measures.pairs[:, is_disputed])) < max(LEAST_ROWS, LEAST_SHARE * len(names)):
            return None
        joins_them = bool(probabilities[is_disputed].mean() > 0.5)
        for_joining = (known[is_disputed | (probabilities < 0.5)] == 1).sum() - (
            known[is_disputed] == 0
        ).sum()
        doubt = expit(logit(FIRST_DOUBT) + PER_ANSWER * (-for_joining if joins_them else for_joining))
        return cls(column, is_disputed, joins_them, float(doubt), bool(for_joining >= ENOUGH_ANSWERS))

    @property
    def is_about_the_name(self) -> bool:
        """Whether that is the likelier reading, given the answers."""
        return self.joins_them != (self.doubt > 0.5)

    def report(self) -> None:
        taken, other = (
            "Each row is taken for a thing of its own",
            f"If they are one thing, add --about {self.column!r}",
        )
        if self.is_about_the_name:
            taken, other = (
                "They are taken for one thing",
                "If they are not, name what tells them apart with --must-agree",
            )
        logger.warning(
            "Warning: many rows have the same %r and differ elsewhere. %s. %s, or review a few clusters.",
            *(self.column, taken, other),
        )


def about(graphs: Mapping[str, Graph], columns: str) -> dict[str, Graph]:
    """The graphs with this column as their only name. Its names in different sources are joined by `=`."""
    subjects = {name: set[str]() for name in graphs}
    for column in columns.split("="):
        found = {name: set(predicates_named(graph, column)) for name, graph in graphs.items()}
        if not any(found.values()):
            known = {predicate for graph in graphs.values() for predicate in literal_columns(graph)}
            raise unknown("column", column, sorted(known), limit=20)
        subjects = {name: subjects[name] | found[name] for name in graphs}
    return {name: _with_subject(graph, subjects[name]) for name, graph in graphs.items()}


def _with_subject(graph: Graph, subjects: Collection[str]) -> Graph:
    """A graph without the column keeps its own names."""
    if not subjects:
        return graph
    roles = {predicate: "name" if predicate in subjects else "value" for predicate in literal_columns(graph)}
    styles = {name: graph.styles.get(name, Style())._replace(is_subject=True) for name in subjects}
    return with_roles(graph, roles, {**graph.styles, **styles})


def _naming_column(graphs: Collection[Graph]) -> str | None:
    """Edges and birth dates show what a row is, so there is none then."""
    styles = {predicate: style for graph in graphs for predicate, style in sorted(graph.styles.items())}
    if any(len(graph.triples) for graph in graphs) or any(
        s.role == roles.BIRTH_DATE for s in styles.values()
    ):
        return None
    marked = {name for graph in graphs for name, role in graph.name_roles.items() if role == "name"}
    headed = {name for name in styles if name_role(name) == "name"}
    naming = headed | {name for name in marked & styles.keys() if styles[name].role in NAMING_ROLES}
    return min(
        naming, key=lambda name: (name not in headed, name not in marked, len(name), name), default=None
    )


def _cells(graph: Graph, predicate: str) -> np.ndarray:
    """[entities] One cell of each, whatever its case, or empty text."""
    cells, columns = np.full(len(graph), "", object), literal_columns(graph)
    if predicate in columns:
        cells[columns[predicate].owners] = [text.casefold() for text in columns[predicate].cells]
    return cells
