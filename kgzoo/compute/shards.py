"""Work whose results can stay where they are made: in this process, or on the nodes of a Ray cluster.

A function that is given a `Held` argument receives its value. On a cluster it gets copies of its
arguments and may run twice, so whatever it changes counts only if it is returned.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, Generic, TypeVar

import numpy as np

from kgzoo.compute.ray_tasks import as_task, has_cluster, logged, places, release_pages, work
from kgzoo.progress import steps
from kgzoo.runtime import release_store_pages

T = TypeVar("T")
SHARD_ROWS = 1 << 16
"""A cluster does not change it, since a matrix product's rounding can depend on its height."""
PAIRS_PER_ROW = 8
"""The scale of a shard of pairs, since an entity has about so many candidates."""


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

        release_store_pages()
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
    if not has_cluster():
        return Held(function(*contents))
    result = as_task(work).remote(function, *contents)
    release_pages()
    return _InStore(result)


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` for this process, which is spared the memory that the work takes."""
    if not has_cluster():
        return hold(function, *arguments).get()
    level = logging.getLogger("kgzoo").getEffectiveLevel()
    result, records = _when_done(hold(logged, function, level, *arguments)).get()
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

        for _ in steps(count(), "Waiting for the cluster", "second"):
            if ray.wait([result.content], timeout=1, fetch_local=False)[0]:
                break
    return result
