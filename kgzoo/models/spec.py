"""What a zoo entry consists of."""

import pkgutil
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pydantic

from kgzoo.errors import KgzooError, unknown
from kgzoo.graph.pair import Candidates, Entities, GraphPair, Pools
from kgzoo.runtime import load_keras
from kgzoo.search.embeddings import Embeddings

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner


class Settings(pydantic.BaseModel):
    """A model's typed settings. Each field's docstring is its help text."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def reads_seeds(self) -> bool:
        """If not, the model is given a pair without training links."""
        return True

    def needs_seeds(self) -> bool:
        return self.reads_seeds()

    def reads_names(self) -> bool:
        return False

    def reads_attributes(self) -> bool:
        return False

    def uses(self) -> list[str]:
        """What a result rests on besides the graphs, seeds and names."""
        return []


@dataclass(frozen=True, eq=False)
class Task:
    """What a model is built for."""

    pair: GraphPair
    candidates: Candidates
    seed: int
    names: list[str] | None = None
    """One for each entity, if the model reads names. That of a nameless entity is empty."""
    attributes: np.ndarray | None = None
    """[n, 2] entities, each with the number of one of its attributes, if the model reads those."""
    withheld: Entities = ()
    """Right entities that must not be matched."""

    @property
    def pools(self) -> Pools:
        left, right = self.pair.pools(self.candidates)
        return left, right[~np.isin(right, self.withheld)]


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class ModelSpec(Generic[S]):
    """A model's builder, recipes (the default one first), published decoder and citation.

    `build` may be named as `module:function`, so that the zoo can be listed without TensorFlow.
    """

    name: str
    build: "Callable[[Task, S], Aligner | Embeddings] | str"
    recipes: Mapping[str, S]
    decoder: str = "csls"
    summary: str = ""
    citation: str = ""
    trains: bool = True
    """If not, `build` gives the embeddings at once, without TensorFlow."""
    extras: typing.Literal["attributes", "relation seeds"] | None = None
    """What it reads of a folder of extras."""

    def make(self, task: Task, settings: S) -> "Aligner | Embeddings":
        """Build the model, with Keras seeded for its initial weights."""
        if self.trains:
            load_keras().utils.set_random_seed(task.seed)
        build = pkgutil.resolve_name(self.build) if isinstance(self.build, str) else self.build
        return build(task, settings)

    @property
    def fastest_recipe(self) -> str:
        return "fast" if "fast" in self.recipes else self.choose_recipe(None)

    def choose_recipe(self, recipe: str | None) -> str:
        if recipe is not None and recipe not in self.recipes:
            raise unknown(f"{self.name} recipe", recipe, self.recipes)
        return recipe or next(iter(self.recipes))

    def settings(self, recipe: str | None, changes: Mapping[str, Any]) -> S:
        """A recipe's settings with `changes` applied. Values may be text, as on a command line."""
        base = self.recipes[self.choose_recipe(recipe)]
        for key in changes:
            if key not in type(base).model_fields:
                raise unknown(f"{self.name} setting", key, type(base).model_fields)
        try:
            return type(base).model_validate({**base.model_dump(), **changes})
        except pydantic.ValidationError as error:
            problems = (f"{e['loc'][0]}={e['input']} is not valid. {e['msg']}." for e in error.errors())
            raise KgzooError(f"The setting {' '.join(problems)}") from None
