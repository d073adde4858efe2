"""Each entity's name: from the user's file, else its label, else its identifier."""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kgzoo.datasets.catalog import TRANSLATIONS, locate_translations
from kgzoo.errors import KgzooError
from kgzoo.formats.sheets import Sheet
from kgzoo.formats.tables import read_text
from kgzoo.graph.graph import SIDES, Graph, Side
from kgzoo.graph.identifiers import is_opaque, last_part
from kgzoo.graph.pair import GraphPair

logger = logging.getLogger(__name__)

TRANSLATED = "translated"
COLUMNS = {"identifier": "id|identifier|iri|uri|entity(id)?", "name": "name|label|title"}


@dataclass(frozen=True)
class Names:
    """One name for each entity of a pair, empty where it has none, and the file that they came from."""

    texts: list[str]
    file: str | None = None

    @property
    def uses(self) -> list[str]:
        return ["names"] + ["translations"] * (self.file is not None and Path(self.file).name == TRANSLATIONS)


def find_names(pair: GraphPair, file: str | os.PathLike[str] | None = None) -> Names:
    """`file` is a table or JSON of names, or the word `translated` for the data set's translations."""
    if file == TRANSLATED:
        file = locate_translations(pair.source.dataset if pair.source else pair.name)
    given = _read(Path(file), pair) if file else {}
    texts = []
    for side, graph in zip(SIDES, (pair.left, pair.right), strict=True):
        stated = {
            entity: given.get((side, entity)) or graph.labels.get(entity, "") for entity in graph.entities
        }
        guessed = _from_identifiers(side, [entity for entity, name in stated.items() if not name])
        texts += [name or guessed[entity] for entity, name in stated.items()]
    return Names(texts, os.path.abspath(file) if file else None)


def _from_identifiers(side: Side, entities: list[str]) -> dict[str, str]:
    """Codes are dropped where they are the rule; among real names, "1984" and "U2" are names too."""
    names = {entity: last_part(entity) for entity in entities}
    opaque = [entity for entity, name in names.items() if is_opaque(name)]
    if 2 * len(opaque) > len(entities):
        logger.warning(
            "Warning: %s %s entities have only an opaque identifier, such as %s, and count as nameless. "
            "Give their names with --names.",
            f"{len(opaque):,}",
            side,
            opaque[0],
        )
        names |= dict.fromkeys(opaque, "")
    return names


def _read(path: Path, pair: GraphPair) -> dict[tuple[Side, str], str]:
    graphs: dict[Side, Graph] = {"left": pair.left, "right": pair.right}
    found: dict[tuple[Side, str], set[str]] = defaultdict(set)
    strangers = []
    for place, stated_side, key, name in (
        _json_rows(path) if path.suffix.lower() == ".json" else _table_rows(path)
    ):
        owners = [
            (side, key if key in graph.position else graph.ids[key])
            for side, graph in graphs.items()
            if stated_side in (None, side) and (key in graph.position or key in graph.ids)
        ]
        if len(owners) > 1 and is_opaque(last_part(key)):
            raise KgzooError(
                f"{path}, {place}: both graphs have an entity {key!r}. Key the names by IRI, "
                "or use a table of three columns: left or right, identifier, name."
            )
        if not owners:
            strangers.append(key)
        for owner in owners if name else ():
            found[owner].add(name)
    stray = (
        f" {len(strangers):,} of its keys, such as {strangers[0]!r}, are in neither graph."
        if strangers
        else ""
    )
    if not found:
        raise KgzooError(
            f"{path} names no entity.{stray} Key it by identifiers such as {pair.entities[0]!r}."
        )
    few = 2 * len(found) < pair.entity_count
    logger.log(
        logging.WARNING if few else logging.INFO,
        "%s names %s%s of %s entities.%s",
        f"Warning: {path}" if few else path,
        "only " * few,
        f"{len(found):,}",
        f"{pair.entity_count:,}",
        stray,
    )
    return {owner: " ".join(sorted(names)) for owner, names in found.items()}


Row = tuple[str, str | None, str, str]
"""Where it stands, its side if it states one, its key and its name."""


def _table_rows(path: Path) -> Iterator[Row]:
    sheet = Sheet.parse(path, read_text(path).encode(), COLUMNS)
    for line, cells in sheet.rows:
        side = cells[0] if len(cells) > 2 and cells[0] in SIDES else None
        key, name = (place + bool(side and not sheet.header) for place in sheet.places)
        if any(cells[len(sheet.header) if sheet.header else name + 1 :]):
            raise sheet.error(
                line,
                f"expected {len(sheet.header or COLUMNS)} columns ({', '.join(sheet.header or COLUMNS)}) "
                f"but found {len(cells)}. Quote names that hold the separator.",
            )
        padded = cells + [""] * (key + name)
        yield f"line {line}", side, padded[key], padded[name]


def _json_rows(path: Path) -> Iterator[Row]:
    try:
        content = json.loads(read_text(path))
        for number, (key, name) in enumerate(content.items() if isinstance(content, dict) else content, 1):
            yield (
                f"entry {number}",
                None,
                str(key),
                (name if isinstance(name, str) else " ".join(name or ())).strip(),
            )
    except (ValueError, TypeError) as error:
        raise KgzooError(
            f'{path} is not JSON of the form {{"id": "name"}} or [[id, ["word", ...]], ...]: {error}'
        ) from None
