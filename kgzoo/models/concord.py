"""kgzoo's own models, built around the consensus decoder."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from kgzoo.errors import KgzooError
from kgzoo.matching.consensus import reach_consensus
from kgzoo.models import rrea
from kgzoo.models.names_only import NameSettings, name_vectors
from kgzoo.models.spec import ModelSpec, Settings, Task
from kgzoo.search.embeddings import Embeddings, unit
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.propagation import Propagation

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

CITATION = "kgzoo's own, from the ideas of PARIS, LightEA, DATTI and Sinkhorn; see docs/consensus.md."


class LiteSettings(Settings):
    width: int = Field(default=256, ge=8, le=4096)
    """Size of the seeds' random labels."""


class ConcordSettings(rrea.RreaSettings):
    def uses(self) -> list[str]:
        return ["self-training"]


class ConcordTextSettings(NameSettings, ConcordSettings):
    use_seeds: bool = True
    """False ignores the training links."""

    def reads_seeds(self) -> bool:
        return self.use_seeds

    def needs_seeds(self) -> bool:
        return False


def propagate(task: Task, settings: LiteSettings) -> Embeddings:
    """The seeds' labels, summed over two hops and the relation profile."""
    rng = np.random.default_rng(task.seed)
    views = Propagation(Neighbourhoods(task.pair)).views(task.pair.train, settings.width, rng)
    total = next(views)
    for view in views:
        total += view
    # Consensus propagates labels itself, so these vectors tell it little that is new.
    return Embeddings(unit(total, in_place=True), trust=0.3)


def build(task: Task, settings: ConcordSettings) -> "Aligner":
    links = _first_links(task, propagate(task, LiteSettings()))
    return rrea.assemble(task, settings, rrea.reflection_encoder(task, settings), links)


def build_text(task: Task, settings: ConcordTextSettings) -> "Aligner":
    from kgzoo.training.aligner import NameChannel

    names = name_vectors(task, settings)
    links = _first_links(task, Embeddings(names, name_width=names.shape[1]))
    if not len(links):
        raise KgzooError("The names single out no pair. Give better names with --names, or some seed links.")
    return rrea.assemble(
        task, settings, rrea.reflection_encoder(task, settings), links, NameChannel(names, share=0.5)
    )


def _first_links(task: Task, untrained: Embeddings) -> np.ndarray:
    return np.r_[task.pair.train, reach_consensus(untrained, task.pair, task.pools).surest]


TRAINING: dict[str, Any] = rrea.FAST_SEMI.model_dump() | {
    "depth": 3,
    "sampled_negatives": 1024,
    "dropout": 0.5,
    "learning_rate": 0.01,
    "self_training": "consensus",
    "epochs": 45,
    "rounds": 1,
}

LITE = ModelSpec(
    "concord-lite",
    "Label propagation and consensus, with no gradient step",
    CITATION,
    "consensus",
    {"fast": LiteSettings()},
    propagate,
    trains=False,
)
FULL = ModelSpec(
    "concord",
    "A reflection encoder that trains on what consensus finds",
    CITATION,
    "consensus",
    {"fast": ConcordSettings(**TRAINING)},
    build,
)
TEXT = ModelSpec(
    "concord-text",
    "concord with names too; it needs no seeds",
    CITATION,
    "consensus",
    {"fast": ConcordTextSettings.model_validate(TRAINING | {"name_width": 1024, "depth": 2, "epochs": 20})},
    build_text,
)
