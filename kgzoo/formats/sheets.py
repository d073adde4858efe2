"""Tables as people and spreadsheets save them: any usual separator, a title, a header or none."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

from kgzoo.errors import KgzooError
from kgzoo.formats.tables import decode

logger = logging.getLogger(__name__)

EXTENSIONS = (".tsv", ".csv", ".txt", ".tab", "")
SEPARATORS, SAMPLE, MAX_TITLE_ROWS, MAX_CELL = "\t,;|", 200, 10, 2**24
Columns = Mapping[str, str]
"""Each wanted column's name, with a pattern of the headings that stand for it."""
Row = tuple[int, list[str]]
_NEEDED_QUOTES = re.compile(r'(?:^|\t)"(?:[^"\n]*(?:""|[,;\t]))+[^"\n]*"(?:\t|\r?$)', re.MULTILINE)


@dataclass(frozen=True)
class Sheet:
    """`rows` are line numbers and stripped cells. `places` says where each wanted column is."""

    path: Path
    header: list[str] | None
    rows: list[Row]
    places: list[int]

    @classmethod
    def parse(cls, path: Path, content: bytes, columns: Columns) -> Self:
        text = decode(content, path)
        rows = _rows(path, text, _separator(text, len(columns)))
        for n, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
            places = [find_column(cells, pattern) for pattern in columns.values()]
            # A row of data may happen to read "source, relation, target"; it would follow other full rows.
            if -1 not in places and len(set(places)) == len(places) and not _two_full(rows[:n], len(cells)):
                return cls(path, cells, [row for row in rows[n + 1 :] if row[1] != cells], places)
        titles = next((n for n, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
        for line, cells in rows[:titles]:
            logger.info("%s, line %d: took %r for a title.", path, line, "".join(cells)[:60])
        rows = rows[titles:]
        margin = min(
            (next(i for i, cell in enumerate(cells) if cell) for _, cells in rows[:SAMPLE]), default=0
        )
        return cls(path, None, rows, list(range(margin, margin + len(columns))))

    def cells(self, columns: Columns, spare: int = 0) -> Iterable[Row]:
        """The wanted cells of each row. Without a header, a row may have `spare` more."""
        needed = max(self.places) + 1
        most = len(self.header) if self.header else needed + spare
        for line, cells in self.rows:
            if len(cells) < needed or any(cells[most:]):
                raise self.error(
                    line,
                    f"expected {len(self.header or columns)} columns ({', '.join(self.header or columns)}) "
                    f"but found {len(cells)}. Quote cells that hold the separator. A table with more columns "
                    f"needs a header that names {', '.join(columns)}.",
                )
            yield line, [cells[place] for place in self.places]

    def error(self, line: int, problem: str) -> KgzooError:
        return KgzooError(f"{self.path}, line {line}: {problem}")


def find_column(header: Sequence[str], pattern: str) -> int:
    """The first heading that fits, whatever its case and punctuation, or −1."""
    plain = (re.sub(r"[\W_]", "", heading.lower()) for heading in header)
    return next((i for i, heading in enumerate(plain) if re.fullmatch(pattern, heading)), -1)


def no_formula(cell: str) -> str:
    return f"'{cell}" if cell.startswith(tuple("=+-@")) else cell


def format_sheet(rows: Sequence[Sequence[str]], separator: str) -> str:
    """Text that reads back as `rows`. Tab-separated cells are quoted only if they could not otherwise."""
    if separator == "\t" and not any(re.search(r"[\t\r\n]", cell) for row in rows for cell in row):
        plain = "".join("\t".join(row) + "\n" for row in rows)
        if not _is_quoted(plain, separator):
            return plain
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _two_full(rows: list[Row], width: int) -> bool:
    return sum(sum(map(bool, cells)) >= width for _, cells in rows) > 1


def _reader(text: str, separator: str, quoted: bool, strict: bool) -> Any:
    csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=True)


def _separator(text: str, width: int) -> str:
    """The one that gives the most rows of one sufficient width; the earlier one wins a tie."""

    def agreeing(separator: str) -> int:
        rows = islice(_reader(text[: 2**20], separator, separator != "\t", strict=False), SAMPLE)
        return max(Counter(len(row) for row in rows if len(row) >= width).values(), default=0)

    return max(SEPARATORS, key=lambda separator: (agreeing(separator), separator in text[: 2**12]))


def _is_quoted(text: str, separator: str) -> bool:
    """Most tab-separated files take a quote as text; those from spreadsheets and R do not."""
    if separator != "\t" or '"' not in text:
        return separator != "\t"
    try:
        widths = {len(row) for row in _reader(text, separator, quoted=True, strict=True) if row}
    except csv.Error:
        return False
    lines = [line for line in text.split("\n") if line.strip()]
    has_line_breaks = len(widths) < len({line.count("\t") for line in lines})
    return has_line_breaks or all(line[0] == '"' for line in lines) or bool(_NEEDED_QUOTES.search(text))


def _rows(path: Path, text: str, separator: str) -> list[Row]:
    reader, rows, line = _reader(text, separator, _is_quoted(text, separator), strict=True), [], 1
    known: dict[str, str] = {}  # Equal cells share one string, which more than halves a large graph's memory.
    try:
        for row in reader:
            cells = [known.setdefault(cell, cell) for cell in map(str.strip, row)]
            if any(cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise KgzooError(
            f"{path}, line {line}: {error}. Close every quote, and double a quote within a cell."
        ) from None
    return rows
