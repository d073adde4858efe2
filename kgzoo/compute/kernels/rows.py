"""What all kernels share: threads, output buffers and arithmetic on matrix rows."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from kgzoo.compute.kernels.compiling import inlined

THREADS: int = numba.config.NUMBA_NUM_THREADS
SMALL_WORK = 20_000
"""Below this many rows or edges, waking a thread costs more than it saves."""
LOOK_AHEAD = 8
"""A row that is asked for this many entries early has come from memory when it is needed."""


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS, "kgzoo")


def in_parallel(function: Callable[..., Any], bounds: list[int], *arguments: Any) -> list[Any]:
    """Call `function(first, last, *arguments)` on each range between `bounds`, and list the results.

    Plain threads, unlike `prange`, compile quickly and let TensorFlow run two kernels at once.
    """
    first_range, *others = pairwise(bounds)
    futures = [_workers(os.getpid()).submit(function, *span, *arguments) for span in others]
    return [function(*first_range, *arguments), *(future.result() for future in futures)]


def even_bounds(count: int, work: int | None = None) -> list[int]:
    """Cut `count` rows into one range a thread. `work` defaults to the number of rows."""
    parts = THREADS if (count if work is None else work) >= SMALL_WORK else 1
    return [count * part // parts for part in range(parts + 1)]


def balanced_bounds(start: np.ndarray) -> list[int]:
    """Cut the rows of a CSR index into ranges with about equally many entries."""
    return [0, *(int(start.searchsorted(cut)) for cut in even_bounds(int(start[-1]))[1:-1]), len(start) - 1]


def buffer(*shape: int) -> np.ndarray:
    """An uninitialised float32 array, aligned so that TensorFlow can adopt it without a copy."""
    size = 4 * math.prod(shape)
    raw = np.empty(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(np.float32).reshape(shape)


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        integer, pointer = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], pointer), integer(0), integer(3), integer(1)])

    return numba.void(numba.int64), emit


@inlined
def ahead(rows: np.ndarray, current: int) -> np.uint32:
    """The row that a sweep over `rows` will need a few entries after `current`."""
    place = min(int(np.int64(current)) + LOOK_AHEAD, len(rows) - 1)
    return np.uint32(rows[np.uint64(place)])


@inlined
def prefetch(matrix: np.ndarray, rows: np.ndarray, current: int) -> None:
    """Start loading the row that is `ahead`."""
    address = np.int64(matrix.ctypes.data) + np.int64(ahead(rows, current)) * matrix.strides[0]
    for offset in range(0, matrix.strides[0], 64):
        _prefetch(address + offset)


@inlined
def dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> np.float32:
    total = np.float32(0)
    for c in range(a.shape[1]):
        total += a[i, c] * b[j, c]
    return total


@inlined
def clear(out: np.ndarray, i: int) -> None:
    for c in range(out.shape[1]):
        out[i, c] = 0


@inlined
def decay(gap: np.float32) -> np.float32:
    """exp(−gap) for a gap of at least 0, to six digits. Unlike a call of `np.exp`, it can be vectorised."""
    f32 = np.float32
    gap = f32(80) if gap > f32(80) else gap  # Float32 ends soon after. NaN stays NaN.
    halvings = np.int32(gap * f32(1 / math.log(2)) + f32(0.5))
    x = f32(halvings) * f32(math.log(2)) - gap
    series = f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720)))
    series = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * series))
    power_of_two = np.int32((127 - halvings) << 23).view(np.float32)
    return series * power_of_two
