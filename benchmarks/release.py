"""Run the same commands with this kgzoo and with another release, one after the other.

Usage: KGZOO_DATA=FOLDER python benchmarks/release.py COMMIT PROGRAM [WORK...]

PROGRAM is the `kgzoo` command of the release COMMIT. Each has run once before it is timed, so that
neither compiles its kernels. Results go to benchmarks/results/release.json.
"""

import argparse

import linking
from measure import KGZOO, measure, record

FITS = ("rrea-semi --dataset zh_en --recipe fast", "concord-lite --dataset zh_en")
WORK = [
    *(f"fit {options}" for options in FITS),
    *(f"align {task}" for task in [*linking.OAEI, *linking.THINNED]),
]


def figures(work: str, program: str) -> dict:
    command, _, rest = work.partition(" ")
    result = measure(rest, [], program) if command == "fit" else linking.measure(rest, False, [], program)
    return {key: result[key] for key in ("hits@1", "f1", "wall_seconds", "peak_gib") if key in result}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("program")
    parser.add_argument("work", nargs="*", default=WORK)
    given = parser.parse_args()
    for program in (given.program, KGZOO):
        for warm_up in ("fit rrea-semi --recipe fast --set epochs=2", "align restaurants"):
            figures(warm_up, program)
    for work in given.work:
        result = {"release": figures(work, given.program) | {"commit": given.commit}, **figures(work, KGZOO)}
        record("release", work, result)
        print(work, result, flush=True)
