"""How the kernels are compiled, and kept for the next run."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event

logger = logging.getLogger(__name__)

# Sums may be reordered, but NaN and infinity must survive so that a diverged run is noticed.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_KERNELS: list[Any] = []


def _compiler(fast_math: set[str]) -> Callable[[Callable[..., Any]], Any]:
    def compiled(function: Callable[..., Any]) -> Any:
        options: dict[str, Any] = {"nogil": True, "fastmath": fast_math, "error_model": "numpy"}
        try:
            dispatcher = numba.njit(function, cache=True, **options)
        except RuntimeError:  # No folder can be written, as in a read-only container.
            dispatcher = numba.njit(function, **options)
        _KERNELS.append(dispatcher)
        return dispatcher

    return compiled


kernel = _compiler(FAST_MATH)
in_order = _compiler(FAST_MATH - {"reassoc"})
inlined = numba.njit(inline="always", fastmath=FAST_MATH, error_model="numpy")


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher in _KERNELS:
            _announce(is_kept=dispatcher.stats.cache_path is not None)

    def on_end(self, ended: event.Event) -> None:
        pass


@cache
def _announce(is_kept: bool) -> None:
    unkept = "Every run must, until NUMBA_CACHE_DIR names a folder that can be written."
    logger.info("Compiling kernels for this processor. %s", "Later runs reuse them." if is_kept else unkept)


event.register("numba:compile", _Announcer())
