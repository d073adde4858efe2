"""Fill the tables of the README and docs from the raw results.

Usage: python benchmarks/tables.py
"""

import re
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
from atlas import LANGUAGES
from babel import Locale
from cluster_tasks import INVENTED
from groups import (
    ABLATIONS,
    AS_WRITTEN,
    BASELINES,
    BEST,
    CONTEA,
    DANGLING,
    DATTI,
    DBP15K,
    DECODERS,
    EXTRAS,
    FIVE_SEEDS,
    GATES,
    IN_TWO_FORMS,
    LABSE,
    MULTILINGUAL,
    NAME_TABLES,
    NO_SEEDS,
    ON_BOTH_PATHS,
    ONCE,
    REPEATED,
    SEED_PROTOCOLS,
    SEEDS,
    SHORTENED,
    SPARSE,
    TEMPORAL,
    TRANSEDGE_LEADS,
    TRANSLATED,
    TRUSTING,
    UNTRAINED,
    UNTRANSLATED,
)
from measure import RESULTS, read
from published import MEASURES, published

from kgzoo.matching.comparisons.registry import all_features
from kgzoo.text.sentences import BEST_MODEL

ROOT = Path(__file__).parents[1]
RUNS = {key: row for path in sorted(RESULTS.glob("*.json")) for key, row in read(path).items()}
RANKED = [
    *(f"{model}{recipe}" for model in ("rrea-basic", "rrea-semi") for recipe in ("", " --recipe fast")),
    *("dual-amn", "dual-amn-semi", f"dual-amn-semi {DATTI}", "concord-lite", "concord"),
    *(
        f"{model} {TRANSLATED}"
        for model in ("names-only", "caecgat", "rrea-text", "rrea-text --recipe fast", "concord-text")
    ),
    *UNTRANSLATED,
    *UNTRAINED,
    *BASELINES,
    *SHORTENED,
]
READS = {
    "seed links": "seeds",
    "names": "names",
    "translations": "translations",
    "attributes": "attributes",
    "relation seeds": "relation seeds",
    "self-training": "own matches",
    "one-to-one decoding": "1:1",
}
TIMED = [
    *("rrea-basic --recipe fast", "rrea-semi --recipe fast", "dual-amn", "concord-lite", "concord"),
    *(
        f"{model} {TRANSLATED}"
        for model in ("caecgat", "rrea-text --recipe fast", "concord-text --recipe plain")
    ),
]
NOT_RUN = "–"
SPENT = ("Seconds", "Peak GiB", "Processor")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])


def options(command: str) -> set[str]:
    return set(re.split(r" (?=--)", command.removeprefix("kgzoo fit "))) - {"--seed 0", ONCE}


def run(command: str, dataset: str = "zh_en") -> dict:
    if command.endswith(DATTI):
        fitted = run(command.removesuffix(f" {DATTI}"), dataset)
        return fitted and fitted | fitted["variants"][DATTI] | {
            "uses": [*fitted["uses"], "one-to-one decoding"]
        }
    wanted = options(f"{command.format(dataset=dataset)} --dataset {dataset}")
    return next((row for key, row in RUNS.items() if options(key) == wanted), {})


def hits(command: str, dataset: str, seeds: Sequence[int] = SEEDS) -> str:
    found = [row["hits@1"] for seed in seeds if (row := run(f"{command} --seed {seed}", dataset))]
    if len(found) == len(seeds):
        return f"{np.mean(found):.3f} ± {np.std(found, ddof=1):.3f}"
    return f"{found[0]:.3f}" if found else NOT_RUN


def label(command: str) -> str:
    short = command.replace(EXTRAS, "--extras …").replace(f" {TRANSLATED}", "").replace(f" {LABSE}", "")
    return f"`{short}`" + (" with LaBSE" if LABSE in command else "")


def beside(measured: str, figure: float | None) -> str:
    return measured if figure is None else f"{measured} ({figure:.3f})"


def scores(command: str, seeds: Sequence[int] = SEEDS) -> list[str]:
    return [label(command), *map(beside, (hits(command, d, seeds) for d in DBP15K), published(command))]


