"""What the evidence is about, in words for a person. The points of one topic's features are added up."""

from typing import NamedTuple


class Topic(NamedTuple):
    """A clause for when its points speak for a pair, and one for when they speak against it."""

    pro: str
    con: str


BACKGROUND = Topic("", "")
"""What holds for any pair, and so is not shown."""
NAMES = Topic("the names are alike", "the names differ")
SOUNDS = Topic("the names sound alike", "the names sound different")
WORDS = Topic("words of the names translate each other", "no word of the names is a known translation")
MEANING = Topic("the names mean the same", "the names mean different things")
DESCRIPTIONS = Topic("their descriptions mean the same", "their descriptions mean different things")
CODES = Topic("the names share a code", "the names have different numbers or codes")
TELLING_WORDS = Topic("the names agree in the telling words", "the names differ in a telling word")
VALUES = Topic("their values share words", "their values have little in common")
KEYS = Topic("a rare value is equal", "no rare value is equal")
NUMBERS = Topic("their numbers agree", "each has numbers that the other lacks")
GAPS = Topic("they state the same things", "one states something that the other leaves out")
SURROUNDINGS = Topic("their surroundings match", "their surroundings do not match")
SIZES = Topic("they have about as many neighbours", "one has more neighbours than the other")
TIMES = Topic("their edges have the same times", "their edges have other times")
KINDS = Topic("they are the same kind of thing", "they are different kinds of thing")
MODEL = Topic("the trained model finds them alike", "the trained model finds them unlike")
RIVALS = Topic("no rival comes close", "there are look-alikes")


def of_field(title: str, is_equal: bool) -> Topic:
    return Topic(f"“{title}” is {'the same' if is_equal else 'similar'}", f"“{title}” differs")
