"""Finding each column's role: from its values first, its heading second, and its neighbours last."""

import importlib
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from kgzoo.text import roles, short_forms, typed_values
from kgzoo.text.quantities import is_currency, parse_number
from kgzoo.text.typed_values import MOST, Style, read_column
from kgzoo.text.words import plain_words, words

MANY = 0.5
"""A share of a column's cells that decides its role, where word lists cannot know them all."""
SOME = 0.3
PROSE_WORDS = 12
"""A column whose usual cell is longer is prose."""
MOST_CATEGORIES = 40
NAME_LOCALES = "en_US en_GB en_IN de_DE fr_FR es_ES it_IT pt_BR nl_NL pl_PL sv_SE cs_CZ tr_TR ru_RU"
GENERATION = 25
"""In years. People's dates that spread more widely are of their births."""
_EMAIL = re.compile(r"(mailto:)?[^@\s]+@[^@\s]+\.\w+.*")
_YEAR = re.compile(r"\W*(1[5-9]|20)\d\d\W*")
_MONTH = re.compile(
    r"(jan|febr?)(uary)?\b|(mar|march|apr|april|may|june?|july?|aug|august|sept?|oct|nov|dec|\w+[mo]ber)\b"
)
_URL = re.compile(r"(https?://|www\.)\S+")
_PHONE = re.compile(
    r"(\+|00)[\d ()./-]{8,}|\(?0\d[\d ()/-]{7,}|(1[ -])?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|\d{3}[ -]\d{4}"
)
_POSTCODE = re.compile(
    r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}|\d\d-\d{3}|\d{5}-\d{3,4}",
    re.IGNORECASE,
)
_ORGANISATION_WORD = re.compile(
    r"\w*(gesellschaft|fabrik|werke?|bank|verein)|university|institute|college|school|academy|foundation|society|"
    r"association|council|agency|ministry|department|commission|authority|hospital|museum|centre|center|group|"
    r"holdings?|services|industries|systems|software|press|publishers|publishing|club"
)
_PLACE_WORD = re.compile(
    r"north|south|east|west|upper|lower|mount|port|saint|st|san|new|park|hills?|heights|beach|bay|creek|lake|"
    r"valley|city|island|\w+(ville|burgh?|bury|borough|chester|mouth|haven|wick|pool|stadt|dorf|heim|furt|town|shire|dale)"
)
_NAME_LIST = re.compile(r"\*\*|[;|]| and | & ")
_SEPARATORS = (";", "|", "**", "\n")
_TEXT_ROLES = (
    *(
        roles.GIVEN_NAME,
        roles.FAMILY_NAME,
        roles.SUFFIX,
        roles.PERSON,
        roles.ORGANISATION,
        roles.NAME,
        roles.ADDRESS,
    ),
    *(roles.PLACE, roles.CATEGORY, roles.PROSE, roles.MONTH, roles.EMAIL, roles.URL),
)


class Sample(NamedTuple):
    """Some of a column's `cells`, and how many `distinct` values there are among their `total`."""

    heading: str
    cells: list[str]
    distinct: int
    total: int
    style: Style

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in self.cells) / len(self.cells)


def guess_roles(table: Sequence[Sample]) -> list[str]:
    """The role of each column of one table. They are in the table's order."""
    named = [roles.role_in_heading(column.heading) for column in table]
    found = [
        _role(column, heading) if column.cells else heading or roles.CATEGORY
        for column, heading in zip(table, named, strict=True)
    ]
    for first in range(len(table) - 2):
        if parts := _date_parts(table[first : first + 3], named[first : first + 3]):
            found[first : first + 3] = parts
    for place, column in enumerate(table):
        if column.cells and not named[place]:
            found[place] = _by_neighbours(table, found, place)
    return found


def separator_in(column: Sample, role: str) -> str:
    """What stands between several values in its cells, if anything does."""
    if role in (roles.EMAIL, roles.PHONE):
        pattern = _EMAIL if role == roles.EMAIL else re.compile(r"(\D*\d){7}.*")
        marks = (*_SEPARATORS, ",", "/")
        cut = ((mark, cell.split(mark)) for mark in marks for cell in column.cells if mark in cell)
        return next(
            (mark for mark, parts in cut if all(pattern.fullmatch(part.strip()) for part in parts)), ""
        )
    if role in (roles.CODE, roles.CATEGORY, roles.PERSON, roles.URL, roles.PLACE):
        return next(
            (
                mark
                for mark in _SEPARATORS
                if sum(mark in cell for cell in column.cells) > len(column.cells) / 20
            ),
            "",
        )
    return ""


