"""Numbers in any locale, with their units and currencies."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel import Locale
from babel.numbers import list_currencies, parse_decimal
from scipy import constants

LOCALES = ("en", "de", "en_IN")
"""Between them they have the usual ways to use points and commas. The first wins a tie."""
_OUNCE, _INCH = 1000 * constants.ounce, 1000 * constants.inch
_SPELLINGS = {
    "g": {
        "mcg ug μg microgram": 1e-6,
        "mg milligram": 1e-3,
        "g gr gram gramme": 1,
        "kg kilo kilogram": 1e3,
        "tonne": 1e6,
        "oz ounce": _OUNCE,
        "lb lbs pound": 16 * _OUNCE,
    },
    "ml": {
        "ml cc millilitre milliliter": 1,
        "cl": 10,
        "dl": 100,
        "l ltr litre liter": 1e3,
        "floz": 1e6 * constants.fluid_ounce,
        "gal gallon": 1e6 * constants.gallon,
    },
    "mm": {
        "mm millimetre millimeter": 1,
        "cm centimetre centimeter": 10,
        "m metre meter": 1e3,
        "km kilometre kilometer": 1e6,
        'in inch inches "': _INCH,
        "ft foot feet": 12 * _INCH,
        "yd yard": 36 * _INCH,
        "mi mile": 1000 * constants.mile,
    },
    "s": {"ms": 1e-3, "s sec second": 1, "min minute": 60, "h hr hrs hour": 3600, "day": 86_400},
    "mb": {"kb": 1e-3, "mb": 1, "gb": 1e3, "tb": 1e6},
    "w": {"w watt": 1, "kw": 1e3},
    "hz": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "m2": {"m2 sqm": 1, "ft2 sqft": constants.foot**2, "ha hectare": 1e4, "acre": constants.acre},
}
UNITS = {
    name + plural: (base, size)
    for base, sizes in _SPELLINGS.items()
    for names, size in sizes.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 2 else ("",))
}
"""By spelling, the unit that it is converted to, and its size in that."""
DIGITS = 6
"""A converted quantity is rounded to this many, so that 1 lb is 453.592 g."""
_LOCAL_SYMBOLS = {
    "US$": "USD",
    "$US": "USD",
    "$CA": "CAD",
    "$AU": "AUD",
    "£GB": "GBP",
    "zł": "PLN",
    "Kč": "CZK",
    "₽": "RUB",
    "₺": "TRY",
    "円": "JPY",
    "Fr.": "CHF",
    "Rs": "INR",
}
_AMOUNT = re.compile(
    r"(?P<bound>[<>≤≥]=? ?)?(?P<sign>[+-])?"
    r"(?P<before>[A-Z]{3} ?|[A-Z]{0,2}[^\w\s.,+#(-] ?)?"
    r"(?P<digits>[+-]?[.,]?\d[\d.,'’ ]*?(?:[eE][+-]?\d{1,2})?)"
    r"(?P<minus>-)?(?P<after> ?[^\w\s.,)](?:[A-Z]{2})?| ?[^\W\d][^\W\d ./]*(?:[ ./]{1,2}[^\W\d]+)?[2.]?)?"
)
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+|\d*\.(\d{1,2}|\d{4,})|0?\.\d+|[\d.]+[eE][+-]?\d+)")
_SPACED_THOUSANDS = re.compile(r"[+-]?\d{1,3}(['’ ]\d{3})+([.,]\d+)?")
_IN_TEXT = re.compile(
    r"(?<![\w.,/-])(\d+(?:[.,]\d+)?) ?(mcg|[mk]?g|grams?|kilos?|[mc]?l|ltr|lit(?:re|er)s?)(?![\w/-])",
    re.IGNORECASE,
)
_IN_HEADING = re.compile(r"[(\[_ ](?:in )?([^\s()\[\]_]+)[)\]]?$")


class NumberStyle(NamedTuple):
    """What a column's numbers leave open."""

    locale: str = LOCALES[0]
    unit: str = ""
    """That of a number which states none."""
    is_bare: bool = False
    """Units are dropped, since the other source states none."""


def read_number(text: str, style: NumberStyle) -> tuple[str, float] | None:
    """Its spelling, which ends in any unit or currency, and its size."""
    if text.isdigit() and text.isascii() and not style.unit:
        return text.lstrip("0") or "0", float(text)
    if not (parsed := parse_number(text, style.locale)):
        return None
    bound, value, unit = parsed
    unit = "" if style.is_bare else unit or style.unit
    if unit in UNITS:
        unit, size = UNITS[unit]
        value = Decimal(f"{float(value) * size:.{DIGITS if size % 1 else 15}g}") if size != 1 else value
    return f"{bound}{_spelt(value)}{unit}", float(value)


