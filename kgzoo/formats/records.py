"""A table with a header, and the choice of its column of ids."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Self

from kgzoo.errors import KgzooError
from kgzoo.formats.cells import columns_of
from kgzoo.formats.dialects import Row
from kgzoo.formats.grids import Grid, distinct_headings
from kgzoo.formats.headers import check_header, header_place, heading_words
from kgzoo.formats.tables import plain_heading
from kgzoo.graph.columns import Column
from kgzoo.text.words import composed

_PLAIN_ID = re.compile(r"(rec|record|row|unique|entity|node)?(id|identifier)|uuid|guid|uri|iri")
_ID_WORDS = {"id", "key", "no", "nr", "number", "code", "ref", "sku"}
MAX_GAP = 10
"""Serial numbers lie at most this far apart on average, also after many rows were deleted."""
MOSTLY_DISTINCT = 0.6
"""A leading column called `…id` that is this distinct is meant as the ids, so its repeats are mistakes."""


@dataclass(frozen=True, eq=False)
class Records:
    """Each row has one cell for each heading."""

    source: str
    name: str
    header: list[str]
    rows: list[Row]
    key: str | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    types_column: str | None = None
    """The heading of a column that holds nothing but the records' types."""

    @classmethod
    def of(cls, grid: Grid) -> Self:
        place = header_place(grid)
        line, header = grid.rows[place]
        rows = [row for row in grid.rows[place + 1 :] if row[1] != header]
        if not grid.starts_with_header:
            check_header(grid.source, line, header, rows)
        width = max((number for number, heading in enumerate(header, 1) if heading), default=0)
        is_ragged = any(len(cells) != width for _, cells in rows)
        for line, cells in rows if is_ragged else ():
            if any(cells[width:]) or (grid.is_delimited and len(cells) < width):
                raise KgzooError(
                    f"{grid.source}, line {line}: expected {width} columns ({', '.join(header[:width])}) "
                    f"but found {len(cells)}. Give every row a cell for each heading, and quote cells that "
                    "hold the separator."
                )
        if is_ragged:
            rows = [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows]
        kept = [place for place in range(width) if not _is_filler(header[place], rows, place)]
        headings = distinct_headings(header[:width])
        if len(kept) < width:
            rows = [(line, [cells[place] for place in kept]) for line, cells in rows]
        return cls(
            grid.source, grid.name, [headings[column] for column in kept], rows, grid.key, grid.references
        )

    @property
    def kind(self) -> str:
        """The numbered parts of one export are one kind of record."""
        return re.sub(r"[\W_]*\d+$", "", self.name) or self.name

    def column(self, heading: str) -> list[str]:
        return list(map(itemgetter(self.header.index(heading)), map(itemgetter(1), self.rows)))

    def columns(self, headings: Sequence[str]) -> dict[str, Column]:
        found = columns_of([cells for _, cells in self.rows], list(map(self.header.index, headings)))
        return dict(zip(headings, found, strict=True))

    def find(self, given: Iterable[str]) -> list[str]:
        """The headings that a user's words stand for: `COLUMN` or `TABLE.COLUMN`, in any case."""
        wanted = {composed(word).casefold() for word in given}
        return [
            heading
            for heading in self.header
            if wanted & {composed(heading).casefold(), composed(f"{self.name}.{heading}").casefold()}
        ]

    def is_named_in(self, text: str) -> bool:
        """Whether a heading such as `company_id` names this table, which may be called `companies`."""
        name_words = {_singular(word) for word in heading_words(self.name) if word.isalpha()}
        return not name_words.isdisjoint(map(_singular, heading_words(text)))

    def id_column(
        self, given: Sequence[str], ignored: Collection[str], others: Sequence["Records"]
    ) -> str | None:
        """The one that is given, else declared, else plainly meant as the ids."""
        for word in given:
            if found := self.find([word]):
                return found[0]
        headings = [heading for heading in self.header if heading not in ignored]
        if self.key in headings:
            return self.key
        for heading in headings:
            if _PLAIN_ID.fullmatch(plain_heading(heading)) and any(self.column(heading)):
                return heading
        named_ids = [
            heading
            for heading in headings
            if _ID_WORDS.intersection(heading_words(heading)[-1:])
            and heading not in self.references
            and (self.is_named_in(heading) or not any(other.is_named_in(heading) for other in others))
        ]
        for heading in sorted(named_ids, key=lambda heading: not self.is_named_in(heading)):
            cells, says_id = self.column(heading), heading_words(heading)[-1] == "id"
            distinct = len(set(cells) - {""}) / len(cells)
            if heading == self.header[0] or (says_id and self.is_named_in(heading)):
                if distinct >= (MOSTLY_DISTINCT if says_id else 1):
                    return heading
            elif says_id and distinct == 1 and is_serial(cells):
                return heading
        return None

    def ids(self, heading: str | None) -> list[str]:
        """Without a column, they are the rows' numbers. A row that is there twice is one record."""
        if heading is None:
            return [str(number) for number in range(1, len(self.rows) + 1)]
        ids, first = self.column(heading), dict[str, Row]()
        if all(ids) and len(set(map(composed, ids))) == len(ids):
            return ids
        remedy = f"Mend it, name another column with --id, or number the rows with --ignore {heading!r}."
        for identifier, (line, cells) in zip(ids, self.rows, strict=True):
            if not identifier:
                raise KgzooError(f"{self.source}, line {line}: the id under {heading!r} is empty. {remedy}")
            earlier_line, earlier = first.setdefault(composed(identifier), (line, cells))
            if earlier != cells:
                raise KgzooError(
                    f"{self.source}, line {line}: the id {identifier!r} is repeated from line "
                    f"{earlier_line}. {remedy}"
                )
        return ids


def _is_filler(heading: str, rows: list[Row], place: int) -> bool:
    """An empty column without a heading, or the index that a data frame was saved with."""
    if heading and not re.fullmatch(r"Unnamed: \d+", heading):
        return False
    cells = [cells[place] for _, cells in rows]
    return not any(cells) or (all(map(str.isdigit, cells)) and is_serial(cells))


def is_serial(cells: Sequence[str]) -> bool:
    """Whether the cells count off the rows, with few gaps, unlike a tax number or a bar code."""
    numbers = [int(digits[-18:]) for cell in cells if (digits := re.sub(r"[^0-9]", "", cell))]
    return len(set(numbers)) == len(cells) and max(numbers) - min(numbers) < MAX_GAP * len(cells)


def _singular(word: str) -> str:
    return (
        "person" if word == "people" else re.sub(r"ies$", "y", word).rstrip("s").removesuffix("e").rstrip("s")
    )
