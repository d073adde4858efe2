"""The zoo: one file a model, and one plain registry."""

from typing import Any

from kgzoo.errors import unknown
from kgzoo.models import (
    alinet,
    caecgat,
    concord,
    dual_amn,
    gcn_align,
    kbat,
    kecg,
    mraea,
    mugnn,
    names_only,
    rgcn,
    rrea,
    rrea_text,
    transe,
)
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
    gcn_align.SPEC,
    mugnn.SPEC,
    rgcn.SPEC,
    mraea.BASIC,
    mraea.SEMI,
    kecg.SPEC,
    alinet.SPEC,
    kbat.SPEC,
    transe.SHARING,
    transe.MAPPING,
]
MODELS = {spec.name: spec for spec in _SPECS}


def find_model(name: str) -> ModelSpec[Any]:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
