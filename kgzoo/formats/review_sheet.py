"""The review sheet: doubtful links go out, and a person's answers stay in it for good."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import Row, detect_rows, format_rows
from kgzoo.formats.packed import decode, unpack, write_text
from kgzoo.formats.table_writer import REVIEW_COLUMNS, table_separator
from kgzoo.formats.tables import Table

HEADER = ["same", "left name", "right name", "probability", "evidence", "left", "right"]
ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1"], True),
    **dict.fromkeys(["no", "n", "false", "0"], False),
}
_SAFE = re.compile(r"(?!(true|false)$)(\w+://\S*|[^\W\d_](\D*[^\d\s])?)", re.IGNORECASE)
"""What no spreadsheet takes for a formula, number, date or truth value."""


@dataclass(frozen=True)
class Review:
    """`kept` holds the rows that a person has written in, by heading, as they were saved."""

    path: Path
    header: list[str]
    kept: list[dict[str, str]]
    answers: dict[tuple[str, str], bool]

    @classmethod
    def read(cls, path: Path) -> Self:
        """A sheet that is not there yet is an empty one."""
        table_separator(path)
        if not path.exists():
            return cls(path, HEADER, [], {})
        return cls.of_rows(path, detect_rows(path, decode(unpack(path)[1]), len(REVIEW_COLUMNS)))

    @classmethod
    def of_rows(cls, path: Path, rows: list[Row]) -> Self:
        sheet = Table.of_rows(str(path), rows, REVIEW_COLUMNS)
        if not sheet.header:
            raise KgzooError(
                f"{path} is not a review sheet: its header lacks {', '.join(REVIEW_COLUMNS)}. Restore the "
                "header, or name a new file."
            )
        header = [
            *sheet.header,
            *[""] * (max((len(c) for _, c in sheet.rows), default=0) - len(sheet.header)),
        ]
        for place, name in zip(sheet.places, REVIEW_COLUMNS, strict=True):
            header[place] = name
        header = [
            name if name and name not in header[:i] else f"column {i + 1}" for i, name in enumerate(header)
        ]
        kept, answers = [], dict[tuple[str, str], bool]()
        for line, cells in sheet.rows:
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            link = (_bare(row["left"]), _bare(row["right"]))
            if row["same"] not in ("", "?"):
                if (answer := ANSWERS.get(row["same"].lower())) is None:
                    raise sheet.error(line, f"{row['same']!r} is no answer. Write yes or no, or ? to pass.")
                if answers.setdefault(link, answer) != answer:
                    raise sheet.error(line, f"{link[0]} and {link[1]} are marked both yes and no. Keep one.")
            if row["same"] or any(text for name, text in row.items() if name not in HEADER):
                kept.append(row)
        return cls(path, header + [name for name in HEADER if name not in header], kept, answers)

    @property
    def asked(self) -> set[tuple[str, str]]:
        return {(_bare(row["left"]), _bare(row["right"])) for row in self.kept}

    def write(self, questions: Iterable[Mapping[str, str]]) -> None:
        """New questions first, then every kept row."""
        rows = [
            *({k: _guarded(k, v) for k, v in row.items()} for row in questions),
            *map(_defused, self.kept),
        ]
        cells = [[row.get(name, "") for name in self.header] for row in rows]
        # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
        write_text(self.path, "\ufeff" + format_rows([self.header, *cells], table_separator(self.path)))


def _guarded(heading: str, text: str) -> str:
    if heading == "probability" or not text or _SAFE.fullmatch(text):
        return text
    return f"'{text}" if heading in REVIEW_COLUMNS or not (text[0].isalpha() and len(text) > 20) else text


def _defused(row: dict[str, str]) -> dict[str, str]:
    """Some spreadsheets drop the apostrophes when they save."""
    ends = {side: _guarded(side, _bare(row[side])) for side in ("left", "right")}
    return {name: f"'{text}" if text.startswith(tuple("=+-@")) else text for name, text in row.items()} | ends


def _bare(cell: str) -> str:
    return cell.removeprefix("'")
