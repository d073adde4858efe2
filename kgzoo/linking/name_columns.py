"""Which columns of record tables hold names. A heading may say so on one side only, or on neither."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kgzoo.formats.graphs import Reading
from kgzoo.formats.tables import plain_heading
from kgzoo.graph.descriptions import name_role
from kgzoo.graph.graph import SIDES, literal_columns
from kgzoo.matching.rules import predicates_named
from kgzoo.text import roles
from kgzoo.text.ngrams import tf_idf
from kgzoo.text.typed_values import Style
from kgzoo.text.words import words

SAMPLED = 2_000
"""Cells of a column, which are enough to tell its words."""
DISTINCT = 0.5
"""Names differ from record to record. A column with a lower share of distinct cells is a title or a brand."""
DISTINCT_WITH_DUPLICATES = 0.1
"""That share, where a thing may have ten records."""
ALIKE = 0.2
"""Two columns correspond if each is the other's nearest, and their words have at least this cosine."""
NAME_WORDS = 20
"""A column whose usual cell is longer holds descriptions."""
_AS_NAME = dict.fromkeys([roles.GIVEN_NAME, roles.FAMILY_NAME], "part")
_AS_NAME |= dict.fromkeys([roles.PERSON, roles.ORGANISATION, roles.NAME], "name")
_PLAINLY_A_NAME = re.compile(r"(full|display|pref|alt)?(name|title|label|synonym)s?")


class _Column(NamedTuple):
    predicate: str
    table: str
    role: str
    terms: list[str]
    can_name: bool


def name_roles(
    readings: Sequence[Reading],
    styles: Sequence[Mapping[str, Style]],
    given: Mapping[str, str],
    are_clean: bool,
) -> list[dict[str, str]]:
    """For each source, the role of each of its record columns. Other predicates go by their own words.

    Among more than two, or with duplicates, each is compared with the one that best says which are names.
    `given` are the roles that the user has given, by column.
    """
    if not any(reading.columns for reading in readings):
        return [{} for _ in readings]
    columns = [
        _with_roles(
            _columns(reading, DISTINCT if are_clean else DISTINCT_WITH_DUPLICATES), reading, of_source, given
        )
        for reading, of_source in zip(readings, styles, strict=True)
    ]
    if are_clean and len(readings) == len(SIDES):
        return list(_roles(readings[0], readings[1], columns))

    def clarity(place: int) -> tuple[object, ...]:
        kinds = {column.role for column in columns[place]}
        return (
            "part" in kinds,
            "name" in kinds,
            [(column.predicate, len(column.terms)) for column in columns[place]],
        )

    best = max(range(len(readings)), key=clarity)
    return [
        _roles(reading, readings[best], (source_columns, columns[best]))[0]
        for reading, source_columns in zip(readings, columns, strict=True)
    ]


def _roles(
    left: Reading, right: Reading, columns: Sequence[Sequence[_Column]]
) -> tuple[dict[str, str], dict[str, str]]:
    kinds = [{column.predicate: column.role for column in side} for side in columns]
    named_tables = [{column.table for column in side if column.role != "value"} for side in columns]
    pairs = _corresponding(*columns)
    for a, b in pairs:
        if "part" in (a.role, b.role):
            kinds[0][a.predicate] = kinds[1][b.predicate] = "part"
        elif "name" in (a.role, b.role) and a.can_name and b.can_name:
            for column, side_roles, named in zip((a, b), kinds, named_tables, strict=True):
                # Where people have names already, a column of their companies' names is no further one.
                if column.table not in named:
                    side_roles[column.predicate] = "name"
    if all(role == "value" for side in kinds for role in side.values()):
        for a, b in [(a, b) for a, b in pairs if a.can_name and b.can_name][:1]:
            kinds[0][a.predicate] = kinds[1][b.predicate] = "name"
    return {p: kinds[0][p] for p in left.columns if p in kinds[0]}, {
        p: kinds[1][p] for p in right.columns if p in kinds[1]
    }


