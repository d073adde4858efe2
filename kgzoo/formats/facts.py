"""A user's graph, from a file or from Python, as edges, values and types."""

import logging
import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.formats import rdf, sheets
from kgzoo.formats.packed import unpack

logger = logging.getLogger(__name__)

GraphInput = str | os.PathLike[str] | Iterable[Any]
Triple = tuple[str, str, str]
_KIND = "(id|iri|uri|entity|type|value|name)?"
COLUMNS = {
    "subject": rf"(s|h|subj|subject|head|source|src|from|start|entity1?|node1|id){_KIND}",
    "predicate": rf"(p|r|pred|predicate|rel|relation|relationship|property|attribute|edge|type|label){_KIND}",
    "object": rf"(o|t|obj|object|tail|target|dst|to|end|value|entity2|node2){_KIND}",
}
PATH_JOINT = " › "
MAX_BLANK_DEPTH, MAX_BLANK_OWNERS = 4, 50
_TYPE = re.compile(r"(.*[/#:])?(type|a|is_?a|instance[ _]?of|P31)>?", re.IGNORECASE)
_BLANK = re.compile(r"_:|.*(/\.well-known/genid/|[#/]genid-?\d+$)")
"""Blank nodes, and the IRIs that RDF stores and OWL tools mint for them."""
_LIST_STEPS = (f"{rdf.RDF}first", f"{rdf.RDF}rest")


@dataclass
class Facts:
    """`edges` join entities and `values` give them text. A path through blank nodes is one predicate."""

    name: str
    edges: list[Triple] = field(default_factory=list)
    values: list[Triple] = field(default_factory=list)
    types: list[tuple[str, str]] = field(default_factory=list)
    is_table: bool = False

    def subjects(self) -> set[str]:
        return {fact[0] for part in (self.edges, self.values, self.types) for fact in part}

    def entities(self) -> set[str]:
        return self.subjects() | {thing for _, _, thing in self.edges}

    def predicates(self) -> set[str]:
        return {predicate for part in (self.edges, self.values) for _, predicate, _ in part}


def read_facts(source: GraphInput, side: str, value_predicates: Collection[str] = ()) -> Facts:
    """Read a file, a data frame, an rdflib graph or an iterable of triples."""
    if isinstance(source, str | os.PathLike):
        facts = _from_file(Path(source), value_predicates)
    else:
        facts = _from_python(f"the {side} graph", source, value_predicates)
    if not (facts.edges or facts.values or facts.types):
        raise KgzooError(
            f"There is no triple in {facts.name}, or none about a named entity. It needs a subject, "
            "a predicate and an object in each row. Blank nodes cannot be linked."
        )
    return facts


def _from_file(path: Path, value_predicates: Collection[str]) -> Facts:
    extension, content = unpack(path)
    if extension in rdf.FORMATS:
        return _from_statements(str(path), rdf.parse_rdf(path, extension, content))
    if extension not in sheets.EXTENSIONS:
        known = ", ".join(filter(None, [*rdf.FORMATS, *sheets.EXTENSIONS]))
        raise KgzooError(
            f"{path}: kgzoo cannot read a {extension} file as a graph. Save it as one of {known}."
        )
    sheet = sheets.Sheet.parse(path, content, COLUMNS)
    if not sheet.header and len(sheet.rows) > 10:
        (line, first), rest = sheet.rows[0], sheet.rows[1:]
        if not any(cell in cells for _, cells in rest for cell in first if cell):
            logger.warning(
                "Warning: %s, line %d is read as a triple. If it is a header, call the columns %s.",
                *(path, line, ", ".join(COLUMNS)),
            )
    return _from_table(str(path), sheet.cells(COLUMNS), "line", value_predicates)


