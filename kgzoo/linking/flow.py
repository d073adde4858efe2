"""The one flow of `align` and `cluster`. docs/architecture.md follows a record through it."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from kgzoo.compute.ray_tasks import on_ray
from kgzoo.files import PathLike
from kgzoo.formats.graphs import GraphInput
from kgzoo.linking import storing
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.decisions import DecisionFiles, Decisions, Stated
from kgzoo.linking.links import Links
from kgzoo.linking.options import Options
from kgzoo.linking.resolver import Difference, Resolver
from kgzoo.linking.sources import Sources
from kgzoo.runtime import rarer_collections
from kgzoo.store import records
from kgzoo.store.changes import Change
from kgzoo.store.file import opened, rehearsed
from kgzoo.store.store import LINKS

R = TypeVar("R", bound=Resolver)


@dataclass(frozen=True, eq=False)
class Finished(Generic[R]):
    """A run. If it had a `store`, `changes` says how its links differ from the last run's."""

    resolver: R
    stated: Stated
    store: Path | None
    changes: list[Change] | None


@rarer_collections()
def run(
    resolver_type: type[R],
    inputs: Mapping[str, GraphInput],
    arguments: Mapping[str, Any],
    *,
    seeds: Any,
    review: PathLike | None,
    store: PathLike | None,
    ray: str | None,
    forget: bool,
) -> Finished[R]:
    """Read the `inputs` by name, solve them under the `Options` of `arguments`, and keep the result."""
    kind, path = resolver_type.kind, Path(store).absolute() if store else None
    with rehearsed(path, kind) if path and path.exists() else nullcontext() as stored:
        options = Options.of(kind, arguments, None if forget else stored)
        earlier = Decisions.stored(stored) if stored else Decisions()
    files = DecisionFiles.read(kind, seeds, review)
    # Only the sides of links are known by name before they are read.
    decided = {side: earlier.named(side) for side in inputs if kind == LINKS}
    with on_ray(ray):
        sources = Sources.read(inputs, options, {side: decided[side] | files.named(side) for side in decided})
        _ = sources.wanted, sources.rules  # A misspelt type or column is refused before any work.
        resolver, stated = resolver_type(sources), files.found_in(sources, decided)
        if path:
            return Finished(resolver, stated, path, storing.update(path, resolver, stated))
        resolver.solve(stated.decisions)
        return Finished(resolver, stated, None, None)


@rarer_collections()
def learn(path: Path) -> list[Change]:
    """Solve a store's own sources again with all its answers, and return how that changed its links."""
    with opened(path) as store:
        options, graphs = (
            Options.stored(store),
            {name: records.read_graph(store, name) for name in store.sources},
        )
        resolver = (Links if store.kind == LINKS else Clusters)(Sources(graphs, options, readings={}))
        resolver.recall(store, Difference("there are answers to learn from", {}, 0))
        version, given = storing.Version.of(store), Decisions.stored(store)
    return storing.solve_again(path, resolver, version, given)
