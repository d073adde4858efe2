"""Files that hold one plain table of records, and their rows in the workspace.

kgzoo's usual reader reads the first rows, and DuckDB all of them. A table is streamed only if the two agree.
"""

import csv
import glob
import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow

from kgzoo.errors import KgzooError
from kgzoo.formats.cells import cell_text
from kgzoo.formats.dialects import SAMPLE_CHARACTERS, find_separator
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import read_side
from kgzoo.formats.grids import Grid, arrow_cells
from kgzoo.formats.references import MOSTLY_FOUND, names_a_reference
from kgzoo.graph.graph import LEFT
from kgzoo.streaming.workspace import Workspace

HEAD_ROWS = 1000
ROW_NUMBER = "kgzoo row"
"""The heading of the ids in the shards of a table that has none."""


class NotStreamable(KgzooError):
    """It says why the tables must be read whole."""


@contextmanager
def quietly() -> Iterator[None]:
    """What kgzoo would say of a part is not true of the whole."""
    logger = logging.getLogger("kgzoo")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


@dataclass(frozen=True)
class Table:
    """In the workspace, it has the record's `number`, its `id`, and the columns `c0`, `c1` and so on."""

    source: str
    name: str
    files: list[Path]
    separator: str | None
    """None for Parquet."""
    header: list[str]
    key: int | None
    """The place of the column of ids."""
    evidence: list[int]
    """The places of the columns that are compared."""
    estimated_rows: int
    row_bytes: int

    @classmethod
    def of(cls, source: str, files: list[Path], options: ReadOptions) -> Self:
        name = Path(source).resolve().name.partition(".")[0]
        with _read_by_duckdb(source), closing(Workspace()) as scratch:
            is_parquet = files[0].suffix.lower() == ".parquet"
            separator, header, written = (
                _parquet_header(source, files, scratch) if is_parquet else _text_head(files)
            )
            query, parameters = _reading(files, separator, header)
            head = scratch.database.sql(f"{query} LIMIT {HEAD_ROWS}", params=parameters).to_arrow_table()
            rows = cells_of(head)
            if not rows or (not is_parquet and rows[: len(written)] != written[: len(rows)]):
                raise NotStreamable(f"{source} is not plain delimited text")
            row_bytes = len("".join(map(",".join, rows)).encode()) // len(rows) + 1
            size = sum(file.stat().st_size for file in files)
            count = (
                scratch.value(f"SELECT count(*) FROM ({query})", *parameters)
                if is_parquet
                else size // row_bytes
            )
        grid = Grid(source, name, list(enumerate([header, *rows], 1)), is_parquet, not is_parquet)
        key, evidence = _as_usually_read(grid, options)
        return cls(source, name, files, separator, header, key, evidence, count, row_bytes)

    def describe(self, count: int) -> str:
        if self.key is None:
            return f"{self.source}: {count:,} records, numbered by row, since no column is plainly an id."
        return f"{self.source}: {count:,} records, ids in {self.header[self.key]!r}."

    def load(self, work: Workspace, table: str, first: int) -> int:
        """Number the records from `first`, and return how many there are."""
        query, parameters = _reading(self.files, self.separator, self.header)
        with _read_by_duckdb(self.source):
            work.stage(f"{table}_cells", query, *parameters)
        identifier = "(rowid + 1)::VARCHAR" if self.key is None else _stripped(self.key)
        work.rows(
            f"CREATE OR REPLACE VIEW {table} AS SELECT rowid + {first} AS number, {identifier} AS id, * "
            f"FROM {table}_cells"
        )
        count, distinct = work.rows(
            f"SELECT count(*), count(DISTINCT hash(nfc_normalize(id))) FILTER (id <> '') FROM {table}"
        )[0]
        if distinct < count:
            raise NotStreamable(f"{self.source} has ids that are empty or repeated")
        if work.value(rf"""SELECT count(*) FROM {table} WHERE regexp_matches(id, '["\t\r\n]')"""):
            raise NotStreamable(f"{self.source} has ids with quotes, tabs or line breaks")
        for column in self.evidence if self.key is not None else ():
            if names_a_reference(self.header[column]):
                values = (
                    f"SELECT {_stripped(column)} AS value FROM {table} WHERE value <> '' LIMIT {HEAD_ROWS}"
                )
                found = work.value(f"SELECT avg((value IN (SELECT id FROM {table}))::INT) FROM ({values})")
                if found and found >= MOSTLY_FOUND:
                    raise NotStreamable(f"{self.header[column]!r} in {self.source} refers to other rows")
        return count

    def grid(self, rows: pyarrow.Table) -> Grid:
        """For kgzoo's usual reader, from rows of the workspace that lack their `number`."""
        if self.key is None:
            header, key = [ROW_NUMBER, *self.header], ROW_NUMBER
        else:
            header, key = self.header, self.header[self.key]
            rows = rows.drop_columns("id").set_column(self.key, "id", rows["id"])
        return Grid(self.source, self.name, list(enumerate([header, *cells_of(rows)])), True, key=key)


