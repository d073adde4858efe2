"""Run the same commands with this kgzoo and with another release, one after the other.

Usage: KGZOO_DATA=FOLDER python benchmarks/release.py COMMIT PROGRAM [WORK...] [--runs N]

PROGRAM is the `kgzoo` command of the release COMMIT. Each has run once before it is timed, so that
neither compiles its kernels. With several runs the two take turns, and each one's median time counts.
Results go to benchmarks/results/release.json.
"""

import argparse
import statistics

import linking
from linking_tasks import OAEI
from measure import KGZOO, measure, record

FITS = (
    "rrea-basic --dataset zh_en --recipe fast",
    "rrea-semi --dataset zh_en --recipe fast",
    "concord-lite --dataset zh_en",
    "concord-lite --dataset contea_fr_en --candidates all",
)
WORK = [
    *(f"fit {options}" for options in FITS),
    *(f"align {task}" for task in [*OAEI, "srprs_en_fr", "openea_d_y_15k_v1"]),
]
WARM_UPS = ("fit rrea-semi --recipe fast --set epochs=2", "fit concord-lite", "align restaurants")


def figures(work: str, program: str) -> dict:
    command, _, rest = work.partition(" ")
    result = measure(rest, [], program) if command == "fit" else linking.measure(rest, program)
    return {
        key: result[key]
        for key in ("hits@1", "f1", "wall_seconds", "peak_gib", "folder_mib")
        if key in result
    }


def summary(runs: tuple[dict, ...]) -> dict:
    seconds = [run["wall_seconds"] for run in runs]
    return runs[-1] | {"wall_seconds": statistics.median(seconds), "each_run": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("program")
    parser.add_argument("work", nargs="*", default=WORK)
    parser.add_argument("--runs", type=int, default=1)
    given = parser.parse_args()
    for program in (given.program, KGZOO):
        for warm_up in WARM_UPS:
            figures(warm_up, program)
    for work in given.work:
        turns = [(figures(work, given.program), figures(work, KGZOO)) for _ in range(given.runs)]
        released, current = map(summary, zip(*turns, strict=True))
        result = {"release": released | {"commit": given.commit}, **current, "runs": given.runs}
        record("release", work, result)
        print(work, result, flush=True)
