"""The pretrained models that come with kgzoo: their manifest, and their compact weights."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.errors import KgzooError

WEIGHTS = "weights.npz"
LARGE = 10_000
"""A table of this many numbers is stored in one byte each."""
STEPS = 127
STEPS_OF_A_CHANGE = 15
"""A change is small beside its table, so coarser steps serve, and they compress to half the size."""


def shelf() -> Path:
    return Path(str(resources.files("kgzoo_saved_models")))


def manifest() -> dict[str, dict[str, Any]]:
    """Each model's scores, and the SHA-256 of its `files`."""
    try:
        return json.loads((shelf() / "manifest.json").read_bytes())
    except (OSError, ValueError):
        raise _damaged(shelf() / "manifest.json") from None


def checksums(folder: Path) -> dict[str, str]:
    """Of all files but cards and symbolic links, which a clone on Windows may turn into text."""
    paths = (path for path in folder.rglob("*") if path.suffix != ".md" and not path.is_symlink())
    files = sorted(path for path in paths if path.is_file())
    return {p.relative_to(folder).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest() for p in files}


def verified_folder(name: str) -> Path:
    found = checksums(folder := shelf() / name)
    for file, checksum in manifest()[name]["files"].items():
        if found.get(file) != checksum:
            raise _damaged(folder / file)
    return folder


def save_weights(
    weights: Sequence[np.ndarray], path: Path, starts: Mapping[int, np.ndarray] | None = None
) -> None:
    """Each row of a large table becomes 8-bit integers and one scale.

    `starts` has, by its number, the first value of a table that is made from the data. Of such a table,
    only the change is kept.
    """
    arrays: dict[str, np.ndarray] = {}
    for i, values in enumerate(weights):
        scale, steps = np.ones((), np.float32), STEPS
        if starts and i in starts:
            values, steps = values - starts[i], STEPS_OF_A_CHANGE
            arrays[f"is_change_{i}"] = np.array(True)
        if values.ndim == 2 and values.size >= LARGE:
            scale = np.abs(values).max(1, keepdims=True).clip(1e-12) / np.float32(steps)
            values = np.round(values / scale).astype(np.int8)
        arrays |= {f"values_{i}": values, f"scale_{i}": scale}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_weights(path: Path, starts: Sequence[np.ndarray]) -> list[np.ndarray]:
    """`starts` are the weights of the model as it is built."""
    with np.load(path) as saved:
        return [
            saved[f"values_{i}"] * saved[f"scale_{i}"] + (start if f"is_change_{i}" in saved else 0)
            for i, start in enumerate(starts)
        ]


def _damaged(path: Path) -> KgzooError:
    return KgzooError(f"{path} is missing or damaged. Install kgzoo again.")
