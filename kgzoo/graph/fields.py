"""A graph's values by field: read for what they are, and without placeholders."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from kgzoo.graph.arrays import starts, unique_rows
from kgzoo.graph.descriptions import role_of
from kgzoo.graph.graph import Graph, spelt_edges
from kgzoo.graph.identifiers import is_iri, last_part
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.graph.namespaces import foreign_entities
from kgzoo.graph.typed_values import DATE, MOST, TEXT, read_column

NAME = "kgzoo:names"
"""The field that holds labels, titles and synonyms alike, since one graph's label is another's synonym."""
LEAST_REPEATS = 4
"""Up to three records may have one name or one date by chance."""
LEAST_SHARE = 0.005
"""A placeholder fills at least this share of its field. A common name fills less."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DEGREES = r"([+-]?\d{1,3}\.\d+)"
_WELL_KNOWN_POINT = re.compile(r"(?:<\S+> )?point ?\(([+-]?[\d.]+) ([+-]?[\d.]+)\)", re.IGNORECASE)
_LATITUDE_FIRST = re.compile(rf"(?:geo:|[(\[])?{_DEGREES}(?:[,;] ?| ){_DEGREES}[)\]]?")
_ANGLE = r"([\d.]+)° ?(?:([\d.]+)['′] ?)?(?:([\d.]+)[\"″] ?)?"
_WITH_COMPASS = re.compile(rf"{_ANGLE}([NS]),? ?{_ANGLE}([EW])")
_READ: WeakKeyDictionary[Graph, list["Field"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Field:
    """One predicate's cells, sorted by their `owners`. Each cell's value is a place in `spellings`."""

    predicate: str
    kind: str
    entity_count: int
    owners: np.ndarray
    values: np.ndarray
    spellings: list[str]
    magnitudes: np.ndarray
    placeholders: set[str]
    """The texts that were left out."""

    @cached_property
    def start(self) -> np.ndarray:
        return starts(self.owners, self.entity_count)

    @cached_property
    def title(self) -> str:
        if self.predicate == NAME:
            return "name"
        return PATH_JOINT.join(last_part(step) for step in self.predicate.split(PATH_JOINT))

    @cached_property
    def usual_words(self) -> float:
        lengths = np.array([spelling.count(" ") + 1 for spelling in self.spellings])
        return float(np.median(lengths[self.values]))

    def has(self, entities: np.ndarray) -> np.ndarray:
        return self.start[entities + 1] > self.start[entities]


def fields_of(graph: Graph) -> list[Field]:
    """Sorted by predicate. They are read once for a graph."""
    if graph not in _READ:
        keep_fields(graph, (read_field(*column, len(graph)) for column in columns_of(graph)))
    return _READ[graph]


def keep_fields(graph: Graph, fields: Iterable[Field]) -> None:
    """Let `fields_of` give these."""
    _READ[graph] = [field for field in fields if len(field.owners) or field.placeholders]


def columns_of(graph: Graph) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """Each field's predicate and cells, before they are read."""
    columns = defaultdict(list)
    for entity, predicate, text in _statements(graph):
        columns[predicate].append((graph.position[entity], text))
    for predicate in sorted(columns):
        yield from _split_points(predicate, columns[predicate])


def pooled(fields: Sequence[Field]) -> Field:
    """Fields of the same entities as one, under the first one's predicate."""
    spellings = sorted({spelling for field in fields for spelling in field.spellings})
    place = {spelling: number for number, spelling in enumerate(spellings)}
    magnitudes, cells = np.full(len(spellings), np.nan), []
    for field in fields:
        places = np.array([place[spelling] for spelling in field.spellings], np.int64)
        magnitudes[places] = field.magnitudes
        cells.append(np.c_[field.owners, places[field.values]])
    kinds = {field.kind for field in fields}
    kind = next(kind for kind in (TEXT, DATE, *sorted(kinds)) if kind in kinds)
    owners, values = unique_rows(np.concatenate(cells)).T
    left_out = {text for field in fields for text in field.placeholders}
    first = fields[0]
    return Field(first.predicate, kind, first.entity_count, owners, values, spellings, magnitudes, left_out)


def repeats_names(graph: Graph, field: Field) -> bool:
    """Whether it holds one kind of the names, all of which the field `NAME` has too."""
    return field.predicate != NAME and role_of(field.predicate, graph.name_roles) == "name"


def usable_names(graph: Graph) -> list[list[str]]:
    """Each entity's names, less those that are placeholders."""
    left_out = {text for field in fields_of(graph) if field.predicate == NAME for text in field.placeholders}
    return [[name for name in _spaced_names(graph, e) if name not in left_out] for e in graph.entities]


def read_field(
    predicate: str, cells: list[tuple[int, str]], count: int, real: Set[str] = frozenset(), copies: int = 1
) -> Field:
    """`cells` are entity numbers with a text.

    The `real` spellings are no placeholders, however frequent, and one thing may have `copies` cells.
    """
    texts = sorted({text for _, text in cells})
    kind, read = read_column(texts)
    typed = dict(zip(texts, read, strict=True))
    spelt = sorted({(owner, typed[text].spelling) for owner, text in cells if typed[text].spelling})
    counts = Counter(spelling for _, spelling in spelt)
    left_out = _placeholders(counts, copies) - real
    spellings = sorted(counts.keys() - left_out)
    place = {spelling: number for number, spelling in enumerate(spellings)}
    kept = [(owner, place[spelling]) for owner, spelling in spelt if spelling in place]
    owners, values = np.array(kept, np.int64).reshape(-1, 2).T
    magnitude = dict(read)
    magnitudes = np.array([magnitude[spelling] for spelling in spellings])
    placeholders = {text for text in texts if typed[text].spelling in left_out}
    return Field(predicate, kind, count, owners, values, spellings, magnitudes, placeholders)


def _spaced_names(graph: Graph, entity: str) -> Sequence[str]:
    """An IRI has no spaces, so a name that is only its end is cut at the capitals."""
    names = graph.names.get(entity, ())
    if len(names) == 1 and is_iri(entity) and entity.endswith(names[0]):
        return [_WORD_START.sub(" ", names[0])]
    return names


def _statements(graph: Graph) -> Iterator[tuple[str, str, str]]:
    yield from ((entity, NAME, name) for entity in graph.names for name in _spaced_names(graph, entity))
    stated = [(entity, *value) for entity, values in graph.values.items() for value in values]
    naming = {predicate for entity, predicate, text in stated if text in graph.names.get(entity, ())}
    naming = {p for p in naming - {"identifier"} if role_of(p, graph.name_roles) == "name"}
    # A graph's only kind of name would be the same field twice.
    repeated = {"identifier", *(naming if len(naming) == 1 else ())}
    yield from (s for s in stated if not (s[1] in repeated and s[2] in graph.names.get(s[0], ())))
    if foreign := foreign_entities(graph):
        yield from (edge for edge in spelt_edges(graph) if edge[2] in foreign)


def _placeholders(counts: Counter[str], copies: int) -> set[str]:
    """The values that many records share, in a field whose other values are mostly one record's own."""
    cells = counts.total()
    frequent = {value for value, count in counts.items() if count >= max(LEAST_REPEATS, LEAST_SHARE * cells)}
    others = [count for value, count in counts.items() if value not in frequent]
    own = sum(count for count in others if count <= copies)
    is_mostly_own = own >= max(MOST * sum(others), LEAST_REPEATS * len(frequent))
    return frequent if is_mostly_own else set()


def _split_points(predicate: str, cells: list[tuple[int, str]]) -> list[tuple[str, list[tuple[int, str]]]]:
    """A column of points becomes two of numbers, as another source may well have them."""
    points = [(owner, point) for owner, text in cells if (point := _point(text))]
    if len(points) < MOST * len(cells):
        return [(predicate, cells)]
    return [
        (f"{predicate}{PATH_JOINT}{axis}", [(owner, f"{point[place]:.6f}") for owner, point in points])
        for place, axis in enumerate(("latitude", "longitude"))
    ]


def _point(text: str) -> tuple[float, float] | None:
    try:
        if found := _WELL_KNOWN_POINT.fullmatch(text):
            return float(found[2]), float(found[1])
        if found := _LATITUDE_FIRST.fullmatch(text):
            return float(found[1]), float(found[2])
        if found := _WITH_COMPASS.fullmatch(text):
            return _degrees(*found.groups("0")[:4]), _degrees(*found.groups("0")[4:])
    except ValueError:
        pass
    return None


def _degrees(degrees: str, minutes: str, seconds: str, direction: str) -> float:
    return (float(degrees) + float(minutes) / 60 + float(seconds) / 3600) * (-1 if direction in "SW" else 1)
