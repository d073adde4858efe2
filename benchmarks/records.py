"""Measure `kgzoo align` on record tables with no options, as they are and saved in other ways.

Usage: KGZOO_DATA=FOLDER python benchmarks/records.py [TASK...]

Results go to benchmarks/results/records.json. It needs pandas.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from matchers import leave_out
from measure import record

import kgzoo
from kgzoo.formats.link_files import read_links
from kgzoo.graph.graph import spelt_edges

PAIRS = ("abt_buy", "amazon_google", "dblp_acm", "febrl4", "febrl4_sparse", "febrl4_disjoint")
GRAPH = "srprs_en_fr"


def scored(alignment: kgzoo.Alignment, reference: list) -> dict:
    new = [link for link in alignment.links if link.probability < 1]
    return {"links": len(new), "f1": kgzoo.score(new, reference)["f1"] if reference else None}


def tables(name: str, scratch: Path) -> dict:
    folder = Path(os.environ["KGZOO_DATA"], "records", name)
    files = [folder / "left.csv", folder / "right.csv"]
    left, right = (pd.read_csv(file, dtype=str, keep_default_na=False) for file in files)
    for side, frame in (("left", left), ("right", right)):
        frame.to_excel(scratch / f"{side}.xlsx", index=False)
        frame.to_parquet(scratch / f"{side}.parquet")
    headings = {heading: f"field{number}" for number, heading in enumerate(right) if heading != "id"}
    right.rename(columns=headings).iloc[:, ::-1].to_csv(scratch / "renamed.csv", index=False)
    forms = {
        "as given": files,
        "workbook": [scratch / "left.xlsx", scratch / "right.xlsx"],
        "Parquet": [scratch / "left.parquet", scratch / "right.parquet"],
        "renamed": [files[0], scratch / "renamed.csv"],
    }
    reference = read_links(folder / "links.tsv")
    return {form: scored(kgzoo.align(*sides), reference) for form, sides in forms.items()}


def graph(scratch: Path) -> dict:
    """The benchmark with its own seeds, as triples and as a folder of a node table and an edge table."""
    pair = kgzoo.load_dataset(GRAPH)
    for side, own in zip(("left", "right"), pair.graphs, strict=True):
        edges = pd.DataFrame(spelt_edges(own), columns=["source", "type", "target"])
        edges.to_csv(scratch / f"{side}.csv", index=False, header=False)
        (scratch / side).mkdir()
        edges[["source", "target", "type"]].to_csv(scratch / side / "edges.csv", index=False)
        pd.DataFrame({"id": own.entities}).to_csv(scratch / side / "nodes.csv", index=False)
    seeds, reference = (
        [(pair.entities[a], pair.entities[b]) for a, b in links] for links in (pair.train, pair.test)
    )
    forms = {"triples": ("left.csv", "right.csv"), "folder": ("left", "right")}
    return {
        form: scored(kgzoo.align(scratch / left, scratch / right, seeds=seeds), reference)
        for form, (left, right) in forms.items()
    }


if __name__ == "__main__":
    for task in sys.argv[1:] or [*PAIRS, GRAPH]:
        leave_out(task)
        with tempfile.TemporaryDirectory() as scratch:
            forms = graph(Path(scratch)) if task == GRAPH else tables(task, Path(scratch))
        record("records", task, {"forms": forms})
        print(task, forms, flush=True)
