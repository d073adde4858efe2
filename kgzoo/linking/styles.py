"""Each column's role and style. What its own values leave open, the other sources settle."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from kgzoo.errors import unknown
from kgzoo.formats.graphs import Reading
from kgzoo.graph.columns import Column
from kgzoo.graph.graph import literal_columns
from kgzoo.matching.rules import predicates_named
from kgzoo.text import roles
from kgzoo.text.dates import DAY_ZEROS, DateStyle, are_day_numbers
from kgzoo.text.identifiers import last_part
from kgzoo.text.placeholders import empty_marks
from kgzoo.text.role_guessing import Sample, guess_roles, separator_in
from kgzoo.text.typed_values import (
    CODE,
    DATE,
    KINDS,
    NUMBER,
    SAMPLED,
    TEXT,
    Style,
    possible_styles,
    read_column,
)

logger = logging.getLogger(__name__)

MOST_PREDICATES = 64
"""A graph with more is no table in another form. Each of its predicates is read on its own, with no role."""
COMPARED = 2_000
"""Cells of a column, by which its readings are compared with another source's."""
DROPPING = 0.25
"""Without its times or its units a column meets others by chance, so such a reading counts this much."""
LEAST_SHARED = 0.1
"""Numbers are days only if this share of them are dates of another source."""


