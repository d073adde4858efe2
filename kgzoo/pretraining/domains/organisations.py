"""Firms and institutions with their branches, and rows that only mention one."""

from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.addresses import ADDRESS, Addresses
from kgzoo.pretraining.domains.base import Domain, Row
from kgzoo.text.short_forms import acronym

LEGAL_FORMS = (
    ("Ltd", "Limited"),
    ("Inc.", "Incorporated"),
    ("Corp", "Corporation"),
    ("GmbH",),
    ("SA",),
    ("BV",),
)
HEADS = ("Institute", "Foundation", "Center", "School", "Association", "Hospital", "Council", "Agency")


class Organisations(Domain):
    headings: ClassVar = {
        "name": "name company organisation company_name site_name",
        **Addresses.headings,
        "phone": "phone tel",
        "site": "website url",
        "vat": "vat registration_code",
        "founded": "year founded",
        "industry": "industry category",
        "contact": "director contact",
        "about": "description purpose",
    }
    main = ("name",)
    volatile = (ADDRESS, ("phone",), ("contact",), ("industry",), ("about",))
    recoded = ("industry", "region")
    most_dirt = 0.3

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.addresses, self.words = Addresses(chance, size), chance.vocabulary(800)
        self.trades = [word.title() for word in chance.vocabulary(chance.count(6, 150))]
        self.founders = chance.names("last_name", 100 + 3 * size)
        self.institutions, self.acronyms = chance.choice((0, 0, 0.3, 1)), chance.rate(0.8, never=0.5)
        self.branches, self.loose = chance.choice((0, 0.5, 1)), chance.rate(1)

    def new(self) -> Row:
        chance = self.chance
        brand, trade = (
            chance.choice((chance.choice(self.founders), chance.word().title())),
            chance.zipf(self.trades),
        )
        if chance.happens(self.institutions):
            start, form = chance.choice((brand, chance.zipf(self.trades))), ""
            name = f"{start} {chance.zipf(HEADS)} of {trade} {chance.choice(self.trades)}"
        else:
            name, form = (
                " ".join([brand, *chance.sample(self.trades, chance.choice((0, 1, 1, 2)))]),
                chance.zipf(LEGAL_FORMS)[0],
            )
        return self.addresses.new() | {
            "name": f"{name} {form}".strip(),
            "phone": f"0{chance.digits(2)} {chance.digits(7)}",
            "site": f"www.{chance.word()}.example",
            "vat": f"GB{chance.digits(9)}",
            "founded": str(chance.randint(1880, 2020)),
            "industry": trade,
            "contact": f"{chance.word().title()} {chance.choice(self.founders)}",
            "about": " ".join(chance.zipf(self.words) for _ in range(chance.count(5, 40))),
        }

    def relative(self, row: Row) -> Row:
        """A branch elsewhere, a sister firm, or another tenant of the building."""
        chance, new, words = self.chance, self.new(), row["name"].split()
        if chance.happens(self.branches):
            shared = {column: row[column] for column in ("site", "industry", "contact", "about", "town")}
            return (
                new
                | shared
                | {"name": chance.choice((row["name"], f"{row['name']} {new['street'].split()[-2]}"))}
            )
        if chance.happens(0.2):
            return new | {column: row[column] for column in ADDRESS}
        words.insert(chance.randrange(1, len(words)), chance.choice(self.trades))
        if len(words) > 3:
            del words[chance.randrange(1, len(words) - 1)]
        return new | {"name": " ".join(words)}

    def written(self, row: Row, source: int) -> Row:
        chance, words = self.chance, row["name"].split()
        forms = next((forms for forms in LEGAL_FORMS if words[-1] == forms[0]), None)
        if forms and self.varies(1.5):
            words[-1] = chance.choice((*forms, ""))
        if source and len(words) > 3 and self.varies(self.acronyms):
            words = [acronym(row["name"].lower().split()).upper() or row["name"]]
        if self.varies(self.loose):
            extra = chance.choice((f"in {row['town']}", "Group", "The", chance.zipf(self.words).title()))
            words = chance.choice(
                ([*words, extra], [extra, *words], words[:1] + chance.thinned(words[1:], 0.4))
            )
        about = " ".join(chance.thinned(row["about"].split(), self.variety))
        return self.addresses.written(row, source) | {"name": " ".join(words).strip(), "about": about}

    def laid_out(self, row: Row, source: int) -> Row:
        return self.addresses.laid_out(row, source)


class Mentions(Domain):
    """Rows such as patents or orders. The thing is the one that `name` names, and it has many of them."""

    headings: ClassVar = {
        "name": "name applicant company author supplier",
        "people": "coauthors contact inventors",
        "classes": "class category",
        "town": "city place",
        "latitude": "lat latitude",
        "title": "subject item text",
        "day": "date filed",
        "amount": "amount total",
    }
    main = ("name",)
    most_dirt = 0.15

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.firms, self.words = Organisations(chance, size), chance.vocabulary(1_000)
        self.classes = [
            f"{chance.letters(1)}{chance.digits(2)}{chance.letters(1)}" for _ in range(chance.count(5, 300))
        ]
        self.loyalty, self.divisions = chance.random(), chance.rate(0.8)

    def new(self) -> Row:
        return self._around(self.firms.new())

    def relative(self, row: Row) -> Row:
        self.firms.branches = 0
        return self._around(self.firms.relative(row))

    def written(self, row: Row, source: int) -> Row:
        chance, words = self.chance, self.firms.written(row, 0)["name"].split()
        if chance.happens(self.divisions * self.variety):
            words.insert(chance.randint(1, len(words)), chance.zipf(self.firms.trades))
        if self.varies(0.2):
            chance.shuffle(words)
        usual = row if chance.happens(self.loyalty) else self.new()
        staff, classes = (usual[column].split(";") for column in ("people", "classes"))
        return usual | {
            "name": " ".join(words),
            "people": "; ".join(chance.sample(staff, chance.randint(1, 3))),
            "classes": " ".join(chance.sample(classes, chance.randint(1, 2))),
            "title": " ".join(chance.zipf(self.words) for _ in range(chance.randint(2, 8))),
            "day": str(chance.day(2010, 10)),
            "amount": f"{chance.log_uniform(5, 5e4):.2f}",
        }

    def _around(self, firm: Row) -> Row:
        chance = self.chance
        staff = (
            f"{chance.word().title()} {chance.choice(self.firms.founders)}"
            for _ in range(chance.count(3, 40))
        )
        return firm | {
            "people": ";".join(staff),
            "classes": ";".join(chance.choices(self.classes, k=4)),
            "latitude": f"{40 + sum(map(ord, firm['town'])) % 997 / 70:.4f}",
            **dict.fromkeys(("title", "day", "amount"), ""),
        }
