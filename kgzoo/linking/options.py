"""The options of `align` and `cluster`, and how a store keeps them."""

import json
import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from kgzoo.errors import KgzooError
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.packed import checked_encoding
from kgzoo.linking.learned import Learned, SavedMatcher
from kgzoo.store.store import LINKS, Store
from kgzoo.text.encoder_folder import EncoderFolder, locate
from kgzoo.text.roles import role_named
from kgzoo.zoo.plugins import code_fingerprint
from kgzoo.zoo.registry import MODELS, Model, find_model

logger = logging.getLogger(__name__)

USUAL_THRESHOLD = 0.5
_LISTS = ("types", "must_agree", "values", "id", "ignore")
_NO_SETTINGS = ("kind", "threshold", "bases", "kept")
"""These do not bear on a pair's log-odds."""


@dataclass(frozen=True)
class Options:
    """`kind` is `links` or `clusters`. The others are described under `align` and `cluster`."""

    kind: str
    threshold: float = USUAL_THRESHOLD
    bases: tuple[str, str] = DEFAULT_BASES
    model: Model | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    parts: int | None = None
    types: Sequence[str] = ()
    must_agree: Sequence[str] = ()
    many_to_one: bool = False
    clean: bool = False
    encoder: str | None = None
    values: Sequence[str] = ()
    id: Sequence[str] = ()
    ignore: Sequence[str] = ()
    same_as: bool = True
    roles: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    about: str | None = None
    learned: Learned = field(default_factory=Learned)
    """What another project has taught."""
    kept: Collection[str] = ()
    """The names of those that come from the store. They may name columns that have gone since."""

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise KgzooError(f"The threshold is a probability from 0 to 1, not {self.threshold}.")
        if self.model:
            spec = find_model(self.model)
            spec.settings(spec.fastest_recipe, self.settings)
        elif self.settings:
            raise KgzooError("Settings belong to a model. Name it with --model.")

    @classmethod
    def of(
        cls, kind: str, given: Mapping[str, Any], store: Store | None, saved: SavedMatcher | None = None
    ) -> Self:
        """From a call's arguments.

        One that is None or empty is the `saved` matcher's, the store's, or the default.
        """
        options = {name: value for name, value in given.items() if value is not None}
        options |= {name: texts(options[name]) for name in _LISTS if name in options}
        options["roles"] = {column: role_named(role) for column, role in options.get("roles", {}).items()}
        if "encoding" in options:
            options["encoding"] = checked_encoding(options["encoding"])
        if encoder := options.pop("encoder", None):
            # One that cannot be run is refused before the sources are read.
            options["encoder"] = os.path.abspath(encoder) if Path(encoder).is_dir() else os.fspath(encoder)
            EncoderFolder.open(options["encoder"])
        options = {name: value for name, value in options.items() if value not in ([], {})}
        kept = {}
        if saved:
            kept = cls._kept(kind, saved.options, options, "the other project's") | {"learned": saved.learned}
        if store and store.generation:
            stored = store.fact("settings") | {"threshold": store.fact("threshold")}
            kept |= cls._kept(kind, stored, options | kept, "the store's")
        return cls(kind, **_checked(kept | options), kept=set(kept))

    @classmethod
    def _kept(
        cls, kind: str, stored: Mapping[str, Any], given: Mapping[str, Any], whose: str
    ) -> dict[str, Any]:
        """The stored options that are not given anew. A model's settings and parts go with it."""
        usual = cls(kind).describe() | {"threshold": USUAL_THRESHOLD}
        has_other_model = "model" in given and given["model"] != stored.get("model")
        replaced = {
            *given,
            *(("settings", "parts") if has_other_model else ()),
            "clean" if kind == LINKS else "many_to_one",
        }
        kept = {
            name: value
            for name, value in stored.items()
            if name in usual.keys() - replaced and value != usual[name]
        }
        _check_trusted(kept)
        if kept:
            said = ", ".join(
                "what it learned from another"
                if name == "learned"
                else f"{name} {json.dumps(value, ensure_ascii=False)}"
                for name, value in kept.items()
            )
            logger.info("Using %s options: %s. Give others, or --forget, to change them.", whose, said)
        return kept

    @classmethod
    def stored(cls, store: Store) -> Self:
        _check_trusted(settings := store.fact("settings"))
        return cls(store.kind, store.fact("threshold"), **_checked(settings))

    def describe(self) -> dict[str, Any]:
        """The settings as JSON. A model from outside the zoo is named with the fingerprint of its code."""
        described = {name: value for name, value in vars(self).items() if name not in _NO_SETTINGS}
        described["learned"] = self.learned.model_dump(mode="json", exclude_defaults=True)
        described["settings"] = dict(sorted(self.settings.items()))
        if self.model:
            spec = find_model(self.model)
            described["model"] = spec.name if spec.name in MODELS else f"{spec.name} {code_fingerprint(spec)}"
        return json.loads(json.dumps(described, default=str))


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    return {**options, "learned": Learned.model_validate(options.get("learned", {}))}


def _check_trusted(settings: Mapping[str, Any]) -> None:
    """A store may come from anyone, so it never says which code to run or what to download."""
    if settings.get("model") not in (None, *MODELS):
        raise KgzooError(
            "This store was linked with a model of your own, which it does not hold. Run kgzoo align with "
            "--model and --store again, or add --forget to do without it."
        )
    if settings.get("encoder"):
        locate(settings["encoder"], may_download=False)


def texts(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