def cells_of(rows: pyarrow.Table) -> list[list[str]]:
    return list(
        map(list, zip(*(map(cell_text, arrow_cells(column)) for column in rows.columns), strict=True))
    )


def text_of(column: int) -> str:
    """SQL for a cell in lower case, or NULL."""
    return f"nullif(lower(trim(c{column}::VARCHAR)), '')"


def _stripped(column: int) -> str:
    return f"trim(c{column}::VARCHAR)"


@contextmanager
def _read_by_duckdb(source: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.BinderException, csv.Error):
        raise NotStreamable(f"{source} is not a regular table in UTF-8") from None


def _text_head(files: Sequence[Path]) -> tuple[str, list[str], list[list[str]]]:
    """The separator, the header and the first rows."""
    texts = map(_start, files)
    separator = find_separator(text := next(texts), usual_width=3)
    if not (rows := _rows(text, separator, HEAD_ROWS)):
        raise NotStreamable(f"{files[0]} is empty")
    header = rows[0]
    if any(_rows(other, separator, 1) != [header] for other in texts):
        raise NotStreamable(f"the parts in {files[0].parent} have different headers")
    # The last row may be cut short.
    return separator, header, [row for row in rows[:-1] if row != header]


def _start(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        return text.read(SAMPLE_CHARACTERS)


def _rows(text: str, separator: str, most: int) -> list[list[str]]:
    read = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(filter(any, ([cell.strip() for cell in row] for row in read)), most))


def _parquet_header(
    source: str, files: Sequence[Path], work: Workspace
) -> tuple[None, list[str], list[list[str]]]:
    schema, *others = (
        work.database.sql("FROM read_parquet(?, hive_partitioning = false) LIMIT 0", params=[_pattern(file)])
        .to_arrow_table()
        .schema
        for file in files
    )
    if any(other != schema for other in others):
        raise NotStreamable(f"the parts in {source} have different columns")
    if any(
        pyarrow.types.is_nested(field.type) or field.name.startswith("__index_level_") for field in schema
    ):
        raise NotStreamable(f"{source} has nested columns, or a data frame's index")
    return None, schema.names, []


def _pattern(file: Path) -> str:
    return glob.escape(str(file.absolute()))


def _reading(files: Sequence[Path], separator: str | None, header: Sequence[str]) -> tuple[str, list[Any]]:
    """The query for all rows that are neither empty nor a header, and its parameters."""
    columns, patterns = [f"c{place}" for place in range(len(header))], list(map(_pattern, files))
    is_filled = "(" + " OR ".join(f"trim({column}::VARCHAR) <> ''" for column in columns) + ")"
    if separator is None:
        return (
            f"FROM read_parquet(?, hive_partitioning = false) AS cells({', '.join(columns)}) WHERE "
            f"{is_filled}",
            [patterns],
        )
    # Most tab-separated files take a quote as text, so one that may not is read whole.
    quote = "" if separator == "\t" else '"'
    is_quoted = (
        " OR ".join(f"starts_with(ltrim({column}), '\"')" for column in columns) if not quote else "false"
    )
    types = ", ".join(f"'{column}': 'VARCHAR'" for column in columns)
    is_header = " AND ".join(f"coalesce(trim({column}), '') = ?" for column in columns)
    return (
        "FROM read_csv(?, delim = ?, quote = ?, escape = ?, header = false, auto_detect = false, "
        f"hive_partitioning = false, columns = {{{types}}}) "
        f"WHERE CASE WHEN {is_quoted} THEN error('quoted') ELSE {is_filled} AND NOT ({is_header}) END",
        [patterns, separator, quote, quote, *header],
    )


def _as_usually_read(grid: Grid, options: ReadOptions) -> tuple[int | None, list[int]]:
    """The places of the ids and of the evidence."""
    header = grid.rows[0][1]
    try:
        with quietly():
            reading = read_side(grid, LEFT, options)
    except KgzooError as error:
        raise NotStreamable(str(error).rstrip(".")) from None
    if [kept.records.header for kept in reading.tables] != [header] or len(reading.graph.triples):
        raise NotStreamable(f"{grid.source} is not one table of records under a plain header")
    key = reading.tables[0].key
    return header.index(key) if key else None, sorted(map(header.index, reading.columns.values()))