def _role(column: Sample, named: str) -> str:
    if column.style.kind == typed_values.DATE:
        return roles.BIRTH_DATE if named == roles.BIRTH_DATE else roles.DATE
    first_parts = column._replace(cells=[re.split(r" ?[;|,]| / ", cell)[0] for cell in column.cells])
    for role, pattern in ((roles.EMAIL, _EMAIL), (roles.URL, _URL), (roles.POSTCODE, _POSTCODE)):
        if first_parts.share(pattern.fullmatch) >= MOST:
            return role
    if named not in (roles.CODE, roles.POSTCODE, roles.AMOUNT) and first_parts.share(_is_phone) >= MOST:
        return roles.PHONE
    if column.style.kind == typed_values.NUMBER:
        return _role_of_numbers(column, named)
    if column.style.kind == typed_values.CODE:
        if column.share(_YEAR.fullmatch) >= MOST:
            return roles.YEAR
        return named if named in (roles.PHONE, roles.POSTCODE) else roles.CODE
    return _role_of_text(column, named)


def _is_phone(cell: str) -> bool:
    return bool(_PHONE.fullmatch(" ".join(cell.split()))) and not (cell.isdigit() and len(cell) < 10)


def _role_of_numbers(column: Sample, named: str) -> str:
    numbers = list(filter(None, (parse_number(cell, column.style.numbers.locale) for cell in column.cells)))
    units = [unit or column.style.numbers.unit for _, _, unit in numbers]
    if sum(map(bool, units)) > MANY * len(numbers):
        return roles.AMOUNT if any(map(is_currency, units)) else roles.QUANTITY
    if named in typed_values.KINDS and typed_values.KINDS[named] != typed_values.DATE:
        return named
    values = [abs(value) for _, value, _ in numbers] or [Decimal(0)]
    if fractions := [value for value in values if value % 1]:
        if sum(bool(100 * value % 1) for value in fractions) < len(fractions) / 2:
            return roles.AMOUNT
        return roles.COORDINATE if max(values) <= 180 else roles.NUMBER
    if sum(1500 <= value <= 2050 for value in values) > 0.9 * len(values):
        return roles.YEAR
    width, count = Counter(len(str(int(value))) for value in values).most_common(1)[0]
    if count < 0.9 * len(values) or width < 4:
        return roles.NUMBER
    return roles.POSTCODE if width <= 5 and column.distinct < 0.9 * column.total else roles.CODE


def _role_of_text(column: Sample, named: str) -> str:
    """What the values show plainly, else what the heading says, else what the values suggest."""
    length = statistics.median(len(words(cell.partition("**")[0])) for cell in column.cells)
    is_few = column.distinct <= MOST_CATEGORIES and column.total >= 4 * column.distinct
    named = named if named in _TEXT_ROLES else ""
    if column.share(_is_suffix) >= MOST:
        return roles.SUFFIX
    if length <= 2 and column.share(lambda cell: _MONTH.match(cell.lower())) >= MOST:
        return roles.MONTH
    if length <= PROSE_WORDS and column.share(_is_address) >= MANY:
        return roles.ADDRESS
    if is_few:
        return named if named not in ("", roles.NAME, roles.URL, roles.EMAIL, roles.PROSE) else roles.CATEGORY
    shares = _shares_of_names(column, length)
    likeliest = max(shares, key=shares.__getitem__)
    # Many towns are named as families are, and many given names are family names too.
    if shares[likeliest] >= MOST and not (length <= 1 and named in (roles.PLACE, *shares)):
        return likeliest
    if named not in ("", roles.NAME):
        return named
    if shares[likeliest] >= (MANY if likeliest != roles.ORGANISATION else SOME):
        return likeliest
    if named:
        return named
    if length > PROSE_WORDS or column.share(lambda cell: len(cell.split()) > 2 * PROSE_WORDS) > 0.1:
        return roles.PROSE
    if length <= 3 and column.share(lambda cell: any(map(_PLACE_WORD.fullmatch, words(cell)))) >= 0.2:
        return roles.PLACE
    return roles.CATEGORY if column.distinct < column.total / 20 else roles.NAME


def _shares_of_names(column: Sample, length: float) -> dict[str, float]:
    """By role, the share of its cells that the lists of names know."""
    if length <= 1:
        spelt, known = ["".join(words(cell)) for cell in column.cells], _names()
        shares = (sum(word in names for word in spelt) / len(spelt) for names in known)
        return dict(zip((roles.FAMILY_NAME, roles.GIVEN_NAME), list(shares)[::-1], strict=True))
    organisations = column.share(_is_organisation) if length <= PROSE_WORDS else 0
    return {roles.PERSON: column.share(is_person), roles.ORGANISATION: organisations}


