"""The options and the checks that `align`, `cluster` and `explain` share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from kgzoo.errors import KgzooError
from kgzoo.files import check_outputs
from kgzoo.formats.addresses import DatabaseTable, database_table, is_server
from kgzoo.formats.databases import check_replaceable
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.merged import check_merged_name
from kgzoo.formats.survivorship import KeepRule
from kgzoo.formats.table_writer import Destination, check_no_review_sheet, destination, file_of
from kgzoo.store.file import check_no_store

from .output import json_option, key_values, parts_option, ray_option, settings_option, together


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and is_server(value):
            self.fail("This must be a file, and no database.", param, ctx)
        return super().convert(value, param, ctx)


class _Table(click.Path):
    """A file, or a database table."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return database_table(value) or super().convert(value, param, ctx)


FILE = _File(dir_okay=False, path_type=Path)
TABLE = _Table(dir_okay=False, path_type=Path)
OUT = _Table(path_type=Path)
SOURCE = click.Path()
SHARE = click.FloatRange(0, 1)


id_option = click.option(
    "--id", multiple=True, metavar="COLUMN", help="A record table's ids. Default: found."
)
part_rows_option = click.option(
    "--part-rows", type=click.IntRange(1), metavar="N", help="Make --out a folder of Parquet files of N rows."
)
memory_option = click.option(
    "--memory",
    type=click.FloatRange(0, min_open=True),
    metavar="GIB",
    help="Stream large tables within this budget. Default: the machine's.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="That of the text files which are not UTF-8. Default: cp1252."
)
linking_options = together(
    click.option(
        "--seeds", type=FILE, help="Known links or clusters. A link of probability 0 is a rejection."
    ),
    click.option("--threshold", type=click.FloatRange(0, 1), help="Least probability. Default: 0.5."),
    click.option(
        "--encoder", metavar="MODEL", help="Compare text by meaning: a Hugging Face name or a folder."
    ),
    click.option("--type", "types", multiple=True, metavar="CLASS", help="Answer only for this class."),
    click.option(
        "--values",
        multiple=True,
        metavar="PREDICATE",
        help="In a triple table, its objects are values. Default: found.",
    ),
    id_option,
    click.option("--review", type=FILE, help="A sheet of doubtful pairs; its yes and no are honoured."),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that is no evidence."),
    click.option(
        "--must-agree",
        multiple=True,
        metavar="COLUMN",
        help="Link only if this agrees. Or its names, joined by =.",
    ),
    click.option(
        "--role",
        "roles",
        multiple=True,
        metavar="COLUMN=ROLE",
        callback=key_values,
        help="Say what a column holds. Default: found.",
    ),
    click.option("--about", metavar="COLUMN", help="Match the things that this column names, not the rows."),
    encoding_option,
    click.option("--learned-from", type=FILE, help="Apply what this store or saved matcher has learned."),
    click.option("--same-as/--no-same-as", default=None, help="Take the graphs' owl:sameAs links as seeds."),
    click.option("--model", help="A name or FILE.py:NAME. Default: chosen by what the graphs offer."),
    settings_option,
    click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="Seeds every random choice. Default: 0."),
    parts_option,
    ray_option,
    json_option,
)
two_sides_options = together(
    click.option(
        "--many-to-one/--one-to-one", default=None, help="Let several left entities share a right one."
    ),
    click.option(
        "--bases", nargs=2, default=DEFAULT_BASES, metavar="IRI IRI", help="Make IRIs of plain identifiers."
    ),
)
store_option = together(
    click.option("--store", type=FILE, help="Keep the project in this file, or update it. Its options hold."),
    click.option("--forget", is_flag=True, help="Leave the store's options behind. Its decisions stay."),
    click.option("--changes", type=TABLE, help="A table of what differs from the store's last run."),
    click.option(
        "--max-drop", type=SHARE, metavar="SHARE", help="Fail, and write nothing, if the links fall by more."
    ),
    click.option("--max-change", type=SHARE, metavar="SHARE", help="Likewise, if more are added or removed."),
    click.option("--save-matcher", type=FILE, help="What was learned, without the records, as JSON."),
)
report_options = together(
    click.option("--report", type=FILE, help="An HTML report."),
    click.option(
        "--review-size", type=click.IntRange(0), default=50, show_default=True, help="New questions."
    ),
)
merging_options = together(
    click.option("--merged", type=TABLE, help="The sources as one table, or as one .ttl or .nt graph."),
    click.option(
        "--keep",
        multiple=True,
        metavar="COLUMN=RULE",
        callback=key_values,
        help="Which value to keep: newest:COLUMN, source:NAME, commonest or longest.",
    ),
    click.option("--provenance", type=TABLE, help="A table of each merged value's source."),
)


def check_rules(keep: Mapping[str, str], merged: Destination | None, provenance: Destination | None) -> None:
    if keep and not (merged or provenance):
        raise click.UsageError("--keep chooses the values of the merged records. Add --merged.")
    for rule in keep.values():
        KeepRule.read(rule)


def check_files(
    outputs: Iterable[Destination | None],
    merged: Destination | None,
    kept: Iterable[Path | None],
    inputs: Iterable[Path | str | None],
) -> None:
    """Refuse, before any work, an output that would lose something. `kept` files are updated in place."""
    written, read = (
        [output for output in (*outputs, merged) if output],
        list(map(destination, filter(None, inputs))),
    )
    if merged:
        check_merged_name(merged)
    tables = [output for output in written if isinstance(output, DatabaseTable)]
    files = [*(output for output in written if isinstance(output, Path)), *kept]
    check_outputs(files, map(file_of, read))
    # A database may hold the sources and several outputs, each in its own table.
    check_outputs(
        {table.file for table in tables}, [*files, *(path for path in read if isinstance(path, Path))]
    )
    for output in written:
        check_no_store(output)
        if isinstance(output, Path):
            check_no_review_sheet(output)
        elif output in read or tables.count(output) > 1:
            raise KgzooError(f"{output} is also an input or another output. Give each output its own table.")
        else:
            check_replaceable(output)
