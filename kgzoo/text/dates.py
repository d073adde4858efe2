"""Dates and times, however they are written."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Literal, NamedTuple

from babel import Locale
from dateutil import parser

from kgzoo.text.words import words

YEARS = range(1000, 2200)
"""Eight digits that would be a date outside these years are a code."""
DAY_ZEROS = ("1899-12-30", "1904-01-01")
"""From which spreadsheets count their days."""
LAST_DAY_NUMBER = 73_050
"""That of the year 2100."""
MONTH_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da", "cs", "tr", "ru")
"""Where two abbreviate months alike, the earlier one holds."""
ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONE_HOURS |= {"BST": 1, "CET": 1, "CEST": 2, "JST": 9}
_ZONES = {name: 3600 * hours for name, hours in ZONE_HOURS.items()}
_ENGLISH = parser.parserinfo()
_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}(?:T|$)")
_NUMERIC = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?:,? (.+))?")
_WITH_MONTH_NAME = re.compile(r"(\d\d?[ ./-][^\W\d]{3,}\.?[ ./-]|[^\W\d]{3,} \d\d?, )(\d\d)")
_HAS_YEAR = re.compile(r"(?<![\d.])\d{4}(?!\d)|\d{4}\.\d\d?\.\d")
_DAY_NUMBER = re.compile(r"\d{1,5}(\.\d+)?")
_LETTERS = re.compile(r"[^\W\d_]{2,}\.?")
_EAST_ASIAN = str.maketrans("年月년월", "----", "日일")


class DateStyle(NamedTuple):
    """What a column's dates leave open."""

    day_first: bool = False
    last_year: int = 0
    """A year of two digits is the latest that is not after this one. The default is this year."""
    day_zero: str = ""
    """If it is given, plain numbers count the days since then."""
    clock: Literal["utc", "local", "none"] = "utc"
    """Whether a time with a zone is converted, taken as it is written, or dropped."""


class Moment(NamedTuple):
    """`stated` is the number of digits of YYYYMMDDhhmmss that the text gives."""

    time: datetime
    stated: int


def read_date(text: str, style: DateStyle) -> tuple[str, float] | None:
    """Its spelling as YYYYMMDDhhmmss, as far as it is stated, and its place on a line of days."""
    if not (moment := parse_date(text, style)):
        return None
    time, stated = moment
    if stated <= 8 or style.clock == "none":
        spelling = str(10_000 * time.year + 100 * time.month + time.day)[:stated]
        return spelling, time.toordinal() + {4: 180.5, 6: 13.5}.get(stated, 0)
    if time.tzinfo and style.clock == "utc":
        time = time.astimezone(UTC)
    day_share = (3600 * time.hour + 60 * time.minute + time.second) / 86_400
    return f"{time:%Y%m%d%H%M%S}"[: 14 if time.second else 12], time.toordinal() + day_share


def parse_date(text: str, style: DateStyle) -> Moment | None:
    try:
        moment = _parse(text, style)
    except (ValueError, OverflowError):
        return None
    return moment if moment and moment.time.year in YEARS else None


def dates_agree(ours: str, theirs: str) -> bool:
    """Whether two spellings are equal as far as both are stated."""
    return ours.startswith(theirs) or theirs.startswith(ours)


def date_styles(texts: Sequence[str], sample: Sequence[str]) -> list[DateStyle]:
    """The ways to read a column that its own values allow, the likeliest first."""
    numeric = [found for found in map(_NUMERIC.fullmatch, texts) if found]
    day_leads, month_leads = (sum(int(found[group]) > 12 for found in numeric) for group in (1, 3))
    orders = [day_leads > month_leads]
    if numeric and not (day_leads or month_leads):
        has_dots = numeric[0][2] == "."
        orders = [has_dots, not has_dots]
    short_years = {int(found[4]) for found in numeric if len(found[4]) == 2}
    short_years |= {int(found[2]) for found in map(_WITH_MONTH_NAME.fullmatch, sample) if found}
    moments = filter(None, (parse_date(text, DateStyle(orders[0])) for text in sample))
    times = [time for time, stated in moments if stated > 8 and time.time() != time.time().min]
    clocks: list[Literal["utc", "local", "none"]] = ["none"]
    if times:
        clocks = ["utc", "local", "none"] if any(time.utcoffset() for time in times) else ["utc", "none"]
    last_years = _last_years(short_years)
    return [DateStyle(order, year, "", clock) for order in orders for year in last_years for clock in clocks]