def parse_number(text: str, locale: str) -> tuple[str, Decimal, str] | None:
    """Any sign such as <, the number, and its unit or its currency's code. Brackets make it negative."""
    is_bracketed = text[:1] == "(" and text[-1:] == ")"
    if not (found := _AMOUNT.fullmatch((text[1:-1] if is_bracketed else text).replace("−", "-"))):
        return None
    written = found["after"] or found["before"] or ""
    unit, digits = _unit(written.strip()), found["digits"].strip()
    # 14B is a flat, and 12 Hill Road is no length.
    is_word = written[:1].isalpha() or len(written.strip()) > 3
    if found["after"] and is_word and not (is_currency(unit) or unit in UNITS or "/" in unit):
        return None
    if written[:3].isalpha() and found["before"] and not is_currency(unit):
        return None
    if _SPACED_THOUSANDS.fullmatch(digits):
        digits, locale = re.sub("['’ ]", "", digits).replace(",", "."), "en"
    try:
        value = (
            Decimal(digits) if _PLAIN_NUMBER.fullmatch(digits) else parse_decimal(digits, locale, strict=True)
        )
    except (ValueError, ArithmeticError):
        return None
    is_negative = is_bracketed or found["minus"] or found["sign"] == "-"
    bound = (found["bound"] or "").strip().replace("<=", "≤").replace(">=", "≥")
    return bound, -value if is_negative else value, unit


def number_styles(sample: Sequence[str], heading: str) -> list[NumberStyle]:
    """The ways to read a column that its own values allow, the likeliest first."""
    if all(map(str.isdigit, sample)):
        locales, units = [LOCALES[0]], Counter[str]()
    else:
        parsed = {locale: [parse_number(text, locale) for text in sample] for locale in LOCALES}
        most = max(sum(map(bool, numbers)) for numbers in parsed.values())
        readings = {
            tuple(parsed[locale]): locale
            for locale in LOCALES[::-1]
            if sum(map(bool, parsed[locale])) == most
        }
        locales = sorted(readings.values(), key=LOCALES.index)
        units = Counter(number[2] for number in parsed[locales[0]] if number and number[2])
    unit = unit_in(heading) or (next(iter(units)) if len(units) == 1 else "")
    styles = [NumberStyle(locale, unit) for locale in locales]
    return styles + [NumberStyle(locale, is_bare=True) for locale in locales if unit or units]


def unit_in(heading: str) -> str:
    """The unit or the currency of a heading such as `weight_kg` or `Price (€)`."""
    found = _IN_HEADING.search(heading)
    unit = _unit(found[1]) if found else ""
    is_plain = len(unit) > 1 or heading.endswith((")", "]")) or unit in ("g", "l")
    return (
        unit if is_plain and (is_currency(unit) or unit in UNITS) and unit not in ("in", "min", "day") else ""
    )


def is_currency(unit: str) -> bool:
    return unit.isupper() and unit in _currencies().values()


def with_plain_quantities(text: str) -> str:
    """Metric weights and volumes in a name, in grams and millilitres: `2 L` becomes `2000 ml`."""

    def converted(found: re.Match[str]) -> str:
        parsed = parse_number(found[1], "en") or parse_number(found[1], "de")
        if not parsed or (found[2] == "G" and float(parsed[1]) < 10):  # 4G is a network.
            return found[0]
        unit, size = UNITS[found[2].lower()]
        return f"{_spelt(Decimal(f'{float(parsed[1]) * size:.{DIGITS}g}'))} {unit}"

    return _IN_TEXT.sub(converted, text)


def _spelt(value: Decimal) -> str:
    spelling = f"{value:f}"
    return spelling.rstrip("0").rstrip(".") if "." in spelling else spelling


@cache
def _unit(written: str) -> str:
    plain = re.sub(r"[ .]", "", written.lower())
    if not written or plain in UNITS:
        return plain
    return _currencies().get(written) or _currencies().get(written.upper()) or plain


@cache
def _currencies() -> dict[str, str]:
    """Their codes, by code and by symbol."""
    symbols = {symbol: code for code, symbol in Locale("en").currency_symbols.items()}
    return symbols | _LOCAL_SYMBOLS | {code: code for code in list_currencies()}
