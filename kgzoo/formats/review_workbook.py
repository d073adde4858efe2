"""The review sheet as a workbook that is laid out for reading."""

import io
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgzoo.formats.dialects import Row
from kgzoo.formats.packed import unpack
from kgzoo.formats.table_writer import REVIEW_COLUMNS
from kgzoo.formats.tables import Table
from kgzoo.formats.workbooks import hold_as_text, read_sheets

TITLE = "review"
WIDTHS = {"left name": 28, "right name": 28, "evidence": 40, "left record": 55, "right record": 55}
"""In characters. These columns wrap their text."""
USUAL_WIDTH = 11


def read_review(path: Path) -> tuple[str, list[Row]]:
    """The title and the rows of the first sheet that has the review's headings. Without one, no rows."""
    sheets = read_sheets(path, unpack(path)[1]).items()
    return next((sheet for sheet in sheets if Table.with_header("", sheet[1], REVIEW_COLUMNS)), (TITLE, []))


def format_review(path: Path, rows: Sequence[Sequence[str]], written_by_kgzoo: Container[str]) -> bytes:
    """The workbook at `path` with its review sheet written anew.

    Its other sheets stay, and so do the formulas, dates and numbers in the reviewer's own columns.
    """
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = openpyxl.load_workbook(io.BytesIO(unpack(path)[1])) if path.exists() else openpyxl.Workbook()
    title, earlier = read_review(path) if path.exists() else (TITLE, [])
    notes = _notes(workbook[title], earlier, written_by_kgzoo) if earlier else {}
    workbook.remove(workbook[title] if path.exists() else workbook.active)
    workbook.active = sheet = workbook.create_sheet(title, 0)
    for line, row in enumerate(rows, 1):
        ends = tuple(row[rows[0].index(side)].removeprefix("'") for side in ("left", "right"))
        for column, (heading, text) in enumerate(zip(rows[0], row, strict=True), 1):
            cell = sheet.cell(line, column)
            if note := notes.get((*ends, heading)):
                _copy(note, cell)
            elif text or heading in written_by_kgzoo:
                hold_as_text(cell, text)
            cell.alignment = Alignment(vertical="top", wrap_text=heading in WIDTHS)
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = WIDTHS.get(cell.value, USUAL_WIDTH)
    same = sheet.cell(1, rows[0].index("same") + 1).column_letter
    sheet.add_data_validation(DataValidation("list", '"yes,no,?"', sqref=f"{same}2:{same}{len(rows) + 1}"))
    sheet.freeze_panes = "B2"
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _notes(sheet: Any, rows: list[Row], written_by_kgzoo: Container[str]) -> dict[tuple[str, ...], Any]:
    """The reviewer's cells that hold no plain text, by their pair and their heading."""
    table, notes = Table.of_rows("", rows, REVIEW_COLUMNS), {}
    for line, cells in table.rows:
        ends = [cells[place].removeprefix("'") for place in table.places[1:]]
        for column, heading in enumerate(table.header or (), 1):
            cell = sheet.cell(line, column)
            if heading not in written_by_kgzoo and cell.value is not None and cell.data_type != "s":
                notes[*ends, heading or f"column {column}"] = cell
    return notes


def _copy(old: Any, new: Any) -> None:
    """A formula's references move with its row."""
    from openpyxl.formula.translate import Translator, TranslatorError

    new.value, new.number_format = old.value, old.number_format
    if old.data_type == "f" and isinstance(old.value, str):
        with suppress(TranslatorError):
            new.value = Translator(old.value, old.coordinate).translate_formula(new.coordinate)
