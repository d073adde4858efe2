"""The columns of a table of edges that say when each edge holds."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kgzoo.errors import listed
from kgzoo.formats.draft import Draft
from kgzoo.formats.triple_tables import Triple
from kgzoo.text import roles
from kgzoo.text.dates import YEARS
from kgzoo.text.times import UNKNOWN, YEAR, Interval, read_intervals
from kgzoo.text.words import composed, heading_words

_HEADINGS = {
    "start": re.compile(r"start(ed)?|beg[ia]n(ning)?|from|since|first|opened|joined"),
    "end": re.compile(r"end(ed)?|to|until|till|stop|finish|last|closed|left"),
    "time": re.compile(r"when|at|on|ts|period|years|datetime"),
}
"""A heading names one of these if one of its words fits."""
MOSTLY_TIMES = 0.7
"""Of a column's distinct cells that have a digit."""


class TimeColumn(NamedTuple):
    heading: str
    intervals: list[Interval]


def time_columns(cells_by_heading: Mapping[str, Sequence[str]]) -> dict[str, TimeColumn]:
    """By `start`, `end` and `time`, the first column whose heading and cells both fit."""
    found = {}
    for heading, cells in cells_by_heading.items():
        if (kind := _kind_of(heading)) and kind not in found:
            intervals = read_intervals(set(cells))
            starts = [start for cell, (start, _) in intervals.items() if re.search(r"\d", cell)]
            # Small numbers may count steps of time, but under `from` they are likelier to be ids.
            least = 1 if kind == "time" else YEAR * YEARS.start
            if sum(abs(start) >= least for start in starts) > MOSTLY_TIMES * (len(starts) - 1) >= 0:
                found[kind] = TimeColumn(heading, [intervals[cell] for cell in cells])
    return found


def add_times(
    draft: Draft,
    source: str,
    edges: Sequence[Triple],
    further: dict[str, list[str]],
    ignored: Collection[str],
) -> None:
    """`further` has the cells of the table's other columns, by heading, with one for each of the `edges`."""
    unwanted = {composed(name).rpartition(".")[2].casefold() for name in ignored}
    found = time_columns({h: cells for h, cells in further.items() if composed(h).casefold() not in unwanted})
    if not found:
        return
    otherwise = found.get("time", TimeColumn("", [(UNKNOWN, UNKNOWN)] * len(edges)))
    first, last = (found.get(kind, otherwise) for kind in ("start", "end"))
    rows = zip(edges, first.intervals, last.intervals, strict=True)
    draft.times += [(*edge, start, end) for edge, (start, _), (_, end) in rows]
    headings = list(dict.fromkeys(filter(None, (first.heading, last.heading))))
    draft.notes.append(f"{source}: the edges' times are in {listed(headings)}. --ignore leaves them out.")


def may_name_a_time(heading: str) -> bool:
    return bool(_kind_of(heading))


def _kind_of(heading: str) -> str:
    for kind, pattern in _HEADINGS.items():
        if any(map(pattern.fullmatch, heading_words(heading))):
            return kind
    return "time" if roles.role_in_heading(heading) in (roles.DATE, roles.YEAR) else ""
