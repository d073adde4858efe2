"""The list of signals, and all of them made for one pair of graphs."""

from functools import cached_property

from kgzoo.compute.shards import apart, hold, put
from kgzoo.graph.fields import fields_of
from kgzoo.graph.graph import described
from kgzoo.graph.languages import in_one_script
from kgzoo.graph.pair import GraphPair, edges_alone
from kgzoo.matching.comparisons.base import Feature, Judge, Signal
from kgzoo.matching.comparisons.fields import Fields
from kgzoo.matching.comparisons.held_judge import HeldJudge
from kgzoo.matching.comparisons.labels import SpreadLabels
from kgzoo.matching.comparisons.meanings import Meanings
from kgzoo.matching.comparisons.names import Names
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.neighbours import Degrees, MatchedNeighbours
from kgzoo.matching.comparisons.standing import Standing
from kgzoo.matching.comparisons.translations import Sounds, TranslatedWords
from kgzoo.matching.comparisons.types import Types
from kgzoo.matching.comparisons.values import SharedValues
from kgzoo.matching.comparisons.vectors import Vectors
from kgzoo.matching.comparisons.wording import Wording
from kgzoo.progress import steps

SIGNALS: list[type[Signal]] = [
    MatchedNeighbours,
    Degrees,
    SpreadLabels,
    Vectors,
    Names,
    SharedValues,
    Types,
    Sounds,
    TranslatedWords,
]
_WITH_ENCODER: list[type[Signal]] = [*SIGNALS, Meanings]
JUDGES: list[type[Judge]] = [Fields, Wording, Standing]
ENOUGH_TEXT = 0.5
"""If this share of the entities has text in common, the structure need not stand in for it."""


def all_features() -> list[Feature]:
    return [feature for signal in _WITH_ENCODER for feature in signal.features]


def text_features() -> list[Feature]:
    return [feature for signal in _WITH_ENCODER if signal.reads_text for feature in signal.features]


def judged_features() -> list[Feature]:
    return [feature for judge in JUDGES for feature in judge.features]


class Evidence:
    """The signals for a pair. Those that read text take part if asked to, and if the graphs share any."""

    def __init__(self, pair: GraphPair, with_text: bool = False, encoder: str | None = None) -> None:
        self.pair, self.graph = pair, Structure.of(edges_alone(pair))
        as_written = hold(_described, pair) if with_text else put(pair)
        self.text = hold(_with_fields, as_written) if with_text else as_written
        kinds = [kind for kind in SIGNALS if with_text or not kind.reads_text]
        signals = []
        for kind in steps(apart(_suiting, kinds, as_written), "Preparing", "signal"):
            text = as_written if kind.reads_own_script else self.text
            signals.append(apart(kind, text, self.graph) if kind.reads_text else kind(pair, self.graph))
        if encoder:
            signals.append(Meanings(pair, encoder))
        self.languages_differ = any(isinstance(signal, TranslatedWords) for signal in signals)
        self.coverage = max(signal.coverage for signal in signals)
        self.signals = [signal for signal in signals if self.coverage or not signal.reads_text]
        for signal in self.signals:
            signal.spread(self.graph)

    @property
    def lack_of_text(self) -> float:
        """From 0, where text decides, to 1, where the structure or a model's vectors must."""
        has_only_text = self.coverage and not all(len(graph.triples) for graph in self.pair.graphs)
        return 0 if has_only_text else max(0, 1 - self.coverage / ENOUGH_TEXT)

    @cached_property
    def judges(self) -> list[Judge]:
        return [
            HeldJudge(judge, self.text)
            for judge in steps(JUDGES, "Preparing", "judge")
            if self.coverage or not judge.reads_text
        ]


def _described(pair: GraphPair) -> GraphPair:
    """A graph keeps what is worked out of it, so no later task does that again."""
    for graph in pair.graphs:
        described(graph)
    return pair


def _with_fields(as_written: GraphPair) -> GraphPair:
    """Likewise, with the text in one script."""
    pair = in_one_script(as_written)
    for graph in pair.graphs:
        fields_of(graph)
    return pair


def _suiting(kinds: list[type[Signal]], pair: GraphPair) -> list[type[Signal]]:
    return [kind for kind in kinds if kind.suits(pair)]
