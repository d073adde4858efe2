"""kgzoo analyze"""

from pathlib import Path
from typing import Any

import click

import kgzoo
from kgzoo.compute.search.score_matrix import ScoreMatrix
from kgzoo.formats.name_files import with_names
from kgzoo.matching.ranks import checked_test_links, decode_for_test
from kgzoo.zoo.analysis import SAMPLED_LINKS, by_degree, shape_similarity, worst_mistakes
from kgzoo.zoo.datasets.catalog import locate_names
from kgzoo.zoo.model_inputs import main_names
from kgzoo.zoo.models.gcn_align.spec import APART
from kgzoo.zoo.runs.run import reopen

from .output import json_option, moved_data_option, print_json, print_table, seed_option, settings_option


@click.group()
def analyze() -> None:
    """Look into a run: its shape, and where it goes wrong."""


@analyze.command()
@click.argument("run")
@moved_data_option
@json_option
def shape(run: str, dataset: str | None, as_json: bool) -> None:
    """Shape similarity (RREA's Eq. 7): 0 if both graphs have one shape, about 1 if not at all."""
    embeddings, pair = reopen(kgzoo.load(run, dataset), dataset)
    found = shape_similarity(embeddings.vectors, pair)
    print_json(found) if as_json else _print_shapes({run: found})


@analyze.command()
@click.option("--dataset", default="demo", show_default=True, metavar="NAME|DIR")
@click.option("--out", metavar="DIR", help="The run folder. Default: runs/apart-DATASET.")
@click.option("--overwrite", is_flag=True, help="Replace the run in the folder.")
@seed_option
@settings_option
@json_option
def apart(dataset: str, out: str | None, overwrite: bool, seed: int, settings: dict, as_json: bool) -> None:
    """Train gcn-align by the apart loss alone (RREA's Eq. 6), and give its shape before and after."""
    pair, settings = kgzoo.load_dataset(dataset, seed=seed), APART | settings | {"loss": "apart"}
    checked_test_links(pair)
    folder = out or Path("runs", f"apart-{pair.name}")
    options: dict[str, Any] = {"recipe": "fast", "seed": seed, "settings": settings}
    run = kgzoo.fit("gcn-align", pair, out=folder, overwrite=overwrite, **options)
    stages = {
        "untrained": kgzoo.build("gcn-align", pair, **options).embeddings(),
        "trained": reopen(run, pair)[0],
    }
    found = {stage: shape_similarity(embeddings.vectors, pair) for stage, embeddings in stages.items()}
    print_json({**found, "run": str(run.path)}) if as_json else _print_shapes(found)


@analyze.command()
@click.argument("run")
@click.option("--out", type=Path, required=True, metavar="FILE.png", help="PDF and SVG work too.")
@click.option("--links", type=click.IntRange(5, SAMPLED_LINKS), default=100, show_default=True)
@moved_data_option
def tsne(run: str, out: Path, links: int, dataset: str | None) -> None:
    """Draw both graphs' vectors side by side, as in RREA's Figure 3."""
    from kgzoo.zoo.experiments.pictures import plot_tsne

    embeddings, pair = reopen(kgzoo.load(run, dataset), dataset)
    plot_tsne(embeddings.vectors, pair, links, out)
    click.echo(f"Wrote {out}.", err=True)


@analyze.command()
@click.argument("run")
@moved_data_option
@json_option
def degree(run: str, dataset: str | None, as_json: bool) -> None:
    """Accuracy by the number of triples of a link's sparser end."""
    groups = by_degree(*_decoded(kgzoo.load(run, dataset), dataset))
    if as_json:
        return print_json({"groups": groups})
    forms = ("{degree}", "{queries:,}", "{hits@1:.4f}", "{hits@10:.4f}", "{mrr:.4f}")
    rows = ([form.format_map(group) for form in forms] for group in groups)
    print_table(rows, ["Degree", "Links", "Hits@1", "Hits@10", "MRR"])


@analyze.command()
@click.argument("run")
@click.option("--count", type=click.IntRange(1), default=20, show_default=True)
@click.option("--names", metavar="FILE|translated", help="Default: labels, else the identifiers' ends.")
@moved_data_option
@json_option
def mistakes(run: str, count: int, names: str | None, dataset: str | None, as_json: bool) -> None:
    """The test links whose true partner ranks lowest, by name."""
    matrix, pair = _decoded(kgzoo.load(run, dataset), dataset)
    named = with_names(pair, locate_names(pair, names)) if names else pair
    found = worst_mistakes(matrix, pair, main_names(named), count)
    if as_json:
        return print_json({"mistakes": found})
    rows = ([row[key] for key in ("entity_name", "partner_name", "rank", "chosen_name")] for row in found)
    print_table(rows, ["Entity", "True partner", "Its rank", "Chosen instead"])


def _decoded(run: kgzoo.Run, dataset: str | None) -> tuple[ScoreMatrix, kgzoo.GraphPair]:
    embeddings, pair = reopen(run, dataset)
    return decode_for_test(embeddings, pair, run.record.decoder, run.record.candidates), pair


def _print_shapes(found: dict[str, dict[str, Any]]) -> None:
    rows = (
        [name, *("undefined" if value is None else f"{value:.3f}" for value in shapes.values())]
        for name, shapes in found.items()
    )
    print_table(rows, ["Shape similarity", "Cosine", "L2"])
