"""Delimited text to rows of cells, and back.

Python's csv module parses. The separator is chosen here, because csv.Sniffer and CleverCSV do not know
how many columns to expect, and misjudge some short tables, kgzoo's own link files among them.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.progress import steps

SEPARATORS = "\t,;|"
"""In the order in which they win a tie."""
SAMPLE_ROWS = 200
"""Enough rows to outvote a title."""
SAMPLE_CHARACTERS = 2**20
"""A file of very long rows is judged by its start."""
BLOCK_CHARACTERS = 2**20
"""`io.StringIO` takes four bytes for each."""
MAX_CELL = 2**24
"""The csv module's own limit would refuse a long abstract."""
_NEEDED_QUOTES = re.compile(r'(?:^|\t)"(?:[^"\n]*(?:""|[,;\t]))+[^"\n]*"(?:\t|\r?$)', re.MULTILINE)
"""A tab-separated cell in quotes that holds what a spreadsheet would quote it for."""

Row = tuple[int, list[str]]
"""A line's number, and its cells without the white space around them."""


def detect_rows(path: Path, text: str, usual_width: int) -> list[Row]:
    """The rows that are not empty. Of two dialects that fit, one that gives `usual_width` columns wins."""
    separator = find_separator(text, usual_width)
    reader = _reader(text, separator, _is_quoted(text, separator), strict=True)
    rows, line = [], 1
    known: dict[str, str] = {}  # Equal cells share one string, which more than halves a large graph's memory.
    try:
        for row in steps(reader, f"Reading {path.name}", "row"):
            row[:] = map(str.strip, row)
            if any(row):
                row[:] = map(known.setdefault, row, row)
                rows.append((line, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise KgzooError(
            f"{path}, line {line}: {error}. Close every quote, and double a quote within a cell."
        ) from None
    return rows


def plain_rows(text: str, separator: str | None, most_cells: int = 0) -> Iterator[Row]:
    """The rows of a benchmark's file, in which a quote is text. None stands for any white space.

    With `most_cells`, the last cell takes the rest of its line.
    """
    for number, line in enumerate(steps(text.split("\n"), "Reading", "line"), 1):
        if line := line.rstrip():
            cells = line.split(separator, most_cells - 1)
            yield number, cells if separator is None else [cell.strip() for cell in cells]


def format_rows(rows: Sequence[Sequence[str]], separator: str) -> str:
    """Text that reads back as `rows`. Tab-separated cells are quoted only if they could not otherwise."""
    if separator == "\t" and not re.search(r"[\t\r\n]", "".join(map("".join, rows))):
        plain = "".join("\t".join(row) + "\n" for row in rows)
        if not _is_quoted(plain, separator):
            return plain
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _reader(text: str, separator: str, quoted: bool, strict: bool) -> Any:
    csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = chain.from_iterable(io.StringIO(block, newline="") for block in _blocks(text))
    return csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=True)


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, so that no second copy of a long text is made."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + BLOCK_CHARACTERS) + 1 or len(text)
        yield text[start:end]
        start = end


def find_separator(text: str, usual_width: int) -> str:
    """The one that cuts the most rows into one number of cells."""
    sample = text[:SAMPLE_CHARACTERS]

    def fit(separator: str) -> tuple[int, bool]:
        rows = islice(_reader(sample, separator, quoted=separator != "\t", strict=False), SAMPLE_ROWS)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(((count, width >= usual_width) for width, count in widths.items()), default=(0, False))

    return max(SEPARATORS, key=fit)


def _is_quoted(text: str, separator: str) -> bool:
    """Most tab-separated files take a quote as text; those from spreadsheets and R do not."""
    if separator != "\t":
        return True
    if '"' not in text:
        return False
    try:
        widths = {len(row) for row in _reader(text, separator, quoted=True, strict=True) if row}
    except csv.Error:
        return False
    lines = [line for line in text.split("\n") if line.strip()]
    has_line_breaks = len(widths) < len({line.count("\t") for line in lines})
    return has_line_breaks or all(line[0] == '"' for line in lines) or bool(_NEEDED_QUOTES.search(text))
