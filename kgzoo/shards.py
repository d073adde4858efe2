"""Work whose results can stay where they are made: in this process, or on the nodes of a Ray cluster.

A function that is given a `Held` argument receives its value. It must leave its arguments as they are, since a
task gets copies, and may run twice.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from kgzoo.progress import steps
from kgzoo.tasks import as_task, has_cluster, logged, places, work

T = TypeVar("T")
SHARD_ROWS = 1 << 16
"""The same with and without a cluster, since a matrix product's rounding can depend on its height."""


class Held(Generic[T]):
    """A value in this process."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def get(self) -> T:
        return self.content


class _InStore(Held[T]):
    """A value in the cluster's object store. Ray makes a task's result again if its node is lost."""

    def get(self) -> T:
        import ray

        return ray.get(self.content)


def put(value: T) -> Held[T]:
    """The value, sent once however many tasks read it."""
    if not has_cluster():
        return Held(value)
    import ray

    return _InStore(ray.put(value))


def hold(function: Callable[..., T], *arguments: Any) -> Held[T]:
    """`function(*arguments)`, which this process need never see."""
    contents = [argument.content if isinstance(argument, Held) else argument for argument in arguments]
    return _InStore(as_task(work).remote(function, *contents)) if has_cluster() else Held(function(*contents))


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` for this process, which is spared the memory that the work takes."""
    if not has_cluster():
        return hold(function, *arguments).get()
    result, records = hold(logged, function, logging.getLogger("kgzoo").getEffectiveLevel(), *arguments).get()
    for record in records:
        logging.getLogger(record.name).handle(record)
    return result


def sharded(function: Callable[..., T], rows: np.ndarray, *shared: Any, scale: float = 1) -> list[T]:
    """`function(shard, *shared)` for each shard of the rows, in order. Cheap rows take a larger `scale`."""
    return [result.get() for result in hold_each(function, shards_of(rows, scale), *shared)]


def shards_of(rows: np.ndarray, scale: float = 1) -> list[np.ndarray]:
    size = int(SHARD_ROWS * scale)
    return np.split(rows, range(size, len(rows), size))


def hold_each(function: Callable[..., T], items: Iterable[Any], *shared: Any) -> Iterator[Held[T]]:
    """`function(item, *shared)` for each item, once it is done.

    No more are begun than can run. Ray would start a further worker for each that waits for a value.
    """
    stored = [argument if isinstance(argument, Held) else put(argument) for argument in shared]
    begun: list[Held[T]] = []
    for item in steps(items, "Working", "shard"):
        begun.append(hold(function, item, *stored))
        if len(begun) == places():
            yield _when_done(begun.pop(0))
    yield from map(_when_done, begun)


def _when_done(result: Held[T]) -> Held[T]:
    if has_cluster():
        import ray

        ray.wait([result.content], fetch_local=False)
    return result
