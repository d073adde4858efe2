"""How new inputs differ from a store's, and whether its decisions still mean the same records."""

import json
import logging
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kgzoo.errors import KgzooError
from kgzoo.formats.graphs import Reading
from kgzoo.graph.graph import SIDES
from kgzoo.linking.decisions import Stated
from kgzoo.linking.storing import Inputs
from kgzoo.store.records import stored_records
from kgzoo.store.store import Store

logger = logging.getLogger(__name__)

Records = Mapping[str, str]
SAMPLED = 2_000
"""Records of a side that show which side it is."""
LEAST_SWAPPED = 0.1
"""The sides look swapped if this share of the records is found on the other side, and fewer on their own."""


class Arrivals(NamedTuple):
    """One side's identifiers."""

    new: set[str]
    edited: set[str]
    gone: set[str]

    def __str__(self) -> str:
        return f"{len(self.new):,} new, {len(self.edited):,} edited and {len(self.gone):,} gone"


def compare(store: Store, inputs: Inputs) -> list[Arrivals]:
    """For each side. Inputs under which a decision would fall on other records are refused."""
    stored, stated = [stored_records(store, side) for side in SIDES], Stated.stored(store)
    _check_sides(stored, inputs.records)
    return [
        compare_source(store, side, reading, old, new, stated.ends(side))
        for side, reading, old, new in zip(SIDES, inputs.readings, stored, inputs.records, strict=True)
    ]


def compare_source(
    store: Store, side: str, reading: Reading, old: Records, new: Records, named: set[str]
) -> Arrivals:
    """`named` are the identifiers that have a decision."""
    edited = {entity for entity, record in new.items() if old.get(entity, record) != record}
    decided = _decided_records(store, side, named & (new.keys() - old.keys() | edited))
    _check_decided(reading, {entity: own for entity, own in decided.items() if own != new[entity]}, old, new)
    return Arrivals(new.keys() - old.keys(), edited, old.keys() - new.keys())


def _check_sides(stored: Sequence[Records], given: Sequence[Records]) -> None:
    samples = [list(own.items())[:: 1 + len(own) // SAMPLED] for own in given]
    straight, crossed = (
        sum(item in old.items() for old, sample in zip(sides, samples, strict=True) for item in sample)
        for sides in (stored, stored[::-1])
    )
    if crossed > max(straight, LEAST_SWAPPED * sum(map(len, samples))):
        raise KgzooError("The store has these two sources the other way round. Swap LEFT and RIGHT.")


def _decided_records(store: Store, side: str, entities: Collection[str]) -> Records:
    """The last record of each, also if it has gone since. One that was never seen has none."""
    query = "SELECT record FROM entities WHERE side = ? AND identifier = ? AND record != '{}'"
    return {entity: record for entity in entities for record in store.column(query, side, entity)}


def _check_decided(reading: Reading, decided: Records, old: Records, new: Records) -> None:
    """`decided` has the earlier records of the entities that have a decision and differ now."""
    if not decided:
        return
    numbered_by_row = {entity for table in reading.tables if not table.key for entity in table.entities}
    before, after = set(old.values()), set(new.values())
    for row in sorted(decided.keys() & numbered_by_row):
        if decided[row] in after or new[row] in before or _is_rewritten(decided[row], new[row]):
            raise KgzooError(
                f"{reading.source} has no column of ids, and its rows have moved, so the store's decision "
                f"about row {row} would fall on another record. Keep the old rows in their places and add "
                "new ones at the end, or give the table a column `id` with the old rows' numbers."
            )
    logger.warning(
        "Warning: decided records of %s that have been edited: %s, such as %s. The decisions hold.",
        *(reading.source, f"{len(decided):,}", min(decided)),
    )


def _is_rewritten(old: str, new: str) -> bool:
    """Whether it has kept less than half of its values."""
    was, now = ({tuple(value) for value in json.loads(record).get("values", ())} for record in (old, new))
    return 2 * len(was & now) < len(was)
