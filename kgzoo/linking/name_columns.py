"""Which columns of record tables hold names. A heading may say so on one side only, or on neither."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgzoo.formats.graphs import Reading
from kgzoo.formats.tables import plain_heading
from kgzoo.graph.descriptions import name_role
from kgzoo.graph.graph import SIDES, literal_columns
from kgzoo.text.ngrams import tf_idf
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
_PLAINLY_A_NAME = re.compile(r"(full|display|pref|alt)?(name|title|label|synonym)s?")


class _Column(NamedTuple):
    predicate: str
    table: str
    role: str
    terms: list[str]
    can_name: bool


def name_roles(readings: Sequence[Reading], are_clean: bool) -> list[dict[str, str]]:
    """For each source, the role of each of its record columns. Other predicates go by their own words.

    Among more than two, or with duplicates, each is compared with the one that best says which are names.
    """
    if not any(reading.columns for reading in readings):
        return [{} for _ in readings]
    columns = [_columns(reading, DISTINCT if are_clean else DISTINCT_WITH_DUPLICATES) for reading in readings]
    if are_clean and len(readings) == len(SIDES):
        return list(_roles(readings[0], readings[1], columns))

    def clarity(place: int) -> tuple[object, ...]:
        roles = {column.role for column in columns[place]}
        return (
            "part" in roles,
            "name" in roles,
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
    roles = [{column.predicate: column.role for column in side} for side in columns]
    named_tables = [{column.table for column in side if column.role != "value"} for side in columns]
    pairs = _corresponding(*columns)
    for a, b in pairs:
        if "part" in (a.role, b.role):
            roles[0][a.predicate] = roles[1][b.predicate] = "part"
        elif "name" in (a.role, b.role) and a.can_name and b.can_name:
            for column, side_roles, named in zip((a, b), roles, named_tables, strict=True):
                # Where people have names already, a column of their companies' names is no further one.
                if column.table not in named:
                    side_roles[column.predicate] = "name"
    if all(role == "value" for side in roles for role in side.values()):
        for a, b in [(a, b) for a, b in pairs if a.can_name and b.can_name][:1]:
            roles[0][a.predicate] = roles[1][b.predicate] = "name"
    return {p: roles[0][p] for p in left.columns if p in roles[0]}, {
        p: roles[1][p] for p in right.columns if p in roles[1]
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
