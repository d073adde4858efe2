"""Links in files: a table, SSSOM, owl:sameAs statements, or the Alignment API's XML."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kgzoo.errors import KgzooError
from kgzoo.formats import alignment_xml, grids, rdf, sssom, tables
from kgzoo.formats.grids import Grid
from kgzoo.formats.iris import DEFAULT_BASES, check_iris, from_iri, valid_iri
from kgzoo.formats.packed import decode, extension, unpack, write_text
from kgzoo.formats.review_sheet import Review
from kgzoo.formats.table_writer import REVIEW_COLUMNS, TABLE_FORMATS, Destination, write_table
from kgzoo.formats.tables import Table, find_column

LinkInput = str | os.PathLike[str] | Iterable[Sequence[Any]]
_END = r"(entity|id|iri|uri|graph|kg)?"
COLUMNS = {
    "left": rf"{_END}(left|source|src|subject|from){_END}|(entity|id|iri|uri|kg|graph|e)1",
    "right": rf"{_END}(right|target|tgt|dst|object|to){_END}|(entity|id|iri|uri|kg|graph|e)2",
}


class ScoredLink(NamedTuple):
    left: str
    right: str
    probability: float


@dataclass(frozen=True)
class Publishing:
    """What the formats that need IRIs are told: bases for plain identifiers, prefixes and a licence."""

    bases: tuple[str, str] = DEFAULT_BASES
    prefixes: Mapping[str, str] = field(default_factory=dict)
    license: str = sssom.NO_LICENSE

    def __post_init__(self) -> None:
        check_iris([*self.bases, *self.prefixes.values(), self.license])
        sssom.check_prefixes(self.prefixes)


def link_format(path: Destination) -> str:
    """`.sssom` or the extension. Call it early, so that a wrong name wastes no work."""
    if not isinstance(path, Path):
        return ".tsv"
    suffix = extension(path)
    if suffix == ".tsv" and ".sssom.tsv" in path.name.lower():
        return ".sssom"
    if suffix not in (*TABLE_FORMATS, ".nt", ".ttl", ".rdf", ".xml"):
        raise KgzooError(
            f"{path}: the extension chooses the format. Use .tsv, .csv, .xlsx, .parquet, .sssom.tsv, "
            ".nt (owl:sameAs) or .rdf (Alignment API)."
        )
    return suffix


def write_links(
    path: Destination, links: Sequence[ScoredLink], publishing: Publishing, one_to_one: bool
) -> None:
    kind, (left_base, right_base) = link_format(path), publishing.bases
    if kind in TABLE_FORMATS or not isinstance(path, Path):
        return write_table(path, ScoredLink._fields, links, identifiers=(0, 1))
    rows = [(valid_iri(a, left_base), valid_iri(b, right_base), p) for a, b, p in links]
    if kind == ".sssom":
        write_text(path, sssom.format_mappings(rows, publishing.prefixes, publishing.license))
    elif kind in (".nt", ".ttl"):
        write_text(path, "".join(f"<{a}> <{rdf.OWL}sameAs> <{b}> .\n" for a, b, _ in rows))
    else:
        write_text(path, alignment_xml.format_cells(rows, publishing.bases, one_to_one))


def read_links(source: LinkInput) -> list[ScoredLink]:
    """From a file in any format that is written here, or from pairs. A missing probability is 1."""
    return [link for link in read_statements(source) if link.probability]


def read_statements(source: LinkInput) -> list[ScoredLink]:
    """The links, and at probability 0 the pairs that are stated not to be the same."""
    if not isinstance(source, str | os.PathLike):
        rows: Any = source
        if hasattr(rows, "columns"):
            rows = zip(*(rows[column] for column in rows.columns), strict=True)
        return [_from_python(row) for row in rows]
    return parse_statements(Path(source), *unpack(Path(source)))


def parse_statements(path: Path, suffix: str, content: bytes) -> list[ScoredLink]:
    found: Iterable[tuple[str, str, str]]
    if suffix in (".rdf", ".xml") and alignment_xml.ALIGNMENT in decode(content, is_xml=True):
        found = alignment_xml.parse_cells(path, content)
    elif suffix in rdf.FORMATS:
        found = _rdf_links(rdf.parse_rdf(path, suffix, content))
    elif suffix in tables.EXTENSIONS and sssom.is_mappings(text := decode(content, path)):
        found = sssom.parse_mappings(path, text)
    elif suffix in grids.EXTENSIONS:
        filled_grids = [grid for grid in grids.read_grids(path, suffix, content, len(COLUMNS)) if grid.rows]
        if len(filled_grids) > 1:
            raise KgzooError(
                f"{path} holds {len(filled_grids)} tables. Give the links in a file of their own."
            )
        return [link for grid in filled_grids for link in _table_links(grid)]
    else:
        raise KgzooError(f"{path}: kgzoo cannot read links from a {suffix} file. Save them as .tsv or .csv.")
    return [ScoredLink(from_iri(a), from_iri(b), read_probability(p, f"{path}, at {a}")) for a, b, p in found]


def _rdf_links(statements: Iterable[rdf.Statement]) -> Iterator[tuple[str, str, str]]:
    for subject, predicate, thing in statements:
        if predicate.endswith(rdf.SAME):
            yield subject, str(thing), "1"
        elif predicate == f"{rdf.OWL}differentFrom":
            yield subject, str(thing), "0"


def _from_python(row: Sequence[Any]) -> ScoredLink:
    if isinstance(row, str) or not hasattr(row, "__len__") or len(row) not in (2, 3):
        raise KgzooError(f"A link is (left, right) or (left, right, probability), not {row!r:.80}.")
    return ScoredLink(
        str(row[0]), str(row[1]), read_probability(str(row[2]) if len(row) > 2 else "", repr(row))
    )


def read_probability(text: str, place: str) -> float:
    try:
        value = float(text.replace(",", ".").removesuffix("%") or 1) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise KgzooError(
            f"{place}: the probability {text!r} is not a number from 0 to 1. The columns are left, right "
            "and, if you like, probability; a header must use those names."
        )
    return value


def _table_links(grid: Grid) -> Iterator[ScoredLink]:
    if Table.with_header(grid.source, grid.rows, REVIEW_COLUMNS):
        answers = Review.of_rows(Path(grid.source), grid.rows).answers
        yield from (ScoredLink(left, right, float(same)) for (left, right), same in answers.items())
        return
    table = Table.with_header(grid.source, grid.rows, COLUMNS)
    table = table or Table.of_rows(
        grid.source, grid.rows[1:] if grid.starts_with_header else grid.rows, COLUMNS
    )
    place: int | None = table.places[-1] + 1
    if table.header:
        place = find_column(table.header, "probability|prob|p|confidence|score|measure")
    for line, cells in table.rows:
        left, right = table.pick(line, cells, spare=1)
        if not (left and right):
            raise table.error(line, "one end of the link is empty. Fill it in, or remove the row.")
        text = cells[place] if place is not None and place < len(cells) else ""
        yield ScoredLink(left, right, read_probability(text, f"{table.source}, line {line}"))
