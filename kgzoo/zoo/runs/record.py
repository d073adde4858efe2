"""kgzoo.json: what a run was asked to do, on which data, and how it ended."""

import json
import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import pydantic

from kgzoo.errors import KgzooError
from kgzoo.files import staged
from kgzoo.formats.packed import read_text
from kgzoo.graph.pair import PROTOCOL, Candidates, Source
from kgzoo.matching.decoders import BY_CONSENSUS, ONE_TO_ONE, READS_TEXT
from kgzoo.text import ngrams
from kgzoo.zoo.job import Job
from kgzoo.zoo.migrations import RUN_FORMAT, migrate_record
from kgzoo.zoo.reference_scores import Comparisons


def library_versions() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("kgzoo", "keras", "numba", "numpy", "scipy")}
    return {"python": platform.python_version(), **versions}


class Record(pydantic.BaseModel):
    format_version: int = RUN_FORMAT
    finished: bool = False
    model: str
    recipe: str
    settings: dict[str, Any]
    seed: int
    candidates: Candidates
    decoder: str
    parts: int = 1
    ngram_version: int = ngrams.VERSION
    dataset: str
    source: Source | None
    names_file: str | None = None
    extras_folder: str | None = None
    start_from: str | None = None
    wrong_seeds: int = 0
    """How many were set aside."""
    fingerprints: dict[str, str | None]
    uses: list[str]
    versions: dict[str, str] = pydantic.Field(default_factory=library_versions)
    device: str | None = None
    xla: bool | None = None
    metrics: dict[str, int | float] | None = None
    beside: Comparisons = {}
    seconds: dict[str, float] = {}
    serving_version: int | None = None
    """The numbered folder in its export. A run of the first release has none."""

    @classmethod
    def of(cls, job: Job, decoder: str) -> Self:
        return cls(
            model=job.spec.name,
            recipe=job.recipe,
            settings=job.settings.model_dump(mode="json"),
            seed=job.task.seed,
            candidates=job.task.candidates,
            decoder=decoder,
            parts=job.parts,
            ngram_version=job.task.ngram_version,
            dataset=job.pair.name,
            source=job.pair.source,
            names_file=os.path.abspath(job.names_file) if job.names_file else None,
            extras_folder=os.path.abspath(job.extras_folder) if job.extras_folder else None,
            wrong_seeds=len(job.wrong_seeds),
            fingerprints=job.fingerprints(),
            uses=job.uses,
        )

    def differences(self, other: Self) -> list[str]:
        """Where `other` asks for another run than this one."""
        mine, theirs = (
            record.model_dump(include={"model", "recipe", "seed", "candidates", "decoder", "parts"})
            | record.settings
            for record in (self, other)
        )
        found = [
            f"{key} {mine[key]}, not {theirs[key]}" for key in mine if theirs.get(key, mine[key]) != mine[key]
        ]
        parts = {"times": None, "earlier run": None} | self.fingerprints
        changed = [key for key, value in parts.items() if other.fingerprints.get(key) != value]
        return found + [f"another fingerprint of the {key}" for key in changed]

    def label(self, metrics: dict[str, Any], decoder: str, candidates: str, direction: str) -> dict[str, Any]:
        """Scores of this run, with the labels of their protocol."""
        # A model that trained on its own matches among test candidates keeps that advantage.
        saw_test = candidates == "test" or (self.candidates == "test" and "self-training" in self.uses)
        by_protocol = {
            "names": decoder in READS_TEXT,
            "attributes": decoder in READS_TEXT,
            "times": decoder in BY_CONSENSUS and "times" in self.fingerprints,
            "one-to-one decoding": decoder in ONE_TO_ONE,
            "test-only candidates": saw_test,
            "approximate search": self._is_approximate(metrics, decoder),
        }
        scores = {key: value for key, value in metrics.items() if key != "approximate"}
        return {
            **self.model_dump(include={"model", "dataset", "recipe", "seed"}),
            "decoder": decoder,
            "candidates": candidates,
            "direction": direction,
            "scored_on": self._scored_on(),
            "uses": self.uses + [use for use in by_protocol if by_protocol[use] and use not in self.uses],
            **self._protocol(),
            **scores,
        }

    def _protocol(self) -> dict[str, Any]:
        """Only what departs from the usual."""
        protocol = {name: getattr(self.source, name, None) for name in PROTOCOL}
        protocol |= {"seeds_set_aside": self.wrong_seeds or None, "start_from": self.start_from}
        return {name: value for name, value in protocol.items() if value is not None}

    def _scored_on(self) -> str:
        if self.source and self.source.validation:
            return "validation links"
        return "held-out training links" if self.source and self.source.holdout else "test links"

    def _is_approximate(self, metrics: dict[str, Any], decoder: str) -> bool:
        """Ranks are always exact. What a decoder, or self-training, searches for may not be."""
        return bool(metrics.get("approximate")) and (decoder != "nearest" or "self-training" in self.uses)

    def save(self, path: Path) -> None:
        with staged(path) as draft:
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            content = json.loads(read_text(path))
            if content["format_version"] > RUN_FORMAT:
                raise KgzooError(f"{path} was written by a newer kgzoo. Upgrade kgzoo to open it.")
            return cls.model_validate(migrate_record(content))
        except (ValueError, KeyError, TypeError):
            raise KgzooError(f"{path} is damaged, or is not kgzoo's. Restore it, or fit anew.") from None
