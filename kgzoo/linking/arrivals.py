"""How new inputs differ from a store's, and whether its decisions still mean the same records."""

import json
import logging
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import product
from pathlib import PurePath
from typing import TypeVar

from kgzoo.errors import KgzooError
from kgzoo.formats.graphs import Reading
from kgzoo.graph.graph import SIDES
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.sources import Sources
from kgzoo.store.records import stored_records
from kgzoo.store.store import LINKS, Store

logger = logging.getLogger(__name__)

T = TypeVar("T", bound=Hashable)
Records = Mapping[str, str]
"""A source's records as the store holds them, by identifier."""
SAMPLED = 2_000
"""Records of a side that show which side it is."""
LEAST_SWAPPED = 0.1
"""The sides look swapped if this share of the records is found on the other side, and fewer on their own."""
RECOGNISED = 0.5
"""A source under a new name has kept this share of its records. Another source may well share a few."""


def stored_sources(store: Store, sources: Sources) -> tuple[dict[str, Records], dict[str, str]]:
    """Each stored source's records by the name that it has now, and those names by the stored ones.

    Sides are known by their places, and refused if they are swapped. Any other source is known by its
    records, else by its name.
    """
    stored: dict[str, Records] = {
        side: stored_records(store, side) for side in store.column("SELECT DISTINCT side FROM entities")
    }
    if store.kind == LINKS:
        _check_sides([stored.get(side, {}) for side in SIDES], list(sources.records.values()))
        return stored, {}
    names = _new_names(stored, sources.records)
    return {names[name]: records for name, records in stored.items()}, names


def compare(
    store: Store, sources: Sources, stored: Mapping[str, Records], decided: Decisions
) -> tuple[dict[str, set[str]], int]:
    """By source, the identifiers of the new and the edited records; and how many have gone.

    Inputs under which a decision would fall on other records are refused.
    """
    renewed, gone = {}, sum(len(stored[name]) for name in stored.keys() - sources.graphs.keys())
    for name in sorted(name for name in stored if stored[name] and name not in sources.graphs):
        logger.warning("Warning: the store's source %s is not given. Its decisions are kept.", name)
    for name, new in sources.records.items():
        old, reading = stored.get(name, {}), sources.readings[name]
        edited = {entity for entity, record in new.items() if old.get(entity, record) != record}
        renewed[name], lost = new.keys() - old.keys() | edited, len(old.keys() - new.keys())
        earlier = _decided_records(store, name, decided.named(name) & renewed[name])
        _check_decided(
            reading, {entity: was for entity, was in earlier.items() if was != new[entity]}, old, new
        )
        if store.generation:
            counts = (f"{count:,}" for count in (len(renewed[name]) - len(edited), len(edited), lost))
            logger.info(
                "%s: %s new, %s edited and %s gone since the store's last run.", reading.source, *counts
            )
        gone += lost
    return renewed, gone


def one_to_one(pairs: Sequence[tuple[T, T]]) -> dict[T, T]:
    """An earlier pair takes its ends first."""
    found, taken = {}, set()
    for first, second in pairs:
        if first not in found and second not in taken:
            found[first] = second
            taken.add(second)
    return found


def _new_names(stored: Mapping[str, Records], given: Mapping[str, Records]) -> dict[str, str]:
    """What each stored source is called now."""
    likeness = {}
    for old, new in product(stored, given):
        kept = len(stored[old].items() & given[new].items())
        is_named_so = PurePath(old).name == PurePath(new).name
        if is_named_so or kept > RECOGNISED * len(stored[old]):
            likeness[old, new] = kept / max(1, len(stored[old])) > RECOGNISED, old == new, kept
    names = one_to_one(sorted(likeness, key=likeness.__getitem__, reverse=True))
    for old in sorted(stored.keys() - names.keys()):
        name = old
        while name in given or name in names.values() or (name != old and name in stored):
            name += " (earlier)"
        names[old] = name
    return names


def _check_sides(stored: Sequence[Records], given: Sequence[Records]) -> None:
    samples = [list(records.items())[:: 1 + len(records) // SAMPLED] for records in given]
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
