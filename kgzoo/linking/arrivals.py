"""How new inputs differ from a store's, and whether its decisions still mean the same records."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kgzoo.errors import KgzooError
from kgzoo.graph.graph import SIDES
from kgzoo.linking.decisions import Stated
from kgzoo.linking.storing import Inputs
from kgzoo.store.records import stored_records
from kgzoo.store.store import Store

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
    found = []
    for side, reading, old, new in zip(SIDES, inputs.readings, stored, inputs.records, strict=True):
        edited = {entity for entity, record in new.items() if old.get(entity, record) != record}
        found.append(Arrivals(new.keys() - old.keys(), edited, old.keys() - new.keys()))
        numbered_by_row = {entity for table in reading.tables if not table.key for entity in table.entities}
        if moved := _moved(edited & numbered_by_row & stated.ends(side), old, new):
            raise KgzooError(
                f"{reading.source} has no column of ids, and its rows have moved, so the store's decision "
                f"about row {min(moved)} would fall on another record. Keep the old rows in their places and "
                "add new ones at the end, or give the table a column `id` with the old rows' numbers."
            )
    return found


def _check_sides(stored: Sequence[Records], given: Sequence[Records]) -> None:
    samples = [list(own.items())[:: 1 + len(own) // SAMPLED] for own in given]
    straight, crossed = (
        sum(item in old.items() for old, sample in zip(sides, samples, strict=True) for item in sample)
        for sides in (stored, stored[::-1])
    )
    if crossed > max(straight, LEAST_SWAPPED * sum(map(len, samples))):
        raise KgzooError("The store has these two sources the other way round. Swap LEFT and RIGHT.")


def _moved(entities: set[str], old: Records, new: Records) -> set[str]:
    """Those whose record is now another's, or was another's. The rest were edited in place."""
    before, after = (set(records.values()) if entities else set() for records in (old, new))
    return {entity for entity in entities if old[entity] in after or new[entity] in before}
