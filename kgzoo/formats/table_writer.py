"""Tables that people open in a spreadsheet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import format_rows
from kgzoo.formats.packed import extension, write_text

SEPARATORS = {".tsv": "\t", ".txt": "\t", ".csv": ","}


def table_separator(path: Path) -> str:
    if extension(path) not in SEPARATORS:
        raise KgzooError(f"{path} is to be a table. Name it .tsv or .csv.")
    return SEPARATORS[extension(path)]


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[_cell(value) for value in row] for row in rows]
    write_text(path, format_rows([header, *cells], table_separator(path)))


def _cell(value: object) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)


def no_formula(cell: str) -> str:
    return f"'{cell}" if cell.startswith(tuple("=+-@")) else cell
