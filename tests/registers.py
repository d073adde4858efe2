"""Two small tables of invented people. `a1` is `b1`, and so on."""

import csv
from pathlib import Path

from traps import Inventor

TWIN = {"name": "Twin Twin", "born": "1970-01-01", "town": "Hythe", "postcode": "12345"}


def people(count, first=0):
    """The left and the right rows by id. Some right names have lost a letter."""
    left, right = {}, {}
    for number in range(first, first + count):
        new = Inventor(number)
        records = new.copied(new.person())
        left[f"a{number}"], right[f"b{number}"] = ({key: own for key, (own,) in r.items()} for r in records)
    return left, right


def with_twins(count):
    """`t1` and `t2` fit `u` equally well, and `k1` and `k2` fit `k`. Their rooms show that they are two."""
    left, right = people(count)
    kim = {"name": "Kim Lee", "born": "1955-05-05", "town": "Aldby", "postcode": "54321"}
    first, second = {"room": "north"}, {"room": "south"}
    return left | {"t1": TWIN | first, "t2": TWIN | second, "k1": kim | first, "k2": kim | second}, right | {
        "u": TWIN,
        "k": kim,
    }


def save(left, right):
    for name, rows in (("ours.csv", left), ("theirs.csv", right)):
        write_rows(name, [{"id": identifier} | row for identifier, row in rows.items()])
    return "ours.csv", "theirs.csv"


def write_rows(name, rows):
    with open(name, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


def read_rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines(keepends=True)))
