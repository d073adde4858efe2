"""Link two tables of invented people with kgzoo and with a peer, one after the other.

Usage: KGZOO_DATA=FOLDER python benchmarks/peer.py NAME COMMAND [SIZE...] [--runs N] [--data FOLDER]

COMMAND is given a folder with left.csv, right.csv and links.tsv, and prints JSON with its `f1`. Both are
timed as whole processes. With several runs the two take turns, and each one's median time counts.
Results go to benchmarks/results/peer.json.
"""

import argparse
import shlex
import statistics
import tempfile
from pathlib import Path

import people
from matchers import leave_out
from measure import KGZOO, record, timed

import kgzoo
from kgzoo.files import staged

DATA = Path(tempfile.gettempdir(), "kgzoo-scale")
COMMAND = "align left.csv right.csv --out found.tsv"


def tables(size: int, data: Path) -> Path:
    if not (folder := data / f"people-{size}").exists():
        left, right, links = people.invent(size)
        with staged(folder) as draft:
            draft.mkdir()
            people.write(draft / "left.csv", left)
            people.write(draft / "right.csv", right)
            (draft / "links.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in links))
    return folder


def figures(result: dict) -> dict:
    return {key: result[key] for key in ("f1", "wall_seconds", "peak_gib")}


def ours(folder: Path) -> dict:
    result = timed([KGZOO, *COMMAND.split(), "--json"], str(folder))
    return figures(result | kgzoo.score(folder / "found.tsv", folder / "links.tsv"))


def summary(runs: tuple[dict, ...]) -> dict:
    seconds = [run["wall_seconds"] for run in runs]
    return runs[-1] | {"wall_seconds": statistics.median(seconds), "each_run": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("command", type=shlex.split)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--data", type=Path, default=DATA)
    given = parser.parse_args()
    leave_out("febrl4")
    ours(tables(1_000, given.data))  # It compiles the kernels.
    for size in given.sizes:
        folder = tables(size, given.data)
        turns = [(figures(timed([*given.command, str(folder)])), ours(folder)) for _ in range(given.runs)]
        theirs, own = map(summary, zip(*turns, strict=True))
        result = {"size": size, "peer": theirs | {"name": given.name}, **own, "runs": given.runs}
        record("peer", f"{size} people", result)
        print(result, flush=True)
