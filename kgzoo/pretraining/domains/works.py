"""Papers and films, with their sequels, corrections and later versions."""

from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Domain, Row

SMALL_WORDS = ("of", "the", "in", "for", "and", "a", "on", "with")
SEQUELS = ("II", "III", "2", "Part 2", "Returns", "revisited")
REPLIES = ("Erratum:", "Correction to:", "Comment on", "Reply to", "Corrigendum", "Review of", "Retraction:")


class Works(Domain):
    headings: ClassVar = {
        "title": "title name",
        "authors": "authors author starring",
        "year": "year released",
        "venue": "venue journal publisher genre",
        "volume": "volume",
        "pages": "pages",
        "doi": "doi isbn",
    }
    main = ("title", "authors")
    volatile = (("venue",), ("pages",))
    recoded = ("venue", "venue", "doi")
    most_dirt = 0.25

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        self.words, self.longest = (
            chance.vocabulary(chance.count(60, 500 + size)),
            chance.choice((3, 4, 8, 12)),
        )
        given, families = chance.names("first_name", 300), chance.names("last_name", 200 + size)
        self.people = [
            f"{chance.zipf(given)} {chance.choice(families)}"
            for _ in range(chance.count(5 + size / 8, 20 + 8 * size))
        ]
        self.venues = [f"Journal of {self._title(3)}" for _ in range(chance.count(2, 60))]
        self.years, self.kinships = chance.count(5, 80), chance.sample(range(4), chance.randint(1, 4))
        self.are_films = self.longest <= 4 and chance.happens(0.7)

    def new(self) -> Row:
        chance, first = self.chance, self.chance.randint(1, 900)
        count = chance.count(1, 8 if self.are_films else 4)
        return {
            "title": self._title(self.longest),
            "authors": "; ".join(
                chance.choice((chance.zipf, chance.choice))(self.people) for _ in range(count)
            ),
            "year": str(2024 - chance.randrange(self.years)),
            "venue": chance.zipf(self.venues),
            "volume": str(chance.randint(1, 60)),
            "pages": f"{first}-{first + chance.randint(1, 25)}",
            "doi": f"10.{chance.digits(4)}/{chance.digits(7)}",
        }

    def relative(self, row: Row) -> Row:
        chance, kinship, title = self.chance, self.chance.choice(self.kinships), row["title"]
        later = self.new() | {
            "authors": row["authors"],
            "year": str(int(row["year"]) + chance.choice((0, 1, 1, 2))),
        }
        if kinship == 0:
            forms = (f"{title} {chance.choice(SEQUELS)}", f"{chance.choice(REPLIES)} {title}")
            return later | {"title": chance.choice(forms), "venue": row["venue"]}
        if kinship == 1:
            return (self.new() if self.are_films else later) | {"title": title}
        words = chance.thinned(title.split(), 0.3)
        return later | {"title": " ".join([*words, self._title(2).lower()])} if kinship == 2 else later

    def written(self, row: Row, source: int) -> Row:
        chance, people, title, venue = self.chance, row["authors"].split("; "), row["title"], row["venue"]
        if self.habit("one person", 0) < 0.6 * self.are_films:
            people = [chance.choice(people)]
        if self.varies(0.3):
            people = chance.choice((people[:1], chance.sample(people, len(people))))
        if self.habit("initials", source) < 0.3 or self.varies(0.5):
            people = [f"{name.split()[-1]}, {name[0]}." for name in people]
        if self.varies(0.3):
            words = title.split()
            title = chance.choice(
                (" ".join(chance.thinned(words, 0.2)), f"{title} ({chance.zipf(self.words)})")
            )
        if self.are_films and self.habit("dated title", source) < 0.5:
            title = f"{title} ({row['year']})"
        if self.habit("short venue", source) < 0.3 or self.varies():
            venue = chance.choice(("", " ")).join(
                word[: chance.choice((1, 4))] for word in venue.split() if word != "of"
            )
        year = int(row["year"]) + (chance.choice((-1, 1)) if self.varies(0.1) else 0)
        authors = ("; " if self.habit("semicolons", source) < 0.5 else ", ").join(people)
        pages = row["pages"].split("-")[0] if self.varies(0.3) else row["pages"]
        return row | {"title": title, "authors": authors, "venue": venue, "year": str(year), "pages": pages}

    def _title(self, longest: int) -> str:
        chance, count = self.chance, self.chance.randint(max(1, longest // 3), longest)
        words = [
            chance.zipf(SMALL_WORDS if n > 0 and chance.happens(0.2) else self.words) for n in range(count)
        ]
        return " ".join(words).capitalize()
