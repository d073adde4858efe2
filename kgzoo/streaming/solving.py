"""Solving shards by the usual flow, in processes of this machine or on Ray."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import loky
import pyarrow

from kgzoo.compute.ray_tasks import has_cluster
from kgzoo.compute.shards import hold_each
from kgzoo.graph.graph import SIDES
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.links import Links
from kgzoo.linking.options import Options
from kgzoo.linking.sources import Sources
from kgzoo.linking.styles import describe_roles
from kgzoo.runtime import rarer_collections
from kgzoo.store.store import LINKS
from kgzoo.streaming.tables import Table, quietly

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
LINK_COLUMNS = {"left": "string", "right": "string", "probability": "double"}
MEMBER_COLUMNS = {"place": "int32", "id": "string", "cluster": "int64", "probability": "double"}
"""`place` is the source's."""


class Shard(NamedTuple):
    """Some rows of each table. Its links at the `sampled` left ids are not part of the result."""

    number: int
    rows: list[pyarrow.Table]
    sampled: list[str]


class Solved(NamedTuple):
    """A shard's links or members. `facts` are JSON."""

    number: int
    results: pyarrow.Table
    facts: dict[str, Any]


@rarer_collections()
@quietly()
def solve_shard(shard: Shard, tables: Sequence[Table], options: Options) -> Solved:
    names = SIDES if options.kind == LINKS else [table.source for table in tables]
    grids = {
        name: table.grid(rows)
        for name, table, rows in zip(names, tables, shard.rows, strict=True)
        if len(rows)
    }
    if options.kind == LINKS and len(grids) < len(SIDES):
        return Solved(shard.number, _as_table(LINK_COLUMNS, []), {})
    sources = Sources.read(grids, options, {})
    _ = sources.rules
    facts: dict[str, Any] = {
        "roles": {
            name: describe_roles(sources.readings[name], graph.styles)
            for name, graph in sources.graphs.items()
        },
        "styles": {name: graph.styles for name, graph in sources.graphs.items()},
        "name_roles": {name: graph.name_roles for name, graph in sources.graphs.items()},
    }
    if options.kind != LINKS:
        (clusters := Clusters(sources)).solve(Decisions())
        found = zip(sources.keys, clusters.ids.tolist(), clusters.probabilities.tolist(), strict=True)
        return Solved(
            shard.number,
            _as_table(MEMBER_COLUMNS, [(names.index(source), id, *more) for (source, id), *more in found]),
            facts,
        )
    (links := Links(sources)).solve(Decisions())
    verdicts, sampled = links.verdicts, set(shard.sampled)
    is_new = [links.pair.entities[left] not in sampled for left in verdicts.pairs[0].tolist()]
    facts |= {
        "method": links.facts["method"],
        "duplicates": links.facts["duplicates"],
        "expected_links": float(verdicts.exact[is_new].sum()),
    }
    return Solved(shard.number, _as_table(LINK_COLUMNS, links.links), facts)


def solve_each(
    shards: Iterable[Shard], tables: Sequence[Table], options: Options, workers: int
) -> Iterator[Solved]:
    """In order. No more shards are read than can be solved at once."""
    if has_cluster():
        yield from (held.get() for held in hold_each(solve_shard, shards, tables, options))
    elif workers == 1:
        yield from (solve_shard(shard, tables, options) for shard in shards)
    else:
        with loky.ProcessPoolExecutor(workers, env=ONE_THREAD) as processes:
            begun = deque[Future[Solved]]()
            for shard in shards:
                begun.append(processes.submit(solve_shard, shard, tables, options))
                if len(begun) == workers:
                    yield begun.popleft().result()
            yield from (result.result() for result in begun)


def _as_table(types: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> pyarrow.Table:
    columns = {name: [row[place] for row in rows] for place, name in enumerate(types)}
    return pyarrow.table(columns, pyarrow.schema(types.items()))
