"""Measure `kgzoo cluster` as a whole command: its accuracy, and how its time and memory grow.

Usage: KGZOO_DATA=FOLDER python benchmarks/clusters.py [PATTERN]

Results go to benchmarks/results/clusters.json. Use an idle machine.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cluster_tasks as tasks
from cluster_tasks import AS_ONE, LEFT_ALONE, Task
from measure import KGZOO, record, timed

import kgzoo

CLEAN = ", clean"
REAL = (
    *("geo", "geo" + CLEAN, "cora", "febrl4" + AS_ONE, "febrl4_disjoint" + AS_ONE, "febrl4" + LEFT_ALONE),
    *(name + form for name in ("dblp_acm", "abt_buy") for form in ("", CLEAN, AS_ONE, LEFT_ALONE)),
    *(
        name + form
        for name in ("amazon_google", "restaurants", "doremus_ht", "anatomy")
        for form in ("", CLEAN)
    ),
)
SIZES = ((10_000, 1), (100_000, 1), (10_000, 2), (100_000, 2), (20_000, 2), (50_000, 5), (100_000, 10))
"""Records in all, and sources. The last three have 10,000 records in each source."""


def measure(make: Callable[[Path], Task], is_clean: bool) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        task, out = make(Path(folder)), Path(folder, "clusters.tsv")
        options = ["--out", str(out), "--json", *(["--clean"] if is_clean else [])]
        result = timed([KGZOO, "cluster", *map(str, task.sources), *options])
        kept = {key: result[key] for key in ("entities", "clusters", "wall_seconds", "peak_gib")}
        return kept | (
            kgzoo.score(out, task.truth, partial=task.is_partial, ignore_case=True) if task.truth else {}
        )


if __name__ == "__main__":
    makers = {name: partial(tasks.prepare, name.removesuffix(CLEAN)) for name in REAL}
    makers |= {
        f"{tasks.INVENTED}, {size}, {count}": partial(tasks.invented, size, count) for size, count in SIZES
    }
    for name, make in makers.items():
        if re.search("".join(sys.argv[1:]), name):
            record("clusters", name, result := measure(make, name.endswith(CLEAN)))
            print(name, result, flush=True)
