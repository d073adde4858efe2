"""The matcher's training set: tasks of every family, measured by the code that `align` and `cluster` run."""

import logging
import warnings
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import loky
import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.files import staged
from kgzoo.formats.cluster_files import Statement
from kgzoo.graph.graph import LEFT, RIGHT
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.links import Links
from kgzoo.linking.solver import candidate_search, choose_model
from kgzoo.matching.measures import Measures
from kgzoo.pretraining.invented import (
    foreign_table,
    gathered_table,
    invented_table,
    kin_table,
    tidy_table,
    tiny_table,
)
from kgzoo.pretraining.invented_graphs import (
    described_graph,
    invented_graph,
    namesake_graph,
    rehung_graph,
    sibling_graph,
    tidy_taxonomy,
    translated_graph,
)
from kgzoo.pretraining.real import benchmark_cut, rdf_cut, table_cut, whole_rdf
from kgzoo.pretraining.tasks import Task
from kgzoo.progress import steps
from kgzoo.store.store import LINKS
from kgzoo.text.encoder_folder import EncoderFolder
from kgzoo.text.sentences import DEFAULT_MODEL

INVENTED = "invented"
MESSY: dict[str, tuple[Callable[[int], Task], int]] = {
    "table": (invented_table, 2_100),
    "gathered": (gathered_table, 160),
    "graph": (invented_graph, 300),
    "encoded": (partial(invented_table, size=60, encoder=DEFAULT_MODEL), 36),
}
"""By name, how invented tasks are made, and how many."""
TIDY: dict[str, tuple[Callable[[int], Task], int]] = {
    "tidy": (tidy_table, 900),
    "tiny": (tiny_table, 1_200),
    "foreign": (foreign_table, 130),
    "taxonomy": (tidy_taxonomy, 100),
    "siblings": (sibling_graph, 140),
    "kin": (kin_table, 700),
    "rehung": (rehung_graph, 280),
    "described": (partial(described_graph, encoder=DEFAULT_MODEL), 60),
    "translated": (translated_graph, 40),
    "namesakes": (namesake_graph, 200),
}
"""Likewise, those that a careful reader gets right."""
LARGE_SIZES = (5_000,) * 10 + (20_000,) * 3 + (100_000,)
TABLES = {
    "abt_buy": {"abt_buy": 60},
    "amazon_google": {"amazon_google": 45},
    "dblp_acm": {"dblp_acm": 45},
    "cora": {"cora": 40},
    "febrl": {"febrl4": 30},
    "splink_people": {"historical": 30, "fake_1000": 15},
    "transactions": {"transactions": 15},
    "chicago": {"chicago": 35, "chicago_addresses": 15},
    "german": {"german_firms": 15, "german_names": 25},
    "geo": {"geo": 25},
    "imdb_dbpedia": {"imdb_dbpedia": 25},
    "patents": {"patents": 20},
}
"""By family, its folders under `records` with the number of their cuts. Each look-up is a family too."""
LOOKUP_CUTS = 8
RDF = {"anatomy": 24, "restaurants": 6, "person1": 4, "doremus_ht": 8}
BENCHMARKS = {
    "dbp15k": {"zh_en": 14, "ja_en": 14, "fr_en": 14},
    "srprs": {"srprs_en_fr": 32},
    "openea": {"openea_d_y_15k_v1": 20},
}
WHOLE_ANATOMIES = 20
"""It is the only real ontology, and a cut of it lacks the edges on which its two sides disagree."""
ENCODED_CUTS = 3


