"""Work in shards of rows: in this process, or as tasks on a Ray cluster."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.progress import steps

T = TypeVar("T")
SHARD_ROWS = 1 << 16
"""The same with and without a cluster, since a matrix product's rounding can depend on its height."""

_resources: ContextVar[dict[str, float] | None] = ContextVar("resources", default=None)


@contextmanager
def on_ray(address: str | None) -> Iterator[None]:
    """Run the block's tasks on the cluster at `address`, if one is given."""
    if address is None:
        yield
        return
    try:
        import ray
    except ImportError:
        raise KgzooError("A cluster needs Ray. Install kgzoo with its extra [ray].") from None
    was_connected = ray.is_initialized()
    try:
        ray.init(address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.ERROR)
    except ray.exceptions.AuthenticationError as error:
        raise KgzooError(f"Ray at {address} asks for its token. {error}") from None
    except (ConnectionError, ValueError) as error:
        raise KgzooError(f"Cannot reach Ray at {address}. Start it with `ray start`. {error}") from None
    # The kernels use every core, so a task takes as much as the smallest node has.
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]]
    cpus, gpus = (min((node.get(kind, 0) for node in nodes), default=0) for kind in ("CPU", "GPU"))
    token = _resources.set({"num_cpus": max(1, cpus), "num_gpus": min(1, gpus)})
    try:
        yield
    finally:
        _resources.reset(token)
        if not was_connected:
            ray.shutdown()


def has_cluster() -> bool:
    return _resources.get() is not None


def as_task(function: Callable) -> Any:
    """The function as a Ray task, which Ray starts again if its worker dies."""
    import ray

    return ray.remote(function).options(max_retries=3, scheduling_strategy="SPREAD", **_resources.get() or {})


def sharded(function: Callable[..., T], rows: np.ndarray, *shared: Any, scale: int = 1) -> list[T]:
    """`function(shard, *shared)` for each shard of the rows, in order. Cheap rows take a larger `scale`."""
    size = SHARD_ROWS * scale
    shards = [rows[top : top + size] for top in range(0, max(1, len(rows)), size)]
    if not has_cluster():
        return [function(shard, *shared) for shard in steps(shards, "Searching", "shard")]
    import ray

    task, stored = as_task(function), [ray.put(argument) for argument in shared]
    return ray.get([task.remote(shard, *stored) for shard in shards])
