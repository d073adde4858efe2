"""A task with its right answer, and the shapes that tasks take."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from kgzoo.formats.cluster_files import Key
from kgzoo.graph.graph import SIDES
from kgzoo.linking.options import Options
from kgzoo.linking.sources import Sources
from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Row
from kgzoo.store.store import CLUSTERS, LINKS

Listed = tuple[Hashable, Row]
"""A thing, and one of its rows."""
ONE_TO_ONE, MANY_TO_ONE, ONE_SOURCE, SOURCES, CLEAN_SOURCES = SHAPES = range(5)


@dataclass(frozen=True)
class Task:
    """`things` says what each entity is. With `judged`, only pairs with an end among those things count."""

    sources: Sources
    things: Mapping[Key, Hashable]
    seeds: Sequence[tuple[str, str]] = ()
    judged: Collection[Hashable] | None = None

    @classmethod
    def of_tables(
        cls, tables: Sequence[Sequence[Listed]], shape: int, chance: Chance, **options: Any
    ) -> Self:
        """The rows get ids that say nothing."""
        inputs, things = {}, dict[Key, Hashable]()
        for name, table in zip(source_names(shape, len(tables)), tables, strict=True):
            ids = [f"r{number}" for number in chance.sample(range(10**7), len(table))]
            inputs[name] = [{"id": id} | row for id, (_, row) in zip(ids, table, strict=True)]
            things |= {(name, id): thing for id, (thing, _) in zip(ids, table, strict=True)}
        return cls(Sources.read(inputs, options_for(shape, id=["id"], **options), {}), things)


def source_names(shape: int, count: int) -> Sequence[str]:
    return SIDES if shape <= MANY_TO_ONE else [f"source{number}" for number in range(count)]


def options_for(shape: int, **options: Any) -> Options:
    kind = LINKS if shape <= MANY_TO_ONE else CLUSTERS
    return Options(kind, many_to_one=shape == MANY_TO_ONE, clean=shape == CLEAN_SOURCES, **options)


def draw_overlap(chance: Chance) -> float:
    """The share of the things that keep their partners or duplicates."""
    choices = (1, chance.uniform(0.5, 1), chance.uniform(0.1, 0.5), chance.log_uniform(0.01, 0.1), 0)
    return chance.choices(choices, (0.2, 0.4, 0.2, 0.11, 0.09))[0]
