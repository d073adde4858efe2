"""Telling a table of records from one of triples, and finding its header."""

import logging
import re
import statistics
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice

from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import SAMPLE_ROWS, Row
from kgzoo.formats.grids import Grid
from kgzoo.formats.tables import MAX_TITLE_ROWS, Table, filled, plain_heading
from kgzoo.formats.triple_tables import COLUMNS
from kgzoo.text.role_guessing import is_person
from kgzoo.text.roles import role_in_heading
from kgzoo.text.words import heading_words

logger = logging.getLogger(__name__)

FEW_ROWS = 10
"""In a table this short, a first row may well share no cell with the others."""
_HEADING_WORD = re.compile(
    r"id|key|uuid|no|nr|number|code|sku|(first|last|full|sur|vor|nach)?name|title|label|description|e?mail|phone"
    r"|address|street|city|town|country|zip|postcode|date|year|age|price|nom|nombre|ville|ciudad|ort|stadt"
)
"""Words that head columns, and that are seldom a triple's subject."""
_DATA = re.compile(r"[-+]?\d[\d\W]*|\S+@\S+\.\w+|<?\w+://.*")
"""Numbers, dates, mail addresses and IRIs, which are seldom headings."""
_DIGIT = re.compile(r"\d")
_PREDICATE = re.compile(r"[a-z^<_/]\S*|[A-Z_]+|[A-Z]?\d+")


def holds_triples(grid: Grid, id_columns: Collection[str], value_predicates: Collection[str]) -> bool:
    """A table that could be either is refused."""
    top = [plain_heading(cell) for _, cells in grid.rows[:MAX_TITLE_ROWS] for cell in cells]
    if table := Table.with_header(grid.source, grid.rows, COLUMNS):
        if _has_one_row_for_each_id(table):
            return False
        names_ids = grid.key or any(plain_heading(column) in top for column in id_columns)
        return not names_ids or set(COLUMNS) <= set(top)
    if grid.starts_with_header:
        return False
    further = (row for row in grid.rows if filled(row[1]) > 1)
    rows = list(islice(further, SAMPLE_ROWS))
    used = sorted({place for _, cells in rows for place, cell in enumerate(cells) if cell})
    widths = [filled(cells) for _, cells in rows]
    if not rows or len(used) < len(COLUMNS) or statistics.median_low(widths) > len(COLUMNS):
        return False
    line, first = rows[0]
    if filled(first) != len(COLUMNS):
        return filled(first) < len(COLUMNS) and not _names_columns(grid.rows[header_place(grid)][1])
    margin = next(place for place, cell in enumerate(first) if cell)
    triples = ((cells[margin:] + [""] * len(COLUMNS))[: len(COLUMNS)] for _, cells in chain(rows, further))
    first, *body = islice(triples, SAMPLE_ROWS)
    if any(plain_heading(column) in map(plain_heading, first) for column in id_columns):
        return False
    if first[1] in value_predicates and not _names_columns(first):
        return True
    predicate_recurs = any(cells[1] == first[1] and cells != first for cells in body)
    return predicate_recurs or _is_a_triple(f"{grid.source}, line {line}", first, [*body, *triples])


def _has_one_row_for_each_id(table: Table) -> bool:
    """A table of houses may well have the columns `id`, `property` and `value`, among others."""
    header, place = table.header or [], table.places[0]
    subjects = [cells[place] for _, cells in table.rows if place < len(cells)]
    return (
        filled(header) > len(COLUMNS)
        and plain_heading(header[place]) == "id"
        and len(set(subjects)) == len(subjects)
    )


def plainly_holds_records(grid: Grid, id_columns: Collection[str]) -> bool:
    """For a data frame of three columns, which holds triples otherwise."""
    (_, header), *rows = grid.rows
    if any(plain_heading(column) in map(plain_heading, header) for column in id_columns):
        return True
    subjects, predicates = ({cells[place] for _, cells in rows} for place in range(2))
    repeats_both = len(subjects) < len(rows) and len(predicates) <= len(rows) / 2
    return _names_columns(header) and not repeats_both


def header_place(grid: Grid) -> int:
    """The first row that is as full as the usual one. Titles above it are less so."""
    if grid.starts_with_header:
        return 0
    usual = statistics.median_low([filled(cells) for _, cells in grid.rows[:SAMPLE_ROWS]])
    least = min(2, max(filled(cells) for _, cells in grid.rows[-SAMPLE_ROWS:]))
    for place, (_, cells) in enumerate(grid.rows):
        # A column of row numbers often has no heading, and now and then another has none.
        if filled(cells) >= max(least, usual - (not cells[0])) or _is_gapped_header(cells, usual):
            return place
    return 0


