"""The clustering tasks: their sources, and the true cluster of each entity that the reference knows."""

import csv
import os
import random
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import linking_tasks
import people
import traps

GRAPHS = ("restaurants", "person1", "anatomy", "doremus_ht")
AS_ONE, LEFT_ALONE, RIGHT_ALONE = ENDINGS = ", as one", ", left alone", ", right alone"
INVENTED = "invented people"


class Task(NamedTuple):
    """`truth` is by identifier. If it `is_partial`, the entities that it leaves out are not judged."""

    sources: list[Path]
    truth: dict[str, str]
    is_partial: bool = False


def prepare(name: str, scratch: Path) -> Task:
    """A linking task's name, perhaps with one of the three endings, or a folder with `clusters.tsv`."""
    base, comma, ending = name.partition(", ")
    folder = Path(os.environ["KGZOO_DATA"], "records", base)
    if (folder / "clusters.tsv").exists():
        with (folder / "clusters.tsv").open() as lines:
            task = Task(sorted(folder.glob("*.csv")), dict(csv.reader(lines, delimiter="\t")))
    else:
        task = of_links(*linking_tasks.prepare(base, scratch)[:3])._replace(is_partial=base in GRAPHS)
    return reshaped(task, comma + ending if comma + ending in ENDINGS else "", scratch)


def of_links(left: Path, right: Path, links: Iterable[tuple[str, str]]) -> Task:
    return Task([left, right], {end: link[0] for link in links for end in link})


def reshaped(task: Task, ending: str, scratch: Path) -> Task:
    if ending == AS_ONE and task.sources[0].suffix == ".csv":
        return _saved(task, [row for source in task.sources for row in people.read(source)], scratch)
    if ending == AS_ONE:
        (folder := scratch / "both").mkdir()
        for source in task.sources:
            (folder / source.name).write_bytes(source.read_bytes())
        return task._replace(sources=[folder])
    if ending:
        return Task([task.sources[ending == RIGHT_ALONE]], {})
    return task


def colleagues(size: int, scratch: Path, draw: int = 0) -> Task:
    """One folder of people and their firms, both with duplicates. Only the firm tells namesakes apart."""
    new, tables, truth = traps.Inventor(draw), {"people": people.Table(), "firms": people.Table()}, {}

    def listed(table: str, copies: Iterable[dict[str, str]]) -> list[str]:
        rows = [{"id": f"E{new.getrandbits(40)}"} | row for row in copies]
        tables[table] += rows
        truth.update({row["id"]: rows[0]["id"] for row in rows})
        return [row["id"] for row in rows]

    names = [new.person()["name"][0] for _ in range(size // 2)]
    for _ in range(size // 4):
        firm = {"name": f"{new.word().title()} {new.word().title()}", "vat": str(new.randrange(10**8, 10**9))}
        firms = listed("firms", (people.damaged(firm, new) for _ in range(new.choice((1, 2, 3)))))
        for name in new.sample(names, 4):
            listed(
                "people", ({"name": name, "firm_id": new.choice(firms)} for _ in range(new.choice((1, 2, 2))))
            )
    (folder := scratch / "colleagues").mkdir()
    for table, rows in tables.items():
        people.write(folder / f"{table}.csv", rows)
    return Task([folder], truth)


def invented(size: int, source_count: int, scratch: Path, columns: tuple[str, ...] = ()) -> Task:
    """`size` records in all. One source has a person up to six times, and of several each lists half."""
    rng, tables, truth = random.Random(0), [people.Table() for _ in range(source_count)], {}
    for number, person in enumerate(people.persons(rng, columns)):
        if len(truth) >= size:
            break
        if source_count == 1:
            listing = tables * rng.choice((1, 1, 1, 1, 2, 2, 3, 6))
        else:
            listing = [table for table in tables if rng.random() < 0.5]
        for table in listing:
            truth[identifier := f"P{rng.getrandbits(48)}"] = str(number)
            table.append({"id": identifier} | people.damaged(person, rng, people.DAMAGED / 2))
    sources = [scratch / f"source{number}.csv" for number in range(source_count)]
    for source, table in zip(sources, tables, strict=True):
        people.write(source, rng.sample(table, len(table)))
    return Task(sources, truth)


def _saved(task: Task, rows: people.Table, scratch: Path) -> Task:
    headings = dict.fromkeys((heading for row in rows for heading in row), "")
    people.write(scratch / "one.csv", [headings | row for row in rows])
    return task._replace(sources=[scratch / "one.csv"])
