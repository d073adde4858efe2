"""kgzoo cluster"""

from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.files import all_or_nothing
from kgzoo.formats.parquet_parts import in_parts
from kgzoo.formats.table_writer import Destination, check_table_name
from kgzoo.runtime import rarer_collections
from kgzoo.store.store import CLUSTERS
from kgzoo.streaming.choice import streamed

from .linking_options import (
    OUT,
    SOURCE,
    check_files,
    check_rules,
    linking_options,
    memory_option,
    merging_options,
    part_rows_option,
    report_options,
    store_option,
)
from .output import print_json, print_table


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...", type=SOURCE)
@click.option(
    "--out",
    type=OUT,
    required=True,
    help="Each entity's cluster: .tsv, .csv, .xlsx, .parquet or a database table.",
)
@click.option("--clean/--no-clean", default=None, help="No source has duplicates of its own.")
@merging_options
@report_options
@store_option
@linking_options
@memory_option
@part_rows_option
@rarer_collections()
def cluster(
    sources: tuple[str, ...],
    out: Destination,
    merged: Destination | None,
    keep: dict[str, str],
    provenance: Destination | None,
    changes: Destination | None,
    save_matcher: Path | None,
    report: Path | None,
    review_size: int,
    memory: float | None,
    part_rows: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Group the entities that are the same thing, in one SOURCE or in many. Each is like a side of align."""
    for table in filter(None, (out, provenance, changes)):
        check_table_name(table)
    check_rules(keep, merged, provenance)
    inputs = [*sources, options["seeds"], options["learned_from"]]
    check_files(
        [out, provenance, changes, save_matcher, report],
        merged,
        [options["review"], options["store"]],
        inputs,
    )
    further = dict(
        changes=changes, merged=merged, provenance=provenance, save_matcher=save_matcher, report=report
    )

    @all_or_nothing()
    def cluster_whole() -> dict[str, Any]:
        found = kgzoo.cluster(*sources, **options)
        if changes:
            found.save_changes(changes)
        if merged:
            found.save_merged(merged, keep=keep)
        if provenance:
            found.save_provenance(provenance, keep=keep)
        if save_matcher:
            found.project.save_matcher(save_matcher)
        if report:
            found.save_report(report)
        summary = dict(found.summary)
        if options["review"]:
            summary["questions"] = found.save_review(options["review"], review_size)
        with in_parts(out, part_rows) as table:
            found.save(table)
        return summary

    with in_parts(out, part_rows) as table:
        summary = streamed(CLUSTERS, sources, table, memory, options | further)
    _print(summary or cluster_whole(), out, merged, options, as_json)


def _print(
    summary: dict[str, Any],
    out: Destination,
    merged: Destination | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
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
        rows.append(
            (
                "Changes",
                "{added:,} entities added, {removed:,} removed, {moved:,} moved".format_map(
                    summary["changes"]
                ),
            )
        )
        rows.append(("Store", f"{options['store']}: check the clusters with kgzoo review {options['store']}"))
    if merged:
        rows.append(("Merged", str(merged)))
    if options["review"]:
        rows.append(
            ("To review", f"{summary['questions']} in {options['review']}: write yes or no under 'same'")
        )
    print_table(rows)