def _by_neighbours(table: Sequence[Sample], found: Sequence[str], place: int) -> str:
    """The role of a column whose heading says nothing, given the others' roles."""
    column, role, earlier = table[place], found[place], found[:place]
    beside = [*earlier[-1:], *found[place + 1 : place + 2]]
    if role in (roles.NAME, roles.PLACE, roles.FAMILY_NAME):
        return _by_neighbours_of_text(table, found, place)
    if (
        role in (roles.AMOUNT, roles.NUMBER)
        and roles.COORDINATE in beside
        and found.count(roles.COORDINATE) == 1
    ):
        return roles.COORDINATE
    if role == roles.DATE and not {roles.GIVEN_NAME, roles.PERSON}.isdisjoint(found):
        days = sorted(day for day in read_column(column.cells, column.style)[2] if day > 0)
        if days and days[-1] - days[0] > 365 * GENERATION and roles.BIRTH_DATE not in found:
            return roles.BIRTH_DATE
    return role


def _by_neighbours_of_text(table: Sequence[Sample], found: Sequence[str], place: int) -> str:
    """A table's first text is most often its name. What follows describes the thing that is named."""
    column, role, earlier, later = table[place], found[place], found[:place], found[place + 1 :]
    length, is_varied = (
        statistics.median(len(words(cell)) for cell in column.cells),
        column.distinct > MOST * column.total,
    )
    is_beside_given_names = roles.GIVEN_NAME in [*earlier[-1:], *later[:1]]
    if length == 1 and is_beside_given_names and roles.FAMILY_NAME not in [*earlier, *later]:
        return roles.FAMILY_NAME
    if (
        earlier[-1:] == [roles.ADDRESS]
        and later[:1] in ([roles.PLACE], [roles.NAME])
        and column.total < table[place + 1].total
    ):
        return roles.ADDRESS  # Its second line, which fewer have than have a town.
    if length <= 2 and (roles.FAMILY_NAME in earlier or roles.ADDRESS in earlier):
        return roles.PLACE
    first_text = next((other for other in earlier if other in _TEXT_ROLES), "")
    if not first_text:
        return roles.NAME if role == roles.PLACE and is_varied else role
    if role != roles.NAME or first_text not in (roles.NAME, roles.ORGANISATION):
        return role
    if is_varied:
        return roles.PROSE if length > 3 else role
    return roles.CATEGORY if column.distinct < column.total / 4 else roles.PLACE if length <= 1 else role


def _date_parts(columns: Sequence[Sample], named: Sequence[str]) -> list[str] | None:
    """Their roles, if the three hold a year, a month and a day."""
    if sorted(named) == sorted(roles.DATE_PARTS):
        return list(named)
    if not all(column.cells and column.share(str.isdigit) > 0.9 for column in columns):
        return None
    parts = []
    for column in columns:
        numbers = sorted(int(cell) for cell in column.cells if cell.isascii() and cell.isdigit())
        low, high = numbers[len(numbers) // 20], numbers[-1 - len(numbers) // 20]
        is_year, is_small = 1500 <= low <= high <= 2100, 1 <= low <= 6
        parts.append(
            roles.YEAR
            if is_year
            else roles.MONTH
            if is_small and 9 <= high <= 12
            else roles.DAY
            if is_small and 24 <= high <= 31
            else ""
        )
    return parts if sorted(parts) == sorted(roles.DATE_PARTS) and parts[1] != roles.YEAR else None


def _is_suffix(cell: str) -> bool:
    return not cell.isdigit() and " ".join(plain_words(cell)) in short_forms.SUFFIXES


def _is_address(cell: str) -> bool:
    found = short_forms.address_words(cell)
    is_numbered = any(word[0].isdigit() for word in found)
    if is_numbered and len(found) > 2 and found[1] in "nsew":  # 7350 W Pratt
        return True
    return any(word in short_forms.STREET_TYPES for word in (found if is_numbered else found[1:][-1:]))


def is_person(cell: str) -> bool:
    """Whether it is a person's name, or a list that starts with one."""
    first = _NAME_LIST.split(cell)[0]
    name = words(first.partition(",")[0] if " " in first.partition(",")[0] else first)
    given, family = _names()
    if not 2 <= len(name) <= 4 or not all(map(str.isalpha, name)) or _is_organisation(first):
        return False
    starts = name[:2] if "," in first and " " not in first.partition(",")[0] else name[:1]
    return any(word in given or len(word) == 1 for word in starts) or (
        name[-1] in family and name[0] in ("mr", "ms", "mrs", "dr")
    )


def _is_organisation(cell: str) -> bool:
    found = short_forms.organisation_words(cell)
    return any(
        word in short_forms.LEGAL_FORMS or _ORGANISATION_WORD.fullmatch(word) for word in found[1:] or found
    )


@cache
def _names() -> tuple[frozenset[str], frozenset[str]]:
    """Given names and family names from Faker's lists."""
    given, family = set(short_forms.nicknames()), set[str]()
    for locale in NAME_LOCALES.split():
        provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
        for names, listed in ((given, provider.first_names), (family, provider.last_names)):
            names.update(listed if isinstance(listed, tuple | list | dict) else ())
    return _plain(given), _plain(family)


def _plain(names: set[str]) -> frozenset[str]:
    return frozenset(name.lower() if name.isascii() else "".join(words(name)) for name in names)
