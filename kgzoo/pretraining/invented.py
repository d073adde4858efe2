"""Invented tables: a domain's things, listed by sources that have their own columns and slips."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.addresses import Addresses, Settlements
from kgzoo.pretraining.domains.base import Domain, Row
from kgzoo.pretraining.domains.combinations import Combinations
from kgzoo.pretraining.domains.events import Appointments, Payments
from kgzoo.pretraining.domains.organisations import Mentions, Organisations
from kgzoo.pretraining.domains.people import People
from kgzoo.pretraining.domains.products import Products
from kgzoo.pretraining.domains.terms import Foreign, Terms
from kgzoo.pretraining.domains.works import Works
from kgzoo.pretraining.tasks import (
    CLEAN_SOURCES,
    MANY_TO_ONE,
    ONE_SOURCE,
    ONE_TO_ONE,
    SHAPES,
    SOURCES,
    Listed,
    Task,
    draw_overlap,
)

DOMAINS: dict[type[Domain], float] = {
    People: 30,
    Organisations: 11,
    Mentions: 4,
    Products: 13,
    Works: 10,
    Terms: 8,
    Foreign: 3,
    Addresses: 7,
    Settlements: 3,
    Payments: 4,
    Appointments: 2,
    Combinations: 7,
}
"""Each with how often it is drawn."""
WITH_LOOK_ALIKES: dict[type[Domain], float] = {
    People: 40,
    Addresses: 18,
    Terms: 12,
    Products: 14,
    Works: 6,
    Payments: 4,
    Appointments: 2,
    Organisations: 4,
}
SHAPE_SHARES = (50, 7, 32, 8, 3)


def invented_table(seed: int, size: int | None = None, encoder: str | None = None) -> Task:
    """With about `size` rows in a source."""
    chance = Chance(seed)
    kind = chance.choices(list(DOMAINS), list(DOMAINS.values()))[0]
    shape = chance.choices(SHAPES, SHAPE_SHARES)[0]
    if encoder and chance.happens(0.5):
        kind = Foreign
    if kind in (Foreign, Payments) and not encoder:
        shape = ONE_TO_ONE
    if kind is Mentions:
        shape = chance.choice((ONE_SOURCE, ONE_SOURCE, ONE_SOURCE, MANY_TO_ONE))
    size = size or chance.count(
        *chance.choices(((2, 12), (12, 120), (120, 500), (500, 2_500)), (21, 30, 38, 11))[0]
    )
    lister = Lister(kind(chance, size))
    tables = lister.linked(shape) if shape <= MANY_TO_ONE else lister.clustered(shape)
    # Without the option, the table can be read two ways, and the network learns to doubt.
    is_about = kind is Mentions and chance.happens(0.85)
    about = "=".join(lister.heading("name", source) for source in range(len(tables))) if is_about else None
    return Task.of_tables(tables, shape, chance, about=about, encoder=encoder)


def tidy_table(seed: int) -> Task:
    """A small table with few slips and many look-alikes, in which one conflict must outweigh all else."""
    chance = Chance(seed)
    kind = chance.choices(list(WITH_LOOK_ALIKES), list(WITH_LOOK_ALIKES.values()))[0]
    shape = ONE_TO_ONE if kind is Payments or chance.happens(0.6) else ONE_SOURCE
    size = chance.count(2, 10) if chance.happens(0.25) else chance.count(30, 220)
    lister = Lister(kind(chance, size), is_tidy=True)
    return Task.of_tables(
        lister.linked(shape) if shape == ONE_TO_ONE else lister.clustered(shape), shape, chance
    )


def tiny_table(seed: int) -> Task:
    """A few rows, which show nothing of what is usual. The roles must decide."""
    chance = Chance(seed)
    kinds: dict[type[Domain], float] = {
        People: 60,
        Organisations: 8,
        Addresses: 12,
        Products: 8,
        Works: 4,
        Terms: 5,
        Combinations: 3,
    }
    kind, shape = (
        chance.choices(list(kinds), list(kinds.values()))[0],
        chance.choice((ONE_TO_ONE, ONE_SOURCE)),
    )
    lister = Lister(domain := kind(chance, chance.randint(2, 7)), is_tidy=True)
    if isinstance(domain, People):
        domain.kinships = chance.choice((["namesake"], ["namesake", "spouse"], domain.kinships))
        domain.addresses = Addresses(chance, 300)
    return Task.of_tables(
        lister.linked(shape) if shape == ONE_TO_ONE else lister.clustered(shape), shape, chance
    )


def kin_table(seed: int) -> Task:
    """Twins or a product's variants, which differ in one word, beside true pairs that differ in a slip."""
    chance = Chance(seed)
    kind, shape = chance.choice((People, People, Products)), chance.choice((ONE_TO_ONE, ONE_SOURCE))
    domain = kind(chance, chance.count(30, 250))
    lister = Lister(domain, is_tidy=True)
    domain.variety, lister.changes = 0, dict.fromkeys(lister.changes, chance.rate(0.1, never=0.6))
    if isinstance(domain, People):
        domain.kinships, domain.shared, lister.relatives = ["twin"], ["phone"], chance.choice((0, 0, 0.1))
        lister.slips |= {"given": chance.rate(2, never=0.4) * (shape == ONE_SOURCE or chance.random() / 4)}
        lister.first_is_clean = True
    if isinstance(domain, Products):
        domain.codes, domain.new_models, domain.markup, lister.relatives = 0, 0, 0, 0.6
    return Task.of_tables(
        lister.linked(shape) if shape == ONE_TO_ONE else lister.clustered(shape), shape, chance
    )


