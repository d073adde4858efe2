"""Measure `kgzoo align` with its defaults on record tables, ontologies, and benchmarks with entities removed.

Usage: KGZOO_DATA=FOLDER python benchmarks/linking.py [--busy] [TASK...]

Results go to benchmarks/results/linking.json. It needs the matchers of benchmarks/matchers.py.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import linking_tasks as tasks
import numpy as np
from matchers import leave_out, lookups
from measure import KGZOO, record, timed

import kgzoo
from kgzoo.formats.link_files import ScoredLink, read_links
from kgzoo.text.identifiers import last_part
from kgzoo.text.words import words

CONFERENCE = "conference"
LOOKUPS = "look-ups"
REVIEWED = "amazon_google, 100 answers"
SHEETS = 2
"""Of 50 questions each."""
TASKS = (
    *tasks.RECORDS,
    *tasks.FURTHER,
    LOOKUPS,
    REVIEWED,
    tasks.PLACES,
    *tasks.OAEI,
    CONFERENCE,
    *tasks.GRAPHS,
)
SURE = (0.8, 0.99)
"""Links in this band are many, and a user would not check them."""


class Outcome(NamedTuple):
    task: tasks.Task
    links: list[ScoredLink]
    summary: dict


def run(task: tasks.Task, folder: Path, *options: str) -> Outcome:
    seeds = ["--seeds", str(task.seeds)] if task.seeds else []
    command = [KGZOO, "align", str(task.left), str(task.right), "--out", "links.tsv", "--json"]
    summary = timed([*command, *seeds, *options], str(folder))
    links = [link for link in read_links(folder / "links.tsv") if not (seeds and link.probability == 1)]
    return Outcome(task, links, summary)


def reviewed(folder: Path) -> Outcome:
    task = tasks.prepare(REVIEWED.partition(",")[0], folder)
    for _ in range(SHEETS):
        run(task, folder, "--review", "review.csv")
        tasks.answer(folder / "review.csv", set(task.reference))
    return run(task, folder, "--review", "review.csv")


def conference(folder: Path) -> dict:
    """The six pairs as one task, on classes only, beside the links between classes of one name."""
    found, equal = [], []
    for name in tasks.CONFERENCE:
        outcome = run(task := tasks.prepare(name, folder), folder)
        sources = tasks.sources_of(task)
        is_class, entities = tasks.are_own_classes(sources), sources.terms.entities
        left, right = ({entities[e] for e in side if is_class[e]} for side in sources.numbers.values())
        found.append(
            outcome._replace(links=[x for x in outcome.links if x.left in left and x.right in right])
        )
        same = [ScoredLink(a, b, 1) for a in left for b in right if _plain(a) == _plain(b)]
        equal.append(outcome._replace(links=same))
    seconds = round(sum(outcome.summary["wall_seconds"] for outcome in found), 1)
    return scores(found, False) | {"wall_seconds": seconds, "equal_names": scores(equal, False)}


def look_ups(folder: Path) -> dict:
    """The means over the lists, and the calibration of all their links together."""
    outcomes = []
    for name in lookups():
        leave_out(name)
        outcomes.append(run(tasks.prepare(f"lookups/{name}", folder), folder, "--many-to-one"))
    each = [scores([outcome], False) for outcome in outcomes]
    means = {key: float(np.mean([found[key] for found in each])) for key in ("precision", "recall", "f1")}
    seconds = round(sum(found["wall_seconds"] for found in each), 1)
    by_list = {name: round(found["f1"], 3) for name, found in zip(lookups(), each, strict=True)}
    return scores(outcomes, False) | means | {"wall_seconds": seconds, "f1_by_list": by_list}


def _plain(iri: str) -> str:
    return "".join(words(last_part(iri).replace("_", "")))


def scores(outcomes: list[Outcome], partial: bool) -> dict:
    def pooled(lists: list[list]) -> list[tuple]:
        """person1's reference spells its left IRIs in another case."""
        return [
            (f"{number} {link[0]}".casefold(), f"{number} {link[1]}".casefold(), *link[2:])
            for number, links in enumerate(lists)
            for link in links
        ]

    links, reference = pooled([o.links for o in outcomes]), pooled([o.task.reference for o in outcomes])
    summary = outcomes[0].summary
    result = {
        key: summary.get(key) for key in ("model", "calibration", "overlap", "wall_seconds", "peak_gib")
    }
    if not reference:
        return result | {"links": len(links)}
    true, (left, right) = set(reference), map(set, zip(*reference, strict=True))
    judged = [link for link in links if not partial or link[0] in left or link[1] in right]
    sure = [(link[2], link[:2] in true) for link in judged if SURE[0] <= link[2] < SURE[1]]
    return (
        result
        | kgzoo.score(links, reference, partial=partial)
        | {"sure_rated_and_right": np.mean(sure, axis=0).tolist() if sure else None}
    )


def measure(name: str) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        leave_out(name)
        if name == LOOKUPS:
            return look_ups(folder)
        if name == CONFERENCE:
            return conference(folder)
        outcome = reviewed(folder) if name == REVIEWED else run(tasks.prepare(name, folder), folder)
    return scores([outcome], name in tasks.PARTIAL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--busy", action="store_true", help="record no times")
    given = parser.parse_args()
    for name in given.tasks:
        result = measure(name) | ({"wall_seconds": None} if given.busy else {})
        record("linking", name, result)
        print(name, result, flush=True)