class Example(NamedTuple):
    """A measured task. `is_same` and `is_judged` are [P]."""

    family: str
    measures: Measures
    is_same: np.ndarray
    is_judged: np.ndarray
    is_tidy: bool = False

    @classmethod
    def of(cls, family: str, task: Task) -> Self:
        sources = task.sources
        if sources.options.kind == LINKS:
            links = Links(sources)
            links.settle(Decisions(seeds=[Statement((LEFT, a), (RIGHT, b), True) for a, b in task.seeds]))
            search = candidate_search(links.task, sources.options)
            measures = search.without_folds(choose_model(search, sources.options).embedder).measures
        else:
            clusters = Clusters(sources)
            clusters.settle([])
            measures = clusters.measure(sources.graphs)[0]
        numbers = dict[object, int]()
        things = [task.things.get(key, key) for key in sources.keys]
        labels = np.array([numbers.setdefault(thing, len(numbers)) for thing in things])
        is_judged = np.array([task.judged is None or thing in task.judged for thing in things])
        return cls(family, measures, np.equal(*labels[measures.pairs]), is_judged[measures.pairs].any(0))

    def save(self, path: Path) -> None:
        with staged(path) as draft, open(draft, "wb") as file:
            np.savez(file, allow_pickle=False, **self._asdict() | {"measures": ()} | self.measures._asdict())

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            measures = Measures(**{name: stored[name] for name in Measures._fields})
            measures = measures._replace(partners=int(measures.partners))
            return cls(
                str(stored["family"]),
                measures,
                stored["is_same"],
                stored["is_judged"],
                path.name.partition("-")[0] in TIDY,
            )


class Recipe(NamedTuple):
    """How one task is made. Its `name` seeds it."""

    family: str
    name: str
    make: Callable[[int], Task]

    def check(self) -> None:
        """Refuse one without its data or its encoder, since a task that is refused later is left out."""
        arguments, keywords = getattr(self.make, "args", ()), getattr(self.make, "keywords", {})
        if arguments and not arguments[0].is_dir():
            raise KgzooError(
                f"There is no folder {arguments[0]}. Put it there, or add --without {self.family}."
            )
        if "encoder" in keywords:
            EncoderFolder.open(keywords["encoder"])


def recipes(data: Path | None, share: float = 1) -> Iterator[Recipe]:
    """That share of the invented tasks, and of the cuts of the public data in this folder."""

    def some(family: str, name: str, count: int, make: Callable[[int], Task]) -> Iterator[Recipe]:
        return (Recipe(family, f"{name}-{number}", make) for number in range(round(share * count)))

    for name, (make, count) in (MESSY | TIDY).items():
        yield from some(INVENTED, name, count, make)
    for size in sorted(set(LARGE_SIZES)):
        yield from some(INVENTED, f"rows{size}", LARGE_SIZES.count(size), partial(invented_table, size=size))
    if not data:
        return
    for family, folders in TABLES.items():
        for name, count in folders.items():
            yield from some(family, name, count, partial(table_cut, data / "records" / name))
    for folder in sorted(data.glob("records/lookups/*")):
        yield from some(folder.name, folder.name, LOOKUP_CUTS, partial(table_cut, folder))
    for name, count in RDF.items():
        yield from some(name, name, count, partial(rdf_cut, data / "oaei" / name))
    yield from some(
        "anatomy", "anatomy-whole", WHOLE_ANATOMIES, partial(whole_rdf, data / "oaei" / "anatomy")
    )
    for family, folders in BENCHMARKS.items():
        for name, count in folders.items():
            yield from some(family, name, count, partial(benchmark_cut, data / name))
            if family != "openea":
                encoded = partial(benchmark_cut, data / name, encoder=DEFAULT_MODEL)
                yield from some(family, f"{name}-encoded", ENCODED_CUTS, encoded)


def examples_of(wanted: list[Recipe], cache: Path) -> list[Example]:
    """Each is measured on some core, unless the `cache` has it."""
    cache.mkdir(parents=True, exist_ok=True)
    missing = [recipe for recipe in wanted if not (cache / f"{recipe.name}.npz").exists()]
    for recipe in missing:
        recipe.check()
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    # A worker keeps the data that it has read, which loky takes for a leak.
    with warnings.catch_warnings(action="ignore"), loky.ProcessPoolExecutor(env=one_thread) as pool:
        for future in steps(
            [pool.submit(_measure, recipe, cache) for recipe in missing], "Measuring", "task"
        ):
            future.result()
    files = (cache / f"{recipe.name}.npz" for recipe in wanted)
    return [Example.load(file) for file in files if file.stat().st_size]


def _measure(recipe: Recipe, cache: Path) -> None:
    """A task that kgzoo refuses, or in which nothing is a candidate, leaves an empty file."""
    logging.getLogger("kgzoo").setLevel(logging.ERROR)
    file = cache / f"{recipe.name}.npz"
    try:
        example = Example.of(recipe.family, recipe.make(zlib.crc32(recipe.name.encode())))
    except KgzooError:
        return file.touch()
    return example.save(file) if example.is_judged.any() else file.touch()
