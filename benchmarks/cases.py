"""Judge `kgzoo align` on folders of small inputs, each with `left.*`, `right.*` and `expected.tsv`.

Usage: python benchmarks/cases.py FOLDER...

A case passes with precision 0.95, recall 0.90 and at most a tenth of its `traps.tsv` linked. If it does not,
its first five wrong links on the review sheet are answered, and it is judged again.
"""

import sys
import tempfile
from pathlib import Path

from linking_tasks import answer

import kgzoo
from kgzoo.formats.link_files import read_links


def pairs(file: Path) -> set[tuple[str, str]]:
    return {link[:2] for link in read_links(file)} if file.exists() else set()


def judge(alignment: kgzoo.Alignment, folder: Path) -> dict:
    links, expected, traps = (
        {x[:2] for x in alignment.links},
        *(pairs(folder / f"{f}.tsv") for f in ("expected", "traps")),
    )
    right = len(links & expected)
    passes = right >= max(0.95 * len(links), 0.9 * len(expected)) and len(links & traps) <= len(traps) / 10
    return {"passes": passes, "right": right, "wrong": len(links) - right, "missed": len(expected) - right}


def measure(folder: Path) -> dict:
    sides, seeds = (
        [next(folder.glob(f"{side}.*")) for side in ("left", "right")],
        next(folder.glob("seeds.*"), None),
    )
    alignment = kgzoo.align(*sides, seeds=seeds)
    result = judge(alignment, folder)
    with tempfile.TemporaryDirectory() as scratch:
        if not result["passes"] and alignment.save_review(sheet := Path(scratch, "review.csv")):
            result["wrong_on_sheet"] = answer(sheet, pairs(folder / "expected.tsv"), most_noes=5).count(False)
            result["after_answers"] = judge(kgzoo.align(*sides, seeds=seeds, review=sheet), folder)
    return result


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        print(folder.name, measure(folder), flush=True)
