"""Cutting text into words."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

import regex
from anyascii import anyascii

_ASCII_WORD = re.compile(r"[a-z\d]+(?:(?<=[a-z])(?:\+\+|#)(?![a-z\d]))?")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:(?<=[a-z])(?:\+\+|#)(?![\p{L}\p{N}]))?")
"""A vowel sign belongs to its word, and so do the signs that end C++ and C#."""
_OPTIONAL_MARK = regex.compile(r"[\u0300-\u036f\u00ad\u200c\u200d]|(?<=[\p{Hebrew}\p{Arabic}])\p{Mn}+")
"""Accents, invisible joiners, and the vowel points that Hebrew and Arabic mostly leave out."""
_SPECIAL_LATIN = regex.compile(r"[\p{Latin}--\p{ASCII}]", regex.VERSION1)
"""Letters such as ø, ł and æ, which Unicode does not take apart."""
_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ARABIC = {"x" * (number // 10) + _ONES[number % 10]: str(number) for number in range(1, 40)}
"""By Roman numeral. Higher ones need letters that spell words, such as "mix", "cd" and "li"."""


def words(text: str) -> list[str]:
    """Lower-case words without accents."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    plain = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFKD", text).casefold())
    plain = _SPECIAL_LATIN.sub(lambda letter: anyascii(letter[0]).lower(), plain)
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def has_words(text: str) -> bool:
    return (text[:1].isalnum() and text[:1].isascii()) or bool(words(text))


def plain_words(text: str) -> list[str]:
    """The words, with Roman numerals as digits."""
    found = words(text)
    return found if _ARABIC.keys().isdisjoint(found) else [_ARABIC.get(word, word) for word in found]


composed: Callable[[str], str] = partial(unicodedata.normalize, "NFC")
"""The one spelling of text whose accents may be composed or decomposed."""


def heading_words(heading: str) -> list[str]:
    """`customerID` and `customer_id` both give customer and id."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
