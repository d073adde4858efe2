"""kgzoo evaluate"""

from typing import Any

import click

import kgzoo
from kgzoo.matching.ranks import DIRECTIONS

from .output import (
    both_protocols_option,
    candidates_option,
    decoder_option,
    json_option,
    moved_data_option,
    print_result,
)


@click.command()
@click.argument("run")
@moved_data_option
@decoder_option
@candidates_option
@both_protocols_option
@click.option("--direction", type=click.Choice(DIRECTIONS), default=DIRECTIONS[0], show_default=True)
@json_option
def evaluate(run: str, as_json: bool, **options: Any) -> None:
    """Score RUN, a run folder or a pretrained model, on its test links."""
    print_result(kgzoo.evaluate(run, **options), as_json)
