"""Run one group of kgzoo commands and record each one's scores, wall time and peak memory.

Usage: python benchmarks/measure.py GROUP [--only PATTERN]

Results go to benchmarks/results/GROUP.json, where a new measurement replaces that of the same command.
Use an idle machine, or pass --busy, which records the time only as an upper bound.
"""

import argparse
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from groups import GROUPS, ONCE

RESULTS = Path(__file__).parent / "results"
KGZOO = str(Path(sys.executable).with_name("kgzoo"))


def commit() -> str:
    """The commit that is measured. A plus says that the package differs from it."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=RESULTS.parents[1], text=True).strip()

    is_changed = git("status", "--porcelain", "kgzoo", "cli")
    return git("rev-parse", "--short", "HEAD") + ("+" if is_changed else "")


def timed(command: list[str], folder: str | None = None, environment: dict | None = None) -> dict[str, Any]:
    """The JSON that a command prints, with its whole time and its peak memory."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {shlex.join(command)}")
    seconds = round(time.perf_counter() - began, 1)
    return {**json.loads(output), "wall_seconds": seconds, "peak_gib": round(usage.ru_maxrss / 2**20, 2)}


def read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text()) if path.exists() else {}


def record(group: str, key: str, result: dict[str, Any]) -> None:
    path, result = RESULTS / f"{group}.json", result | {"hardware": hardware(), "commit": commit()}
    lines = (
        f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted((read(path) | {key: result}).items())
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )
    return f"{name}, {os.cpu_count()} cores"


def measure(options: str, variants: list[str]) -> dict[str, Any]:
    """Fit once, then evaluate the run under each variant's options."""
    with tempfile.TemporaryDirectory() as folder:
        given = map(os.path.expandvars, shlex.split(options))
        result = timed([KGZOO, "fit", *given, "--out", "run", "--json"], folder)
        stored = json.loads(Path(folder, "run", "kgzoo.json").read_text())
        result |= {key: stored[key] for key in ("seconds", "settings", "versions")}
        # A file that is linked twice takes its room once.
        sizes = {file.stat().st_ino: file.stat().st_size for file in Path(folder, "run").rglob("*")}
        result["folder_mib"] = round(sum(sizes.values()) / 2**20)
        for variant in variants:
            scores = timed([KGZOO, "evaluate", "run", *shlex.split(variant), "--json"], folder)
            result.setdefault("variants", {})[variant] = {
                key: scores[key] for key in ("hits@1", "hits@10", "mrr", "all_candidates") if key in scores
            }
    del result["run"]
    return result


def is_whole(options: str, result: dict[str, Any]) -> bool:
    """Whether it has the scores of both protocols, or was not to."""
    return bool(result) and (ONCE in options or "all_candidates" in result or "test_candidates" in result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("--only", default="", help="run only the commands that match this pattern")
    parser.add_argument("--missing", action="store_true", help="skip the commands that have all their scores")
    parser.add_argument("--busy", action="store_true")
    arguments = parser.parse_args()
    path = RESULTS / f"{arguments.group}.json"
    for options, variants in GROUPS[arguments.group].items():
        is_done = is_whole(options, read(path).get(f"kgzoo fit {options}", {}))
        if re.search(arguments.only, options) and not (arguments.missing and is_done):
            result = measure(options, variants)
            if arguments.busy:
                result |= {"busy_seconds": result["wall_seconds"], "wall_seconds": None, "seconds": None}
            record(arguments.group, f"kgzoo fit {options}", result)
            print(
                options,
                result["hits@1"],
                result["wall_seconds"],
                result["peak_gib"],
                result.get("variants", ""),
                flush=True,
            )


if __name__ == "__main__":
    main()
