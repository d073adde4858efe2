"""Tables for people and programs: delimited text, workbooks and Parquet."""

import importlib
import io
import logging
import re
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError, unknown
from kgzoo.files import PathLike
from kgzoo.formats.addresses import DatabaseTable, database_table
from kgzoo.formats.databases import replace_table
from kgzoo.formats.dialects import format_rows
from kgzoo.formats.packed import decode, extension, unpack, write_bytes, write_text
from kgzoo.formats.tables import MAX_TITLE_ROWS, find_columns
from kgzoo.formats.workbooks import format_workbook, read_sheets

logger = logging.getLogger(__name__)

SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}
TABLE_FORMATS = (*SEPARATORS, ".xlsx", ".parquet")
FRAME_LIBRARIES = ("pandas", "polars")
REVIEW_COLUMNS = {"same": "same", "left": "left", "right": "right"}
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,]+$)")
"""How a cell starts that a spreadsheet would compute. A signed number is only a number."""


Destination = Path | DatabaseTable


def destination(given: PathLike) -> Destination:
    return database_table(given) or Path(given)


def file_of(output: Destination) -> Path | None:
    return output if isinstance(output, Path) else output.file


def table_separator(path: Path) -> str:
    if extension(path) not in SEPARATORS:
        raise KgzooError(f"{path} is to be a table. Name it .tsv or .csv.")
    return SEPARATORS[extension(path)]


def check_table_name(path: Destination) -> None:
    if isinstance(path, Path) and extension(path) not in TABLE_FORMATS:
        raise KgzooError(f"{path} is to be a table. Name it .tsv or .csv, .xlsx or .parquet.")


def check_no_review_sheet(path: Path) -> None:
    """Refuse to replace a person's answers."""
    if path.is_file() and any(find_columns(cells, REVIEW_COLUMNS) for cells in _top_rows(path)):
        raise KgzooError(
            f"{path} is a review sheet, and its answers would be lost. Give it to --review, and this "
            "output another name."
        )


def _top_rows(path: Path) -> list[list[str]]:
    if extension(path) in SEPARATORS:
        lines = decode(unpack(path)[1]).split("\n", MAX_TITLE_ROWS)[:MAX_TITLE_ROWS]
        return [re.split(r"[\t,;|]", line) for line in lines]
    if extension(path) == ".xlsx":
        with suppress(KgzooError):  # What is no workbook holds no answers.
            sheets = read_sheets(path, unpack(path)[1], MAX_TITLE_ROWS)
            return [cells for rows in sheets.values() for _, cells in rows]
    return []


def write_table(
    path: Destination,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    identifiers: Container[int] = (),
) -> None:
    """In delimited text, the columns of `identifiers` stay exactly as they are. Other text is guarded."""
    rows = list(rows)
    if isinstance(path, DatabaseTable):
        return replace_table(path, header, rows)
    check_table_name(path)
    check_no_review_sheet(path)
    if extension(path) == ".xlsx":
        return write_bytes(path, format_workbook(path, [header, *rows]))
    if extension(path) == ".parquet":
        return write_bytes(path, _format_parquet(header, rows))
    columns = [
        _texts(column, guard=place not in identifiers) for place, column in enumerate(zip(*rows, strict=True))
    ]
    cells = list(zip(*columns, strict=True))
    if formula := next(filter(_FORMULA.match, chain.from_iterable(cells)), None):
        warn_of_formula(path, formula)
    write_text(path, format_rows([list(map(no_formula, header)), *cells], table_separator(path)))


def warn_of_formula(path: Path, identifier: str) -> None:
    logger.warning(
        "Warning: a spreadsheet would take identifiers in %s for formulas, such as %r. To open it in one, "
        "write .xlsx instead.",
        *(path, identifier),
    )


def data_frame(library: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Any:
    if library not in FRAME_LIBRARIES:
        raise unknown("library", library, FRAME_LIBRARIES)
    try:
        module = importlib.import_module(library)
    except ImportError:
        raise KgzooError(f"A data frame needs {library}. Install it with: pip install {library}") from None
    return module.DataFrame({heading: [row[place] for row in rows] for place, heading in enumerate(header)})


def looks_like_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell))


def no_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _texts(column: Sequence[object], guard: bool) -> Sequence[Any]:
    if not guard and set(map(type, column)) == {str}:
        return column
    return [_text(value, guard) for value in column]


def _text(value: object, guard: bool) -> str:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    text = "" if value is None else str(value)
    return no_formula(text) if guard else text


def _format_parquet(header: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes:
    import pyarrow
    import pyarrow.parquet

    columns = {heading: [row[place] for row in rows] for place, heading in enumerate(header)}
    pyarrow.parquet.write_table(pyarrow.table(columns), content := io.BytesIO())
    return content.getvalue()
