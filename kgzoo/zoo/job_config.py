"""A model's job as a Keras config. A `.keras` file holds it, and loading builds the model from it anew."""

import base64
import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.formats.pair_arrays import json_array, pair_from_arrays, pair_to_arrays
from kgzoo.graph.pair import no_links
from kgzoo.zoo.job import Job
from kgzoo.zoo.migrations import KERAS_FORMAT, migrate_keras_config
from kgzoo.zoo.registry import MODELS
from kgzoo.zoo.spec import ModelSpec, Task

_KEPT = "kept "
"""Marks the arrays of `Task.keep`."""


def job_to_config(job: Job) -> dict[str, Any]:
    task = job.task
    arrays = pair_to_arrays(replace(task.pair, train=job.pair.train, valid=job.pair.valid))
    arrays |= {"names": json_array(task.names), "withheld": np.asarray(task.withheld, np.int64)}
    arrays |= {_KEPT + name: array for name, array in task._kept.items()}
    arrays |= {"seeds": task.pair.train, "known": job.known}
    if task.attributes is not None:
        arrays["attributes"] = task.attributes
    # Keras would walk a list number by number, so the arrays go into one string.
    packed = io.BytesIO()
    np.savez_compressed(packed, allow_pickle=False, **arrays)
    return {
        "format_version": KERAS_FORMAT,
        "model": job.spec.name,
        "recipe": job.recipe,
        "settings": job.settings.model_dump(mode="json"),
        "seed": task.seed,
        "candidates": task.candidates,
        "ngram_version": task.ngram_version,
        "names_file": job.names_file and job.names_file.name,
        "arrays": base64.b64encode(packed.getvalue()).decode(),
    }


def job_from_config(config: dict[str, Any]) -> Job:
    if config["format_version"] > KERAS_FORMAT:
        raise KgzooError("This model was saved by a newer kgzoo. Upgrade kgzoo to open it.")
    config = migrate_keras_config(config)
    name, recipe = config["model"], config["recipe"]
    spec = MODELS.get(name) or keras.saving.get_registered_object(name)
    if not isinstance(spec, ModelSpec):
        raise KgzooError(
            f"{name} is not in the zoo, and a stored model never imports code. Import its spec, and give "
            f"load_model custom_objects={{{name!r}: SPEC}}."
        )
    settings = spec.settings(recipe, config["settings"])
    with np.load(io.BytesIO(base64.b64decode(config["arrays"]))) as stored:
        arrays = dict(stored)
    pair = pair_from_arrays(arrays)
    task = Task(
        replace(pair, train=arrays.get("seeds", pair.train))
        if settings.reads_seeds()
        else pair.without_seeds(),
        config["candidates"],
        config["seed"],
        json.loads(arrays["names"].tobytes()),
        arrays.get("attributes"),
        arrays["withheld"],
        config["ngram_version"],
    )
    task._kept.update({key.removeprefix(_KEPT): arrays[key] for key in arrays if key.startswith(_KEPT)})
    names_file = Path(config["names_file"]) if config["names_file"] else None
    return Job(
        spec, recipe, settings, pair, task, names_file=names_file, known=arrays.get("known", no_links())
    )
