"""The options and the checks that `align`, `cluster` and `explain` share."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from kgzoo.files import check_outputs
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.merged import check_merged_name
from kgzoo.formats.table_writer import check_no_review_sheet
from kgzoo.store.file import check_no_store

from .output import json_option, key_values, parts_option, ray_option, settings_option

FILE = click.Path(dir_okay=False, path_type=Path)


def together(*options: Callable) -> Callable:
    def add(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return add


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
    click.option("--id", multiple=True, metavar="COLUMN", help="A record table's ids. Default: found."),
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
    click.option(
        "--encoding", metavar="NAME", help="That of the text files which are not UTF-8. Default: cp1252."
    ),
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
    click.option("--review", type=FILE, help="A sheet of doubtful links; its yes and no are honoured."),
    click.option(
        "--bases", nargs=2, default=DEFAULT_BASES, metavar="IRI IRI", help="Make IRIs of plain identifiers."
    ),
)
store_option = together(
    click.option("--store", type=FILE, help="Keep the project in this file, or update it. Its options hold."),
    click.option("--forget", is_flag=True, help="Leave the store's options behind. Its decisions stay."),
)


def check_files(
    outputs: Iterable[Path | None],
    merged: Path | None,
    kept: Iterable[Path | None],
    inputs: Iterable[Path | None],
) -> None:
    """Refuse, before any work, an output that would lose something. `kept` files are updated in place."""
    written = [path for path in (*outputs, merged) if path]
    if merged:
        check_merged_name(merged)
    check_outputs([*written, *kept], inputs)
    for path in written:
        check_no_review_sheet(path)
        check_no_store(path)
