"""Telling the user of work that takes more than a moment, on standard error."""

import logging
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

logger = logging.getLogger(__name__)

T = TypeVar("T")
PATIENCE = 3
"""Seconds. Shorter work shows no bar."""
LOG_INTERVAL = 20
"""Seconds between two updates that go to a file, which keeps them all."""


def bar_options() -> dict[str, Any]:
    interval = 0.2 if sys.stderr.isatty() else LOG_INTERVAL
    return {"mininterval": interval, "maxinterval": 3 * interval}


def steps(items: Iterable[T], doing: str, unit: str) -> Iterable[T]:
    """The items, counted on a bar if kgzoo's log shows information."""
    if not logger.isEnabledFor(logging.INFO):
        return items
    return tqdm(items, doing, unit=f" {unit}s", leave=False, delay=PATIENCE, **bar_options())
