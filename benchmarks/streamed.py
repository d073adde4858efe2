"""Compare the F1 of streamed tables with that of the same tables read whole.

Usage: KGZOO_DATA=FOLDER python benchmarks/streamed.py [TASK...]

Each task runs with two budgets: one just too small to read it whole, and half of that.
Results go to benchmarks/results/streamed.json.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import people
from matchers import leave_out
from measure import KGZOO, record

import kgzoo
from kgzoo.formats.draft import ReadOptions
from kgzoo.pretraining import invented
from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.tasks import ONE_SOURCE, ONE_TO_ONE
from kgzoo.streaming.run import memory_per_record
from kgzoo.streaming.tables import Table

REAL = ("febrl4", "dblp_acm", "abt_buy", "amazon_google", "german_firms", "historical")
INVENTED = (
    *(f"{domain} linked {seed}" for domain in ("People", "Organisations", "Works") for seed in (1, 2)),
    *("Addresses linked 2", "Products linked 2"),
    # These were drawn until some had lone records.
    *("People linked 5", "People linked 6", "Products linked 3"),
    *("People clustered 4", "People clustered 7", "Organisations clustered 4", "Works clustered 5"),
)
ROWS = 12_000


def invent(task: str, folder: Path) -> None:
    domain, shape, seed = task.split()
    lister = invented.Lister(getattr(invented, domain)(Chance(f"{domain} {seed}"), ROWS))
    tables = lister.linked(ONE_TO_ONE) if shape == "linked" else lister.clustered(ONE_SOURCE)
    ids = [
        [f"{side}{number}" for number in lister.chance.sample(range(10**7), len(table))]
        for side, table in zip("LR", tables, strict=False)
    ]
    for name, named, table in zip(("left", "right"), ids, tables, strict=False):
        headings = dict.fromkeys((heading for _, row in table for heading in row), "")
        people.write(
            folder / f"{name}.csv",
            [{"id": id} | headings | row for id, (_, row) in zip(named, table, strict=True)],
        )
    things = [
        list(zip(named, (thing for thing, _ in table), strict=True))
        for named, table in zip(ids, tables, strict=True)
    ]
    if shape == "linked":
        right = {thing: id for id, thing in things[1]}
        (folder / "links.tsv").write_text(
            "".join(f"{id}\t{right[thing]}\n" for id, thing in things[0] if thing in right)
        )
    else:
        (folder / "clusters.tsv").write_text(
            "id\tcluster\n" + "".join(f"{id}\t{thing}\n" for id, thing in things[0])
        )


def measure(folder: Path, out: Path) -> dict:
    sources, (reference,) = (
        sorted(folder.glob("*.csv")),
        [f for f in folder.glob("*.tsv") if f.stem in ("links", "clusters")],
    )
    tables = [Table.of(str(source), [source], ReadOptions()) for source in sources]
    records = sum(table.estimated_rows for table in tables)
    needed = 2 * records * memory_per_record(tables) / 2**30

    def run(*options: object) -> dict:
        command = [
            KGZOO,
            "align" if reference.stem == "links" else "cluster",
            *sources,
            "--out",
            out,
            *options,
        ]
        said = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stderr
        cuts = re.findall(r"Plain pairs: (\d+). Lone records: (\d+).*those: (\d+)", said.replace(",", ""))
        counts = dict(zip(("plain", "lone", "shards"), map(int, cuts[-1]), strict=True)) if cuts else {}
        if not reference.stat().st_size:
            return counts | {"links": len(out.read_text().splitlines()) - 1}
        return counts | {"f1": kgzoo.score(out, reference)["f1"]}

    return {
        "records": records,
        "whole": run(),
        "streamed": [run("--memory", share * needed) for share in (0.99, 0.5)],
    }


if __name__ == "__main__":
    for task in sys.argv[1:] or [*REAL, *INVENTED]:
        leave_out(task)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(os.environ["KGZOO_DATA"], "records", task) if task in REAL else Path(scratch)
            if task not in REAL:
                invent(task, folder)
            result = measure(folder, Path(scratch, "found.tsv"))
        record("streamed", task, result)
        print(task, result, flush=True)
