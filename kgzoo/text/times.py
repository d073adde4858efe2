"""When a fact holds, as numbers YYYYMMDD in which an unstated month or day is 00."""

import re
from collections.abc import Collection
from datetime import UTC, datetime

from kgzoo.text.dates import DAY_ZEROS, DateStyle, are_day_numbers, date_styles, parse_date

UNKNOWN = 0
YEAR = 10_000
"""One year, in those numbers."""
LAST_YEAR = 2999
"""A later one stands for "until further notice", as in 9999-12-31."""
SAMPLED = 200
_YEAR_FIRST = re.compile(r"(-?\d{1,4}|-\d{5,7})(?:\.0|[-.](\d\d|##)(?:-?(\d\d|##))?)?")
_YEARS = re.compile(r"(\d{4}) ?[-–/] ?(\d{4})")
_SINCE_1970 = re.compile(r"(\d{9,10})(\d{3})?")
"""In seconds or in milliseconds."""

Interval = tuple[int, int]


def read_intervals(texts: Collection[str]) -> dict[str, Interval]:
    """For a column's distinct texts. One that names no time, such as `~` or `present`, is `UNKNOWN`."""
    others = sorted(text for text in texts if not _YEAR_FIRST.fullmatch(text))
    style = date_styles(others, others[:: 1 + len(others) // SAMPLED])[0]
    if len(others) > len(texts) / 2 and are_day_numbers([text for text in others if text]):
        style = DateStyle(day_zero=DAY_ZEROS[0])
    return {
        text: (YEAR * int(years[1]), YEAR * int(years[2]))
        if (years := _YEARS.fullmatch(text))
        else (_time(text, style),) * 2
        for text in texts
    }


def _time(text: str, style: DateStyle) -> int:
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part.replace("#", "0")) for part in found.groups("0"))
    elif found := _SINCE_1970.fullmatch(text):
        year, month, day = datetime.fromtimestamp(int(found[1]), UTC).timetuple()[:3]
    elif moment := parse_date(text, style):
        time, stated = moment
        year, month, day = time.year, time.month if stated > 4 else 0, time.day if stated > 6 else 0
    else:
        return UNKNOWN
    return YEAR * year + 100 * month + day if 0 != year <= LAST_YEAR else UNKNOWN
