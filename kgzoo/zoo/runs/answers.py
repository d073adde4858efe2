"""What a finished run knows: each entity's vector, and the ranking over both whole graphs."""

import json
import os
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.errors import KgzooError, nearest_spelling, unknown
from kgzoo.files import staged
from kgzoo.formats.pair_arrays import json_array
from kgzoo.graph.graph import SIDES, Side
from kgzoo.graph.pair import GraphPair, no_links
from kgzoo.matching.decoders import decode
from kgzoo.text.identifiers import last_part
from kgzoo.zoo.job import Job

LARGE_VECTORS = 2**25
"""Bytes. From here on, a run keeps its vectors to three digits, in half the room."""
LARGEST_ERROR = 1e-3
"""Relative to a vector's squared length. Float16 keeps to it unless the numbers are huge or tiny."""
_OPTIONAL_ARRAYS = ("relations", "pairs", "pair_scores")
_NAME_LENGTHS_AT = 26
"""In the header of a ZIP member, whose data follows the two fields that have these lengths."""


def shortened(embeddings: Embeddings) -> Embeddings:
    """Large vectors rounded to float16. A run is scored after that, so what it stores gives its scores."""
    vectors = embeddings.vectors
    if vectors.nbytes < LARGE_VECTORS:
        return embeddings
    rounded = _rounded(vectors)
    lengths, rounded_lengths = (np.einsum("ij,ij->i", rows, rows) for rows in (vectors, rounded))
    is_close = np.allclose(rounded_lengths, lengths, rtol=LARGEST_ERROR, atol=0)
    return replace(embeddings, vectors=rounded) if is_close else embeddings


def _rounded(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return vectors.astype(np.float16).astype(np.float32)


class Match(NamedTuple):
    entity: str
    score: float


class Training(NamedTuple):
    """What else a run needs to be scored again, or to start another. Links are [n, 2].

    Attributes:
        relations: each side's identifiers, in the order of the model's rows.
        seeds: those that it trained and decoded with.
        wrong_seeds: those that it set aside.
        known: all that it, or a run from which it started, was given.
    """

    relations: list[list[str]]
    seeds: np.ndarray
    wrong_seeds: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, pair: GraphPair) -> Self:
        """Of a run that took the pair's seeds as they are."""
        return cls([graph.relations for graph in pair.graphs], pair.train, no_links(), pair.train)


@dataclass(frozen=True, eq=False)
class Answers:
    """`entities` lists each side's identifiers in the order of the embeddings' rows, left first."""

    entities: dict[Side, list[str]]
    embeddings: Embeddings
    formula: ScoreFormula
    training: Training | None = None
    """A run of 21c26b3 or before has none."""

    @classmethod
    def decoded(cls, embeddings: Embeddings, job: Job, decoder: str) -> Self:
        pair = job.decoded_pair
        given = job.pair.train if job.settings.reads_seeds() else no_links()
        training = Training.of(pair)._replace(wrong_seeds=job.wrong_seeds, known=np.r_[given, job.known])
        entities: dict[Side, list[str]] = {"left": pair.left.entities, "right": pair.right.entities}
        return cls(entities, embeddings, decode(decoder, embeddings, pair, pair.sides).formula, training)

    @property
    def matrix(self) -> ScoreMatrix:
        left, right = np.split(np.arange(len(self.embeddings.vectors)), [len(self.entities["left"])])
        return ScoreMatrix(self.embeddings.vectors, (left, right), self.formula)

    def embed(self, entities: Sequence[str], side: Side) -> np.ndarray:
        positions = self._find(entities, side)
        return self.embeddings.vectors[positions + (len(self.entities["left"]) if side == "right" else 0)]

    def match(self, entities: Sequence[str], k: int, side: Side) -> list[list[Match]]:
        if k < 1:
            raise KgzooError(f"The number of candidates must be at least 1, not {k}.")
        rows = self._find(entities, side)
        best = (self.matrix if side == "left" else self.matrix.transposed()).best_of(rows, k)
        others = self.entities[_other(side)]
        return [
            [Match(others[position], score) for position, score in zip(*row, strict=True)]
            for row in zip(best.positions.tolist(), best.scores.tolist(), strict=True)
        ]

    @cached_property
    def stored_type(self) -> str:
        """Float16 if that loses nothing, as after `shortened`."""
        vectors = self.embeddings.vectors
        is_short = vectors.nbytes >= LARGE_VECTORS and np.array_equal(_rounded(vectors), vectors)
        return "float16" if is_short else "float32"

    @staticmethod
    def vector_bytes(path: Path) -> tuple[int, int]:
        """Where the vectors' numbers begin in a saved archive, which is not compressed, and their length."""
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            member = archive.getinfo("vectors.npy")
            file.seek(member.header_offset + _NAME_LENGTHS_AT)
            file.seek(sum(struct.unpack("<HH", file.read(4))), os.SEEK_CUR)
            end = file.tell() + member.file_size
            np.lib.format.read_magic(file)
            np.lib.format.read_array_header_1_0(file)
            return file.tell(), end - file.tell()

    def save(self, path: Path) -> None:
        about = dict(vars(self.embeddings))
        arrays = {key: about.pop(key) for key in ("vectors", *_OPTIONAL_ARRAYS)}
        arrays["vectors"] = np.ascontiguousarray(arrays["vectors"], self.stored_type)
        header: dict[str, Any] = {"entities": self.entities, "embeddings": about}
        if self.training:
            header["relations"], *links = self.training
            arrays |= dict(zip(Training._fields[1:], links, strict=True))
        with staged(path) as draft:
            np.savez(
                draft,
                allow_pickle=False,
                header=json_array(header),
                **{key: array for key, array in arrays.items() if array is not None},
                **self.formula.to_arrays(),
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            header = json.loads(saved["header"].tobytes())
            embeddings = Embeddings(
                saved["vectors"].astype(np.float32, copy=False),
                **{key: saved.get(key) for key in _OPTIONAL_ARRAYS},
                **header["embeddings"],
            )
            training = None
            if "relations" in header:
                training = Training(header["relations"], *(saved[name] for name in Training._fields[1:]))
            return cls(header["entities"], embeddings, ScoreFormula.from_arrays(saved), training)

    @cached_property
    def _positions(self) -> dict[Side, dict[str, int]]:
        return {side: {entity: i for i, entity in enumerate(self.entities[side])} for side in SIDES}

    def _find(self, entities: Sequence[str], side: Side) -> np.ndarray:
        if side not in SIDES:
            raise unknown("side", side, SIDES)
        if isinstance(entities, str):
            raise KgzooError(f"Give a list of entities, such as [{entities!r}].")
        known = self._positions[side]
        for entity in entities:
            if entity not in known:
                raise KgzooError(
                    f"The {side} graph has no entity {entity!r}. {self._advice(str(entity), side)}"
                )
        return np.array([known[entity] for entity in entities], np.int64)

    def _advice(self, entity: str, side: Side) -> str:
        if entity in self._positions[_other(side)]:
            return f"It is in the {_other(side)} graph: use --side {_other(side)}."
        # Compare last parts only, since IRIs share a long prefix.
        if nearest := nearest_spelling(entity, self.entities[side], last_part):
            return f"Did you mean {nearest!r}?"
        return f"Its identifiers look like {self.entities[side][0]!r}."


def _other(side: Side) -> Side:
    return "right" if side == "left" else "left"