def foreign_table(seed: int) -> Task:
    """Names in two scripts or languages, often with none in common."""
    chance = Chance(seed)
    lister = Lister(Foreign(chance, chance.choice((8, 25, 150, 400))))
    lister.relatives, overlap = 0, chance.choice((0, 0, 0.1, 0.5, 0.7, 0.9))
    tables = [list[Listed](), list[Listed]()]
    for number, thing in enumerate(lister.things(2 * lister.domain.size)):
        for side in (0, 1) if chance.happens(overlap) else [chance.randrange(2)]:
            tables[side].append((number, lister.row(thing, side)))
    return Task.of_tables(tables, ONE_TO_ONE, chance)


def gathered_table(seed: int) -> Task:
    """Several lists in one table. Duplicates then differ in their origin, and in the columns they have."""
    chance = Chance(seed)
    kind = chance.choices((Organisations, People, Products, Works), (4, 2, 2, 1))[0]
    domain = kind(chance, chance.count(30, 400))
    domain.variety = chance.uniform(0.2, 0.8)
    lister, has_origin = Lister(domain), chance.happens(0.7)
    lister.are_coded, lister.relatives = False, min(lister.relatives, 0.3)
    rows = []
    for source, table in enumerate(lister.clustered(SOURCES)):
        headings = {lister.heading(column, source): lister.heading(column, 0) for column in domain.headings}
        origin = {"source": chance.word()} if has_origin else {}
        rows += [
            (thing, {headings.get(h, h): cell for h, cell in row.items()} | origin) for thing, row in table
        ]
    return Task.of_tables([rows], ONE_SOURCE, chance)


