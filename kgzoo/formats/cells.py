"""Typed values as the text that a CSV file would hold for them."""

import datetime
import decimal
import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from kgzoo.arrays import in_sorted_order, numbered_as_met, objects
from kgzoo.graph.columns import Column
from kgzoo.progress import steps

LONGEST_BINARY = 1024
"""More bytes are a picture or a document, and no value."""


class Several(str):
    """A cell that holds a list. It reads as its `parts`, joined, unless it has a `text` of its own."""

    parts: list[str]

    def __new__(cls, parts: Iterable[str], text: str | None = None) -> Self:
        kept = [part for part in parts if part]
        cell = super().__new__(cls, "; ".join(kept) if text is None else text)
        cell.parts = kept
        return cell

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts, str(self)  # A copy would otherwise take its letters for its parts.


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
    if is_missing(value):
        return ""
    if isinstance(value, bytes):
        return _binary_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))  # A spreadsheet, or a column with a gap, holds whole numbers so.
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if not isinstance(value, Iterable):
        return str(value)
    items = list(value.values() if isinstance(value, Mapping) else value)
    texts = list(map(cell_text, items))
    parts = [part for text in texts for part in parts_of(text)]
    if not isinstance(value, Mapping) and all(
        text and type(text) is str and "; " not in text for text in texts
    ):
        return Several(parts)
    # Joined, it would lose its keys, its gaps or the bounds of its items.
    return Several(
        parts, json.dumps(_as_json(value if isinstance(value, Mapping) else items), ensure_ascii=False)
    )


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(_as_json, value))
    return None if is_missing(value) else cell_text(value)


def _binary_text(value: bytes) -> str:
    """Some programs store text as bytes. Others are spelt in hexadecimal, or by their hash if long."""
    text = value.decode(errors="replace")
    if text.isprintable() and "\ufffd" not in text:
        return text.strip()
    return value.hex() if len(value) <= LONGEST_BINARY else f"sha256:{hashlib.sha256(value).hexdigest()}"


def flattened(record: Mapping[Any, Any], prefix: str = "") -> dict[str, str]:
    """A record's cells. An object within it gives columns such as `address.town`."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, Mapping):
            cells |= flattened(value, f"{prefix}{key}.")
        else:
            cells[f"{prefix}{key}"] = cell_text(value)
    return cells
