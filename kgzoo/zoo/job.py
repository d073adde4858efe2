"""A model, set up for a pair of graphs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kgzoo.arrays import fingerprint
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreMatrix
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike
from kgzoo.formats.extras import with_extra_attributes, with_relation_links
from kgzoo.formats.name_files import with_names
from kgzoo.graph.pair import Candidates, Entities, GraphPair, has_times, no_links, without_links
from kgzoo.matching.ranks import DIRECTIONS, measure
from kgzoo.matching.wrong_seeds import checked_seeds
from kgzoo.runtime import release_free_pages
from kgzoo.text import ngrams
from kgzoo.zoo.datasets.catalog import TRANSLATIONS, locate_names
from kgzoo.zoo.memory import count_parts
from kgzoo.zoo.model_inputs import frequent_attributes, main_names
from kgzoo.zoo.models.names_only.spec import NameSettings, encoded_names
from kgzoo.zoo.parts import embed_in_parts
from kgzoo.zoo.plugins import code_fingerprint
from kgzoo.zoo.reference_scores import Comparisons, names_only, other_candidates
from kgzoo.zoo.registry import MODELS
from kgzoo.zoo.spec import ModelSpec, Settings, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

SEED_LIMIT = 2**31
"""Keras and NumPy take every seed below this."""


@dataclass(frozen=True, eq=False)
class Job:
    """`pair` is the data as it was given, and `task` what the model may read of it."""

    spec: ModelSpec
    recipe: str
    settings: Settings
    pair: GraphPair
    task: Task
    parts: int = 1
    names_file: Path | None = None
    extras_folder: Path | None = None
    xla: bool | None = None
    """Whether XLA compiles the step. None leaves that to the model, whose default is to do so on a GPU."""
    known: np.ndarray = field(default_factory=no_links)
    """[links, 2] that an earlier run, from which this one starts, was given. They are not scored."""

    @classmethod
    def plan(
        cls,
        spec: ModelSpec,
        pair: GraphPair,
        *,
        recipe: str | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        candidates: str | None = None,
        names: PathLike | list[str] | None = None,
        extras: PathLike | None = None,
        parts: int | None = None,
        xla: bool | None = None,
        ngram_version: int = ngrams.VERSION,
        trusts_seeds: bool = False,
    ) -> Self:
        """Check the request and read what the model needs. `names` may also list one for each entity."""
        check_seed(seed)
        chosen = spec.settings(recipe, settings or {})
        if names and not chosen.reads_names():
            raise KgzooError(
                f"{spec.name} does not read names. Leave --names out, or choose a model that does."
            )
        if xla and not spec.trains:
            raise KgzooError(f"{spec.name} trains nothing, so it has no step to compile. Leave --xla out.")
        if extras and not spec.extras:
            readers = ", ".join(name for name, other in MODELS.items() if other.extras)
            raise KgzooError(
                f"{spec.name} does not read extras. Leave --extras out, or choose one of {readers}."
            )

        seen = pair if chosen.reads_seeds() else pair.without_seeds()
        if chosen.checks_seeds() and not trusts_seeds:
            seen = replace(seen, train=checked_seeds(seen))
        if extras and spec.reads_extra("attributes"):
            seen = with_extra_attributes(seen, Path(extras))
        if extras and spec.reads_extra("relation seeds"):
            seen = with_relation_links(seen, Path(extras))
        names_file = None
        if names and not isinstance(names, list):
            names_file = locate_names(pair, names)
            seen = with_names(seen, names_file)

        task = Task(seen, pair.choose_candidates(candidates), seed, ngram_version=ngram_version)
        if chosen.reads_names():
            task = replace(task, names=names if isinstance(names, list) else main_names(seen))
        if chosen.reads_attributes() or (extras and spec.reads_extra("attributes")):
            task = replace(task, attributes=frequent_attributes(seen))
        parts = count_parts(spec, chosen, seen, parts)
        return cls(
            spec,
            spec.choose_recipe(recipe),
            chosen,
            pair,
            task,
            parts,
            names_file,
            Path(extras) if extras else None,
            xla,
        )

    def with_seeds(self, seeds: np.ndarray, withheld: Entities = ()) -> Self:
        """The same job on other [links, 2] seeds, with some right entities out of play."""
        seen = replace(self.task.pair, train=seeds if self.settings.reads_seeds() else no_links())
        task = replace(self.task, pair=seen, withheld=withheld)
        return replace(self, pair=replace(self.pair, train=seeds), task=task)

    @property
    def uses(self) -> list[str]:
        """What a result of this job rests on."""
        task = self.task
        inputs = {
            "seed links": len(task.pair.train),
            "names": task.names,
            "translations": self.names_file and self.names_file.name == TRANSLATIONS,
            "times": self.settings.reads_times() and has_times(task.pair),
            "attributes": task.attributes is not None,
            "relation seeds": self.spec.reads_extra("relation seeds") and len(task.pair.relation_links),
        }
        uses = [name for name, is_read in inputs.items() if is_read] + self.settings.uses()
        return [*uses, "partitions"] if self.parts > 1 else uses

    def fingerprints(self) -> dict[str, str | None]:
        task = self.task
        extras = no_links() if task.attributes is None else task.attributes, task.pair.relation_links
        code = {} if self.spec.name in MODELS else {"model's code": code_fingerprint(self.spec)}
        texts = ("\t".join(literal[:3]) for graph in task.pair.graphs for literal in graph.literals)
        values = {"values": fingerprint(list(texts))} if self.settings.reads_attributes() else {}
        return {
            **self.pair.fingerprints(),
            **values,
            **code,
            "names": fingerprint(task.names) if task.names else None,
            "extras": fingerprint(*extras) if any(map(len, extras)) else None,
        }

    @cached_property
    def model(self) -> "Aligner | Embeddings | None":
        """The untrained model, or the vectors of one that does not train. A job in parts has none."""
        if self.settings.needs_seeds() and not len(self.pair.train):
            raise KgzooError(
                f"{self.spec.name} needs seed links, and {self.pair.name} has none. List known pairs in "
                "sup_ent_ids or ref_ent_ids (for OpenEA: train_links or ent_links), or raise --train-ratio. "
                "If the entities have names, rrea-text and concord-text need no seeds."
            )
        if self.parts > 1:
            return None
        model = self._make(self.task)
        if not isinstance(model, Embeddings):
            model.job = self
        return model

    def _make(self, task: Task) -> "Aligner | Embeddings":
        model = self.spec.make(task, self.settings)
        if self.xla is not None and not isinstance(model, Embeddings):
            model.use_xla(self.xla)
        return model

    def embed(self, checkpoint: Path | None = None, **training: Any) -> Embeddings:
        """Train with `Aligner.learn`'s options. `checkpoint` is a file, or for a job in parts a folder."""
        if self.model is not None:
            return _trained(self.model, checkpoint, **training)

        def embed_part(number: int, part: Task) -> Embeddings:
            own_checkpoint = checkpoint / f"{number}.npz" if checkpoint else None
            return _trained(self._make(part), own_checkpoint, **training)

        return embed_in_parts(self.task, self.settings, self.parts, embed_part)

    @cached_property
    def decoded_pair(self) -> GraphPair:
        """What a decoder reads. A model that goes without seeds is also scored without them."""
        pair = self.pair if self.settings.reads_seeds() else self.pair.without_seeds()
        seeds = self.task.pair.train if self.settings.checks_seeds() else pair.train
        return replace(pair, train=seeds, test=without_links(pair.test, self.known))

    @property
    def wrong_seeds(self) -> np.ndarray:
        """The [links, 2] seeds that were set aside."""
        return (
            without_links(self.pair.train, self.task.pair.train)
            if self.settings.checks_seeds()
            else no_links()
        )

    def score(
        self,
        embeddings: Embeddings,
        decoder: str,
        candidates: Candidates | None = None,
        direction: str = DIRECTIONS[0],
        whole: ScoreMatrix | None = None,
        both_protocols: bool = True,
    ) -> tuple[dict[str, float], Comparisons]:
        """The scores on the test links, and those that stand beside them."""
        pair, task = self.decoded_pair, self.task
        candidates = candidates or task.candidates
        metrics = measure(embeddings, pair, decoder, candidates, direction, whole)
        beside = (
            other_candidates(embeddings, pair, decoder, candidates, direction, whole)
            if both_protocols
            else {}
        )
        if task.names:
            encoder = self.settings if isinstance(self.settings, NameSettings) else NameSettings()
            beside |= names_only(encoded_names(task, encoder), pair, candidates, direction)
        return metrics, beside


def check_seed(seed: int) -> None:
    if not 0 <= seed < SEED_LIMIT:
        raise KgzooError(f"The seed must be from 0 to {SEED_LIMIT - 1}, not {seed}.")


def _trained(model: "Aligner | Embeddings", checkpoint: Path | None, **training: Any) -> Embeddings:
    if isinstance(model, Embeddings):
        return model
    model.learn(checkpoint, **training)
    release_free_pages()
    embeddings = model.embeddings()
    release_free_pages()
    return embeddings
