"""kgzoo benchmark"""

from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.zoo.experiments.plan import MAX_RUNS
from kgzoo.zoo.experiments.presets import PRESETS

from .output import (
    both_protocols_option,
    candidates_option,
    decoder_option,
    holdout_option,
    json_option,
    key_values,
    print_json,
    protocol_options,
    ray_option,
    validation_option,
)

PRESET_LIST = "\b\nPresets:\n" + "\n".join(f"  {name:<17} {plan.title}" for name, plan in PRESETS.items())


@click.command(epilog=PRESET_LIST)
@click.argument("models", nargs=-1)
@click.option("--preset", type=click.Choice(list(PRESETS)), metavar="NAME", help="A paper's table or figure.")
@click.option(
    "--dataset", "datasets", multiple=True, metavar="NAME|DIR", help="Default: the preset's, else demo."
)
@click.option("--seeds", type=click.IntRange(1, MAX_RUNS), default=3, show_default=True, help="How many.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=A,B",
    callback=key_values,
    help="A row for each value, for the models that have the setting.",
)
@click.option("--train-ratio", "train_ratios", type=click.FloatRange(0, 1), multiple=True, help="A row each.")
@click.option("--fold", "folds", type=click.IntRange(1, 5), multiple=True, help="Of OpenEA's five splits.")
@holdout_option
@validation_option
@protocol_options
@click.option("--pick-best", is_flag=True, help="Tune first, then score the best setting on the test links.")
@click.option("--recipe", metavar="[paper|fast]", help="For the models that have it.")
@click.option("--names", metavar="FILE|translated", help="For the models that read names.")
@click.option("--extras", metavar="DIR", help="Holds a folder of extras for each data set, by its name.")
@candidates_option
@both_protocols_option
@decoder_option
@click.option("--out", type=Path, default="runs/benchmark", show_default=True, metavar="DIR")
@ray_option
@json_option
def benchmark(settings: dict[str, str], as_json: bool, **options: Any) -> None:
    """Run MODELS, or a preset's, by data sets by seeds by settings, and write tables and a plot.

    A model is a name or FILE.py:NAME. Repeat the command to go on after an interruption: finished runs
    are kept in --out.
    """
    values = {key: [value.strip() for value in listed.split(",")] for key, listed in settings.items()}
    try:
        found = kgzoo.benchmark(settings=values, **options)
    except KeyboardInterrupt:
        click.echo("Interrupted. Repeat the command to go on.", err=True)
        raise SystemExit(130) from None
    print_json(found) if as_json else click.echo(found["table"])
    if found["failures"]:
        raise click.ClickException(
            f"{len(found['failures'])} runs failed. Repeating the command retries them."
        )
