"""A user's graph, from files or from Python."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kgzoo.errors import KgzooError, listed
from kgzoo.formats import grids, property_graphs, rdf
from kgzoo.formats.addresses import ENGINES, database_table
from kgzoo.formats.cells import cell_text, is_missing
from kgzoo.formats.databases import read_table
from kgzoo.formats.dialects import SAMPLE_ROWS
from kgzoo.formats.draft import Draft, KeptTable, ReadOptions
from kgzoo.formats.edge_times import add_times, may_name_a_time
from kgzoo.formats.grids import Grid
from kgzoo.formats.headers import has_heading_word, header_place, holds_triples, plainly_holds_records
from kgzoo.formats.packed import Parcel, Unpacked, decode, extension, unpack
from kgzoo.formats.rdf import Statement
from kgzoo.formats.record_graph import EDGE_ENDS, RecordGraph
from kgzoo.formats.records import Records
from kgzoo.formats.tables import Table, filled, find_columns
from kgzoo.formats.triple_tables import COLUMNS, Triple, checked_triples
from kgzoo.graph.graph import Graph, Side

logger = logging.getLogger(__name__)

GraphInput = str | os.PathLike[str] | Iterable[Any] | Grid
Worker = Callable[..., Any]
"""Calls a function with the further arguments, in another process."""
EXTENSIONS = tuple(filter(None, [*grids.EXTENSIONS, *rdf.FORMATS, ".geojson", ".graphml"]))
_PART = re.compile(r"part([-_].*)?|(data|chunk)[-_]\d+|[\d_]+|[\da-f-]{32,}([-_]\w+)*")
"""The names that Spark, Dask, DuckDB, Hive and Arrow give to a table's parts."""
_NOT_DATA = re.compile(r"[._]|~\$|(readme|licen[sc]e|changelog)\b", re.IGNORECASE)
"""The starts of the names of hidden files, locks and prose."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One side's graph, with what a merged output needs of its source."""

    source: str
    graph: Graph
    notes: list[str]
    """What was guessed, in sentences."""
    headings: list[str]
    """Those of all its tables, each also after its table's name."""
    columns: Mapping[str, str]
    """The heading of each predicate that is a record table's column."""
    tables: list[KeptTable]
    statements: Callable[[], Iterable[Statement]] | None
    """Gives its RDF as it was stated, blank nodes and all, if it holds nothing else."""


def read_side(
    source: GraphInput, side: Side, options: ReadOptions, name: str = "", worker: Worker | None = None
) -> Reading:
    """Read a file, a folder, a database table, data frames, an rdflib or networkx graph, records or triples.

    Messages call it by its path, else by `name`, else by its side. A `worker` parses the files elsewhere.
    """
    if table := database_table(source):
        reader = _Reader(str(table), options)
        reader.add_grids([read_table(table)], are_several=False)
        return reader.finish(side)
    if not isinstance(source, str | os.PathLike):
        reader = _Reader(name or f"the {side} graph", options)
        reader.add_python(source)
        return reader.finish(side)
    path, reader = Path(source), _Reader(os.fspath(source), options)
    files = _data_files(path) if path.is_dir() else [path]
    contents = ((file, *unpack(file)) for file in files)
    # A database is opened where it lies.
    if worker and not any(extension(file) in grids.DATABASES for file in files):
        return worker(reader.read_files, Parcel(contents), path.is_dir(), side)
    return reader.read_files(contents, path.is_dir(), side)


