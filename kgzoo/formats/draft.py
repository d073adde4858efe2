"""A graph while it is being read, from however many files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from kgzoo.arrays import numbered_as_met
from kgzoo.errors import listed
from kgzoo.formats import rdf
from kgzoo.formats.blank_nodes import fold_blank_nodes
from kgzoo.formats.rdf import Statement, Value
from kgzoo.formats.records import Records
from kgzoo.formats.triple_tables import TYPE, Triple, find_value_predicates
from kgzoo.graph.columns import Cells, Column, with_columns
from kgzoo.graph.graph import Graph, Side, TimedEdge
from kgzoo.graph.literals import Literal
from kgzoo.progress import steps
from kgzoo.text.words import composed

_LITERAL_FORM = "http://www.w3.org/2008/05/skos-xl#literalForm"


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about the inputs."""

    values: Collection[str] = ()
    """The predicates of a triple table that hold values. Without any, they are found."""
    id: Sequence[str] = ()
    ignore: Sequence[str] = ()
    encoding: str | None = None
    entities: Collection[str] = frozenset()
    """Identifiers that must not be taken for values, such as those of the seeds."""


class KeptTable(NamedTuple):
    """A record table as it was read, with the heading of its ids and each row's entity."""

    records: Records
    key: str | None
    entities: list[str]


@dataclass
class Draft:
    entities: list[str] = field(default_factory=list)
    edges: list[Triple] = field(default_factory=list)
    times: list[TimedEdge] = field(default_factory=list)
    """Those whose object turns out to be a value are left out."""
    literals: list[Literal] = field(default_factory=list)
    cells: dict[str, Column] = field(default_factory=dict)
    """The literals of the record tables, by predicate. Their owners are places in `entities`."""
    types: list[tuple[str, str]] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The heading of each predicate that is a record table's column."""
    tables: list[KeptTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was guessed, in sentences."""

    def add_cells(self, entities: list[str], columns: Mapping[str, Column]) -> None:
        """The owners are places in these `entities`."""
        first = len(self.entities)
        moved = {
            predicate: replace(column, owners=first + column.owners)
            for predicate, column in columns.items()
            if column
        }
        self.cells = with_columns(self.cells, moved)
        self.entities += entities

    def add_triples(self, source: str, triples: list[Triple], options: ReadOptions) -> None:
        if options.values:
            named = set(map(composed, options.values))
            values = {
                predicate for predicate in {triple[1] for triple in triples} if composed(predicate) in named
            }
        elif values := find_value_predicates(triples, {*options.entities, *self.entities}):
            self.notes.append(
                f"{source}: read the objects of {listed(sorted(values))} as values. --values overrules that."
            )
        is_type = cache(TYPE.fullmatch)
        for triple in steps(triples, "Telling edges from values", "triple"):
            subject, predicate, thing = triple
            if not thing or predicate in values:
                self.literals.append(Literal(subject, predicate, thing))
            else:
                self.edges.append(triple)
            if thing and is_type(predicate):
                self.types.append((subject, thing))

    def add_statements(self, statements: Iterable[Statement]) -> None:
        for subject, predicate, thing in _fold_label_resources(fold_blank_nodes(statements)):
            if predicate == f"{rdf.RDF}type":
                self.types.append((subject, str(thing)))
            elif isinstance(thing, Value):
                self.literals.append(Literal(subject, predicate, *thing))
            else:
                self.edges.append((subject, predicate, thing))

    def graph(self, side: Side, is_table: bool) -> Graph:
        """Identifiers that differ only in how their accents are stored are one entity."""
        literals = self._all_literals()
        edges = set(self.edges if self.times else ())
        times = [timed for timed in self.times if timed[:3] in edges]
        graph = Graph.from_triples(
            side,
            self.edges,
            self.entities,
            literals=literals,
            types=self.types,
            is_table=is_table,
            times=times,
        )
        accented = sorted(filterfalse(str.isascii, graph.entities))
        spelling = {composed(entity): entity for entity in accented}
        if len(spelling) == len(accented):
            return graph

        def spelt(entity: str) -> str:
            return spelling.get(composed(entity), entity)

        return Graph.from_triples(
            side,
            ((spelt(head), relation, spelt(tail)) for head, relation, tail in self.edges),
            map(spelt, self.entities),
            literals=[literal._replace(entity=spelt(literal.entity)) for literal in literals],
            types=[(spelt(entity), kind) for entity, kind in self.types],
            is_table=is_table,
            times=(
                (spelt(head), relation, spelt(tail), start, end) for head, relation, tail, start, end in times
            ),
        )

    def _all_literals(self) -> Sequence[Literal]:
        places, entities = numbered_as_met(self.entities)
        columns = {
            predicate: replace(column, owners=places[column.owners]).tidy()
            for predicate, column in self.cells.items()
        }
        cells = Cells(entities, columns)
        return [*cells, *self.literals] if self.literals or not columns else cells


def _fold_label_resources(statements: list[Statement]) -> Iterator[Statement]:
    """In SKOS-XL a name is a resource of its own. It becomes a literal of what it names."""
    forms: dict[str | Value, list[str | Value]] = defaultdict(list)
    for subject, predicate, thing in statements:
        if predicate == _LITERAL_FORM:
            forms[subject].append(thing)
    for subject, predicate, thing in statements:
        if subject not in forms:
            yield from ((subject, predicate, form) for form in forms.get(thing, [thing]))
