"""The baseline of every model that reads names: the name vectors themselves."""

import numpy as np
from pydantic import Field

from kgzoo.compute.search.embeddings import Embeddings, Metric
from kgzoo.errors import KgzooError
from kgzoo.text.encoders import NameEncoder, encode_names
from kgzoo.zoo.spec import ModelSpec, Settings, Task


class NameSettings(Settings):
    """The settings of a model that reads names. `kgzoo.name_vectors` encodes the names by them.

    Args:
        name_encoder: `ngrams`, `words` or `multilingual`.
        name_model: the file of word vectors, or another sentence encoder.
        name_width: the size of the n-gram vectors.

    Example:
        >>> kgzoo.NameSettings().reads_names()
        True
    """

    name_encoder: NameEncoder = "ngrams"
    """Character n-grams, sums of word vectors, or a multilingual sentence encoder."""
    name_model: str = ""
    """For words, a GloVe or fastText file. For multilingual, another Hugging Face name or a folder."""
    name_width: int = Field(default=300, ge=8, le=4096)
    """Size of the n-gram vectors."""

    def reads_names(self) -> bool:
        return True


def encoded_names(task: Task, settings: NameSettings) -> np.ndarray:
    if not (names := task.names):
        raise KgzooError("This task has no names. Derive the model's settings from kgzoo.NameSettings.")
    encoder = settings.name_encoder, settings.name_model, settings.name_width, task.ngram_version
    return task.keep("name vectors", lambda: encode_names(names, *encoder))


def name_vectors(task: Task, settings: NameSettings) -> np.ndarray:
    """[N, d] unit rows, zero for a nameless entity. Refuses a task that has neither names nor seeds.

    Args:
        task: what the model is built for.
        settings: they choose the encoder.

    Returns:
        An [N, d] float32 array, by entity number.

    Example:
        >>> task = kgzoo.Task(kgzoo.load_dataset(), "all", seed=0, names=["Ada"] * 600)
        >>> kgzoo.name_vectors(task, kgzoo.NameSettings(name_width=16)).shape
        (600, 16)
    """
    vectors = encoded_names(task, settings)
    for side, entities in zip(("left", "right"), task.pair.sides, strict=True):
        if not len(task.pair.train) and not vectors[entities].any():
            raise KgzooError(
                f"The {side} graph has no usable names, and this run has no seed links to go by. "
                "Give names with --names, or choose a model that uses seeds, such as concord."
            )
    return vectors


class NamesOnlySettings(NameSettings):
    metric: Metric = "cosine"
    """The distance that ranks. The CAECGAT paper's baseline uses `l1`."""

    def reads_seeds(self) -> bool:
        return False


def embed(task: Task, settings: NamesOnlySettings) -> Embeddings:
    vectors = name_vectors(task, settings)
    return Embeddings(vectors, settings.metric, name_width=vectors.shape[1])


SPEC = ModelSpec(
    "names-only",
    embed,
    recipes={"paper": NamesOnlySettings()},
    decoder="nearest",
    summary="Name vectors alone, untrained",
    citation="The BASELINE of Xie, Zhu, Liu, Zhou and Huang, COLING 2020, Table 4.",
    trains=False,
)
