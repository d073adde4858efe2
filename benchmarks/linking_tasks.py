"""The linking tasks: their files and their references."""

import csv
import os
from collections.abc import Collection
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kgzoo
from kgzoo.formats.link_files import read_links
from kgzoo.graph.graph import SIDES
from kgzoo.graph.ontology import CLASS
from kgzoo.linking.options import Options
from kgzoo.linking.sources import Sources
from kgzoo.pretraining.real import RDF_PAIRS as OAEI
from kgzoo.store.store import LINKS

TABLES = ("abt_buy", "amazon_google", "dblp_acm", "febrl4", "febrl4_sparse")
TENTH = ", a tenth"
RECORDS = (*TABLES, "febrl4_disjoint", *(name + TENTH for name in TABLES))
CONFERENCE = tuple(f"{a}-{b}" for a, b in combinations(("cmt", "conference", "confOf", "edas"), 2))
FURTHER = ("transactions", "imdb_dbpedia", "german_firms", "german_names", "chicago_addresses")
PLACES = "geo"
PARTIAL = ("restaurants", "person1", "anatomy", "doremus_ht", "ja_en, no seeds")
"""A link is judged only if one of its ends is in the reference."""


class Thinning(NamedTuple):
    """A benchmark less a share of each side's entities, with a share of the remaining links as seeds."""

    dataset: str
    removed: float = 0.2
    seeds: float = 0.3
    masked: bool = False
    """Its identifiers are replaced by numbers, which leaves the structure alone."""


GRAPHS = {
    "srprs_en_fr": Thinning("srprs_en_fr"),
    "srprs_en_fr, no seeds": Thinning("srprs_en_fr", seeds=0),
    "srprs_en_fr, masked": Thinning("srprs_en_fr", masked=True),
    "openea_d_y_15k_v1": Thinning("openea_d_y_15k_v1"),
    "openea_d_y_15k_v1, half removed": Thinning("openea_d_y_15k_v1", removed=0.5),
    "openea_d_y_15k_v1, few seeds": Thinning("openea_d_y_15k_v1", seeds=0.004),
    "ja_en, no seeds": Thinning("ja_en", removed=0, seeds=0),
    "zh_en, masked": Thinning("zh_en", masked=True),
    "demo, masked": Thinning("demo", masked=True),
    "demo, masked, few seeds": Thinning("demo", removed=0.1, seeds=0.02, masked=True),
}


class Task(NamedTuple):
    left: Path
    right: Path
    reference: list[tuple[str, str]]
    seeds: Path | None = None


def are_own_classes(sources: Sources) -> np.ndarray:
    """[N] marks. The conference references hold only classes."""
    terms = sources.terms
    return (
        (terms.kinds == CLASS) & ~terms.is_standard & np.char.startswith(terms.entities.astype(str), "http")
    )


def split(links: list, share: float, seed: int) -> tuple[list, list]:
    shuffled = [links[place] for place in np.random.default_rng(seed).permutation(len(links))]
    return shuffled[: round(share * len(links))], shuffled[round(share * len(links)) :]


def prepare(name: str, scratch: Path, draw: int = 0) -> Task:
    """`draw` seeds the thinning, for the tasks that are thinned."""
    data = Path(os.environ["KGZOO_DATA"]).absolute()
    if name in GRAPHS:
        return _thin_graphs(GRAPHS[name], scratch, draw)
    if name == PLACES:
        return _places(data / "records" / name)
    if name in OAEI:
        left, right, reference = (data / "oaei" / name / file for file in OAEI[name])
    elif name in CONFERENCE:
        left, right = (data / "oaei/conference" / f"{side}.owl" for side in name.split("-"))
        reference = data / "oaei/conference" / f"{name}.rdf"
    else:
        folder = data / "records" / name.removesuffix(TENTH)
        left, right, reference = (folder / file for file in ("left.csv", "right.csv", "links.tsv"))
    task = Task(left, right, sorted(link[:2] for link in read_links(reference)))
    return thin_tables(task, scratch, draw) if name.endswith(TENTH) else task


def sources_of(task: Task) -> Sources:
    return Sources.read(dict(zip(SIDES, task[:2], strict=True)), Options(LINKS, same_as=False), {})


def answer(sheet: Path, reference: Collection[tuple[str, str]], most_noes: int | None = None) -> list[bool]:
    """Answer a review sheet's open questions from the reference, or only its first few wrong links."""
    with sheet.open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines))
    unanswered = [row for row in rows if not row["same"]]
    # The sheet puts an apostrophe before what a spreadsheet would read as a number.
    verdicts = [tuple(row[side].removeprefix("'") for side in SIDES) in reference for row in unanswered]
    answers = list(zip(unanswered, verdicts, strict=True))
    for row, is_same in answers if most_noes is None else [one for one in answers if not one[1]][:most_noes]:
        row["same"] = "yes" if is_same else "no"
    with sheet.open("w", encoding="utf-8", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return verdicts


def _places(folder: Path) -> Task:
    clusters = _rows(folder / "clusters.tsv", "\t")
    left, right = ({cluster: id for id, cluster in clusters if id[0] == side} for side in "AB")
    reference = sorted((left[cluster], right[cluster]) for cluster in left.keys() & right.keys())
    return Task(folder / "a.csv", folder / "b.csv", reference)


def _rows(file: Path, delimiter: str = ",") -> list[list[str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.reader(lines, delimiter=delimiter))


def _saved(task: Task, tables: list, reference: list, scratch: Path) -> Task:
    files = [scratch / "left.csv", scratch / "right.csv"]
    for file, rows in zip(files, tables, strict=True):
        with file.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows(rows)
    return task._replace(left=files[0], right=files[1], reference=sorted(reference))


def thin_tables(task: Task, scratch: Path, draw: int, share: float = 0.1) -> Task:
    """Keep a share of the links. Each of the others loses one end, the left and the right in turn."""
    kept, cut = split(task.reference, share, 1 + draw)
    removed = [{link[side] for link in cut[side::2]} for side in (0, 1)]
    tables = [
        [row for row in _rows(file) if row[0] not in gone]
        for file, gone in zip(task[:2], removed, strict=True)
    ]
    return _saved(task, tables, kept, scratch)


def _thin_graphs(how: Thinning, scratch: Path, draw: int) -> Task:
    pair, rng, kept = kgzoo.load_dataset(how.dataset), np.random.default_rng(draw), []
    names = [f"e{number}" for number in range(pair.entity_count)] if how.masked else pair.entities
    for side, graph, numbers in zip(("left", "right"), pair.graphs, pair.sides, strict=True):
        triples = graph.triples[
            (rng.random(len(graph)) >= how.removed)[graph.triples[:, ::2]].all(1)
        ].tolist()
        rows = [(names[numbers[h]], graph.relations[r], names[numbers[t]]) for h, r, t in triples]
        (scratch / f"{side}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
        kept.append({entity for row in rows for entity in row[::2]})
    links = [(names[a], names[b]) for a, b in np.r_[pair.train, pair.valid, pair.test]]
    seeds, rest = split([(a, b) for a, b in links if a in kept[0] and b in kept[1]], how.seeds, 0)
    (scratch / "seeds.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in seeds), "utf-8")
    return Task(scratch / "left.tsv", scratch / "right.tsv", rest, scratch / "seeds.tsv" if seeds else None)