def measured(row: dict, measure: str = "hits@1") -> str:
    return f"{row[measure]:.3f}" if row else NOT_RUN


def among_all(command: str, dataset: str) -> str:
    """The same vectors ranked again."""
    return measured(run(command, dataset).get("all_candidates", {}))


def ranked() -> list[str]:
    return sorted(RANKED, key=lambda command: -run(command)["hits@1"])


def leaderboard() -> str:
    def row(command: str) -> list[str]:
        runs = [run(command, dataset) for dataset in DBP15K]
        reads = ", ".join(
            words for use, words in READS.items() if any(use in own.get("uses", ()) for own in runs)
        )
        among = " / ".join(among_all(command, dataset) for dataset in DBP15K)
        return [
            label(command),
            reads or NOT_RUN,
            *map(beside, map(measured, runs), published(command)),
            among,
        ]

    return table(["Model", "Reads", *DBP15K, "All candidates"], map(row, ranked()))


def of_models(*models: str) -> str:
    """The leaderboard's figures on zh_en, for a model's own page."""
    commands = [command for model in models for command in RANKED if command.split()[0] == model]
    header = ["Model", "Hits@1 (published)"]
    if "names_only" in run(commands[0]):
        header.append("Names alone")

    def row(command: str) -> list[str]:
        own = run(command)
        alone = [measured(own["names_only"])] if "names_only" in own else []
        return [label(command), beside(measured(own), published(command)[0]), *alone]

    return table(header, map(row, commands))


def further() -> str:
    def row(command: str) -> list[str]:
        runs = [run(command, dataset) for dataset in DBP15K]
        cells = (
            beside(measured(own, measure), figure)
            for measure in MEASURES[1:]
            for own, figure in zip(runs, published(command, measure), strict=True)
        )
        return [label(command), *cells]

    headings = [f"{measure}, {dataset[:2]}" for measure in ("Hits@10", "MRR") for dataset in DBP15K]
    return table(["Model", *headings], map(row, ranked()))


def spent(row: dict) -> list[str]:
    """Seconds, peak GiB and the processor."""
    if not (seconds := row.get("wall_seconds") or row.get("busy_seconds")):
        return [NOT_RUN] * len(SPENT)
    processor = next((name for name in ("EPYC", "Xeon") if name in row["hardware"]), row["hardware"])
    bound = "" if row["wall_seconds"] else "under "
    return [f"{bound}{seconds:.0f}", f"{row['peak_gib']:.1f}", processor]


def headline() -> str:
    caecgat = f"caecgat {TRANSLATED}"
    among = map(beside, (among_all(caecgat, dataset) for dataset in DBP15K), published(caecgat))
    rows = [
        [*scores("rrea-semi --recipe fast", FIVE_SEEDS), "structure"],
        [*scores("concord-lite"), "structure"],
        [*scores("concord"), "structure"],
        ["`caecgat`, among all candidates as in its paper", *among, "translated names too"],
        [*scores("concord-text"), "names too, untranslated"],
        [*scores(f"concord-text {LABSE}"), "names too, untranslated"],
    ]
    return table(["Model (published figure)", *DBP15K, "Reads"], rows)


def five_seeds() -> str:
    return table(["Model", *DBP15K], (scores(command, FIVE_SEEDS) for command in REPEATED))


def seed_protocols() -> str:
    rows = (
        [label(model), *(measured(run(f"{model} {protocol}".strip())) for protocol in ("", *SEED_PROTOCOLS))]
        for model in BEST
    )
    trusting = measured(run(f"{TRUSTING} {SEED_PROTOCOLS[-1]}"))
    header = ["Model", "All seeds", *(f"`{protocol}`" for protocol in SEED_PROTOCOLS)]
    return table(header, rows) + f"\n`{TRUSTING}` scores {trusting} with those wrong seeds.\n"


def dangling() -> str:
    measures = {"Precision": "precision", "Recall": "recall", "F1": "f1", "Hits@1": "hits@1"}
    rows = ([label(m), *(measured(run(f"{m} {DANGLING}"), key) for key in measures.values())] for m in BEST)
    return table(["Model", *measures], rows)


