"""Time `align` and `cluster` on tables too large for people.py to invent, on one machine and on Ray.

Usage: KGZOO_DATA=FOLDER python benchmarks/many_people.py SIZE [--memory GIB] [--cluster] [--nodes N...]

The tables are drawn as people.py draws them, but by DuckDB. With --cluster, both are one table.
With --nodes, the command also runs on Ray with so many nodes of this machine, each with one processor.
--peer takes a command as peer.py does.
Results go to benchmarks/results/many-people.json.
"""

import argparse
import os
import shlex
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import duckdb
import loopback
import on_ray
import peer
import people
import psutil
from matchers import leave_out
from measure import KGZOO, record, timed

from kgzoo.files import staged

STORE_MIB = 128


def tables(size: int, data: Path) -> Path:
    """Person n has the ids Ln and Rn. The rows are in random order."""
    if (folder := data / f"many-people-{size}").exists():
        return folder
    febrl = people.read(Path(os.environ["KGZOO_DATA"], "records/febrl4/left.csv"))
    database, columns = (
        duckdb.connect(config={"memory_limit": "4GB", "temp_directory": str(data / "spilled")}),
        list(febrl[0])[1:],
    )
    drawn = {c: f"(SELECT cell FROM {c} WHERE place = hash('{c}' || n) % {len(febrl)})" for c in columns}
    drawn["date_of_birth"] = "strftime(DATE '1920-01-01' + (hash('born' || n) % 33000)::INT, '%Y%m%d')"
    drawn["soc_sec_id"] = "(100000000 + hash('id' || n) % 900000000)::VARCHAR"
    for column in columns:
        cells = [row[column] for row in febrl]
        database.execute(
            f"CREATE TABLE {column} AS SELECT unnest(range({len(cells)})) AS place, unnest(?) AS cell",
            [cells],
        )
    database.execute("CREATE MACRO shorter(cell, k) AS if(k = length(cell), '', cell[:k] || cell[k + 2:])")
    database.execute(
        f"CREATE MACRO spoilt(cell, draw) AS if(draw % 1000 >= {1000 * people.DAMAGED}, cell, "
        "shorter(cell, (draw // 1000) % (length(cell) + 1)))"
    )
    first = round(size * (1 - people.OVERLAP))
    with staged(folder) as draft:
        draft.mkdir()
        for side, start in (("left", 0), ("right", first)):
            clean = (
                f"SELECT n, {', '.join(f'{drawn[c]} AS {c}' for c in columns)} FROM range({start}, "
                f"{start + size}) AS t(n)"
            )
            cells = (
                f"nullif(spoilt({c}, (hash('spoilt {c}' || n) >> 8)::BIGINT), '') AS {c}"
                if start
                else f"nullif({c}, '') AS {c}"
                for c in columns
            )
            rows = database.sql(
                f"SELECT '{side[0].upper()}' || n AS id, {', '.join(cells)} FROM ({clean}) ORDER BY hash(id)"
            )
            rows.write_csv(str(draft / f"{side}.csv"))
        database.sql(f"FROM read_csv('{draft}/*.csv', all_varchar = true) ORDER BY hash(id)").write_csv(
            str(draft / "both.txt")
        )
        (draft / "both.txt").rename(draft / "both.csv")
    return folder


def f1(out: Path, size: int, is_clustered: bool) -> float:
    """By pairs."""
    pairs = f"""SELECT "left" AS a, "right" AS b FROM '{out}'"""
    if is_clustered:
        pairs = (
            f"SELECT x.id AS a, y.id AS b FROM '{out}' AS x JOIN '{out}' AS y USING (cluster) WHERE x.id < "
            "y.id"
        )
    right, found = duckdb.sql(f"SELECT count(*) FILTER (a[2:] = b[2:]), count(*) FROM ({pairs})").fetchall()[
        0
    ]
    return 2 * right / (found + people.OVERLAP * size)


def watched(command: list[str], folder: Path) -> dict:
    """With the peaks of the command's processes together and of a node's, and all processor time."""
    peaks, began = {"together_gib": 0.0, "node_gib": 0.0}, psutil.cpu_times()
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(timed, command, str(folder))
        while wait([run], on_ray.SECONDS_BETWEEN_LOOKS).not_done:
            for process in psutil.Process().children():
                with suppress(psutil.Error):
                    if key := {"kgzoo": "together_gib", on_ray.NODE: "node_gib"}.get(process.name()):
                        held = sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                        peaks[key] = max(peaks[key], round(held / 2**30, 2))
    ended = psutil.cpu_times()
    busy = ended.user + ended.system - began.user - began.system
    return (
        {key: run.result()[key] for key in ("wall_seconds", "peak_gib")}
        | peaks
        | {"processor_seconds": round(busy)}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("size", type=int)
    parser.add_argument("--memory")
    parser.add_argument("--cluster", action="store_true")
    parser.add_argument("--nodes", type=int, nargs="*", default=[])
    parser.add_argument("--peer", type=shlex.split)
    given = parser.parse_args()
    leave_out("febrl4")
    folder = on_ray.elsewhere(tables, given.size, peer.DATA)
    words = "cluster both.csv" if given.cluster else "align left.csv right.csv"
    words += f" --memory {given.memory}" if given.memory else ""
    command, out, expected = (
        [KGZOO, *words.split(), "--out", "found.tsv", "--json"],
        folder / "found.tsv",
        b"",
    )
    for nodes in [0, *given.nodes]:
        if nodes:
            with loopback.cluster(STORE_MIB, nodes) as cluster:
                result = watched([*command, "--ray", cluster.address], folder)
            result["same_links"] = out.read_bytes() == expected
        else:
            result = watched(command, folder)
            expected = out.read_bytes() if given.nodes else b""
        result |= {"command": words, "size": given.size, "nodes": nodes}
        result["f1"] = on_ray.elsewhere(f1, out, given.size, given.cluster)
        if given.peer and not nodes:
            result["peer"] = peer.figures(timed([*given.peer, str(folder)]))
        record("many-people", f"{words} {given.size} {nodes}", result)
        print(result, flush=True)
