"""A model's whole state in one file, each variable under a name that is the same in every process."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.files import reading, staged

logger = logging.getLogger(__name__)
_OPTIMIZER = "optimizer"


def save(model: Any, path: Path, epochs_done: int) -> None:
    arrays = {name: variable.numpy() for name, variable in _state(model).items()}
    with staged(path) as draft:
        np.savez(draft, **arrays, epochs_done=epochs_done)


def restore(model: Any, path: Path) -> int:
    """Load a checkpoint into an `Aligner`, and return the number of epochs done."""
    with reading(path), np.load(path) as saved:
        state = _state_of_format_1(model) if "arr_0" in saved else _state(model)
        # The model may have been trained under another optimizer, or without loss scaling.
        fresh = [name for name in state if name.startswith(_OPTIMIZER) and name not in saved]
        if fresh:
            logger.warning("Warning: %s has no %s, so the optimizer starts that anew.", path, fresh[-1])
        for name, variable in state.items():
            if name not in fresh:
                variable.assign(saved[name])
        return int(saved["epochs_done"])


def trained_weights(model: Any, path: Path) -> list[np.ndarray | None]:
    """For each trainable weight of the model, what the checkpoint has under its name, in whatever shape."""
    with reading(path), np.load(path) as saved:
        state = _state_of_format_1(model) if "arr_0" in saved else _state(model)
        names = {id(variable): name for name, variable in state.items()}
        return [saved.get(names[id(weight)]) for weight in model.trainable_weights]


def _state(model: Any) -> dict[str, Any]:
    """Unlike its weights, a model's `variables` include the states of its seed generators."""
    return (
        _named("model", model.variables)
        | _named(_OPTIMIZER, _optimizer_variables(model))
        | _named("schedule", _scheduled(model))
    )


def _state_of_format_1(model: Any) -> dict[str, Any]:
    """That format went by position, and had no seed generators."""
    variables = [*model.weights, *_optimizer_variables(model), *_scheduled(model)]
    return {f"arr_{number}": variable for number, variable in enumerate(variables)}


def _optimizer_variables(model: Any) -> list[Any]:
    if not model.optimizer.built:
        model.optimizer.build(model.trainable_weights)
    return model.optimizer.variables


def _scheduled(model: Any) -> list[Any]:
    return [variable for callback in model.schedule for variable in getattr(callback, "variables", ())]


def _named(group: str, variables: Sequence[Any]) -> dict[str, Any]:
    """By owner and name, such as `model/table/vectors/1` for the vectors of the second table.

    Keras numbers its names by all that the process has built, so they are numbered anew here.
    """
    named, seen = {}, Counter[str]()
    for variable in variables:
        path = getattr(variable, "path", variable.name.removesuffix(":0"))
        name = re.sub(r"_\d+", "", "/".join(path.split("/")[-2:]))
        named[f"{group}/{name}/{seen[name]}"] = variable
        seen[name] += 1
    return named
