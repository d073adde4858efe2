"""The connection to a Ray cluster, and how a function runs there."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from kgzoo.errors import KgzooError
from kgzoo.runtime import rarer_collections, release_free_pages, release_store_pages

T = TypeVar("T")
RETRIES = 3
"""A task that ends its worker more often than this is itself the cause."""


class _Cluster(NamedTuple):
    resources: dict[str, float]
    """What one task takes."""
    places: int
    """How many tasks can run at once."""


_cluster: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def on_ray(address: str | None) -> Iterator[None]:
    """Run the block's tasks on the cluster at `address`, if one is given."""
    if address is None:
        yield
        return
    # Ray reports a worker's death on standard output, which is kept for results.
    with redirect_stdout(sys.stderr), _connected(address), _plain_errors(address):
        yield


@contextmanager
def _connected(address: str) -> Iterator[None]:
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
    token = _cluster.set(_survey([node["Resources"] for node in ray.nodes() if node["Alive"]]))
    try:
        yield
    finally:
        _cluster.reset(token)
        if not was_connected:
            ray.shutdown()


@contextmanager
def _plain_errors(address: str) -> Iterator[None]:
    """A task's refusal reads as it would in one process."""
    from ray.exceptions import RayError, RayTaskError

    try:
        yield
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        if isinstance(cause, RayError):
            advice = "Check its nodes' memory and disks."
            raise KgzooError(f"Ray at {address} could not finish a task. {advice} {cause}") from None
        if isinstance(cause, KgzooError):
            raise cause from None
        raise


def _survey(nodes: list[dict[str, float]]) -> _Cluster:
    """The kernels use every core, so a task takes as much as the smallest node has."""
    working = [node for node in nodes if "CPU" in node]
    cpus, gpus = (min((node.get(kind, 0) for node in working), default=0) for kind in ("CPU", "GPU"))
    places = sum(int(node["CPU"] // cpus) for node in working)
    return _Cluster({"num_cpus": max(1, cpus), "num_gpus": min(1, gpus)}, max(1, places))


def has_cluster() -> bool:
    return _cluster.get() is not None


def places() -> int:
    """How many tasks can run at once."""
    cluster = _cluster.get()
    return cluster.places if cluster else 1


def as_task(function: Callable) -> Any:
    """The function as a Ray task, which Ray starts again if its worker dies."""
    import ray

    cluster = _cluster.get()
    assert cluster
    return ray.remote(function).options(
        max_retries=RETRIES, scheduling_strategy="SPREAD", **cluster.resources
    )


def work(function: Callable[..., T], *arguments: Any) -> T:
    """What a worker runs."""
    release_pages()
    with rarer_collections():
        result = function(*arguments)
    release_pages()
    return result


def release_pages() -> None:
    """So that what one task has used does not add to the next one's memory."""
    release_free_pages()
    release_store_pages()


def logged(function: Callable[..., T], level: int, *arguments: Any) -> tuple[T, list[logging.LogRecord]]:
    """The function's result, and what it logged at that level or above."""
    logger, records = logging.getLogger("kgzoo"), SimpleQueue[logging.LogRecord]()
    logger.setLevel(level)
    logger.addHandler(handler := QueueHandler(records))
    try:
        return function(*arguments), [records.get() for _ in range(records.qsize())]
    finally:
        logger.removeHandler(handler)
