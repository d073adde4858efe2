"""Reading a column's values for what they are, so that one value has one spelling."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import filterfalse
from operator import itemgetter

from babel.numbers import parse_decimal
from dateutil import parser

from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.words import plain_words, words

TEXT, CODE, NUMBER, DATE = "text", "code", "number", "date"
SAMPLED = 200
"""Cells that decide a column's kind."""
MOST = 0.7
"""A column is of a kind if this share of its cells is. The rest are slips and remarks."""
LONGEST_TYPED = 48
"""Longer text is no number, date or code."""
NUMBER_LOCALES = ("en", "de", "fr", "de_CH", "en_IN")
"""Between them they have the usual ways to mark decimals and thousands. The first wins a tie."""
YEARS = range(1000, 2200)
"""Eight digits that would be a date outside these years are a code."""
_AMOUNT = re.compile(
    r"(?:[A-Z]{3} |[A-Z]{0,2}[^\w\s.,+#(-] ?)?"  # A currency.
    r"([+-]?[.,]?\d[\d.,'’ ]*?(?:[eE][+-]?\d{1,2})?)"
    r"(?: ?[^\w\s.,)]| [^\W\d]{1,3})?"  # A currency or a unit.
)
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+|\d*\.(\d{1,2}|\d{4,})|0?\.\d+|[\d.]+[eE][+-]?\d+)")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}(?:T|$)")
_HAS_YEAR = re.compile(r"(?<![\d.])\d{4}(?!\d)|^\d\d?[./-]\d\d?[./-]\d{4}")
_SHORT_YEAR = re.compile(r"\d\d?([./-])(?:\d\d?|[A-Za-z]{3})\1\d\d")
_DAY_FIRST = re.compile(r"(1[3-9]|2\d|3[01])[./-]\d\d?[./-]\d\d|\d\d?\.\d\d?\.\d\d")
_WORD = re.compile(r"(?<!\S)[^\W\d]{4,}(?![^\s,])")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


Typed = tuple[str, float]
"""A number's or a date's spelling, and where it lies on a line."""


def read_column(texts: Sequence[str]) -> tuple[str, list[str], list[float]]:
    """The column's kind, and each value's spelling and magnitude.

    Among numbers or dates, any other value is read as a code. One with no digit, such as "n/a", is missing
    and has no spelling.
    """
    texts = list(map(partial(unicodedata.normalize, "NFKC"), texts))
    sample = texts[:: 1 + len(texts) // SAMPLED]
    with_digits = [text for text in sample if _may_be_typed(text)]
    readers: list[tuple[str, Callable[[str], Typed | None]]] = []
    if len(with_digits) >= MOST * len(sample):
        day_first = any(map(_DAY_FIRST.match, filterfalse(str.isdigit, texts)))
        locale = max(NUMBER_LOCALES, key=lambda name: sum(bool(_number(text, name)) for text in with_digits))
        readers = [(DATE, partial(_date, day_first=day_first)), (NUMBER, partial(_number, locale=locale))]
    for kind, read in readers:
        found = [typed for typed in map(read, with_digits) if typed]
        # Years alone are numbers.
        if len(found) >= MOST * len(sample) and not (
            kind == DATE and all(len(spelling) == 4 for spelling, _ in found)
        ):
            values = [(_may_be_typed(text) and read(text)) or (_stray(text), math.nan) for text in texts]
            return kind, list(map(itemgetter(0), values)), list(map(itemgetter(1), values))
    kind = CODE if sum(map(_is_code, sample)) >= MOST * len(sample) else TEXT
    return kind, list(map(_code if kind == CODE else _plain_text, texts)), [math.nan] * len(texts)


def dates_agree(ours: str, theirs: str) -> bool:
    """Whether two spellings are equal as far as both are stated."""
    return ours.startswith(theirs) or theirs.startswith(ours)


def _may_be_typed(text: str) -> bool:
    return len(text) <= LONGEST_TYPED and (text[:1].isdigit() or any(map(str.isdigit, text)))


def _number(text: str, locale: str) -> Typed | None:
    if text.isdigit() and text.isascii():
        return text.lstrip("0") or "0", float(text)
    if not (amount := _AMOUNT.fullmatch(text.replace("−", "-"))):
        return None
    digits = amount[1].strip()
    try:
        value = Decimal(digits) if _PLAIN_NUMBER.fullmatch(digits) else _grouped(digits, locale)
    except (ValueError, ArithmeticError):
        return None
    spelling = f"{value:f}"
    return spelling.rstrip("0").rstrip(".") if "." in spelling else spelling, float(value)


def _grouped(digits: str, locale: str) -> Decimal:
    return parse_decimal(digits.replace("'", "’").replace(" ", "\u202f"), locale, strict=True)


def _date(text: str, day_first: bool) -> Typed | None:
    """Spelt as its year, month and day, as far as it states them."""
    try:
        if _ISO_DATE.match(text):
            early = late = datetime.fromisoformat(text[:10].rstrip("T") if "-" in text[:5] else text[:8])
        elif _HAS_YEAR.search(text) or _SHORT_YEAR.fullmatch(text):
            # What the text leaves out comes from the default, so it differs between the two.
            early, late = (
                parser.parse(
                    text, default=default, dayfirst=day_first and not text[:4].isdigit(), ignoretz=True
                )
                for default in (datetime(1, 1, 1), datetime(2, 12, 28))
            )
        else:
            return None
    except (ValueError, OverflowError):
        return None
    if early.year != late.year or early.year not in YEARS:
        return None
    stated = 4 if early.month != late.month else 6 if early.day != late.day else 8
    spelling = str(10_000 * early.year + 100 * early.month + early.day)
    return spelling[:stated], (early.toordinal() + late.toordinal()) / 2


def _is_code(text: str) -> bool:
    """At least a third of its characters are digits, and it has no word, as an address has."""
    if _WORD.search(text):
        return False
    bare = "".join(words(_without_address(text)))
    return 0 < len(bare) <= min(LONGEST_TYPED, 3 * sum(map(str.isdigit, bare)))


def _code(text: str) -> str:
    return _LEADING_ZEROS.sub("", "".join(words(_without_address(text))))


def _plain_text(text: str) -> str:
    return " ".join(plain_words(_without_address(text)))


def _stray(text: str) -> str:
    return _code(text) if any(map(str.isdigit, text)) else ""


def _without_address(text: str) -> str:
    """An outside identifier is the end of its address, whatever the scheme and the host."""
    return last_part(text.strip("<>")) if is_iri(text) and " " not in text else text


def values_agree(ours: Sequence[str], theirs: Sequence[str], are_dates: bool) -> bool:
    """Whether two entities share one of these spellings, or one of them has none."""
    return not (ours and theirs) or any(
        a == b or (are_dates and dates_agree(a, b)) for a in ours for b in theirs
    )
