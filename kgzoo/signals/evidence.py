"""The list of signals, and all of them made for one pair of graphs."""

from kgzoo.graph.pair import GraphPair
from kgzoo.signals.degrees import Degrees
from kgzoo.signals.labels import SpreadLabels
from kgzoo.signals.names import Names
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.neighbours import MatchedNeighbours
from kgzoo.signals.signal import Feature, Signal
from kgzoo.signals.types import Types
from kgzoo.signals.values import SharedValues
from kgzoo.signals.vectors import Vectors

SIGNALS: list[type[Signal]] = [MatchedNeighbours, Degrees, SpreadLabels, Vectors, Names, SharedValues, Types]


def all_features() -> list[Feature]:
    return [feature for signal in SIGNALS for feature in signal.features]


def text_features() -> set[Feature]:
    return {feature for signal in SIGNALS if signal.reads_text for feature in signal.features}


class Evidence:
    """The signals for a pair. Those that read text take part if asked to, and if the graphs share any."""

    def __init__(self, pair: GraphPair, with_text: bool = False) -> None:
        self.graph = Neighbourhoods(pair)
        signals = [signal(pair, self.graph) for signal in SIGNALS if with_text or not signal.reads_text]
        self.coverage = max(signal.coverage for signal in signals)
        self.signals = [signal for signal in signals if self.coverage or not signal.reads_text]
