"""Bringing a store of an earlier format up to date. No other code knows of those formats."""

from collections.abc import Callable

from kgzoo.store.store import Store

FORMAT = 3
"""The file's `user_version`. To raise it, add the step from the present one to `_STEPS`."""


def format_of(store: Store) -> int:
    return store.value("PRAGMA user_version")


def migrate(store: Store) -> None:
    """Within the caller's transaction, so that a kill leaves the store whole in its earlier format."""
    while (version := format_of(store)) < FORMAT:
        store.rows(f"PRAGMA user_version = {_STEPS[version](store)}")


def _from_links(store: Store) -> int:
    """Format 1 was a store of links. The first ones had no encoder, and counted no duplicates."""
    store.state(kind="links", matcher=1, duplicates=store.fact("duplicates") or {})
    if settings := store.fact("settings"):
        store.state(settings=settings | {"encoder": settings.get("encoder")})
    return 3


def _from_clusters(store: Store) -> int:
    """Format 2 was a store of clusters."""
    store.state(kind="clusters", matcher=1)
    return 3


_STEPS: dict[int, Callable[[Store], int]] = {1: _from_links, 2: _from_clusters}
"""By the format that it starts from. Each returns the format that it leaves."""
