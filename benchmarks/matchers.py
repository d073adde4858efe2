"""Train the two matchers from which all linking figures come. Each family is left out of one of them.

Usage: KGZOO_DATA=FOLDER python benchmarks/matchers.py [a] [b]

They go to build/matchers, as do the measured tasks.
"""

import os
import subprocess
import sys
from pathlib import Path

from measure import KGZOO

from kgzoo.pretraining.examples import INVENTED, TABLES, recipes

FOLDER = Path(__file__).absolute().parents[1] / "build" / "matchers"
LEFT_OUT_OF_A = {
    *("abt_buy", "dblp_acm", "splink_people", "chicago", "transactions", "geo", "patents"),
    *("anatomy", "restaurants", "person1", "srprs"),
}
"""With every second look-up. All other families are left out of `b`."""


def lookups() -> list[str]:
    return sorted(folder.name for folder in Path(os.environ["KGZOO_DATA"]).glob("records/lookups/*"))


def fold_without(family: str) -> str:
    return "a" if family in (*LEFT_OUT_OF_A, *lookups()[::2]) else "b"


def leave_out(task: str) -> None:
    """From now on, this process and its commands use the matcher that has not met this task's family."""
    name = task.partition(",")[0].removesuffix("_en_fr")
    family = next((family for family, folders in TABLES.items() if name in folders), name)
    os.environ["KGZOO_MATCHER"] = str(FOLDER / fold_without(family))


if __name__ == "__main__":
    data = Path(os.environ["KGZOO_DATA"])
    families = sorted({recipe.family for recipe in recipes(data)} - {INVENTED})
    for fold in sys.argv[1:] or "ab":
        without = [f"--without={family}" for family in families if fold_without(family) == fold]
        folders = [f"--data={data}", f"--cache={FOLDER / 'tasks'}", f"--out={FOLDER / fold}"]
        subprocess.run([KGZOO, "train-matcher", *folders, *without], check=True)
