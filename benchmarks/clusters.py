"""Measure `kgzoo cluster` as a whole command: its accuracy, and how its time and memory grow.

Usage: KGZOO_DATA=FOLDER python benchmarks/clusters.py [--busy] [PATTERN]

Results go to benchmarks/results/clusters.json.
It needs the matchers of benchmarks/matchers.py. With --busy, it records no times.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path

import cluster_tasks as tasks
from cluster_tasks import AS_ONE, LEFT_ALONE, Task
from matchers import leave_out
from measure import KGZOO, record, timed

import kgzoo

CLEAN = ", clean"
ABOUT, ANSWERED = "patents, --about Name", "patents, 20 answers"
ANSWERS = 20
REAL = (
    *("historical", "fake_1000", "chicago", "patents", ABOUT, ANSWERED),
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


def answer(task: Task, store: Path) -> None:
    """Take the most doubtful entities, and say from the reference whether each is its best candidate."""
    found = kgzoo.cluster(*task.sources, store=store)
    doubtful = sorted(found.members, key=lambda member: member.probability)
    questions = (found.project.explain(member.id) for member in doubtful)
    asked = [(why.entity.id, why.other.id) for why in islice(filter(attrgetter("other"), questions), ANSWERS)]
    lines = (f"{a}\t{b}\t{int(task.truth[a] == task.truth[b])}\n" for a, b in asked)
    store.with_suffix(".tsv").write_text("left\tright\tprobability\n" + "".join(lines))


def measure(name: str, make: Callable[[Path], Task]) -> dict:
    leave_out(name)
    with tempfile.TemporaryDirectory() as folder:
        task, out = make(Path(folder)), Path(folder, "clusters.tsv")
        options = ["--out", str(out), "--json", *(["--clean"] if name.endswith(CLEAN) else [])]
        if name == ABOUT:
            options += ABOUT.split()[1:]
        if name == ANSWERED:
            answer(task, Path(folder, "answers.db"))
            options += ["--seeds", str(Path(folder, "answers.tsv"))]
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
        if re.search("".join(argument for argument in sys.argv[1:] if argument != "--busy"), name):
            result = measure(name, make) | ({"wall_seconds": None} if "--busy" in sys.argv else {})
            record("clusters", name, result)
            print(name, result, flush=True)
