"""`kgzoo train-matcher`."""

from pathlib import Path

import click

from kgzoo.pretraining.folder import STEPS
from kgzoo.pretraining.folder import train_matcher as train

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("train-matcher")
@click.option(
    "--out", type=FOLDER, required=True, help="A new folder for the weights, the SavedModel and the card."
)
@click.option("--data", type=FOLDER, help="The public data sets. Without them, only invented tasks are used.")
@click.option("--without", multiple=True, metavar="FAMILY", help="Leave this family of real tasks out.")
@click.option("--cache", type=FOLDER, help="Keep the measured tasks here, for the next training.")
@click.option(
    "--share", type=click.FloatRange(0, min_open=True), default=1.0, help="Use this share of the tasks."
)
@click.option(
    "--steps", type=click.IntRange(1), default=STEPS, show_default=True, help="Batches to train on."
)
@click.option(
    "--start-from", type=FOLDER, multiple=True, help="Train this matcher further. Several give their mean."
)
def train_matcher(
    out: Path,
    data: Path | None,
    without: tuple[str, ...],
    cache: Path | None,
    share: float,
    steps: int,
    start_from: tuple[Path, ...],
) -> None:
    """Train the matcher that align and cluster use. Set KGZOO_MATCHER to OUT to use the result."""
    train(out, data, without, cache, share, steps, start_from)
    click.echo(f"Wrote {out}.")
