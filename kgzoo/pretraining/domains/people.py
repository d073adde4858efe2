"""People, in households and with namesakes."""

from datetime import date, timedelta
from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.addresses import ADDRESS, Addresses
from kgzoo.pretraining.domains.base import Domain, Row, joined
from kgzoo.text.scripts import romanised
from kgzoo.text.short_forms import nicknames

KINSHIPS = ("spouse", "spouse", "twin", "twin", "junior", "namesake", "namesake", "neighbour")


class People(Domain):
    headings: ClassVar = {
        "given": "first_name given_name forename",
        "family": "last_name surname family_name",
        "name": "name full_name customer contact",
        "suffix": "suffix",
        "born": "dob born birth_date date_of_birth",
        "sex": "sex gender",
        **Addresses.headings,
        "phone": "phone tel mobile",
        "email": "email mail",
        "number": "ssn national_id member_code",
        "job": "occupation job",
    }
    main = ("given", "family", "born", "suffix")
    volatile = (ADDRESS, ("phone",), ("email",), ("job",), ("town",))
    recoded = ("job", "region")

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.addresses, count = Addresses(chance, size), chance.count(8, 500)
        self.given = {
            "f": chance.names("first_name_female", count),
            "m": chance.names("first_name_male", count),
        }
        self.families = chance.names("last_name", chance.count(20 + size / 3, 300 + 6 * size))
        self.pick_family = chance.choice((chance.choice, chance.zipf))
        self.jobs, self.hosts = (
            chance.names("job", chance.count(4, 200)),
            chance.vocabulary(chance.count(2, 300)),
        )
        self.kinships = chance.sample(KINSHIPS, chance.choice((1, 1, 2, len(KINSHIPS))))
        self.shared = [column for column in ("phone", "email") if chance.happens(0.5)]
        self.years, self.first_days = chance.choice((20, 70, 70, 200)), chance.rate(0.3, never=0.85)
        self.rates = {
            name: chance.rate(1, never=0.5) for name in ("nickname", "initial", "middle", "swap", "date")
        }
        self.marries = chance.rate(0.3, never=0.7)

    def new(self) -> Row:
        return self._person(self.pick_family(self.families)) | self.addresses.new()

    def relative(self, row: Row) -> Row:
        chance, kinship = self.chance, self.chance.choice(self.kinships)
        if kinship == "neighbour":
            return self.new() | self.addresses.relative({column: row[column] for column in ADDRESS})
        if kinship == "namesake":
            kept = ["given", "sex", *(["town", "region"] if chance.happens(0.2) else [])]
            namesake = self._person(row["family"], row["given"]) | self.addresses.new()
            return namesake | {column: row[column] for column in kept}
        relative = row | self._person(row["family"]) | {column: row[column] for column in self.shared}
        if kinship == "junior":
            row["suffix"] = chance.choice(("Sr.", "Sr.", ""))
            return relative | {
                "given": row["given"],
                "sex": row["sex"],
                "suffix": chance.choice(("Jr.", "Jr.", "II")),
            }
        return relative | {"born": row["born"]} if kinship == "twin" else relative

    def written(self, row: Row, source: int) -> Row:
        chance, given, family, born = (
            self.chance,
            row["given"],
            row["family"],
            date.fromisoformat(row["born"]),
        )
        if self.varies(self.rates["nickname"]):
            given = chance.choice(sorted(nicknames().get(given.lower(), [given[:4]]))).title()
        if self.varies(self.rates["initial"] / 2):
            given = given[0]
        if self.varies(self.rates["middle"] / 2):
            forms = (f"{given} {row['middle']}", f"{given} {row['middle'][0]}.", row["middle"], "Dr")
            given = chance.choices(forms, (4, 4, 1, 1))[0]
        if self.varies(self.marries):
            family = chance.choice((f"{family}-{row['maiden']}", row["maiden"]))
        if self.varies(self.rates["swap"] / 4):
            given, family = family, given
        if self.varies(self.rates["date"] / 2):
            shifts = (1, -1, 10, 30, -31, 365, -365, 3652, 1 - born.timetuple().tm_yday)
            born += timedelta(chance.choice(shifts))
        return self.addresses.written(row, source) | {"given": given, "family": family, "born": str(born)}

    def laid_out(self, row: Row, source: int) -> Row:
        row = self.addresses.laid_out(row, source)
        if self.habit("year alone", 0) < 0.05 and "born" in row:
            row = row | {"born": row["born"][:4]}
        if self.habit("one name", source) < 0.1:
            return joined(row, ("family", "given"), "name", ", ")
        return (
            joined(row, ("given", "family", "suffix"), "name")
            if self.habit("one name", source) < 0.45
            else row
        )

    def _person(self, family: str, given: str = "") -> Row:
        chance, sex = self.chance, self.chance.choice("fm")
        given, born = given or chance.zipf(self.given[sex]), chance.day(2010 - self.years, self.years)
        user = chance.choice(
            (f"{given}.{family}", f"{given[0]}{family}", f"{family}.{given[0]}", chance.word())
        )
        user = romanised(user).replace(" ", "").lower() + chance.choice(("", chance.digits(2)))
        return {
            "given": given,
            "middle": chance.zipf(self.given[sex]),
            "family": family,
            "maiden": chance.choice(self.families),
            "suffix": "",
            "sex": sex,
            "born": str(born.replace(month=1, day=1) if chance.happens(self.first_days) else born),
            "phone": f"0{chance.digits(2)} {chance.digits(3)} {chance.digits(4)}",
            "email": f"{user}@{chance.zipf(self.hosts)}.example",
            "number": chance.digits(9),
            "job": chance.zipf(self.jobs),
        }
