"""Invented pairs of graphs, each with one kind of trap. The matcher is trained on none of them."""

import csv
import json
import random
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

Record = dict[str, list[str]]
Twosome = tuple[Record, Record]
ORDINARY = 80
"""Plain links in each pair of graphs."""
LONERS = 12
"""Entities of each side that resemble nothing."""
SPECIAL = 20
"""Pairs that show the trap."""
PARENTS = 10
GIVEN_NAMES = ("Ada", "Bruno", "Chen", "Dora", "Emre", "Farah", "Gustav", "Hiro", "Ines", "Jamal", "Kira")
TOWNS = ("Aldby", "Brenton", "Corvale", "Dunmere", "Eskham", "Fenwold", "Garrow", "Hythe")
QUALITIES = ("alpine", "banded", "dwarf", "eastern", "spotted", "woolly")
CREATURES = ("beetle", "finch", "lizard", "moth", "orchid")
ROMAN = ("I", "II", "III", "IV")
PARENT = "subClassOf"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OBO = "http://www.geneontology.org/formats/oboInOwl#"
PREDICATES = {"name": f"{RDFS}label", "synonym": f"{OBO}hasExactSynonym", PARENT: RDFS + PARENT}


class Drawn(NamedTuple):
    """Pairs of records that are one thing, and pairs that are not."""

    same: list[Twosome]
    different: list[Twosome]


class Inventor(random.Random):
    def word(self) -> str:
        syllables = (self.choice("bdfgklmnprstvz") + self.choice("aeiou") for _ in range(3))
        return "".join(syllables) + self.choice("lnrs")

    def person(self) -> Record:
        return {
            "name": [f"{self.choice(GIVEN_NAMES)} {self.word().title()}"],
            "born": [str(date(1935, 1, 1) + timedelta(self.randrange(25_000)))],
            "town": [self.choice(TOWNS)],
            "postcode": [str(self.randrange(10_000, 100_000))],
        }

    def species(self) -> Record:
        name = f"{self.choice(QUALITIES)} {self.word()} {self.choice(CREATURES)}"
        return {"name": [name], PARENT: [str(self.randrange(PARENTS))]}

    def acronym(self) -> list[str]:
        return ["".join(self.choices("ABCDEFGHKMNPRSTW", k=3))]

    def copied(self, record: Record) -> Twosome:
        """One copy in six has lost a letter of its name."""
        name, *others = record["name"]
        place = self.randrange(1, len(name))
        name = name[:place] + name[place + 1 :] if self.random() < 1 / 6 else name
        return record, record | {"name": [name, *others]}

    def crowd(self, make: Callable[[], Record], same: list[Twosome], different: list[Twosome]) -> Drawn:
        """The given pairs among ordinary ones."""
        ordinary = [self.copied(make()) for _ in range(ORDINARY)]
        if PARENT in ordinary[0][0]:
            parents: list[Record] = [{"name": [f"{self.word()} family"]} for _ in range(PARENTS)]
            ordinary[:0] = zip(parents, parents, strict=True)
        return Drawn(ordinary + same, different + [(make(), make()) for _ in range(LONERS)])


def namesakes(new: Inventor) -> Drawn:
    people = [new.person() for _ in range(SPECIAL)]
    return new.crowd(new.person, [], [(one, new.person() | {"name": one["name"]}) for one in people])


def twins(new: Inventor) -> Drawn:
    def twin(one: Record) -> Record:
        given, family = one["name"][0].split()
        return one | {"name": [f"{new.choice([name for name in GIVEN_NAMES if name != given])} {family}"]}

    return new.crowd(new.person, [], [(one, twin(one)) for one in (new.person() for _ in range(SPECIAL))])


def placeholders(new: Inventor) -> Drawn:
    def blank(name: str) -> Record:
        return new.person() | {"name": [name], "born": ["1111-11-11"], "postcode": ["99999"]}

    return new.crowd(new.person, [], [(blank(name), blank(name)) for name in ["no name", "tbd"] * 10])


def strangers(new: Inventor) -> Drawn:
    given, families = ([new.word().title() for _ in range(count)] for count in (150, 3000))
    names = {f"{new.choice(given)} {new.choice(families)}" for _ in range(1000)}
    people = [{"name": [name]} for name in new.sample(sorted(names), 800)]
    return Drawn([], [(a, b) for a, b in zip(people[::2], people[1::2], strict=True)])


def dates(new: Inventor) -> Drawn:
    """Only the birthday tells who is who, and the sides spell it differently."""
    namesakes = [new.person() for _ in range(SPECIAL)]
    people = [*namesakes, *(new.person() | {"name": one["name"]} for one in namesakes)]
    drawn = new.crowd(new.person, list(zip(people, people, strict=True)), [])

    def respelt(a: Record, b: Record) -> Twosome:
        return (
            {"name": a["name"], "born": [f"{a['born'][0]}T00:00:00Z"]},
            {"name": b["name"], "born": [f"{date.fromisoformat(b['born'][0]):%d.%m.%Y}"]},
        )

    return Drawn(*([respelt(*two) for two in part] for part in drawn))


def amounts(new: Inventor) -> Drawn:
    """Five rows, in which only an amount tells namesakes apart."""
    names = [new.word().title() for _ in range(3)]
    rows = [(name, new.randrange(100_000, 900_000) / 100) for name in [*names, *names[:2]]]
    return Drawn(
        [({"name": [n], "cost": [str(c)]}, {"name": [n], "cost": [f"€{c:,.2f}"]}) for n, c in rows], []
    )


