"""kgzoo cluster"""

from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.files import all_or_nothing
from kgzoo.formats.table_writer import check_table_name
from kgzoo.runtime import rarer_collections

from .linking_options import FILE, check_files, linking_options, store_option
from .output import print_json, print_table


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...", type=click.Path())
@click.option("--out", type=FILE, required=True, help="Each entity's cluster: .tsv, .csv, .xlsx or .parquet.")
@click.option("--clean/--no-clean", default=None, help="No source has duplicates of its own.")
@click.option("--merged", type=FILE, help="One record for each cluster: a table, or a .ttl or .nt graph.")
@store_option
@linking_options
@rarer_collections()
def cluster(sources: tuple[str, ...], out: Path, merged: Path | None, as_json: bool, **options: Any) -> None:
    """Group the entities that are the same thing, in one SOURCE or in many. Each is a file or a folder."""
    check_table_name(out)
    check_files([out], merged, [options["store"]], [*map(Path, sources), options["seeds"]])
    with all_or_nothing():
        found = kgzoo.cluster(*sources, **options)
        if merged:
            found.save_merged(merged)
        found.save(out)
    summary = found.summary
    if as_json:
        return print_json(summary)
    rows = [
        ("Clusters", f"{summary['clusters']:,} of {summary['entities']:,} entities, in {out}"),
        (
            "Sizes",
            "{alone:,} entities are alone, and the largest cluster has {largest:,}".format_map(summary),
        ),
    ]
    if not options["clean"]:
        rows += [
            ("Duplicates", "{duplicates:,} in {source}".format_map(source)) for source in summary["sources"]
        ]
    if summary["expected_precision"]:
        rows.append(("Expected precision", f"{summary['expected_precision']:.3f} for the new members"))
    if summary["doubtful"]:
        rows.append(("Doubtful", f"{summary['doubtful']:,} of the clusters"))
    if options["store"]:
        rows.append(("Store", f"{options['store']}: check the clusters with kgzoo review {options['store']}"))
    if merged:
        rows.append(("Merged", str(merged)))
    print_table(rows)
