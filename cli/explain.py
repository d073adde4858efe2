"""kgzoo explain"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.linking.lookup import find_pair
from kgzoo.review.case import Case, case_of, explanation_of
from kgzoo.review.explanation import Explanation
from kgzoo.store.file import opened

from .align import FILE, given, shared_options
from .output import print_json, print_table

CELL_WIDTH = 80
SIGNS = {"same": "=", "partly": "~", "different": "x", "one side": ""}
USAGE = "Give LEFT RIGHT ENTITY [OTHER], or --store FILE ENTITY [OTHER] and no other option but --json."


@click.command()
@click.argument("left", required=False)
@click.argument("right", required=False)
@click.argument("entity", required=False)
@click.argument("other", required=False)
@click.option("--store", type=FILE, help="Read this store, in place of LEFT and RIGHT.")
@shared_options
def explain(
    left: str | None,
    right: str | None,
    entity: str | None,
    other: str | None,
    store: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Say why ENTITY was or was not linked to OTHER, by default its best candidate.

    \b
    kgzoo explain --store FILE ENTITY [OTHER]
    kgzoo explain LEFT RIGHT ENTITY [OTHER]

    Without a store, give the options that `kgzoo align` had: the graphs are linked again.
    """
    if store and left is not None and entity is None and not any(map(given, options)):
        project, entity, other = kgzoo.Project(store), left, right
    elif not store and left and right and entity is not None:
        project = kgzoo.align(Path(left), Path(right), **options).project
    else:
        raise click.UsageError(USAGE)
    with opened(project.path) as stored:
        ends = find_pair(stored, entity, other)
        why = explanation_of(stored, *ends)
        if as_json:
            lists = {"values": [v._asdict() for v in why.values], "rivals": [r._asdict() for r in why.rivals]}
            return print_json(dataclasses.asdict(why) | lists)
        case = case_of(stored, *ends)
    click.echo(f"{why.left}\n{why.right}\n{case.headline}\n{case.sentence}")
    for title, rows in _sections(why, case).items():
        click.echo(f"\n{title}:" if rows else f"\n{title}: none")
        if rows:
            print_table([[_printable(cell) for cell in row] for row in rows])


def _sections(why: Explanation, case: Case) -> dict[str, Sequence[Sequence[str]]]:
    records = [("", case.ends[0].label, "", case.ends[1].label)]
    for row in case.rows:
        left, right = (str(cell or "") for cell in row.cells)
        records.append((row.title, left, SIGNS[row.state], right))
    matched = [(a.title, a.entity.label, "=", b.entity.label) for a, b in case.picture.matched]
    if more := case.picture.matched_count - len(matched):
        matched.append(("", f"and {more:,} more", "", ""))
    by_points = sorted(why.points.items(), key=lambda named: -named[1])
    return {
        "Records": records,
        "For and against": [(f"{factor.points:+.1f}", factor.words) for factor in case.factors],
        "Matched neighbours": matched,
        "Rivals": [
            (f"{rival.probability:.4f}", rival.other.side, rival.other.identifier, rival.other.label)
            for rival in case.rivals
        ],
        "Points in detail": [(f"{points:+.2f}", name, why.meanings[name]) for name, points in by_points],
    }


def _printable(text: str) -> str:
    """Cut short, and without the characters that would steer a terminal."""
    plain = "".join(character if character.isprintable() else " " for character in text[:CELL_WIDTH])
    return plain if len(text) <= CELL_WIDTH else f"{plain}…"
