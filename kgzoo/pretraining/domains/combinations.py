"""Tables of any columns, in which perhaps only their combination identifies a row."""

from collections.abc import Callable
from typing import ClassVar

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Domain, Row

COLUMNS = ("name", "b", "c", "d", "e", "f", "g")


class Combinations(Domain):
    headings: ClassVar = dict(
        zip(
            COLUMNS,
            ("name item key", "colour b", "size c", "group d", "value e", "batch f", "note g"),
            strict=True,
        )
    )
    main = COLUMNS[:3]
    recoded = COLUMNS[-1:]
    most_dirt = 0.2

    def __init__(self, chance: Chance, size: int) -> None:
        super().__init__(chance, size)
        makers: list[Callable[[], str]] = [
            chance.word,
            chance.word,
            lambda: f"{chance.word()} {chance.word()}".title(),
            lambda: chance.letters(2) + chance.digits(4),
            lambda: chance.digits(12),
            lambda: chance.digits(2),
            lambda: f"{chance.uniform(0, 500):.2f}",
            lambda: str(chance.day(2015, 8)),
        ]
        most = chance.choice((8, 30, 50 * size))
        # The first column has enough values for the others to tell its rows apart.
        counts = [chance.count(1 + size / 20, 2 + 5 * size), *(chance.count(2, most) for _ in COLUMNS[1:])]
        chosen = [chance.choice(makers[:5]), *chance.choices(makers, k=len(COLUMNS) - 1)]
        self.values = [
            [make() for _ in range(min(count, 20_000))] for make, count in zip(chosen, counts, strict=True)
        ]

    def new(self) -> Row:
        return dict(zip(COLUMNS, map(self.chance.choice, self.values), strict=True))

    def relative(self, row: Row) -> Row:
        new = self.new()
        return row | {
            column: new[column] for column in self.chance.sample(COLUMNS[1:], self.chance.randint(1, 4))
        }
