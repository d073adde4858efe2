"""Process-wide settings for training and for memory. Importing this module changes nothing."""

import ctypes
import gc
import importlib
import mmap
import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Event
from types import ModuleType

from kgzoo.errors import KgzooError

# The numbers of mallopt's options.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_MMAP_MAX = -4
_M_ARENA_MAX = -8
_LARGEST_REUSED = 2**31 - 1
"""A compiled step takes all its memory as one block. In the heap, the next step might not fit its hole."""

_STORE_MAPPING = re.compile(rb"^(\w+)-(\w+) rw-s .*/plasma", re.MULTILINE)
"""The start and end of shared memory that belongs to Ray's store."""
OBJECTS_BETWEEN_COLLECTIONS = 20_000_000
_IS_OWN_PROCESS = Event()
ON_THE_CPU = "train on the CPU, with CUDA_VISIBLE_DEVICES set to nothing"


def own_process() -> None:
    """Let training tune this process's allocator. Commands call it, and a user's program keeps its own."""
    _IS_OWN_PROCESS.set()


def _reuse_large_blocks() -> None:
    """By default glibc maps each large array afresh, and its page faults cost more than its arithmetic."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_TRIM_THRESHOLD, _LARGEST_REUSED)
        if not set_option(_M_MMAP_THRESHOLD, _LARGEST_REUSED):  # An older glibc takes no such threshold.
            set_option(_M_MMAP_MAX, 0)


def release_free_pages() -> None:
    """Give the heap's holes back. Training leaves gigabytes of them, each too small for decoding's arrays."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def release_store_pages() -> None:
    """Let go of the pages of Ray's object store. They stay in the store, and come back when they are read.

    Linux would go on charging this process for every object that it has touched, and kill it first.
    """
    if platform.libc_ver()[0] == "glibc":
        for addresses in _STORE_MAPPING.findall(Path("/proc/self/maps").read_bytes()):
            first, end = (int(address, 16) for address in addresses)
            ctypes.CDLL(None).madvise(
                ctypes.c_void_p(first), ctypes.c_size_t(end - first), mmap.MADV_DONTNEED
            )


@cache
def prepare_tensorflow() -> ModuleType:
    """Import TensorFlow quietly, with GPU memory taken as it is needed."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # oneDNN's own pool keeps all that training used, and decoding could not reuse it.
    os.environ.setdefault("TF_ONEDNN_USE_SYSTEM_ALLOCATOR", "1")
    if _IS_OWN_PROCESS.is_set():
        _reuse_large_blocks()
    # Its libraries write to standard error while they load, before they read the log level.
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            return importlib.import_module("tensorflow")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def check_backend() -> None:
    """Keras reads its backend on import, and fails there if that library is missing."""
    chosen = os.environ.setdefault("KERAS_BACKEND", "tensorflow") or "tensorflow"
    if keras := sys.modules.get("keras"):
        chosen = keras.backend.backend()
    if chosen != "tensorflow":
        raise KgzooError(f"kgzoo needs Keras on TensorFlow, not on {chosen}. Set KERAS_BACKEND=tensorflow.")


def load_keras() -> ModuleType:
    check_backend()
    prepare_tensorflow()
    return importlib.import_module("keras")


@contextmanager
def rarer_collections() -> Iterator[None]:
    """Graphs are millions of small objects without cycles, which Python would search again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], OBJECTS_BETWEEN_COLLECTIONS), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """The module of an optional dependency, or an error that says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise KgzooError(f"{purpose} needs {module}. Install kgzoo with its extra [{extra}].") from None