def _columns(reading: Reading, least_distinct: float) -> list[_Column]:
    cells = literal_columns(reading.graph)
    distinct = {
        predicate for predicate, column in cells.items() if len(column.texts) >= least_distinct * len(column)
    }
    # Beside a plain `name`, a `street_name` or a `file_name` is another thing's.
    has_plain_name = {
        predicate.removesuffix(heading)
        for predicate, heading in reading.columns.items()
        if name_role(heading) == "part"
        or (_PLAINLY_A_NAME.fullmatch(plain_heading(heading)) and predicate in distinct)
    }
    columns = []
    for predicate, column in cells.items():
        # It is drawn from the sorted cells, which are the same on either side.
        sample = np.sort(column.values)[:: 1 + len(column) // SAMPLED]
        worded = [words(column.texts[value]) for value in sample.tolist()]
        is_worded = sum(any(map(str.isalpha, cell)) for cell in worded) > len(worded) / 2
        can_name = is_worded and predicate in distinct and np.median(list(map(len, worded))) <= NAME_WORDS
        heading = reading.columns.get(predicate)
        role = name_role(heading or predicate)
        if heading and role == "name":
            is_other = predicate.removesuffix(heading) in has_plain_name and not _PLAINLY_A_NAME.fullmatch(
                plain_heading(heading)
            )
            role = "value" if is_other or predicate not in distinct else role
        columns.append(
            _Column(
                predicate,
                predicate.removesuffix(heading or predicate),
                role,
                [word for cell in worded for word in cell],
                bool(can_name),
            )
        )
    return columns


def _with_roles(
    columns: Sequence[_Column], reading: Reading, styles: Mapping[str, Style], given: Mapping[str, str]
) -> list[_Column]:
    """The user's roles hold. The others find the names of a table whose headings do not."""
    stated = {predicate for name in given for predicate in predicates_named(reading.graph, name)}
    stated |= {p for p, heading in reading.columns.items() if heading.casefold() in map(str.casefold, given)}
    role = {predicate: style.role for predicate, style in styles.items()}
    found = {}
    for column in columns:
        if column.predicate in stated and column.predicate in role:
            kind = _AS_NAME.get(role[column.predicate], "value")
            column = column._replace(role=kind, can_name=kind != "value")
        found[column.predicate] = column
    for table in {column.table for column in columns}:
        in_order = [found[p] for p in reading.columns if p in found and p in role and found[p].table == table]
        kinds = {column.role for column in in_order}
        first = {
            role[column.predicate]: column for column in in_order[::-1] if column.predicate not in stated
        }
        parts = [first[part] for part in (roles.GIVEN_NAME, roles.FAMILY_NAME) if part in first]
        known_parts = {role[column.predicate] for column in in_order if column.role == "part"}
        parts = [column for column in parts if role[column.predicate] not in known_parts]
        if len(parts) + len(known_parts) >= 2 and (
            "name" not in kinds or all(c in parts for c in in_order if c.role == "name")
        ):
            found |= {column.predicate: column._replace(role="part") for column in parts}
        elif kinds == {"value"} and (leading := next((c for c in in_order if c.can_name), None)):
            is_named = role[leading.predicate] in (roles.PERSON, roles.ORGANISATION)
            found[leading.predicate] = leading._replace(role="name" if is_named else "value")
    return list(found.values())


def _corresponding(left: Sequence[_Column], right: Sequence[_Column]) -> list[tuple[_Column, _Column]]:
    """The pairs of columns with the same words, the most alike first."""
    if not (left and right):
        return []
    terms = tf_idf(column.terms for column in [*left, *right])
    cosines = (terms[: len(left)] @ terms[len(left) :].T).toarray()
    nearest = [
        (a, b)
        for a, b in enumerate(cosines.argmax(1))
        if cosines[:, b].argmax() == a and cosines[a, b] >= ALIKE
    ]

    def rank(pair: tuple[int, int]) -> tuple[float, float]:
        """A table's columns are all like themselves, and then the most varied comes first."""
        return -round(float(cosines[pair]), 4), -len(set(left[pair[0]].terms))

    return [(left[a], right[b]) for a, b in sorted(nearest, key=rank)]