def temporal() -> str:
    rows = ([label(m), *(measured(run(m, "beta"), key) for key in MEASURES)] for m in TEMPORAL)
    return table(["Model", "Hits@1", "Hits@10", "MRR"], rows)


def growth() -> str:
    runs = {"Continued for a fifth": "continued", "Fresh, for a fifth": "fresh, as short", "Fresh": "fresh"}
    results = read(RESULTS / "growth.json")
    rows = ([label(model), *(measured(row[key]) for key in runs.values())] for model, row in results.items())
    return table(["Model", *runs], rows)


def names() -> str:
    return table(
        ["Model", *DBP15K], (scores(f"caecgat {TRANSLATED} --set {setting}") for setting in ABLATIONS)
    )


def gate() -> str:
    rows = []
    for name, table_options in {"translated, trained": TRANSLATED, **NAME_TABLES}.items():
        with_gate, without = (run(f"caecgat {table_options} {gate}".strip()) for gate in GATES)
        rows.append([name, measured(with_gate.get("names_only", {})), measured(with_gate), measured(without)])
    as_written = run(f"caecgat {TRANSLATED} {AS_WRITTEN}")
    rows.append(
        [
            "translated, trained as written",
            measured(as_written.get("names_only", {})),
            measured(as_written),
            NOT_RUN,
        ]
    )
    return table(["Name table", "Names alone", "With the gate", "Without"], rows)


def multilingual() -> str:
    models = ("names-only", "caecgat", "rrea-text --recipe fast")
    return table(list(map(label, models)), [[hits(f"{model} {MULTILINGUAL}", "zh_en") for model in models]])


def untranslated() -> str:
    def cell(command: str, dataset: str) -> str:
        return f"{measured(run(command, dataset))}, {among_all(command, dataset)}"

    rows = [[label(command), *(cell(command, d) for d in DBP15K)] for command in ("concord", *UNTRANSLATED)]
    alone = (run(f"concord-text {LABSE}", dataset).get("names_only", {}) for dataset in DBP15K)
    return table(["Model", *DBP15K], [*rows, ["LaBSE's vectors alone", *map(measured, alone)]])


def languages() -> str:
    results = read(RESULTS / "languages.json")

    def cells(language: str, encoder: str | None) -> list[str]:
        row = results.get(f"{language} {encoder}", {})
        return [
            measured(row, measure) for measure in ("precision", "f1", "calibration_error", "strangers_linked")
        ]

    rows = (
        [
            Locale(code).english_name,
            *cells(code, None),
            *cells(code, BEST_MODEL),
        ]
        for code in LANGUAGES
    )
    measures = ["F1", "Calibration error", "Strangers linked"]
    return table(["Language", "Precision", *measures, "With LaBSE: precision", *measures], rows)


def concord() -> str:
    models = [f"{model}{more}" for model in ("concord-lite", "concord") for more in ("", " --candidates all")]
    models += [f"concord-text --recipe plain {TRANSLATED}{more}" for more in ("", f" {NO_SEEDS}")]
    datasets = [*DBP15K, *SPARSE]
    return table(["Model", *datasets], ([f"`{m}`", *(hits(m, d) for d in datasets)] for m in models))


def decoders() -> str:
    models = ["rrea-basic --recipe fast", "rrea-semi --recipe fast", "dual-amn", "concord-lite", "concord"]
    rows = ([f"`{m}`", *(f"{run(m)['variants'][d]['hits@1']:.3f}" for d in DECODERS)] for m in models)
    return table(["Encoder", *(decoder.split()[1] for decoder in DECODERS)], rows)


def baselines() -> str:
    both = (f"{model}{recipe}" for model in IN_TWO_FORMS for recipe in ("", " --recipe fast"))
    models = dict.fromkeys([*both, *BASELINES, *SHORTENED, "dual-amn-semi", *UNTRAINED])
    rows = ([label(model), measured(run(model)), *spent(run(model))] for model in models)
    return table(["Model", "Hits@1", *SPENT], rows)


