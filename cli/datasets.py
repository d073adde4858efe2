"""kgzoo datasets"""

from pathlib import Path

import click

import kgzoo
from kgzoo.formats.layouts import write_id_layout
from kgzoo.zoo.datasets import catalog
from kgzoo.zoo.datasets.generate import DEMO_SIZE
from kgzoo.zoo.datasets.generate import generate as generate_pair

from .output import json_option, print_json, print_table


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def datasets(ctx: click.Context, as_json: bool) -> None:
    """List the named data sets, or inspect, download or generate one."""
    if ctx.invoked_subcommand:
        return
    rows = [
        {"name": name, "about": about, "where": "built in" if name == "demo" else catalog.local_folder(name)}
        for name, about in catalog.DATASETS.items()
    ]
    if as_json:
        print_json({"datasets": [{**row, "where": row["where"] and str(row["where"])} for row in rows]})
    else:
        table = ((row["name"], row["about"], row["where"] or "not downloaded") for row in rows)
        print_table(table, ["Data set", "What it is", "Where"])


@datasets.command()
@click.argument("dataset")
@json_option
def info(dataset: str, as_json: bool) -> None:
    """Read DATASET, a name or a folder, and count what it holds."""
    pair = kgzoo.load_dataset(dataset)
    counts = {
        part: [len(getattr(graph, part)) for graph in (pair.left, pair.right)]
        for part in ("entities", "relations", "triples")
    }
    links = {split: len(getattr(pair, split)) for split in ("train", "valid", "test")}
    if as_json:
        return print_json({"dataset": pair.name, **counts, "links": links, "checksums": pair.fingerprints()})
    print_table(
        ((part, *(f"{n:,}" for n in both)) for part, both in counts.items()), [pair.name, "left", "right"]
    )
    click.echo("links: " + ", ".join(f"{count:,} {split}" for split, count in links.items()))
    for part, checksum in pair.fingerprints().items():
        click.echo(f"checksum of the {part}: {checksum}")


@datasets.command()
@click.argument(
    "name", type=click.Choice([name for name in catalog.DATASETS if name != "demo"]), metavar="NAME"
)
def download(name: str) -> None:
    """Download and verify the data set NAME, and print its folder."""
    click.echo(catalog.locate(name))


@datasets.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--size", type=int, default=DEMO_SIZE, show_default=True, help="Entities a side.")
@click.option("--seed", type=click.IntRange(0), default=0)
def generate(folder: Path, size: int, seed: int) -> None:
    """Write a generated pair to FOLDER in the id layout, with 30% of its links for training."""
    write_id_layout(generate_pair(size, seed).resplit(0.3, seed), folder)
    click.echo(f"Wrote a generated pair with {size:,} entities a side to {folder}.", err=True)
