"""kgzoo benchmark"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from kgzoo.experiments.plan import MAX_RUNS, Plan, Row
from kgzoo.experiments.presets import PRESETS, with_published
from kgzoo.experiments.runner import run_plan
from kgzoo.experiments.summary import Summary
from kgzoo.files import check_outputs
from kgzoo.models import find_model
from kgzoo.shards import on_ray

from .output import candidates_option, decoder_option, json_option, key_values, print_json, ray_option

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
@click.option("--recipe", metavar="[paper|fast]", help="For the models that have it.")
@click.option("--names", metavar="FILE|translated", help="For the models that read names.")
@click.option("--extras", metavar="DIR", help="Holds a folder of extras for each data set, by its name.")
@candidates_option
@decoder_option
@click.option("--out", type=Path, default="runs/benchmark", show_default=True, metavar="DIR")
@ray_option
@json_option
def benchmark(
    models: tuple[str, ...],
    preset: str | None,
    datasets: tuple[str, ...],
    seeds: int,
    settings: dict[str, str],
    train_ratios: tuple[float, ...],
    recipe: str | None,
    decoder: str | None,
    out: Path,
    ray: str | None,
    as_json: bool,
    **protocol: Any,
) -> None:
    """Run MODELS, or a preset's, by data sets by seeds by settings, and write tables and a plot.

    Repeat the command to go on after an interruption: finished runs are kept in --out.
    """
    if preset:
        plan = PRESETS[preset].only(models) if models else PRESETS[preset]
    elif models:
        rows = [Row(m, m, takes_extras=bool(protocol["extras"] and find_model(m).extras)) for m in models]
        plan = Plan("Model", rows, ["demo"])
    else:
        raise click.UsageError("Name some models, or a --preset.")
    plan = replace(
        plan, datasets=list(dict.fromkeys(datasets or plan.datasets)), seeds=range(seeds), **protocol
    )
    values = {key: [value.strip() for value in listed.split(",")] for key, listed in settings.items()}
    plan = plan.varied(values, train_ratios, recipe, decoder)
    plan = plan if preset else replace(plan, rows=list(map(with_published, plan.rows)))
    stem = out / (preset or "summary")
    check_outputs([stem])
    try:
        with on_ray(ray):
            summary = Summary(plan, run_plan(plan, out))
    except KeyboardInterrupt:
        click.echo("Interrupted. Repeat the command to go on.", err=True)
        raise SystemExit(130) from None

    from kgzoo.experiments.pictures import plot_summary

    summary.save(stem)
    plot_summary(summary, stem.with_suffix(".png"))
    if as_json:
        rows_found = [entry.flat() for entry in summary.entries]
        print_json({"rows": rows_found, "warnings": summary.warnings(), "failures": summary.failures})
    else:
        click.echo(summary.markdown())
    click.echo(f"Wrote {stem}.md, .csv, .tex and .png.", err=True)
    if summary.failures:
        raise click.ClickException(
            f"{len(summary.failures)} runs failed. Repeating the command retries them."
        )
