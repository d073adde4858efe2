"""The measurements behind the docs: `kgzoo fit` options, each with `kgzoo evaluate` options to add."""

DBP15K = ("zh_en", "ja_en", "fr_en")
SPARSE = ("srprs_en_fr", "openea_d_y_15k_v1")
SEEDS = (0, 1, 2)
DECODERS = [f"--decoder {decoder}" for decoder in ("nearest", "csls", "sinkhorn", "consensus")]
TRANSLATED, MULTILINGUAL = "--names translated", "--set name_encoder=multilingual"
LABSE = f"{MULTILINGUAL} --set name_model=sentence-transformers/LaBSE"
NO_SEEDS = "--set use_seeds=false"
UNTRANSLATED = (
    "concord-text",
    f"concord-text {LABSE}",
    f"concord-text {LABSE} {NO_SEEDS}",
)
ABLATIONS = ("cross_gate=false", "attention=false", "depth=1", "depth=3")
EXTRAS = "--extras $KGZOO_DATA/mugnn_extras/{dataset}"
IN_TWO_FORMS = ("gcn-align", f"gcn-align {EXTRAS}", f"mugnn {EXTRAS}", "rgcn", "kecg", "alinet")
BASELINES = (*IN_TWO_FORMS, "mraea", "mraea-semi", "kbat", "transe", "mtranse")
SHORTENED = (
    "bootea",
    *(f"{model} {TRANSLATED}" for model in ("rdgcn", "hgcn", "dgmc", "gmnn", "gm-ehd-jea", "mraea-text")),
    *(f"{model} {EXTRAS}" for model in ("jape", "transedge", "transedge-semi", "hman")),
    *("rsn", "iptranse", "transr", "conve", "je", "naea"),
)
"""The papers' other systems, in a shortened schedule."""
DATTI = "--decoder datti"
UNTRAINED = (
    "lightea",
    "lightea-semi",
    "lightea --recipe fast",
    "lightea-semi --recipe fast",
    f"seu {TRANSLATED}",
)
NAME_TABLES = {
    "translated, frozen": f"{TRANSLATED} --set train_names=false",
    "untranslated, trained": "--set name_encoder=ngrams",
}
GATES = ("", "--set cross_gate=false")
AS_WRITTEN = "--set negatives_from=own_graph --set batches=fixed --set renormalise=false"
CONTEA = ("rrea-semi --recipe fast", "concord-lite", "concord", "concord --parts 4")
ON_BOTH_PATHS = (
    *(f"{model} --dataset zh_en --recipe fast" for model in ("rrea-semi", "gcn-align", "mugnn", "rgcn")),
    f"caecgat --dataset zh_en {TRANSLATED}",
)
ONCE = "--one-protocol"
BEST = ("concord-lite", "concord", "rrea-semi --recipe fast", "lightea-semi --recipe fast")
"""The best that read only the structure, and that take minutes."""
SEED_PROTOCOLS = ("--few-seeds 150", "--few-seeds 0.6", "--wrong-seeds 0.4")
DANGLING = "--dangling 0.3"
TRUSTING = "concord-lite --set check_seeds=false"
TEMPORAL = ("concord-lite", "concord", "rrea-semi --recipe fast")
REPEATED = (
    *("rrea-basic --recipe fast", "rrea-semi --recipe fast"),
    *(f"rrea-text --recipe fast {TRANSLATED}", f"caecgat {TRANSLATED}"),
)
FIVE_SEEDS = range(5)
TRANSEDGE_LEADS = {
    name: f"--holdout 0.2 {ONCE} {options}".strip()
    for name, options in {
        "As in the recipe": EXTRAS,
        "Without the relation seeds": "",
        "A quarter of the steps": f"{EXTRAS} --set epochs=350",
        "Half the steps": f"{EXTRAS} --set epochs=700",
        "Twice the steps": f"{EXTRAS} --set epochs=2800",
    }.items()
}

