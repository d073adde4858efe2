"""The one list of all evidence, and all of it prepared for the records of a task."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from kgzoo.compute.shards import Held, apart, hold, put
from kgzoo.graph.fields import fields_of, has_subject
from kgzoo.graph.graph import described
from kgzoo.graph.languages import in_one_script
from kgzoo.graph.pair import GraphPair, edges_alone
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons.base import (
    CandidatePairs,
    Compared,
    Comparison,
    Feature,
    FieldPair,
    Signal,
    Statistics,
)
from kgzoo.matching.comparisons.fields import Fields
from kgzoo.matching.comparisons.labels import SpreadLabels
from kgzoo.matching.comparisons.meanings import Meanings, MeaningsWithin
from kgzoo.matching.comparisons.names import Names
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.neighbours import Degrees, MatchedNeighbours
from kgzoo.matching.comparisons.references import References
from kgzoo.matching.comparisons.times import Times
from kgzoo.matching.comparisons.translations import Sounds, TranslatedWords
from kgzoo.matching.comparisons.types import Types
from kgzoo.matching.comparisons.values import SharedValues
from kgzoo.matching.comparisons.vectors import Vectors
from kgzoo.matching.comparisons.within import FieldsWithin, Numbers, WordingWithin
from kgzoo.matching.comparisons.wording import Wording
from kgzoo.progress import steps
from kgzoo.text.frequencies import Fitted

SIGNALS: list[type[Signal]] = [
    MatchedNeighbours,
    Degrees,
    SpreadLabels,
    Times,
    Vectors,
    Names,
    SharedValues,
    Types,
    Sounds,
    TranslatedWords,
]
COMPARISONS: list[type[Comparison]] = [
    Fields,
    Wording,
    References,
    Numbers,
    FieldsWithin,
    WordingWithin,
]
"""Each takes part in `align` and in `cluster` wherever it `suits` the graphs."""
ENOUGH_TEXT = 0.5
"""If this share of the entities has text in common, the structure need not stand in for it."""


def _all_signals() -> list[type[Signal]]:
    return [*SIGNALS, Meanings]


def signal_features() -> list[Feature]:
    return [feature for signal in _all_signals() for feature in signal.features]


def text_features() -> list[Feature]:
    return [feature for signal in _all_signals() if signal.reads_text for feature in signal.features]


def all_features() -> dict[str, Feature]:
    """By key, those that the matcher weighs beside the fields."""
    compared = (feature for comparison in COMPARISONS for feature in comparison.features)
    return {feature.key: feature for feature in (*signal_features(), *compared)}


def trained_features() -> list[str]:
    """The keys of those that the network is trained on. None of its tasks has times."""
    return [key for key, feature in all_features().items() if feature not in Times.features]


class Evidence:
    """The signals and comparisons for a pair of graphs, or for the sources in `OneGraph`.

    Those that read text take part if asked to, and if the graphs share any. On a cluster they are made on
    its workers, and the comparisons stay there.
    """

    def __init__(
        self,
        pair: GraphPair,
        with_text: bool = False,
        meanings: Signal | None = None,
        kinds: Sequence[type[Signal]] | None = None,
    ) -> None:
        self.pair, self.graph = pair, Structure.of(edges_alone(pair))
        as_written = hold(_described, pair) if with_text else put(pair)
        self.text = hold(_with_fields, as_written) if with_text else as_written
        kinds = [kind for kind in kinds or SIGNALS if with_text or not kind.reads_text]
        signals = []
        for kind in steps(apart(_suiting, kinds, as_written), "Preparing", "signal"):
            text = as_written if kind.reads_own_script else self.text
            signals.append(apart(kind, text, self.graph) if kind.reads_text else kind(pair, self.graph))
        if meanings:
            signals.append(meanings)
        self.languages_differ = any(isinstance(signal, TranslatedWords) for signal in signals)
        self.has_subject = any(map(has_subject, pair.graphs))
        self.coverage = max(signal.coverage for signal in signals)
        self.signals = [signal for signal in signals if self.coverage or not signal.reads_text]
        for signal in self.signals:
            signal.spread(self.graph)

    @property
    def lack_of_text(self) -> float:
        """From 0, where text decides, to 1, where the structure or a model's vectors must."""
        if isinstance(self.pair, OneGraph):
            return float(not self.coverage)
        has_only_text = self.coverage and not all(len(graph.triples) for graph in self.pair.graphs)
        return 0 if has_only_text else max(0, 1 - self.coverage / ENOUGH_TEXT)

    def compare(
        self, candidates: CandidatePairs, statistics: Mapping[str, Statistics] | None = None
    ) -> dict[str, Compared]:
        """By the comparisons' keys, as are the `statistics` of a fitted matcher."""
        compared = {}
        for key in steps(list(self._comparisons), "Comparing", "comparison"):
            fitted = statistics.get(key) if statistics else None
            self._comparisons[key] = held = hold(_compare, self._comparisons[key], candidates, fitted)
            compared[key] = apart(itemgetter(1), held)
        return compared

    def compared_fields(self) -> list[FieldPair]:
        return [pair for held in self._comparisons.values() for pair in apart(_compared_fields, held)]

    def frequencies(self) -> Fitted:
        """All that has been counted in the records."""
        counted = [signal.frequencies for signal in self.signals]
        counted += [apart(attrgetter("comparison.frequencies"), held) for held in self._comparisons.values()]
        return Fitted.of(filter(None, counted))

    @cached_property
    def _comparisons(self) -> dict[str, Held["_Result"]]:
        kinds = [kind for kind in COMPARISONS if self.coverage or not kind.reads_text]
        suiting = steps(apart(_suiting, kinds, self.text), "Preparing", "comparison")
        return {kind.key: hold(_prepare, kind, self.text) for kind in suiting}


class _Result(NamedTuple):
    """A comparison, and what it made of its last candidates."""

    comparison: Comparison
    compared: Compared = Compared({})


def meanings_of(pair: GraphPair, encoder: str | None) -> Signal | None:
    """The signal of a sentence encoder, which reads the text in its own script."""
    if not encoder:
        return None
    return MeaningsWithin(pair, encoder) if isinstance(pair, OneGraph) else Meanings(pair, encoder)


def _prepare(kind: type[Comparison], pair: GraphPair) -> _Result:
    return _Result(kind(pair))


def _compare(last: _Result, candidates: CandidatePairs, statistics: Statistics | None) -> _Result:
    """A comparison finds its fields among its first candidates, so the changed one is passed on."""
    return _Result(last.comparison, last.comparison.compare(candidates, statistics))


def _compared_fields(last: _Result) -> list[FieldPair]:
    return last.comparison.compared_fields()


def _described(pair: GraphPair) -> GraphPair:
    """A graph keeps what is worked out of it, so no later task does that again."""
    for graph in pair.graphs:
        described(graph)
    return pair


def _with_fields(as_written: GraphPair) -> GraphPair:
    """Likewise, with the text in one script. United sources and parts of a task are in one already."""
    pair = as_written if isinstance(as_written, OneGraph) or as_written.whole else in_one_script(as_written)
    for graph in pair.graphs:
        fields_of(graph)
    return pair


def _suiting(kinds: list[Any], pair: GraphPair) -> list[Any]:
    return [kind for kind in kinds if kind.suits(pair)]
