"""Columns that hold several fields, such as an address or a point, and fields that take several columns."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from kgzoo.graph.columns import Column
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.text import roles
from kgzoo.text.dates import DateStyle
from kgzoo.text.short_forms import split_address, split_suffix
from kgzoo.text.typed_values import CODE, DATE, MOST, SAMPLED, Style

Cells = tuple[str, Column, Style | None]
"""A field before it is read: its predicate, its cells and their style, if that has been settled."""
_DEGREES = r"([+-]?\d{1,3}\.\d+)"
_WELL_KNOWN_POINT = re.compile(r"(?:<\S+> )?point ?\(([+-]?[\d.]+) ([+-]?[\d.]+)\)", re.IGNORECASE)
_LATITUDE_FIRST = re.compile(rf"(?:geo:|[(\[])?{_DEGREES}(?:[,;] ?| ){_DEGREES}[)\]]?")
_ANGLE = r"([\d.]+)° ?(?:([\d.]+)['′] ?)?(?:([\d.]+)[\"″] ?)?"
_WITH_COMPASS = re.compile(rf"{_ANGLE}([NS]),? ?{_ANGLE}([EW])")


def subfields(predicate: str, column: Column, style: Style | None) -> Iterator[Cells]:
    """The column as one field or as several."""
    if style and style.role == roles.ADDRESS:
        house, flat, rest = (
            column.respelt(list(part)) for part in zip(*map(split_address, column.texts), strict=True)
        )
        yield f"{predicate}{PATH_JOINT}house number", house, Style(CODE, roles.CODE)
        yield f"{predicate}{PATH_JOINT}flat", flat, Style(CODE, roles.CODE)
        yield predicate, rest, style
    elif points := _split_points(predicate, column):
        yield from ((axis, cells, None) for axis, cells in points)
    else:
        yield predicate, one_value_each(column, style), style


def suffixes_in(names: Column) -> Column:
    """Such as Jr., of people's names."""
    return names.respelt([split_suffix(name)[1] for name in names.texts])


def one_value_each(column: Column, style: Style | None) -> Column:
    """With a cell for each of the values that a cell lists."""
    if not (style and style.separator):
        return column
    parts = [[part.strip() for part in text.split(style.separator)] for text in column.texts]
    cells = zip(column.owners.tolist(), column.values.tolist(), strict=True)
    return Column.of_cells([(owner, part) for owner, value in cells for part in parts[value] if part])


def with_whole_dates(
    columns: Mapping[str, Column], styles: Mapping[str, Style], count: int
) -> Iterator[Cells]:
    """The columns of `count` entities, with one date in the place of a year, a month and a day."""
    dates = {
        year: (year, *style.date_parts)
        for year, style in styles.items()
        if style.date_parts and year in columns
    }
    for predicate in sorted(columns.keys() - {part for parts in dates.values() for part in parts[1:]}):
        if predicate not in dates:
            yield predicate, columns[predicate], styles.get(predicate)
            continue
        cells = np.full((count, len(roles.DATE_PARTS)), "", object)
        for place, part in enumerate(dates[predicate]):
            if part in columns:
                cells[columns[part].owners, place] = columns[part].cells
        stated = [(entity, _joined_date(*parts)) for entity, parts in enumerate(cells.tolist()) if parts[0]]
        yield (
            f"{predicate}{PATH_JOINT}date",
            Column.of_cells(stated),
            Style(DATE, roles.DATE, DateStyle(clock="none")),
        )


def _joined_date(year: str, month: str, day: str) -> str:
    return "-".join([year, *(part.zfill(2) for part in (month, day if month else "") if part)])


def _split_points(predicate: str, column: Column) -> list[tuple[str, Column]]:
    """A column of points becomes two of numbers, as another source may well have them."""
    sample = [column.texts[value] for value in column.values[:: 1 + len(column) // SAMPLED]]
    if sum(_point(text) is not None for text in sample) < MOST * len(sample):
        return []
    points = list(map(_point, column.texts))
    return [
        (
            f"{predicate}{PATH_JOINT}{axis}",
            column.respelt([f"{point[place]:.6f}" if point else "" for point in points]),
        )
        for place, axis in enumerate(("latitude", "longitude"))
    ]


def _point(text: str) -> tuple[float, float] | None:
    try:
        if found := _WELL_KNOWN_POINT.fullmatch(text):
            return float(found[2]), float(found[1])
        if found := _LATITUDE_FIRST.fullmatch(text):
            return float(found[1]), float(found[2])
        if found := _WITH_COMPASS.fullmatch(text):
            return _degrees(*found.groups("0")[:4]), _degrees(*found.groups("0")[4:])
    except ValueError:
        pass
    return None


def _degrees(degrees: str, minutes: str, seconds: str, direction: str) -> float:
    return (float(degrees) + float(minutes) / 60 + float(seconds) / 3600) * (-1 if direction in "SW" else 1)
