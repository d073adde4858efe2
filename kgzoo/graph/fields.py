"""A graph's values by field: read for what they are, and without placeholders."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from operator import not_
from typing import NamedTuple, Self

import numpy as np

from kgzoo.arrays import numbered, starts, unique_rows
from kgzoo.graph.columns import Column, by_predicate, with_columns
from kgzoo.graph.descriptions import foreign_entities, role_of
from kgzoo.graph.graph import Graph, described, spelt_edges
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.graph.subfields import Cells, subfields, suffixes_in, with_whole_dates
from kgzoo.progress import steps
from kgzoo.text import roles
from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.placeholders import DEFAULT_DATES, empty_marks
from kgzoo.text.typed_values import (
    CODE,
    DATE,
    KINDS,
    MOST,
    TEXT,
    Style,
    plain_name,
    possible_styles,
    read_column,
)

NAME = "kgzoo:names"
"""The field that holds labels, titles and synonyms alike, since one graph's label is another's synonym."""
SUFFIX = f"{NAME}{PATH_JOINT}suffix"
LEAST_REPEATS = 10
LEAST_SHARE = 0.005
"""A value that so many records have, and this share of them, identifies nobody where all others do."""
LEAST_DEFAULTS = 3
"""A date such as 1900-01-01 that so many records have was filled in by a program."""
CELLS_MEASURED = 5_000
"""Enough to tell how long a field's values are."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_KEPT = "_fields"
"""The attribute in which a graph keeps its fields, so that they travel with it."""


