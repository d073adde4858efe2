"""The review sheet: doubtful links go out, and a person's answers stay in it for good."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import Row, detect_rows, format_rows
from kgzoo.formats.packed import decode, extension, unpack, write_bytes, write_text
from kgzoo.formats.review_workbook import format_review, read_review
from kgzoo.formats.table_writer import REVIEW_COLUMNS, SEPARATORS
from kgzoo.formats.tables import Table

HEADER = ["same", "left name", "right name", "probability", "evidence", "left", "right"]
HEADER += ["left record", "right record"]
"""A sheet that lacks some of these gains them, after its own columns."""
IN_STORE = "in store"
"""What a store held for the row when the sheet was written, and the length of its history then."""
YES, NO, SKIP = "yes", "no", "skip"
ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1"], YES),
    **dict.fromkeys(["no", "n", "false", "0"], NO),
    "?": SKIP,
    "": None,
}
WORKBOOK = ".xlsx"
_IN_STORE = re.compile(r"(?:(yes|no|skip)|open) #(\d{1,18})")
_SAFE = re.compile(r"(?!(true|false)$)(\w+://\S*|[^\W\d_](\D*[^\d\s])?)", re.IGNORECASE)
"""What no spreadsheet takes for a formula, number, date or truth value."""


class Mark(NamedTuple):
    """A row's answer, and the one that it was written with at that `entry` of a store's history."""

    answer: str | None
    saved: str | None = None
    entry: int = 0


@dataclass(frozen=True)
class Review:
    """`kept` holds the rows that a person has written in, by heading, as they were saved."""

    path: Path
    header: list[str]
    kept: list[dict[str, str]]
    marks: dict[tuple[str, str], Mark]

    @classmethod
    def read(cls, path: Path) -> Self:
        """A sheet that is not there yet is an empty one."""
        if extension(path) not in (*SEPARATORS, WORKBOOK):
            raise KgzooError(f"{path} is to be a review sheet. Name it .tsv or .csv, or .xlsx.")
        if not path.exists():
            return cls(path, HEADER, [], {})
        if extension(path) == WORKBOOK:
            return cls.of_rows(path, read_review(path)[1])
        return cls.of_rows(path, detect_rows(path, decode(unpack(path)[1], path), len(REVIEW_COLUMNS)))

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
        kept, marks = [], dict[tuple[str, str], Mark]()
        for line, cells in sheet.rows:
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            if row["same"].lower() not in ANSWERS:
                raise sheet.error(line, f"{row['same']!r} is no answer. Write yes or no, or ? to pass.")
            link, mark = link_in(row), _mark_in(row)
            earlier = marks.get(link, Mark(None)).answer
            if {earlier, mark.answer} == {YES, NO}:
                raise sheet.error(line, f"{link[0]} and {link[1]} are marked both yes and no. Keep one.")
            if (mark.answer or mark.saved) and earlier not in (YES, NO):
                marks[link] = mark
            if mark.answer or has_notes(row):
                kept.append(row)
        return cls(path, header + [name for name in HEADER if name not in header], kept, marks)

    @property
    def answers(self) -> dict[tuple[str, str], bool]:
        return {link: mark.answer == YES for link, mark in self.marks.items() if mark.answer in (YES, NO)}

    @property
    def asked(self) -> set[tuple[str, str]]:
        return set(map(link_in, self.kept))

    def write(self, new: Iterable[Mapping[str, str]]) -> None:
        """The new rows first, then every kept row."""
        if extension(self.path) == WORKBOOK:
            # Its cells are text as they are. Only an identifier's own apostrophe would be lost.
            rows = [
                dict(row) | {s: f"'{row[s]}" for s in ("left", "right") if row[s][0] == "'"} for row in new
            ]
            return write_bytes(
                self.path, format_review(self.path, self._cells(rows + self.kept), [*HEADER, IN_STORE])
            )
        rows = [*({k: _guarded(k, v) for k, v in row.items()} for row in new), *map(_defused, self.kept)]
        # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
        write_text(self.path, "\ufeff" + format_rows(self._cells(rows), SEPARATORS[extension(self.path)]))

    def _cells(self, rows: list[dict[str, str]]) -> list[list[str]]:
        is_new = IN_STORE not in self.header and any(IN_STORE in row for row in rows)
        header = [*self.header, IN_STORE] if is_new else self.header
        return [header, *([row.get(name, "") for name in header] for row in rows)]


def link_in(row: Mapping[str, str]) -> tuple[str, str]:
    return _bare(row["left"]), _bare(row["right"])


def has_notes(row: Mapping[str, str]) -> bool:
    return any(text for name, text in row.items() if name not in (*HEADER, IN_STORE))


def with_answer(row: Mapping[str, str], answer: str | None, entry: int) -> dict[str, str]:
    """The row with a store's answer. A person's own spelling of it stays."""
    same = row.get("same", "")
    if ANSWERS[same.lower()] != answer:
        same = "?" if answer == SKIP else answer or ""
    return {**row, "same": same, IN_STORE: f"{answer or 'open'} #{entry}"}


def _mark_in(row: Mapping[str, str]) -> Mark:
    answer, saved = ANSWERS[row["same"].lower()], _IN_STORE.fullmatch(_bare(row.get(IN_STORE, "")))
    return Mark(answer, saved[1], int(saved[2])) if saved else Mark(answer)


def _guarded(heading: str, text: str) -> str:
    if heading in ("probability", "same", IN_STORE) or not text or _SAFE.fullmatch(text):
        return text
    return f"'{text}" if heading in REVIEW_COLUMNS or not (text[0].isalpha() and len(text) > 20) else text


def _defused(row: dict[str, str]) -> dict[str, str]:
    """Some spreadsheets drop the apostrophes when they save."""
    ends = {side: _guarded(side, _bare(row[side])) for side in ("left", "right")}
    return {name: f"'{text}" if text.startswith(tuple("=+-@")) else text for name, text in row.items()} | ends


def _bare(cell: str) -> str:
    return cell.removeprefix("'")
