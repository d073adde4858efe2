"""Two tables of invented people. Each column is drawn on its own from Febrl's, which is in $KGZOO_DATA."""

import csv
import os
import random
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

OVERLAP = 0.8
DAMAGED = 0.2
"""The share of the right table's cells that lose a character or are empty."""
Table = list[dict[str, str]]


def persons(rng: random.Random, columns: Sequence[str] = ()) -> Iterator[dict[str, str]]:
    febrl = read(Path(os.environ["KGZOO_DATA"], "records/febrl4/left.csv"))
    while True:
        drawn = {column: rng.choice(febrl)[column] for column in febrl[0] if column != "id"}
        drawn["date_of_birth"] = f"{date(1920, 1, 1) + timedelta(rng.randrange(33_000)):%Y%m%d}"
        drawn["soc_sec_id"] = str(rng.randrange(10**8, 10**9))
        yield {column: drawn[column] for column in columns or drawn}


def damaged(row: dict[str, str], rng: random.Random, share: float = DAMAGED) -> dict[str, str]:
    def spoilt(text: str) -> str:
        lost = rng.randrange(len(text) + 1)
        return "" if lost == len(text) else text[:lost] + text[lost + 1 :]

    return {key: spoilt(own) if rng.random() < share else own for key, own in row.items()}


def invent(size: int, columns: Sequence[str] = ()) -> tuple[Table, Table, list[tuple[str, str]]]:
    """The two tables in random order, and the true links. By default they have all ten columns."""
    rng = random.Random(0)
    new = persons(rng, columns)
    shared = list(islice(new, int(OVERLAP * size)))
    left, right = ([*shared, *islice(new, size - len(shared))] for _ in range(2))
    right = [damaged(row, rng) for row in right]
    ids = [[f"{side}{number}" for number in rng.sample(range(size), size)] for side in "LR"]
    tables = [
        rng.sample([{"id": id} | row for id, row in zip(own, rows, strict=True)], size)
        for own, rows in zip(ids, (left, right), strict=True)
    ]
    return tables[0], tables[1], list(zip(*ids, strict=True))[: len(shared)]


def read(file: Path) -> Table:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def write(file: Path, rows: Table) -> None:
    with file.open("w", encoding="utf-8", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
