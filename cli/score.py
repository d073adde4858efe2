"""kgzoo score"""

from typing import Any

import click

import kgzoo

from .output import json_option, print_json, print_table


@click.command()
@click.argument("links")
@click.argument("reference")
@click.option("--partial", is_flag=True, help="Judge only links with an end in the reference.")
@click.option("--threshold", type=click.FloatRange(0, 1), default=0, help="Ignore less probable links.")
@click.option("--ignore-case", is_flag=True, help="Compare identifiers whatever their case.")
@click.option("--graphs", nargs=2, metavar="LEFT RIGHT", help="Check the reference's identifiers in these.")
@json_option
def score(as_json: bool, **options: Any) -> None:
    """Give the precision, recall and F1 of LINKS, a file of links or clusters, against REFERENCE."""
    result = kgzoo.score(**options)
    if as_json:
        return print_json(result)
    rows = [
        ("Precision", "{precision:.4f} ({correct:,} of {judged:,} judged links)"),
        ("Recall", "{recall:.4f} ({correct:,} of {reference:,} in the reference)"),
        ("F1", "{f1:.4f}"),
    ]
    if "b_cubed_f1" in result:
        rows = [(f"{label} by pairs", text.replace(" links", " pairs")) for label, text in rows]
        rows += [
            (f"B-cubed {name}", f"{{b_cubed_{name.lower()}:.4f}}") for name in ("precision", "recall", "F1")
        ]
    if result["calibration_error"] is not None:
        rows.append(("Calibration error", "{calibration_error:.4f}"))
    print_table((label, text.format_map(result)) for label, text in rows)
