"""kgzoo fit"""

from typing import Any

import click

import kgzoo
from kgzoo.graph.pair import PROTOCOL
from kgzoo.zoo.registry import find_model

from .output import (
    both_protocols_option,
    candidates_option,
    decoder_option,
    holdout_option,
    json_option,
    parts_option,
    print_result,
    protocol_options,
    seed_option,
    settings_option,
    validation_option,
)

SHARE = click.FloatRange(0, 1)


@click.command()
@click.argument("model")
@click.option(
    "--dataset", default="demo", show_default=True, metavar="NAME|DIR", help="See `kgzoo datasets`."
)
@click.option("--out", metavar="DIR", help="The run folder. Default: runs/MODEL-DATASET.")
@click.option("--recipe", metavar="[paper|fast]", help="Default: the first that `kgzoo models` lists.")
@seed_option
@click.option("--train-ratio", type=SHARE, help="Split all links anew, this share for training.")
@click.option("--fold", type=click.IntRange(1, 5), default=1, help="Which of OpenEA's five splits.")
@holdout_option
@validation_option
@protocol_options
@click.option("--names", metavar="FILE|translated", help="Entity names, or the data set's translations.")
@click.option("--extras", metavar="DIR", help="Attributes and relation seeds, for the models that read them.")
@candidates_option
@both_protocols_option
@decoder_option
@settings_option
@parts_option
@click.option(
    "--xla/--no-xla", default=None, help="Run the step that a GPU runs, compiled by XLA. Default: on a GPU."
)
@click.option("--start-from", metavar="RUN", help="Take the first weights from this run or pretrained model.")
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint, or repair a finished run.")
@click.option("--overwrite", is_flag=True, help="Replace the run in the folder.")
@click.option(
    "--checkpoint-seconds",
    type=click.FloatRange(0),
    default=10,
    show_default=True,
    help="Between checkpoints.",
)
@click.option("--tensorboard", metavar="DIR", help="Write TensorBoard logs there.")
@json_option
def fit(
    model: str,
    dataset: str,
    train_ratio: float | None,
    fold: int,
    holdout: float | None,
    validation: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Train MODEL, score it and export it as a SavedModel. MODEL is a name or FILE.py:NAME."""
    # A misspelling should not wait for a download.
    find_model(model).settings(options["recipe"], options["settings"])
    pair = kgzoo.load_dataset(
        dataset,
        seed=options["seed"],
        train_ratio=train_ratio,
        fold=fold,
        holdout=holdout,
        validation=validation,
        **{name: options.pop(name) for name in PROTOCOL},
    )
    try:
        run = kgzoo.fit(model, pair, **options)
    except KeyboardInterrupt:
        click.echo(
            "Interrupted. Repeat the command with --resume to go on from the last checkpoint.", err=True
        )
        raise SystemExit(130) from None
    print_result(run.result, as_json)