def are_day_numbers(sample: Sequence[str]) -> bool:
    """Whether most of these could be a spreadsheet's dates."""
    fitting = [text for text in sample if _DAY_NUMBER.fullmatch(text) and 0 < float(text) < LAST_DAY_NUMBER]
    return len(fitting) > 0.9 * len(sample)


def _last_years(short_years: set[int]) -> list[int]:
    """Years lie in the past, unless they run on from this one and soon end, as expiry dates do."""
    if not short_years:
        return [0]
    today = last = date.today().year
    ahead = sorted(today + (year - today) % 100 for year in short_years)
    for year in ahead:
        last = year if year <= last + 5 else last
    return list(
        dict.fromkeys([last if last <= today + 30 else today, today, *range(today - 100, today + 60, 10)])
    )


def _parse(text: str, style: DateStyle) -> Moment | None:
    if style.day_zero and _DAY_NUMBER.fullmatch(text):
        time = datetime.fromisoformat(style.day_zero) + timedelta(seconds=round(86_400 * float(text)))
        return Moment(time, 14 if "." in text else 8)
    if _ISO.match(text):
        try:
            return Moment(datetime.fromisoformat(text), 14 if len(text) > 10 else 8)
        except ValueError:
            if len(text) <= 10:
                return None
            if ":" not in text[10:14] and text[4] == "-":  # XML's dates may have a zone and no time.
                return Moment(datetime.fromisoformat(text[:10]), 8)
    if found := _NUMERIC.fullmatch(text):
        day, month = map(int, found.group(1, 3) if style.day_first else found.group(3, 1))
        if month > 12:
            day, month = month, day
        time = datetime(_full_year(found[4], style), month, day)
        return (
            Moment(parser.parse(found[5], default=time, tzinfos=_ZONES), 14) if found[5] else Moment(time, 8)
        )
    if found := _WITH_MONTH_NAME.fullmatch(text):
        text = f"{found[1]}{_full_year(found[2], style)}"
    return (
        _parse_freely(text.translate(_EAST_ASIAN).removesuffix("г.").rstrip("-"), style)
        if _HAS_YEAR.search(text)
        else None
    )


def _parse_freely(text: str, style: DateStyle) -> Moment | None:
    english, day_first = _LETTERS.sub(_in_english, text), style.day_first and not text[:4].isdigit()
    # What the text leaves out comes from the default, so it differs between the two.
    early, late = (
        parser.parse(
            english,
            default=default,
            dayfirst=day_first,
            tzinfos=lambda name, offset: _ZONES.get(name, offset),
        )
        for default in (datetime(1, 1, 1), datetime(2, 12, 28, 1))
    )
    if early.year != late.year:
        return None
    stated = (
        4
        if early.month != late.month
        else 6
        if early.day != late.day
        else 8
        if early.hour != late.hour
        else 14
    )
    return Moment(early, stated)


def _full_year(digits: str, style: DateStyle) -> int:
    last = style.last_year or date.today().year
    return int(digits) if len(digits) > 2 else last - (last - int(digits)) % 100


def _in_english(word: re.Match[str]) -> str:
    plain = "".join(words(word[0]))
    if _ENGLISH.month(plain) or not plain:
        return word[0]
    return "" if plain in ("de", "del", "er") else _months().get(plain, word[0])


@cache
def _months() -> dict[str, str]:
    english, names = Locale("en").months["format"]["wide"], dict[str, str]()
    for language in MONTH_LANGUAGES:
        for context, width in (("format", "wide"), ("stand-alone", "wide"), ("format", "abbreviated")):
            for number, name in Locale(language).months[context][width].items():
                names.setdefault("".join(words(name)), english[number])
    return names
