"""A graph's values by field: read for what they are, and without placeholders."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgzoo.arrays import numbered, starts, unique_rows
from kgzoo.graph.columns import Column, by_predicate, with_columns
from kgzoo.graph.descriptions import foreign_entities, role_of
from kgzoo.graph.graph import Graph, described, spelt_edges
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.progress import steps
from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.typed_values import CODE, DATE, MOST, SAMPLED, TEXT, read_column

NAME = "kgzoo:names"
"""The field that holds labels, titles and synonyms alike, since one graph's label is another's synonym."""
LEAST_REPEATS = 4
"""Up to three records may have one name or one date by chance."""
LEAST_SHARE = 0.005
"""A placeholder fills at least this share of its field. A common name fills less."""
CELLS_MEASURED = 5_000
"""Enough to tell how long a field's values are."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DEGREES = r"([+-]?\d{1,3}\.\d+)"
_WELL_KNOWN_POINT = re.compile(r"(?:<\S+> )?point ?\(([+-]?[\d.]+) ([+-]?[\d.]+)\)", re.IGNORECASE)
_LATITUDE_FIRST = re.compile(rf"(?:geo:|[(\[])?{_DEGREES}(?:[,;] ?| ){_DEGREES}[)\]]?")
_ANGLE = r"([\d.]+)° ?(?:([\d.]+)['′] ?)?(?:([\d.]+)[\"″] ?)?"
_WITH_COMPASS = re.compile(rf"{_ANGLE}([NS]),? ?{_ANGLE}([EW])")
_KEPT = "_fields"
"""The attribute in which a graph keeps its fields, so that they travel with it."""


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
        sample = self.values[:: 1 + len(self.values) // CELLS_MEASURED].tolist()
        return float(np.median([self.spellings[value].count(" ") + 1 for value in sample]))

    def has(self, entities: np.ndarray) -> np.ndarray:
        return self.start[entities + 1] > self.start[entities]


def fields_of(graph: Graph) -> list[Field]:
    """Sorted by predicate. They are read once for a graph."""
    if _KEPT not in vars(graph):
        keep_fields(
            graph,
            (
                read_field(*column, len(graph))
                for column in steps(columns_of(graph), "Reading values", "field")
            ),
        )
    return vars(graph)[_KEPT]


def keep_fields(graph: Graph, fields: Iterable[Field]) -> None:
    """Let `fields_of` give these."""
    vars(graph)[_KEPT] = [field for field in fields if len(field.owners) or field.placeholders]


def columns_of(graph: Graph) -> Iterator[tuple[str, Column]]:
    """Each field's predicate and cells, before they are read."""
    names, values = described(graph)
    naming = [
        predicate
        for predicate in values
        if predicate != "identifier" and role_of(predicate, graph.name_roles) == "name"
    ]
    naming = [predicate for predicate in naming if values[predicate].is_in(names).any()]
    # A graph's only kind of name would be the same field twice.
    repeated = values.keys() & {"identifier", *(naming if len(naming) == 1 else ())}
    columns = {
        **values,
        **{predicate: values[predicate].where(~values[predicate].is_in(names)) for predicate in repeated},
    }
    foreign = foreign_entities(graph)
    outward = [edge for edge in spelt_edges(graph) if edge[2] in foreign] if foreign else []
    columns = with_columns(columns, by_predicate(outward, graph.position) | {NAME: _spaced_names(graph)})
    for predicate in sorted(columns):
        yield from _split_points(predicate, columns[predicate]) if columns[predicate] else ()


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


def name_column(graph: Graph) -> Column:
    """The names, less those that are placeholders."""
    left_out = {text for field in fields_of(graph) if field.predicate == NAME for text in field.placeholders}
    names = _spaced_names(graph)
    return names.having(name not in left_out for name in names.texts) if left_out else names


def usable_names(graph: Graph) -> list[list[str]]:
    """Those, for each entity."""
    return list(name_column(graph).by_owner(len(graph)))


def read_field(
    predicate: str, column: Column, count: int, real: Set[str] = frozenset(), copies: int = 1
) -> Field:
    """Of `count` entities.

    The `real` spellings are no placeholders, however frequent, and one thing may have `copies` cells.
    """
    kind, spellings, magnitudes = read_column(column.texts)
    spelt = column.tidy().respelt(spellings)
    left_out = _placeholders(spelt, copies) - real
    placeholders = set()
    if left_out:
        spelt = spelt.having(spelling not in left_out for spelling in spelt.texts)
        placeholders = {
            text for text, spelling in zip(column.texts, spellings, strict=True) if spelling in left_out
        }
    if kind in (TEXT, CODE):
        magnitudes = [math.nan] * len(spelt.texts)
    elif spelt.texts != spellings:
        magnitudes = list(map(dict(zip(spellings, magnitudes, strict=True)).__getitem__, spelt.texts))
    cells = spelt.owners.astype(np.int64), spelt.values.astype(np.int64), spelt.texts
    return Field(predicate, kind, count, *cells, np.array(magnitudes), placeholders)


def _spaced_names(graph: Graph) -> Column:
    """An IRI has no spaces, so a name that is only its end is cut at the capitals."""
    names = described(graph).names
    if not any(map(is_iri, graph.entities)):
        return names
    texts, is_only = names.cells, np.bincount(names.owners)[names.owners] == 1
    for cell, owner in zip(np.flatnonzero(is_only).tolist(), names.owners[is_only].tolist(), strict=True):
        if is_iri(graph.entities[owner]) and graph.entities[owner].endswith(texts[cell]):
            texts[cell] = _WORD_START.sub(" ", texts[cell])
    return Column(names.owners, *numbered(texts.tolist()))


def _placeholders(column: Column, copies: int) -> set[str]:
    """The values that many records share, in a field whose other values are mostly one record's own."""
    counts = np.bincount(column.values)
    is_frequent = counts >= max(LEAST_REPEATS, LEAST_SHARE * len(column))
    others = counts[~is_frequent]
    is_mostly_own = others[others <= copies].sum() >= max(
        MOST * others.sum(), LEAST_REPEATS * is_frequent.sum()
    )
    return {column.texts[value] for value in np.flatnonzero(is_frequent & is_mostly_own)}


def _split_points(predicate: str, column: Column) -> list[tuple[str, Column]]:
    """A column of points becomes two of numbers, as another source may well have them."""
    sample = [column.texts[value] for value in column.values[:: 1 + len(column) // SAMPLED]]
    if sum(_point(text) is not None for text in sample) < MOST * len(sample):
        return [(predicate, column)]
    points = list(map(_point, column.texts))
    return [
        (
            f"{predicate}{PATH_JOINT}{axis}",
            column.respelt([f"{point[place]:.6f}" if point else "" for point in points]),
        )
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