def _from_python(name: str, source: Any, value_predicates: Collection[str]) -> Facts:
    if hasattr(source, "columns"):
        header = list(map(str, source.columns))
        places = [sheets.find_column(header, pattern) for pattern in COLUMNS.values()]
        if -1 in places and len(header) != len(COLUMNS):
            raise KgzooError(f"The data frame of {name} needs three columns: {', '.join(COLUMNS)}.")
        chosen = source.columns if -1 in places else [source.columns[place] for place in places]
        source = zip(*(source[column] for column in chosen), strict=True)
    elif hasattr(source, "namespace_manager"):
        source = source.triples((None, None, None))
    rows = list(source)
    for number, row in enumerate(rows, 1):
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != len(COLUMNS):
            raise KgzooError(f"{name}, row {number}: expected (subject, predicate, object), not {row!r:.80}.")
    if rows and all(type(term).__module__ == "rdflib.term" for term in rows[0]):
        return _from_statements(name, map(_rdflib_statement, rows))
    numbered = enumerate(([_text(cell) for cell in row] for row in rows), 1)
    return _from_table(name, numbered, "row", value_predicates)


def _text(cell: Any) -> str:
    missing = cell is None or type(cell).__name__ in ("NAType", "NaTType")
    return "" if missing or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def _rdflib_statement(triple: Any) -> rdf.Statement:
    subject, predicate, thing = (f"_:{t}" if type(t).__name__ == "BNode" else str(t) for t in triple)
    return subject, predicate, thing, type(triple[2]).__name__ == "Literal"


def _from_table(name: str, rows: Iterable[sheets.Row], unit: str, value_predicates: Collection[str]) -> Facts:
    facts, is_type = Facts(name, is_table=True), cache(_TYPE.fullmatch)
    for number, (subject, predicate, thing) in rows:
        if not (subject and predicate):
            raise KgzooError(f"{name}, {unit} {number}: the subject or the predicate is empty. Fill it in.")
        if not thing or predicate in value_predicates:
            facts.values.append((subject, predicate, thing))
        else:
            facts.edges.append((subject, predicate, thing))
        if thing and is_type(predicate):
            facts.types.append((subject, thing))
    return facts


def _from_statements(name: str, statements: Iterable[rdf.Statement]) -> Facts:
    facts, is_blank = Facts(name), cache(lambda node: bool(_BLANK.match(node)))
    inside: dict[str, list[tuple[str, str, bool]]] = defaultdict(list)
    entrances, mentions = [], Counter[str]()
    for subject, predicate, thing, is_literal in statements:
        leads_inside = not is_literal and is_blank(thing)
        mentions[thing] += leads_inside
        if is_blank(subject):
            if predicate != f"{rdf.RDF}type":
                inside[subject].append((predicate, thing, is_literal))
        elif leads_inside:
            entrances.append((subject, predicate, thing))
        elif predicate == f"{rdf.RDF}type":
            facts.types.append((subject, thing))
        else:
            (facts.values if is_literal else facts.edges).append((subject, predicate, thing))
    # A blank node that nothing points to, such as a reified statement, describes what it points to.
    described = facts.subjects()
    for node, parts in inside.items():
        owners = [
            (thing, f"^{step}", node) for step, thing, literal in parts if not literal and thing in described
        ]
        entrances += owners if not mentions[node] and len(owners) <= MAX_BLANK_OWNERS else []

    def behind(start: str, predicate: str) -> Iterator[tuple[str, str, bool]]:
        level: list[tuple[str, tuple[str, ...]]] = [(start, (predicate,))]
        seen = {start}
        while level:
            steps = sorted(
                (path if step in _LIST_STEPS else (*path, step), thing, is_literal)
                for node, path in level
                if mentions[node] <= MAX_BLANK_OWNERS
                for step, thing, is_literal in inside.get(node, ())
            )
            level = []
            for path, thing, is_literal in steps:
                if is_literal or not is_blank(thing):
                    yield PATH_JOINT.join(path), thing, is_literal
                elif thing not in seen and len(path) <= MAX_BLANK_DEPTH:
                    seen.add(thing)
                    level.append((thing, path))

    for subject, predicate, node in entrances:
        for path, thing, is_literal in behind(node, predicate):
            if is_literal or thing not in (subject, f"{rdf.RDF}nil"):
                (facts.values if is_literal else facts.edges).append((subject, path, thing))
    return facts