@dataclass(eq=False)
class _Column:
    """`styles` are the ways in which it may be read, the chosen one first."""

    source: str
    table: str
    predicate: str
    heading: str
    cells: Column
    styles: list[Style] = field(default_factory=list)
    role: str = ""
    is_subject: bool = False

    def sample(self, most: int) -> list[str]:
        """It is drawn from the sorted cells, so the order of the rows plays no part."""
        return [
            self.cells.texts[value] for value in np.sort(self.cells.values)[:: 1 + len(self.cells) // most]
        ]

    @property
    def summary(self) -> Sample:
        return Sample(
            self.heading, self.sample(SAMPLED), len(self.cells.texts), len(self.cells), self.styles[0]
        )

    @cached_property
    def spellings(self) -> Counter[str]:
        """In its likeliest style."""
        counts = np.bincount(self.cells.values, minlength=len(self.cells.texts)).tolist()
        spellings: Counter[str] = Counter()
        for spelling, count in zip(read_column(self.cells.texts, self.styles[0])[1], counts, strict=True):
            spellings[spelling] += count
        return spellings

    def shared(self, style: Style, others: Sequence["_Column"]) -> float:
        """The largest share of its cells, read in this style, that one of the others has too."""
        sample = Counter(self.sample(COMPARED))
        spelt: Counter[str] = Counter()
        for spelling, count in zip(read_column(list(sample), style)[1], sample.values(), strict=True):
            spelt[spelling] += count if spelling else 0
        comparable = (other.spellings for other in others if other.styles[0].kind == style.kind)
        return max(((spelt & spellings).total() for spellings in comparable), default=0) / sample.total()

    def choose(self, style: Style) -> None:
        if style != self.styles[0]:
            self.styles = [style]
            vars(self).pop("spellings", None)


def find_styles(
    readings: Mapping[str, Reading],
    given_roles: Mapping[str, str],
    learned: Mapping[str, Mapping[str, Style]],
) -> list[dict[str, Style]]:
    """For each source, the style of each column.

    `given_roles` are the user's, by column, and `learned` styles another project's, by source and predicate.
    """
    columns = [column for name, reading in readings.items() for column in _columns(name, reading)]
    for column in columns:
        reading = readings[column.source]
        named = (name for name in given_roles if _stands_for(name, column, reading))
        column.role = given_roles.get(next(named, ""), "")
        _find_possible_styles(column)
        if not column.role and (earlier := learned[column.source].get(column.predicate)):
            _take_over(column, earlier)
    for column in sorted(
        columns, key=lambda column: (column.heading, column.cells.texts[0], len(column.cells))
    ):
        own = [other for other in columns if other.source == column.source and other is not column]
        _settle(
            column,
            own,
            [other for other in columns if other.source != column.source],
            readings[column.source],
        )
    tables = defaultdict(list)
    for column in columns:
        tables[column.source, column.table].append(column)
    styles: dict[str, dict[str, Style]] = {name: {} for name in readings}
    for (source, _), table in tables.items():
        styles[source] |= _with_roles(table)
    return list(styles.values())


def check_roles(readings: Mapping[str, Reading], given_roles: Mapping[str, str]) -> None:
    known = [heading for reading in readings.values() for heading in reading.headings]
    for name in given_roles:
        is_heading = name.casefold() in map(str.casefold, known)
        if not (is_heading or any(predicates_named(reading.graph, name) for reading in readings.values())):
            raise unknown("column", name, dict.fromkeys(known), limit=20)


def describe_roles(reading: Reading, styles: Mapping[str, Style]) -> str:
    """A table of its record columns by role. It is empty if there are none."""
    by_role = defaultdict(list)
    for predicate in filter(styles.__contains__, reading.columns):
        by_role[styles[predicate].role].append(predicate)
    width = max(map(len, by_role), default=0)
    return "\n".join(f"  {role:{width}}  {', '.join(map(repr, names))}" for role, names in by_role.items())


def _columns(source: str, reading: Reading) -> list[_Column]:
    cells = literal_columns(reading.graph)
    predicates = [*reading.columns, *(cells if len(cells) <= MOST_PREDICATES else ())]
    found = []
    for predicate in filter(cells.__contains__, dict.fromkeys(predicates)):
        column = cells[predicate].respelt(list(map(str.strip, cells[predicate].texts)))
        if column := column.having(not is_empty for is_empty in empty_marks(column.texts)):
            heading = reading.columns.get(predicate)
            # Only a table's columns have neighbours.
            table = predicate.removesuffix(heading) if heading else f" {predicate}"
            found.append(_Column(source, table, predicate, heading or last_part(predicate), column))
    return found


def _stands_for(name: str, column: _Column, reading: Reading) -> bool:
    """`COLUMN`, or `TABLE.COLUMN`."""
    tables = (kept.records for kept in reading.tables)
    is_in_table = any(
        column.heading in table.find([name]) and column.table in ("", f"{table.kind}.") for table in tables
    )
    return is_in_table or name.casefold() in (column.predicate.casefold(), column.heading.casefold())


def _find_possible_styles(column: _Column) -> None:
    kind = KINDS.get(column.role, TEXT) if column.role else None
    column.styles = possible_styles(column.cells.texts, column.heading, kind)
    is_dated = KINDS.get(column.role or roles.role_in_heading(column.heading)) == DATE
    sample = column.sample(SAMPLED)
    # Years, and small counts such as a time in seconds, are no spreadsheet's dates.
    if is_dated and are_day_numbers(sample) and np.median([float(c) for c in sample if _is_float(c)]) > 3000:
        column.styles = _as_day_numbers(sample) + ([] if column.role else column.styles)
    elif roles.BIRTH_DATE in (column.role, roles.role_in_heading(column.heading)):
        # Nobody is born in the future.
        column.styles.sort(key=lambda style: style.dates.last_year != date.today().year)


def _take_over(column: _Column, earlier: Style) -> None:
    """The role holds. So does the way of reading, unless the values rule it out."""
    column.role, column.is_subject = earlier.role, earlier.is_subject
    if column.styles[0].kind != earlier.kind:
        column.styles = possible_styles(column.cells.texts, column.heading, earlier.kind)
        if earlier.dates.day_zero:
            column.styles = [Style(DATE, dates=earlier.dates)]
    alike = [
        s
        for s in column.styles
        if (s.dates.day_first, s.numbers) == (earlier.dates.day_first, earlier.numbers)
    ]
    column.styles = alike or column.styles


def _is_float(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def _as_day_numbers(sample: Sequence[str]) -> list[Style]:
    clock: Literal["utc", "none"] = (
        "utc" if any(not cell.endswith(".0") and "." in cell for cell in sample) else "none"
    )
    return [Style(DATE, dates=DateStyle(day_zero=zero, clock=clock)) for zero in DAY_ZEROS]


def _settle(column: _Column, own: Sequence[_Column], others: Sequence[_Column], reading: Reading) -> None:
    """Choose the style in which the column has most in common with one of another source."""
    first, styles = column.styles[0], list(column.styles)
    dated = Counter(other.source for other in others if other.styles[0].kind == DATE)
    lacks_a_date = sum(other.styles[0].kind == DATE for other in own) < max(dated.values(), default=0)
    if (
        first.kind == NUMBER
        and lacks_a_date
        and not column.role
        and are_day_numbers(sample := column.sample(SAMPLED))
    ):
        styles += [style for style in _as_day_numbers(sample) if column.shared(style, others) >= LEAST_SHARED]
    if len(styles) == 1:
        return
    shares = [column.shared(style, others) * (DROPPING if _drops(style, first) else 1) for style in styles]
    column.choose(chosen := styles[int(np.argmax(shares))])
    equally_good = {
        style.dates.day_first for style, share in zip(styles, shares, strict=True) if share == max(shares)
    }
    if len(equally_good) > 1 and chosen.kind == DATE:
        logger.info(
            "%s: nothing shows whether the day or the month comes first in %r, "
            "so it is read with the %s first. "
            "To be sure, write its dates as 2001-12-31.",
            *(reading.source, column.heading, "day" if chosen.dates.day_first else "month"),
        )


def _drops(style: Style, first: Style) -> bool:
    return style.numbers.is_bare or (
        style.kind == first.kind and style.dates.clock == "none" != first.dates.clock
    )


def _with_roles(table: Sequence[_Column]) -> dict[str, Style]:
    summaries, styles = [column.summary for column in table], {}
    found = [column.role or role for column, role in zip(table, guess_roles(summaries), strict=True)]
    for place, (column, summary, role) in enumerate(zip(table, summaries, found, strict=True)):
        style = column.styles[0]._replace(
            role=role, separator=separator_in(summary, role), is_subject=column.is_subject
        )
        if role == roles.PHONE or (role == roles.POSTCODE and style.kind == TEXT):
            style = style._replace(kind=CODE)
        if role == roles.YEAR:
            near = {
                found[n]: table[n].predicate
                for n in sorted(range(len(table)), key=lambda n: -abs(n - place))
                if abs(n - place) <= 2
            }
            if roles.MONTH in near and roles.DAY in near:
                style = style._replace(date_parts=(near[roles.MONTH], near[roles.DAY]))
        styles[column.predicate] = style
    return styles
