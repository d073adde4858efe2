"""Long sorted arrays in a store: how often terms occur, and the index of the records."""

import numpy as np

from kgzoo.store.store import Store

FREQUENCIES = "frequencies"
ENTRY = np.dtype("<u8")
ENTRIES_PER_ROW = 1 << 20


def write_array(store: Store, name: str, entries: np.ndarray, is_whole: bool = True) -> None:
    """Unless it `is_whole`, the entries are added to those that are there."""
    if is_whole:
        store.rows("DELETE FROM arrays WHERE name = ?", name)
    parts = np.split(entries.astype(ENTRY, copy=False), range(ENTRIES_PER_ROW, len(entries), ENTRIES_PER_ROW))
    store.for_each("INSERT INTO arrays VALUES (?, ?)", ((name, part.tobytes()) for part in parts))


def read_array(store: Store, name: str) -> np.ndarray:
    size = store.value("SELECT total(length(entries)) FROM arrays WHERE name = ?", name)
    entries, filled = np.empty(int(size) // ENTRY.itemsize, np.uint64), 0
    for (part,) in store.database.execute("SELECT entries FROM arrays WHERE name = ? ORDER BY rowid", [name]):
        entries[filled : (filled := filled + len(part) // ENTRY.itemsize)] = np.frombuffer(part, ENTRY)
    entries.sort(kind="stable")  # That merges the sorted runs, and does nothing to a single one.
    return entries