class Lister:
    """It draws a task's columns, its look-alikes and its kinds of slip, and then lists things."""

    def __init__(self, domain: Domain, is_tidy: bool = False) -> None:
        self.domain, self.chance = domain, domain.chance
        chance, kept = domain.chance, domain.chance.uniform(0.1, 1)
        main = [c for c in domain.main if c == domain.main[0] or chance.happens(0.9)]
        self.columns = [
            c for c in domain.headings if c in main or (c not in domain.main and chance.happens(kept))
        ]
        if "street" in self.columns:
            self.columns = list(dict.fromkeys([*self.columns, "house", "flat"]))
        self.columns = [column for column in self.columns if column in domain.new()]
        self.relatives = chance.choice(
            (0, chance.uniform(0, 0.2), chance.uniform(0, 0.5), chance.uniform(0.3, 0.85))
        )
        dirt = 0 if chance.happens(0.25) else chance.log_uniform(0.02, 1) * domain.most_dirt
        gaps, mix_ups = chance.rate(0.35, never=0.4), chance.rate(0.5, never=0.68)
        self.slips, self.gaps, self.mix_ups = (
            {column: rate * chance.uniform(0.2, 1.5) for column in self.columns}
            for rate in (dirt, gaps, dirt * mix_ups)
        )
        self.gaps[self.columns[0]] *= chance.choice((0, 0, 0.5))
        self.gaps |= {column: 0 for column in ("house", "flat", "suffix")}
        self.changes = {group: chance.rate(0.4, never=0.6) for group in domain.volatile}
        self.recoded = {column for column in domain.recoded if chance.happens(0.25)}
        self.is_uneven, self.first_is_clean = chance.happens(0.5), chance.happens(0.4)
        self.extras = [name for name in ("serial", "origin", "updated", "remark") if chance.happens(0.1)]
        self.remarks, self.are_coded = chance.vocabulary(chance.count(3, 300)), chance.happens(0.12)
        self.is_tidy = is_tidy
        if is_tidy:
            domain.variety *= chance.choice((0, 0.3, 1))
            self.relatives, slips = chance.choice((0, 0.15, 0.4, 0.7)), chance.rate(0.2)
            self.slips = {column: slips * (column in domain.main[:2]) for column in self.columns}
            self.slips |= dict.fromkeys(("house", "flat", "day"), 0)
            self.mix_ups = dict.fromkeys(self.columns, 0)
        self._seen: set[tuple[str, ...]] = set()
        self._listed = defaultdict[int, int](int)

    def things(self, count: int) -> Iterator[Row]:
        """No two are equal in the columns that are shown."""
        drawn = [self.domain.new()]
        for _ in range(count - 1):
            drawn.append(
                self.domain.relative(drawn[-1]) if self.chance.happens(self.relatives) else self.domain.new()
            )
        return filter(self._is_new, drawn)

    def linked(self, shape: int) -> list[list[Listed]]:
        chance, size = self.chance, self.domain.size
        overlap, tables = draw_overlap(chance), [list[Listed](), list[Listed]()]
        further = (
            chance.log_uniform(1, 12 if size < 1_000 else 2) - 1 if chance.happens(0.25 + 0.6 * shape) else 0
        )
        # A look-alike of each of these stands on the other side, in the place of its partner.
        traps = overlap * chance.rate(0.3, never=0.5) + 1e-3
        if overlap < 0.1 and isinstance(self.domain, People) and chance.happens(0.3):
            self.domain.kinships, traps = [chance.choice(("namesake", "spouse"))], chance.log_uniform(0.1, 20)
        if self.is_tidy:
            overlap, traps = chance.uniform(0.5, 1), chance.uniform(0.05, 0.4) * (1 + (size < 12))
        lone = (1 - overlap) * (traps < 1)
        weights = np.array([overlap, lone, lone + further, traps]) / max(1, traps)
        for number, thing in enumerate(self.things(round(size * sum(weights)))):
            sides = chance.choices(((0, 1), (0,), (1,), ()), weights.tolist())[0]
            if not sides and self._is_new(relative := self.domain.relative(thing)):
                tables[0].append((number, self.row(thing, 0)))
                tables[1].append((-1 - number, self.row(relative, 1)))
            for side in sides:
                copies = chance.choice((1, 1, 1, 2, 4)) if shape == MANY_TO_ONE and not side else 1
                tables[side] += [(number, self.row(thing, side)) for _ in range(copies)]
        return tables

    def clustered(self, shape: int) -> list[list[Listed]]:
        chance, size = self.chance, self.domain.size
        tables = [
            list[Listed]() for _ in range({ONE_SOURCE: 1, CLEAN_SOURCES: 3}.get(shape, chance.randint(2, 4)))
        ]
        overlap, repeated = draw_overlap(chance), draw_overlap(chance) * (shape != CLEAN_SOURCES)
        if shape != ONE_SOURCE:
            repeated *= chance.choice((0, 0.1, 0.5))
        copies = chance.choice((0.01, 0.5, chance.log_uniform(0.5, 12), chance.log_uniform(2, 12)))
        if isinstance(self.domain, Mentions):
            repeated, copies = chance.uniform(0.4, 1), chance.log_uniform(2, 40)
        if self.is_tidy:
            repeated, copies = chance.rate(0.4), chance.choice((0.01, 0.5))
        inherited = chance.rate(0.8, never=0.5)
        for number, thing in enumerate(
            self.things(max(2, round(1.5 * size / (1 + repeated * (1 + copies)))))
        ):
            first = chance.randrange(len(tables))
            for source in (s for s in range(len(tables)) if s == first or chance.happens(overlap)):
                rows = [self.row(thing, source)]
                for _ in range(1 + int(chance.expovariate(1 / copies)) if chance.happens(repeated) else 0):
                    new, earlier = self.row(thing, source, is_copy=True), chance.choice(rows)
                    # A copy of a copy has its slips too.
                    rows.append(
                        {c: earlier[c] if chance.happens(inherited) else cell for c, cell in new.items()}
                    )
                tables[source] += [(number, row) for row in rows]
        return tables

    def row(self, thing: Row, source: int, is_copy: bool = False) -> Row:
        chance, domain = self.chance, self.domain
        for group, rate in self.changes.items():
            if chance.happens(rate) and (source or is_copy):
                new = domain.new()
                thing = thing | {column: new[column] for column in group}
        written, row = domain.written(thing, source), {}
        dirt = chance.expovariate(1) if self.is_uneven else 1
        dirt *= bool(source or is_copy or not self.first_is_clean)
        for column in self.columns:
            cell = domain.new()[column] if chance.happens(dirt * self.mix_ups[column]) else written[column]
            if column in self.recoded and source:
                cell = Chance(f"{source} {cell}").word()
            for _ in range(2):
                cell = chance.mistyped(cell) if chance.happens(dirt * self.slips[column] / 2) else cell
            is_lacking = (
                column not in (*domain.main, "house", "flat")
                and domain.habit(f"lacks {column}", source) < 0.08
            )
            if not is_lacking:
                row[column] = "" if chance.happens(self.gaps[column]) else cell
        row = {self.heading(column, source): cell for column, cell in domain.laid_out(row, source).items()}
        return row | {name: self._extra(name, source) for name in self.extras}

    def heading(self, column: str, source: int) -> str:
        if self.are_coded:
            return f"c{list(self.domain.headings).index(column)}"
        headings = self.domain.headings[column].split()
        return headings[int(len(headings) * self.domain.habit(f"heading {column}", source))]

    def _is_new(self, thing: Row) -> bool:
        count = len(self._seen)
        self._seen.add(tuple(thing[column] for column in self.columns))
        return len(self._seen) > count

    def _extra(self, name: str, source: int) -> str:
        """A cell that says nothing of the thing."""
        chance = self.chance
        self._listed[source] += name == "serial"
        if name == "serial":
            return str(1_000 + self._listed[source] * 7919 % (4 * self.domain.size + 1))
        if name == "updated":
            return str(chance.day(2020, 3))
        count = 1 if name == "origin" else chance.randint(1, 6)
        return " ".join(chance.zipf(self.remarks[: 8 if name == "origin" else None]) for _ in range(count))
