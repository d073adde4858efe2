"""One state of a store, ready to match records: from their cells to candidates, probabilities and reasons."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.graph.descriptions import role_of
from kgzoo.graph.fields import read_field
from kgzoo.graph.graph import Graph, literal_columns
from kgzoo.graph.literals import GIVEN_NAME
from kgzoo.graph.subfields import one_value_each
from kgzoo.linking.fitted import read_indexes, read_matcher, searched_sources
from kgzoo.linking.layouts import Layout, StoredColumns
from kgzoo.linking.verdicts import MIN_PROBABILITY
from kgzoo.matching import rehearsal
from kgzoo.matching.candidates import KEPT
from kgzoo.matching.comparisons.topics import Topic
from kgzoo.matching.incoming import Scored, measure_within, refitted, score_across, score_within
from kgzoo.matching.index import nearest_to_each
from kgzoo.matching.measures import Measures
from kgzoo.matching.rehearsal import Values
from kgzoo.review.verdict import factors_of, sentence_of
from kgzoo.store.evidence import OVERLAP, StoredFeature
from kgzoo.store.store import CLUSTERS, Entity, Store, four_decimals
from kgzoo.text.roles import BIRTH_DATE
from kgzoo.text.typed_values import values_agree

Record = Mapping[str, str]
"""Cells by heading."""
FEW_DUPLICATES = 0.1
"""With a lower share of repeated records, a store's matcher expects no match, whatever the record."""

_Candidates = dict[str, list[tuple[int, Entity]]]
"""By source, each candidate with the place of its record."""


class Match(NamedTuple):
    """A stored record that may be the same thing as an incoming one.

    `is_match` says that the probability reaches the store's threshold, and `reason` what spoke for and
    against. `source` is `right` in a store of links, where `cluster` is None.
    """

    id: str
    probability: float
    is_match: bool
    reason: str
    label: str
    source: str
    cluster: int | None


