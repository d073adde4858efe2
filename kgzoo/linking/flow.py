"""The one flow of `align` and `cluster`. docs/architecture.md follows a record through it."""

import logging
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from kgzoo.compute.ray_tasks import on_ray
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike
from kgzoo.formats.addresses import is_server
from kgzoo.formats.graphs import GraphInput
from kgzoo.linking import storing
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.decisions import DecisionFiles, Decisions, Stated
from kgzoo.linking.learned import SavedMatcher
from kgzoo.linking.links import Links
from kgzoo.linking.options import Options
from kgzoo.linking.resolver import Difference, Resolver
from kgzoo.linking.sources import Sources
from kgzoo.matching import matcher
from kgzoo.runtime import rarer_collections
from kgzoo.store import decisions, records
from kgzoo.store.changes import Change, ChangeLimits
from kgzoo.store.file import is_store, opened, rehearsed
from kgzoo.store.store import LINKS, Store

logger = logging.getLogger(__name__)

R = TypeVar("R", bound=Resolver)


@dataclass(frozen=True, eq=False)
class Finished(Generic[R]):
    """A run. If it had a `store`, `changes` says how its links differ from the last run's."""

    resolver: R
    stated: Stated
    store: Path | None
    changes: list[Any] | None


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
    learned_from: PathLike | None,
    limits: ChangeLimits,
) -> Finished[R]:
    """Read the `inputs` by name, solve them under the `Options` of `arguments`, and keep the result."""
    kind, path = resolver_type.kind, Path(store).absolute() if store else None
    if store and is_server(os.fspath(store)):
        raise KgzooError("A store is a file. A database table can be a source or an output.")
    if limits != ChangeLimits() and not store:
        raise KgzooError("--max-drop and --max-change compare a run with a store's last one. Add --store.")
    saved = saved_matcher(Path(learned_from)) if learned_from else None
    with rehearsed(path, kind) if path and path.exists() else nullcontext() as stored:
        options = Options.of(kind, arguments, None if forget else stored, saved)
        earlier = Decisions.stored(stored) if stored else Decisions()
    files = DecisionFiles.read(kind, seeds, review)
    # Only the sides of links are known by name before they are read.
    decided = {side: earlier.named(side) for side in inputs if kind == LINKS}
    with on_ray(ray):
        sources = Sources.read(inputs, options, {side: decided[side] | files.named(side) for side in decided})
        _ = sources.wanted, sources.rules  # A misspelt type or column is refused before any work.
        resolver, stated = resolver_type(sources), files.found_in(sources, decided)
        if path:
            return Finished(resolver, stated, path, storing.update(path, resolver, stated, limits))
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


def is_outdated(store: Store) -> bool:
    return store.fact("matcher") != matcher.version()


@contextmanager
def fitted_anew(store: Store) -> Iterator[Store]:
    """A copy that has learned from all answers, with today's matcher. The store itself stays as it is."""
    logger.info(
        "The store's matcher is of another version, or has answers to learn from, so it is fitted again, for "
        "this run alone. To keep the result, update the store with kgzoo align or kgzoo cluster."
    )
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(path := Path(folder, "copy.db"))) as copy:
            store.database.backup(copy)
        learn(path)
        with opened(path) as fitted:
            yield fitted


def saved_matcher(path: Path) -> SavedMatcher:
    """From a store, with all that its answers teach, or from a file that `save_matcher` wrote."""
    if not is_store(path):
        return SavedMatcher.read(path)
    with opened(path) as store:
        is_behind = is_outdated(store) or decisions.unlearned(store)
        with fitted_anew(store) if is_behind else nullcontext(store) as fitted:
            return SavedMatcher.of(fitted)
