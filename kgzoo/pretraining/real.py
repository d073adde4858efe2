"""Real tasks, cut in many ways: fewer rows and columns, less overlap, another shape."""

import csv
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.formats.link_files import read_links
from kgzoo.graph.graph import SIDES, Graph, Side, spelt_edges, with_roles
from kgzoo.linking.sources import Sources
from kgzoo.pretraining.chance import Chance
from kgzoo.pretraining.domains.base import Row
from kgzoo.pretraining.invented_graphs import draw_seeds
from kgzoo.pretraining.tasks import (
    CLEAN_SOURCES,
    MANY_TO_ONE,
    ONE_SOURCE,
    ONE_TO_ONE,
    SOURCES,
    Listed,
    Task,
    draw_overlap,
    options_for,
    source_names,
)
from kgzoo.text.identifiers import last_part
from kgzoo.zoo.datasets.load import load_dataset

SUBJECTS = {"patents": "Name"}
"""The tables whose rows only mention their thing, with the column that names it."""
RDF_PAIRS = {
    "restaurants": ("restaurant1.rdf", "restaurant2.rdf", "restaurant1_restaurant2_goldstandard.rdf"),
    "person1": ("person11.rdf", "person12.rdf", "dataset11_dataset12_goldstandard_person.xml"),
    "anatomy": ("mouse.owl", "human.owl", "reference.rdf"),
    "doremus_ht": ("source.ttl", "target.ttl", "refDHT.rdf"),
}
"""The folders of the OAEI: the two graphs and the reference."""
Thing = list[tuple[int, Row]]
"""Its rows, each with the number of its source."""


def table_cut(folder: Path, seed: int) -> Task:
    chance, things = Chance(seed), _things_in(folder)
    source_count = 1 + max(source for thing in things for source, _ in thing)
    usual = (
        MANY_TO_ONE
        if folder.parent.name == "lookups"
        else {1: ONE_SOURCE, 2: ONE_TO_ONE}.get(source_count, SOURCES)
    )
    others = (ONE_TO_ONE, ONE_SOURCE, CLEAN_SOURCES if source_count > 2 else SOURCES)
    shape = usual if chance.happens(0.6) or folder.name in SUBJECTS else chance.choice(others)
    if usual == MANY_TO_ONE and shape > MANY_TO_ONE:
        shape = usual  # Its reference does not say which entries repeat each other.
    count = chance.count(*chance.choices(((4, 100), (100, 1_500), (1_500, 8_000)), (15, 65, 20))[0])
    # Only few entries of a look-up's reference have a partner.
    things = _some_things(things, count + (1_500 if usual == MANY_TO_ONE else 0), chance)
    overlap, lone = (1 if chance.happens(0.3) else draw_overlap(chance)), chance.choice((1, 1, 1, 0.3))
    columns = _some_columns(things, chance)
    width = {ONE_SOURCE: 1, ONE_TO_ONE: 2, MANY_TO_ONE: 2}.get(shape, max(2, source_count))
    tables = [list[Listed]() for _ in range(width)]
    for number, thing in enumerate(thing for thing in things if len(thing) > 1 or chance.happens(lone)):
        rows = chance.sample(thing, min(len(thing), 80) if chance.happens(overlap) else 1)
        placed = [
            (source % width if source_count > 1 else chance.randrange(width), row) for source, row in rows
        ]
        for source, row in dict(placed).items() if shape in (ONE_TO_ONE, CLEAN_SOURCES) else placed:
            tables[source].append(
                (number, {column: cell for column, cell in row.items() if column in columns})
            )
    if shape == ONE_TO_ONE:
        tables.sort(key=len)
    return Task.of_tables(tables, shape, chance, about=SUBJECTS.get(folder.name))


