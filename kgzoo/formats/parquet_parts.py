"""An output as a folder of Parquet files, which Spark, Dask, DuckDB and Ray read as one table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgzoo.errors import KgzooError
from kgzoo.files import all_or_nothing, deferred, staged
from kgzoo.formats.table_writer import Destination

PART = "part-{}.parquet"
DIGITS = 6
"""So that the parts' names sort as their rows do."""


@contextmanager
def in_parts(out: Destination, rows: int | None) -> Iterator[Destination]:
    """Yield where to write the table. With `rows`, it then becomes the folder `out`, so many to a part.

    If the block writes no table, `out` stays as it is.
    """
    if isinstance(out, Path) and out.is_dir():
        _check_replaceable(out, rows)
    if rows is None:
        yield out
        return
    if not (isinstance(out, Path) and out.suffix.lower() == ".parquet") or out.is_file():
        raise KgzooError(
            "--part-rows writes a folder. Give --out a name that ends in .parquet, and is no file's."
        )
    # The name stays the same, so that a killed run finds its workspace.
    whole = out.with_name(f".whole-{out.name}")
    whole.unlink(missing_ok=True)
    try:
        # The file is needed at once. Only the folder waits for the run's other changes.
        with all_or_nothing():
            yield whole
        if whole.exists():
            with deferred(staged(out)) as draft:
                _split(whole, draft, rows)
    finally:
        whole.unlink(missing_ok=True)


def _check_replaceable(folder: Path, rows: int | None) -> None:
    if rows is None:
        raise KgzooError(f"{folder} is a folder. Name a file, or write Parquet parts with --part-rows.")
    if not all(path.match(PART.format("[0-9]" * DIGITS)) for path in folder.iterdir()):
        raise KgzooError(
            f"{folder} holds more than kgzoo's parts, which would be lost. Choose another --out."
        )


def _split(whole: Path, folder: Path, rows: int) -> None:
    from pyarrow import Table, parquet

    folder.mkdir()
    with parquet.ParquetFile(whole) as file:
        # An empty table keeps its columns, in one part.
        parquet.write_table(file.schema_arrow.empty_table(), folder / PART.format("0" * DIGITS))
        for number, batch in enumerate(file.iter_batches(rows)):
            parquet.write_table(Table.from_batches([batch]), folder / PART.format(f"{number:0{DIGITS}}"))
