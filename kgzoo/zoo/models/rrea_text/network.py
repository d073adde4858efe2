"""The network of RREA (text), and the training from names that it takes from MRAEA."""

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.errors import KgzooError
from kgzoo.layers.encoder import Encoder
from kgzoo.matching.decoders import decode
from kgzoo.training.aligner import Aligner
from kgzoo.training.name_channel import NameChannel
from kgzoo.zoo.models.names_only.spec import name_vectors
from kgzoo.zoo.models.rrea import network as rrea
from kgzoo.zoo.models.rrea_text.spec import RreaTextSettings, TextSettings
from kgzoo.zoo.spec import Task


def build(task: Task, settings: RreaTextSettings) -> Aligner:
    return seeded_by_names(task, settings, rrea.reflection_encoder(task, settings))


def seeded_by_names(task: Task, settings: TextSettings, encoder: Encoder) -> Aligner:
    names = name_vectors(task, settings)
    seeds = task.keep(
        "first links", lambda: decode("csls", Embeddings(names), task.pair, task.pools).mutual_best()
    )
    seeds = seeds[names[seeds].any(2).all(1)]
    if not len(seeds):
        raise KgzooError(
            "No two names single each other out, so there is no seed. Give better names with --names."
        )
    # Name seeds are guesses, so rounds that choose afresh choose them afresh too.
    return rrea.assemble(task, settings, encoder, seeds, NameChannel(names, settings.name_share))
