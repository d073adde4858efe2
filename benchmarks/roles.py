"""Measure how often the roles of the real record tables' columns are right, with their headings and without.

Usage: KGZOO_DATA=FOLDER python benchmarks/roles.py

The labels below are model-labelled, from the headings and a few rows. The rules that find roles were written
with these tables in view, so this is no held-out figure. Results go to benchmarks/results/roles.json.
"""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

from measure import record

from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import read_side
from kgzoo.linking.styles import find_styles

FEBRL = "given-name family-name number address address place postcode category birth-date code"
LABELS = {
    "abt_buy": "name prose amount",
    "amazon_google": "name prose organisation amount",
    # Many of its headings stand over another column's values. The labels go by the values.
    "chicago": "category organisation address postcode phone phone category category code organisation place "
    "organisation place number number person amount person category category category prose url category "
    "person code date code email category category",
    "chicago_addresses": "address",
    "cora": "place person person organisation month prose code organisation name name code year",
    "dblp_acm": "name person category year",
    "fake_1000": "given-name family-name birth-date place email",
    **dict.fromkeys(["febrl4", "febrl4_disjoint", "febrl4_sparse"], FEBRL),
    "geo": "name coordinate coordinate",
    "german_firms": "organisation prose prose number year date year date date year number prose place prose "
    "prose prose prose number category",
    "german_names": "organisation",
    "historical": "given-name family-name birth-date place postcode category category",
    "imdb_dbpedia/left.csv": "name person person person",
    "imdb_dbpedia/right.csv": "name person person year category",
    "patents": "organisation coordinate coordinate person code",
    "transactions": "prose date amount",
    **{f"lookups/{name}": "person" for name in ("ChristianBishop", "Monarch", "Noble")},
    **{f"lookups/{name}": "organisation" for name in ("GovernmentAgency", "Hospital", "Museum")},
    "lookups": "name",
}
"""The roles of the columns after `id`, by the start of a file's path. The longest start holds."""


def compared(folder: Path, with_headings: bool) -> Iterator[tuple[str, str, str]]:
    """For each column that has a value: where it is, its label and the role that was found."""
    for file in sorted(folder.glob("**/*.csv")):
        place = file.relative_to(folder).as_posix()
        labels = LABELS[max(filter(place.startswith, LABELS), key=len)].split()
        with file.open(encoding="utf-8", newline="") as lines:
            header, *rows = csv.reader(lines)
        names = header if with_headings else ["id", *(f"c{number}" for number in range(1, len(header)))]
        reading = read_side([dict(zip(names, row, strict=True)) for row in rows], "left", ReadOptions())
        (styles,) = find_styles({place: reading}, {}, {place: {}})
        for heading, name, label in zip(header[1:], names[1:], labels, strict=True):
            if name in styles:
                yield f"{place}: {heading}", label, styles[name].role


if __name__ == "__main__":
    for title, with_headings in (("with headings", True), ("without headings", False)):
        columns = list(compared(Path(os.environ["KGZOO_DATA"], "records"), with_headings))
        wrong = {place: f"{role}, not {label}" for place, label, role in columns if role != label}
        record("roles", title, {"columns": len(columns), "right": len(columns) - len(wrong), "wrong": wrong})
        print(title, len(columns) - len(wrong), "of", len(columns), wrong)
