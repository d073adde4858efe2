"""Things that have only a name: terms, teams and seasons, also in two languages."""

from typing import ClassVar

from babel import Locale
from rapidfuzz import fuzz, process

from kgzoo.pretraining.chance import Chance, faked
from kgzoo.pretraining.domains.base import Domain, Row
from kgzoo.text.scripts import romanised

ROMAN = ("I", "II", "III", "IV", "V", "VI")
SCRIPTS = ("ru_RU", "uk_UA", "el_GR", "hy_AM", "ka_GE", "hi_IN", "th_TH", "ko_KR", "fa_IR", "he_IL")
LANGUAGES = ("bg", "sr", "es", "fr", "pl", "hu", "vi", "bn", "ur", "hy", "ta", "sv", "id")


class Terms(Domain):
    """A name is a rare stem, perhaps a qualifier and a number, and a common head such as "Medical Centre"."""

    headings: ClassVar = {"name": "name title label term"}
    main = ("name",)
    most_dirt = 0.15

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.heads = [" ".join(chance.vocabulary(chance.randint(1, 3))) for _ in range(chance.count(1, 60))]
        self.qualifiers, self.extras = (
            chance.vocabulary(chance.count(4, 200)),
            chance.vocabulary(chance.count(3, 100)),
        )
        self.synonyms = {head: chance.choice(self.heads) for head in self.heads}
        self.shares = {part: chance.choice((0, 0.3, 1)) for part in ("qualifier", "number", "second stem")}
        self.shares["head"], self.first_number = chance.choice((0, 0.7, 1, 1)), chance.choice((1, 1, 1950))
        self.changes = chance.sample(range(6), chance.randint(1, 6))
        self.variety = chance.choice((self.variety, self.variety, 0.9))
        self.is_numbered = chance.happens(0.5)

    def new(self) -> Row:
        chance = self.chance
        has = {part: chance.happens(share) for part, share in self.shares.items()}
        return self._named(
            {
                "stem": " ".join(chance.word().title() for _ in range(1 + has["second stem"])),
                "qualifier": chance.zipf(self.qualifiers) if has["qualifier"] else "",
                "head": chance.zipf(self.heads) if has["head"] else "",
                "number": self._number() if has["number"] else "",
            }
        )

    def relative(self, row: Row) -> Row:
        chance = self.chance
        if self.is_numbered:
            row |= self._named(row | {"number": row["number"] or self._number()})
            return self._named(row | {"number": self._number()})
        other_stem = {"stem": f"{row['stem'].split()[0]} {chance.word().title()}"}
        return self._named(row | chance.choice(({"qualifier": chance.choice(self.qualifiers)}, other_stem)))

    def written(self, row: Row, source: int) -> Row:
        chance, change = self.chance, self.chance.choice(self.changes)
        if not self.varies(1 if source != 1 else 0.2):
            return row
        if change == 0:
            return self._named(row | {"head": self.synonyms.get(row["head"], "")})
        if change == 1:
            return self._named(row | {"head": " ".join(row["head"].split()[1:])})
        if change == 2:
            return row | {"name": f"{row['name']} ({chance.zipf(self.extras)})"}
        if change == 3:
            return row | {"name": f"{row['head']} of {self._named(row | {'head': ''})['name']}".strip()}
        if change == 4 and row["number"].isdigit() and int(row["number"]) <= len(ROMAN):
            return self._named(row | {"number": ROMAN[int(row["number"]) - 1]})
        return self._named(row | {"stem": row["stem"] + chance.choice(("s", "ian", "a"))})

    def _number(self) -> str:
        return str(self.first_number + self.chance.randrange(6 if self.first_number == 1 else 60))

    def _named(self, row: Row) -> Row:
        return row | {
            "name": " ".join(filter(None, (row[part] for part in ("qualifier", "stem", "head", "number"))))
        }


class Foreign(Domain):
    """Names of people and towns in two scripts, or those of currencies and scripts in two languages."""

    headings: ClassVar = {"name": "name label"}
    main = ("name",)
    most_dirt = 0.02

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        if chance.happens(0.4):
            english, other = (Locale(code) for code in ("en", chance.choice(LANGUAGES)))
            kind = chance.choice(("currencies", "scripts"))
            codes = sorted(getattr(english, kind).keys() & getattr(other, kind).keys())
            self.names = [tuple(getattr(locale, kind)[code] for locale in (english, other)) for code in codes]
        else:
            names = faked(chance.choice(SCRIPTS), chance.choice(("name", "last_name", "first_name")))
            self.names = [
                (self._respelt(romanised(name)), name) for name in chance.sample(names, min(len(names), size))
            ]

    def new(self) -> Row:
        return dict(zip(("name", "foreign"), self.chance.choice(self.names), strict=True))

    def relative(self, row: Row) -> Row:
        """The one whose name is spelt most alike."""
        nearest = process.extract(row["name"], [name for name, _ in self.names], scorer=fuzz.ratio, limit=2)
        return dict(zip(("name", "foreign"), self.names[nearest[-1][2]], strict=True))

    def written(self, row: Row, source: int) -> Row:
        return {"name": row["foreign"]} if source % 2 else row

    def _respelt(self, name: str) -> str:
        """No two transcriptions agree in the vowels."""
        chance = self.chance
        return "".join(
            chance.choice("aeiouy") if c in "aeiouy" and self.varies() else c for c in name
        ).title()
