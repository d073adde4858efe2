"""Measure whole commands on large generated pairs.

Usage: python benchmarks/scale.py [--data FOLDER] [TASK...]

The pairs are written to FOLDER once. Results go to benchmarks/results/scale.json.
"""

import argparse
import os
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import KGZOO, measure, record, timed

import kgzoo
from kgzoo.files import staged
from kgzoo.formats.layouts import write_id_layout
from kgzoo.zoo.datasets.generate import generate

DWY_ENTITIES, DWY_TRIPLES, TRIPLES_PER_ENTITY, SEEDS = 100_000, (463_294, 448_774), 5, 0.3
SCORED_LINKS = 2_000
DATA = Path(tempfile.gettempdir(), "kgzoo-scale")
SIZES = {"10k": 10_000, "100k": 100_000, "1m": 1_000_000}
DWY = {
    "dwy-fast": "rrea-semi --dataset dwy_wd --recipe fast",
    "dwy-paper": "rrea-semi --dataset dwy_wd --set epochs=5 --set rounds=2",
    "dwy-xla": "rrea-semi --dataset dwy_wd --set epochs=2 --set rounds=2 --xla",
}
ALIGN = "align left.tsv right.tsv --seeds seeds.tsv --out links.tsv"
TASKS = [*DWY, *(f"{kind}-{size}" for kind in ("align", "fit") for size in SIZES)]


def sized(entities: int, triples: tuple[int, int], unmatched_share: float) -> kgzoo.GraphPair:
    """A generated pair with exactly so many entities and triples."""
    pair, rng = generate(entities, 0, unmatched_share, facts_per_entity=8), np.random.default_rng(0)
    left, right = (
        replace(graph, triples=graph.triples[np.sort(rng.choice(len(graph.triples), count, replace=False))])
        for graph, count in zip((pair.left, pair.right), triples, strict=True)
    )
    return replace(pair, left=left, right=right).resplit(SEEDS, 0)


def write_tables(pair: kgzoo.GraphPair, folder: Path) -> None:
    with staged(folder) as draft:
        draft.mkdir()
        for name, graph in (("left", pair.left), ("right", pair.right)):
            rows = ((graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in graph.triples)
            (draft / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
        for name, links in (("seeds", pair.train), ("reference", pair.test)):
            lines = (f"{pair.entities[a]}\t{pair.entities[b]}\n" for a, b in links)
            (draft / f"{name}.tsv").write_text("".join(lines))


def generated_dwy(data: Path) -> Path:
    """A folder with the layout and the counts of DWY100K's dwy_wd."""
    if not (folder := data / "dwy_wd").exists():
        write_id_layout(sized(DWY_ENTITIES, DWY_TRIPLES, unmatched_share=0), folder)
    return folder


def fit_dwy(options: str, data: Path) -> dict:
    os.environ["KGZOO_DATA"] = str(generated_dwy(data).parent)
    return {"command": f"kgzoo fit {options}", "entities_a_side": DWY_ENTITIES} | measure(options, [])


def graphs(size: int, data: Path) -> Path:
    if not (folder := data / str(size)).exists():
        write_tables(sized(size, (TRIPLES_PER_ENTITY * size,) * 2, unmatched_share=0.1), folder)
    return folder


def f1_of_new_links(folder: Path) -> float:
    seeds, links = ((folder / f"{name}.tsv").read_text().splitlines() for name in ("seeds", "links"))
    known = {tuple(line.split("\t")) for line in seeds}
    new = [link for line in links[1:] if (link := tuple(line.split("\t")[:2])) not in known]
    return kgzoo.score(new, folder / "reference.tsv")["f1"]


def align(size: int, data: Path) -> dict:
    folder = graphs(size, data)
    result = timed([KGZOO, *shlex.split(ALIGN), "--json"], str(folder))
    kept = {key: result[key] for key in ("model", "approximate", "wall_seconds", "peak_gib")}
    return {"command": f"kgzoo {ALIGN}", "entities_a_side": size, **kept, "f1": f1_of_new_links(folder)}


def fit(size: int, data: Path) -> dict:
    """A short training. The SavedModel must give the run's vectors, also when it is past protobuf's 2 GB."""
    folder = data / f"ids-{size}"
    if not folder.exists():
        pair = sized(size, (TRIPLES_PER_ENTITY * size,) * 2, unmatched_share=0.1)
        write_id_layout(replace(pair, test=pair.test[:SCORED_LINKS]), folder)
    command = "fit rrea-basic --recipe fast --set epochs=10 --candidates all --decoder nearest"
    with tempfile.TemporaryDirectory() as out:
        result = timed([KGZOO, *command.split(), "--dataset", str(folder), "--out", out, "--json"])
        import tensorflow as tf

        run, saved = kgzoo.load(out), Path(out, "saved_model")
        entities = [line.split()[1] for line in (folder / "ent_ids_2").read_text().splitlines()[-100:]]
        loaded = tf.saved_model.load(saved)
        served = loaded.signatures["embed"](entities=tf.constant(entities), side=tf.constant("right"))
        np.testing.assert_array_equal(served["embeddings"], run.embed(entities, "right"))
        result |= run.record.model_dump(include={"seconds", "parts"})
        result["saved_model_bytes"] = sum(path.stat().st_size for path in saved.rglob("*"))
    del result["run"]
    return {"command": f"kgzoo {command}", "entities_a_side": size} | result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--data", type=Path, default=DATA)
    given = parser.parse_args()
    for task in given.tasks:
        (kind, size), data = task.split("-"), given.data.absolute()
        if task in DWY:
            result = fit_dwy(DWY[task], data)
        else:
            result = {"align": align, "fit": fit}[kind](SIZES[size], data)
        record("scale", task, result)
        print(task, result, flush=True)
