"""Products with one large matrix: on the GPU where there is one, else by NumPy."""

import shutil
import subprocess
from collections.abc import Callable
from functools import cache

import numpy as np

from kgzoo.runtime import prepare_tensorflow

GPU_CELLS = 10_000_000
"""Smaller products do not repay the copies."""


@cache
def gpu_is_present() -> bool:
    # Without a driver there is no need to import TensorFlow, which takes seconds.
    if not shutil.which("nvidia-smi"):
        return False
    return bool(prepare_tensorflow().config.get_visible_devices("GPU"))


def gpu_memory() -> int | None:
    """The bytes of the machine's largest card, if one is used and says. TensorFlow does not tell."""
    if not gpu_is_present():
        return None
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    mebibytes = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    return max((int(mebibyte) * 2**20 for mebibyte in mebibytes if mebibyte.isdigit()), default=None)


def multiplier(right: np.ndarray, rows: int) -> Callable[[np.ndarray], np.ndarray]:
    """For [m, d] `right`, a function from a block of the `rows` left rows, [b, d], to its [b, m] products."""
    if rows * len(right) < GPU_CELLS or not gpu_is_present():
        return lambda left: left @ right.T
    tf = prepare_tensorflow()
    # TensorFloat-32 keeps three digits, which would turn ties into ranks.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    kept = tf.identity(right)
    return lambda left: tf.matmul(left, kept, transpose_b=True).numpy()
