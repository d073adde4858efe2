"""The tables and figures of the RREA and CAECGAT papers, with the figures that they publish."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kgzoo.zoo.experiments.plan import Plan, Row, at_ratio
from kgzoo.zoo.models.gcn_align.spec import APART
from kgzoo.zoo.registry import Model, find_model

DBP15K = ("zh_en", "ja_en", "fr_en")
ALL_FIVE = (*DBP15K, "dwy_wd", "dwy_yg")
HITS = ("hits@1", "hits@10", "mrr")
SHAPES = ("shape_cosine", "shape_l2")
UNTRAINED = APART | {"epochs": 0}


def _row(label: str, model: Model, hits: Sequence[float] = (), *given: str, **settings: Any) -> Row:
    """`hits` are the published Hits@1, in the order of `ALL_FIVE`, and `given` is what they used."""
    return Row(
        label,
        model,
        settings,
        published={dataset: {"hits@1": figure} for dataset, figure in zip(ALL_FIVE, hits, strict=False)},
        published_with=given,
        takes_extras=not {"attributes", "relation seeds"}.isdisjoint(given),
    )


def _shape(label: str, model: str, figures: Sequence[tuple[float, float]], **settings: Any) -> Row:
    published = {d: dict(zip(SHAPES, both, strict=True)) for d, both in zip(DBP15K, figures, strict=True)}
    return Row(label, model, settings, find_model(model).fastest_recipe, published=published)


def _gcn(label: str, hits: Sequence[float], **settings: Any) -> Row:
    """The RREA paper's own variant of GCN-Align, which our fast recipe stands for."""
    return replace(_row(label, "gcn-align", hits, **settings), recipe="fast")


def _constrained(row: Row, orthogonal: Sequence[float], unit: Sequence[float]) -> list[Row]:
    return [row] + [
        _row(
            f"{row.label}, {kind} W",
            row.model,
            hits,
            *row.published_with,
            transformation=kind,
            **row.settings,
        )
        for kind, hits in (("orthogonal", orthogonal), ("unit", unit))
    ]


def _curves(rows: Sequence[Row], ratios: Sequence[float]) -> list[Row]:
    return [at_ratio(row, ratio) for row in rows for ratio in ratios]


GCN = _gcn("GCN-Align", (0.449, 0.464, 0.463))
GCN_ORTHOGONAL = _gcn("Orthogonal", (0.448, 0.466, 0.462), transformation="orthogonal")
MRAEA = _row("MRAEA", "mraea", (0.638, 0.646, 0.666))
MRAEA_SEMI = _row("MRAEA (semi)", "mraea-semi", (0.757, 0.758, 0.781))
MUGNN = _row("MuGNN", "mugnn", (0.494, 0.501, 0.495, 0.616, 0.741), "relation seeds")
KECG = _row("KECG", "kecg", (0.477, 0.489, 0.486, 0.632, 0.728))
RREA = _row("RREA (basic)", "rrea-basic", (0.715, 0.713, 0.739, 0.753, 0.839))
CAECGAT = _row("CAECGAT", "caecgat", (0.756, 0.836, 0.947), "translations")
GAT = _row("GAT", "caecgat", (0.639, 0.724, 0.862), "translations", cross_gate=False)
BOOTEA = _row("BootEA", "bootea", (0.629, 0.622, 0.653, 0.747, 0.761))
NAEA = _row("NAEA", "naea", (0.650, 0.641, 0.673, 0.767, 0.778))
WITH_NAMES = [
    _row("GMNN", "gmnn", (0.679, 0.740, 0.894), "translations"),
    _row("RDGCN", "rdgcn", (0.708, 0.767, 0.886), "translations"),
    _row("HGCN", "hgcn", (0.720, 0.766, 0.892), "translations"),
]
STRUCTURAL = [
    _row("JAPE", "jape", (0.411, 0.362, 0.323, 0.318, 0.236), "attributes", "relation seeds"),
    _row("GCN-Align with attributes", "gcn-align", (0.412, 0.399, 0.372, 0.506, 0.597), "attributes"),
    MUGNN,
    KECG,
    _row("AliNet", "alinet", (0.539, 0.549, 0.552, 0.690, 0.786)),
]

