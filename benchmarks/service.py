"""Time single records against a large store: in a warm process, and over HTTP while the store is updated.

Usage: KGZOO_DATA=FOLDER python benchmarks/service.py [SIZE]

The store links a tenth of the left table of invented people with the whole right one.
Results go to benchmarks/results/service.json.
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import peer
import psutil
import requests
from matchers import leave_out
from measure import KGZOO, record, timed

import kgzoo

ASKED = 1000
CLIENTS = 24
LOAD_SECONDS = 20
NEW_ROWS = 1000


def in_process(store: str, records: str) -> dict:
    project, seconds = kgzoo.Project(store), []
    rows = json.loads(Path(records).read_text())
    project.match(rows[0])
    for row in rows:
        began = time.perf_counter()
        project.match(row)
        seconds.append(time.perf_counter() - began)
    return dict(
        zip(
            ("median_ms", "p99_ms"), np.percentile(seconds, [50, 99]).dot(1000).round(1).tolist(), strict=True
        )
    )


def load(address: str, rows: list[dict], other: subprocess.Popen | None) -> dict:
    """Each client asks again as soon as it has its answer, for a while or until the `other` process ends."""
    began = time.perf_counter()

    def ask(first: int) -> list[tuple[float, bool]]:
        answers: list[tuple[float, bool]] = []
        with requests.Session() as session:
            while other.poll() is None if other else time.perf_counter() - began < LOAD_SECONDS:
                sent, row = time.perf_counter(), rows[(first + CLIENTS * len(answers)) % len(rows)]
                is_answered = session.post(address + "match", json=row).ok
                answers.append((time.perf_counter() - sent, is_answered))
        return answers

    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = [answer for some in clients.map(ask, range(CLIENTS)) for answer in some]
    return {
        "per_second": round(len(answers) / (time.perf_counter() - began), 1),
        "failed": sum(not is_answered for _, is_answered in answers),
        "slowest_seconds": round(max(answers)[0], 1),
    }


def measure(tables: Path, size: int, folder: Path) -> dict:
    with (tables / "left.csv").open() as lines:
        header, stored, new, asked = (
            list(islice(lines, count)) for count in (1, size // 10, NEW_ROWS, ASKED)
        )
    (folder / "left.csv").write_text("".join(header + stored))
    columns = header[0].strip().split(",")[1:]
    rows = [dict(zip(columns, line.strip().split(",")[1:], strict=False)) for line in asked]
    (folder / "asked.json").write_text(json.dumps(rows))
    align = [
        KGZOO,
        "align",
        "left.csv",
        str(tables / "right.csv"),
        "--out",
        "links.tsv",
        "--store",
        "s.db",
        "--json",
    ]
    timed(align, str(folder))
    alone = timed([sys.executable, str(Path(__file__).absolute()), "s.db", "asked.json"], str(folder))
    result = {"records": size} | {key: alone[key] for key in ("median_ms", "p99_ms", "peak_gib")}
    with subprocess.Popen([KGZOO, "serve", "s.db"], stdout=subprocess.PIPE, text=True, cwd=folder) as service:
        try:
            address = service.stdout.readline().strip()
            result["served"] = load(address, rows, None)
            (folder / "left.csv").write_text("".join(header + stored + new))
            with subprocess.Popen(align, cwd=folder, stdout=subprocess.DEVNULL) as update:
                result["while_updated"] = load(address, rows, update)
            assert update.returncode == 0
            return result | {"service_gib": round(psutil.Process(service.pid).memory_info().rss / 2**30, 2)}
        finally:
            service.terminate()


if __name__ == "__main__":
    if len(sys.argv) == 3:
        sys.exit(print(json.dumps(in_process(*sys.argv[1:]))))
    size = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    leave_out("febrl4")
    with tempfile.TemporaryDirectory() as scratch:
        measured = measure(peer.tables(size, peer.DATA), size, Path(scratch))
    record("service", f"{size} records", measured)
    print(measured)