class _Reader:
    """Gathers one side's triples, tables and RDF, which refer to each other, before it makes the graph."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self.source, self.options, self.draft = source, options, Draft()
        self.triples: list[Triple] = []
        self.further_headings: list[str] = []
        self.tables: list[Records] = []
        self.parsers: list[Callable[[], Iterable[Statement]]] = []
        self.has_edge_tables = False

    def read_files(self, files: Iterable[Unpacked], is_folder: bool, side: Side) -> Reading:
        self._add_files(files, is_folder)
        return self.finish(side)

    def _add_files(self, files: Iterable[Unpacked], is_folder: bool) -> None:
        found = []
        for file, suffix, content in files:
            is_json_ld = suffix != ".json" or re.search(r'"@(context|id|graph)"', decode(content))
            if suffix in rdf.FORMATS and is_json_ld:
                self.parsers.append(
                    partial(
                        rdf.parse_rdf, file, suffix, content, f"f{len(self.parsers)}x", self.options.encoding
                    )
                )
            elif suffix == ".graphml":
                self._add_networkx(property_graphs.read_graphml(file, content), str(file))
            elif suffix in (*grids.EXTENSIONS, *grids.JSON):
                read = grids.read_grids(file, suffix, content, encoding=self.options.encoding)
                found += [
                    _as_part(grid, file, Path(self.source)) if is_folder else grid
                    for grid in read
                    if grid.rows
                ]
            elif suffix in ENGINES:
                raise KgzooError(f"Name one of the tables of {file}, as in {file}#TABLE.")
            else:
                raise KgzooError(
                    f"{file}: kgzoo cannot read a {suffix} file as a graph. Save it as one of "
                    f"{', '.join(EXTENSIONS)}."
                )
        self.add_grids(property_graphs.with_header_files(found), are_several=is_folder or len(found) > 1)

    def add_python(self, source: Any) -> None:
        if isinstance(source, Grid):
            self.add_grids([source], are_several=False)
        elif isinstance(source, Mapping) and all(hasattr(frame, "columns") for frame in source.values()):
            found = [
                grids.frame_grid(frame, f"{self.source}, {name}", str(name)) for name, frame in source.items()
            ]
            self.add_grids(found, are_several=True)
        elif hasattr(source, "columns"):
            self._add_frame(source)
        elif hasattr(source, "is_directed"):
            self._add_networkx(source, self.source)
        elif hasattr(source, "namespace_manager"):
            self._add_rows(source.triples((None, None, None)))
        elif isinstance(source, Iterable):
            self._add_rows(source)
        else:
            raise KgzooError(
                f"{self.source} is a {type(source).__name__}. Give a path, a data frame or triples."
            )

    def finish(self, side: Side) -> Reading:
        draft, is_table = self.draft, bool(self.triples or self.tables)
        RecordGraph(
            _named_apart([table for table in self.tables if table.rows]),
            self.options,
            draft,
            self.has_edge_tables,
        )
        if self.triples:
            draft.add_triples(self.source, self.triples, self.options)
        parsers = self.parsers

        def statements() -> Iterable[Statement]:
            return chain.from_iterable(parse() for parse in parsers)

        draft.add_statements(statements())
        headings = [name for t in self.tables for h in t.header for name in (h, f"{t.name}.{h}")]
        graph = draft.graph(side, is_table)
        if not len(graph):
            raise KgzooError(
                f"There is no triple or record in {self.source}, or none about a named entity. A table "
                "needs a header and rows, or a subject, a predicate and an object in each row. Blank nodes "
                "cannot be linked."
            )
        return Reading(
            self.source,
            graph,
            draft.notes,
            headings + self.further_headings,
            draft.columns,
            draft.tables,
            None if is_table else statements,
        )

    def add_grids(self, found: Sequence[Grid], are_several: bool) -> None:
        self.has_edge_tables |= are_several and not _are_one_table(found)
        triple_grids, parts = [], defaultdict(list)
        for grid in found:
            if property_graphs.is_neo4j(grid):
                self.tables += property_graphs.neo4j_tables(grid)
                self.has_edge_tables = True
            elif holds_triples(grid, self.options.id, self.options.values):
                triple_grids.append(grid)
            elif are_several and not grid.starts_with_header and _is_prose(grid):
                self.draft.notes.append(f"{grid.source}: left out, since it holds no table.")
            elif grid.partition is None:
                self.tables.append(Records.of(grid))
            else:
                parts[grid.name].append(grid)
        for name, files in parts.items():
            self.tables.append(Records.of_parts(f"{self.source}, the {len(files):,} parts of {name}", files))
        for grid in triple_grids:
            table = Table.of_rows(grid.source, grid.rows, COLUMNS)
            names_ends = are_several and find_columns(grid.rows[header_place(grid)][1], EDGE_ENDS)
            if names_ends and (self.tables or not table.header):
                self.tables.append(Records.of(grid))
                continue
            if table.header and len(list(filter(None, table.header))) > len(COLUMNS):
                chosen = ", ".join(repr(table.header[place]) for place in table.places)
                self.draft.notes.append(
                    f"{grid.source}: triples in {chosen}. If it holds records, give --id."
                )
            triples = list(checked_triples(f"{grid.source}, line", table))
            further = {
                heading: [cells[place] if place < len(cells) else "" for _, cells in table.rows]
                for place, heading in enumerate(table.header or ())
                if place not in table.places
            }
            self._add_triples(grid.source, triples, further)

    def _add_triples(self, source: str, triples: list[Triple], further: dict[str, list[str]]) -> None:
        self.triples += triples
        self.further_headings += further
        add_times(self.draft, source, triples, further, self.options.ignore)

    def _add_frame(self, frame: Any) -> None:
        grid = grids.frame_grid(frame.head(SAMPLE_ROWS), self.source, "table")
        header = list(map(str, frame.columns))
        places = find_columns(header, COLUMNS)
        if places:
            is_triples = holds_triples(grid, self.options.id, self.options.values) or len(grid.rows) == 1
        else:
            is_triples = len(header) == len(COLUMNS) and not plainly_holds_records(grid, self.options.id)
        if is_triples:
            places = places or list(range(len(COLUMNS)))
            further = {
                heading: [cell_text(cell) for cell in frame[frame.columns[place]]]
                for place, heading in enumerate(header)
                if place not in places and may_name_a_time(heading)
            }
            self._add_rows(zip(*(frame[frame.columns[place]] for place in places), strict=True), further)
        else:
            self.add_grids([grids.frame_grid(frame, self.source, "table")], are_several=False)

    def _add_networkx(self, graph: Any, source: str) -> None:
        self.tables += property_graphs.networkx_tables(graph, source)
        self.has_edge_tables = True

    def _add_rows(self, source: Iterable[Any], further: dict[str, list[str]] | None = None) -> None:
        rows = list(source)
        if rows and all(isinstance(row, Mapping) for row in rows):
            return self.add_grids(
                [Grid.of_records(self.source, "table", enumerate(rows, 1))], are_several=False
            )
        for number, row in enumerate(rows, 1):
            if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != len(COLUMNS):
                raise KgzooError(
                    f"{self.source}, row {number}: expected (subject, predicate, object), not {row!r:.80}."
                )
        if rows and all(type(term).__module__ == "rdflib.term" for term in rows[0]):
            self.parsers.append(lambda: map(rdf.from_rdflib, rows))
        else:
            texts = (["" if is_missing(cell) else str(cell) for cell in row] for row in rows)
            triples = list(checked_triples(f"{self.source}, row", enumerate(texts, 1)))
            self._add_triples(self.source, triples, further or {})


def parts_of_one_table(folder: Path) -> list[Path]:
    """The folder's files if they are all a table's parts, with no subfolders, and else none."""
    files = _visible_files(folder)
    are_parts = all(file.parent == folder and _PART.fullmatch(file.name.partition(".")[0]) for file in files)
    return files if are_parts else []


def _visible_files(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [file for file in files if not any(map(_NOT_DATA.match, file.relative_to(folder).parts))]


def _data_files(folder: Path) -> list[Path]:
    """The files of a folder and of its subfolders, in the formats that kgzoo reads."""
    visible = _visible_files(folder)
    kept = [file for file in visible if extension(file) in (*EXTENSIONS, ".zip")]
    if others := [file.name for file in visible if file not in kept]:
        logger.info("%s: left out %s, which kgzoo does not read.", folder, listed(others))
    return kept


def _are_one_table(found: Sequence[Grid]) -> bool:
    return all(grid.partition is not None for grid in found) and len({grid.name for grid in found}) == 1


def _as_part(grid: Grid, file: Path, folder: Path) -> Grid:
    """A file that is one part of a table takes the name of the table's folder."""
    folders = file.relative_to(folder).parts[:-1]
    partition = dict(unquote(name).split("=", 1) for name in folders if "=" in name)
    if not (partition or _PART.fullmatch(file.name.partition(".")[0])):
        return grid
    names = [folder.resolve().name, *(name for name in folders if "=" not in name)]
    stated = {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in partition.items()}
    return replace(grid, name=names[-1].partition(".")[0], partition=stated)


def _named_apart(tables: Sequence[Records]) -> list[Records]:
    """A name qualifies ids, so a second table of one name gets a number."""
    names = grids.distinct_headings([table.name for table in tables])
    return [replace(table, name=name) for table, name in zip(tables, names, strict=True)]


def _is_prose(grid: Grid) -> bool:
    """A sheet of notes: one column, under a line that is no heading of ids or names."""
    return all(filled(cells) == 1 for _, cells in grid.rows) and not has_heading_word(grid.rows[0][1])
