"""The columns of a table of edges that say when each edge holds."""

import re
from collections.abc import Collection, Sequence

from kgzoo.errors import listed
from kgzoo.formats.draft import Draft
from kgzoo.formats.triple_tables import Triple
from kgzoo.text import roles
from kgzoo.text.times import UNKNOWN, Interval, read_intervals
from kgzoo.text.words import composed, heading_words

_HEADINGS = {
    "start": re.compile(r"start(ed)?|beg[ia]n(ning)?|from|since|first|opened|joined"),
    "end": re.compile(r"end(ed)?|to|until|till|stop|finish|last|closed|left"),
    "time": re.compile(r"when|at|on|ts|period|years|datetime"),
}
"""A heading names one of these if one of its words fits."""
MOSTLY_TIMES = 0.7
"""Of a column's distinct cells that have a digit."""


def add_times(
    draft: Draft,
    source: str,
    edges: Sequence[Triple],
    further: dict[str, list[str]],
    ignored: Collection[str],
) -> None:
    """`further` has the cells of the table's other columns, by heading, with one for each of the `edges`."""
    unwanted = {composed(name).rpartition(".")[2].casefold() for name in ignored}
    found: dict[str, tuple[str, list[Interval]]] = {}
    for heading, cells in further.items():
        kind = _kind_of(heading)
        if kind and kind not in found and composed(heading).casefold() not in unwanted:
            intervals = read_intervals(set(cells))
            with_digits = [start for cell, (start, _) in intervals.items() if re.search(r"\d", cell)]
            if sum(start != UNKNOWN for start in with_digits) > MOSTLY_TIMES * (len(with_digits) - 1) >= 0:
                found[kind] = heading, [intervals[cell] for cell in cells]
    if not found:
        return
    nothing = "", [(UNKNOWN, UNKNOWN)] * len(edges)
    (first, starts), (last, ends) = (
        found.get(kind) or found.get("time", nothing) for kind in ("start", "end")
    )
    draft.times += [
        (*edge, start, end) for edge, (start, _), (_, end) in zip(edges, starts, ends, strict=True)
    ]
    headings = list(dict.fromkeys(filter(None, (first, last))))
    draft.notes.append(f"{source}: the edges' times are in {listed(headings)}. --ignore leaves them out.")


def names_a_time(heading: str) -> bool:
    return bool(_kind_of(heading))


def _kind_of(heading: str) -> str:
    for kind, pattern in _HEADINGS.items():
        if any(map(pattern.fullmatch, heading_words(heading))):
            return kind
    return "time" if roles.role_in_heading(heading) in (roles.DATE, roles.YEAR) else ""