def _is_gapped_header(cells: Sequence[str], usual: int) -> bool:
    is_label = any(cell.endswith(":") or _DATA.fullmatch(cell) for cell in cells)
    return filled(cells) > max(1, usual / 2) and has_heading_word(cells) and not is_label


def with_subheadings(header: list[str], below: list[str]) -> list[str] | None:
    """Both rows as one header, if the lower one only divides headings that span several columns."""
    if len(below) != len(header) or any(map(_DATA.fullmatch, below)) or all(below) or not any(below):
        return None
    spans = [not heading or header[place + 1 : place + 2] == [""] for place, heading in enumerate(header)]
    if any(bool(cell) != is_spanned for cell, is_spanned in zip(below, spans, strict=True)):
        return None
    groups = [next(filter(None, header[place::-1]), "") for place in range(len(header))]
    return [".".join(filter(None, names)) for names in zip(groups, below, strict=True)]


def check_header(source: str, line: int, header: list[str], rows: list[Row]) -> None:
    """Refuse a first row that is a record, since its cells would be lost as headings."""
    recurs = any(a and a == b for _, cells in rows[:SAMPLE_ROWS] for a, b in zip(header, cells, strict=False))
    holds_data = any(map(_DATA.fullmatch, header)) and not has_heading_word(header)
    if holds_data or (recurs and not _names_columns(header)) or _names_a_person(header, rows):
        raise no_header(source, line)


def no_header(source: str, line: int) -> KgzooError:
    return KgzooError(
        f"{source}, line {line}: this row reads as data, not as a header. Add a header that names the "
        f"columns. If the table holds triples, name them {', '.join(COLUMNS)}."
    )


def _names_a_person(header: list[str], rows: list[Row]) -> bool:
    """Whether a heading is someone's name, as are the cells below it."""
    if has_heading_word(header) or any(map(role_in_heading, header)):
        return False
    columns = zip(header, *(cells for _, cells in rows[:FEW_ROWS]), strict=False)
    return any(
        heading.istitle() and is_person(heading) and 2 * sum(map(is_person, cells)) >= len(cells) > 0
        for heading, *cells in columns
    )


def has_heading_word(cells: Iterable[str]) -> bool:
    return any(_HEADING_WORD.fullmatch(word) for cell in cells for word in heading_words(cell)[-1:])


def _names_columns(cells: Sequence[str]) -> bool:
    """A triple's predicate may be such a word, and so may its object, but seldom its subject."""
    cells = [cell for cell in cells if cell]
    if any(map(_DATA.fullmatch, cells)):
        return False
    has_id = any(heading_words(cell)[-1:] == ["id"] for cell in cells[::2])
    return has_id or has_heading_word(cells[:1]) or all(has_heading_word([cell]) for cell in cells[1:])


def _is_a_triple(place: str, first: list[str], body: list[list[str]]) -> bool:
    """Whether the first of three-column rows is a triple, and not the header of records."""
    body = [cells for cells in body if cells != first]
    subjects, predicates, things = ({cells[column] for cells in body} for column in range(len(COLUMNS)))
    if first[1] in predicates or first[0] in subjects | things or first[2] in subjects | things - {""}:
        return True
    if _names_columns(first):
        return False
    if len(subjects) == len(body) > 1:
        heads_codes = not _DIGIT.search(first[0]) and all(map(_DIGIT.search, subjects))
        if heads_codes or (has_heading_word(first[:1]) and len(predicates) == len(body)):
            return False
    if not body or any(map(_DATA.fullmatch, first)):
        return True
    is_long, predicates_repeat = len(body) > FEW_ROWS, len(predicates) <= len(body) / 2
    if len(subjects) < len(body) and predicates_repeat:
        if is_long:
            logger.warning(
                "Warning: %s is read as a triple. If it is a header, call the columns %s.",
                place,
                ", ".join(COLUMNS),
            )
        return True
    if is_long and not predicates_repeat:
        return False
    if not is_long and all(map(_PREDICATE.fullmatch, predicates)):
        return True
    raise KgzooError(
        f"{place}: this table could hold triples or records. For triples, add the header "
        f"{', '.join(COLUMNS)}. For records, head a column with id, or name the column of ids with --id."
    )
