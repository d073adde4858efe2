"""The DuckDB database that holds a run's stages. A run that was killed goes on from the last whole one."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from kgzoo.errors import KgzooError
from kgzoo.files import claimed

logger = logging.getLogger(__name__)

MEMORY_SHARE = 0.4
"""Of the budget. DuckDB writes to disk what does not fit."""
MEMORY_RANGE = (2**28, 2**31)
"""In bytes. With less it cannot run, and more hardly makes it faster."""
SHORT_RUN = 1 / 400
"""Tables that are a smaller share of the budget are done soon, so their stages are not saved."""
DISK_PER_BYTE = 4
"""The stages and what DuckDB spills, for each byte of the tables as text."""


class Workspace:
    def __init__(self, folder: Path | None = None, memory: float = 0, is_saved: bool = False) -> None:
        """`memory` is the run's budget in bytes."""
        least, most = MEMORY_RANGE
        limit = int(min(max(least, MEMORY_SHARE * memory), most))
        settings: dict[str, Any] = {"memory_limit": f"{limit}B", "autoinstall_known_extensions": False}
        settings["temp_directory"] = str(folder.absolute() / "spilled") if folder else ""
        self.database = duckdb.connect(
            folder.absolute() / "stages.duckdb" if folder and is_saved else ":memory:", config=settings
        )
        self.database.execute("SET enable_progress_bar = false")

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        return self.database.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: Any) -> Any:
        return self.rows(query, *parameters)[0][0]

    def has(self, table: str) -> bool:
        return bool(self.rows("FROM duckdb_tables() WHERE table_name = ?", table))

    def stage(self, table: str, query: str, *parameters: Any) -> None:
        """Keep the query's result, unless an earlier run has."""
        if not self.has(table):
            self.rows(f"CREATE TABLE {table} AS {query}", *parameters)

    def drop(self, *tables: str) -> None:
        for table in tables:
            self.rows(f"DROP TABLE IF EXISTS {table}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.database.begin()
        yield
        self.database.commit()

    def close(self) -> None:
        self.database.close()


@contextmanager
def workspace(out: Path, fingerprint: str, memory: float, text_bytes: int) -> Iterator[Workspace]:
    """It lies beside `out`, and stays only if the run is killed or interrupted.

    What a run with another `fingerprint` has left is discarded.
    """
    folder = out.with_name(f".{out.name}.work")
    with claimed(folder):
        stages = folder / fingerprint
        if stages.exists():
            logger.info("Going on from the stages that an earlier run left in %s.", folder)
        else:
            for other in filter(Path.is_dir, folder.iterdir()):
                shutil.rmtree(other)
            _check_disk(folder, DISK_PER_BYTE * text_bytes)
            stages.mkdir(mode=0o700)
        try:
            with closing(Workspace(stages, memory, is_saved=text_bytes > SHORT_RUN * memory)) as work:
                yield work
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise KgzooError(
                f"The work in {folder} ran out of room. Free some disk or memory. {error}"
            ) from None
        except KgzooError:
            shutil.rmtree(stages)
            raise
        shutil.rmtree(stages)
    if not any(folder.glob("*")):
        shutil.rmtree(folder, ignore_errors=True)


def _check_disk(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise KgzooError(
            f"The work needs about {needed / 2**30:,.1f} GiB beside the output, and {folder.parent} has "
            f"{free / 2**30:,.1f} free. Make room, or put --out on another disk."
        )
