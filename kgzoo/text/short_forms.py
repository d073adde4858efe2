"""Short forms and their long ones: nicknames, initials, acronyms, street words and legal forms."""

import re
from collections.abc import Sequence
from functools import cache

from nicknames import NickNamer

from kgzoo.text.words import plain_words


def _by_long_form(table: str) -> dict[str, str]:
    """From entries of a short form and its long ones, between commas."""
    entries = (entry.split() for entry in table.split(","))
    return {form: forms[0] for forms in entries for form in forms}


STREET_TYPES = _by_long_form(
    "st street str strasse, rd road, ave avenue av avenida avda, blvd boulevard bd boul, dr drive, "
    "ln lane, ct court, "
    "pl place platz plaza, sq square, ter terrace terr, cres crescent, cl close, pkwy parkway pky, "
    "hwy highway, "
    "cir circle, cct circuit, gdns gardens, way, rue, calle, via viale, rua, ul ulica, weg, gasse, allee, "
    "laan, straat"
)
_ADDRESS_WORDS = STREET_TYPES | _by_long_form(
    "n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest, st saint, "
    "mt mount, "
    "1 first, 2 second, 3 third, 4 fourth, 5 fifth, 6 sixth, 7 seventh, 8 eighth, 9 ninth, 10 tenth"
)
LEGAL_FORMS = _by_long_form(
    "ltd limited, inc incorporated, corp corporation, co company cie, llc, llp, plc, pty proprietary, "
    "ag aktiengesellschaft actiengesellschaft, gmbh, kg kommanditgesellschaft, sa, sarl, spa, srl, bv, "
    "nv, ab, oy"
)
_ORGANISATION_WORDS = LEGAL_FORMS | _by_long_form(
    "intl international, assn association assoc, bros brothers, dept department, univ university, "
    "mfg manufacturing"
)
_LEGAL_PHRASES = {
    "limited liability company": "llc",
    "limited liability partnership": "llp",
    "public limited company": "plc",
    "gesellschaft mit beschrankter haftung": "gmbh",
    "aktien gesellschaft": "ag",
    "actien gesellschaft": "ag",
    "akt ges": "ag",
    "societe anonyme": "sa",
    "sociedad anonima": "sa",
    "naamloze vennootschap": "nv",
    "besloten vennootschap": "bv",
} | {" ".join(form): form for form in ("llc", "llp", "plc", "gmbh", "ag", "sarl", "sa", "bv", "nv")}
_LEGAL_PHRASE = re.compile(rf"\b({'|'.join(_LEGAL_PHRASES)})\b")
SUFFIXES = _by_long_form("jr junior jnr, sr senior snr, 2 2nd, 3 3rd, 4 4th")
_SUFFIX = re.compile(r"(?<=\w),? (jn?r|sn?r|junior|senior|ii|iii|iv|2nd|3rd|4th)\.?(?=$|,)", re.IGNORECASE)
_SMALL_WORDS = frozenset(
    ["of", "the", "and", "for", "in", "on", "de", "la", "du", "des", "der", "fur", "und", "y"]
)
SHORTEST_ACRONYM = 3
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_JOINED_STREET = re.compile(r"(\w{3,})(?:strasse|str)")
_FLAT = re.compile(
    r"(?:\b(?:flat|apt|apartment|unit|suite|ste|room|app?t)\b\.? ?#?|#) ?(\d+ ?[a-z]?|[a-z]\d*)\b",
    re.IGNORECASE,
)
_NUMBER = r"\d{1,5}(?:[-/]\d+)?(?: ?[a-z](?=,|$)|[a-z])?"
_HOUSE = re.compile(rf"^\W*({_NUMBER})(?![\w.])|^[^\d,]+,? ({_NUMBER})(?=,|$)", re.IGNORECASE)


def address_words(text: str) -> list[str]:
    """With street words, directions and ordinals in their short forms."""
    found = []
    for word in plain_words(text):
        if joined := _JOINED_STREET.fullmatch(word):
            found += [joined[1], "st"]
        else:
            found.append(
                ordinal[1] if (ordinal := _ORDINAL.fullmatch(word)) else _ADDRESS_WORDS.get(word, word)
            )
    return found


def split_address(text: str) -> tuple[str, str, str]:
    """The house number, the flat, and the rest."""
    house = flat = ""
    if found := _FLAT.search(text):
        flat, text = found[1], f"{text[: found.start()]} {text[found.end() :]}".strip(" ,")
    if found := _HOUSE.match(text):
        group = found.lastindex or 0
        house, text = found[group], f"{text[: found.start(group)]} {text[found.end(group) :]}"
    return house, flat, text.strip(" ,")


def organisation_words(text: str) -> list[str]:
    """With legal forms and other usual words in their short forms, and without "and"."""
    joined = _LEGAL_PHRASE.sub(lambda phrase: _LEGAL_PHRASES[phrase[0]], " ".join(plain_words(text)))
    return [_ORGANISATION_WORDS.get(word, word) for word in joined.split() if word != "and"]


def split_suffix(name: str) -> tuple[str, str]:
    """A person's name without a suffix such as Jr., and that suffix in its short form."""
    if not (found := _SUFFIX.search(name)):
        return name, ""
    return name[: found.start()] + name[found.end() :], SUFFIXES[plain_words(found[1])[0]]


def acronym(name_words: Sequence[str]) -> str:
    """It is empty for a name that is too short to have one."""
    letters = "".join(word[0] for word in name_words if word not in _SMALL_WORDS and word not in LEGAL_FORMS)
    return letters if len(letters) >= SHORTEST_ACRONYM and letters.isalpha() else ""


def is_short_for(short: str, long: str) -> bool:
    """Whether one word is the other's initial or a nickname of it."""
    return (len(short) == 1 and short.isalpha() and long.startswith(short)) or short in nicknames().get(
        long, ()
    )


def names_agree(ours: str, theirs: str) -> bool:
    """Whether two spellings of people's names differ only in short forms, and in the order of their words."""
    left, right = set(ours.split()), set(theirs.split())
    left, right = left - right, right - left
    return len(left) == len(right) and all(
        any(is_short_for(a, b) or is_short_for(b, a) for b in others)
        for some, others in ((left, right), (right, left))
        for a in some
    )


def organisations_agree(ours: str, theirs: str) -> bool:
    """Whether two spellings are equal but for a legal form that one omits, or one is the other's acronym."""
    left, right = ours.split(), theirs.split()
    bare_left, bare_right = ([word for word in name if word not in LEGAL_FORMS] for name in (left, right))
    if bare_left == bare_right:
        return left in (right, bare_left) or right == bare_right
    return "".join(bare_left) == acronym(right) != "" or "".join(bare_right) == acronym(left) != ""


@cache
def nicknames() -> dict[str, set[str]]:
    """By given name. They are English."""
    return dict(NickNamer().nickname_lookup)
