"""What every domain of invented things provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from kgzoo.pretraining.chance import Chance

Row = dict[str, str]
MOST_SOURCES = 5


class Domain(ABC):
    """It is made for one task of about `size` things, and draws that task's vocabulary and habits."""

    headings: ClassVar[dict[str, str]]
    """By column, the headings that tables give it. A row's other keys are never shown."""
    main: ClassVar[tuple[str, ...]]
    """The columns that nearly every table has."""
    volatile: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """Groups of columns that may change while the thing stays the same."""
    recoded: ClassVar[tuple[str, ...]] = ()
    """The columns for whose values each source may have its own words."""
    most_dirt: ClassVar[float] = 0.6
    """The largest share of cells with a slip."""

    def __init__(self, chance: Chance, size: int) -> None:
        self.chance, self.size = chance, size
        self.variety = chance.rate(0.7, never=0.25)
        """How often a value is written in another way."""
        self._habits: dict[tuple[str, int], float] = {}

    @abstractmethod
    def new(self) -> Row: ...

    @abstractmethod
    def relative(self, row: Row) -> Row:
        """Another thing that resembles this one."""

    def written(self, row: Row, source: int) -> Row:
        """The same thing as someone might write it."""
        return row

    def laid_out(self, row: Row, source: int) -> Row:
        """With the columns that this source joins or formats, once the slips have been made."""
        return row

    def habit(self, name: str, source: int) -> float:
        """A number from 0 to 1 that is fixed for a source. Half of the habits are those of all sources."""
        if (name, source) not in self._habits:
            shared, is_shared = self.chance.random(), self.chance.happens(0.5)
            for place in range(MOST_SOURCES):
                self._habits[name, place] = shared if is_shared else self.chance.random()
        return self._habits[name, source]

    def varies(self, share: float = 1) -> bool:
        return self.chance.happens(share * self.variety)


def joined(row: Row, columns: Sequence[str], into: str, joint: str = " ") -> Row:
    """With one column in the place of those that the row has of these."""
    if row.keys().isdisjoint(columns):
        return row
    kept = {column: cell for column, cell in row.items() if column not in columns}
    return {into: ""} | kept | {into: joint.join(filter(None, map(row.get, columns)))}
