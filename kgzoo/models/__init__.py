"""The zoo: one spec a model, and one plain registry."""

from typing import Any

from kgzoo.errors import KgzooError, unknown
from kgzoo.models import (
    alinet,
    bootea,
    caecgat,
    concord,
    conve,
    dgmc,
    dual_amn,
    gcn_align,
    gmnn,
    hgcn,
    hman,
    iptranse,
    jape,
    kbat,
    kecg,
    lightea,
    mraea,
    mugnn,
    names_only,
    plugins,
    rgcn,
    rrea,
    rrea_text,
    rsn,
    seu,
    transe,
    transedge,
    transr,
)
from kgzoo.models.spec import ModelSpec

_SPECS: list[ModelSpec[Any]] = [
    rrea.BASIC,
    rrea.SEMI,
    rrea_text.SPEC,
    caecgat.SPEC,
    names_only.SPEC,
    dual_amn.SPEC,
    dual_amn.SEMI,
    lightea.BASIC,
    lightea.SEMI,
    seu.SPEC,
    concord.LITE,
    concord.FULL,
    concord.TEXT,
    gcn_align.SPEC,
    mugnn.SPEC,
    rgcn.SPEC,
    mraea.BASIC,
    mraea.SEMI,
    mraea.TEXT,
    kecg.SPEC,
    alinet.SPEC,
    kbat.SPEC,
    transe.SHARING,
    transe.MAPPING,
    bootea.SPEC,
    transedge.BASIC,
    transedge.SEMI,
    hgcn.RDGCN,
    hgcn.HGCN,
    jape.SPEC,
    dgmc.SPEC,
    rsn.SPEC,
    iptranse.SPEC,
    hman.SPEC,
    transr.SPEC,
    conve.SPEC,
    gmnn.SPEC,
]
MODELS = {spec.name: spec for spec in _SPECS}


Model = str | ModelSpec[Any]
"""A name of the zoo or of an installed package, `FILE.py:NAME`, or a spec."""


def find_model(model: Model) -> ModelSpec[Any]:
    if isinstance(model, ModelSpec):
        spec = model
    elif not isinstance(model, str):
        raise KgzooError(
            f"A model is a name, FILE.py:NAME or a kgzoo.ModelSpec, not a {type(model).__name__}. "
            "To score a Keras model or vectors as they are, use kgzoo.evaluate."
        )
    elif model in MODELS:
        return MODELS[model]
    elif plugins.is_file(model):
        spec = plugins.from_file(model)
    elif model in plugins.installed():
        spec = plugins.from_package(model)
    else:
        raise KgzooError(f"{unknown('model', model, [*MODELS, *plugins.installed()])} Or give FILE.py:NAME.")
    if MODELS.get(spec.name, spec) is not spec:
        raise KgzooError(f"The zoo already has a model called {spec.name}. Give yours another name.")
    return spec
