"""In a source with duplicates, a value that many records share need not be a placeholder."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kgzoo.graph.arrays import spans
from kgzoo.graph.columns import Column
from kgzoo.graph.fields import Field, columns_of, read_field, repeats_names
from kgzoo.graph.graph import Graph
from kgzoo.graph.typed_values import read_column

COPIES = 3
"""A value that so many records have may still be one thing's own."""
USUAL = 0.5
"""Records agree in a field if this share of them has one value there."""
MOST_FIELDS = 0.75
"""Duplicates agree in this share of their other fields. Records that only share placeholders do not."""
SOME_FIELDS = 0.25
"""That share, for a value of many words, which is seldom a placeholder."""
MANY_WORDS = 5


def fields_with_repeats(graph: Graph) -> list[Field]:
    """As `fields_of`, but a frequent value stays if its records agree in most other fields too."""
    columns = list(columns_of(graph))
    fields = [read_field(*column, len(graph), copies=COPIES) for column in columns]
    holders = [_holders(field, cells) for field, (_, cells) in zip(fields, columns, strict=True)]
    whole = [
        read_field(*column, len(graph), own.keys(), COPIES) if own else field
        for field, column, own in zip(fields, columns, holders, strict=True)
    ]
    for place, own in enumerate(holders):
        others = [field for field in whole if field is not whole[place] and not repeats_names(graph, field)]
        if real := {
            spelling for spelling, entities in own.items() if _are_one(spelling, np.unique(entities), others)
        }:
            fields[place] = read_field(*columns[place], len(graph), real, COPIES)
    return fields


def _holders(field: Field, column: Column) -> dict[str, list[int]]:
    """The entities that have each of the spellings that were left out."""
    holders = defaultdict(list)
    if field.placeholders:
        spellings = read_column(column.texts)[1]
        for owner, value in zip(column.owners.tolist(), column.values.tolist(), strict=True):
            if column.texts[value] in field.placeholders:
                holders[spellings[value]].append(owner)
    return holders


def _are_one(shared: str, entities: np.ndarray, fields: Sequence[Field]) -> bool:
    stated = (field.values[spans(field.start, entities)[1]] for field in fields)
    agreeing = [
        np.bincount(values).max() >= USUAL * len(values)
        for values in stated
        if len(values) >= USUAL * len(entities)
    ]
    return sum(agreeing) >= (SOME_FIELDS if len(shared.split()) >= MANY_WORDS else MOST_FIELDS) * len(
        agreeing
    )
