"""Which columns hold another table's ids."""

import logging
from collections.abc import Mapping

from kgzoo.formats.records import Records, is_serial
from kgzoo.graph.columns import Column
from kgzoo.text.words import composed, heading_words

logger = logging.getLogger(__name__)

MOSTLY_FOUND = 0.9
"""A column refers to a table that has this share of its values. Exports have some dangling references."""
MOSTLY_USED = 0.8
"""Small numbers, such as ages, are among any serial ids. They refer to those only if they use this share."""
_REFERENCE_WORDS = {"id", "ids", "ref", "key", "fk"}

Ids = Mapping[Records, Mapping[str, str]]
"""For each table that has ids: each id, with its accents composed, and its entity."""


def names_a_reference(heading: str) -> bool:
    return not _REFERENCE_WORDS.isdisjoint(heading_words(heading)[-1:])


def targets(
    table: Records, heading: str, column: Column, ids: Ids, is_edge_end: bool = False
) -> list[Records]:
    """The tables that a column may refer to. There are several if the data cannot tell which."""
    values = set(map(composed, column.texts))
    holding = [
        other for other in ids if values and len(ids[other].keys() & values) >= MOSTLY_FOUND * len(values)
    ]
    declared = table.references.get(heading, "").casefold()
    if found := [other for other in holding if other.name.casefold() == declared]:
        return found
    if named := [
        other for other in holding if other.is_named_in(heading) and (other is not table or len(holding) == 1)
    ]:
        return named
    whole = [other for other in holding if values <= ids[other].keys()] or holding
    filled_up = [other for other in whole if len(values) >= MOSTLY_USED * len(ids[other])]
    if is_edge_end or names_a_reference(heading):
        return filled_up if len(whole) > 1 and len(filled_up) == 1 else whole
    whole = [other for other in whole if other is not table or len(ids) > 1]
    if not all(map(str.isdigit, values)):
        return whole
    return [
        other
        for other in whole
        if other is not table and (other in filled_up or not is_serial(list(ids[other])))
    ]
