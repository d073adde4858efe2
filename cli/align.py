"""kgzoo align and kgzoo explain"""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.files import check_outputs
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import Publishing, link_format
from kgzoo.formats.merged import check_merged_name
from kgzoo.formats.sssom import NO_LICENSE
from kgzoo.formats.table_writer import check_no_review_sheet, check_table_name

from .output import (
    json_option,
    key_values,
    parts_option,
    print_json,
    print_table,
    ray_option,
    seed_option,
    settings_option,
)

FILE = click.Path(dir_okay=False, path_type=Path)
SHOWN = 10
_SHARED = [
    click.argument("left", type=click.Path(path_type=Path)),
    click.argument("right", type=click.Path(path_type=Path)),
    click.option("--seeds", type=FILE, help="Known links, in any of the output formats."),
    click.option("--model", help="A name or FILE.py:NAME. Default: chosen by what the graphs offer."),
    settings_option,
    click.option(
        "--threshold", type=click.FloatRange(0, 1), default=0.5, show_default=True, help="Least probability."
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
        "--must-agree", multiple=True, metavar="COLUMN", help="Link only if this agrees. Or LEFT=RIGHT."
    ),
    click.option("--same-as/--no-same-as", default=True, help="Take the graphs' owl:sameAs links as seeds."),
    click.option("--many-to-one", is_flag=True, help="Let several left entities share a right one."),
    click.option("--review", type=FILE, help="A sheet of doubtful links; its yes and no are honoured."),
    click.option(
        "--bases", nargs=2, default=DEFAULT_BASES, metavar="IRI IRI", help="Make IRIs of plain identifiers."
    ),
    seed_option,
    parts_option,
    ray_option,
    json_option,
]


def shared_options(command: Callable) -> Callable:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@shared_options
@click.option(
    "--out", type=FILE, required=True, help="The links: .tsv, .csv, .xlsx, .parquet, .sssom.tsv, .nt or .rdf."
)
@click.option("--merged", type=FILE, help="Both sides as one table, or as one .ttl or .nt graph.")
@click.option("--report", type=FILE, help="An HTML report.")
@click.option("--relations", type=FILE, help="A table of the relations that agree.")
@click.option("--candidates", type=FILE, help="A table of each left entity's best candidates.")
@click.option("--top-k", type=click.IntRange(1), default=5, show_default=True, help="Candidates for each.")
@click.option("--review-size", type=click.IntRange(0), default=50, show_default=True, help="New questions.")
@click.option(
    "--prefix", "prefixes", multiple=True, metavar="NAME=IRI", callback=key_values, help="For SSSOM."
)
@click.option("--license", default=NO_LICENSE, metavar="IRI", help="For SSSOM.")
def align(
    out: Path,
    merged: Path | None,
    report: Path | None,
    relations: Path | None,
    candidates: Path | None,
    top_k: int,
    review_size: int,
    prefixes: dict[str, str],
    license: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Link LEFT and RIGHT, each a file or a folder: tables of records or triples, RDF or graph exports."""
    link_format(out)
    Publishing(options["bases"], prefixes, license)
    for table in filter(None, (relations, candidates)):
        check_table_name(table)
    if merged:
        check_merged_name(merged)
    outputs = [path for path in (out, merged, report, relations, candidates) if path]
    inputs = [options[key] for key in ("left", "right", "seeds")]
    check_outputs([*outputs, options["review"]], inputs)
    for path in outputs:
        check_no_review_sheet(path)
    alignment = kgzoo.align(**options)
    summary = dict(alignment.summary)
    if merged:
        alignment.save_merged(merged, bases=options["bases"])
    if report:
        alignment.save_report(report)
    if relations:
        alignment.save_relations(relations)
    if candidates:
        alignment.save_candidates(candidates, top_k)
    if options["review"]:
        summary["questions"] = alignment.save_review(options["review"], review_size)
    alignment.save(out, bases=options["bases"], prefixes=prefixes, license=license)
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
    if merged:
        rows.append(("Merged", str(merged)))
    if options["review"]:
        rows.append(
            ("To review", f"{summary['questions']} in {options['review']}: write yes or no under 'same'")
        )
    print_table(rows)


@click.command()
@shared_options
@click.argument("entity")
@click.argument("other", required=False)
def explain(entity: str, other: str | None, as_json: bool, **options: Any) -> None:
    """Say why the left ENTITY was or was not linked to the right OTHER, by default its best candidate.

    Give the files and options that `kgzoo align` had; the same input gives the same links.
    """
    why = kgzoo.align(**options).explain(entity, other)
    if as_json:
        lists = {"values": [v._asdict() for v in why.values], "rivals": [r._asdict() for r in why.rivals]}
        return print_json(dataclasses.asdict(why) | lists)
    verdict = "Linked" if why.linked else "Not linked"
    click.echo(f"{why.left}\n{why.right}\n{verdict}, probability {why.probability:.4f}: {why.reason}.")
    by_points = sorted(why.points.items(), key=lambda named: -named[1])
    sections: dict[str, list[tuple[str, ...]]] = {
        "Shared values": [
            (f"{v.left_path}: {v.left:.70}", "~", f"{v.right_path}: {v.right:.70}") for v in why.values
        ],
        "Matched neighbours": [(left, "=", right) for left, right in why.neighbours],
        "Runners-up": [(f"{p:.4f}", left, "=", right) for left, right, p in why.rivals],
        "Points": [(f"{points:+.2f}", name, why.meanings[name]) for name, points in by_points],
    }
    for title, rows in sections.items():
        if rows:
            click.echo(f"\n{title}: {SHOWN} of {len(rows)}" if len(rows) > SHOWN else f"\n{title}:")
            print_table(rows[:SHOWN])
        else:
            click.echo(f"\n{title}: none")