def _some_things(things: list[Thing], rows: int, chance: Chance) -> list[Thing]:
    """Half of the cuts take neighbours in the alphabet, so that look-alikes are as dense as in the whole."""
    count = max(2, round(rows * len(things) / sum(map(len, things))))
    if count >= len(things):
        return things
    first = chance.randrange(len(things) - count)
    return things[first : first + count] if chance.happens(0.5) else chance.sample(things, count)


def _some_columns(things: list[Thing], chance: Chance) -> set[str]:
    """The most varied column always stays."""
    cells = defaultdict(set)
    for column, cell in (item for thing in things[:300] for _, row in thing for item in row.items()):
        cells[column].add(cell)
    kept = chance.choice((1, 1, 0.8, 0.5))
    names = {column for column in cells if column.lower().endswith(("name", "title"))}
    return (
        {column for column in cells if chance.happens(kept)}
        | names
        | {max(cells, key=lambda c: len(cells[c]))}
    )


@cache
def _things_in(folder: Path) -> list[Thing]:
    """They are sorted by their first name or title."""
    if (folder / "clusters.tsv").exists():
        thing_of = dict(
            line.split("\t") for line in (folder / "clusters.tsv").read_text("utf-8").splitlines()
        )
    else:
        thing_of = {link.left: link.right for link in read_links(folder / "links.tsv")}
    things = defaultdict(list)
    for source, file in enumerate(sorted(folder.glob("*.csv"))):
        with file.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines):
                identifier = row.pop("id")
                things[thing_of.get(identifier, identifier)].append((source, row))

    def name(thing: Thing) -> str:
        row = thing[-1][1]
        return next(
            (row[c] for c in row if c.lower().endswith(("name", "title"))), next(iter(row.values()))
        ).lower()

    return sorted(things.values(), key=name)


def rdf_cut(folder: Path, seed: int) -> Task:
    """Only the anatomy's reference is complete."""
    chance, (graphs, links) = Chance(seed), _rdf_pair(folder)
    shape, overlap = chance.choices((ONE_TO_ONE, SOURCES), (3, 1))[0], max(0.1, draw_overlap(chance))
    is_complete = folder.name == "anatomy"
    kept = (
        _region(graphs, links, chance.count(100, 3_000), chance)
        if is_complete
        else [set(g.entities) for g in graphs]
    )
    for link in links:
        if not chance.happens(overlap):
            side = chance.randrange(2)
            kept[side] -= {link[side]}
    task = _of_graphs(graphs, kept, links, shape)
    return task if is_complete else replace(task, judged=range(len(links)))


def whole_rdf(folder: Path, seed: int) -> Task:
    """It is judged as its reference is meant: where a pair has an end in it."""
    graphs, links = _rdf_pair(folder)
    task = _of_graphs(graphs, [set(graph.entities) for graph in graphs], links, ONE_TO_ONE)
    return replace(task, judged=range(len(links)))


def benchmark_cut(folder: Path, seed: int, encoder: str | None = None) -> Task:
    """A region of the linked entities: with names or without, with edges or without, and with some seeds."""
    chance, (graphs, links) = Chance(seed), _benchmark(folder)
    size = (
        chance.count(100, 400)
        if encoder
        else chance.count(*chance.choice(((200, 2_000),) * 4 + ((5_000, 15_000),)))
    )
    linked = [{link[side] for link in links} for side in (0, 1)]
    removed = chance.choice((0, 0.1, 0.2, 0.2, 0.3, 0.5))
    kept = [
        {entity for entity in sorted(region & ends) if not chance.happens(removed)}
        for region, ends in zip(_region(graphs, links, size, chance), linked, strict=True)
    ]
    has_names = any(graph.names for graph in graphs) and (bool(encoder) or chance.happens(0.5))
    if has_names and size < 2_000 and chance.happens(0.4):
        tables = [
            [
                (number, {"name": last_part(link[side]).replace("_", " ")})
                for number, link in enumerate(links)
                if link[side] in kept[side]
            ]
            for side in (0, 1)
        ]
        return Task.of_tables(tables, ONE_TO_ONE, chance, encoder=encoder)
    models = ("concord-lite",) * 6 + (("seu",) if has_names else ("concord",) if size < 2_000 else ())
    task = _of_graphs(
        graphs, kept, links, ONE_TO_ONE, has_names, model=chance.choice(models), encoder=encoder
    )
    share = chance.rate(0.4, never=0.6) if has_names else chance.choice((0.3, chance.log_uniform(0.005, 0.4)))
    return replace(task, seeds=draw_seeds(task, share if has_names else max(share, 10 / size), chance))


