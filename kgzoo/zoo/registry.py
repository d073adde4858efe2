"""The zoo: one spec a model, and one plain registry."""

from typing import Any

from kgzoo.errors import KgzooError, unknown
from kgzoo.zoo import plugins
from kgzoo.zoo.models.alinet import spec as alinet
from kgzoo.zoo.models.bootea import spec as bootea
from kgzoo.zoo.models.caecgat import spec as caecgat
from kgzoo.zoo.models.concord import spec as concord
from kgzoo.zoo.models.conve import spec as conve
from kgzoo.zoo.models.dgmc import spec as dgmc
from kgzoo.zoo.models.dual_amn import spec as dual_amn
from kgzoo.zoo.models.gcn_align import spec as gcn_align
from kgzoo.zoo.models.gmnn import spec as gmnn
from kgzoo.zoo.models.hgcn import spec as hgcn
from kgzoo.zoo.models.hman import spec as hman
from kgzoo.zoo.models.iptranse import spec as iptranse
from kgzoo.zoo.models.jape import spec as jape
from kgzoo.zoo.models.je import spec as je
from kgzoo.zoo.models.kbat import spec as kbat
from kgzoo.zoo.models.kecg import spec as kecg
from kgzoo.zoo.models.lightea import spec as lightea
from kgzoo.zoo.models.mraea import spec as mraea
from kgzoo.zoo.models.mugnn import spec as mugnn
from kgzoo.zoo.models.naea import spec as naea
from kgzoo.zoo.models.names_only import spec as names_only
from kgzoo.zoo.models.rdgcn import spec as rdgcn
from kgzoo.zoo.models.rgcn import spec as rgcn
from kgzoo.zoo.models.rrea import spec as rrea
from kgzoo.zoo.models.rrea_text import spec as rrea_text
from kgzoo.zoo.models.rsn import spec as rsn
from kgzoo.zoo.models.seu import spec as seu
from kgzoo.zoo.models.transe import spec as transe
from kgzoo.zoo.models.transedge import spec as transedge
from kgzoo.zoo.models.transr import spec as transr
from kgzoo.zoo.spec import ModelSpec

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
    rdgcn.SPEC,
    hgcn.SPEC,
    jape.SPEC,
    dgmc.SPEC,
    rsn.SPEC,
    iptranse.SPEC,
    hman.SPEC,
    transr.SPEC,
    conve.SPEC,
    gmnn.SPEC,
    gmnn.JOINT,
    je.SPEC,
    naea.SPEC,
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
