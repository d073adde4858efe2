"""Time two commands on graphs beside an earlier release, in turns.

Usage: KGZOO_DATA=FOLDER python benchmarks/release.py COMMIT COMMAND

COMMAND starts that release's kgzoo. Results go to benchmarks/results/release.json.
"""

import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import scale
from measure import KGZOO, record, timed

FIT = "fit concord-lite --dataset zh_en --overwrite"
FIT_RUNS = 3


def in_turns(programs: list[list[str]], command: str, folder: Path, runs: int) -> list[dict]:
    """For each program, the median of its times, with its last run's peak and score."""
    turns = [[once(program, command, folder) for program in programs] for _ in range(runs)]
    return [
        own[-1] | {"wall_seconds": statistics.median(run["wall_seconds"] for run in own)}
        for own in zip(*turns, strict=True)
    ]


def once(program: list[str], command: str, folder: Path) -> dict:
    result = timed([*program, *command.split(), "--json"], str(folder))
    score = result["hits@1"] if command == FIT else scale.f1_of_new_links(folder)
    return {"wall_seconds": result["wall_seconds"], "peak_gib": result["peak_gib"], "score": score}


if __name__ == "__main__":
    commit, programs = sys.argv[1], [shlex.split(sys.argv[2]), [KGZOO]]
    with tempfile.TemporaryDirectory() as scratch:
        tasks = {
            "`concord-lite` on zh_en": (FIT, Path(scratch), FIT_RUNS),
            "`align` on generated graphs of a million a side": (
                scale.ALIGN,
                scale.graphs(10**6, scale.DATA),
                1,
            ),
        }
        # These compile the kernels.
        in_turns(programs, FIT, Path(scratch), 1)
        in_turns(programs, scale.ALIGN, scale.graphs(10**4, scale.DATA), 1)
        for name, task in tasks.items():
            earlier, now = in_turns(programs, *task)
            record("release", name, now | {"earlier": earlier | {"commit": commit}})
            print(name, earlier, now, flush=True)
