"""Linking tasks in many languages, from the Unicode CLDR data that Babel carries."""

import csv
from pathlib import Path

import numpy as np
from babel import Locale
from linking_tasks import Task

KINDS = ("cities", "countries", "languages")
LANGUAGES = ("ru", "ar", "ja", "de", "el", "uk", "ka", "hi", "th", "ko", "he", "fa", "zh", "tr", "fi")
KEPT = 0.8
"""The share of the things that each side lists."""


def names(kind: str, language: str) -> dict[str, str]:
    locale = Locale.parse(language)
    if kind == "cities":
        stated = {zone: about["city"] for zone, about in locale.time_zones.items() if "city" in about}
        # A Latin name is left out of the data where the zone's own spells it.
        spelt = {zone: zone.rpartition("/")[2].replace("_", " ") for zone in Locale("ru").time_zones}
        return spelt | stated if language in ("en", "de", "tr", "fi") else stated
    return dict(locale.territories if kind == "countries" else locale.languages)


def write(
    kind: str, language: str, folder: Path, size: int | None = None, kept: float = KEPT, draw: int = 0
) -> Task:
    """Two tables of names, the left one in English. `size` keeps only so many things."""
    sides, rng = [names(kind, "en"), names(kind, language)], np.random.default_rng(draw)
    things = rng.permutation(sorted(sides[0].keys() & sides[1].keys()))[:size]
    files, ids = [folder / "left.csv", folder / "right.csv"], []
    for letter, file, named in zip("ab", files, sides, strict=True):
        listed = rng.permutation(things)[: round(kept * len(things))]
        ids.append({thing: f"{letter}{number}" for number, thing in enumerate(listed)})
        with file.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows(
                [("id", "name"), *((id, named[thing]) for thing, id in ids[-1].items())]
            )
    reference = sorted((ids[0][thing], ids[1][thing]) for thing in ids[0].keys() & ids[1].keys())
    return Task(files[0], files[1], reference)
