"""Models from outside the zoo. They are imported only when a user names one."""

import hashlib
import inspect
import os
import sys
import traceback
import types
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from kgzoo.errors import KgzooError, unknown
from kgzoo.runtime import load_keras
from kgzoo.zoo.spec import ModelSpec

GROUP = "kgzoo.models"
"""The entry points under which other packages register their specs."""


def installed() -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=GROUP)}


def from_package(name: str) -> ModelSpec[Any]:
    entry = installed()[name]
    load_keras()
    try:
        found = entry.load()
    except Exception as error:
        raise KgzooError(
            f"{name} cannot be loaded from {entry.value}: {error!r}. Install it again."
        ) from error
    return _checked(found, entry.value)


def is_file(model: str) -> bool:
    return model.endswith(".py") or ".py:" in model


def absolute(model: str) -> str:
    """`FILE.py:NAME` as a process in another folder would need it."""
    return os.path.abspath(model) if is_file(model) else model


def from_file(model: str) -> ModelSpec[Any]:
    file, _, name = (model + ":" if model.endswith(".py") else model).rpartition(":")
    if not (path := Path(file).expanduser()).is_file():
        raise KgzooError(f"There is no file {file}. Check the path in {model}.")
    defined = _run_file(path.resolve(), path.read_bytes())
    specs = [key for key, value in defined.items() if isinstance(value, ModelSpec)]
    if name not in defined:
        raise KgzooError(f"{unknown(f'spec in {file}:', name, specs)} Write {file}:NAME.")
    return _checked(defined[name], model)


def code_fingerprint(spec: ModelSpec[Any]) -> str:
    """That of the file that holds its builder, so that an edited model is not taken for the old one."""
    file = inspect.getsourcefile(spec.builder) if inspect.isfunction(spec.builder) else None
    code = Path(file).read_bytes() if file and Path(file).is_file() else cloudpickle.dumps(spec.builder)
    return hashlib.sha256(code).hexdigest()


@cache
def _run_file(path: Path, source: bytes) -> dict[str, Any]:
    """What the file defines. As for a script, the modules beside it can be imported."""
    load_keras()
    name = f"kgzoo_model_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise KgzooError(f"{place}: {type(error).__name__}: {error}. Correct it there.") from error
    return vars(module)


def _checked(found: object, source: str) -> ModelSpec[Any]:
    if not isinstance(found, ModelSpec):
        raise KgzooError(f"{source} is a {type(found).__name__}. Name a kgzoo.ModelSpec(name, build).")
    return found