class FieldReading(NamedTuple):
    """How a field's cells were read. `fillers` are the spellings that are placeholders by their frequency."""

    style: Style = Style()
    fillers: Set[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Field:
    """One predicate's cells, sorted by their `owners`. Each cell's value is a place in `spellings`."""

    predicate: str
    kind: str
    role: str
    entity_count: int
    owners: np.ndarray
    values: np.ndarray
    spellings: list[str]
    magnitudes: np.ndarray
    placeholders: set[str]
    """The texts that were left out."""
    reading: FieldReading

    @classmethod
    def empty(cls, predicate: str, entity_count: int) -> Self:
        nothing = np.zeros(0, np.int64)
        return cls(
            predicate, TEXT, "", entity_count, nothing, nothing, [], np.zeros(0), set(), FieldReading()
        )

    @cached_property
    def start(self) -> np.ndarray:
        return starts(self.owners, self.entity_count)

    @cached_property
    def title(self) -> str:
        return title_of(self.predicate)

    @cached_property
    def usual_words(self) -> float:
        sample = self.values[:: 1 + len(self.values) // CELLS_MEASURED].tolist()
        return float(np.median([self.spellings[value].count(" ") + 1 for value in sample]))

    def has(self, entities: np.ndarray) -> np.ndarray:
        return self.start[entities + 1] > self.start[entities]


@lru_cache(1024)
def title_of(predicate: str) -> str:
    return PATH_JOINT.join(
        "name" if step == NAME else last_part(step) for step in predicate.split(PATH_JOINT)
    )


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
    """Let `fields_of` give those of these that have any cell."""
    set_fields(graph, [field for field in fields if len(field.owners) or field.placeholders])


def set_fields(graph: Graph, fields: list[Field]) -> None:
    vars(graph)[_KEPT] = fields


def read_as(graph: Graph, readings: Mapping[str, FieldReading]) -> None:
    """Read a few records' fields as those of their whole source were. They would not show how."""
    known = (
        (predicate, column, readings[predicate])
        for predicate, column, _ in columns_of(graph)
        if predicate in readings
    )
    keep_fields(
        graph,
        (
            read_field(predicate, column, style, len(graph), fillers=fillers)
            for predicate, column, (style, fillers) in known
        ),
    )


def columns_of(graph: Graph) -> Iterator[Cells]:
    """Each field's predicate, cells and style, before they are read."""
    names, values = described(graph)
    naming = [
        predicate
        for predicate in values
        if predicate != "identifier" and role_of(predicate, graph.name_roles) == "name"
    ]
    naming = [predicate for predicate in naming if values[predicate].is_in(names).any()]
    # A part of a source may lack one of its kinds of name.
    naming += [p for p in graph.styles if p not in values and role_of(p, graph.name_roles) == "name"]
    # A graph's only kind of name would be the same field twice.
    repeated = values.keys() & {"identifier", *(naming if len(naming) == 1 else ())}
    columns = {
        **values,
        **{predicate: values[predicate].where(~values[predicate].is_in(names)) for predicate in repeated},
    }
    foreign = foreign_entities(graph)
    outward = [edge for edge in spelt_edges(graph) if edge[2] in foreign] if foreign else []
    columns = with_columns(columns, by_predicate(outward, graph.position) | {NAME: _spaced_names(graph)})
    styles, role = dict(graph.styles), _role_of_names(graph)
    if role or has_subject(graph):
        styles[NAME] = Style(TEXT, role, is_subject=has_subject(graph))
    if role == roles.PERSON:
        columns[SUFFIX] = suffixes_in(columns[NAME])
    if role == roles.ADDRESS and names:
        yield from (part for part in subfields(NAME, names, styles[NAME]) if part[0] != NAME and part[1])
    for predicate, column, style in with_whole_dates(columns, styles, len(graph)):
        parts = (
            [(predicate, column, style)]
            if predicate == NAME and role
            else subfields(predicate, column, style)
        )
        yield from (part for part in (parts if column else ()) if part[1])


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
    role = next((field.role for field in fields if field.role), "")
    return Field(
        first.predicate,
        kind,
        role,
        first.entity_count,
        owners,
        values,
        spellings,
        magnitudes,
        left_out,
        first.reading,
    )


def has_subject(graph: Graph) -> bool:
    """Whether its names say what each row is about, so that rows of one thing may differ in all else."""
    return any(style.is_subject for style in graph.styles.values())


def repeats_names(graph: Graph, field: Field) -> bool:
    """Whether it holds one kind of the names, all of which the field `NAME` has too."""
    return not field.predicate.startswith(NAME) and role_of(field.predicate, graph.name_roles) == "name"


def name_column(graph: Graph) -> Column:
    """The names, less those that are placeholders."""
    left_out = {text for field in fields_of(graph) if field.predicate == NAME for text in field.placeholders}
    names = _spaced_names(graph)
    return names.having(name not in left_out for name in names.texts) if left_out else names


def usable_names(graph: Graph) -> list[list[str]]:
    """Those, for each entity."""
    return list(name_column(graph).by_owner(len(graph)))


def read_field(
    predicate: str,
    column: Column,
    style: Style | None,
    count: int,
    real: Set[str] = frozenset(),
    copies: int = 1,
    fillers: Set[str] | None = None,
) -> Field:
    """Of `count` entities.

    The `real` spellings are no placeholders, however frequent, and one thing may have `copies` cells.
    `fillers` are those of the whole source, if the cells are a part of it.
    """
    is_empty = empty_marks(column.texts)
    placeholders, column = set(compress(column.texts, is_empty)), column.having(map(not_, is_empty))
    style = style or possible_styles(column.texts)[0]
    kind, spellings, magnitudes = read_column(column.texts, style)
    spelt = column.tidy().respelt(spellings)
    left_out = _fillers(spelt, style, copies) - real if fillers is None else fillers
    if left_out:
        spelt = spelt.having(spelling not in left_out for spelling in spelt.texts)
        placeholders |= {
            text for text, spelling in zip(column.texts, spellings, strict=True) if spelling in left_out
        }
    if kind in (TEXT, CODE):
        magnitudes = [math.nan] * len(spelt.texts)
    elif spelt.texts != spellings:
        magnitudes = list(map(dict(zip(spellings, magnitudes, strict=True)).__getitem__, spelt.texts))
    cells = spelt.owners.astype(np.int64), spelt.values.astype(np.int64), spelt.texts
    return Field(
        predicate,
        kind,
        style.role,
        count,
        *cells,
        np.array(magnitudes),
        placeholders,
        FieldReading(style, left_out),
    )


def _spaced_names(graph: Graph) -> Column:
    """An IRI has no spaces, so a name that is only its end is cut at the capitals."""
    names, role = described(graph).names, _role_of_names(graph)
    if role not in ("", roles.PERSON):
        names = names.respelt([plain_name(name, role) for name in names.texts], keep_order=True)
    if not any(map(is_iri, graph.entities)):
        return names
    texts, is_only = names.cells, np.bincount(names.owners)[names.owners] == 1
    for cell, owner in zip(np.flatnonzero(is_only).tolist(), names.owners[is_only].tolist(), strict=True):
        if is_iri(graph.entities[owner]) and graph.entities[owner].endswith(texts[cell]):
            texts[cell] = _WORD_START.sub(" ", texts[cell])
    return Column(names.owners, *numbered(texts.tolist()))


def _role_of_names(graph: Graph) -> str:
    """It is empty unless all columns of names have one role."""
    naming = {
        style.role for name, style in graph.styles.items() if role_of(name, graph.name_roles) != "value"
    }
    found = {roles.PERSON if role in (roles.GIVEN_NAME, roles.FAMILY_NAME) else role for role in naming}
    return found.pop() if len(found) == 1 and found.isdisjoint(KINDS) else ""


def _fillers(column: Column, style: Style, copies: int) -> set[str]:
    """The values that stand where one is unknown, though they look like any other.

    An amount or a day may recur as often as it likes.
    """
    counts = np.bincount(column.values)
    repeated = {column.texts[value] for value in np.flatnonzero(counts >= LEAST_DEFAULTS)}
    defaults = repeated.intersection(DEFAULT_DATES if style.kind == DATE else ())
    if style.is_subject or style.role in (roles.AMOUNT, roles.QUANTITY, roles.NUMBER, roles.DATE):
        return defaults
    is_frequent = counts >= max(LEAST_REPEATS, LEAST_SHARE * len(column))
    others = counts[~is_frequent]
    is_mostly_own = others[others <= copies].sum() >= max(
        MOST * others.sum(), LEAST_REPEATS * is_frequent.sum()
    )
    return defaults | {column.texts[value] for value in np.flatnonzero(is_frequent & is_mostly_own)}
