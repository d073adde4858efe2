"""Every kind of file that holds tables, as rows of text."""

import io
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from kgzoo.errors import KgzooError
from kgzoo.files import sqlite_address
from kgzoo.formats import tables, workbooks
from kgzoo.formats.cells import flattened
from kgzoo.formats.dialects import Row, detect_rows
from kgzoo.formats.json_records import json_lines, json_tables
from kgzoo.formats.packed import check_size, decode
from kgzoo.progress import steps

WORKBOOKS = (*workbooks.OPEN_XML, ".xls", ".xlsb", ".ods")
JSON = (".json", ".geojson")
JSON_LINES = (".jsonl", ".ndjson")
DATABASES = (".sqlite", ".sqlite3", ".db")
EXTENSIONS = (*tables.EXTENSIONS, *WORKBOOKS, ".parquet", *JSON_LINES, *DATABASES)
_SHADOW_TABLES = (
    "data",
    "idx",
    "content",
    "docsize",
    "config",
    "segments",
    "segdir",
    "stat",
    "node",
    "parent",
    "rowid",
)
PARQUET_BATCH = 1024
"""Rows that are unpacked at once while a file is measured."""


@dataclass(frozen=True)
class Grid:
    """The rows of one table, with any title and header still among them."""

    source: str
    """Where it is, for messages."""
    name: str
    rows: list[Row]
    starts_with_header: bool = False
    is_delimited: bool = False
    """Then a row of another length is a mistake."""
    key: str | None = None
    """The heading of the ids, if the source declares it."""
    references: Mapping[str, str] = field(default_factory=dict)
    """The table that a column refers to, where the source declares it."""
    partition: Mapping[str, str] | None = None
    """If it is one part of a table, what its folders state for all its rows, as `year=2024` does."""

    @classmethod
    def of_records(cls, source: str, name: str, records: Iterable[tuple[int, Mapping[Any, Any]]]) -> Self:
        """From numbered mappings, which may differ in their keys."""
        flat = [(number, flattened(record)) for number, record in steps(records, f"Reading {name}", "row")]
        header = list(dict.fromkeys(key for _, record in flat for key in record))
        rows = [(number, [record.get(key, "") for key in header]) for number, record in flat]
        return cls(
            source, name, [(0, header), *(row for row in rows if any(row[1]))], starts_with_header=True
        )


def read_grids(
    path: Path, extension: str, content: bytes, usual_width: int = 3, encoding: str | None = None
) -> list[Grid]:
    name = path.name.partition(".")[0]
    if extension in WORKBOOKS:
        sheets = workbooks.read_values(path, extension, content)
        # A lone sheet is often called Sheet1, so it goes by its file's name.
        return [
            Grid(f"{path}, sheet {title}", title if len(sheets) > 1 else name, rows)
            for title, rows in sheets.items()
        ]
    if extension in DATABASES:
        return _database(path, content)
    if extension == ".parquet":
        return [Grid.of_records(str(path), name, enumerate(_parquet_records(path, content), 1))]
    text = decode(content, path, encoding)
    if extension in JSON_LINES:
        return [Grid.of_records(str(path), name, json_lines(path, text))]
    if extension in JSON:
        lists = json_tables(path, text)
        if len(lists) == 1:
            return [Grid.of_records(str(path), name, *lists.values())]
        return [Grid.of_records(f"{path}, list {key}", key, records) for key, records in lists.items()]
    return [Grid(str(path), name, detect_rows(path, text, usual_width), is_delimited=True)]


def frame_grid(frame: Any, source: str, name: str) -> Grid:
    """A pandas or Polars frame. An index counts as a column if it has a name, or holds text."""
    if hasattr(frame, "iter_rows"):
        rows = frame.iter_rows()
    else:
        if any(frame.index.names) or frame.index.inferred_type == "string":
            frame = frame.reset_index(
                names=[name or "id" for name in frame.index.names], allow_duplicates=True
            )
        rows = frame.itertuples(index=False, name=None)
    header = distinct_headings([str(column) for column in frame.columns])
    return Grid.of_records(source, name, enumerate((dict(zip(header, row, strict=True)) for row in rows), 1))


