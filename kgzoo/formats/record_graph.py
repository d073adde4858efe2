"""One side's record tables, edge tables and the references among them, as statements."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from kgzoo.errors import KgzooError
from kgzoo.formats import triple_tables
from kgzoo.formats.cells import parts_of
from kgzoo.formats.draft import Draft, KeptTable, ReadOptions
from kgzoo.formats.edge_times import add_times, time_columns
from kgzoo.formats.records import Records
from kgzoo.formats.references import targets
from kgzoo.formats.tables import find_columns, plain_heading
from kgzoo.text.words import composed, heading_words

logger = logging.getLogger(__name__)

EDGE_ENDS = {
    "source": "source.*|(src|from|start|head)(id|node)?",
    "target": "target.*|(dst|to|end|tail)(id|node)?",
}
RELATION = triple_tables.COLUMNS["predicate"]


class RecordGraph:
    """Adds the tables to `draft`. An id is qualified by its table only where another table has it too."""

    def __init__(
        self, tables: Sequence[Records], options: ReadOptions, draft: Draft, has_edge_tables: bool
    ) -> None:
        self.draft, self.options = draft, options
        edge_ends = {table: ends for table in tables if has_edge_tables and (ends := self._edge_ends(table))}
        tables = [table for table in tables if table not in edge_ends]
        self.keys = {
            table: table.id_column(
                options.id, table.find(options.ignore), [t for t in tables if t is not table]
            )
            for table in tables
        }
        self.ids = {table: table.ids(key) for table, key in self.keys.items()}
        keyed = {table: list(map(composed, self.ids[table])) for table in tables if self.keys[table]}
        owners = Counter(chain.from_iterable(map(set, keyed.values())) if len(keyed) > 1 else ())
        self.clashing = {identifier for identifier, count in owners.items() if count > 1}
        self.entities = {
            table: dict(zip(ids, self._entities(table), strict=True)) for table, ids in keyed.items()
        }
        self.is_typed = len({table.kind for table in tables}) > 1
        for table in tables:
            self._add_table(table)
        for table, ends in edge_ends.items():
            self._add_edges(table, ends, self._edge_targets(table, ends))

    def _edge_ends(self, table: Records) -> list[str] | None:
        """A table of trips may also have a start and an end, but then it has more to say."""
        places = find_columns(table.header, EDGE_ENDS)
        if not places:
            return None
        ends = [table.header[place] for place in places]
        is_plain = plain_heading(ends[0]).startswith(("source", "startid")) or len(table.header) <= 3
        further = [heading for heading in table.header if heading not in ends]
        is_plain = is_plain or (_only_describe_edges(table, further) and not _time_headings(table, ends))
        return ends if is_plain else None

    def _entities(self, table: Records) -> list[str]:
        ids = self.ids[table]
        if not self.keys[table]:
            return [f"{table.name}:{id}" for id in ids] if len(self.keys) > 1 else ids
        if not self.clashing:
            return ids
        return [f"{table.name}:{id}" if composed(id) in self.clashing else id for id in ids]

    def _add_table(self, table: Records) -> None:
        key, ignored = self.keys[table], [*table.find(self.options.ignore), *table.indexes]
        headings = [heading for heading in table.header if heading != key and heading not in ignored]
        references, columns = {}, table.columns(headings)
        for heading in list(headings):
            found = targets(table, heading, columns[heading], self.entities)
            if table in found and table.column(heading) == self.ids[table]:
                found.remove(table)
            if len(found) == 1:
                references[heading] = found[0]
            elif found:
                headings.remove(heading)
                logger.warning(
                    "Warning: %s", _which_table(table, heading, found) + " Until then it is left out."
                )
        plain = [heading for heading in headings if heading not in references]
        # A row with an id of its own and a date, such as an order, is a thing to be matched.
        if len(references) == 2 and _only_describe_edges(table, plain, may_be_times=not key):
            return self._add_edges(table, list(references), [[other] for other in references.values()])

        entities = self._entities(table)
        prefix = f"{table.kind}." if self.is_typed else ""
        if self.is_typed and not table.types_column:
            self.draft.types += [(entity, table.kind) for entity in entities]
        evidence_columns = [heading for heading in plain if heading != table.types_column]
        self.draft.add_cells(entities, {prefix + heading: columns[heading] for heading in evidence_columns})
        self.draft.columns |= {prefix + heading: heading for heading in evidence_columns}
        types = [
            heading
            for heading in plain
            if heading == table.types_column or triple_tables.TYPE.fullmatch(heading)
        ]
        for heading in [*references, *types]:
            cells = zip(entities, table.column(heading), strict=True)
            stated = [(entity, part) for entity, cell in cells for part in parts_of(cell)]
            if heading in references:
                known = self.entities[references[heading]]
                found_ends = ((entity, known.get(composed(part))) for entity, part in stated)
                self.draft.edges += [
                    (entity, prefix + heading, other) for entity, other in found_ends if other
                ]
            else:
                self.draft.types += stated
        self.draft.tables.append(KeptTable(table, key, entities))

        guesses = [f"ids in {key!r}" if key else "numbered by row, since no column is plainly an id"]
        guesses += [f"{heading!r} refers to {other.name}" for heading, other in references.items()]
        self.draft.notes.append(f"{table.source}: {len(set(entities)):,} records, {'; '.join(guesses)}.")

    def _edge_targets(self, table: Records, ends: Sequence[str]) -> list[list[Records]]:
        """The tables of each end: the one that holds it or, if it is spread over several, all."""
        named = [
            other for word in heading_words(table.name) for other in self.entities if other.is_named_in(word)
        ]
        chosen, columns = [], table.columns(ends)
        for heading, hint in zip(ends, (named[:1], named[-1:]), strict=True):
            declared = [other for other in self.entities if other.kind == table.references.get(heading)]
            found = declared or targets(table, heading, columns[heading], self.entities, is_edge_end=True)
            if len(found) > 1 and len(named) == len(ends) and hint[0] in found:
                found = hint
            chosen.append(found or list(self.entities))
        return chosen

    def _add_edges(self, table: Records, ends: Sequence[str], tables: Sequence[Sequence[Records]]) -> None:
        places = find_columns(table.header, {"type": RELATION})
        heads, tails = (self._end_entities(table, *end) for end in zip(ends, tables, strict=True))
        edges = [
            (head, (cells[places[0]] if places else "") or table.name, tail)
            for head, tail, (_, cells) in zip(heads, tails, table.rows, strict=True)
        ]
        self.draft.edges += [edge for edge in edges if edge[0] and edge[2]]
        self.draft.notes.append(f"{table.source}: {len(table.rows):,} edges from {ends[0]!r} to {ends[1]!r}.")
        further = {heading: table.column(heading) for heading in table.header if heading not in ends}
        add_times(self.draft, table.source, edges, further, self.options.ignore)

    def _end_entities(self, table: Records, heading: str, tables: Sequence[Records]) -> Iterator[str]:
        """An id that no table has is an entity of its own."""
        for (line, _), cell in zip(table.rows, table.column(heading), strict=True):
            having = [other for other in tables if composed(cell) in self.entities[other]]
            if len(having) > 1:
                raise KgzooError(_which_table(table, heading, having, f", line {line}"))
            yield self.entities[having[0]][composed(cell)] if having else cell


def _time_headings(table: Records, headings: Sequence[str]) -> list[str]:
    return [column.heading for column in time_columns({h: table.column(h) for h in headings}).values()]


def _only_describe_edges(table: Records, headings: Sequence[str], may_be_times: bool = True) -> bool:
    """Whether each of these columns holds a relation or a time."""
    others = [heading for heading in headings if not re.fullmatch(RELATION, plain_heading(heading))]
    return not others or (may_be_times and _time_headings(table, others) == others)


def _which_table(table: Records, heading: str, found: Sequence[Records], line: str = "") -> str:
    names = [other.name for other in found]
    return (
        f"{table.source}{line}: {heading!r} could refer to {' or '.join(names)}, which use the same ids. "
        f"Name the column after its table, as in {heading}_{names[0]}."
    )
