"""The resolver of clusters, in one source or in many."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Key, Statement
from kgzoo.graph.fields import keep_fields
from kgzoo.graph.graph import Graph, described, reordered
from kgzoo.graph.languages import all_in_one_script, are_compared_in_latin, scripts_differ
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import fields_with_repeats
from kgzoo.linking.affected import NEW_EVIDENCE, Affected, is_small_change
from kgzoo.linking.arrivals import one_to_one
from kgzoo.linking.decisions import SHOWN, Decisions
from kgzoo.linking.links import link_task
from kgzoo.linking.resolver import Difference, Resolver
from kgzoo.linking.solver import ENCODER_ADVICE, solve
from kgzoo.linking.sources import Sources
from kgzoo.linking.subjects import TwoReadings, about
from kgzoo.matching.clustering import ClusterSearch
from kgzoo.matching.comparisons.base import Statistics, Values, no_pairs
from kgzoo.matching.comparisons.registry import Evidence, meanings_of
from kgzoo.matching.consensus import SURE
from kgzoo.matching.corrections import corrected_on_pairs
from kgzoo.matching.linkage import Limits, Linkage
from kgzoo.matching.matcher import Matcher, NotFitted
from kgzoo.matching.measures import Measures
from kgzoo.matching.members import by_first_member, equal_records
from kgzoo.matching.partition import Partition
from kgzoo.store import evidence
from kgzoo.store.evidence import OVERLAP, StoredFeature
from kgzoo.store.store import CLUSTERS, Store

logger = logging.getLogger(__name__)

CLEAN_ADVICE = " Two sources with --clean are also compared by sound and by learned translations."


class _Weighed(NamedTuple):
    """[2, P] pairs, with their [P] probabilities, and the log-odds of each feature and of the overlap."""

    pairs: np.ndarray
    probabilities: np.ndarray
    log_odds: Values
    overlaps: np.ndarray
    readings: TwoReadings | None = None

    def among(self, marks: np.ndarray) -> "_Weighed":
        log_odds = {feature: values[marks] for feature, values in self.log_odds.items()}
        return _Weighed(self.pairs[:, marks], self.probabilities[marks], log_odds, self.overlaps[marks])


class Clusters(Resolver):
    """After `solve`, `ids` and `probabilities` have each of the [N] entities' cluster and its probability.

    `conflicts` are the decisions that were set aside.
    """

    kind = CLUSTERS

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._earlier_ids = [0] * len(sources.keys)
        self._linkage: Linkage
        self.ids: np.ndarray
        self.probabilities: np.ndarray
        self._last_id, self._equal = 0, no_pairs()
        self._affected: Affected | None = None
        self._outdated: np.ndarray | None = None

    def recall(self, store: Store, difference: Difference) -> None:
        self._last_id = store.fact("last_cluster") or 0
        self._read_members(store)
        if store.fact("threshold") == self.options.threshold:
            self.is_anew, self.facts = not difference.is_none, {"fields": store.fact("fields")}
            if difference.is_none:
                return
            if not store.fact("has_two_readings") and is_small_change(store, self.sources, difference):
                self._affected = Affected.read(store, self.sources, difference)
        self._earlier_ids = list(map(self._ids_by_content(store).get, self.sources.keys, self.ids.tolist()))

    def _ids_by_content(self, store: Store) -> dict[Key, int]:
        """The stored cluster, or 0, of each record that is numbered by its row, since rows move."""
        contents = {
            (name, entity): (name, self.sources.records[name].get(entity))
            for name, reading in self.sources.readings.items()
            for table in reading.tables
            if not table.key
            for entity in table.entities
        }
        if not contents:
            return {}
        rows = store.rows("SELECT side, record, cluster FROM members JOIN entities ON number = entity")
        stored = {(side, record): cluster for side, record, cluster in rows}
        return {key: stored.get(content, 0) for key, content in contents.items()}

    def solve(self, decisions: Decisions) -> None:
        self.settle(statements := [*decisions.answers, *decisions.seeds, *decisions.same_as])
        if self._affected:
            try:
                return self._update(self._affected, statements)
            except NotFitted:
                logger.info(NEW_EVIDENCE)
                self._affected, self._outdated, self.is_anew = None, None, True
        if self.is_anew:
            self._weighed = self._align() if self._is_alignment else self._cluster(bool(statements))
            self._partition()

    @property
    def _is_alignment(self) -> bool:
        """Without text, nothing would tell the duplicates within a source."""
        graphs = self.sources.graphs.values()
        return len(graphs) == 2 and (self.options.clean or not any(described(g).values for g in graphs))

    def _update(self, affected: Affected, statements: Sequence[Statement]) -> None:
        """Cluster what the change bears on with the store's matcher. All other clusters stay as they are."""
        part, inside, conflicts = Clusters(affected.part()), affected.inside, set(self.conflicts)
        part.settle([statement for statement in statements if statement not in conflicts])
        part._weighed = part._align(affected.matcher) if part._is_alignment else part._score(affected.matcher)
        labels, probabilities = part._members()
        weighed = part._weighed._replace(pairs=inside[part._weighed.pairs])
        first_members = inside[by_first_member(labels)]
        is_renewed = affected.renewed(
            np.c_[weighed.pairs, np.array([inside, first_members])],
            np.r_[weighed.probabilities, np.ones(len(inside))],
        )
        self._weighed = weighed.among(is_renewed[weighed.pairs].any(0))
        self.is_anew, self._outdated = False, affected.last.stored_pairs[:, affected.outdated(is_renewed)]
        # A negative label is none of the ids that stay.
        self.ids[is_renewed] = -1 - first_members[is_renewed[inside]]
        self.probabilities[is_renewed] = probabilities[is_renewed[inside]]
        self.ids = self._ids(self.ids)

    def _score(self, matcher: Matcher) -> _Weighed:
        measures = self.measure(self.sources.graphs, matcher)[0]
        scores = matcher.score(measures)
        probabilities = scores.probabilities * self._allowed(measures.pairs)
        return _Weighed(measures.pairs, probabilities, scores.log_odds, scores.overlaps)

    def take_later_answers(self, store: Store) -> None:
        if self._affected:
            self._affected = Affected.read(store, self.sources, Difference(None, {}, 0))
            self._last_id = store.fact("last_cluster")
            self.solve(Decisions.stored(store))
            return self.write(store, self._stored_numbers)
        if not self.is_anew:
            return self._read_members(store)
        self.settle(list(chain(*Decisions.stored(store))))
        self._join_equal_records()
        self._last_id = store.fact("last_cluster")
        self._partition()
        self.write(store, self._stored_numbers)

    def _read_members(self, store: Store) -> None:
        """A new record is in cluster 0."""
        query = "SELECT side, identifier, cluster, probability FROM members JOIN entities ON number = entity"
        by_key = {row[:2]: row[2:] for row in store.rows(query)}
        self.ids, self.probabilities = map(
            np.array, zip(*(by_key.get(key, (0, 0.0)) for key in self.sources.keys), strict=True)
        )

    def _join_equal_records(self) -> None:
        for first, second in self._equal[:, self._allowed(self._equal)].T.tolist():
            self._linkage.take(first, second, is_same=True)
        self.together = self._linkage.labels

    def _partition(self) -> None:
        labels, self.probabilities = self._members()
        self.ids = self._ids(labels)

    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        """The [N] labels of the clusters, and the members' probabilities."""
        weighed = self._weighed
        partition = Partition.of(*weighed[:2], self.together, self.limits, self.options.threshold)
        probabilities = partition.probabilities
        if readings := weighed.readings:
            is_in_doubt = np.isin(np.arange(len(probabilities)), weighed.pairs[:, readings.is_disputed])
            most = max(round(readings.doubt, 3), round(1 - readings.doubt, 3), self.options.threshold)
            probabilities = np.where(is_in_doubt, probabilities.clip(max=most), probabilities)
        is_given = np.isinf(partition.doubts) & (np.bincount(self.given)[self.given] > 1)
        return partition.labels, np.where(is_given, 1, probabilities)

    def settle(self, statements: Sequence[Statement]) -> None:
        """Make the statements hold, an earlier one first. Known members get one `given` label."""
        sources, origins = self.sources, self.sources.numbering.origins
        bridged = _bridged(statements, lambda key: sources.number(key) is not None)
        present = [statement for statement in bridged if None not in map(sources.number, statement[:2])]
        ends = np.array([list(map(sources.number, statement[:2])) for statement in present], int).reshape(
            -1, 2
        )
        is_same = np.array([statement.is_same for statement in present], bool)
        linkage = Linkage(
            np.arange(len(origins)), Limits(origins, self.options.clean, ends[:0], sources.rules)
        )
        holds = np.array(list(map(linkage.take, *ends.T.tolist(), is_same)), bool)
        # An IRI that several sources only use is one thing.
        terms, first = sources.terms, dict[str, int]()
        for entity in np.flatnonzero(terms.is_standard | terms.is_foreign | terms.is_borrowed).tolist():
            linkage.take(first.setdefault(terms.entities[entity], entity), entity, is_same=True)
        self.conflicts = [statement for statement, is_kept in zip(present, holds, strict=True) if not is_kept]
        if self.conflicts:
            logger.warning(
                "Warning: %s seeds or answers conflict with another, with --clean or with --must-agree, and "
                "are set aside, such as %s.",
                f"{len(self.conflicts):,}",
                ", ".join(map(str, self.conflicts[:SHOWN])),
            )
        self.given = self.together = linkage.labels.copy()
        self._linkage, self._decided = linkage, (np.sort(ends[holds]).T, is_same[holds])
        self.limits = Limits(origins, self.options.clean, ends[holds & ~is_same], sources.rules)

    def measure(
        self, by_name: Mapping[str, Graph], matcher: Matcher | None = None
    ) -> tuple[Measures, dict[str, Statistics], ClusterSearch]:
        """Find the candidates and compare them. Equal records then have one label in `together`.

        The graphs may be a part of those that a `matcher` was fitted on.
        """
        as_written, numbering = list(by_name.values()), self.sources.numbering
        graphs = all_in_one_script(as_written)
        for graph in () if self.options.clean or matcher else graphs:
            keep_fields(graph, fields_with_repeats(graph))
        meanings = (
            meanings_of(numbering.unite(as_written), self.options.encoder) if self.options.encoder else None
        )
        union = numbering.unite(graphs)
        union = replace(union, whole=matcher.frequencies) if matcher else union
        evidence = Evidence(union, with_text=True, meanings=meanings)
        self._equal = equal_records(union)
        self._join_equal_records()
        search = ClusterSearch(evidence, self.together, self.limits, self._allowed)
        candidates = search.candidates(self._decided[0])
        return *Measures.of(candidates, evidence, matcher.statistics if matcher else None), search

    def write(self, store: Store, numbers: np.ndarray) -> None:
        if not (self.is_anew or self._affected):
            return
        self._stored_numbers = numbers
        store.rows("DELETE FROM members")
        columns = (column.tolist() for column in (numbers, self.ids, self.probabilities))
        store.for_each("INSERT INTO members VALUES (?, ?, ?)", sorted(zip(*columns, strict=True)))
        store.state(last_cluster=max(store.fact("last_cluster") or 0, int(self.ids.max())), relations=[])
        pairs, probabilities, log_odds, overlaps, _ = self._weighed
        points = {StoredFeature.of(feature, 1): values for feature, values in log_odds.items()}
        points[OVERLAP], nothing = overlaps, np.zeros(pairs.shape[1], int)
        new = evidence.Candidates(
            np.sort(numbers[pairs], axis=0),
            probabilities,
            is_chosen=nothing,
            questions=nothing - 1,
            points=points,
        )
        evidence.write_candidates(store, new, self._outdated)

    def _cluster(self, has_decisions: bool) -> _Weighed:
        if self.options.model:
            raise KgzooError(
                "A model links two sources without duplicates. Add --clean, or leave --model out."
            )
        neighbours = (GraphPair("", *two) for two in pairwise(self.sources.graphs.values()))
        if not self.options.encoder and any(map(scripts_differ, neighbours)):
            logger.info("The sources seem to be in different languages. %s%s", ENCODER_ADVICE, CLEAN_ADVICE)
        logger.info("Comparing %s entities.", f"{len(self.given):,}")
        graphs, numbering = self.sources.graphs, self.sources.numbering
        measures, statistics, search = self.measure(graphs)
        if not (search.evidence.coverage or has_decisions):
            raise KgzooError(
                "There is nothing to go by: no seeds, and no names or values. Give known pairs with --seeds, "
                "add labels, or say with --values which predicates hold values."
            )
        known = self._known(measures.pairs)
        matcher, scores = Matcher.fit(measures, statistics, known)
        if search.evidence.graph.has_edges:
            # The matcher finds more duplicates than the signals did, which are evidence for neighbours.
            pairs = measures.pairs
            sure = Partition.of(
                pairs, scores.probabilities * self._allowed(pairs), self.together, self.limits, SURE
            )
            measures, statistics = Measures.of(
                search.given_groups(pairs, sure.labels, pairs), search.evidence
            )
            matcher, scores = Matcher.fit(measures, statistics, known)
        readings = None
        if not (search.evidence.has_subject or self.options.clean):
            readings = TwoReadings.of(graphs, numbering, measures, scores.probabilities, known)
        if readings:
            readings.report()
        if readings and readings.is_answered_so:
            self.graphs = about(graphs, readings.column)
            measures, statistics, search = self.measure(self.graphs)
            known, readings = self._known(measures.pairs), None
            matcher, scores = Matcher.fit(measures, statistics, known)
        scores = replace(scores, scales=self.options.learned.scales, extras=self.options.learned.extras)
        if not np.isnan(known).all():
            scores = corrected_on_pairs(scores, known)
        matcher = replace(matcher, scales=scores.scales, extras=scores.extras)
        has_two_readings = bool(readings) or self.graphs is not self.sources.graphs
        self.facts = {"fields": search.evidence.compared_fields(), "has_two_readings": has_two_readings}
        matcher = replace(matcher, frequencies=search.evidence.frequencies())
        self.keep(matcher, self._in_order(), as_one=True, in_latin=are_compared_in_latin(graphs.values()))
        probabilities = scores.probabilities * self._allowed(measures.pairs)
        return _Weighed(measures.pairs, probabilities, scores.log_odds, scores.overlaps, readings)

    def _in_order(self) -> list[str]:
        return [list(self.sources.graphs)[place] for place in self.sources.numbering.order]

    def _known(self, pairs: np.ndarray) -> np.ndarray:
        """[P] 1 for the pairs that were said to be the same, 0 for those said to differ, and else NaN."""
        (decided, is_same), key = self._decided, [len(self.given), 1]
        is_among = [np.isin(key @ pairs, key @ decided[:, marks]) for marks in (is_same, ~is_same)]
        return np.select(is_among, [1, 0], np.nan)

    def _align(self, matcher: Matcher | None = None) -> _Weighed:
        """Two clean sources are what `align` solves, with all that it knows of languages and of seeds."""
        given, limits, numbering = self.given, self.limits, self.sources.numbering
        in_order = [
            reordered(graph, [graph.entities[place] for place in np.argsort(numbers)], graph.relations)
            for graph, numbers in zip(self.sources.graphs.values(), numbering.numbers, strict=True)
        ]
        order = np.argsort(given, kind="stable")
        seeds = np.c_[order[:-1], order[1:]][np.diff(given[order]) == 0]
        seeds = seeds[np.not_equal(*limits.origins[seeds.T])]
        seeds = seeds[np.argsort(seeds[:, 0])]
        rejected = np.sort(limits.rejected[np.not_equal(*limits.origins[limits.rejected.T])])
        left, right = (in_order[place] for place in numbering.order)
        task = link_task(
            self.sources, GraphPair("your sources", left, right, seeds), seeds, rejected, one_to_one=True
        )
        solution = solve(task, self.options, matcher)
        self.facts = {"fields": solution.fields, "has_two_readings": False}
        self.keep(solution.matcher, self._in_order(), as_one=False, in_latin=solution.in_latin)
        found = solution.found
        overlaps = np.full(len(solution.probabilities), solution.overlap)
        return _Weighed(found.pairs, solution.probabilities, found.points, overlaps)

    def _allowed(self, pairs: np.ndarray) -> np.ndarray:
        """[P] marks on the [2, P] pairs that may be in one cluster, the lower number first."""
        terms, limits, key = self.sources.terms, self.limits, [len(self.given), 1]
        is_within = np.equal(*limits.origins[pairs])
        allowed = self.sources.may_match(pairs) & np.equal(*self.sources.wanted[pairs])
        allowed &= ~terms.is_standard[pairs].any(0) & ~terms.is_foreign[pairs].all(0)
        allowed &= ~(is_within & (limits.is_clean | terms.is_foreign[pairs].any(0)))
        return allowed & ~np.isin(key @ pairs, np.sort(limits.rejected) @ key)

    def _ids(self, labels: np.ndarray) -> np.ndarray:
        """A cluster takes the id that most of its members had, unless more members take it elsewhere.

        The others get new ones, in the order of their first members. Those that are not asked for come last.
        """
        earlier = zip(labels.tolist(), self._earlier_ids, strict=True)
        votes = Counter((label, old) for label, old in earlier if old)
        by_label = one_to_one(sorted(votes, key=lambda pair: (-votes[pair], pair[::-1])))
        keys, wanted = self.sources.keys, self.sources.wanted
        order = sorted(range(len(keys)), key=lambda entity: (not wanted[entity], keys[entity]))
        new = [label for label in dict.fromkeys(labels[order].tolist()) if label not in by_label]
        by_label |= dict(zip(new, count(self._last_id + 1)))
        return np.array([by_label[label] for label in labels.tolist()])


def _bridged(statements: Sequence[Statement], is_present: Callable[[Key], bool]) -> Sequence[Statement]:
    """In place of an entity that has gone stands one that was said to be the same."""
    stand_ins: dict[Key, Key] = {}

    def current(key: Key) -> Key:
        while key in stand_ins:
            key = stand_ins[key]
        return key

    for first, second, is_same in statements:
        gone, other = sorted((current(first), current(second)), key=is_present)
        if is_same and not is_present(gone) and gone != other:
            stand_ins[gone] = other
    return [Statement(current(first), current(second), is_same) for first, second, is_same in statements]
