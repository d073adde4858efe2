"""Neo4j's two CSV layouts, GraphML and networkx graphs, as tables of nodes and of edges."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.formats.cells import Several, cell_text, parts_of
from kgzoo.formats.edge_times import may_name_a_time
from kgzoo.formats.grids import Grid, distinct_headings
from kgzoo.formats.rdf import plain_xml
from kgzoo.formats.record_graph import RELATION
from kgzoo.formats.records import Records
from kgzoo.formats.tables import find_columns

_APOC_EDGE = ["_start", "_end", "_type"]
_IMPORT_HEADING = re.compile(
    r"(?P<name>.*?):(?P<kind>[A-Za-z_]+)(?P<list>\[\])?(\((?P<space>.*)\))?(\{.*\})?"
)
"""A heading for `neo4j-admin import`, such as `born:int`, `:LABEL` or `:START_ID(Person)`."""
_IMPORT_EDGE = {"START_ID": "source", "END_ID": "target", "TYPE": "type"}
_EDGE_HEADER = ["source", "target", "type"]


def is_neo4j(grid: Grid) -> bool:
    header = grid.rows[0][1]
    return {"_id", "_labels"} <= set(header) or set(_APOC_EDGE) <= set(header) or _is_for_import(header)


def with_header_files(grids: Sequence[Grid]) -> list[Grid]:
    """For an import, a header may stand in a file of its own, such as `people_header.csv`."""
    headers = {
        re.sub(r"[\W_]*headers?[\W_]*", "", grid.name): grid
        for grid in grids
        if len(grid.rows) == 1 and "header" in grid.name and _is_for_import(grid.rows[0][1])
    }
    joined = []
    for grid in (grid for grid in grids if all(grid is not header for header in headers.values())):
        stem = max((stem for stem in headers if grid.name.startswith(stem)), key=len, default=None)
        is_headless = stem is not None and not is_neo4j(grid)
        joined.append(replace(grid, rows=headers[str(stem)].rows + grid.rows) if is_headless else grid)
    return joined


def neo4j_tables(grid: Grid) -> list[Records]:
    table = Records.of(replace(grid, starts_with_header=True))
    return [_import_table(table)] if _is_for_import(table.header) else _apoc_tables(table)


def read_graphml(path: Path, content: bytes) -> Any:
    import networkx

    try:
        return networkx.parse_graphml(_with_all_keys(plain_xml(path, content)), force_multigraph=True)
    except (networkx.NetworkXError, ValueError, KeyError, SyntaxError) as error:
        raise KgzooError(f"{path} is not GraphML that networkx can read: {error}. Export it again.") from None


def _with_all_keys(graphml: str) -> str:
    """APOC uses keys, such as `labels`, that it does not declare."""
    declared = set(re.findall(r'<key\b[^>]*? id="([^"]*)"', graphml))
    missing = sorted(set(re.findall(r'<data\b[^>]*? key="([^"]*)"', graphml)) - declared)
    keys = "".join(f'<key id="{key}" for="all" attr.name="{key}" attr.type="string"/>' for key in missing)
    return re.sub(r"<graph\b", lambda start: keys + start[0], graphml, count=1)


def networkx_tables(graph: Any, source: str) -> list[Records]:
    """A node's attributes are its values. An edge's `type`, `label` or `relation` is its relation."""
    node_default, edge_default = (graph.graph.get(f"{kind}_default", {}) for kind in ("node", "edge"))
    nodes = (
        {**node_default, **attributes, "node id": str(node)} for node, attributes in graph.nodes(data=True)
    )
    table = replace(Records.of(Grid.of_records(source, "nodes", enumerate(nodes, 1))), key="node id")
    if "labels" in table.header:
        table = _with_types(table, "labels", ":")
    edges, stated_edges = [], [(a, b, edge_default | stated) for a, b, stated in graph.edges(data=True)]
    keys = {key for *_, attributes in stated_edges for key in attributes}
    times = sorted((key for key in keys if may_name_a_time(str(key))), key=str)
    for head, tail, attributes in stated_edges:
        places = find_columns(list(map(str, attributes)), {"type": RELATION})
        relation = cell_text(list(attributes.values())[places[0]]) if places else ""
        further = [relation, *(cell_text(attributes.get(key)) for key in times)]
        edges.append([str(head).strip(), str(tail).strip(), *further])
        if not graph.is_directed():
            edges.append([str(tail).strip(), str(head).strip(), *further])
    return [table, Records(source, "edge", [*_EDGE_HEADER, *map(str, times)], list(enumerate(edges, 1)))]


def _is_for_import(header: Sequence[str]) -> bool:
    kinds = {found["kind"].upper() for heading in header if (found := _IMPORT_HEADING.fullmatch(heading))}
    return any(re.search(r":ID\b", heading) for heading in header) or {"START_ID", "END_ID"} <= kinds


def _apoc_tables(table: Records) -> list[Records]:
    """APOC writes nodes and relationships into one table, each with the other's cells empty."""
    found = []
    if "_id" in table.header:
        width = table.header.index("_start") if "_start" in table.header else len(table.header)
        rows = [(line, cells[:width]) for line, cells in table.rows if cells[table.header.index("_id")]]
        found.append(
            _with_types(Records(table.source, table.name, table.header[:width], rows, "_id"), "_labels", ":")
        )
    if set(_APOC_EDGE) <= set(table.header):
        times = list(filter(may_name_a_time, table.header[table.header.index("_type") + 1 :]))
        places = [table.header.index(heading) for heading in (*_APOC_EDGE, *times)]
        rows = [(line, [cells[place] for place in places]) for line, cells in table.rows if cells[places[0]]]
        found.append(Records(table.source, table.name, [*_EDGE_HEADER, *times], rows))
    return found


def _import_table(table: Records) -> Records:
    header, columns, references = [], [], {}
    key, labels, name = None, None, table.name
    for heading in table.header:
        found = _IMPORT_HEADING.fullmatch(heading)
        kind, cells = found["kind"].upper() if found else "", table.column(heading)
        if kind == "IGNORE":
            continue
        if found:
            heading = _IMPORT_EDGE.get(kind) or found["name"] or kind.lower()
            if kind == "ID":
                key, name = heading, found["space"] or name
            elif kind == "LABEL":
                labels = heading
            elif found["space"]:
                references[heading] = found["space"]
            elif found["list"]:
                cells = [Several(cell.split(";")) for cell in cells]
        header.append(heading)
        columns.append(cells)
    rows = [(line, list(cells)) for (line, _), *cells in zip(table.rows, *columns, strict=True)]
    converted = Records(table.source, name, distinct_headings(header), rows, key, references)
    return _with_types(converted, labels, ";") if labels else converted


def _with_types(table: Records, heading: str, separator: str) -> Records:
    if heading not in table.header:
        return table
    place = table.header.index(heading)
    for _, cells in table.rows:
        labels = (label for part in parts_of(cells[place]) for label in part.split(separator))
        cells[place] = Several(labels)
    return replace(table, types_column=heading)
