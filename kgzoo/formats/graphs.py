"""A user's graph, from a file or from Python."""

import logging
import math
import os
import re
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.formats import rdf, tables
from kgzoo.formats.blank_nodes import fold_blank_nodes
from kgzoo.formats.dialects import Row
from kgzoo.formats.packed import decode, unpack
from kgzoo.formats.rdf import Statement, Value
from kgzoo.formats.tables import Table, find_columns
from kgzoo.graph.graph import Graph, Side
from kgzoo.graph.literals import Literal

logger = logging.getLogger(__name__)

GraphInput = str | os.PathLike[str] | Iterable[Any]
_KIND = "(id|iri|uri|entity|type|value|name)?"
COLUMNS = {
    "subject": rf"(s|h|subj|subject|head|source|src|from|start|entity1?|node1|id){_KIND}",
    "predicate": rf"(p|r|pred|predicate|rel|relation|relationship|property|attribute|edge|type|label){_KIND}",
    "object": rf"(o|t|obj|object|tail|target|dst|to|end|value|entity2|node2){_KIND}",
}
FEW_ROWS = 10
"""In a table this short, a first row may well share no cell with the others."""
_TYPE = re.compile(r"(.*[/#:])?(type|a|is_?a|instance[ _]?of|P31)>?", re.IGNORECASE)


def source_name(source: GraphInput, side: Side) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {side} graph"


def read_graph(source: GraphInput, side: Side, value_predicates: Collection[str] = ()) -> Graph:
    """Read a file, a data frame, an rdflib graph or an iterable of triples."""
    if isinstance(source, str | os.PathLike):
        graph = _from_file(Path(source), side, value_predicates)
    else:
        graph = _from_python(source, side, value_predicates)
    if not len(graph):
        raise KgzooError(
            f"There is no triple in {source_name(source, side)}, or none about a named entity. It needs a "
            "subject, a predicate and an object in each row. Blank nodes cannot be linked."
        )
    return graph


def _from_file(path: Path, side: Side, value_predicates: Collection[str]) -> Graph:
    extension, content = unpack(path)
    if extension in rdf.FORMATS:
        return _from_statements(side, rdf.parse_rdf(path, extension, content))
    if extension not in tables.EXTENSIONS:
        known = ", ".join(filter(None, [*rdf.FORMATS, *tables.EXTENSIONS]))
        raise KgzooError(
            f"{path}: kgzoo cannot read a {extension} file as a graph. Save it as one of {known}."
        )
    table = Table.parse(path, decode(content, path), COLUMNS)
    rows = list(table.rows)
    if not table.header and len(rows) > FEW_ROWS:
        line, first = rows[0]
        if not any(cell in cells for _, cells in rows[1:] for cell in first if cell):
            logger.warning(
                "Warning: %s, line %d is read as a triple. If it is a header, call the columns %s.",
                *(path, line, ", ".join(COLUMNS)),
            )
    return _from_rows(side, f"{path}, line", table, value_predicates)


def _from_python(source: Any, side: Side, value_predicates: Collection[str]) -> Graph:
    name = source_name(source, side)
    if hasattr(source, "columns"):
        places = find_columns(list(map(str, source.columns)), COLUMNS)
        if not places and len(source.columns) != len(COLUMNS):
            raise KgzooError(f"The data frame of {name} needs three columns: {', '.join(COLUMNS)}.")
        chosen = [source.columns[place] for place in places or range(len(COLUMNS))]
        source = zip(*(source[column] for column in chosen), strict=True)
    elif hasattr(source, "namespace_manager"):
        source = source.triples((None, None, None))
    rows = list(source)
    for number, row in enumerate(rows, 1):
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != len(COLUMNS):
            raise KgzooError(f"{name}, row {number}: expected (subject, predicate, object), not {row!r:.80}.")
    if rows and all(type(term).__module__ == "rdflib.term" for term in rows[0]):
        return _from_statements(side, map(rdf.from_rdflib, rows))
    numbered = enumerate(([_text(cell) for cell in row] for row in rows), 1)
    return _from_rows(side, f"{name}, row", numbered, value_predicates)


def _text(cell: Any) -> str:
    missing = cell is None or type(cell).__name__ in ("NAType", "NaTType")
    return "" if missing or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def _from_rows(side: Side, place: str, rows: Iterable[Row], value_predicates: Collection[str]) -> Graph:
    edges, literals, types = [], [], []
    is_type = cache(_TYPE.fullmatch)
    for number, (subject, predicate, thing) in rows:
        if not (subject and predicate):
            raise KgzooError(f"{place} {number}: the subject or the predicate is empty. Fill it in.")
        if not thing or predicate in value_predicates:
            literals.append(Literal(subject, predicate, thing))
        else:
            edges.append((subject, predicate, thing))
        if thing and is_type(predicate):
            types.append((subject, thing))
    return Graph.from_triples(side, edges, literals=literals, types=types, is_table=True)


def _from_statements(side: Side, statements: Iterable[Statement]) -> Graph:
    edges, literals, types = [], [], []
    for subject, predicate, thing in fold_blank_nodes(statements):
        if predicate == f"{rdf.RDF}type":
            types.append((subject, str(thing)))
        elif isinstance(thing, Value):
            literals.append(Literal(subject, predicate, *thing))
        else:
            edges.append((subject, predicate, thing))
    return Graph.from_triples(side, edges, literals=literals, types=types)
