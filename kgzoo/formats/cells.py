"""Typed values as the text that a CSV file would hold for them."""

import datetime
import decimal
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from kgzoo.arrays import in_sorted_order, numbered_as_met, objects
from kgzoo.graph.columns import Column
from kgzoo.progress import steps


class Several(str):
    """A cell that holds a list. It reads as its `parts`, joined."""

    parts: list[str]

    def __new__(cls, parts: Iterable[str]) -> Self:
        kept = [part for part in parts if part]
        cell = super().__new__(cls, "; ".join(kept))
        cell.parts = kept
        return cell

    def __getnewargs__(self) -> tuple[Any]:
        return (self.parts,)  # A copy would otherwise take its letters for its parts.


def parts_of(cell: str) -> list[str]:
    if isinstance(cell, Several):
        return cell.parts
    return [cell] if cell else []


def columns_of(rows: Sequence[list[str]], places: Sequence[int]) -> Iterator[Column]:
    """Owned by their rows' numbers. An empty cell is left out, and a list gives a cell for each part."""
    if Several in set(map(type, chain.from_iterable(rows))):
        for place in places:
            yield Column.of_cells([(n, part) for n, row in enumerate(rows) for part in parts_of(row[place])])
        return
    # Row by row is the order in which the cells lie in memory.
    numbers, distinct = numbered_as_met(chain.from_iterable(rows))
    grid, texts = numbers.reshape(len(rows), -1), objects(distinct)
    is_filled = texts.astype(bool)
    for place in steps(places, "Sorting", "column"):
        owners = np.flatnonzero(is_filled[grid[:, place]])
        used, values = np.unique(grid[owners, place], return_inverse=True)
        yield Column(owners, *in_sorted_order(values, texts[used].tolist()))


def is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        # JSON and Python may hold half of a surrogate pair, which no file or database can.
        return value.strip() if value.isascii() else value.strip().encode(errors="replace").decode()
    if is_missing(value) or isinstance(value, bytes):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))  # A spreadsheet, or a column with a gap, holds whole numbers so.
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, Mapping):
        value = value.values()
    return Several(map(cell_text, value)) if isinstance(value, Iterable) else str(value)


def flattened(record: Mapping[Any, Any], prefix: str = "") -> dict[str, str]:
    """A record's cells. An object within it gives columns such as `address.town`."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, Mapping):
            cells |= flattened(value, f"{prefix}{key}.")
        else:
            cells[f"{prefix}{key}"] = cell_text(value)
    return cells
