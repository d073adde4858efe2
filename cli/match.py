"""kgzoo match"""

from pathlib import Path

import click

import kgzoo
from kgzoo.formats.table_writer import Destination, check_table_name
from kgzoo.linking.lookup import MOST_MATCHES
from kgzoo.linking.matches import write_matches

from .linking_options import FILE, SOURCE, TABLE, check_files, encoding_option, id_option
from .output import json_option, print_json, print_table


@click.command()
@click.argument("store", type=FILE)
@click.argument("records", type=SOURCE)
@click.option(
    "--out", type=TABLE, required=True, help="The matches: .tsv, .csv, .xlsx, .parquet or a database table."
)
@click.option(
    "--top-k",
    type=click.IntRange(1, MOST_MATCHES),
    help="Write so many candidates of each record, however unlikely.",
)
@id_option
@encoding_option
@json_option
def match(
    store: Path,
    records: str,
    out: Destination,
    top_k: int | None,
    id: tuple[str, ...],
    encoding: str | None,
    as_json: bool,
) -> None:
    """Look for each of the RECORDS in STORE, which is only read."""
    check_table_name(out)
    check_files([out], None, [], [store, records])
    project = kgzoo.Project(store)
    matches = project.match_all(records, top_k=top_k or 1, id=id, encoding=encoding)
    write_matches(
        out, matches, only_matches=not top_k, with_clusters=isinstance(project, kgzoo.ClusterProject)
    )
    unmatched = [record for record, found in matches.items() if not (found and found[0].is_match)]
    if as_json:
        return print_json(
            {"records": len(matches), "matched": len(matches) - len(unmatched), "unmatched": unmatched}
        )
    print_table(
        [
            ("Matches", f"{len(matches) - len(unmatched):,} of {len(matches):,} records, in {out}"),
            ("No match", f"{len(unmatched):,} records"),
        ]
    )