def distinct_headings(header: Sequence[str]) -> list[str]:
    """An empty or repeated heading gets its column's number."""
    return [
        heading if heading and heading not in header[:place] else f"{heading or 'column'} {place + 1}"
        for place, heading in enumerate(header)
    ]


def _parquet_records(path: Path, content: bytes) -> Iterator[Mapping[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check_size(path, file.metadata.num_rows * file.metadata.num_columns)
        size = 0
        for batch in file.iter_batches(PARQUET_BATCH):
            check_size(path, size := size + batch.nbytes)
        # A saved data frame's index is its ids if it holds text, and otherwise the order of its rows.
        index = [column for column in file.schema_arrow if column.name.startswith("__index_level_")]
        left_out = {column.name for column in index if "string" not in str(column.type)}
        columns = [name for name in file.schema_arrow.names if name not in left_out]
        header = distinct_headings(
            [re.sub(r"__index_level_\d+__", "index" if "id" in columns else "id", name) for name in columns]
        )
        for batch in file.iter_batches(columns=columns):
            for row in zip(*map(arrow_cells, batch.columns), strict=True):
                yield dict(zip(header, row, strict=True))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise KgzooError(f"{path} is not a whole Parquet file: {error}. Export it again.") from None


def arrow_cells(column: Any) -> list[Any]:
    """Arrow spells what Python cannot hold, such as nanoseconds, and 32-bit numbers as they were typed."""
    from pyarrow import compute, types

    if types.is_timestamp(column.type) or types.is_time(column.type):
        spelt = compute.replace_substring_regex(column.cast("string"), r"\.0+($|[Z+-])", r"\1")
        return compute.replace_substring_regex(spelt, " 00:00:00$", "").to_pylist()
    return (
        column.cast("string") if types.is_date(column.type) or types.is_float32(column.type) else column
    ).to_pylist()


def _database(path: Path, content: bytes) -> list[Grid]:
    # A file is opened in place, since its newest rows may still be in the log beside it.
    is_plain = path.suffix.lower() in DATABASES
    try:
        address = sqlite_address(path.resolve(), "ro") if is_plain else ":memory:"
        with closing(sqlite3.connect(address, uri=True)) as database:
            if not is_plain:
                # A database in memory has no log, so the two bytes that say it has one are reset.
                database.deserialize(content[:18] + b"\1\1" + content[20:])
            database.text_factory = lambda text: text.decode(errors="replace")
            return [sqlite_table(path, database, name) for name in _table_names(database)]
    except sqlite3.Error as error:
        raise KgzooError(f"Cannot read {path} as an SQLite database: {error}. Check the file.") from None


def _table_names(database: sqlite3.Connection) -> list[str]:
    """A full-text index is left out, with the tables that it keeps, unless there is nothing else."""
    listing = "SELECT name, rootpage = 0 FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    tables = sorted(database.execute(listing))
    virtual = [name for name, is_virtual in tables if is_virtual]
    shadows = {f"{name}_{part}" for name in virtual for part in _SHADOW_TABLES}
    return [name for name, is_virtual in tables if not is_virtual and name not in shadows] or virtual


def sqlite_table(path: Path, database: sqlite3.Connection, name: str) -> Grid:
    quoted = name.replace('"', '""')
    cursor = database.execute(f'SELECT * FROM "{quoted}"')
    header = [column[0] for column in cursor.description]
    rows = enumerate((dict(zip(header, row, strict=True)) for row in cursor), 1)
    grid = Grid.of_records(f"{path}, table {name}", name, rows)
    keys = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name]).fetchall()
    references = database.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [name])
    return replace(grid, key=keys[0][0] if len(keys) == 1 else None, references=dict(references))
