"""Measure `kgzoo align` with its defaults, on OAEI's pairs and on benchmarks with entities removed.

Usage: KGZOO_DATA=FOLDER python benchmarks/linking.py [--development] [--busy] [TASK...]

Results go to benchmarks/results/linking.json. A fixed 30% of each reference is for development:
`--development` scores that part alone and records nothing, and the rest is also reported apart.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from measure import KGZOO, record, timed

import kgzoo
from kgzoo.formats.link_files import read_links

OAEI = {
    "restaurants": ("restaurant1.rdf", "restaurant2.rdf", "restaurant1_restaurant2_goldstandard.rdf"),
    "person1": ("person11.rdf", "person12.rdf", "dataset11_dataset12_goldstandard_person.xml"),
    "anatomy": ("mouse.owl", "human.owl", "reference.rdf"),
    "doremus_ht": ("source.ttl", "target.ttl", "refDHT.rdf"),
}
THINNED = ("srprs_en_fr", "openea_d_y_15k_v1")
REMOVED, SEEDS, DEVELOPMENT = 0.2, 0.3, 0.3


def split(links: list, share: float, seed: int) -> tuple[list, list]:
    order = np.random.default_rng(seed).permutation(len(links))
    return [links[i] for i in order[: round(share * len(links))]], [
        links[i] for i in order[round(share * len(links)) :]
    ]


def thin(name: str, folder: Path, development: bool) -> tuple[list[str], list]:
    """Write the graphs less a random fifth of each side. Returns `align`'s arguments and the other links."""
    pair, rng, kept = kgzoo.load_dataset(name), np.random.default_rng(int(development)), []
    for side, graph in (("left", pair.left), ("right", pair.right)):
        triples = graph.triples[(rng.random(len(graph)) >= REMOVED)[graph.triples[:, ::2]].all(1)].tolist()
        rows = [(graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in triples]
        (folder / f"{side}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
        kept.append({entity for row in rows for entity in row[::2]})
    links = [(pair.entities[a], pair.entities[b]) for a, b in np.r_[pair.train, pair.valid, pair.test]]
    seeds, rest = split([(a, b) for a, b in links if a in kept[0] and b in kept[1]], SEEDS, 0)
    (folder / "seeds.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in seeds), "utf-8")
    return ["left.tsv", "right.tsv", "--seeds", "seeds.tsv"], rest


def measure(task: str, development: bool, options: list[str], program: str = KGZOO) -> dict:
    command = [program, "align", "--out", "links.tsv", "--json", *options]
    with tempfile.TemporaryDirectory() as folder:
        if task in OAEI:
            *arguments, reference = (
                str(Path(os.environ["KGZOO_DATA"], "oaei", task, f).absolute()) for f in OAEI[task]
            )
            truth = sorted(link[:2] for link in read_links(reference))
        else:
            arguments, truth = thin(task, Path(folder), development)
        result = timed([*command, *arguments, "--threshold", "0"], folder)
        links = [link for link in read_links(Path(folder, "links.tsv")) if link.probability < 1]

    def score(links: list, reference: list, threshold: float = 0.5) -> dict:
        # person1's reference spells its left IRIs in another case.
        return kgzoo.score(
            links, reference, partial=task in OAEI, threshold=threshold, ignore_case=task == "person1"
        )

    part = split(truth, DEVELOPMENT, 0)[0]
    # Entities without a partner are shared out too, so that links between them are judged.
    strangers = sorted({link.left for link in links} - {left for left, _ in truth})
    chosen = {left.casefold() for left in [*(left for left, _ in part), *split(strangers, DEVELOPMENT, 0)[0]]}
    if task in OAEI:
        inside, outside = (links, part), (links, [link for link in truth if link not in part])
    else:
        inside, outside = (
            [[link for link in both if (link[0].casefold() in chosen) == wanted] for both in (links, truth)]
            for wanted in (True, False)
        )
    if development:
        scores = {threshold: score(*inside, threshold) for threshold in (0, 0.2, 0.5, 0.8)}
        return {
            t: [round(s[key], 3) for key in ("precision", "recall", "f1", "calibration_error")]
            for t, s in scores.items()
        }
    kept = {key: result[key] for key in ("model", "calibration", "wall_seconds", "peak_gib")}
    return (
        kept
        | score(links, truth)
        | {
            "f1_outside_development": score(*outside)["f1"],
            "calibration_error_at_threshold_0": score(links, truth, 0)["calibration_error"],
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=[*OAEI, *THINNED])
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--busy", action="store_true", help="record no times")
    given, options = parser.parse_known_args()
    for task in given.tasks:
        result = measure(task, given.development, options)
        print(task, result, flush=True)
        if not (given.development or options):
            record(
                "linking",
                task,
                result | ({"wall_seconds": None} if given.busy else {}),
            )
