"""What the two resolvers, of links and of clusters, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kgzoo.formats.link_files import ScoredLink
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.sources import Sources
from kgzoo.matching.matcher import Matcher
from kgzoo.store.store import Store


class Difference(NamedTuple):
    """How a run differs from a store's last one.

    Attributes:
        cause: why nothing of that run can be kept, if that is so.
        renewed: by source, the identifiers of the new and the edited records.
        gone: how many records have gone.
    """

    cause: str | None
    renewed: Mapping[str, set[str]]
    gone: int

    @property
    def size(self) -> int:
        return self.gone + sum(map(len, self.renewed.values()))

    @property
    def is_none(self) -> bool:
        return not (self.cause or self.size)


class Resolver(ABC):
    """It takes sources to links or to clusters: `recall` if there is a store, `solve`, and then `write`.

    Attributes:
        facts: what the store is to keep of the solution.
        matcher: the one that was fitted, unless the store's was kept.
        graphs: the sources as the matcher has read them.
        links: those to deliver, if it resolves links.
        is_anew: nothing of the store's last run was kept.
    """

    kind: ClassVar[str]

    def __init__(self, sources: Sources) -> None:
        self.sources, self.options = sources, sources.options
        self.facts: dict[str, Any] = {}
        self.links: list[ScoredLink] = []
        self.is_anew = True
        self.matcher: Matcher | None = None
        self.graphs = sources.graphs

    def keep(self, matcher: Matcher, sources: Sequence[str], as_one: bool, in_latin: bool) -> None:
        """The matcher was fitted on the `sources` in this order, as two graphs or `as_one`."""
        self.matcher = matcher
        self.facts["fitted_on"] = {"sources": sources, "as_one": as_one, "in_latin": in_latin}

    @abstractmethod
    def recall(self, store: Store, difference: Difference) -> None:
        """Read what can be used of the store's last run."""

    @abstractmethod
    def solve(self, decisions: Decisions) -> None: ...

    @abstractmethod
    def write(self, store: Store, numbers: np.ndarray) -> None:
        """Write the solution. `numbers` are the [N] entities' own in the store."""

    @abstractmethod
    def take_later_answers(self, store: Store) -> None:
        """After `write`, make the decisions hold that a person has made while it was solving."""
