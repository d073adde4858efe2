"""Matching further records against a store, which is only read."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from threading import Lock
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.linking.flow import fitted_anew, is_outdated
from kgzoo.linking.layouts import StoredColumns
from kgzoo.linking.searcher import Match, Record, Searcher, values_of
from kgzoo.progress import steps
from kgzoo.store.file import opened
from kgzoo.store.store import Store

MOST_MATCHES = 100
BATCH = 500
"""Records that are scored at once."""


class Lookup:
    """It keeps the store's matcher and index in memory, and reads them again after an update."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, Lock()
        self._searcher: Searcher | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def match(self, records: Sequence[Record], top_k: int) -> list[list[Match]]:
        """For each record its best candidates, which do not depend on the other records."""
        if not 1 <= top_k <= MOST_MATCHES:
            raise KgzooError(f"Ask for 1 to {MOST_MATCHES} matches of a record, not {top_k}.")
        matches = []
        for first in steps(range(0, len(records), BATCH), "Matching", "batch"):
            with opened(self.path) as store:
                matches += self._current(store).match(store, records[first : first + BATCH], top_k)
        return matches

    def columns(self) -> StoredColumns:
        with opened(self.path) as store:
            return self._current(store).columns

    def unknown(self, headings: Iterable[str]) -> list[str]:
        """Those that stand for none of the store's columns, and so count for nothing."""
        columns = self._searcher.columns if self._searcher else self.columns()
        return columns.layout(tuple(headings)).unknown

    def warm_up(self) -> None:
        """Read the index and compile the kernels, by matching a record of the store itself."""
        with opened(self.path) as store:
            searcher = self._current(store)
            if entity := store.example(searcher.sources[0]):
                searcher.match(store, [dict(values_of(entity))], 1)

    def _current(self, store: Store) -> Searcher:
        stamp = store.fact("index"), store.generation
        with self._lock:
            if not self._searcher or self._searcher.stamp != stamp:
                self._searcher = None  # Two indexes need not be in memory at once.
                with fitted_anew(store) if is_outdated(store) else nullcontext(store) as fitted:
                    self._searcher = Searcher(fitted, stamp)
            return self._searcher