def sources() -> str:
    def cells(name: str, row: dict) -> list[str]:
        curve = row["test_hits@1_by_epoch"]
        best, last = max(curve, key=curve.get), list(curve)[-1]
        return [
            name,
            f"{curve[last]:.3f}",
            f"{curve[best]:.3f} at {best} of {last}",
            f"({row['published']:.3f})",
        ]

    rows = (cells(name, row) for name, row in read(RESULTS / "sources.json").items())
    return table(["Variant", "Last epoch", "Best epoch on the test links", "Published"], rows)


def mugnn_start() -> str:
    results = read(RESULTS / "mugnn-start.json")
    rows = ([name, measured(row), measured(row, "mrr")] for name, row in results.items())
    return table(["Start", "Hits@1", "MRR"], rows)


def transedge_leads() -> str:
    rows = (
        [name, *(measured(run(f"transedge {options}", "ja_en"), measure) for measure in ("hits@1", "mrr"))]
        for name, options in TRANSEDGE_LEADS.items()
    )
    return table(["Variant", "Hits@1", "MRR"], rows)


def claims() -> str:
    def cell(row: dict, measure: str) -> str:
        mean, published = row[f"{measure}_mean"], row[f"{measure}_published"]
        return f"{mean:.3f}" + (f" ({published:.3f})" if published else "")

    rows = (
        [
            f"`{preset}`" * (row is result["rows"][0]),
            row["row"],
            cell(row, "hits@1"),
            cell(row, "shape_cosine"),
        ]
        for preset, result in read(RESULTS / "claims.json").items()
        for row in result["rows"]
    )
    return table(["Preset", "Row", "Hits@1", "Shape similarity"], rows)


def cost() -> str:
    return table(["Model", *SPENT], ([f"`{model}`", *spent(run(model))] for model in TIMED))


def contea() -> str:
    runs = {model: run(f"{model} --candidates all", "contea_fr_en") for model in CONTEA}
    rows = ([f"`{model}`", f"{row['hits@1']:.3f}", *spent(row)] for model, row in runs.items() if row)
    return table(["Model", "Hits@1", *SPENT], rows)


def scale() -> str:
    rows = (
        [
            "`" + re.sub(r" left.tsv.*links.tsv", " …", row["command"]) + "`",
            f"{row['entities_a_side']:,}",
            f"{row['f1']:.3f}" if "f1" in row else NOT_RUN,
            *spent(row),
            f"{row['saved_model_bytes'] / 2**30:.2f}" if "saved_model_bytes" in row else NOT_RUN,
        ]
        for row in sorted(
            read(RESULTS / "scale.json").values(), key=lambda r: (r["command"], r["entities_a_side"])
        )
    )
    return table(["Command", "Entities a side", "F1", *SPENT, "SavedModel GiB"], rows)


def search() -> str:
    rows = (
        [
            f"`{key}`",
            *(
                f"{row[kind]['hits@1']:.4f} in {row[kind]['seconds']:.0f} s"
                for kind in ("exact", "approximate")
            ),
        ]
        for key, row in read(RESULTS / "search.json").items()
    )
    return table(["Decoding", "Exact search", "Approximate search"], rows)


def speed() -> str:
    def cells(row: dict) -> list[str]:
        accuracy = f"{row['hits@1']:.3f}" if "hits@1" in row else NOT_RUN
        return [f"{row.get('seconds') or row['seconds_per_step']:.3g}", f"{row['peak_gib']:.2f}", accuracy]

    measured = read(RESULTS / "speed.json")
    rows = ([f"`{key}`", *cells(row), *cells(row["rival"])] for key, row in measured.items())
    return table(["Work", "Seconds", "Peak GiB", "Hits@1", "Rival: seconds", "GiB", "Hits@1"], rows)


def linking() -> str:
    def cells(task: str, row: dict) -> list[str]:
        if "f1" not in row:
            return [task, str(row["links"]), *[NOT_RUN] * 5]
        measures = ["precision", "recall", "f1", "calibration_error"]
        sure = row["sure_rated_and_right"]
        return [
            task,
            f"{row['judged']:,}",
            *(NOT_RUN if row[key] is None else f"{row[key]:.3f}" for key in measures),
            "{:.2f}, {:.2f}".format(*sure) if sure else NOT_RUN,
        ]

    rows = []
    for task, row in read(RESULTS / "linking.json").items():
        rows.append(cells(task, row))
        if "equal_names" in row:
            rows.append(cells(f"{task}, by equal names alone", row["equal_names"]))
    header = [
        "Task",
        "Links",
        "Precision",
        "Recall",
        "F1",
        "Calibration error",
        "Rated, right",
    ]
    return table(header, rows)


