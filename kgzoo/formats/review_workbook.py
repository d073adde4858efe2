"""The review sheet as a workbook that is laid out for reading."""

import io
from collections.abc import Sequence
from pathlib import Path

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


def format_review(path: Path, rows: Sequence[Sequence[str]]) -> bytes:
    """The workbook at `path` with its review sheet written anew. Its other sheets stay."""
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = openpyxl.load_workbook(io.BytesIO(unpack(path)[1])) if path.exists() else openpyxl.Workbook()
    title = read_review(path)[0] if path.exists() else TITLE
    workbook.remove(workbook[title] if path.exists() else workbook.active)
    workbook.active = sheet = workbook.create_sheet(title, 0)
    for line, row in enumerate(rows, 1):
        for column, (heading, text) in enumerate(zip(rows[0], row, strict=True), 1):
            cell = hold_as_text(sheet.cell(line, column), text)
            cell.alignment = Alignment(vertical="top", wrap_text=heading in WIDTHS)
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = WIDTHS.get(cell.value, USUAL_WIDTH)
    same = sheet.cell(1, rows[0].index("same") + 1).column_letter
    sheet.add_data_validation(DataValidation("list", '"yes,no,?"', sqref=f"{same}2:{same}{len(rows) + 1}"))
    sheet.freeze_panes = "B2"
    workbook.save(content := io.BytesIO())
    return content.getvalue()