def _region(graphs: list[Graph], links: list[tuple[str, str]], size: int, chance: Chance) -> list[set[str]]:
    """About `size` left entities that lie close together, their partners, and those partners' children."""
    rng, left = np.random.default_rng(chance.getrandbits(32)), graphs[0]
    is_in = np.zeros(len(left), bool)
    while is_in.sum() < min(size, len(left)):
        edges = left.triples[:, ::2]
        reached = edges[:, ::-1][is_in[edges] & ~is_in[edges[:, ::-1]]]
        is_in[rng.choice(reached, 1 + size // 10) if len(reached) else rng.integers(len(left), size=3)] = True
    region = {left.entities[entity] for entity in np.flatnonzero(is_in)}
    partners, linked = {b for a, b in links if a in region}, {b for _, b in links}
    beside = {head for head, _, tail in spelt_edges(graphs[1]) if tail in partners and head not in linked}
    return [region, partners | beside]


def _of_graphs(
    graphs: list[Graph],
    kept: list[set[str]],
    links: list[tuple[str, str]],
    shape: int,
    has_names: bool = True,
    **options: Any,
) -> Task:
    names, parts, things = source_names(shape, 2), {}, dict[tuple[str, str], Hashable]()
    for side, (name, graph, entities) in enumerate(zip(names, graphs, kept, strict=True)):
        ids = {entity: entity if has_names else f"e{graph.position[entity]}" for entity in entities}
        parts[name] = _part(SIDES[side], graph, ids, has_names)
        things |= {(name, ids[link[side]]): number for number, link in enumerate(links) if link[side] in ids}
    return Task(Sources(parts, options_for(shape, **options), readings={}), things)


def _part(side: Side, graph: Graph, ids: dict[str, str], has_names: bool) -> Graph:
    """The entities that have these new identifiers."""
    edges = [(ids[a], relation, ids[b]) for a, relation, b in spelt_edges(graph) if a in ids and b in ids]
    if not has_names:
        return Graph.from_triples(side, edges)
    literals, types = (list(_about(ids, statements)) for statements in (graph.literals, graph.types))
    return with_roles(
        Graph.from_triples(side, edges, literals=literals, types=types), graph.name_roles, graph.styles
    )


def _about(entities: Collection[str], statements: Any) -> Iterator[Any]:
    return (statement for statement in statements if statement[0] in entities)


@cache
def _rdf_pair(folder: Path) -> tuple[list[Graph], list[tuple[str, str]]]:
    *files, reference = (folder / file for file in RDF_PAIRS[folder.name])
    graphs = list(
        Sources.read(dict(zip(SIDES, files, strict=True)), options_for(ONE_TO_ONE), {}).graphs.values()
    )
    # One reference spells its entities in another case.
    left, right = ({entity.casefold(): entity for entity in graph.entities} for graph in graphs)
    links = [(a.casefold(), b.casefold()) for a, b, _ in read_links(reference)]
    return graphs, [(left[a], right[b]) for a, b in links if a in left and b in right]


@cache
def _benchmark(folder: Path) -> tuple[list[Graph], list[tuple[str, str]]]:
    pair = load_dataset(folder)
    links = np.r_[pair.train, pair.valid, pair.test].tolist()
    return list(pair.graphs), [(pair.entities[a], pair.entities[b]) for a, b in links]