class Searcher:
    def __init__(self, store: Store, stamp: object) -> None:
        self.stamp, self.columns = stamp, StoredColumns(store)
        self.matcher, self.indexes = read_matcher(store), read_indexes(store)
        if not self.matcher.frequencies.facts.get("coverage") or "fields" not in self.matcher.statistics:
            raise KgzooError(
                "This store's sources share no text, so a record's values cannot be matched in it."
            )
        self.sources = searched_sources(store.kind, store.sources)
        self.fitted_on, self.rules = store.fact("fitted_on"), store.fact("rules")
        self.is_clean, self.has_clusters = store.fact("settings")["clean"], store.kind == CLUSTERS
        if self.fitted_on["as_one"]:
            entities, clusters = store.rows("SELECT count(*), count(DISTINCT cluster) FROM members")[0]
            if entities - clusters < FEW_DUPLICATES * entities:
                self._rehearse(store, entities)

    def match(self, store: Store, records: Sequence[Record], top_k: int) -> list[list[Match]]:
        by_headings = defaultdict(list)
        for place, record in enumerate(records):
            by_headings[tuple(record)].append(place)
        matches: list[list[Match]] = [[] for _ in records]
        for headings, places in by_headings.items():
            layout = self.columns.layout(headings)
            values = [layout.values_in(records[place]) for place in places]
            for owner, entity, probability, reason in self._scored(store, layout, values, top_k):
                placed = store.placed(entity) if self.has_clusters else None
                is_match = probability >= store.fact("threshold")
                found = entity.identifier, probability, is_match, reason, entity.label, entity.side
                matches[places[owner]].append(Match(*found, placed.cluster if placed else None))
        return [
            sorted(found, key=lambda match: (-match.probability, match.source, match.id))[:top_k]
            for found in matches
        ]

    def _scored(
        self, store: Store, layout: Layout, records: Sequence[Values], top_k: int
    ) -> Iterator[tuple[int, Entity, float, str]]:
        """A record's place, a candidate, their probability and the reason."""
        kept, graph = max(KEPT[0], top_k), layout.reading.graph(records)
        candidates = self._candidates(store, graph, kept)
        if self.fitted_on["in_latin"] and not all(text.isascii() for values in records for _, text in values):
            graph = layout.reading.graph(records, in_latin=True)
        if self.fitted_on["as_one"] and candidates:
            scored = score_within(self.matcher, *self._measured_within(layout, graph, candidates, kept))
            yield from _explained(list(chain(*candidates.values())), scored)
            return
        for source, found in candidates.items():
            owners, side = np.array([owner for owner, _ in found]), self.fitted_on["sources"].index(source)
            yield from _explained(
                found,
                score_across(self.matcher, graph, self._graph(layout, source, found), owners, side, kept),
            )

    def _candidates(self, store: Store, records: Graph, kept: int) -> _Candidates:
        nearest = nearest_to_each(records, self.indexes, 2 * kept)
        entities, allows = store.wanted(set(chain(*nearest))), self._rules_for(records)
        candidates: _Candidates = {}
        for owner, numbers in enumerate(nearest):
            for entity in filter(None, map(entities.get, numbers)):
                if entity.side in self.sources and allows(owner, entity):
                    candidates.setdefault(entity.side, []).append((owner, entity))
        return dict(sorted(candidates.items()))

    def _graph(self, layout: Layout, source: str, found: Sequence[tuple[int, Entity]]) -> Graph:
        records = [values_of(entity, layout.left_out[source]) for _, entity in found]
        return self.columns.readings[source].graph(records, self.fitted_on["in_latin"])

    def _measured_within(
        self, layout: Layout, records: Graph, candidates: _Candidates, kept: int
    ) -> tuple[np.ndarray, Measures]:
        graphs = [records, *(self._graph(layout, *found) for found in candidates.items())]
        places = list(map(self.fitted_on["sources"].index, [layout.source, *candidates]))
        owners = np.array([owner for owner, _ in chain(*candidates.values())])
        return measure_within(self.matcher, graphs, places, owners, self.is_clean, kept)

    def _rehearse(self, store: Store, count: int) -> None:
        """Fit the matcher on retyped copies of some stored records. Every second one lacks its original."""
        originals = store.sample(rehearsal.RECORDS)
        predicates = tuple(dict.fromkeys(p for entity in originals for p, _ in values_of(entity)))
        layout = self.columns.layout(predicates)
        roles, styles = layout.reading.name_roles, layout.reading.styles
        lasting = {
            p
            for p in predicates
            if role_of(p, roles) != "value" or (p in styles and styles[p].role == BIRTH_DATE)
        }
        copies = rehearsal.retyped(list(map(values_of, originals)), lasting)
        graph, candidates = layout.reading.graph(copies, self.fitted_on["in_latin"]), _Candidates()
        for source, found in self._candidates(store, graph, KEPT[0]).items():
            if kept := [
                (n, entity) for n, entity in found if n % 2 == 0 or entity.number != originals[n].number
            ]:
                candidates[source] = kept
        if candidates:
            _, measures = self._measured_within(layout, graph, candidates, KEPT[0])
            self.matcher = refitted(self.matcher, measures, (len(copies), count))

    def _rules_for(self, records: Graph) -> Callable[[int, Entity], bool]:
        """Whether a record and a candidate agree in all that must agree."""
        held: dict[str, dict[int, list[str]]] = {rule: defaultdict(list) for rule in self.rules}
        for rule, by_owner in held.items():
            for name in self.columns.under_rule(rule) & literal_columns(records).keys():
                column, style = literal_columns(records)[name], records.styles.get(name)
                field = read_field(
                    name, one_value_each(column, style), style, len(records), fillers=frozenset()
                )
                for owner, value in zip(field.owners.tolist(), field.values.tolist(), strict=True):
                    by_owner[owner].append(field.spellings[value])
        return lambda owner, entity: all(
            values_agree(held[rule][owner], entity.record["rules"][rule], loosely)
            for rule, loosely in self.rules.items()
        )


def values_of(entity: Entity, left_out: Collection[str] = ()) -> Values:
    """Without values, it is known by the name that its identifier gives."""
    if not entity.values:
        return [(GIVEN_NAME, name) for name in entity.names]
    return [(predicate, text) for predicate, text in entity.values if predicate not in left_out]


def _explained(
    found: Sequence[tuple[int, Entity]], scored: Scored
) -> Iterator[tuple[int, Entity, float, str]]:
    likely = np.flatnonzero(scored.probabilities >= MIN_PROBABILITY)
    if not len(likely):
        return
    by_topic: dict[Topic, np.ndarray] = {OVERLAP.topic: scored.scores.overlaps}
    for feature, log_odds in scored.scores.log_odds.items():
        topic = feature.topic or StoredFeature.of(feature, 1).topic
        by_topic[topic] = by_topic[topic] + log_odds if topic in by_topic else log_odds
    points = np.array(list(by_topic.values()))[:, likely].T.tolist()
    for position, probability, row in zip(
        scored.positions[likely], scored.probabilities[likely].tolist(), points, strict=True
    ):
        reason = sentence_of(factors_of(dict(zip(by_topic, row, strict=True)), probability))
        yield found[position][0], found[position][1], four_decimals(probability), reason
