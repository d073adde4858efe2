"""Every kind of file that holds tables, as rows of text."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from kgzoo.errors import KgzooError
from kgzoo.formats import tables, workbooks
from kgzoo.formats.cells import flattened
from kgzoo.formats.dialects import Row, detect_rows
from kgzoo.formats.packed import check_size, decode
from kgzoo.progress import steps

WORKBOOKS = (".xlsx", ".xlsm")
JSON_LINES = (".jsonl", ".ndjson")
DATABASES = (".sqlite", ".sqlite3", ".db")
EXTENSIONS = (*tables.EXTENSIONS, *WORKBOOKS, ".parquet", *JSON_LINES, *DATABASES)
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

    @classmethod
    def of_records(cls, source: str, name: str, records: Iterable[tuple[int, Mapping[Any, Any]]]) -> Self:
        """From numbered mappings, which may differ in their keys."""
        flat = [(number, flattened(record)) for number, record in steps(records, f"Reading {name}", "row")]
        header = list(dict.fromkeys(key for _, record in flat for key in record))
        rows = [(number, [record.get(key, "") for key in header]) for number, record in flat]
        return cls(
            source, name, [(0, header), *(row for row in rows if any(row[1]))], starts_with_header=True
        )


def read_grids(path: Path, extension: str, content: bytes, usual_width: int = 3) -> list[Grid]:
    name = path.name.partition(".")[0]
    if extension in WORKBOOKS:
        sheets = workbooks.read_sheets(path, content)
        # A lone sheet is often called Sheet1, so it goes by its file's name.
        return [
            Grid(f"{path}, sheet {title}", title if len(sheets) > 1 else name, rows)
            for title, rows in sheets.items()
        ]
    if extension in DATABASES:
        return _database(path, content)
    if extension == ".parquet":
        return [Grid.of_records(str(path), name, enumerate(_parquet_records(path, content), 1))]
    if extension in (*JSON_LINES, ".json"):
        return [Grid.of_records(str(path), name, _json_records(path, decode(content), extension == ".json"))]
    return [Grid(str(path), name, detect_rows(path, decode(content), usual_width), is_delimited=True)]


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


def _json_records(path: Path, text: str, is_one_list: bool) -> Iterator[tuple[int, Mapping[str, Any]]]:
    for number, line in enumerate([text] if is_one_list else text.split("\n"), 1):
        try:
            content = json.loads(line.strip() or "{}", parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise KgzooError(f"{path}, line {number}: this is not JSON ({error}). Correct it.") from None
        for place, record in enumerate(content if is_one_list and isinstance(content, list) else [content]):
            if not isinstance(record, dict):
                raise KgzooError(f'{path}, line {number}: a record must be an object, as {{"id": "7"}} is.')
            yield number + place, record


def _parquet_records(path: Path, content: bytes) -> Iterator[Mapping[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check_size(path, file.metadata.num_rows * file.metadata.num_columns)
        size = 0
        for batch in file.iter_batches(PARQUET_BATCH):
            check_size(path, size := size + batch.nbytes)
        # That column is the row order of the data frame that was saved.
        columns = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        for batch in file.iter_batches(columns=columns):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise KgzooError(f"{path} is not a whole Parquet file: {error}. Export it again.") from None


def _database(path: Path, content: bytes) -> list[Grid]:
    # A file is opened in place, since its newest rows may still be in the log beside it.
    is_plain = path.suffix.lower() in DATABASES
    try:
        address = f"{path.resolve().as_uri()}?mode=ro" if is_plain else ":memory:"
        with closing(sqlite3.connect(address, uri=True)) as database:
            if not is_plain:
                database.deserialize(content)
            database.text_factory = lambda text: text.decode(errors="replace")
            listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            return [_database_table(path, database, name) for (name,) in sorted(database.execute(listing))]
    except sqlite3.Error as error:
        raise KgzooError(f"Cannot read {path} as an SQLite database: {error}. Check the file.") from None


def _database_table(path: Path, database: sqlite3.Connection, name: str) -> Grid:
    quoted = name.replace('"', '""')
    cursor = database.execute(f'SELECT * FROM "{quoted}"')
    header = [column[0] for column in cursor.description]
    rows = enumerate((dict(zip(header, row, strict=True)) for row in cursor), 1)
    grid = Grid.of_records(f"{path}, table {name}", name, rows)
    keys = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name]).fetchall()
    references = database.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [name])
    return replace(grid, key=keys[0][0] if len(keys) == 1 else None, references=dict(references))
