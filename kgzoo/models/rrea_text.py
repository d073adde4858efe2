"""RREA (text): unsupervised, seeded by names. A reconstruction."""

from typing import TYPE_CHECKING

from pydantic import Field

from kgzoo.errors import KgzooError
from kgzoo.matching.decoders import decode
from kgzoo.models import rrea
from kgzoo.models.names_only import NameSettings, name_vectors
from kgzoo.models.spec import ModelSpec, Task
from kgzoo.search.embeddings import Embeddings

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner


class RreaTextSettings(NameSettings, rrea.RreaSettings):
    name_share: float = Field(default=0.5, ge=0, lt=1)
    """The weight of the names' cosine in a pair's similarity; the structure's has the rest."""

    def reads_seeds(self) -> bool:
        return False

    def uses(self) -> list[str]:
        return ["self-training"]


def build(task: Task, settings: RreaTextSettings) -> "Aligner":
    from kgzoo.training.aligner import NameChannel

    names = name_vectors(task, settings)
    seeds = decode("csls", Embeddings(names), task.pair, task.pools).mutual_best()
    seeds = seeds[names[seeds].any(2).all(1)]
    if not len(seeds):
        raise KgzooError(
            "No two names single each other out, so there is no seed. Give better names with --names."
        )
    # Name seeds are guesses, so rounds that choose afresh choose them afresh too.
    return rrea.assemble(
        task,
        settings,
        rrea.reflection_encoder(task, settings),
        seeds,
        NameChannel(names, settings.name_share),
    )


SPEC = ModelSpec(
    "rrea-text",
    "RREA seeded by names, with no training link",
    rrea.CITATION,
    "csls",
    {
        "paper": RreaTextSettings(rounds=5, name_width=512),
        "fast": RreaTextSettings.model_validate(
            rrea.FAST_SEMI.model_dump() | {"epochs": 25, "rounds": 3, "name_width": 512}
        ),
    },
    build,
)
