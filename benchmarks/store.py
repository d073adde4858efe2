"""Measure a store at 100,000 records a side: linking, an update, `explain --store` and the page's server.

Usage: KGZOO_DATA=FOLDER python benchmarks/store.py [TASK...]

Results go to benchmarks/results/store.json.
"""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np
import people
import requests
from measure import KGZOO, record, timed

import kgzoo
from kgzoo.formats.link_files import read_links

SIZE = 100_000
NEW = 0.01
TASKS = {
    "ten columns": ("align", ()),
    "four columns": ("align", ("given_name", "surname", "suburb", "postcode")),
    "ten columns, clustered": ("cluster", ()),
}
UPDATES = 3
REQUESTS = 50


def measure(verb: str, columns: tuple[str, ...], folder: Path) -> dict:
    left, right, truth = people.invent(SIZE, columns)

    def run(rows: int, name: str, store: str) -> dict:
        for file, table in (("left.csv", left), ("right.csv", right)):
            people.write(folder / file, table[:rows])
        command = [
            KGZOO,
            verb,
            "left.csv",
            "right.csv",
            "--out",
            f"{name}.tsv",
            "--store",
            store,
            "--json",
        ]
        result = timed(command, str(folder))
        return {"wall_seconds": result["wall_seconds"], "peak_gib": result["peak_gib"]}

    def scored(name: str) -> dict:
        """On all links, and on those with a new end, where an update could hide its faults."""
        links = (read_links if verb == "align" else fellow_members)(folder / f"{name}.tsv")
        of_new = [[link for link in own if not new.isdisjoint(link[:2])] for own in (links, truth)]
        return {"f1": kgzoo.score(links, truth)["f1"], "f1_new": kgzoo.score(*of_new)["f1"]}

    old = round(SIZE * (1 - NEW))
    new = {row["id"] for table in (left, right) for row in table[old:]}
    run(old, "old", "old.db")
    updates = []
    for _ in range(UPDATES):
        shutil.copy(folder / "old.db", folder / "updated.db")
        updates.append(run(SIZE, "update", "updated.db"))
    result = {
        "updates": updates,
        "update": sorted(updates, key=lambda run: run["wall_seconds"])[UPDATES // 2] | scored("update"),
    }
    result["unchanged"] = run(SIZE, "unchanged", "updated.db")
    result["fresh"] = run(SIZE, "fresh", "fresh.db") | scored("fresh")
    explained = timed([KGZOO, "explain", "--store", "updated.db", truth[0][0], "--json"], str(folder))
    result["explain"] = {"wall_seconds": explained["wall_seconds"]}
    result["store_mib"] = round((folder / "updated.db").stat().st_size / 2**20)
    return result | served(folder / "updated.db", left, truth) if verb == "align" else result


def fellow_members(file: Path) -> list[tuple[str, str]]:
    """Every two members of a cluster, a left one first."""
    clusters = defaultdict(list)
    for row in csv.DictReader(file.read_text().splitlines(), delimiter="\t"):
        clusters[row["cluster"]].append(row["id"])
    return [pair for members in clusters.values() for pair in combinations(sorted(members), 2)]


def served(store: Path, table: people.Table, truth: list[tuple[str, str]]) -> dict:
    """Seconds for all the requests that the page makes for one action, until it can show the next view."""
    rng = random.Random(0)

    def get(path: str, **query: str) -> object:
        response = requests.get(address + path, query)
        response.raise_for_status()
        return response.json()

    def search(text: str) -> None:
        get("progress")
        get("search", text=text)

    def answer(link: tuple[str, str]) -> None:
        step = {"answers": [{"left": link[0], "right": link[1], "answer": "yes"}]}
        requests.post(address + "answer", json=step).raise_for_status()
        get("progress")
        get("list", name="questions")
        get("case", left=link[0], right=rng.choice(truth)[1])

    rows = rng.sample(table, REQUESTS)
    names = [f"{row['given_name']} {row['surname']}" for row in rows]
    texts = ["a", "nobody at all", *names, *(name[:3] for name in names), *(row["suburb"] for row in rows)]
    command = [KGZOO, "review", str(store), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            return {"search": seconds(search, texts), "answer": seconds(answer, rng.sample(truth, REQUESTS))}
        finally:
            server.terminate()


def seconds(action: Callable, inputs: list) -> dict:
    times = []
    for given in inputs:
        began = time.perf_counter()
        action(given)
        times.append(time.perf_counter() - began)
    return {"median": round(float(np.median(times)), 3), "slowest": round(max(times), 3)}


if __name__ == "__main__":
    for task in sys.argv[1:] or TASKS:
        with tempfile.TemporaryDirectory() as scratch:
            measured = measure(*TASKS[task], Path(scratch))
        record("store", task, measured)
        print(task, measured, flush=True)