PRESETS = {
    "rrea-table-2": Plan(
        "Shape similarity without seeds",
        [
            _shape(
                "Random", "gcn-align", [(0.997, 0.996), (0.996, 0.995), (0.998, 0.997)], depth=0, **UNTRAINED
            ),
            _shape("TransE", "transe", [(0.682, 0.657), (0.693, 0.665), (0.548, 0.534)], use_seeds=False),
            _shape(
                "Untrained GCN", "gcn-align", [(0.982, 0.976), (0.979, 0.981), (0.975, 0.968)], **UNTRAINED
            ),
            _shape("GCN, apart loss", "gcn-align", [(0.664, 0.641), (0.676, 0.643), (0.526, 0.498)], **APART),
        ],
        DBP15K,
        SHAPES,
    ),
    "rrea-table-3": Plan(
        "GCN-Align's matrix under each constraint",
        [
            _gcn("Free, He start", (0.340, 0.361, 0.344), transformation="he"),
            _gcn("Free, orthogonal start", (0.349, 0.374, 0.351), transformation="orthogonal-start"),
            _gcn("Diagonal", (0.438, 0.449, 0.453), transformation="diagonal"),
            replace(GCN, label="Unit"),
            GCN_ORTHOGONAL,
        ],
        DBP15K,
    ),
    "rrea-table-4": Plan(
        "The constraints in larger models",
        [
            *_constrained(MUGNN, (0.502, 0.508, 0.511), (0.505, 0.511, 0.514)),
            *_constrained(KECG, (0.481, 0.499, 0.497), (0.484, 0.502, 0.501)),
            *_constrained(
                _row("AliNet", "alinet", (0.525, 0.539, 0.535), relation_weight=0),
                (0.538, 0.557, 0.562),
                (0.543, 0.561, 0.565),
            ),
        ],
        DBP15K,
    ),
    "rrea-table-5": Plan(
        "Link-prediction models as aligners",
        [
            _row("TransE", "transe", (0.423, 0.421, 0.449)),
            _row("TransR", "transr", (0.259, 0.222, 0.059)),
            _row("ConvE", "conve", (0.169, 0.192, 0.240)),
            replace(GCN_ORTHOGONAL, label="GCN"),
            _row("RGCN", "rgcn", (0.419, 0.424, 0.431)),
            _row("KBAT", "kbat", (0.323, 0.311, 0.307)),
        ],
        DBP15K,
    ),
    "rrea-table-7": Plan(
        "Models that read names",
        [
            *WITH_NAMES,
            _row("MRAEA (text)", "mraea-text", (0.778, 0.889, 0.950), "translations"),
            _row("DGMC", "dgmc", (0.801, 0.848, 0.933), "translations"),
            _row("RREA (text)", "rrea-text", (0.822, 0.918, 0.963), "translations"),
        ],
        DBP15K,
        HITS,
    ),
    "rrea-table-8": Plan(
        "Basic and semi-supervised models",
        [
            *STRUCTURAL,
            _row("RSN", "rsn", (0.508, 0.507, 0.516, 0.607, 0.689)),
            _row("TransEdge", "transedge", (0.659, 0.646, 0.649, 0.692, 0.726), "relation seeds"),
            MRAEA,
            RREA,
            BOOTEA,
            NAEA,
            _row("TransEdge (semi)", "transedge-semi", (0.735, 0.719, 0.710, 0.788, 0.792), "relation seeds"),
            MRAEA_SEMI,
            _row("RREA (semi)", "rrea-semi", (0.801, 0.802, 0.827, 0.854, 0.874)),
        ],
        ALL_FIVE,
        HITS,
    ),
    "rrea-table-9": Plan(
        "RREA's parts, added in turn",
        [
            GCN,
            replace(_gcn("and CSLS", (0.487, 0.507, 0.503)), decoder="csls"),
            _row("and relational reflection", "rrea-basic", (0.631, 0.644, 0.667), dual_aspect=False),
            replace(RREA, label="and the dual aspect"),
        ],
        DBP15K,
    ),
    "rrea-figure-5": Plan(
        "Accuracy by the share of seeds", _curves([MUGNN, MRAEA, RREA], (0.1, 0.2, 0.3, 0.4)), DBP15K
    ),
    "rrea-figure-6": Plan(
        "RREA's depth and margin",
        [
            Row(RREA.label, RREA.model, {key: value}, point=(key, value))
            for key, values in (("depth", (1, 2, 3, 4)), ("margin", (1, 2, 3, 4, 5)))
            for value in values
        ],
        DBP15K,
    ),
    "caecgat-table-3": Plan(
        "CAECGAT and earlier models",
        [
            _row("JE", "je", (0.213, 0.189, 0.154)),
            _row("MTransE", "mtranse", (0.308, 0.279, 0.244)),
            _row("IPTransE", "iptranse", (0.406, 0.367, 0.333)),
            BOOTEA,
            *STRUCTURAL,
            *WITH_NAMES,
            _row("HMAN", "hman", (0.562, 0.567, 0.540), "attributes"),
            NAEA,
            MRAEA_SEMI,
            _row("GM-EHD-JEA", "gm-ehd-jea", (0.736, 0.792, 0.924), "translations"),
            CAECGAT,
        ],
        DBP15K,
        HITS,
    ),
    "caecgat-table-4": Plan(
        "CAECGAT's ablations",
        [
            _row("Names alone", "names-only", (0.561, 0.671, 0.855), "translations"),
            GAT,
            _row("CrossGCN", "caecgat", (0.655, 0.721, 0.938), "translations", attention=False),
            _row("CAECGAT, 1 layer", "caecgat", (0.723, 0.819, 0.936), "translations", depth=1),
            CAECGAT,
            _row("CAECGAT, 3 layers", "caecgat", (0.750, 0.825, 0.938), "translations", depth=3),
        ],
        DBP15K,
        HITS,
    ),
    "caecgat-figure-3": Plan(
        "CAECGAT and GAT by the share of seeds",
        _curves([GAT, CAECGAT], (0.1, 0.2, 0.3, 0.4, 0.5)),
        DBP15K,
        ("mrr", "hits@1"),
    ),
}
_PUBLISHED = [
    *(row for plan in PRESETS.values() for row in plan.rows if row.published),
    _row("Dual-AMN", "dual-amn", (0.731, 0.726, 0.756)),
]


def with_published(row: Row) -> Row:
    """The row with a paper's figures, if one reports that model with those settings and that decoder."""

    spec = find_model(row.model)
    same = [
        known
        for known in _PUBLISHED
        if (known.model, known.train_ratio) == (row.model, row.train_ratio)
        and (known.decoder or spec.decoder) == (row.decoder or spec.decoder)
        and spec.settings(known.recipe or row.recipe, known.settings) == row.resolved()
    ]
    best = min(same, key=lambda known: known.takes_extras != row.takes_extras, default=row)
    return replace(row, published=best.published, published_with=best.published_with)
