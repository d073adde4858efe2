"""What one project has learned, without its records, to be applied to other files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, FiniteFloat, ValidationError

from kgzoo.errors import KgzooError
from kgzoo.formats.packed import read_text, write_text
from kgzoo.store.store import Store
from kgzoo.text.typed_values import Style

T = TypeVar("T")


class Learned(BaseModel):
    """`styles` and `name_roles` are by source and column. `scales` and `extras` are as in `Matcher`."""

    styles: dict[str, dict[str, Style]] = {}
    name_roles: dict[str, dict[str, Literal["name", "part", "value"]]] = {}
    scales: dict[str, FiniteFloat] = {}
    extras: dict[str, FiniteFloat] = {}


def of_source(by_source: Mapping[str, Mapping[str, T]], source: str) -> dict[str, T]:
    """By column. A source of another name has the columns on which all the sources agree."""
    merged = {column: held for columns in by_source.values() for column, held in columns.items()}
    agreed = {
        column: held
        for column, held in merged.items()
        if all(columns.get(column, held) == held for columns in by_source.values())
    }
    return agreed | dict(by_source.get(Path(source).name, {}))


class SavedMatcher(BaseModel):
    """The file of `--save-matcher`. `options` are as a store keeps them."""

    kgzoo_matcher: Literal[1] = 1
    kind: str
    options: dict[str, Any]
    learned: Learned

    @classmethod
    def of(cls, store: Store) -> Self:
        readings, state = store.fact("readings"), store.fact("matcher_state")
        # A source's name may be its path.
        names = {source: Path(source).name for source in readings}
        learned = Learned(
            styles={names[source]: reading["styles"] for source, reading in readings.items()},
            name_roles={names[source]: reading["name_roles"] for source, reading in readings.items()},
            scales=state["scales"],
            extras=state["extras"],
        )
        options = store.fact("settings") | {"threshold": store.fact("threshold")}
        return cls(
            kind=store.kind,
            options={name: value for name, value in options.items() if name != "learned"},
            learned=learned,
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError:
            raise KgzooError(
                f"{path} is neither a store nor a saved matcher of this kgzoo. Name a --store or a "
                "--save-matcher."
            ) from None

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(self.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n")
