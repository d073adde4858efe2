"""A table with a header, and the choice of its column of ids."""

import logging
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import itemgetter
from typing import Self

from kgzoo.errors import KgzooError
from kgzoo.formats.cells import columns_of
from kgzoo.formats.dialects import Row
from kgzoo.formats.grids import Grid, distinct_headings
from kgzoo.formats.headers import check_header, header_place, with_subheadings
from kgzoo.formats.tables import plain_heading
from kgzoo.graph.columns import Column
from kgzoo.text.quantities import LOCALES, parse_number
from kgzoo.text.words import composed, heading_words, words

logger = logging.getLogger(__name__)

_PLAIN_ID = re.compile(r"(rec|record|row|unique|entity|node)?(id|identifier)|uuid|guid|uri|iri")
_ID_WORDS = {"id", "key", "no", "nr", "number", "code", "ref", "sku"}
_UNNAMED = re.compile(r"|Unnamed: \d+")
_TOTAL = re.compile(
    r"(grand |sub ?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|suma|razem|итого|合计|合計"
)
ROWS_SUMMED = 5
"""The sum of fewer rows may be the next one's number by chance."""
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
    header_line: int = 0
    """Where the header is, if it had to be found."""
    indexes: Collection[str] = ()
    """Columns of serial numbers without a heading. They are kept, and are no evidence."""

    @classmethod
    def of(cls, grid: Grid) -> Self:
        place = header_place(grid)
        header_line, header = grid.rows[place]
        rows = [row for row in grid.rows[place + 1 :] if row[1] != header]
        if not grid.starts_with_header:
            if rows and (both := with_subheadings(header, rows[0][1])):
                header, rows = both, rows[1:]
            check_header(grid.source, header_line, header, rows)
        rows = _without_totals(grid.source, _of_one_width(grid, header, rows))
        columns = {
            place: [cells[place] for _, cells in rows]
            for place, name in enumerate(header)
            if _UNNAMED.fullmatch(name)
        }
        kept = [
            place for place in range(len(header)) if place not in columns or not _is_filler(columns[place])
        ]
        if len(kept) < len(header):
            rows = [(line, [cells[place] for place in kept]) for line, cells in rows]
        headings = distinct_headings(header)
        indexes = [
            headings[place]
            for place, cells in columns.items()
            if all(map(str.isdigit, cells)) and rows and is_serial(cells)
        ]
        return cls(
            grid.source,
            grid.name,
            [headings[place] for place in kept],
            rows,
            grid.key,
            grid.references,
            header_line=0 if grid.starts_with_header else header_line,
            indexes=indexes,
        )

    @classmethod
    def of_parts(cls, source: str, parts: Sequence[Grid]) -> Self:
        """One table from the files that Spark or its like wrote it in."""
        tables = list(map(cls.of, parts))
        partitions = [part.partition or {} for part in parts]
        header = list(dict.fromkeys(chain(*(table.header for table in tables), *partitions)))
        rows = []
        for table, partition in zip(tables, partitions, strict=True):
            if table.header == header:
                rows += table.rows
                continue
            for line, cells in table.rows:
                stated = {**partition, **dict(zip(table.header, cells, strict=True))}
                rows.append((line, [stated.get(heading, "") for heading in header]))
        return replace(tables[0], source=source, header=header, rows=rows)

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


def _of_one_width(grid: Grid, header: list[str], rows: list[Row]) -> list[Row]:
    """A cell for each of the header's. Separators at the end of a line may be there or not."""
    width = len(header)
    if all(len(cells) == width for _, cells in rows):
        return rows
    headed = max((number for number, heading in enumerate(header, 1) if heading), default=0)
    for line, cells in rows:
        if any(cells[width:]) or (grid.is_delimited and len(cells) < headed):
            raise KgzooError(
                f"{grid.source}, line {line}: expected {headed} columns ({', '.join(header[:headed])}) "
                f"but found {len(cells)}. Give every row a cell for each heading, and quote cells that "
                "hold the separator."
            )
    return [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows]


def _without_totals(source: str, rows: list[Row]) -> list[Row]:
    """Less a last row that has at most a label, and the sum of a column."""
    if len(rows) < 2:
        return rows
    line, cells = rows[-1]
    numbers = {place: number for place, cell in enumerate(cells) if (number := _number_in(cell))}
    labels = [cell for place, cell in enumerate(cells) if cell and _number_in(cell) is None]
    says_total = len(labels) == 1 and _TOTAL.fullmatch(" ".join(words(labels[0])))
    if len(labels) > 1 or not (says_total or (len(rows) > ROWS_SUMMED and not all(cells))):
        return rows
    for place, number in numbers.items():
        above = [_number_in(cells[place]) or 0 for _, cells in rows[:-1]]
        if math.isclose(number, sum(above), rel_tol=1e-4) and (says_total or number not in above):
            logger.info("%s, line %d: left out, since it is the total of the rows above.", source, line)
            return rows[:-1]
    return rows


def _number_in(cell: str) -> float | None:
    parsed = next(filter(None, (parse_number(cell, locale) for locale in LOCALES)), None)
    return float(parsed[1]) if parsed else None


def _is_filler(cells: list[str]) -> bool:
    """Whether the cells are empty, or only count the rows, as a saved data frame's index does."""
    return not any(cells) or any(
        cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1)
    )


def is_serial(cells: Sequence[str]) -> bool:
    """Whether the cells count off the rows, with few gaps, unlike a tax number or a bar code."""
    numbers = [int(digits[-18:]) for cell in cells if (digits := re.sub(r"[^0-9]", "", cell))]
    return len(set(numbers)) == len(cells) and max(numbers) - min(numbers) < MAX_GAP * len(cells)


def _singular(word: str) -> str:
    return (
        "person" if word == "people" else re.sub(r"ies$", "y", word).rstrip("s").removesuffix("e").rstrip("s")
    )
