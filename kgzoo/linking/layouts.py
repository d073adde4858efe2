"""Which of a store's columns an incoming record's headings stand for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kgzoo.errors import KgzooError, listed
from kgzoo.formats.cells import parts_of
from kgzoo.formats.tables import plain_heading
from kgzoo.graph.descriptions import role_of
from kgzoo.graph.literals import GIVEN_NAME, PATH_JOINT
from kgzoo.linking.fitted import SourceReading
from kgzoo.matching.rehearsal import Values
from kgzoo.store.store import Store
from kgzoo.text import roles
from kgzoo.text.identifiers import last_part

_VAGUE_ROLES = (
    "",
    roles.CODE,
    roles.NUMBER,
    roles.CATEGORY,
    roles.PROSE,
    roles.PLACE,
    roles.DATE,
    roles.NAME,
)
"""Two columns with one of these may well hold different things."""
LAYOUTS_KEPT = 256


@dataclass(frozen=True, eq=False)
class Layout:
    """How records with certain headings are read.

    Attributes:
        predicates: by heading. One that the store does not know has none.
        unknown: the headings that the store does not know, less ids and the columns that it ignores.
        source: the one whose columns they are most like.
        left_out: by source, the columns that such a record says nothing about. They count for nothing.
    """

    predicates: Mapping[str, str]
    unknown: list[str]
    source: str
    reading: SourceReading
    left_out: Mapping[str, Collection[str]]

    def values_in(self, record: Mapping[str, str]) -> Values:
        return [
            (predicate, part)
            for heading, predicate in self.predicates.items()
            for part in parts_of(record[heading])
        ]


class StoredColumns:
    """`titles` are by source and predicate, for those that hold values."""

    def __init__(self, store: Store) -> None:
        self.readings = {source: SourceReading.stored(store, source) for source in store.sources}
        query = (
            "SELECT identifier, title FROM predicates WHERE side = ? "
            "AND number NOT IN (SELECT predicate FROM edges) ORDER BY number"
        )
        self.titles: dict[str, dict[str, str]] = {
            source: dict(store.rows(query, source)) for source in store.sources
        }
        self.ignored = set(
            map(plain_heading, ["id", *store.fact("settings")["id"], *store.fact("settings")["ignore"]])
        )
        self.counterparts: dict[str, set[str]] = {}
        for fields in store.fact("fields"):
            ends = {self._column_of(field) for field in fields[:2]}
            for end in ends:
                self.counterparts.setdefault(end, set()).update(ends)
        self.layout = lru_cache(LAYOUTS_KEPT)(self._layout)

    def under_rule(self, rule: str) -> set[str]:
        """The predicates that a rule of `--must-agree` is about."""
        found = filter(
            None,
            (self._by_spelling(name, source) for name in {rule, *rule.split("=")} for source in self.titles),
        )
        return {other for predicate in found for other in self.counterparts.get(predicate, [predicate])}

    def _layout(self, headings: tuple[str, ...]) -> Layout:
        spelt = {
            source: [self._by_spelling(heading, source) for heading in headings] for source in self.titles
        }
        home = max(spelt, key=lambda source: sum(map(bool, spelt[source])))
        sources, predicates = [home, *(source for source in spelt if source != home)], {}
        for place, heading in enumerate(headings):
            if predicate := next(filter(None, (spelt[source][place] for source in sources)), None):
                predicates[heading] = predicate
        for heading in headings:
            if heading not in predicates and plain_heading(heading) not in self.ignored:
                free = (self._by_role(heading, source, predicates.values()) for source in sources)
                if predicate := next(filter(None, free), None):
                    predicates[heading] = predicate
        if not predicates:
            known = list(dict.fromkeys(title for titles in self.titles.values() for title in titles))
            raise KgzooError(
                f"The store has none of the columns {listed(headings) or '(none)'}. "
                f"Use some of its own: {listed(known, 30)}."
            )
        stated = set(predicates.values())
        reading = self._reading(sources, stated)
        left_out = {source: self._left_out(source, stated, reading, home) for source in sources}
        unknown = [h for h in headings if h not in predicates and plain_heading(h) not in self.ignored]
        return Layout(predicates, unknown, home, reading, left_out)

    def _by_spelling(self, heading: str, source: str) -> str | None:
        titles, plain = self.titles[source], plain_heading(heading)
        if heading in titles:
            return heading
        return next(
            (
                p
                for p, title in titles.items()
                if plain and plain in map(plain_heading, (p, last_part(p), title))
            ),
            None,
        )

    def _by_role(self, heading: str, source: str, taken: Collection[str]) -> str | None:
        """`surname` stands for `last_name`, and `name` for whatever names the source's records."""
        reading, role = self.readings[source], roles.role_in_heading(heading)
        naming = [p for p in self.titles[source] if role_of(p, reading.name_roles) != "value"]
        if heading == GIVEN_NAME or plain_heading(heading) in ("name", "fullname", "label", "title"):
            is_single = len(naming) == 1 and naming[0] not in taken
            return naming[0] if is_single else GIVEN_NAME if naming or heading == GIVEN_NAME else None
        fitting = [
            p for p, style in reading.styles.items() if style.role == role and role not in _VAGUE_ROLES
        ]
        return fitting[0] if len(fitting) == 1 and fitting[0] not in taken else None

    def _reading(self, sources: Sequence[str], stated: Collection[str]) -> SourceReading:
        """That of the first source, with the columns that it lacks as another has them."""
        own, others = self.readings[sources[0]], [self.readings[source] for source in sources[:0:-1]]
        return SourceReading(
            {p: role for reading in [*others, own] for p, role in reading.name_roles.items()},
            {p: style for other in others for p, style in other.styles.items() if p in stated}
            | dict(own.styles),
            {p: field for reading in [*others, own] for p, field in reading.fields.items()},
        )

    def _left_out(self, source: str, stated: set[str], ours: SourceReading, home: str) -> set[str]:
        if stated >= self.titles[home].keys():
            return set()
        theirs, kinds = self.readings[source], {role_of(p, ours.name_roles) for p in stated}
        kept = stated | {other for predicate in stated for other in self.counterparts.get(predicate, ())}
        kept |= {part for p in kept if p in theirs.styles for part in theirs.styles[p].date_parts}
        for predicate in self.titles[source]:
            kind = role_of(predicate, theirs.name_roles)
            has_own_counterpart = kind == "part" and "name" not in kinds and predicate in self.counterparts
            if kind != "value" and kinds != {"value"} and not has_own_counterpart:
                kept.add(predicate)
        return self.titles[source].keys() - kept

    def _column_of(self, field: str) -> str:
        """A house number is a field of its own, and part of the column of addresses."""
        is_column = any(field in titles for titles in self.titles.values())
        return field if is_column else field.rpartition(PATH_JOINT)[0] or field
