"""Match records that a store never saw, one by one, and compare that with linking them in one batch.

Usage: KGZOO_DATA=FOLDER python benchmarks/incoming.py [TASK...]

The store links half of the left rows with the right table. Both ways are scored on the other half.
Results go to benchmarks/results/incoming.json.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import people
from matchers import leave_out, lookups
from measure import record

import kgzoo
from kgzoo.formats.link_files import read_links

LOOKUPS = "look-ups"
TASKS = ("febrl4", "abt_buy", "german_firms", LOOKUPS)


def measure(folder: Path, many_to_one: bool) -> dict:
    rows = people.read(folder / "left.csv")
    random.Random(0).shuffle(rows)
    stored, unseen = rows[::2], rows[1::2]
    ids = {row["id"] for row in unseen}
    reference = [link[:2] for link in read_links(folder / "links.tsv") if link.left in ids]
    batch = kgzoo.align(folder / "left.csv", folder / "right.csv", many_to_one=many_to_one).links
    with tempfile.TemporaryDirectory() as scratch:
        people.write(Path(scratch, "left.csv"), stored)
        project = kgzoo.align(
            Path(scratch, "left.csv"),
            folder / "right.csv",
            many_to_one=many_to_one,
            store=Path(scratch, "s.db"),
        ).project
        try:
            best = [(row["id"], project.match(row, top_k=1)) for row in unseen]
        except kgzoo.KgzooError as error:
            print(f"{folder.name} counts as unmatched. {error}")
            best = []
        matched = [
            (id, match.id, match.probability) for id, found in best for match in found if match.is_match
        ]
    return {
        "records": len(unseen),
        "batch_f1": kgzoo.score([link for link in batch if link.left in ids], reference)["f1"],
        **{
            key: value
            for key, value in kgzoo.score(matched, reference).items()
            if key in ("precision", "recall", "f1")
        },
    }


def look_ups(data: Path) -> dict:
    """The means over the lists."""
    each = []
    for name in lookups():
        leave_out(name)
        each.append(measure(data / "lookups" / name, many_to_one=True))
    return {key: float(np.mean([one[key] for one in each])) for key in each[0]} | {
        "records": sum(one["records"] for one in each)
    }


if __name__ == "__main__":
    data = Path(os.environ["KGZOO_DATA"], "records")
    for task in sys.argv[1:] or TASKS:
        leave_out(task)
        result = look_ups(data) if task == LOOKUPS else measure(data / task, many_to_one=False)
        record("incoming", task, result)
        print(task, result, flush=True)
