"""Running a plan's cells, each in a process that may die without taking the benchmark along."""

import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from kgzoo.arrays import fingerprint
from kgzoo.compute.ray_tasks import as_task, has_cluster
from kgzoo.errors import KgzooError
from kgzoo.files import reading, remove, staged
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.ranks import DIRECTIONS, checked_test_links
from kgzoo.runtime import own_process
from kgzoo.zoo.analysis import shape_similarity
from kgzoo.zoo.datasets.load import load_dataset
from kgzoo.zoo.device import warn_of_unused_gpu
from kgzoo.zoo.experiments.plan import Cell, Plan
from kgzoo.zoo.job import Job
from kgzoo.zoo.registry import find_model
from kgzoo.zoo.runs.record import Record

logger = logging.getLogger(__name__)
Result = dict[str, Any]
"""What `kgzoo fit --json` prints, with its record's details; or only an `error`."""

DIED = {"error": "Its process died. The usual cause is too little memory."}
_NOT_IN_KEY = {
    "source",
    "names_file",
    "extras_folder",
    "versions",
    "device",
    "xla",
    "beside",
    "serving_version",
    "start_from",
    "wrong_seeds",
}
"""Where the inputs lie does not matter, since the record has their fingerprints."""
_load = lru_cache(maxsize=2)(load_dataset)


def run_cells(plan: Plan, cells: Sequence[Cell], folder: Path) -> list[tuple[Cell, Result]]:
    """Results are kept in the folder by what they were asked to do, so that no run is made twice."""
    if not has_cluster():
        warn_of_unused_gpu()
    known, outcomes = {}, []
    for path in folder.glob("results/*.json"):
        with reading(path, "Delete it, and that run is made again."):
            known[path.stem] = json.loads(path.read_bytes())
    runs = (
        _spread(plan, cells, known) if has_cluster() else _in_turn(plan, cells, known, folder / "checkpoints")
    )
    for number, (cell, result) in enumerate(runs, 1):
        said = f"failed. {result['error']}" if "error" in result else f"Hits@1 {result['hits@1']:.4f}"
        logger.info("[%d/%d] %s: %s", number, len(cells), cell, said)
        if "error" not in result and result["key"] not in known:
            with staged(folder / "results" / f"{result['key']}.json") as draft:
                draft.write_text(json.dumps(result) + "\n")
            known[result["key"]] = result
            remove(folder / "checkpoints" / f"{result['key']}.npz")
        outcomes.append((cell, result))
    return sorted(outcomes, key=lambda outcome: outcome[0].seed)


def attempt(plan: Plan, cell: Cell, known: Mapping[str, Result], checkpoints: Path | None) -> Result:
    try:
        return _run(plan, cell, known, checkpoints)
    except Exception as error:
        return {"error": str(error) if isinstance(error, KgzooError) else repr(error)}


def _in_turn(
    plan: Plan, cells: Sequence[Cell], known: Mapping[str, Result], checkpoints: Path
) -> Iterator[tuple[Cell, Result]]:
    waiting = list(cells)
    while waiting:
        # Unlike Python's own pool, it can send a spec that a notebook or a script defines.
        with ProcessPoolExecutor(1, initializer=own_process) as worker:
            try:
                while waiting:
                    cell = waiting.pop(0)
                    yield cell, worker.submit(attempt, plan, cell, known, checkpoints).result()
            except BrokenProcessPool:
                yield cell, DIED


def _spread(plan: Plan, cells: Sequence[Cell], known: Mapping[str, Result]) -> Iterator[tuple[Cell, Result]]:
    """Every cell as a Ray task, in the order in which they end."""
    import ray

    task, finished = as_task(attempt), ray.put(dict(known))
    running = {task.remote(plan, cell, finished, None): cell for cell in cells}
    while running:
        (done,), _ = ray.wait(list(running))
        try:
            result = ray.get(done)
        except ray.exceptions.RayError:
            result = DIED
        yield running.pop(done), result


def _split(plan: Plan, cell: Cell) -> GraphPair:
    load = partial(
        _load, cell.dataset, seed=cell.seed, train_ratio=cell.row.train_ratio, fold=cell.fold, **plan.protocol
    )
    if plan.validation and (plan.holdout is None or len(load().valid)):
        return load(validation=True)
    return load(holdout=plan.holdout)


def _key(record: Record) -> str:
    """What a result is kept under. It must not change with the run folder's format, which no result has."""
    left_out = _NOT_IN_KEY if "names" in record.uses else _NOT_IN_KEY | {"ngram_version"}
    return fingerprint([record.model_copy(update={"format_version": 1}).model_dump_json(exclude=left_out)])[
        :20
    ]


def _run(plan: Plan, cell: Cell, known: Mapping[str, Result], checkpoints: Path | None) -> Result:
    row, began = cell.row, time.perf_counter()
    pair = _split(plan, cell)
    checked_test_links(pair)
    job = Job.plan(
        find_model(row.model),
        pair,
        recipe=row.recipe,
        settings=row.settings,
        seed=cell.seed,
        candidates=plan.candidates,
        names=plan.names if row.resolved().reads_names() else None,
        extras=Path(plan.extras, pair.name) if plan.extras and row.takes_extras else None,
    )
    record = Record.of(job, row.decoder or job.spec.decoder)
    # Abstention without any dangling entity leaves the fingerprints as they are.
    key = _key(record) + ("" if plan.both_protocols else "-one") + ("" if pair.dangling is None else "-f1")
    if key in known:
        return known[key]
    embeddings = job.embed(checkpoints / f"{key}.npz" if checkpoints else None, progress=False)
    metrics, beside = job.score(embeddings, record.decoder, both_protocols=plan.both_protocols)
    return {
        **record.label(metrics, record.decoder, record.candidates, DIRECTIONS[0]),
        **beside,
        **shape_similarity(embeddings.vectors, pair),
        **record.model_dump(include={"settings", "fingerprints", "versions"}),
        "fold": cell.fold,
        "key": key,
        "seconds": round(time.perf_counter() - began, 1),
    }
