"""Train pretrained models anew, and write their weights, cards and manifest to saved_models/.

Usage: python benchmarks/pretrain.py [--export] [NAME...]

With --export the weights stay, and only the demo models' SavedModels are written again.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from measure import hardware

import kgzoo
from kgzoo.files import remove, staged
from kgzoo.matching.ranks import measure
from kgzoo.zoo.job import Job
from kgzoo.zoo.registry import MODELS
from kgzoo.zoo.runs.folder import SERVING_VERSION, RunFolder
from kgzoo.zoo.runs.loading import unpack
from kgzoo.zoo.runs.pretrained import WEIGHTS, checksums, manifest, save_weights, shelf
from kgzoo.zoo.runs.record import Record
from kgzoo.zoo.runs.run import reopen

ON_DEMO = ("rrea-basic", "rrea-semi", "rrea-text", "caecgat", "gcn-align", "mugnn", "rgcn")
ENTRIES = {
    f"{model}-{dataset}": (model, dataset)
    for model, dataset in [
        *(("rrea-semi", f"{n}_en") for n in ("zh", "ja", "fr")),
        *((m, "zh_en") for m in ("caecgat", "rrea-text")),
        *((m, "demo") for m in ON_DEMO),
    ]
}
CARD = """# {name}

`{model}` by its {recipe} recipe, on {data}.

{citation}

| Hits@1 | Hits@10 | MRR | Hits@1 before compacting |
|---|---|---|---|
| {hits@1:.4f} | {hits@10:.4f} | {mrr:.4f} | {uncompacted_hits@1:.4f} |

Scored on {queries:,} test links from left to right, by the {decoder} decoder. Seed {seed} drew the split,
with 30% of the links for training. It uses: {uses}. Trained on {hardware}.

It answers for the entities of this pair of graphs alone. `kgzoo evaluate {name}` repeats the scores,
`kgzoo.json` holds the settings, and `python benchmarks/pretrain.py {name}` trains it anew.
"""


def ship_saved_model(run: Path, folder: Path) -> None:
    """Git has no hard links, so the numbered folder holds symbolic ones. Copies would add 18 MB."""
    shipped, numbered = RunFolder(folder).saved_model, str(SERVING_VERSION)
    remove(shipped)
    shutil.copytree(RunFolder(run).saved_model, shipped, ignore=shutil.ignore_patterns(numbered))
    names = [path.name for path in shipped.iterdir()]
    (shipped / numbered).mkdir()
    for name in names:
        (shipped / numbered / name).symlink_to(Path("..", name))


def export_again(name: str, folder: Path, scratch: Path) -> dict:
    shutil.copytree(shelf() / name, folder, symlinks=True)
    unpack(folder, scratch)
    ship_saved_model(scratch, folder)
    return manifest()[name] | {"files": checksums(folder)}


def pretrain(name: str, folder: Path, scratch: Path) -> dict:
    model, dataset = ENTRIES[name]
    spec, pair = MODELS[model], kgzoo.load_dataset(dataset)
    names = "translated" if dataset != "demo" and spec.settings(None, {}).reads_names() else None
    job = Job.plan(spec, pair, recipe=spec.fastest_recipe, names=names)
    record = Record.of(job, spec.decoder)
    record.names_file = names
    # CAECGAT's first weight is a table that starts as the vectors of the names, which are not ours to ship.
    starts = {0: job.model.trainable_weights[0].numpy()} if model == "caecgat" else None
    uncompacted = measure(job.embed(), job.decoded_pair, spec.decoder, record.candidates)["hits@1"]

    folder.mkdir()
    save_weights([weight.numpy() for weight in job.model.trainable_weights], folder / WEIGHTS, starts)
    record.finished = True
    record.save(RunFolder(folder).record)
    unpack(folder, scratch, pair)
    record.metrics = measure(*reopen(kgzoo.load(scratch), pair), spec.decoder, record.candidates)
    record.save(RunFolder(folder).record)
    if dataset == "demo":
        ship_saved_model(scratch, folder)

    entry = kgzoo.Run(folder, record).result | {"uncompacted_hits@1": uncompacted, "hardware": hardware()}
    del entry["run"]
    data = (
        "`demo`, a generated pair"
        if dataset == "demo"
        else f"`{dataset}` of DBP15K (Sun, Hu and Li, ISWC 2017)"
    )
    words = {"name": name, "data": data, "citation": spec.citation, "uses": ", ".join(entry["uses"])}
    (folder / "README.md").write_text(CARD.format_map(entry | words), "utf-8")
    return entry | {"files": checksums(folder)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--export", action="store_true")
    given = parser.parse_args()
    for name in given.names or ([f"{model}-demo" for model in ON_DEMO] if given.export else ENTRIES):
        with staged(shelf() / name) as draft, tempfile.TemporaryDirectory() as scratch:
            entry = (export_again if given.export else pretrain)(name, draft, Path(scratch, "run"))
        entries = dict(sorted((manifest() | {name: entry}).items()))
        (shelf() / "manifest.json").write_text(json.dumps(entries, indent=1) + "\n")
        print(name, entry["hits@1"], entry["uncompacted_hits@1"], flush=True)
