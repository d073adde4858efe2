"""The records in JSON, however they are wrapped."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError

Record = dict[str, Any]
Numbered = list[tuple[int, Record]]
_OWN_KEYS = {"id", "_id", "name", "title"}
"""An object with one of these, and with no list of objects that have an id, is a record itself."""


def json_lines(path: Path, text: str) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(text.split("\n"), 1):
        yield number, _record(path, number, _parsed(path, number, line))


def json_tables(path: Path, text: str) -> dict[str, Numbered]:
    """By the key that holds them: a list of objects, objects by their ids, or GeoJSON's features."""
    tables = _lists_in(content := _parsed(path, 1, text), "") or {"": [content]}
    return {
        name: [(number, _record(path, number, item)) for number, item in enumerate(items, 1)]
        for name, items in tables.items()
    }


def _parsed(path: Path, number: int, text: str) -> Any:
    try:
        return json.loads(text.strip() or "{}", parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise KgzooError(f"{path}, line {number}: this is not JSON ({error}). Correct it.") from None


def _lists_in(content: Any, name: str) -> dict[str, list[Any]]:
    if isinstance(content, list):
        return {name: content}
    if not isinstance(content, dict):
        return {}
    if content.get("type") == "FeatureCollection":
        return _lists_in(content.get("features"), name)
    lists = {key: items for key, items in content.items() if _are_objects(items)}
    if _OWN_KEYS & content.keys():
        return {key: items for key, items in lists.items() if "id" in items[0] and "id" not in content}
    for key, inner in content.items():
        if isinstance(inner, dict) and not _OWN_KEYS & inner.keys():
            lists |= _lists_in(inner, key)
    if (
        not lists
        and len(content) > 1
        and _are_objects(rows := list(content.values()))
        and set(rows[0]) & set(rows[1])
    ):
        return {name: [{"id" if "id" not in row else "key": key, **row} for key, row in content.items()]}
    return lists


def _are_objects(items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, dict) for item in items)


def _record(path: Path, number: int, item: Any) -> Record:
    if not isinstance(item, dict):
        raise KgzooError(f'{path}, line {number}: a record must be an object, as {{"id": "7"}} is.')
    if item.get("type") != "Feature" or not isinstance(item.get("properties"), dict):
        return item
    record = {key: value for key, value in item.items() if key not in ("type", "properties")}
    geometry = record.get("geometry")
    if isinstance(geometry, dict) and geometry.get("type") == "Point":
        record["geometry"] = f"POINT({' '.join(map(str, geometry.get('coordinates') or ()))})"
    return record | {
        f"properties.{key}" if key in record else key: value for key, value in item["properties"].items()
    }
