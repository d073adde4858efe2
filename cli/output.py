"""Options and printing that several commands share."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click
from tabulate import tabulate

from kgzoo.matching.decoders import DECODERS
from kgzoo.zoo.datasets.protocols import as_options

BESIDE = {
    "all_candidates": "All candidates",
    "test_candidates": "Test candidates",
    "names_only": "Names only",
}


def together(*options: Callable) -> Callable:
    def add(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def key_values(ctx: click.Context, parameter: click.Parameter, items: tuple[str, ...]) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} has no value. Write {parameter.metavar}.")
    return {key.strip(): value.strip() for key, _, value in (item.partition("=") for item in items)}


settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=key_values,
    help="Change a setting; `kgzoo models MODEL` lists them.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seeds every random choice."
)
moved_data_option = click.option(
    "--dataset", metavar="NAME|DIR", help="Where the run's data is now, if it has moved."
)
parts_option = click.option(
    "--parts", type=click.IntRange(1), help="Train on this many parts in turn. Default: by the graphs' size."
)
holdout_option = click.option(
    "--holdout",
    type=click.FloatRange(0, 1),
    help="To tune: score this share of the training links, not the test links.",
)
validation_option = click.option("--validation", is_flag=True, help="To tune: score the validation links.")
ray_option = click.option("--ray", metavar="ADDRESS", help="Spread the work over this Ray cluster.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
decoder_option = click.option(
    "--decoder", type=click.Choice(list(DECODERS)), help="Default: the model's own."
)
candidates_option = click.option(
    "--candidates",
    type=click.Choice(["test", "all"]),
    help="Match only the entities of test links, as papers do, or every unseeded entity.",
)
both_protocols_option = click.option(
    "--both-protocols/--one-protocol",
    default=True,
    help="Also score among the other --candidates. Default: yes.",
)


_SHARE = click.FloatRange(0, 1, max_open=True)
protocol_options = together(
    click.option("--few-seeds", type=float, metavar="N|SHARE", help="Keep only so many of the seeds."),
    click.option("--wrong-seeds", type=_SHARE, metavar="SHARE", help="These seeds swap their partners."),
    click.option("--dangling", type=_SHARE, metavar="SHARE", help="These test links lose an end. Gives F1."),
)


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content))


def print_table(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> None:
    click.echo(tabulate(rows, headers, "simple" if headers else "plain", disable_numparse=True))


def print_result(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(result)
    rows = [
        ("Model", "{model}, {recipe} recipe, seed {seed}"),
        ("Data set", "{dataset}" + (" (generated)" if result["dataset"] == "demo" else "")),
        ("Uses", ", ".join(result["uses"])),
    ]
    if protocol := as_options(result):
        rows.append(("Protocol", protocol))
    if "seeds_set_aside" in result:
        rows.append(("Seeds set aside", "{seeds_set_aside:,}"))
    if result["queries"]:
        rows += [
            ("Scored on", "{queries:,} {scored_on}, {direction}"),
            ("Candidates", "{candidates} ({candidate_count:,}), ranked by {decoder}"),
            ("Hits@1", "{hits@1:.4f}"),
            ("Hits@10", "{hits@10:.4f}"),
            ("MRR", "{mrr:.4f}"),
            ("Mean rank", "{mean_rank:.1f}"),
        ]
        if "f1" in result:
            rows.append(("With abstention", "precision {precision:.4f}, recall {recall:.4f}, F1 {f1:.4f}"))
        for key, label in BESIDE.items():
            if key in result:
                rows.append(
                    (label, "Hits@1 {hits@1:.4f} among {candidate_count:,}: {note}".format_map(result[key]))
                )
    else:
        rows.append(("Scores", "none, since the data has no test links"))
    print_table((label, text.format_map(result)) for label, text in [*rows, ("Run", "{run}")])
