"""Link a large pair in one process, and then on two Ray nodes of this machine, where a worker is killed.

Usage: python benchmarks/on_ray.py graphs [--size N] [--store MIB...] [--data FOLDER]

A peak is the highest resident memory that Linux saw in a process, shared pages included. A node's
is the highest sum over its processes, sampled twice a second.
Results go to benchmarks/results/on_ray.json.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import loopback
import peer
import psutil
import scale
from measure import KGZOO, record, timed

SECONDS_BETWEEN_LOOKS = 0.5
BUSY_WORKER = "ray::work"
"""Ray names a process after its task."""
NODE = "raylet"
"""It starts all other processes of its node."""


class Kind(NamedTuple):
    write: Callable[[int, Path], Path]
    command: str
    score: Callable[[Path], float]


class Watch:
    """The memory of all that this script has started. It kills one busy worker after `patience` looks."""

    def __init__(self, patience: int) -> None:
        self.patience, self.killed = patience, 0
        self.peak_kib, self.workers = Counter[int](), set[int]()
        self.node_bytes = 0

    def look(self) -> None:
        self.patience -= 1
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, OSError):
                name, number = process.name(), process.pid
                if name != "kgzoo":
                    self.peak_kib[number] = max(self.peak_kib[number], _peak_kib(number))
                if name == NODE:
                    self.node_bytes = max(self.node_bytes, _whole_node(process))
                if name.startswith(BUSY_WORKER):
                    self.workers.add(number)
                    if self.patience < 0 and not self.killed:
                        process.kill()
                        self.killed += 1

    def highest_gib(self) -> dict[str, float]:
        roles = {"worker": self.workers, "ray": self.peak_kib.keys() - self.workers}
        return {
            role: round(max(map(self.peak_kib.__getitem__, own)) / 2**20, 2) for role, own in roles.items()
        }


def _whole_node(first: psutil.Process) -> int:
    """In bytes. A page that several processes have in use is divided among them."""
    return sum(own.memory_full_info().pss for own in [first, *first.children(recursive=True)])


def _peak_kib(process: int) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


def on_two_nodes(command: list[str], folder: Path, store_mib: int, kill_after: float) -> dict:
    watch = Watch(round(kill_after / SECONDS_BETWEEN_LOOKS))
    with loopback.cluster(store_mib) as nodes, ThreadPoolExecutor(1) as thread:
        run = thread.submit(timed, [*command, "--ray", nodes.address], str(folder))
        while wait([run], SECONDS_BETWEEN_LOOKS).not_done:
            watch.look()
    return {
        "wall_seconds": run.result()["wall_seconds"],
        "peak_gib": {"command": run.result()["peak_gib"], **watch.highest_gib()},
        "node_gib": round(watch.node_bytes / 2**30, 2),
        "workers_killed": watch.killed,
    }


KINDS = {
    "graphs": Kind(scale.graphs, scale.ALIGN, scale.f1_of_new_links),
}


def elsewhere(function: Callable, *arguments: Any) -> Any:
    """A command's peak starts at that of the process which starts it, so this one must stay small."""
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def compare(kind: Kind, folder: Path, stores: list[int]) -> Iterator[dict]:
    command = [KGZOO, *kind.command.split(), "--json"]
    out = folder / command[command.index("--out") + 1]
    alone = peer.figures(timed(command, str(folder)) | {"f1": elsewhere(kind.score, folder)})
    expected = out.read_bytes()
    for store_mib in stores:
        out.unlink()
        spread = on_two_nodes(command, folder, store_mib, kill_after=alone["wall_seconds"])
        yield {"store_mib": store_mib, "alone": alone, **spread, "same_links": out.read_bytes() == expected}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--store", type=int, nargs="+", default=[256], help="each node's object store")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "kgzoo-scale"))
    given = parser.parse_args()
    kind = KINDS[given.kind]
    for result in compare(kind, elsewhere(kind.write, given.size, given.data), given.store):
        task = {"kind": given.kind, "entities_a_side": given.size}
        record("on_ray", f"{given.kind} {given.size} {result['store_mib']}", task | result)
        print(result, flush=True)
