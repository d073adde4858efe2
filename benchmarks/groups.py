"""The measurements behind the docs: `kgzoo fit` options, each with `kgzoo evaluate` options to add."""

DBP15K = ("zh_en", "ja_en", "fr_en")

GROUPS: dict[str, dict[str, list[str]]] = {
    "rrea-paper": {"rrea-basic --dataset ja_en": [], "rrea-semi --dataset zh_en": []},
    "rrea-fast": {
        f"{model} --dataset {dataset} --recipe fast": []
        for model in ("rrea-basic", "rrea-semi")
        for dataset in DBP15K
    },
}
