"""Addresses along streets, and settlements with coordinates."""

import re
from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Domain, Row, joined

STREET_WORDS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Court": "Ct"}
DIRECTIONS = {"North": "N", "South": "S", "East": "E", "West": "W"}
ADDRESS = ("house", "flat", "street", "town", "postcode", "region")


class Addresses(Domain):
    headings: ClassVar = {
        "house": "house_number street_number no",
        "flat": "flat unit",
        "street": "street address address_1",
        "town": "town city place",
        "postcode": "postcode zip postal_code",
        "region": "state region county",
    }
    main = ("house", "flat", "street")
    most_dirt = 0.15

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.towns = chance.names("city", chance.count(1, 3 + size))
        self.streets = chance.names("last_name", chance.count(3 + size / 30, 20 + 2 * size))
        self.regions = [chance.letters(2) for _ in range(chance.count(1, 20))]
        self.highest, self.flats = chance.choice((60, 250, 9000)), chance.rate(0.5, never=0.5)
        self.has_directions, self.postcodes = chance.happens(0.4), dict[tuple[str, str], str]()
        self.other_streets = chance.choice((0, 0.3, 1) if self.has_directions else (0, 0, 0.2))
        self.is_by_street, self.has_letters = chance.happens(0.5), chance.happens(0.4)

    def new(self) -> Row:
        chance = self.chance
        town, name = chance.zipf(self.towns), chance.zipf(self.streets)
        direction = f"{chance.choice(list(DIRECTIONS))} " if self.has_directions else ""
        street = f"{direction}{name} {chance.zipf(list(STREET_WORDS))}"
        lettered = f"{chance.letters(2)}{chance.randrange(30)} {chance.digits(1)}{chance.letters(2)}"
        postcode = lettered if self.has_letters else chance.digits(5)
        return {
            "house": str(chance.randint(1, self.highest)),
            "flat": self._flat() if chance.happens(self.flats) else "",
            "street": street,
            "town": town,
            "postcode": self.postcodes.setdefault((town, street if self.is_by_street else ""), postcode),
            "region": self.regions[sum(map(ord, town)) % len(self.regions)],
        }

    def relative(self, row: Row) -> Row:
        if row["flat"] and self.chance.happens(0.7):
            next_door = row["flat"].rstrip("ABCD") + self.chance.choice("ABCD")
            return row | {"flat": next_door if self.chance.happens(0.5) else self._flat()}
        if self.chance.happens(self.other_streets):
            words = row["street"].split()
            place, others = (0, DIRECTIONS) if words[0] in DIRECTIONS else (-1, STREET_WORDS)
            words[place] = self.chance.other(list(others), words[place])
            return row | {"street": " ".join(words)}
        near = abs(int(row["house"]) + self.chance.choice((-2, -1, 1, 2, 4, 10)))
        return row | {"house": str(near) if self.chance.happens(0.5) else self.new()["house"]}

    def written(self, row: Row, source: int) -> Row:
        words = row["street"].split()
        if self.habit("short streets", source) < 0.4 or self.varies():
            words = [(STREET_WORDS | DIRECTIONS).get(word, word) for word in words]
        if self.varies(0.5 * self.habit("bare streets", source)):
            words = words[:-1]
        return row | {"street": " ".join(words), "flat": "" if self.varies(0.1) else row["flat"]}

    def laid_out(self, row: Row, source: int) -> Row:
        if self.habit("house apart", source) < 0.15 or "street" not in row:
            return row
        row = row | ({"flat": re.sub(r"(.+)", r"Flat \1,", row["flat"])} if "flat" in row else {})
        is_last = self.habit("house last", 0) < 0.2
        row = joined(row, ("flat", "street", "house") if is_last else ("flat", "house", "street"), "street")
        return (
            joined(row, ("street", "town"), "street", ", ")
            if self.habit("town joined", source) < 0.2
            else row
        )

    def _flat(self) -> str:
        return f"{self.chance.randint(1, 20)}{self.chance.choice(('', '', 'A', 'B', 'C'))}"


class Settlements(Domain):
    headings: ClassVar = {
        "name": "name label place",
        "latitude": "lat latitude",
        "longitude": "lon longitude lng",
        "country": "country region",
        "population": "population size",
    }
    main = ("name",)
    recoded = ("country",)
    most_dirt = 0.1

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.countries = chance.names("country", chance.count(2, 80))
        self.spread, self.error = chance.log_uniform(0.5, 60), chance.log_uniform(1e-4, 0.05)

    def new(self) -> Row:
        chance = self.chance
        name = " ".join(chance.word().title() for _ in range(chance.choice((1, 1, 1, 2))))
        return {
            "name": name,
            "latitude": str(20 + chance.uniform(-1, 1) * self.spread),
            "longitude": str(20 + chance.uniform(-2, 2) * self.spread),
            "country": chance.zipf(self.countries),
            "population": str(chance.count(200, 2e6)),
        }

    def relative(self, row: Row) -> Row:
        prefix = self.chance.choice(("", "", "New ", "San ", "Upper ", "Port "))
        return self.new() | {"name": prefix + row["name"]}

    def written(self, row: Row, source: int) -> Row:
        chance, places = self.chance, 2 + int(5 * self.habit("decimals", source))
        name = (
            f"{row['name']} ({row['country']})"
            if self.varies(2 * self.habit("qualified", source))
            else row["name"]
        )
        error = self.error * self.varies(2)
        return row | {
            "name": chance.word().title() if self.varies(0.05) else name,
            "population": str(round(int(row["population"]) * chance.gauss(1, 0.1 * self.varies(2)))),
            **{
                axis: f"{chance.gauss(float(row[axis]), error):.{places}f}"
                for axis in ("latitude", "longitude")
            },
        }
