"""Whether a command streams its tables or reads them whole."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from kgzoo.compute.ray_tasks import on_ray
from kgzoo.errors import KgzooError
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import parts_of_one_table
from kgzoo.formats.table_writer import Destination
from kgzoo.linking.options import Options

logger = logging.getLogger(__name__)

FORMATS = (".csv", ".tsv", ".parquet")
HONOURED = ("threshold", "id", "ignore", "must_agree", "roles", "about", "seed", "clean")
NO_OBSTACLES = ("ray", "bases", "same_as")
"""These bear only on other formats, or on where the work is done."""
SMALL_BYTES = 2**20
MANY_RECORDS = 100_000
"""From here on, setting plain pairs and lone records aside saves more time than it takes."""


def streamed(
    kind: str, sources: Sequence[str], out: Destination, memory: float | None, arguments: Mapping[str, Any]
) -> dict[str, Any] | None:
    """Write the links or the clusters to `out` and return the summary, or None if the usual flow is to.

    `memory` is the budget in GiB. `arguments` are the command's others, with its further outputs.
    """
    files = [
        parts_of_one_table(Path(source)) if os.path.isdir(source) else [Path(source)] for source in sources
    ]
    obstacle = _obstacle(sources, files, out, arguments)
    if obstacle and memory:
        raise _budget_not_kept(obstacle)
    if obstacle or not (
        memory or sum(file.stat().st_size for parts in files for file in parts) > SMALL_BYTES
    ):
        return None
    # DuckDB and Arrow take a moment to load.
    from kgzoo.streaming.run import memory_per_record, run_streamed
    from kgzoo.streaming.tables import NotStreamable, Table

    options = Options.of(kind, {name: arguments.get(name) for name in HONOURED}, store=None)
    budget = memory * 2**30 if memory else psutil.virtual_memory().total
    is_large = False
    try:
        how = ReadOptions((), options.id, options.ignore, None)
        tables = [Table.of(source, parts, how) for source, parts in zip(sources, files, strict=True)]
        records = sum(table.estimated_rows for table in tables)
        is_large = records * memory_per_record(tables) > budget / 2 or records >= MANY_RECORDS
        if not is_large:
            return None
        with on_ray(arguments.get("ray")):
            return run_streamed(tables, options, Path(str(out)), budget)
    except NotStreamable as reason:
        if memory:
            raise _budget_not_kept(str(reason)) from None
        if is_large:
            logger.info("Reading the tables whole, because %s.", reason)
        return None


def _budget_not_kept(reason: str) -> KgzooError:
    return KgzooError(f"--memory cannot be kept, because {reason}. Leave it out to read everything whole.")


def _obstacle(
    sources: Sequence[str], files: Sequence[Sequence[Path]], out: Destination, arguments: Mapping[str, Any]
) -> str | None:
    for name, value in arguments.items():
        if value and name not in (*HONOURED, *NO_OBSTACLES):
            return f"the option {name!r} needs all records in memory"
    for parts in files:
        suffixes = {file.suffix.lower() for file in parts}
        if len(suffixes) > 1 or not (suffixes & {*FORMATS} and all(map(os.path.isfile, parts))):
            return f"only a table in {', '.join(FORMATS)} files can be streamed"
    if not isinstance(out, Path) or out.suffix.lower() not in FORMATS or ".sssom" in out.name.lower():
        return f"only an output in {', '.join(FORMATS)} can be streamed"
    if len(set(map(os.path.realpath, sources))) < len(sources):
        return "a source is given twice"
    return None
