"""Values that say nothing."""

import re
from collections.abc import Sequence
from itertools import compress, count

from kgzoo.text.words import words

_PHRASES = re.compile(
    r"n a|n k|n d|k a|nan|nat|null|nil|none|tb[acd]|blank|empty|missing|undefined|unspecified|unk|unkn|"
    r"unknown|"
    r"withheld|redacted|anonymous|x{3,}|(john|jane) doe|unknown \w+|"
    r"no (data|value|name|e ?mail|phone|address|number|info|information)( \w+)?|"
    r"not (applicable|available|given|known|listed|provided|recorded|set|specified|stated)|"
    r"unbekannt|keine angabe|inconnue?|non renseigne|desconocid[oa]|sin datos|sconosciut[oa]|desconhecid[oa]|"
    r"onbekend|brak( danych)?|nieznan[ya]|неизвестно|нет данных|不明|未知"
)
_NAMES = frozenset(["Nan", "Nat", "Nil", "Null", "Blank", "Brak", "K. A.", "N. D.", "N. K."])
"""People are called so."""
_LONGEST = 40
_FIRST_LETTERS = re.compile(
    r"\W|n|k\W|tb|bl|em|mi|un|wi|re|an|x|j\w+ d|ke|in|de|si|sc|on|br|du|te", re.IGNORECASE
)
"""How any of those starts, which rules out most values at once."""
_ERROR = re.compile(r"#(N/A|NULL!|VALUE!|REF!|DIV/0!|NAME\?|NUM!)|\\N|[-–—?._*/ ]{2,}|[-–—?.]")
_NO_ADDRESS = re.compile(
    r"(no[-_.]?(e?mail|ne|reply|body)?|n/?a|null|unknown|dummy|x+)@.*|test@test\..*", re.IGNORECASE
)
_FILLER_DIGITS = re.compile(r"0{5,}|(\d)\1{6,}|0?1234567(89?0?)?")
_FILLER_DATES = re.compile(r"(0000-00-00|0001-01-01|1753-01-01|1899-12-3[01]|9999-\d\d-\d\d)([ T].*)?")
_MAY_SAY_NOTHING = re.compile(
    rf"{_FIRST_LETTERS.pattern}|0|1753|1899|1\W*2\W*3|(\d)\W*\1\W*\1|[^\x00-\x7f]|.{{1,2}}[^\x00-\x7f]",
    re.IGNORECASE,
)
"""How any value starts that `says_nothing`. A column's other values need no further look."""
DEFAULT_DATES = ("19000101", "19700101", "18000101", "19010101")
"""Programs fill these in. They are real dates too, so they say nothing only where they recur."""


def says_nothing(text: str) -> bool:
    """Whether it is one of the ways to write that a value is missing."""
    if len(text) > _LONGEST or text in _NAMES:
        return False
    if text[:1].isdigit() or text[:1] in "(+":
        digits = re.sub(r"[-() .+]", "", text)
        if _FILLER_DATES.fullmatch(text) or ("." not in text and _FILLER_DIGITS.fullmatch(digits)):
            return True
        if text[:1] != "(":
            return False
    elif text.isascii() and not _FIRST_LETTERS.match(text):
        return False
    return bool(
        _ERROR.fullmatch(text) or _NO_ADDRESS.fullmatch(text) or _PHRASES.fullmatch(" ".join(words(text)))
    )


def empty_marks(texts: Sequence[str]) -> list[bool]:
    """Whether each of a column's distinct texts says nothing. Among short codes, `NA` is Namibia."""
    marks = [False] * len(texts)
    for place in compress(count(), map(_MAY_SAY_NOTHING.match, texts)):
        marks[place] = says_nothing(texts[place])
        if texts[place] == "NA":
            marks[place] = sum(len(text) == 2 and text.isupper() for text in texts) < 2
    return marks
