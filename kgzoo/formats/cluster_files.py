"""Clusters in tables, and statements about which entities are the same."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kgzoo.errors import KgzooError
from kgzoo.formats import grids
from kgzoo.formats.grids import Grid
from kgzoo.formats.link_files import COLUMNS as LINK_COLUMNS
from kgzoo.formats.link_files import ScoredLink, parse_statements, read_probability, read_statements
from kgzoo.formats.packed import unpack
from kgzoo.formats.table_writer import Destination, write_table
from kgzoo.formats.tables import Table, find_column

Key = tuple[str, str]
"""An entity's source and identifier."""
COLUMNS = {
    "id": r"(record|entity|row|node)?(id|iri|uri|key)|identifier|record|entity",
    "cluster": r"(true|gold)?(cluster|group)(id|no|number|label)?|cid",
}


class Member(NamedTuple):
    """`probability` is that of being the same thing as most of the cluster's others, or of being alone."""

    source: str
    id: str
    cluster: int
    probability: float


class Listed(NamedTuple):
    """A row of a table of clusters. Its `source` may be empty."""

    source: str
    id: str
    cluster: str
    probability: float


class Grouping(NamedTuple):
    """What a file or an object says is the same. It has clusters or links, and not both."""

    name: str
    clusters: list[Listed]
    links: list[ScoredLink]


class Statement(NamedTuple):
    first: Key
    second: Key
    is_same: bool

    def __str__(self) -> str:
        return f"{self.first[1]} {'=' if self.is_same else '≠'} {self.second[1]}"


def write_clusters(path: Destination, members: Iterable[Member]) -> None:
    write_table(path, Member._fields, members, identifiers=(0, 1))


def read_grouping(source: Any, unnamed: str) -> Grouping:
    """Clusters, from a table with a column of them, `Member`s or clusters by identifier. Else it is links."""
    if isinstance(source, str | os.PathLike):
        suffix, content = unpack(path := Path(source))
        found = grids.read_grids(path, suffix, content, len(COLUMNS)) if suffix in grids.EXTENSIONS else []
        clusters = next(filter(None, map(_listed_in, found)), [])
        return Grouping(
            os.fspath(source), clusters, [] if clusters else parse_statements(path, suffix, content)
        )
    clusters = _from_python(source)
    return Grouping(unnamed, clusters, [] if clusters else read_statements(source))


def _from_python(source: Any) -> list[Listed]:
    if hasattr(source, "columns"):
        return _listed_in(grids.frame_grid(source, "the data frame", "table"))
    if isinstance(source, Mapping):
        keys = (key if isinstance(key, tuple) else ("", key) for key in source)
        return [
            Listed(str(s), str(i), str(label), 1) for (s, i), label in zip(keys, source.values(), strict=True)
        ]
    members = getattr(source, "members", source)
    if isinstance(members, Sequence) and members and isinstance(members[0], Member):
        return [
            Listed(member.source, member.id, str(member.cluster), member.probability) for member in members
        ]
    return []


def _listed_in(grid: Grid) -> list[Listed]:
    table = Table.with_header(grid.source, grid.rows, COLUMNS)
    if not (table and table.header) or Table.with_header(grid.source, grid.rows, LINK_COLUMNS):
        return []
    optional = [find_column(table.header, pattern) for pattern in ("source(id|name)?", "probability")]
    listed = []
    for line, cells in table.rows:
        identifier, cluster = table.pick(line, cells)
        source, probability = (cells[at] if at is not None and at < len(cells) else "" for at in optional)
        if not (identifier and cluster):
            raise table.error(line, "the id or the cluster is empty. Fill it in, or remove the row.")
        listed.append(
            Listed(source, identifier, cluster, read_probability(probability, f"{grid.source}, line {line}"))
        )
    if not listed:
        raise KgzooError(f"{grid.source} has a header of clusters, and no row.")
    return listed
