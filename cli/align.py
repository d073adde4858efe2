"""kgzoo align"""

from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.files import all_or_nothing
from kgzoo.formats.link_files import Publishing, link_format
from kgzoo.formats.parquet_parts import in_parts
from kgzoo.formats.sssom import NO_LICENSE
from kgzoo.formats.table_writer import Destination, check_table_name
from kgzoo.graph.graph import SIDES
from kgzoo.runtime import rarer_collections
from kgzoo.store.store import LINKS
from kgzoo.streaming.choice import streamed

from .linking_options import (
    OUT,
    SOURCE,
    TABLE,
    check_files,
    check_rules,
    linking_options,
    memory_option,
    merging_options,
    part_rows_option,
    report_options,
    store_option,
    two_sides_options,
)
from .output import key_values, print_json, print_table


@click.command()
@click.argument("left", type=SOURCE)
@click.argument("right", type=SOURCE)
@linking_options
@two_sides_options
@memory_option
@part_rows_option
@click.option(
    "--out",
    type=OUT,
    required=True,
    help="The links: .tsv, .csv, .xlsx, .parquet, .sssom.tsv, .nt, .rdf or a database table.",
)
@store_option
@merging_options
@report_options
@click.option("--relations", type=TABLE, help="A table of the relations that agree.")
@click.option("--candidates", type=TABLE, help="A table of each left entity's best candidates.")
@click.option("--top-k", type=click.IntRange(1), default=5, show_default=True, help="Candidates for each.")
@click.option(
    "--prefix", "prefixes", multiple=True, metavar="NAME=IRI", callback=key_values, help="For SSSOM."
)
@click.option("--license", default=NO_LICENSE, metavar="IRI", help="For SSSOM.")
@rarer_collections()
def align(
    out: Destination,
    changes: Destination | None,
    save_matcher: Path | None,
    merged: Destination | None,
    keep: dict[str, str],
    provenance: Destination | None,
    report: Path | None,
    relations: Destination | None,
    candidates: Destination | None,
    top_k: int,
    review_size: int,
    prefixes: dict[str, str],
    license: str,
    memory: float | None,
    part_rows: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Link LEFT and RIGHT, each a file, a folder or a database table, of records, triples or RDF."""
    link_format(out)
    Publishing(options["bases"], prefixes, license)
    for table in filter(None, (relations, candidates, changes, provenance)):
        check_table_name(table)
    check_rules(keep, merged, provenance)
    inputs = [options[key] for key in ("left", "right", "seeds", "learned_from")]
    check_files(
        [out, report, relations, candidates, changes, provenance, save_matcher],
        merged,
        [options["review"], options["store"]],
        inputs,
    )
    further = dict(
        changes=changes,
        merged=merged,
        provenance=provenance,
        save_matcher=save_matcher,
        report=report,
        relations=relations,
        candidates=candidates,
    )
    sides = [options.pop(side) for side in SIDES]

    @all_or_nothing()
    def link_whole() -> dict[str, Any]:
        alignment = kgzoo.align(*sides, **options)
        summary = dict(alignment.summary)
        if changes:
            alignment.save_changes(changes)
        if merged:
            alignment.save_merged(merged, bases=options["bases"], keep=keep)
        if provenance:
            alignment.save_provenance(provenance, keep=keep)
        if save_matcher:
            alignment.project.save_matcher(save_matcher)
        if report:
            alignment.save_report(report)
        if relations:
            alignment.save_relations(relations)
        if candidates:
            alignment.save_candidates(candidates, top_k)
        if options["review"]:
            summary["questions"] = alignment.save_review(options["review"], review_size)
        with in_parts(out, part_rows) as table:
            alignment.save(table, bases=options["bases"], prefixes=prefixes, license=license)
        return summary

    with in_parts(out, part_rows) as table:
        summary = streamed(LINKS, sides, table, memory, options | further)
    _print(summary or link_whole(), out, merged, options, as_json)


def _print(
    summary: dict[str, Any],
    out: Destination,
    merged: Destination | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    if as_json:
        return print_json(summary)
    rows = [("Links", f"{summary['links']:,} in {out}, {summary['new_links']:,} of them new")]
    if summary["new_links"]:
        rows.append(("Expected precision", f"{summary['expected_precision']:.3f} for the new ones"))
    overlap = "about {expected_links:,.0f} entities, {overlap:.0%} of one side".format_map(summary)
    rows.append(("Overlap", overlap if summary["seem_to_overlap"] else "the graphs seem not to overlap"))
    rows.append(
        ("No match", "{left[unmatched]:,} left and {right[unmatched]:,} right entities".format_map(summary))
    )
    if options["store"]:
        rows.append(
            (
                "Changes",
                "{added:,} added, {removed:,} removed, {moved:,} moved".format_map(summary["changes"]),
            )
        )
        if summary["gone"]:
            rows.append(("Gone", f"decisions kept about records that have gone: {len(summary['gone']):,}"))
        rows.append(("Store", f"{options['store']}: check the links with kgzoo review {options['store']}"))
    if merged:
        rows.append(("Merged", str(merged)))
    if options["review"]:
        rows.append(
            ("To review", f"{summary['questions']} in {options['review']}: write yes or no under 'same'")
        )
    print_table(rows)
