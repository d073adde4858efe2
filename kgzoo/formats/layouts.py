"""The two folder layouts of the field's benchmarks: the id layout and OpenEA's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.files import staged
from kgzoo.formats.rdf import Value
from kgzoo.formats.tables import Table
from kgzoo.graph.graph import SIDES, Graph, Side
from kgzoo.graph.literals import Literal
from kgzoo.graph.pair import GraphPair, no_links
from kgzoo.text.identifiers import is_iri
from kgzoo.text.times import YEAR, read_intervals

TRIPLE = ("head", "relation", "tail")


def read_folder(folder: Path, name: str, fold: int = 1) -> tuple[GraphPair, bool]:
    """Read either layout. Returns the pair, and whether it has a split; if not, all links are `test`."""
    splits: list[Path | None]
    if (folder / "triples_1").exists():
        graphs, separator = [_id_graph(folder, side, n) for n, side in enumerate(SIDES, 1)], None
        # Where a folder has both kinds, `ref_ent_ids` holds, unless its graphs are temporal.
        is_temporal = any(len(graph.times) for graph in graphs) and (folder / "sup_pairs").exists()
        has_pairs = (folder / "ref_pairs").exists() and (is_temporal or not (folder / "ref_ent_ids").exists())
        seeds, all_links = (folder / f"{use}_{'pairs' if has_pairs else 'ent_ids'}" for use in ("sup", "ref"))
        splits = [seeds, None, all_links]
        has_folds = False
    elif (folder / "rel_triples_1").exists():
        graphs, separator = [_openea_graph(folder, side, n) for n, side in enumerate(SIDES, 1)], "\t"
        has_folds = (folder / "721_5fold" / str(fold)).is_dir()
        place = folder / "721_5fold" / str(fold) if has_folds else folder
        splits = [place / f"{split}_links" for split in ("train", "valid", "test")]
        all_links = folder / "ent_links"
    else:
        raise KgzooError(
            f"{folder} holds no data set. It needs triples_1, triples_2 and ref_ent_ids (the id layout), "
            "or rel_triples_1, rel_triples_2 and ent_links (OpenEA's)."
        )
    if fold != 1 and not has_folds:
        raise KgzooError(f"{folder} has no 721_5fold/{fold}. Choose a fold that it has, or leave --fold out.")
    pair = GraphPair(name, left=graphs[0], right=graphs[1])
    has_split = bool(splits[0] and splits[0].exists())
    seen: dict[tuple[str, str], str] = {}
    train, valid, test = (
        _links(pair, Table.of_benchmark(path, SIDES, separator), seen)
        if path and path.exists()
        else no_links()
        for path in (splits if has_split else [None, None, all_links])
    )
    return replace(pair, train=train, valid=valid, test=test), has_split


def write_id_layout(pair: GraphPair, folder: Path) -> None:
    """Write a pair, with its training and test links, to a new folder in the id layout."""
    if folder.exists() and any(folder.iterdir()):
        raise KgzooError(f"{folder} is not empty. Choose a new folder.")
    tables: dict[str, Iterable[Sequence[object]]] = {"sup_ent_ids": pair.train.tolist()}
    tables["ref_ent_ids"] = pair.test.tolist()
    for n, graph, entity, relation in (
        (1, pair.left, 0, 0),
        (2, pair.right, len(pair.left), len(pair.left.relations)),
    ):
        tables[f"ent_ids_{n}"] = enumerate(graph.entities, entity)
        tables[f"rel_ids_{n}"] = enumerate(graph.relations, relation)
        tables[f"triples_{n}"] = (graph.triples + np.array([entity, relation, entity])).tolist()
    with staged(folder) as draft:
        draft.mkdir()
        for name, rows in tables.items():
            (draft / name).write_text("".join("\t".join(map(str, r)) + "\n" for r in rows), encoding="utf-8")


def _id_graph(folder: Path, side: Side, n: int) -> Graph:
    entities, relations = _iris(folder / f"ent_ids_{n}"), _iris(folder / f"rel_ids_{n}")
    table = Table.of_benchmark(folder / f"triples_{n}", TRIPLE, separator=None, optional=("start", "end"))
    triples, timed = [], []
    for line, (head, relation, tail, *times) in table.rows:
        if not (head + relation + tail).isdigit():
            raise table.error(line, "ids must be whole numbers. Remove any header; name things in ent_ids_N.")
        if entities:
            if head not in entities or tail not in entities:
                missing = tail if head in entities else head
                raise table.error(line, f"entity {missing} is not in ent_ids_{n}. Add it there.")
            head, tail = entities[head], entities[tail]
        triples.append((head, relations.get(relation, relation), tail))
        if times:
            timed.append((triples[-1], times[0], times[-1]))
    time_of = _times(folder / "time_id", table, {cell for _, *cells in timed for cell in cells})
    timed_edges = ((*triple, time_of[start], time_of[end]) for triple, start, end in timed)
    graph = Graph.from_triples(side, _not_empty(table, triples), entities.values(), times=timed_edges)
    return replace(graph, ids=entities)


def _times(path: Path, triples: Table, cells: set[str]) -> dict[str, int]:
    """Whole numbers are ids of the file at `path`. Without it, each stands for a year of its own."""
    texts = dict(zip(cells, cells, strict=True))
    if cells and all(map(str.isdigit, cells)):
        if not path.exists():
            return {cell: YEAR * int(cell) for cell in cells}
        rows = Table.of_benchmark(path, ("id", "time"), free_text_last=True).rows
        texts = {"0": ""} | dict(_id_first([row for _, row in rows], cells))
        if missing := cells - texts.keys():
            raise KgzooError(
                f"{triples.source} has the time {min(missing)}, which {path} lacks. Add it there."
            )
    intervals = read_intervals(set(texts.values()))
    return {cell: intervals[text][0] for cell, text in texts.items()}


def _id_first(rows: list[list[str]], used: Collection[str] = ()) -> list[list[str]]:
    """Some data sets put the name before the id. Where both are numbers, the ids in use tell."""
    first, second = ({row[place] for row in rows} for place in (0, 1))
    are_ids = [
        all(map(str.isdigit, cells)) and cells.issuperset(set(used) - {"0"}) for cells in (first, second)
    ]
    return [row[::-1] for row in rows] if are_ids == [False, True] else rows


def _iris(path: Path) -> dict[str, str]:
    """An optional file of ids and IRIs, one to one."""
    if not path.exists():
        return {}
    table = Table.of_benchmark(path, ("id", "IRI"))
    iris: dict[str, str] = {}
    ids: dict[str, str] = {}
    rows = list(table.rows)
    for (line, _), (key, iri) in zip(rows, _id_first([row for _, row in rows]), strict=True):
        if not key.isdigit():
            raise table.error(line, f"the id {key!r} is not a whole number. Put ids first, with no header.")
        if ids.get(iri, key) != key and not is_iri(iri):
            iri = f"{iri} ({key})"  # Unlike an IRI, a name may be that of two entities.
        if iris.setdefault(key, iri) != iri or ids.setdefault(iri, key) != key:
            raise table.error(line, f"{key} or {iri} is already listed with another partner. Keep one line.")
    if not iris:
        raise KgzooError(f"{path} is empty. Fill it with ids and IRIs, or delete it.")
    return iris


def _openea_graph(folder: Path, side: Side, n: int) -> Graph:
    literals = []
    if (path := folder / f"attr_triples_{n}").exists():
        attributes = Table.of_benchmark(path, ("entity", "attribute", "value"), free_text_last=True)
        literals = [Literal(entity, name, *_value(cell)) for _, (entity, name, cell) in attributes.rows]
    table = Table.of_benchmark(folder / f"rel_triples_{n}", TRIPLE)
    triples = _not_empty(table, [cells for _, cells in table.rows])
    return Graph.from_triples(side, triples, literals=literals)


def _value(cell: str) -> Value:
    """OpenEA writes a value bare, or as RDF does: `"Paris"@en`, `"7"^^<http://…#integer>`."""
    if not cell.startswith('"'):
        return Value(cell)
    text, _, suffix = cell[1:].rpartition('"')
    if suffix.startswith("@"):
        return Value.of_rdf(text, language=suffix[1:])
    return Value.of_rdf(text, datatype=suffix.strip("^<> ."))


def _not_empty(table: Table, triples: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    if not triples:
        raise KgzooError(f"{table.source} is empty. It needs one triple a line: head, relation and tail.")
    return triples


def _links(pair: GraphPair, table: Table, seen: dict[tuple[str, str], str]) -> np.ndarray:
    """Read one split's links. `seen` gathers those of all splits, which must not overlap."""
    left: Mapping[str, str]
    left, right = (graph.ids or {e: e for e in graph.entities} for graph in (pair.left, pair.right))
    links = []
    for line, (a, b) in table.rows:
        if a not in left or b not in right:
            side, entity = ("right", b) if a in left else ("left", a)
            swapped = b in left and a in right
            remedy = "The columns look swapped: put left first." if swapped else "Correct or remove the link."
            raise table.error(line, f"the {side} graph has no entity {entity!r}. {remedy}")
        if (other := seen.setdefault((a, b), table.source)) != table.source:
            raise table.error(line, f"this link is also in {Path(other).name}. Keep it in one split only.")
        links.append((left[a], right[b]))
    if not links:
        raise KgzooError(f"{table.source} is empty. Add links, one pair a line, or delete the file.")
    return pair.number(links)
