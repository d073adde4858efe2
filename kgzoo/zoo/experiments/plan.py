"""What a benchmark runs: rows by data sets by folds by seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple, Self

from kgzoo.errors import KgzooError, unknown
from kgzoo.zoo.registry import Model, find_model
from kgzoo.zoo.spec import Settings

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Row:
    """One way to run a model. `published` gives figures by data set and measure."""

    label: str
    model: Model
    settings: Mapping[str, Any] = field(default_factory=dict)
    recipe: str | None = None
    decoder: str | None = None
    train_ratio: float | None = None
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    published_with: tuple[str, ...] = ()
    """What the published figures used that a user has to supply."""
    takes_extras: bool = False
    point: tuple[str, float] | None = None
    """Its place on a curve: what varies, and its value. The rows of one curve share a label."""
    swept: Mapping[str, Any] = field(default_factory=dict)
    """Those of its settings that other rows of its label have other values for."""

    @property
    def title(self) -> str:
        label = " ".join([self.label, *(f"{key}={value}" for key, value in self.swept.items())])
        return f"{label}, {self.point[0]} {self.point[1]:g}" if self.point else label

    @property
    def unswept(self) -> Self:
        """The row under the title that it shares with its rivals in a sweep."""
        return replace(self, swept={})

    def resolved(self) -> Settings:
        return find_model(self.model).settings(self.recipe, self.settings)

    def with_settings(self, changes: Mapping[str, Any], shown: Sequence[str]) -> Self:
        """Apply the changes that its model has and that the row does not fix, naming the `shown` ones."""
        applicable = {
            k: v for k, v in changes.items() if hasattr(self.resolved(), k) and k not in self.settings
        }
        return replace(
            self,
            settings={**self.settings, **applicable},
            swept={key: applicable[key] for key in shown if key in applicable},
        )


class Cell(NamedTuple):
    row: Row
    dataset: str
    seed: int
    fold: int = 1

    def __str__(self) -> str:
        fold = f", fold {self.fold}" if self.fold > 1 else ""
        return f"{self.row.title} on {self.dataset}{fold}, seed {self.seed}"


@dataclass(frozen=True)
class Plan:
    title: str
    rows: Sequence[Row]
    datasets: Sequence[str]
    measures: Sequence[str] = ("hits@1", "mrr")
    """The first one is plotted."""
    seeds: Sequence[int] = (0, 1, 2)
    candidates: str | None = None
    names: str | None = None
    extras: str | None = None
    folds: Sequence[int] = (1,)
    holdout: float | None = None
    validation: bool = False
    """With a `holdout` too, that serves the data sets that have no validation links."""
    protocol: Mapping[str, float] = field(default_factory=dict)
    """`few_seeds`, `wrong_seeds` and `dangling`, as `load_dataset` takes them."""
    both_protocols: bool = True

    @property
    def is_tuning(self) -> bool:
        return self.validation or self.holdout is not None

    def cells(self) -> list[Cell]:
        runs = product(self.datasets, self.folds, self.seeds, self.rows)
        return [Cell(row, dataset, seed, fold) for dataset, fold, seed, row in runs]

    def only(self, models: Sequence[Model]) -> Self:
        known = list(dict.fromkeys(str(row.model) for row in self.rows))
        for model in models:
            if model not in known:
                raise unknown("model of this preset", str(model), known)
        return replace(self, rows=[row for row in self.rows if row.model in models])

    def varied(
        self,
        settings: Mapping[str, Sequence[Any]],
        train_ratios: Sequence[float],
        recipe: str | None,
        decoder: str | None,
    ) -> Self:
        """Every row under every combination of the settings' values, checked before anything runs."""
        specs = [find_model(row.model) for row in self.rows]
        recipes = sorted({name for spec in specs for name in spec.recipes})
        if recipe and recipe not in recipes:
            raise unknown("recipe", recipe, recipes)
        known = sorted({key for row in self.rows for key in type(row.resolved()).model_fields})
        count = (
            len(self.rows)
            * len(self.datasets)
            * len(self.seeds)
            * len(self.folds)
            * max(1, len(train_ratios))
        )
        for key, values in settings.items():
            count *= len(values)
            if key not in known:
                raise unknown("setting", key, known)
        if count > MAX_RUNS:
            raise KgzooError(
                f"That makes {count:,} runs, and the limit is {MAX_RUNS:,}. Split the benchmark."
            )
        if train_ratios and any(row.point for row in self.rows):
            raise KgzooError("This preset draws curves of its own. Leave --train-ratio out.")
        shown, rows = [key for key, values in settings.items() if len(values) > 1], {}
        ratios: list[float | None] = [*train_ratios] or [None]
        for row, spec in zip(self.rows, specs, strict=True):
            wanted = recipe if recipe in spec.recipes else None
            row = replace(row, recipe=row.recipe or wanted, decoder=row.decoder or decoder)
            for values, ratio in product(product(*settings.values()), ratios):
                new = row.with_settings(dict(zip(settings, values, strict=True)), shown)
                new = new if ratio is None else at_ratio(new, ratio)
                new.resolved()
                rows[new.title] = new
        return replace(self, rows=list(rows.values()))


def at_ratio(row: Row, ratio: float) -> Row:
    return replace(row, train_ratio=ratio, point=("seed ratio", ratio), published={})
