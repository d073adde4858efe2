"""The list of signals, and all of them made for one pair of graphs."""

from functools import cached_property

from kgzoo.graph.pair import GraphPair
from kgzoo.progress import steps
from kgzoo.signals.degrees import Degrees
from kgzoo.signals.fields import Fields
from kgzoo.signals.labels import SpreadLabels
from kgzoo.signals.meanings import Meanings
from kgzoo.signals.names import Names
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.neighbours import MatchedNeighbours
from kgzoo.signals.signal import Feature, Judge, Signal
from kgzoo.signals.standing import Standing
from kgzoo.signals.translations import Sounds, TranslatedWords
from kgzoo.signals.types import Types
from kgzoo.signals.values import SharedValues
from kgzoo.signals.vectors import Vectors
from kgzoo.signals.wording import Wording
from kgzoo.text.languages import in_one_script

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
        self.pair, self.graph = in_one_script(pair) if with_text else pair, Neighbourhoods.of(pair)
        signals = [
            signal(pair if signal.reads_own_script else self.pair, self.graph)
            for signal in steps(SIGNALS, "Preparing", "signal")
            if (with_text or not signal.reads_text) and signal.suits(pair)
        ]
        if encoder:
            signals.append(Meanings(pair, encoder))
        self.coverage = max(signal.coverage for signal in signals)
        self.signals = [signal for signal in signals if self.coverage or not signal.reads_text]

    @property
    def lack_of_text(self) -> float:
        """From 0, where text decides, to 1, where the structure or a model's vectors must."""
        has_only_text = self.coverage and not all(len(graph.triples) for graph in self.pair.graphs)
        return 0 if has_only_text else max(0, 1 - self.coverage / ENOUGH_TEXT)

    @cached_property
    def judges(self) -> list[Judge]:
        return [
            judge(self.pair)
            for judge in steps(JUDGES, "Preparing", "judge")
            if self.coverage or not judge.reads_text
        ]