def keys(new: Inventor) -> Drawn:
    """A long number is all that the tables have in common, and a fifth of the rows have a partner."""
    rows = [{"barcode": [str(number)]} for number in new.sample(range(10**11, 10**12), 900)]
    return Drawn([(row, row) for row in rows[:100]], list(zip(rows[100:500], rows[500:], strict=True)))


def row_numbers(new: Inventor) -> Drawn:
    """Strangers, whom each table numbers from the same start."""
    people = [(new.person(), new.person()) for _ in range(ORDINARY)]
    return Drawn(
        [], [(a | {"no": [str(n)]}, b | {"no": [str(n)]}) for n, (a, b) in enumerate(people, 50_000)]
    )


def short_list(new: Inventor) -> Drawn:
    """Names alone: three in common, and one more on each side."""
    people = [{"name": [f"{new.word()} {new.word()}".title()]} for _ in range(5)]
    return Drawn([(one, one) for one in people[:3]], [(people[3], people[4])])


def _numbered(new: Inventor, *numbers: tuple[str, str]) -> list[list[Twosome]]:
    """For each pair of numbers, the twosomes that have them, from the same few families."""
    families = [new.species() for _ in range(SPECIAL)]

    def member(family: Record, number: str) -> Record:
        return family | {"name": [f"{family['name'][0]} form {number}"]}

    return [[(member(family, a), member(family, b)) for family in families] for a, b in numbers]


def numbered_siblings(new: Inventor) -> Drawn:
    first, different = _numbered(new, ("1", "1"), ("2", "3"))
    return new.crowd(new.species, first, different)


def roman_numerals(new: Inventor) -> Drawn:
    members = _numbered(new, *((str(number), roman) for number, roman in enumerate(ROMAN, 1)))
    return new.crowd(new.species, [two for part in members for two in part], [])


def last_siblings(new: Inventor) -> Drawn:
    """A tiny taxonomy, in which one child is left over on each side."""
    root, *children = ({"name": [new.word()], PARENT: ["0"]} for _ in range(6))
    kept: list[Record] = [{"name": root["name"]}, *children[:3]]
    return Drawn([(one, one) for one in kept], [(children[3], children[4])])


def many_names(new: Inventor) -> Drawn:
    """Each left entity has thirty names, and its partner has one of them."""
    named = [{"name": [new.word() for _ in range(30)]} for _ in range(ORDINARY + LONERS)]
    same = [(one, {"name": [new.choice(one["name"])]}) for one in named[:ORDINARY]]
    return Drawn(same, [(one, {"name": [new.word()]}) for one in named[ORDINARY:]])


def shared_acronyms(new: Inventor) -> Drawn:
    acronyms = [{"synonym": new.acronym()} for _ in range(SPECIAL)]
    different = [(new.species() | acronym, new.species() | acronym) for acronym in acronyms]
    return new.crowd(lambda: new.species() | {"synonym": new.acronym()}, [], different)


def swapped_parents(new: Inventor) -> Drawn:
    """The right graph has each upper part under the lower whole, and the reverse."""
    same: list[Twosome] = []
    for _ in range(SPECIAL // 2):
        word, first = new.word(), PARENTS + ORDINARY + len(same)
        wholes = [new.species() | {"name": [f"{end} {word}"]} for end in ("upper", "lower")]
        same += zip(wholes, wholes, strict=True)
        for place, end in enumerate(("upper", "lower")):
            left = {"name": [f"{end} {word} rim"], PARENT: [str(first + place)]}
            same.append((left, {"name": [f"rim of {end} {word}"], PARENT: [str(first + 1 - place)]}))
    return new.crowd(new.species, same, [])


SETTLED = (
    namesakes,
    placeholders,
    strangers,
    dates,
    amounts,
    keys,
    row_numbers,
    short_list,
    numbered_siblings,
    roman_numerals,
    last_siblings,
    many_names,
)
"""The data alone settle these."""
DOUBTFUL = (twins, shared_acronyms, swapped_parents)
"""These may take a few answers."""


def write(kind: Callable[[Inventor], Drawn], folder: Path, seed: int) -> tuple[Path, Path, list]:
    """The two files and the true links. Identifiers say nothing."""
    new = Inventor(seed)
    drawn = kind(new)
    twosomes = drawn.same + drawn.different
    is_table = all(PARENT not in a and len(a.get("name", ())) <= 1 for a, _ in twosomes)
    files, identifiers = [], []
    for side, records in zip(("left", "right"), zip(*twosomes, strict=True), strict=True):
        prefix = side[0] if is_table else f"http://{side}.example/{side[0]}"
        identifiers.append([f"{prefix}{number}" for number in new.sample(range(10**6), len(records))])
        files.append(folder / f"{side}.{'csv' if is_table else 'nt'}")
        (_write_table if is_table else _write_graph)(
            files[-1], dict(zip(identifiers[-1], records, strict=True))
        )
    return files[0], files[1], list(zip(*identifiers, strict=True))[: len(drawn.same)]


def _write_table(file: Path, records: dict[str, Record]) -> None:
    rows = [{"id": id} | {key: value for key, (value,) in own.items()} for id, own in sorted(records.items())]
    with file.open("w", encoding="utf-8", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _write_graph(file: Path, records: dict[str, Record]) -> None:
    """A parent is given by its place among the records."""
    iris, lines = list(records), []
    for iri, record in records.items():
        for key, values in record.items():
            objects = (f"<{iris[int(value)]}>" if key == PARENT else json.dumps(value) for value in values)
            lines += [f"<{iri}> <{PREDICATES[key]}> {stated} .\n" for stated in objects]
    file.write_text("".join(sorted(lines)), "utf-8")