def features() -> str:
    rows = ([f.name, "for" if f.weight > 0 else "against", f.meaning] for f in all_features().values())
    return table(["Feature", "Speaks", "What it measures"], rows)


def beside_splink() -> str:
    ours, theirs = (
        read(RESULTS / "linking.json") | read(RESULTS / "clusters.json"),
        read(RESULTS / "splink.json"),
    )
    rows = ([task, f"{ours[task]['f1']:.3f}", f"{row['f1']:.3f}"] for task, row in theirs.items())
    return table(
        ["Task", "kgzoo, with no settings", f"Splink {theirs['historical']['version']}, set up by hand"], rows
    )


def clusters() -> str:
    def cells(row: dict) -> list[str]:
        if not row.get("reference"):
            return [f"{row['entities'] - row['clusters']:,} joined", *["–"] * 4]
        return [f"{row[key]:.3f}" for key in ("precision", "recall", "f1", "b_cubed_f1", "calibration_error")]

    found = ((name, row) for name, row in read(RESULTS / "clusters.json").items() if INVENTED not in name)
    rows = ([name, f"{row['entities']:,}", *cells(row)] for name, row in found)
    return table(["Task", "Entities", "Precision", "Recall", "F1", "B-cubed F1", "Calibration error"], rows)


def cluster_scale() -> str:
    found = ((name, row) for name, row in read(RESULTS / "clusters.json").items() if INVENTED in name)
    sized = sorted((int(name.split()[-1]), row["entities"], row) for name, row in found)
    rows = (
        [count, f"{size:,}", f"{row['f1']:.4f}", row["wall_seconds"], row["peak_gib"]]
        for count, size, row in sized
    )
    return table(["Sources", "Records in all", "F1", "Seconds", "Peak GiB"], rows)


def linking_headline() -> str:
    found = read(RESULTS / "linking.json")
    titles = {"abt_buy": "Abt and Buy's products", "dblp_acm": "DBLP and ACM", "anatomy": "OAEI's anatomy"}
    cells = [f"{found[task]['f1']:.3f}" for task in titles]
    return table(
        [*titles.values(), "People with nobody in common"],
        [[*cells, f"{found['febrl4_disjoint']['links']} links"]],
    )


def both_paths() -> str:
    found = read(RESULTS / "both-paths.json")
    rows = (
        [f"`{own.replace(' --dataset zh_en', '')}`"]
        + [f"{found[f'kgzoo fit {own} {path}']['hits@1']:.4f}" for path in ("--no-xla", "--xla")]
        for own in ON_BOTH_PATHS
    )
    return table(["Model", "`--no-xla`", "`--xla`"], rows)


def roles() -> str:
    rows = (
        [title.capitalize(), row["columns"], row["right"], f"{row['right'] / row['columns']:.2f}"]
        for title, row in read(RESULTS / "roles.json").items()
    )
    return table(["Read", "Columns", "Right", "Share"], rows)


def bundles() -> str:
    rows = (
        [
            "`{model} --recipe {recipe}` on {dataset}".format_map(row),
            row["device"],
            row["steps"],
            *(f"{row[key]:.5f}" for key in ("first_loss", "cpu_first_loss")),
            f"{row['hits@1']:.3f}",
            f"{row['peak_gib']:.1f}",
        ]
        for row in read(RESULTS / "xla.json").values()
    )
    return table(
        ["Bundle", "Device", "Steps", "First loss", "That of the CPU's kernels", "Hits@1", "Peak GiB"], rows
    )


def records() -> str:
    def cell(found: dict | None) -> str:
        if found is None:
            return NOT_RUN
        return f"{found['links']} links" if found["f1"] is None else f"{found['f1']:.3f}"

    measured = read(RESULTS / "records.json")
    forms = list(dict.fromkeys(form for row in measured.values() for form in row["forms"]))
    rows = ([task, *(cell(row["forms"].get(form)) for form in forms)] for task, row in measured.items())
    return table(["Task", *forms], rows)


