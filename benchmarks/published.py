"""Published scores on DBP15K, by the `kgzoo fit` options that they stand for.

Each has Hits@1, Hits@10 and MRR, each for zh_en, ja_en and fr_en, or None where we have seen no figure.
They are from the RREA and CAECGAT papers, but for Dual-AMN's and DATTI's.
"""

from groups import DATTI, EXTRAS, TRANSLATED

MEASURES = ("hits@1", "hits@10", "mrr")
NONE = (None, None, None)
PUBLISHED = {
    "rrea-basic": ((0.715, 0.713, 0.739), (0.929, 0.933, 0.946), (0.794, 0.793, 0.816)),
    "rrea-semi": ((0.801, 0.802, 0.827), (0.948, 0.952, 0.966), (0.857, 0.858, 0.881)),
    # The paper heads these Hits@10 "MRR", which cannot exceed (1 + Hits@1) / 2.
    "rrea-text": ((0.822, 0.918, 0.963), (0.964, 0.978, 0.992), NONE),
    "dual-amn": ((0.731, 0.726, 0.756), NONE, NONE),
    # On zh_en, these two are the saved run in DATTI's release.
    "dual-amn-semi": ((0.804, None, 0.840), (0.937, None, None), (0.853, None, None)),
    f"dual-amn-semi {DATTI}": ((0.835, None, None), (0.951, None, None), (0.880, None, None)),
    "names-only": ((0.561, 0.671, 0.855), (0.716, 0.783, 0.919), (0.614, 0.712, 0.878)),
    "caecgat": ((0.756, 0.836, 0.947), (0.934, 0.956, 0.992), (0.818, 0.881, 0.965)),
    "caecgat --set cross_gate=false": ((0.639, 0.724, 0.862), (0.919, 0.946, 0.987), (0.709, 0.815, 0.895)),
    "caecgat --set attention=false": ((0.655, 0.721, 0.938), (0.929, 0.949, 0.990), (0.757, 0.809, 0.958)),
    "caecgat --set depth=1": ((0.723, 0.819, 0.936), (0.920, 0.937, 0.985), (0.796, 0.862, 0.954)),
    "caecgat --set depth=3": ((0.750, 0.825, 0.938), (0.934, 0.962, 0.988), (0.818, 0.877, 0.956)),
    # The RREA paper's own variant, which the fast recipe stands for.
    "gcn-align --recipe fast": ((0.449, 0.464, 0.463), NONE, (0.574, 0.588, 0.596)),
    f"gcn-align {EXTRAS}": ((0.412, 0.399, 0.372), (0.743, 0.744, 0.744), (0.549, 0.546, 0.532)),
    f"mugnn {EXTRAS}": ((0.494, 0.501, 0.495), (0.844, 0.857, 0.870), (0.611, 0.621, 0.621)),
    "rgcn": ((0.419, 0.424, 0.431), NONE, (0.505, 0.517, 0.561)),
    "mraea": ((0.638, 0.646, 0.666), (0.886, 0.891, 0.912), (0.736, 0.735, 0.765)),
    "mraea-semi": ((0.757, 0.758, 0.781), (0.930, 0.934, 0.948), (0.827, 0.826, 0.849)),
    "kecg": ((0.477, 0.489, 0.486), (0.835, 0.844, 0.851), (0.598, 0.610, 0.610)),
    "alinet": ((0.539, 0.549, 0.552), (0.826, 0.831, 0.852), (0.628, 0.645, 0.657)),
    "kbat": ((0.323, 0.311, 0.307), NONE, (0.381, 0.363, 0.362)),
    "transe": ((0.423, 0.421, 0.449), NONE, (0.534, 0.531, 0.568)),
    "mtranse": ((0.308, 0.279, 0.244), (0.614, 0.575, 0.556), (0.364, 0.349, 0.335)),
    "bootea": ((0.629, 0.622, 0.653), (0.847, 0.853, 0.874), (0.703, 0.701, 0.731)),
    f"jape {EXTRAS}": ((0.411, 0.362, 0.323), (0.744, 0.685, 0.666), (0.490, 0.476, 0.430)),
    f"transedge {EXTRAS}": ((0.659, 0.646, 0.649), (0.903, 0.907, 0.921), (0.748, 0.741, 0.746)),
    f"transedge-semi {EXTRAS}": ((0.735, 0.719, 0.710), (0.919, 0.932, 0.941), (0.801, 0.795, 0.796)),
    f"hman {EXTRAS}": ((0.562, 0.567, 0.540), (0.851, 0.869, 0.871), NONE),
    "rsn": ((0.508, 0.507, 0.516), (0.745, 0.737, 0.768), (0.591, 0.590, 0.605)),
    "iptranse": ((0.406, 0.367, 0.333), (0.735, 0.693, 0.685), (0.516, 0.474, 0.451)),
    "transr": ((0.259, 0.222, 0.059), NONE, (0.349, 0.295, 0.116)),
    "conve": ((0.169, 0.192, 0.240), NONE, (0.224, 0.246, 0.316)),
    "je": ((0.213, 0.189, 0.154), (0.428, 0.400, 0.388), NONE),
    "naea": ((0.650, 0.641, 0.673), (0.867, 0.873, 0.894), (0.720, 0.718, 0.752)),
    "gm-ehd-jea": ((0.736, 0.792, 0.924), NONE, NONE),
    # These five are from the same table as rrea-text.
    "gmnn": ((0.679, 0.740, 0.894), (0.785, 0.872, 0.952), NONE),
    "rdgcn": ((0.708, 0.767, 0.886), (0.846, 0.895, 0.957), NONE),
    "hgcn": ((0.720, 0.766, 0.892), (0.857, 0.897, 0.961), NONE),
    "mraea-text": ((0.778, 0.889, 0.950), (0.935, 0.969, 0.984), NONE),
    "dgmc": ((0.801, 0.848, 0.933), (0.875, 0.897, 0.960), NONE),
}


def published(command: str, measure: str = MEASURES[0]) -> tuple[float | None, ...]:
    """For each pair. A fast recipe is shown beside the figure of the published method."""
    method = command.replace(f" {TRANSLATED}", "")
    if method not in PUBLISHED:
        method = method.removesuffix(" --recipe fast")
    return PUBLISHED[method][MEASURES.index(measure)] if method in PUBLISHED else NONE
