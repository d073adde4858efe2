"""The one table reader. Every mistake in a table can be traced to its line."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import SAMPLE_ROWS, Row, detect_rows, plain_rows
from kgzoo.formats.packed import read_text
from kgzoo.text.words import composed

logger = logging.getLogger(__name__)

EXTENSIONS = (".tsv", ".csv", ".txt", ".tab", "")
MAX_TITLE_ROWS = 10
"""A header is looked for no further down than this."""
_VAGUENESS = dict.fromkeys(("start", "from", "end", "to"), 1) | {"source": 2, "id": 3}
"""These headings may also stand for when a row holds, for where it came from, and for its number."""

Columns = Mapping[str, str]
"""Each wanted column's name, with a pattern of the headings that stand for it."""


@dataclass(frozen=True)
class Table:
    """The `rows` below any header. `places` says where each of the wanted `columns` is."""

    source: str
    columns: Sequence[str]
    places: Sequence[int]
    header: list[str] | None
    rows: Iterable[Row]

    @classmethod
    def parse(cls, path: Path, text: str, columns: Columns) -> Self:
        """A table as people save it: with any usual separator, a title or none, a header or none."""
        return cls.of_rows(str(path), detect_rows(path, text, len(columns)), columns)

    @classmethod
    def with_header(cls, source: str, rows: list[Row], columns: Columns) -> Self | None:
        """The table below the row that names the columns, if there is one."""
        for number, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
            places = find_columns(cells, columns)
            # A row of data may happen to read "source, relation, target"; it would follow other full rows.
            full_rows_above = sum(filled(above) >= len(cells) for _, above in rows[:number])
            if places and full_rows_above < 2:
                below = [row for row in rows[number + 1 :] if row[1] != cells]
                return cls(source, list(columns), places, cells, below)
        return None

    @classmethod
    def of_rows(cls, source: str, rows: list[Row], columns: Columns) -> Self:
        if table := cls.with_header(source, rows, columns):
            return table
        titles = next((number for number, (_, cells) in enumerate(rows) if filled(cells) > 1), 0)
        for line, cells in rows[:titles]:
            logger.info("%s, line %d: took %r for a title.", source, line, "".join(cells)[:60])
        rows = rows[titles:]
        margin = min((_first_filled(cells) for _, cells in rows[:SAMPLE_ROWS]), default=0)
        return cls(source, list(columns), range(margin, margin + len(columns)), None, rows)

    @classmethod
    def of_benchmark(
        cls,
        path: Path,
        columns: Sequence[str],
        separator: str | None = "\t",
        free_text_last: bool = False,
        optional: Sequence[str] = (),
    ) -> Self:
        """A benchmark's file, which has no header and no quoting. Its rows can be read once.

        With `free_text_last`, the last column may be empty or hold the separator. A row may go on with the
        `optional` columns.
        """
        width = len(columns)

        def checked_rows() -> Iterator[Row]:
            for line, cells in plain_rows(read_text(path), separator, width if free_text_last else 0):
                if free_text_last and len(cells) == width - 1:
                    cells.append("")
                if not width <= len(cells) <= width + len(optional) or "" in (
                    cells[:-1] if free_text_last else cells
                ):
                    raise table.width_error(line, filled(cells), "Separate the columns by one tab each.")
                yield line, cells

        table = cls(str(path), columns, range(width), None, checked_rows())
        return table

    def __iter__(self) -> Iterator[Row]:
        """The wanted cells of each row."""
        is_whole = list(self.places) == list(range(len(self.header or self.places)))
        for row in self.rows:
            yield row if is_whole and len(row[1]) == len(self.places) else (row[0], self.pick(*row))

    def pick(self, line: int, cells: list[str], spare: int = 0) -> list[str]:
        """The wanted cells of one row. Without a header, it may have `spare` more."""
        needed = max(self.places) + 1
        most = len(self.header) if self.header else needed + spare
        if len(cells) < needed or any(cells[most:]):
            raise self.width_error(
                line,
                len(cells),
                "Quote cells that hold the separator. A table with more columns needs a header that names "
                f"{', '.join(self.columns)}.",
            )
        return [cells[place] for place in self.places]

    def error(self, line: int, problem: str) -> KgzooError:
        return KgzooError(f"{self.source}, line {line}: {problem}")

    def width_error(self, line: int, found: int, remedy: str) -> KgzooError:
        names = self.header or self.columns
        return self.error(
            line, f"expected {len(names)} columns ({', '.join(names)}) but found {found}. {remedy}"
        )


def plain_heading(heading: str) -> str:
    """A heading without its case and punctuation."""
    return re.sub(r"[\W_]", "", composed(heading).lower())


def find_column(header: Sequence[str], pattern: str) -> int | None:
    """The first heading that fits."""
    plain = map(plain_heading, header)
    return next((place for place, heading in enumerate(plain) if re.fullmatch(pattern, heading)), None)


def find_columns(header: Sequence[str], columns: Columns) -> list[int] | None:
    """Where the wanted columns are, if each has a heading of its own.

    A column's own name wins over any other heading that fits, and a vague one yields to any other.
    """
    plain, places = list(map(plain_heading, header)), []
    vagueness = _VAGUENESS | {"source": 0} if "target" in plain else _VAGUENESS
    for name, pattern in columns.items():
        fitting = [place for place, heading in enumerate(plain) if re.fullmatch(pattern, heading)]
        fitting.sort(key=lambda place: (plain[place] != name, vagueness.get(plain[place], 0)))
        places += fitting[:1]
    return places if len(set(places)) == len(columns) else None


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _first_filled(cells: Sequence[str]) -> int:
    return next(place for place, cell in enumerate(cells) if cell)
