"""Many runs at once, and an honest choice among their settings."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgzoo.compute.ray_tasks import on_ray
from kgzoo.errors import KgzooError, unknown
from kgzoo.files import PathLike, check_outputs, claimed
from kgzoo.matching.decoders import check_decoder
from kgzoo.zoo import plugins
from kgzoo.zoo.experiments.plan import Plan, Row
from kgzoo.zoo.experiments.presets import PRESETS, with_published
from kgzoo.zoo.experiments.runner import run_cells
from kgzoo.zoo.experiments.summary import Entry, Summary
from kgzoo.zoo.registry import MODELS, Model, find_model

logger = logging.getLogger(__name__)

DEFAULT_HOLDOUT = 0.2
"""Enough links to tell settings apart, and enough left that the best one stays the best."""


def benchmark(
    models: Model | Sequence[Model] = (),
    datasets: PathLike | Sequence[PathLike] = (),
    *,
    preset: str | None = None,
    seeds: int = 3,
    folds: Sequence[int] = (),
    settings: Mapping[str, Any] | None = None,
    train_ratios: Sequence[float] = (),
    holdout: float | None = None,
    validation: bool = False,
    few_seeds: float | None = None,
    wrong_seeds: float | None = None,
    dangling: float | None = None,
    both_protocols: bool = True,
    pick_best: bool = False,
    recipe: str | None = None,
    decoder: str | None = None,
    candidates: str | None = None,
    names: PathLike | None = None,
    extras: PathLike | None = None,
    out: PathLike = "runs/benchmark",
    ray: str | None = None,
) -> dict[str, Any]:
    """Run models by data sets by seeds by settings, and write the table and a plot.

    Each run takes place in a worker process.

    Args:
        models: names, `FILE.py:NAME`s or `ModelSpec`s. With a preset, they choose among its rows.
        datasets: names or folders. The default is the preset's, else `demo`.
        preset: a paper's table or figure.
        seeds: how many seeds to run, from 0.
        folds: which of OpenEA's five splits to run. The default is the first.
        settings: a value, or a list of values to sweep, for the models that have that setting.
        train_ratios: shares of the links to train on, a row for each.
        holdout: to tune, score this share of the training links in place of the test links.
        validation: to tune, score the data sets' validation links in place of the test links.
        few_seeds: keep only this many of the seeds or, if it is below 1, this share.
        wrong_seeds: this share of the seeds swap their partners.
        dangling: this share of the test links lose one end. Results then have precision, recall and F1.
        both_protocols: False skips the scores among the other candidates, which take a decoding of their own.
        pick_best: tune first, then score only each model's best setting on the test links. By default
            it tunes on validation links, and where there are none on a fifth of the training links.
        recipe: for the models that have it.
        decoder: in place of each model's own.
        candidates: `test` or `all`.
        names: a file of names, or `translated`, for the models that read names.
        extras: a folder that holds a folder of extras for each data set, by its name.
        out: the folder for the tables. Finished runs are kept there, and are not made again.
        ray: the address of a Ray cluster to spread the runs over.

    Returns:
        The `rows`, the `table` in Markdown, the `warnings` and the `failures`. With `pick_best`, it has
        the rows of the `tuning` too.

    Example:
        >>> found = kgzoo.benchmark("concord-lite", seeds=1, settings={"width": [8, 256]}, pick_best=True)
        >>> [row["scored_on"] for row in found["tuning"] + found["rows"]]
        ['held-out training links', 'held-out training links', 'test links']
    """
    if validation and holdout is not None:
        raise KgzooError("--validation and --holdout each choose the links to tune on. Give one of them.")
    if seeds < 1:
        raise KgzooError(f"A benchmark needs at least one seed, not {seeds}.")
    protocol = {"few_seeds": few_seeds, "wrong_seeds": wrong_seeds, "dangling": dangling}
    plan = _rows(list(map(_portable, _listed(models))), preset, has_extras=bool(extras))
    plan = replace(
        plan,
        datasets=list(dict.fromkeys(map(os.fspath, _listed(datasets)))) or plan.datasets,
        seeds=range(seeds),
        folds=sorted(set(folds)) or plan.folds,
        candidates=candidates,
        names=os.fspath(names) if names else None,
        extras=os.fspath(extras) if extras else None,
        measures=plan.measures if dangling is None else ("f1", "precision", "recall", "hits@1"),
        protocol={name: value for name, value in protocol.items() if value is not None},
        both_protocols=both_protocols,
    )
    sweeps = {key: _listed(values) for key, values in (settings or {}).items()}
    plan = plan.varied(sweeps, train_ratios, recipe, decoder and check_decoder(decoder))
    if not preset:
        plan = replace(plan, rows=list(map(with_published, plan.rows)))
    if pick_best and not any(row.swept for row in plan.rows):
        raise KgzooError("--pick-best needs values to choose among. Give some, as in --set dropout=0.2,0.5.")
    if pick_best and holdout is None and not validation:
        holdout, validation = DEFAULT_HOLDOUT, True
    # A published figure is one of test links under the usual protocol, so it does not stand beside others.
    unpublished = [replace(row, published={}) for row in plan.rows]
    plan = replace(plan, rows=unpublished) if plan.protocol else plan
    tuning = replace(plan, rows=unpublished, holdout=holdout, validation=validation)

    folder, stem = Path(out), preset or "summary"
    check_outputs([folder / stem])
    with claimed(folder), on_ray(ray):
        if not tuning.is_tuning:
            return _report(Summary(plan, run_cells(plan, plan.cells(), folder)), folder / stem)
        tuned = Summary(tuning, run_cells(tuning, tuning.cells(), folder))
        if not pick_best:
            return _report(tuned, folder / stem)
        first = _report(tuned, folder / f"{stem}-tuning")
        final = _report(_test_the_best(plan, tuned, folder), folder / stem)
    return final | {"tuning": first["rows"], "failures": first["failures"] + final["failures"]}


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _portable(model: Model) -> Model:
    """The model as a worker can find it."""
    if (name := find_model(model).name) in MODELS:
        return name
    return plugins.absolute(model) if isinstance(model, str) else model


def _rows(models: Sequence[Model], preset: str | None, has_extras: bool) -> Plan:
    if preset:
        if preset not in PRESETS:
            raise unknown("preset", preset, PRESETS)
        return PRESETS[preset].only(models) if models else PRESETS[preset]
    if not models:
        raise KgzooError("Name some models, or a --preset.")
    rows: dict[str, Row] = {}
    for model in models:
        spec = find_model(model)
        row = Row(spec.name, model, takes_extras=has_extras and bool(spec.extras))
        if rows.setdefault(spec.name, row).model != model:
            raise KgzooError(f"Two of the models are called {spec.name}. Give each spec a name of its own.")
    return Plan("Model", list(rows.values()), ["demo"])


def _test_the_best(plan: Plan, tuned: Summary, folder: Path) -> Summary:
    """For each model and data set, the setting with the best mean score, trained again on all seeds."""
    best: dict[tuple[str, str], Entry] = {}
    goal = "f1" if "dangling" in plan.protocol else "hits@1"
    whole = [entry for entry in tuned.entries if not entry.failed]
    for entry in sorted(whole, key=lambda entry: [-entry.mean(goal), -entry.mean("mrr")]):
        best.setdefault((entry.row.unswept.title, entry.dataset), entry)
    winners = {(entry.row.title, entry.dataset) for entry in best.values()}
    cells = [
        cell._replace(row=cell.row.unswept)
        for cell in plan.cells()
        if (cell.row.title, cell.dataset) in winners
    ]
    picked = {key: _choice(entry) for key, entry in best.items() if entry.row.swept}
    rows = {row.unswept.title: row.unswept for row in plan.rows}
    return Summary(replace(plan, rows=list(rows.values())), run_cells(plan, cells, folder), picked)


def _choice(winner: Entry) -> str:
    settings = " ".join(f"{key}={value}" for key, value in winner.row.swept.items())
    return f"{settings}, the best on {winner.results[0]['scored_on']}"


def _report(summary: Summary, stem: Path) -> dict[str, Any]:
    from kgzoo.zoo.experiments.pictures import plot_summary

    summary.save(stem)
    plot_summary(summary, stem.with_suffix(".png"))
    logger.info("Wrote %s.md, .csv, .tex and .png.", stem)
    return {
        "rows": [entry.flat() for entry in summary.entries],
        "table": summary.markdown(),
        "warnings": summary.warnings(),
        "failures": summary.failures,
    }