def store() -> str:
    tasks = read(RESULTS / "store.json")

    def scores(run: dict) -> str:
        return f"{run['f1']:.4f}, {run['f1_new']:.4f}"

    def share(row: dict, work: str) -> str:
        seconds = row[work]["wall_seconds"]
        return f"{seconds:.1f} ({seconds / row['fresh']['wall_seconds']:.2f})"

    def waits(seconds: dict | None) -> str:
        return "{median}, {slowest}".format_map(seconds) if seconds else "–"

    cells = {
        "Fresh run, seconds": lambda row: row["fresh"]["wall_seconds"],
        "Update, seconds (share of that)": lambda row: share(row, "update"),
        "Unchanged input": lambda row: share(row, "unchanged"),
        "`explain --store`": lambda row: share(row, "explain"),
        "Fresh run, F1 on all links and on the new": lambda row: scores(row["fresh"]),
        "Update, the same": lambda row: scores(row["update"]),
        "Search, median and slowest seconds": lambda row: waits(row.get("search")),
        "Answer, the same": lambda row: waits(row.get("answer")),
        "Store, MiB": lambda row: row["store_mib"],
    }
    return table(["", *tasks], ([name, *map(cell, tasks.values())] for name, cell in cells.items()))


def release() -> str:
    def cells(row: dict) -> list[str]:
        return [f"{row['wall_seconds']:.1f}", f"{row['peak_gib']:.1f}", f"{row['score']:.4f}"]

    measured = read(RESULTS / "release.json")
    (commit,) = {row["earlier"]["commit"] for row in measured.values()}
    header = ["Command", "Seconds", "Peak GiB", "Hits@1 or F1", f"{commit}: seconds", "GiB", "Hits@1 or F1"]
    return table(header, ([name, *cells(row), *cells(row["earlier"])] for name, row in measured.items()))


def peer() -> str:
    def cells(row: dict) -> list[str]:
        return [f"{row['f1']:.4f}", f"{row['wall_seconds']:.1f}", f"{row['peak_gib']:.2f}"]

    measured = sorted(read(RESULTS / "peer.json").values(), key=lambda row: row["size"])
    rows = ([f"{row['size']:,}", str(row["runs"]), *cells(row), *cells(row["peer"])] for row in measured)
    theirs = [f"{measured[0]['peer']['name']}: F1", "Seconds", "GiB"]
    return table(["People a side", "Runs", "F1", "Seconds", "Peak GiB", *theirs], rows)


def incoming() -> str:
    rows = (
        [
            task,
            f"{row['records']:,}",
            *(f"{row[key]:.3f}" for key in ("precision", "recall", "f1", "batch_f1")),
        ]
        for task, row in read(RESULTS / "incoming.json").items()
    )
    return table(["Task", "Records", "Precision", "Recall", "F1", "F1 of `align`"], rows)


def service() -> str:
    said = "{per_second:.0f}, {failed}, {slowest_seconds}"
    rows = (
        [
            f"{row['records']:,}",
            row["median_ms"],
            row["p99_ms"],
            row["peak_gib"],
            *(said.format_map(row[key]) for key in ("served", "while_updated")),
        ]
        for row in read(RESULTS / "service.json").values()
    )
    over_http = ["Over HTTP: requests a second, failures, slowest seconds", "During an update"]
    return table(["Stored records", "Median ms", "99th percentile", "Peak GiB", *over_http], rows)


def streamed() -> str:
    def score(run: dict) -> str:
        return f"{run['f1']:.4f}" if "f1" in run else f"{run['links']} wrong links"

    rows = (
        [
            task,
            score(row["whole"]),
            *(
                cell
                for run in row["streamed"]
                for cell in ("{plain:,}, {lone:,}, {shards}".format_map(run), score(run))
            ),
        ]
        for task, row in read(RESULTS / "streamed.json").items()
    )
    return table(
        ["Task", "Read whole", "Plain pairs, lone records, shards", "F1", "With half that budget", "F1"], rows
    )


