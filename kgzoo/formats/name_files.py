"""Files of entity names: a table, or JSON."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kgzoo.errors import KgzooError
from kgzoo.formats.packed import read_text
from kgzoo.formats.tables import Table
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Graph, Side
from kgzoo.graph.literals import with_labels
from kgzoo.graph.pair import GraphPair
from kgzoo.text.identifiers import is_opaque, last_part

logger = logging.getLogger(__name__)

COLUMNS = {"identifier": "id|identifier|iri|uri|entity(id)?", "name": "name|label|title"}


class _Entry(NamedTuple):
    place: str
    side: str | None
    key: str
    name: str


def with_names(pair: GraphPair, path: Path) -> GraphPair:
    """The pair with the file's names as labels. Entities that it does not name keep theirs."""
    found: dict[Side, dict[str, set[str]]] = {side: defaultdict(set) for side in SIDES}
    strangers = []
    for entry in _json_entries(path) if path.suffix.lower() == ".json" else _table_entries(path):
        owners = _owners(entry, pair)
        if len(owners) > 1 and is_opaque(last_part(entry.key)):
            raise KgzooError(
                f"{path}, {entry.place}: both graphs have an entity {entry.key!r}. Key the names by IRI, "
                "or use a table of three columns: left or right, identifier, name."
            )
        if not owners:
            strangers.append(entry.key)
        if entry.name:
            for side, entity in owners:
                found[side][entity].add(entry.name)
    _report_coverage(path, pair, sum(map(len, found.values())), strangers)

    def labelled(graph: Graph, side: Side) -> Graph:
        given = {entity: " ".join(sorted(names)) for entity, names in found[side].items()}
        return replace(graph, literals=with_labels(graph.literals, {**graph.labels, **given}))

    return replace(pair, left=labelled(pair.left, LEFT), right=labelled(pair.right, RIGHT))


def _owners(entry: _Entry, pair: GraphPair) -> list[tuple[Side, str]]:
    """A key is an identifier, or an id of the data set's files."""
    key = entry.key
    return [
        (side, key if key in graph.position else graph.ids[key])
        for side, graph in zip(SIDES, pair.graphs, strict=True)
        if entry.side in (None, side) and (key in graph.position or key in graph.ids)
    ]


def _report_coverage(path: Path, pair: GraphPair, named: int, strangers: list[str]) -> None:
    stray = ""
    if strangers:
        stray = f" {len(strangers):,} of its keys, such as {strangers[0]!r}, are in neither graph."
    if not named:
        raise KgzooError(
            f"{path} names no entity.{stray} Key it by identifiers such as {pair.entities[0]!r}."
        )
    coverage = f"{named:,} of {pair.entity_count:,} entities.{stray}"
    if named < pair.entity_count / 2:
        logger.warning("Warning: %s names only %s", path, coverage)
    else:
        logger.info("%s names %s", path, coverage)


def _table_entries(path: Path) -> Iterator[_Entry]:
    table = Table.parse(path, read_text(path), COLUMNS)
    for line, cells in table.rows:
        side = cells[0] if len(cells) > len(COLUMNS) and cells[0] in SIDES else None
        if side and not table.header:
            cells = cells[1:]
        # A row may end before its name.
        key, name = table.pick(line, cells + [""] * (max(table.places) + 1 - len(cells)))
        yield _Entry(f"line {line}", side, key, name)


def _json_entries(path: Path) -> Iterator[_Entry]:
    try:
        content = json.loads(read_text(path))
        for number, (key, name) in enumerate(content.items() if isinstance(content, dict) else content, 1):
            text = name if isinstance(name, str) else " ".join(name or ())
            yield _Entry(f"entry {number}", None, str(key), text.strip())
    except (ValueError, TypeError) as error:
        raise KgzooError(
            f'{path} is not JSON of the form {{"id": "name"}} or [[id, ["word", ...]], ...]: {error}'
        ) from None
