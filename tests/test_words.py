"""How names are cut into words and compared."""

import pytest

import kgzoo
from kgzoo.text.words import plain_words, words

OTHERS = ["Quartz Lake", "Birch Hollow", "Pine Fjord"]


def links_by_name(left, right):
    """Each side maps an entity to its names. Both get a few entities that plainly match."""
    sides = [
        [(entity, "name", name) for entity, names in named.items() for name in names]
        + [(f"{prefix}{number}", "name", name) for number, name in enumerate(OTHERS)]
        for prefix, named in (("l", left), ("r", right))
    ]
    return {link[:2] for link in kgzoo.align(*sides).links if link.left in left}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("मीना कुमारी", ["मीना", "कुमारी"]),
        ("தமிழ் நாடு", ["தமிழ்", "நாடு"]),
        ("C++, C# and C", ["c++", "c#", "and", "c"]),
        ("Écrit en C++", ["ecrit", "en", "c++"]),
        ("room#12 a+b", ["room", "12", "a", "b"]),
        ("Łódź Tromsø Ærø Đakovo Straße", ["lodz", "tromso", "aero", "dakovo", "strasse"]),
        ("مُحَمَّد", ["محمد"]),
        ("hy\u00adphen snake_case", ["hyphen", "snake", "case"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected


def test_small_roman_numerals_are_numbers():
    assert plain_words("Henry VIII mix Ⅻ") == ["henry", "8", "mix", "12"]


def test_a_roman_numeral_meets_its_digits():
    left = {"l4": ["Cranial nerve IV"], "l6": ["Cranial nerve VI"]}
    right = {"r6": ["Cranial nerve 6"], "r4": ["Cranial nerve 4"]}
    assert links_by_name(left, right) == {("l4", "r4"), ("l6", "r6")}


def test_a_name_counts_however_many_come_before_it():
    names = [f"Al{first}{second}on" for first in "bcdfg" for second in "aeiou"]
    assert links_by_name({"l9": [*names, "Zurich West"]}, {"r9": ["Zurich West"]}) == {("l9", "r9")}