def many_people() -> str:
    def cells(row: dict) -> list[object]:
        on_ray = (
            "{nodes}, {node_gib:.1f}, {same}".format(**row, same="yes" if row["same_links"] else "no")
            if row["nodes"]
            else NOT_RUN
        )
        theirs = (
            "{f1:.4f}, {wall_seconds:.0f}, {peak_gib:.1f}".format_map(row["peer"])
            if "peer" in row
            else NOT_RUN
        )
        peak = max(row["peak_gib"], row["together_gib"])
        return [
            f"`{row['command']}`",
            f"{2 * row['size']:,}",
            f"{row['f1']:.4f}",
            f"{row['wall_seconds']:.0f}",
            row["processor_seconds"],
            f"{peak:.1f}",
            on_ray,
            theirs,
        ]

    rows = map(
        cells, sorted(read(RESULTS / "many-people.json").values(), key=itemgetter("command", "size", "nodes"))
    )
    header = ["Command", "Records in all", "F1", "Seconds", "Processor seconds", "Peak GiB"]
    return table([*header, "Ray: nodes, largest node's GiB, same links", "Splink: F1, seconds, GiB"], rows)


def on_ray() -> str:
    def cells(row: dict) -> list[str]:
        alone, peaks = row["alone"], row["peak_gib"]
        return [
            f"{row['kind']}, {row['entities_a_side']:,}",
            f"{alone['wall_seconds']:.0f}",
            f"{alone['peak_gib']:.2f}",
            f"{row['store_mib']:,}",
            f"{row['wall_seconds']:.0f}",
            *(f"{peaks[role]:.2f}" for role in ("command", "worker", "ray")),
            f"{max(peaks.values()) / alone['peak_gib']:.0%}",
            f"{row['node_gib']:.2f}",
            "yes" if row["same_links"] else "no",
        ]

    order = itemgetter("kind", "entities_a_side", "store_mib")
    one_process = ["Entities a side", "One process: seconds", "GiB"]
    on_two_nodes = ["On Ray: store MiB", "Seconds", "GiB: command", "Worker", "Ray's own", "Highest share"]
    rows = map(cells, sorted(read(RESULTS / "on_ray.json").values(), key=order))
    return table([*one_process, *on_two_nodes, "Whole node GiB", "Same links"], rows)


def gpu_plan() -> str:
    def by_size(row: dict) -> tuple:
        return row["dataset"] == "zh_en", row["dataset"], row["model"], row["recipe"]

    rows = (
        [
            f"`{row['model']}`",
            *(row[key] for key in ("recipe", "dataset", "card_gib", "kernels", "loops", "program_kib")),
            "{host_seconds} s, {host_gib} GiB".format_map(row) if "host_gib" in row else NOT_RUN,
        ]
        for row in sorted(read(RESULTS / "gpu-plan.json").values(), key=by_size)
    )
    header = ["Model", "Recipe", "Graphs", "Card GiB", "Kernels", "Loops", "Program KiB", "On the host"]
    return table(header, rows)


ACCURACY = (
    headline,
    leaderboard,
    of_models,
    further,
    names,
    gate,
    multilingual,
    untranslated,
    languages,
    concord,
    decoders,
    baselines,
    sources,
    claims,
    linking,
    clusters,
    features,
    beside_splink,
    records,
)
TABLES: dict[str, Callable[..., str]] = {
    make.__name__: make
    for make in (
        *ACCURACY,
        five_seeds,
        mugnn_start,
        transedge_leads,
        seed_protocols,
        dangling,
        temporal,
        growth,
        cost,
        speed,
        contea,
        scale,
        search,
        store,
        cluster_scale,
        linking_headline,
        both_paths,
        bundles,
        roles,
        peer,
        release,
        on_ray,
        incoming,
        service,
        streamed,
        many_people,
        gpu_plan,
    )
}


def filled(page: str) -> str:
    marked = re.compile(r"(<!-- table: (\w+)([^>]*) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: found[1] + TABLES[found[2]](*found[3].split()) + found[4], page)


if __name__ == "__main__":
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        path.write_text(filled(path.read_text("utf-8")), "utf-8")
