"""A source of incoming records, and the table of their matches."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from kgzoo.errors import unknown
from kgzoo.formats.cells import Several
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import GraphInput, read_side
from kgzoo.formats.link_files import ScoredLink
from kgzoo.formats.packed import checked_encoding
from kgzoo.formats.table_writer import Destination, write_table
from kgzoo.graph.graph import LEFT, literal_columns
from kgzoo.graph.literals import GIVEN_NAME
from kgzoo.linking.searcher import Match, Record


def read_records(
    source: GraphInput,
    id: Sequence[str],
    stored_id: Sequence[str],
    encoding: str | None,
    columns: Collection[str],
) -> dict[str, Record]:
    """By identifier.

    The store's `columns` hold values, so none is taken for the ids, however it is called.
    """
    options = ReadOptions(
        id=[*id, *stored_id], ignore=list(columns), encoding=encoding and checked_encoding(encoding)
    )
    reading = read_side(source, LEFT, options, "the records")
    for column in id:
        if column.casefold() not in map(str.casefold, reading.headings):
            raise unknown("column", column, reading.headings, limit=20)
    if reading.tables:
        return {
            entity: {
                heading: cell for heading, cell in zip(table.header, cells, strict=True) if heading != key
            }
            for table, key, entities in reading.tables
            for entity, (_, cells) in zip(entities, table.rows, strict=True)
        }
    graph, records = reading.graph, dict[str, Record]()
    for entity in sorted(graph.values):
        texts = defaultdict(list)
        for predicate, text in graph.values[entity]:
            texts[predicate if predicate in literal_columns(graph) else GIVEN_NAME].append(text)
        records[entity] = {predicate: Several(held) for predicate, held in texts.items()}
    return records


def write_matches(
    out: Destination, matches: Mapping[str, Sequence[Match]], only_matches: bool, with_clusters: bool
) -> None:
    header = [*ScoredLink._fields, "reason", *(("source", "cluster") if with_clusters else ())]
    rows = (
        (record, match.id, match.probability, match.reason, match.source, match.cluster)[: len(header)]
        for record, found in matches.items()
        for match in found
        if match.is_match or not only_matches
    )
    write_table(out, header, rows, identifiers=(0, 1))
