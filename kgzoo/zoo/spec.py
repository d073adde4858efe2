"""What a zoo entry consists of."""

import pkgutil
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np
import pydantic

from kgzoo.compute.search.embeddings import Embeddings, checked_embeddings
from kgzoo.errors import KgzooError, unknown
from kgzoo.graph.pair import Candidates, Entities, GraphPair, Pools
from kgzoo.matching.decoders import check_decoder
from kgzoo.runtime import load_keras
from kgzoo.text import ngrams

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner


class Settings(pydantic.BaseModel):
    """The base of a model's typed settings. Each field's docstring is its help text.

    Override `reads_names`, `reads_attributes`, `reads_times`, `reads_seeds` or `uses` to say what
    the model rests on.

    Example:
        >>> class Mine(kgzoo.Settings):
        ...     width: int = 64
        >>> Mine(width="32").width
        32
    """

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def reads_seeds(self) -> bool:
        """If not, the model is given a pair without training links."""
        return True

    def needs_seeds(self) -> bool:
        return self.reads_seeds()

    def checks_seeds(self) -> bool:
        """If so, the seeds that the graphs contradict are set aside before the model is built."""
        return False

    def reads_times(self) -> bool:
        """Whether a result rests on the edges' times, if the graphs have any."""
        return False

    def reads_names(self) -> bool:
        return False

    def reads_attributes(self) -> bool:
        return False

    def uses(self) -> list[str]:
        """What a result rests on besides the graphs, seeds and names."""
        return []


@dataclass(frozen=True, eq=False)
class Task:
    """What a model is built for. kgzoo makes it, and gives it to a spec's `build`.

    Args:
        pair: the graphs, with the seeds as `pair.train`. A model must not read `pair.test`.
        candidates: `test` or `all`. `task.pools` holds the entities that are open to matching under it.
        seed: for every random choice.
        names: one for each entity, if the settings read names. That of a nameless entity is empty.
        attributes: [n, 2] entities, each with the number of an attribute, if the settings read those.
        withheld: right entities that must not be matched.
        ngram_version: how names are cut into n-grams. Only a run of an earlier release has a lower one.

    Example:
        >>> task = kgzoo.Task(kgzoo.load_dataset(), "all", seed=0)
        >>> [len(pool) for pool in task.pools]
        [219, 219]
    """

    pair: GraphPair
    candidates: Candidates
    seed: int
    names: list[str] | None = None
    attributes: np.ndarray | None = None
    withheld: Entities = ()
    ngram_version: int = ngrams.VERSION
    _kept: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @property
    def pools(self) -> Pools:
        left, right = self.pair.pools(self.candidates)
        return left, right[~np.isin(right, self.withheld)]

    def keep(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """An array that is computed once and saved with the model, so that loading needs no other file.

        Args:
            name: what to keep it under.
            compute: gives the array.

        Returns:
            The array, as it was computed or as it was saved.
        """
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class ModelSpec(Generic[S]):
    """A model: what it is called, its recipes and how to build it.

    Args:
        name: letters, digits, `-`, `_` and `.`. Results and run folders carry it.
        build: a function of a `Task` and the settings. It returns a compiled `kgzoo.training.Aligner` or,
            if nothing is trained, [entities, d] vectors. It may be named as `module:function`.
        recipes: settings by name, the default first.
        decoder: how its candidates are ranked by default.
        summary: one line on what it is.
        citation: where it was published.
        trains: False if `build` gives vectors, which then needs no TensorFlow.
        extras: what it reads of a folder of extras, `attributes`, `relation seeds` or `both`.

    Example:
        >>> def degrees(task, settings):
        ...     return np.bincount(task.pair.edges[:, 0], minlength=task.pair.entity_count)[:, None]
        >>> spec = kgzoo.ModelSpec("degrees", degrees, trains=False)
        >>> kgzoo.fit(spec, "demo").result["hits@1"] < 0.1
        True
    """

    name: str
    build: "Callable[[Task, S], Aligner | Embeddings | np.ndarray] | str"
    recipes: Mapping[str, S] = field(default_factory=lambda: {"default": cast(S, Settings())})
    decoder: str = "csls"
    summary: str = ""
    citation: str = ""
    trains: bool = True
    extras: typing.Literal["attributes", "relation seeds", "both"] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*", str(self.name)):
            raise KgzooError(f"{self.name!r} cannot name a model. Use letters, digits, -, _ and a full stop.")
        if not (self.recipes and all(isinstance(recipe, Settings) for recipe in self.recipes.values())):
            raise KgzooError(f"The recipes of {self.name} must map names to instances of kgzoo.Settings.")
        check_decoder(self.decoder)

    def reads_extra(self, kind: str) -> bool:
        return self.extras in (kind, "both")

    @property
    def builder(self) -> Callable[[Task, S], Any]:
        return pkgutil.resolve_name(self.build) if isinstance(self.build, str) else self.build

    def make(self, task: Task, settings: S) -> "Aligner | Embeddings":
        """Build the model, with Keras seeded for its initial weights."""
        if self.trains:
            load_keras().utils.set_random_seed(task.seed)
        built = self.builder(task, settings)
        if not hasattr(built, "fit"):
            return checked_embeddings(built, task.pair.entity_count, f"The result of {self.name}'s build")
        if not (self.trains and hasattr(built, "learn") and built.compiled):
            raise KgzooError(
                f"{self.name}'s build must return a compiled kgzoo.training.Aligner, with trains=True in its "
                "spec. Wrap the encoder and the loss in one, and call its compile with an optimizer."
            )
        return built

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
            problems = (
                f"{e['loc'][0]}={e['input']} is not valid. {e['msg']}."
                if e["loc"]
                else f"is not valid. {e['msg']}."
                for e in error.errors()
            )
            raise KgzooError(f"The setting {' '.join(problems)}") from None
