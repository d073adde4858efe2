"""Text of any script in Latin letters, and by its sound."""

import re
from collections.abc import Iterator
from functools import lru_cache

import regex
from anyascii import anyascii

from kgzoo.text.words import plain_words

_FOREIGN_RUN = regex.compile(r"[\p{L}--\p{Latin}][[\p{L}--\p{Latin}]\p{M}]*", regex.VERSION1)
_SILENT_KANA = str.maketrans("", "", "ッっー")
"""They lengthen a sound, and the library would spell them out."""
_GLOTTAL_STOP = re.compile("['`]")
"""The library's marks for it would cut a word in two."""
_UNSOUNDED = re.compile(r"\bال|\B[وו]")
"""Arabic's article, and the letter that within an Arabic or a Hebrew word is mostly a vowel."""
_LIKE_SOUNDS = {
    "b": "ph|[bfpvw]",
    "s": "t?sc?h|t?ch(?![lr])|d?zh|t[sz]|c(?=[eiy])|[jsz]",
    "ks": "x",
    "k": "[cgkq]",
    "t": "[dt]",
    "r": "[lr]",
    "": "[aehiouy]",
}
"""Letters that transcriptions mix up. Many scripts leave the vowels out, or add their own."""
_SOUND = re.compile("|".join(f"({letters})" for letters in _LIKE_SOUNDS.values()))
_SOUNDS = ("", *_LIKE_SOUNDS)
_DOUBLED = re.compile(r"([a-z])\1+")


def has_foreign_letters(text: str) -> bool:
    return not text.isascii() and bool(_FOREIGN_RUN.search(text))


def romanised(text: str) -> str:
    """Letters of other scripts in Latin ones. All else stays."""
    return _FOREIGN_RUN.sub(lambda run: _GLOTTAL_STOP.sub("", anyascii(run[0].translate(_SILENT_KANA))), text)


@lru_cache(maxsize=2**16)
def skeleton(word: str) -> str:
    """A lower-case Latin word's consonants, like ones as one: both Moscow and Moskva give `mskb`."""
    return _DOUBLED.sub(r"\1", _SOUND.sub(lambda found: _SOUNDS[found.lastindex or 0], word))


def sound_terms(name: str) -> Iterator[str]:
    """The 2- and 3-grams of each word's skeleton, with its ends marked."""
    for word in plain_words(romanised(_UNSOUNDED.sub("", name))):
        marked = f" {skeleton(word)} "
        yield from (marked[i : i + n] for n in (2, 3) for i in range(len(marked) - n + 1))
