"""kgzoo predict"""

import click

import kgzoo
from kgzoo.graph.graph import SIDES, Side

from .output import json_option, print_json, print_table


@click.command()
@click.argument("run")
@click.argument("entities", metavar="ENTITY...", nargs=-1, required=True)
@click.option("--top-k", type=click.IntRange(1), default=5, show_default=True, help="Candidates for each.")
@click.option(
    "--side", type=click.Choice(SIDES), default="left", show_default=True, help="The entities' graph."
)
@json_option
def predict(run: str, entities: tuple[str, ...], top_k: int, side: Side, as_json: bool) -> None:
    """List each ENTITY's best candidates in the whole other graph. RUN may be a pretrained model."""
    loaded = kgzoo.load(run)
    answers = list(zip(entities, loaded.predict(entities, top_k, side), strict=True))
    if as_json:
        predictions = [
            {"entity": entity, "candidates": [match._asdict() for match in matches]}
            for entity, matches in answers
        ]
        labels = loaded.record.model_dump(include={"model", "dataset", "decoder"})
        return print_json({**labels, "side": side, "predictions": predictions})
    for entity, matches in answers:
        click.echo(entity)
        print_table((f"{rank}.", f"{match.score:.4f}", match.entity) for rank, match in enumerate(matches, 1))
