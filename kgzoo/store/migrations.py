"""Bringing a store of an earlier format up to date. No other code knows of those formats."""

from collections.abc import Callable

from kgzoo.store.store import Store

FORMAT = 3
"""The file's `user_version`. To raise it, add the step from the present one to `_STEPS`."""
_TABLES_OF_CLUSTERS = (
    "CREATE TABLE members (entity INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, probability REAL NOT NULL)",
    "CREATE INDEX members_by_cluster ON members (cluster)",
    "CREATE INDEX members_by_probability ON members (probability)",
    "CREATE TABLE moves (step INTEGER, entity INTEGER, cluster INTEGER NOT NULL, probability REAL NOT NULL, "
    "PRIMARY KEY (step, entity)) WITHOUT ROWID",
    "CREATE VIEW clusters AS SELECT side AS source, identifier AS id, cluster, probability FROM members "
    "JOIN entities ON number = entity WHERE is_wanted",
)
_NEW_TABLES = (
    "CREATE TABLE arrays (name TEXT NOT NULL, entries BLOB NOT NULL)",
    "CREATE TABLE delivered_members (side TEXT, identifier TEXT, cluster INTEGER NOT NULL, "
    "PRIMARY KEY (side, identifier)) WITHOUT ROWID",
    "CREATE TABLE edited (entity INTEGER PRIMARY KEY, time TEXT NOT NULL)",
    "CREATE TABLE times (subject INTEGER, predicate INTEGER, object INTEGER, start INTEGER, end INTEGER)",
)
_SETTINGS: dict[str, object] = {
    "model": None,
    "settings": {},
    "about": None,
    "learned": {},
    "seed": 0,
    "parts": None,
    "many_to_one": False,
    "clean": False,
    "encoder": None,
    "values": [],
    "id": [],
    "ignore": [],
    "same_as": True,
    "roles": {},
    "encoding": None,
}
"""What a store of format 1 or 2 is taken to have had, where it does not say."""


def format_of(store: Store) -> int:
    return store.value("PRAGMA user_version")


def migrate(store: Store) -> None:
    """Within the caller's transaction, so that a kill leaves the store whole in its earlier format."""
    while (version := format_of(store)) < FORMAT:
        store.rows(f"PRAGMA user_version = {_STEPS[version](store)}")


def _from_links(store: Store) -> int:
    """Format 1 was a store of links. The first ones counted no duplicates."""
    for statement in (*_TABLES_OF_CLUSTERS, *_NEW_TABLES):
        store.rows(statement)
    store.state(kind="links", matcher=1, duplicates=store.fact("duplicates") or {})
    if store.generation:
        sources = dict(zip(("left", "right"), store.fact("sources"), strict=True))
        store.state(settings=_SETTINGS | store.fact("settings"), sources=sources)
        _add_styles(store)
    return 3


def _from_clusters(store: Store) -> int:
    """Format 2 was a store of clusters, whose threshold was among its settings."""
    for statement in _NEW_TABLES:
        store.rows(statement)
    store.rows("INSERT INTO delivered_members SELECT source, id, cluster FROM clusters")
    store.state(kind="clusters", matcher=1)
    if store.generation:
        settings, sources = _SETTINGS | store.fact("settings"), {name: name for name in store.fact("sources")}
        store.state(threshold=settings.pop("threshold"), settings=settings, sources=sources)
        _add_styles(store)
    return 3


def _add_styles(store: Store) -> None:
    """Columns had no roles, and only dates could agree without being equal."""
    store.state(
        graphs={side: read_as | {"styles": {}} for side, read_as in store.fact("graphs").items()},
        rules={rule: "date" if has_dates else "" for rule, has_dates in store.fact("rules").items()},
    )


_STEPS: dict[int, Callable[[Store], int]] = {1: _from_links, 2: _from_clusters}
"""By the format that it starts from. Each returns the format that it leaves."""