GROUPS: dict[str, dict[str, list[str]]] = {
    "rrea-paper": {
        f"{model} --dataset {dataset}{names}": []
        for model, names in (("rrea-basic", ""), ("rrea-semi", ""), ("rrea-text", f" {TRANSLATED}"))
        for dataset in DBP15K
    },
    "rrea-fast": {
        f"{model} --dataset {dataset} --recipe fast": DECODERS if dataset == "zh_en" else []
        for model in ("rrea-basic", "rrea-semi")
        for dataset in DBP15K
    },
    "names": {
        f"{model} --dataset {dataset} {options}": []
        for model in ("names-only", "caecgat", "rrea-text --recipe fast")
        for dataset, options in [*((dataset, TRANSLATED) for dataset in DBP15K), ("zh_en", MULTILINGUAL)]
    }
    | {
        f"caecgat --dataset {dataset} {TRANSLATED} --set {setting}": []
        for dataset in DBP15K
        for setting in (ABLATIONS if dataset == "zh_en" else ABLATIONS[:1])
    },
    "gate": {
        f"caecgat --dataset zh_en {names} {gate}".strip(): []
        for names in NAME_TABLES.values()
        for gate in GATES
    }
    | {f"caecgat --dataset zh_en {TRANSLATED} {AS_WRITTEN}": []},
    "dual-amn": {
        f"dual-amn --dataset {dataset}": DECODERS if dataset == "zh_en" else [] for dataset in DBP15K
    }
    | {f"dual-amn-semi --dataset {dataset}": [DATTI] for dataset in DBP15K},
    "untrained": {f"{model} --dataset {dataset}": [] for dataset in DBP15K for model in UNTRAINED},
    **{
        model: {
            f"{model} --dataset {dataset} --seed {seed}": DECODERS if (dataset, seed) == ("zh_en", 0) else []
            for seed in SEEDS
            for dataset in DBP15K
        }
        | {f"{model} --dataset {dataset} --seed 0 --candidates all": [] for dataset in DBP15K}
        | {f"{model} --dataset {dataset} --seed 0": [] for dataset in SPARSE}
        for model in ("concord-lite", "concord")
    },
    "concord-text": {
        f"concord-text --recipe plain --dataset {dataset} --seed {seed} {TRANSLATED}{options}": []
        for seed in SEEDS
        for options in ("", f" {NO_SEEDS}")
        for dataset in DBP15K
    }
    | {f"concord-text --dataset {dataset} {TRANSLATED}": [] for dataset in DBP15K},
    "untranslated": {f"{model} --dataset {dataset}": [] for dataset in DBP15K for model in UNTRANSLATED},
    "baselines": {
        f"{model.format(dataset=dataset)} --dataset {dataset}": []
        for dataset in DBP15K
        for model in BASELINES
    }
    | {f"{model.format(dataset='zh_en')} --recipe fast --dataset zh_en": [] for model in IN_TWO_FORMS},
    "shortened": {
        f"{model.format(dataset=dataset)} --dataset {dataset}": []
        for dataset in DBP15K
        for model in SHORTENED
    },
    "protocols": {
        f"{model} --dataset zh_en {protocol} {ONCE}": []
        for model in BEST
        for protocol in (*SEED_PROTOCOLS, DANGLING)
    }
    | {f"{TRUSTING} --dataset zh_en {SEED_PROTOCOLS[-1]} {ONCE}": []}
    | {f"{model} --dataset beta {ONCE}": [] for model in TEMPORAL},
    "five-seeds": {
        f"{model} --dataset {dataset} --seed {seed} {ONCE}": []
        for dataset in DBP15K
        for model in REPEATED
        for seed in FIVE_SEEDS[1:]
    },
    "transedge-leads": {
        f"transedge --dataset ja_en {options.format(dataset='ja_en')}": []
        for options in TRANSEDGE_LEADS.values()
    },
    "both-paths": {f"{run} {path}": [] for run in ON_BOTH_PATHS for path in ("--no-xla", "--xla")}
    | {"rrea-semi --dataset contea_fr_en --set epochs=2 --set rounds=2 --xla": []},
    "contea": {f"{model} --dataset contea_fr_en --candidates all": [] for model in CONTEA},
}
