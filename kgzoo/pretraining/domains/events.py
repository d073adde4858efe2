"""Payments and appointments, which recur."""

from datetime import date, datetime, timedelta
from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Domain, Row


class Payments(Domain):
    """The other side books a payment some days later, under its own words, and perhaps less a fee."""

    headings: ClassVar = {
        "day": "date booked value_date",
        "payee": "payee memo description",
        "amount": "amount total",
        "ref": "ref",
    }
    main = ("day", "payee", "amount")
    recoded = ("ref",)
    most_dirt = 0.05

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        families, kinds = (
            chance.names("last_name", chance.count(3 + size / 15, 10 + 2 * size)),
            chance.vocabulary(12),
        )
        self.payees = [
            f"{name} {chance.choice((chance.choice(kinds), chance.letters(1)))}" for name in families
        ]
        self.codes, self.years = [chance.letters(3) for _ in range(4)], chance.log_uniform(0.1, 2)
        self.lag, self.fees = chance.choice((0, 2, 4, 10, 20)), chance.rate(0.8, never=0.5)
        self.round_sums, self.cut = chance.rate(0.6), chance.choice((6, 9, 12, 40, 40))

    def new(self) -> Row:
        chance, amount = self.chance, self.chance.lognormvariate(4, 1.3)
        return {
            "day": str(chance.day(2022, self.years)),
            "payee": chance.zipf(self.payees),
            "amount": f"{round(amount, -1) + 10 if chance.happens(self.round_sums) else amount:.2f}",
            "ref": f"INV{self.chance.digits(6)}",
        }

    def relative(self, row: Row) -> Row:
        later = date.fromisoformat(row["day"]) + timedelta(self.chance.choice((7, 14, 30, 30, 31, 61)))
        return row | {"day": str(later), "ref": self.new()["ref"]}

    def written(self, row: Row, source: int) -> Row:
        chance, amount = self.chance, float(row["amount"])
        words = [row["payee"].upper()[: self.cut if source else 40]]
        if self.habit("coded", source) < 0.6:
            words.insert(chance.randrange(2), chance.choice(self.codes))
        if source and chance.happens(self.fees):
            amount *= 1 - chance.log_uniform(1e-4, 0.03)
        day = date.fromisoformat(row["day"]) + timedelta(
            chance.randint(self.lag // 4, self.lag) if source else 0
        )
        return row | {"day": str(day), "payee": " ".join(words), "amount": f"{amount:.2f}"}


class Appointments(Domain):
    headings: ClassVar = {
        "title": "title subject event",
        "room": "room location",
        "start": "start time",
        "host": "organiser host",
    }
    main = ("title", "start")
    volatile = (("room",),)
    recoded = ("room",)
    most_dirt = 0.15

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.words, self.rooms = (
            chance.vocabulary(chance.count(8, 200)),
            chance.vocabulary(chance.count(2, 20)),
        )
        self.hosts, self.years = chance.names("name", chance.count(3, 100)), chance.log_uniform(0.05, 1)
        self.drift = chance.choice((0, 0, 0, 5))

    def new(self) -> Row:
        chance = self.chance
        return {
            "title": f"{chance.zipf(self.words)} {chance.zipf(self.words)}",
            "room": chance.zipf(self.rooms),
            "start": f"{chance.day(2024, self.years)}T"
            f"{chance.randint(8, 18):02}:{chance.choice(('00', '30'))}:00",
            "host": chance.zipf(self.hosts),
        }

    def relative(self, row: Row) -> Row:
        return row | {"start": self._shifted(row, 60 * self.chance.choice((1, 2, 3, 5, 24, 168, 168)))}

    def written(self, row: Row, source: int) -> Row:
        return row | {"start": self._shifted(row, self.chance.randint(-self.drift, self.drift))}

    def _shifted(self, row: Row, minutes: int) -> str:
        return (datetime.fromisoformat(row["start"]) + timedelta(minutes=minutes)).isoformat()
