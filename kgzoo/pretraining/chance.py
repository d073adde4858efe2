"""Random choices, words and slips, from which tasks are invented."""

import math
import random
import string
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache, cached_property
from typing import TypeVar

from faker import Faker

T = TypeVar("T")
LOCALES = (
    ("en_US",) * 4 + ("en_GB",) * 2 + ("de_DE", "fr_FR", "es_ES", "it_IT", "pl_PL", "nl_NL", "pt_BR", "ru_RU")
)
POOL = 2_500
"""Draws from one of Faker's lists."""
_ONSETS = [*"bcdfghklmnprstvwz", "br", "ch", "cl", "dr", "gr", "sh", "st", "th", "tr"]
_VOWELS = [*"aaeeiioou", "ai", "ea", "ou"]
_CODAS = ["", "", "", "", *"lnrsdkmt", "ng", "rt", "ck"]
_MISREAD = dict(zip("ilounecs0158", "lionuce5o7s3", strict=True))


@cache
def faked(locale: str, provider: str) -> list[str]:
    """Such as `last_name`. The common values come first."""
    faker = Faker(locale)
    faker.seed_instance(0)
    return list(dict.fromkeys(getattr(faker, provider)() for _ in range(POOL)))


class Chance(random.Random):
    """Every draw for one task. In a quarter of the tasks, even the names are invented."""

    @cached_property
    def locale(self) -> str | None:
        return None if self.happens(0.25) else self.choice(LOCALES)

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, least: float, most: float) -> float:
        return math.exp(self.uniform(math.log(least), math.log(most)))

    def count(self, least: float, most: float) -> int:
        return round(self.log_uniform(least, most))

    def rate(self, most: float, never: float = 0.3) -> float:
        """How often something is to happen in a task. In the share `never` of the tasks it does not."""
        return 0 if self.happens(never) else self.uniform(0, most)

    def zipf(self, items: Sequence[T]) -> T:
        """An item is about as likely as one over its rank."""
        return items[int(3 * (1 + len(items) / 3) ** self.random()) - 3]

    def other(self, items: Sequence[T], item: T) -> T:
        return self.choice([candidate for candidate in items if candidate != item] or items)

    def word(self, syllables: int = 0) -> str:
        count = syllables or self.choice((2, 2, 3))
        start = "".join(self.choice(_ONSETS) + self.choice(_VOWELS) for _ in range(count))
        return start + self.choice(_CODAS)

    def names(self, provider: str, count: int) -> list[str]:
        """Those of the task's locale, and invented ones if it has too few."""
        real = faked(self.locale, provider)[:count] if self.locale else []
        return real + [self.word().title() for _ in range(count - len(real))]

    def vocabulary(self, count: int) -> list[str]:
        real = self.sample(faked("en_US", "word"), min(count // 2, 600))
        return self.sample(real + [self.word() for _ in range(count - len(real))], count)

    def digits(self, count: int) -> str:
        return str(self.randrange(10 ** (count - 1), 10**count))

    def letters(self, count: int) -> str:
        return "".join(self.choices(string.ascii_uppercase, k=count))

    def day(self, first_year: int, years: float) -> date:
        return date(first_year, 1, 1) + timedelta(self.randrange(round(365 * years)))

    def mistyped(self, text: str) -> str:
        """With one slip of the keyboard or of a scanner."""
        places = [place for place, letter in enumerate(text) if letter.isalnum()]
        if len(places) < 2:
            return text
        place = self.choice(places)
        before, letter, after = text[:place], text[place], text[place + 1 :]
        like = self.choice(string.digits) if letter.isdigit() else self.choice(string.ascii_lowercase)
        if letter.isdigit() and self.happens(0.8):
            return before + like + after
        slips = ("", like, letter + like, 2 * letter, _MISREAD.get(letter, like), f"{letter} ")
        return (
            before + after[:1] + letter + after[1:]
            if self.happens(0.2)
            else before + self.choice(slips) + after
        )

    def thinned(self, words: Sequence[str], share: float) -> list[str]:
        """Less that share of them, but never none."""
        return [word for word in words if not self.happens(share)] or list(words[:1])
