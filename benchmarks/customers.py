"""Invented lists of customers, in which duplicates are written as people write them."""

from collections.abc import Callable
from datetime import date

import traps

Row = dict[str, str]
LEGAL_FORMS = (
    ("Ltd", "Limited", "Ltd."),
    ("Inc", "Inc.", "Incorporated"),
    ("Corp", "Corporation"),
    ("GmbH",),
)
TRADES = ("Foods", "Tools", "Logistics", "Motors", "Trading", "Systems", "Textiles", "Bakery")
STREETS = (("Street", "St"), ("Road", "Rd"), ("Avenue", "Ave"))
RELATED = 0.15
"""The share of the things that are a relative of the one before, or a sister firm."""
MISSING = 0.1
CHANGED = 0.08


class Customers(traps.Inventor):
    def person_like(self, last: Row | None) -> Row:
        """A relative shares the surname, the address and sometimes the telephone."""
        given, family = self.person()["name"][0].split()
        family = last["name"].split()[1] if last else family
        own = {
            "name": f"{given} {family}",
            "email": f"{given}.{family}{self.randrange(99)}@{self.choice(('mail', 'post'))}.example".lower(),
            "born": self.person()["born"][0],
        }
        return self._place() | (last or {}) | own | ({"phone": self._phone()} if self.random() < 0.5 else {})

    def firm_like(self, last: Row | None) -> Row:
        brand = last["name"].split()[0] if last else self.word().title()
        trade = self.choice([own for own in TRADES if not last or own not in last["name"]])
        name = f"{brand} {trade} {self.choice(LEGAL_FORMS)[0]}"
        return {"name": name, "vat": f"GB{self.randrange(10**8, 10**9)}"} | self._place()

    def rewritten(self, row: Row) -> Row:
        fresh = self._place() | {"email": f"{self.word()}@work.example"}
        moved = {key: fresh[key] for key in sorted(fresh.keys() & row) if self.random() < CHANGED}
        respelt = {
            key: self._respelt(key, text) if self.random() < 0.4 else text
            for key, text in (row | moved).items()
        }
        return {
            key: "" if key != "name" and self.random() < MISSING else text for key, text in respelt.items()
        }

    def _respelt(self, key: str, text: str) -> str:
        first, *rest = text.split()
        slip = self.randrange(1, len(text))
        forms = [text.upper(), text[:slip] + text[slip + 1 :]]
        for spellings in (*LEGAL_FORMS, *STREETS):
            if rest and rest[-1] == spellings[0]:
                return self.choice(
                    [*forms, *(" ".join([first, *rest[:-1], own]) for own in (*spellings, ""))]
                ).strip()
        if key == "name":
            return self.choice(
                [*forms, f"{rest[0]}, {first}", f"{first[0]}. {rest[0]}", f"{first} K. {rest[0]}"]
            )
        if key == "born":
            return f"{date.fromisoformat(text):%d %B %Y}"
        return self.choice([*forms, text.replace(" ", "-")])

    def _place(self) -> Row:
        street = f"{self.randrange(1, 99)} {self.word().title()} {self.choice(STREETS)[0]}"
        return {"street": street, "town": self.choice(traps.TOWNS), "phone": self._phone()}

    def _phone(self) -> str:
        return f"0{self.randrange(100, 999)} {self.randrange(10**5, 10**6)}"


def invent(kind: Callable, things: int, repeated: float, draw: int) -> list[list[Row]]:
    """Each thing's rows. A list has the names, and some of the other columns."""
    new, last, clusters = Customers(draw), None, []
    others = sorted(kind(new, None).keys() - {"name"})
    columns = ["name", *new.sample(others, new.randint(1, len(others)))]
    for _ in range(things):
        last = kind(new, last if new.random() < RELATED else None)
        copies = new.choice((1, 1, 1, 2, 2, 5)) if new.random() < repeated else 0
        rows = [last, *(new.rewritten(last) for _ in range(copies))]
        clusters.append([{column: row[column] for column in columns} for row in rows])
    return clusters
