"""Scoring records that the matcher has not met against their candidates, each record on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import nth_best
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import THRIFTY
from kgzoo.graph.fields import Field, fields_of, set_fields
from kgzoo.graph.graph import Graph, described, with_descriptions
from kgzoo.graph.pair import GraphPair, no_links
from kgzoo.graph.union import NOTHING, Numbering, pooled_title
from kgzoo.matching.assignment import CEILING
from kgzoo.matching.clustering import measured_within
from kgzoo.matching.comparisons.base import CandidatePairs, Partners, Round, Search, Within
from kgzoo.matching.comparisons.names import Names
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.comparisons.values import SharedValues
from kgzoo.matching.consensus import balance, measure
from kgzoo.matching.duplicates import pool_duplicates
from kgzoo.matching.matcher import Matcher, Scores
from kgzoo.matching.measures import Measures
from kgzoo.matching.rounds import SHARPNESS

SIGNALS = (Names, SharedValues)
"""An incoming record has no edges, and no model has a vector for it."""


class Scored(NamedTuple):
    """Some of the candidates, by their `positions`. Their pairs are the first of those that have `scores`."""

    positions: np.ndarray
    probabilities: np.ndarray
    scores: Scores


def score_across(
    matcher: Matcher, records: Graph, candidates: Graph, owners: np.ndarray, side: int, kept: int
) -> Scored:
    """With a matcher of two graphs. The candidates are from its `side`, and `owners` are their records.

    Each record keeps its `kept` best. Those compete with each other, and with nothing else.
    """
    stored = matcher.statistics["fields"]["fields"]
    ours, theirs = ([fields[place] for fields in stored] for place in (1 - side, side))
    counterparts = {f[side]: f[1 - side] for f in stored if f[2] is None and f[side] not in ours}
    records, candidates = _with_fields(records, counterparts, ours), _with_fields(candidates, {}, theirs)
    in_order = slice(None, None, 1 if side else -1)
    left, right = [records, candidates][in_order]
    pairs = np.array((owners, np.arange(len(owners)))[in_order]) + np.array([[0], [len(left)]])
    pair = GraphPair("", left, right, whole=matcher.frequencies)
    evidence = Evidence(pair, with_text=True, kinds=SIGNALS)
    points, scores = measure(evidence.signals, pairs, _no_beliefs())
    beliefs = balance(np.array([owners, owners]), SHARPNESS[1] * scores, len(records), one_to_one=False)
    best = np.flatnonzero(scores >= nth_best(owners, scores, kept))
    found = CandidatePairs(
        pairs[:, best],
        {feature: values[best] for feature, values in points.items()},
        scores[best],
        beliefs[best],
        no_links(),
        (len(left), len(right)),
        Partners.MANY_TO_ONE if side else Partners.ONE_TO_ONE,
    )
    scored = matcher.score(Measures.of(found, evidence, matcher.statistics)[0])
    pooled, _ = pool_duplicates(pair, True, found.pairs, CEILING * scored.probabilities, scored.total)
    return Scored(best, pooled, scored)


def measure_within(
    matcher: Matcher,
    graphs: Sequence[Graph],
    sources: Sequence[int],
    owners: np.ndarray,
    is_clean: bool,
    kept: int,
) -> tuple[np.ndarray, Measures]:
    """For a matcher of clusters. The first graph has the records, and the others their candidates.

    `sources` are the graphs' places among those that it was fitted on. The rest is as in `score_across`.
    Returns the positions of the candidates that are kept. Their pairs are the first of those measured.
    """
    statistics, count = matcher.statistics["fields"], len(graphs[0])
    by_title = {
        pooled_title(predicate): predicate for fields in statistics["fields"] for predicate in fields[:2]
    }
    by_title |= {pooled_title(later): earlier for later, earlier in statistics["aliases"].items()}
    predicates = {field.predicate for graph in graphs for field in fields_of(graph)}
    pooled = {predicate: by_title.get(pooled_title(predicate), predicate) for predicate in predicates}
    graphs = [_with_fields(graph, pooled) for graph in graphs]
    # The union has its sources in the fitted order.
    order = np.argsort(sources, kind="stable").tolist()
    in_order = Numbering.as_given([graphs[place] for place in order]).numbers
    numbering = Numbering(order, [in_order[order.index(place)] for place in range(len(graphs))])
    numbers, origins = np.concatenate(numbering.numbers), np.array(sources)[order][numbering.origins]
    union = replace(numbering.unite(graphs), origins=origins, whole=matcher.frequencies)
    evidence = Evidence(union, with_text=True, kinds=SIGNALS)

    asked = numbers[np.array([owners, count + np.arange(len(owners))])]
    scores = measure(evidence.signals, asked, _no_beliefs())[1]
    best = np.flatnonzero(scores >= nth_best(owners, scores, kept))
    pairs = np.c_[asked[:, best], _among_candidates(asked[:, best], origins, is_clean)]
    # Among several sources, a record is taken to come from a further one.
    source_count, apart = matcher.frequencies.facts["sources"], origins.copy()
    apart[numbers[:count]] = source_count if source_count > 1 else 0
    things = np.empty(len(numbers), int)
    things[numbers] = np.r_[np.arange(count), owners]
    found = measured_within(evidence, pairs, _no_beliefs(), apart, is_clean)[0]
    found = found._replace(links=no_links(), within=Within(apart, things, things))
    return best, Measures.of(found, evidence, matcher.statistics)[0]


def score_within(matcher: Matcher, positions: np.ndarray, measures: Measures) -> Scored:
    scores = matcher.score(measures)
    return Scored(positions, CEILING * scores.probabilities[: len(positions)], scores)


def refitted(matcher: Matcher, measures: Measures, sizes: tuple[int, int]) -> Matcher:
    """With the summaries of these pairs, which so many records have among so many stored ones."""
    fitted, _ = Matcher.fit(measures._replace(sizes=np.array(sizes)), matcher.statistics)
    statistics = matcher.statistics["fields"]
    met = [fields for fields in statistics["fields"] if repr(tuple(fields)) in fitted.fields]
    return replace(
        matcher,
        statistics=matcher.statistics | {"fields": statistics | {"fields": met}},
        features=fitted.features,
        fields=fitted.fields,
        summaries=fitted.summaries,
    )


def _among_candidates(pairs: np.ndarray, origins: np.ndarray, is_clean: bool) -> np.ndarray:
    """[2, Q] The pairs of one record's candidates, which show which of them are duplicates of each other."""
    by_record: dict[int, list[int]] = {}
    for record, candidate in pairs.T.tolist():
        by_record.setdefault(record, []).append(candidate)
    found = (
        np.array([two for some in by_record.values() for two in combinations(some, 2)], int).reshape(-1, 2).T
    )
    return found[:, np.not_equal(*origins[found])] if is_clean else found


def _with_fields(graph: Graph, predicates: Mapping[str, str], needed: Sequence[str] = ()) -> Graph:
    """A field takes its counterpart's predicate, unless the graph has that too.

    The `needed` ones are there even if they are empty, since a value that one end lacks is evidence too.
    """
    held = {field.predicate for field in fields_of(graph)}
    new = {old: new for old, new in predicates.items() if new not in held}
    fields = [replace(f, predicate=new[f.predicate]) if f.predicate in new else f for f in fields_of(graph)]
    lacking = set(needed) - {field.predicate for field in fields}
    copy = with_descriptions(graph, described(graph))
    set_fields(copy, [*fields, *(Field.empty(predicate, len(graph)) for predicate in sorted(lacking))])
    return copy


@cache
def _no_beliefs() -> Round:
    nobody, structure = np.zeros(0, int), Structure.of(GraphPair("", NOTHING, NOTHING))
    search = Search(
        structure,
        (nobody, nobody),
        Embeddings(np.zeros((0, 0), np.float32)),
        THRIFTY,
        np.random.default_rng(0),
    )
    return Round(search, sp.csr_array((0, 0)), no_links())
