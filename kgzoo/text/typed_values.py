"""Reading a column's values for what they are, so that one value has one spelling."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, Self

from kgzoo.text import roles, short_forms
from kgzoo.text.dates import DateStyle, date_styles, dates_agree, read_date
from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.quantities import NumberStyle, number_styles, read_number, with_plain_quantities
from kgzoo.text.words import plain_words, words

TEXT, CODE, NUMBER, DATE = "text", "code", "number", "date"
SAMPLED = 200
"""Cells that decide a column's kind."""
MOST = 0.7
"""A column is of a kind if this share of its cells is. The rest are slips and remarks."""
MOST_IF_HEADED = 0.5
"""That share, for dates under a heading that says so."""
LONGEST_TYPED = 48
"""Longer text is no number, date or code."""
KINDS = {
    **dict.fromkeys([roles.BIRTH_DATE, roles.DATE], DATE),
    **dict.fromkeys(
        [roles.AMOUNT, roles.QUANTITY, roles.NUMBER, roles.COORDINATE, *roles.DATE_PARTS], NUMBER
    ),
    **dict.fromkeys([roles.PHONE, roles.POSTCODE, roles.CODE], CODE),
}
"""By role. Any other role's values are text."""
_WORD = re.compile(r"(?<!\S)[^\W\d]{4,}(?![^\s,])")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_SIGNED = re.compile(r"(\w{1,3}) ?(?:(\++|pos|positive)|([-−–]|neg|negative))", re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=\d) ?(?:x|ext\.?|#) ?\d+$", re.IGNORECASE)
_ZIP_PLUS_FOUR = re.compile(r"(\d{5})-\d{4}")

Typed = tuple[str, float]
"""A number's or a date's spelling, and where it lies on a line."""


class Style(NamedTuple):
    """How a column is read."""

    kind: str = TEXT
    role: str = ""
    dates: DateStyle = DateStyle()
    numbers: NumberStyle = NumberStyle()
    separator: str = ""
    """What stands between several values in a cell."""
    date_parts: tuple[str, ...] = ()
    """For a column of years, those of the months and the days that make one date with it."""
    is_subject: bool = False
    """It names the thing that a row is about, and the other columns describe that loosely."""

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Self:
        kind, role, dates, numbers, separator, date_parts, is_subject = stored
        return cls(
            kind, role, DateStyle(*dates), NumberStyle(*numbers), separator, tuple(date_parts), is_subject
        )


def possible_styles(texts: Sequence[str], heading: str = "", kind: str | None = None) -> list[Style]:
    """The ways to read a column's distinct texts, the likeliest first. By default its `kind` is found."""
    sample = [_normal(text) for text in texts[:: 1 + len(texts) // SAMPLED]]
    with_digits = [text for text in sample if _may_be_typed(text)]

    def fits(style: Style, share: float = MOST) -> bool:
        found = [typed for typed in map(_reader(style), with_digits) if typed]
        are_years = style.kind == DATE and all(len(spelling) == 4 for spelling, _ in found)
        return len(found) >= share * len(sample) and not are_years

    if kind in (DATE, NUMBER) or (not kind and len(with_digits) >= MOST * len(sample)):
        dates = [Style(DATE, dates=style) for style in date_styles(texts, with_digits)]
        is_headed = KINDS.get(roles.role_in_heading(heading)) == DATE
        if kind == DATE or (not kind and fits(dates[0], MOST_IF_HEADED if is_headed else MOST)):
            return dates
        numbers = [Style(NUMBER, numbers=style) for style in number_styles(with_digits, heading)]
        if kind or fits(numbers[0]):
            return numbers
    return [Style(kind or (CODE if sum(map(_is_code, sample)) >= MOST * len(sample) else TEXT))]


def read_column(texts: Sequence[str], style: Style | None = None) -> tuple[str, list[str], list[float]]:
    """The column's kind, and each value's spelling and magnitude. Without a `style`, it takes the likeliest.

    Among numbers or dates, any other value is read as a code. One with no digit has no spelling.
    """
    style, texts = style or possible_styles(texts)[0], list(map(_normal, texts))
    if style.kind in (TEXT, CODE):
        return style.kind, list(map(_speller(style), texts)), [math.nan] * len(texts)
    read = _reader(style)
    values = [(_may_be_typed(text) and read(text)) or (_stray(text), math.nan) for text in texts]
    return style.kind, list(map(itemgetter(0), values)), list(map(itemgetter(1), values))


def plain_name(name: str, role: str) -> str:
    """A name with its short forms and its quantities in one spelling. Any other name stays as it is."""
    if role == roles.ORGANISATION:
        return " ".join(short_forms.organisation_words(name)) or name
    if role == roles.ADDRESS:
        return " ".join(short_forms.address_words(name)) or name
    return with_plain_quantities(name) if role == roles.NAME else name


def loose_equality(kind: str, role: str) -> str:
    """The way in which a field's unequal spellings may still agree, or nothing."""
    if kind == DATE:
        return DATE
    return {
        roles.GIVEN_NAME: roles.PERSON,
        roles.PERSON: roles.PERSON,
        roles.ORGANISATION: roles.ORGANISATION,
    }.get(role, "")


LOOSELY_EQUAL: dict[str, Callable[[str, str], bool]] = {
    DATE: dates_agree,
    roles.PERSON: short_forms.names_agree,
    roles.ORGANISATION: short_forms.organisations_agree,
}


def values_agree(ours: Sequence[str], theirs: Sequence[str], loosely: str) -> bool:
    """Whether two entities share one of these spellings, or one of them has none. See `loose_equality`."""
    agree = LOOSELY_EQUAL.get(loosely, str.__eq__)
    return not (ours and theirs) or any(a == b or agree(a, b) for a in ours for b in theirs)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _reader(style: Style) -> Callable[[str], Typed | None]:
    return (
        partial(read_date, style=style.dates)
        if style.kind == DATE
        else partial(read_number, style=style.numbers)
    )


def _speller(style: Style) -> Callable[[str], str]:
    if style.kind == CODE:
        return {roles.PHONE: _phone, roles.POSTCODE: _postcode}.get(style.role, _code)
    if style.role == roles.SUFFIX:
        return lambda text: " ".join(short_forms.SUFFIXES.get(word, word) for word in plain_words(text))
    if style.role in (roles.ORGANISATION, roles.ADDRESS, roles.NAME):
        return lambda text: _plain_text(plain_name(_without_address(text), style.role))
    return _plain_text


def _may_be_typed(text: str) -> bool:
    return len(text) <= LONGEST_TYPED and (text[:1].isdigit() or any(map(str.isdigit, text)))


def _is_code(text: str) -> bool:
    """At least a third of its characters are digits, and it has no word, as an address has."""
    if _WORD.search(text):
        return False
    bare = "".join(words(_without_address(text)))
    return 0 < len(bare) <= min(LONGEST_TYPED, 3 * sum(map(str.isdigit, bare)))


def _code(text: str) -> str:
    return _signed(text) or _LEADING_ZEROS.sub("", "".join(words(_without_address(text))))


def _plain_text(text: str) -> str:
    return _signed(text) or " ".join(plain_words(_without_address(text)))


def _signed(text: str) -> str:
    """A grade or a blood group with its sign, and otherwise nothing."""
    found = len(text) <= 12 and _SIGNED.fullmatch(text)
    if not found or (text[-1].isalpha() and " " not in text):
        return ""
    return found[1].lower() + ("-" if found[3] else "++" if found[2] == "++" else "+")


def _phone(text: str) -> str:
    """The national number, without a trunk prefix or an extension."""
    text = _EXTENSION.sub("", text.removeprefix("tel:").removesuffix(".0"))
    digits = "".join(filter(str.isdigit, text))
    if text.lstrip("(").startswith(("+", "00")):
        import phonenumbers

        try:
            return str(phonenumbers.parse(f"+{digits.removeprefix('00')}").national_number)
        except phonenumbers.NumberParseException:
            pass
    return digits[1:] if len(digits) == 11 and digits[0] == "1" else digits.lstrip("0")


def _postcode(text: str) -> str:
    return _code(found[1] if (found := _ZIP_PLUS_FOUR.fullmatch(text)) else text.removesuffix(".0"))


def _stray(text: str) -> str:
    return _code(text) if any(map(str.isdigit, text)) else ""


def _without_address(text: str) -> str:
    """An outside identifier is the end of its address, whatever the scheme and the host."""
    return last_part(text.strip("<>")) if is_iri(text) and " " not in text else text
