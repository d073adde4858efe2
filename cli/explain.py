"""kgzoo explain"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import kgzoo
from kgzoo.linking.identifiers import find_member, find_pair
from kgzoo.review import clusters
from kgzoo.review.case import Case, case_of, explanation_of
from kgzoo.review.explanation import Explanation
from kgzoo.review.members import counterpart
from kgzoo.store.file import opened

from .linking_options import FILE, linking_options, two_sides_options
from .output import print_json, print_table

Sections = dict[str, Sequence[Sequence[str]]]
CELL_WIDTH = 80
MEMBERS_SHOWN = 20
SIGNS = {"same": "=", "partly": "~", "different": "x", "one side": ""}
USAGE = "Give LEFT RIGHT ENTITY [OTHER], or --store FILE ENTITY [OTHER] and no other option but --json."


@click.command()
@click.argument("left", required=False)
@click.argument("right", required=False)
@click.argument("entity", required=False)
@click.argument("other", required=False)
@click.option("--store", type=FILE, help="Read this store, in place of LEFT and RIGHT.")
@linking_options
@two_sides_options
def explain(
    left: str | None,
    right: str | None,
    entity: str | None,
    other: str | None,
    store: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Say why ENTITY was or was not linked to OTHER, or put in one cluster with it.

    \b
    kgzoo explain --store FILE ENTITY [OTHER]
    kgzoo explain LEFT RIGHT ENTITY [OTHER]

    OTHER is by default the likeliest.
    Without a store, give the options that `kgzoo align` had: the graphs are linked again.
    """
    if store and left is not None and entity is None and not any(map(_is_typed, options)):
        project, entity, other = kgzoo.Project(store), left, right
        if isinstance(project, kgzoo.ClusterProject):
            return _explain_cluster(store, entity, other, as_json)
    elif not store and left and right and entity is not None:
        project = kgzoo.align(left, right, **options).project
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
    _print_sections(_sections(why, case))


def _explain_cluster(path: Path, entity: str, other: str | None, as_json: bool) -> None:
    with opened(path) as store:
        placed = find_member(store, entity)
        second = counterpart(store, placed) if other is None else find_member(store, other)
        why = clusters.explanation_of(store, placed, second)
        if as_json:
            members = {"entity": why.entity._asdict(), "other": why.other and why.other._asdict()}
            return print_json(vars(why) | members | {"members": [member._asdict() for member in why.members]})
        pair = second and clusters.comparison_of(store, placed, second)
        shown = store.members_of(placed.cluster, MEMBERS_SHOWN)
    where = f"in cluster {placed.cluster}, of {len(why.members):,}" if len(why.members) > 1 else "alone"
    click.echo(f"{_printable(why.entity.id)} is {where}, with probability {why.probability:.4f}.")
    rows = [(f"{p:.4f}", member.side, member.identifier, member.label) for member, _, p in shown]
    _print_sections({"Members, the least sure first": rows})
    if not pair:
        return click.echo(f"\nIt has no candidate: {why.reason}.")
    click.echo(f"\nCompared with {_printable(pair.ends[1].identifier)}\n{pair.headline}\n{pair.sentence}")
    _print_sections(
        {
            **_evidence(pair),
            "Neighbours in one cluster": [(a, "=", b) for a, b in why.neighbours[:MEMBERS_SHOWN]],
            **_points(why),
        }
    )


def _print_sections(sections: Sections) -> None:
    for title, rows in sections.items():
        click.echo(f"\n{title}:" if rows else f"\n{title}: none")
        if rows:
            print_table([[_printable(cell) for cell in row] for row in rows])


def _evidence(case: Case | clusters.Comparison) -> Sections:
    records = [("", case.ends[0].label, "", case.ends[1].label)]
    for row in case.rows:
        left, right = (str(cell or "") for cell in row.cells)
        records.append((row.title, left, SIGNS[row.state], right))
    factors = [(f"{factor.points:+.1f}", factor.words) for factor in case.factors]
    return {"Records": records, "For and against": factors}


def _points(why: Explanation | clusters.ClusterExplanation) -> Sections:
    by_points = sorted(why.points.items(), key=lambda named: -named[1])
    return {"Points in detail": [(f"{points:+.2f}", name, why.meanings[name]) for name, points in by_points]}


def _sections(why: Explanation, case: Case) -> Sections:
    matched = [(a.title, a.entity.label, "=", b.entity.label) for a, b in case.picture.matched]
    if more := case.picture.matched_count - len(matched):
        matched.append(("", f"and {more:,} more", "", ""))
    return {
        **_evidence(case),
        "Matched neighbours": matched,
        "Rivals": [
            (f"{rival.probability:.4f}", rival.other.side, rival.other.identifier, rival.other.label)
            for rival in case.rivals
        ],
        **_points(why),
    }


def _printable(text: str) -> str:
    """Cut short, and without the characters that would steer a terminal."""
    plain = "".join(character if character.isprintable() else " " for character in text[:CELL_WIDTH])
    return plain if len(text) <= CELL_WIDTH else f"{plain}…"


def _is_typed(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is not ParameterSource.DEFAULT
