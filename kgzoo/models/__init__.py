"""The zoo: one file a model, and one plain registry."""

from typing import Any

from kgzoo.errors import unknown
from kgzoo.models import caecgat, concord, dual_amn, names_only, rrea, rrea_text
from kgzoo.models.spec import ModelSpec

_SPECS: list[ModelSpec[Any]] = [
    rrea.BASIC,
    rrea.SEMI,
    rrea_text.SPEC,
    caecgat.SPEC,
    names_only.SPEC,
    dual_amn.SPEC,
    concord.LITE,
    concord.FULL,
    concord.TEXT,
]
MODELS = {spec.name: spec for spec in _SPECS}


def find_model(name: str) -> ModelSpec[Any]:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
