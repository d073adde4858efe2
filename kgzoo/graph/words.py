"""Cutting text into words."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")

_ACCENT = re.compile(r"[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """Lower-case words without accents."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def composed(text: str) -> str:
    """The one spelling of text whose accents may be composed or decomposed."""
    return unicodedata.normalize("NFC", text)
