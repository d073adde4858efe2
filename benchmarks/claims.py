"""Rerun the RREA paper's experiments on zh_en, with one seed.

Usage: python benchmarks/claims.py [--out FOLDER] [PRESET...]

Finished runs are kept in FOLDER. Results go to benchmarks/results/claims.json.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from measure import KGZOO, record, timed

OPTIONS = {
    "rrea-table-2": "",
    "rrea-table-3": "",
    "rrea-table-9": "--recipe fast",
    "rrea-figure-5": "rrea-basic --recipe fast",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("presets", nargs="*", default=OPTIONS)
    parser.add_argument("--out", default=str(Path(tempfile.gettempdir(), "kgzoo-claims")))
    given = parser.parse_args()
    for preset in given.presets:
        command = f"benchmark --preset {preset} --dataset zh_en --seeds 1 {OPTIONS[preset]}".strip()
        rows = timed([KGZOO, *shlex.split(command), "--out", given.out, "--json"])["rows"]
        record("claims", preset, {"command": f"kgzoo {command}", "rows": rows})
