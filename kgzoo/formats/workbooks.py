"""Workbooks: `.xlsx` through openpyxl, which also gives its formats, and others through calamine."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.formats.cells import cell_text
from kgzoo.formats.dialects import Row
from kgzoo.formats.packed import check_size

logger = logging.getLogger(__name__)

OPEN_XML = (".xlsx", ".xlsm")
MAX_ROWS = 2**20
"""Excel's limit."""
MAX_CHARACTERS = 2**15 - 1
"""Excel's limit for one cell."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
"""XML cannot hold these, so a workbook spells them as `_x000D_`."""
_SPELT_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f]|FFF[EF])_")
_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
"""A formula that no spreadsheet has given a value. One whose value is empty text has the type `str`."""


def read_values(path: Path, extension: str, content: bytes) -> dict[str, list[Row]]:
    """As `read_sheets`, for any kind of workbook. Formulas without values are refused."""
    if extension not in OPEN_XML:
        return _read_with_calamine(path, content)
    sheets = read_sheets(path, content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if formula := next(
            filter(None, (b"<f" in part and _UNCOMPUTED.search(part) for part in parts)), None
        ):
            raise KgzooError(
                f"{path} has formulas without values, such as in cell {formula[1].decode()}. Open it in a "
                "spreadsheet and save it, so that they are computed."
            )
    return sheets


def read_sheets(path: Path, content: bytes, most_rows: int | None = None) -> dict[str, list[Row]]:
    """The rows of each visible sheet that has any, by its title."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # It warns of every style that it does not know.
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {
                sheet.title: _rows(sheet, most_rows)
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible"
            }
    except KgzooError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part causes.
        raise KgzooError(
            f"{path} is not a whole, unprotected workbook ({error}). Save it again as .xlsx."
        ) from None
    if hidden := [sheet.title for sheet in workbook.worksheets if sheet.title not in sheets]:
        logger.info("%s: left out the hidden sheets %s.", path, ", ".join(hidden))
    return {title: rows for title, rows in sheets.items() if rows}


def format_workbook(path: Path, rows: Sequence[Sequence[object]]) -> bytes:
    """One sheet in which all text is text, never a formula or a number."""
    import openpyxl

    longest = max(len(value) for row in rows for value in row if isinstance(value, str))
    if len(rows) > MAX_ROWS or longest > MAX_CHARACTERS:
        raise KgzooError(
            f"{path} would pass Excel's limit of {MAX_ROWS:,} rows or {MAX_CHARACTERS:,} characters a cell. "
            "Write .csv or .parquet."
        )
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("kgzoo")

    def as_text(text: str) -> Any:
        return hold_as_text(openpyxl.cell.WriteOnlyCell(sheet), text)

    for row in rows:
        sheet.append([as_text(value) if isinstance(value, str) and value else value for value in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def hold_as_text(cell: Any, text: str) -> Any:
    """Fill the cell so that nothing takes it for a formula or a number."""
    cell.value = _CONTROL.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    cell.data_type, cell.number_format = "s", "@"
    return cell


def _read_with_calamine(path: Path, content: bytes) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = {}
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            check_size(
                path, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
            )
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                logger.info("%s: left out the hidden sheet %s.", path, sheet.name)
                continue
            cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            values = cells.to_python(skip_empty_area=False)
            rows = enumerate((list(map(cell_text, row)) for row in values), 1)
            sheets[sheet.name] = [row for row in rows if any(row[1])]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise KgzooError(
            f"{path} is not a whole, unprotected workbook ({error}). Save it again as .xlsx."
        ) from None
    return {title: rows for title, rows in sheets.items() if rows}


def _rows(sheet: Any, most: int | None) -> list[Row]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    rows = (
        (number, list(map(_text, cells))) for number, cells in enumerate(sheet.iter_rows(max_row=most), 1)
    )
    filled = [row for row in rows if any(row[1])]
    width = max((len(cells) for _, cells in filled), default=0)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in filled]


def _text(cell: Any) -> str:
    if cell.data_type == "e":
        return ""
    if isinstance(cell.value, str):
        return _SPELT_CONTROL.sub(lambda found: chr(int(found[1], 16)), cell.value).strip()
    text = cell_text(cell.value)
    # A code such as 007 may be stored as 7, with a format that shows the zeros.
    return (
        text.zfill(len(cell.number_format)) if text.isdigit() and set(cell.number_format) == {"0"} else text
    )
