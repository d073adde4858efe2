"""kgzoo's own models, built around the consensus decoder."""

from typing import Any

import numpy as np
from pydantic import Field

from kgzoo.arrays import unit
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.shards import apart, hold
from kgzoo.graph.pair import edges_alone
from kgzoo.matching.comparisons.neighbourhoods import neighbourhoods_of
from kgzoo.matching.comparisons.propagation import Propagation
from kgzoo.zoo.models.concord.learned_text import learned_text
from kgzoo.zoo.models.names_only.spec import NameSettings
from kgzoo.zoo.models.rrea import spec as rrea
from kgzoo.zoo.spec import ModelSpec, Settings, Task

CITATION = "kgzoo's own, from the ideas of PARIS, LightEA, DATTI and Sinkhorn; see docs/consensus.md."


class SharedSettings(Settings):
    attributes: bool = False
    """Let the values of the data set's attributes count too."""
    check_seeds: bool = True
    """Set aside the seeds that the graphs contradict, if there are signs of many."""

    def checks_seeds(self) -> bool:
        return self.check_seeds and self.reads_seeds()

    def reads_times(self) -> bool:
        return True

    def reads_attributes(self) -> bool:
        return self.attributes


class LiteSettings(SharedSettings):
    width: int = Field(default=256, ge=8, le=4096)
    """Size of the seeds' random labels."""


class ConcordSettings(SharedSettings, rrea.RreaSettings):
    def uses(self) -> list[str]:
        return ["self-training"]


class ConcordTextSettings(NameSettings, ConcordSettings):
    use_seeds: bool = True
    """False ignores the training links."""
    learn_names: bool = True
    """Transliterate the names, and learn on the task what translates what and how much they count."""

    def reads_seeds(self) -> bool:
        return self.use_seeds

    def needs_seeds(self) -> bool:
        return False


def propagate(task: Task, settings: LiteSettings) -> Embeddings:
    """The seeds' labels, summed over two hops and the relation profile."""
    propagation = hold(Propagation, hold(neighbourhoods_of, edges_alone(task.pair)))
    vectors = apart(_summed_views, propagation, task.pair.train, settings.width, task.seed)
    # Consensus propagates labels itself, so these vectors tell it little that is new.
    return Embeddings(vectors, trust=0.3)


def _summed_views(propagation: Propagation, seeds: np.ndarray, width: int, seed: int) -> np.ndarray:
    views = propagation.views(seeds, width, np.random.default_rng(seed))
    total = next(views)
    for view in views:
        total += view
    return unit(total, in_place=True)


def embed_lite(task: Task, settings: LiteSettings) -> Embeddings:
    structure = propagate(task, settings)
    return learned_text(task, settings, structure)[0] if settings.attributes else structure


TRAINING: dict[str, Any] = rrea.FAST_SEMI.model_dump() | {
    "depth": 3,
    "sampled_negatives": 1024,
    "dropout": 0.5,
    "learning_rate": 0.01,
    "self_training": "consensus",
    "epochs": 45,
    "rounds": 1,
}

TEXT_TRAINING: dict[str, Any] = TRAINING | {"name_width": 1024, "depth": 2, "epochs": 20}

LITE = ModelSpec(
    "concord-lite",
    embed_lite,
    recipes={"fast": LiteSettings()},
    decoder="consensus",
    summary="Label propagation and consensus, with no gradient step",
    citation=CITATION,
    trains=False,
)
FULL = ModelSpec(
    "concord",
    "kgzoo.zoo.models.concord.network:build",
    recipes={"fast": ConcordSettings(**TRAINING)},
    decoder="consensus",
    summary="A reflection encoder that trains on what consensus finds",
    citation=CITATION,
)
TEXT = ModelSpec(
    "concord-text",
    "kgzoo.zoo.models.concord.network:build_text",
    recipes={
        "fast": ConcordTextSettings(**TEXT_TRAINING),
        "plain": ConcordTextSettings(**TEXT_TRAINING, learn_names=False),
    },
    decoder="consensus",
    summary="concord with names too; it needs no seeds",
    citation=CITATION,
)
