"""What was public keeps working, and what was stored keeps opening.

To pin what a change adds, run `python tests/test_promises.py`. A pinned line is never removed.
"""

import inspect
import json
import shutil
from pathlib import Path

import click
import pytest
import tensorflow as tf

import kgzoo
import kgzoo.layers
from kgzoo.data.catalog import DATASETS
from kgzoo.experiments.presets import PRESETS
from kgzoo.matching.decoders import DECODERS
from kgzoo.models import MODELS
from kgzoo.store.pretrained import manifest
from kgzoo_cli.main import main

FIXTURES = Path(__file__).parent / "fixtures"
PINNED = FIXTURES / "public.txt"


def parameters(name, function):
    yield name
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        plain = isinstance(p.default, str | int | float | tuple | None)
        position = f" at {place}" * (p.kind is p.POSITIONAL_OR_KEYWORD)
        yield f"{name}({p.name}{f'={p.default!r}' * plain}){position}"


def options(command, name):
    yield from (f"{name} {flag}" for parameter in command.params for flag in parameter.opts)
    for word, inner in command.commands.items() if isinstance(command, click.Group) else ():
        yield from options(inner, f"{name} {word}")


def surface():
    for module in (kgzoo, kgzoo.layers):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            # Users receive these, and do not construct them.
            yield from [path] if name in ("Alignment", "KgzooError", "Run") else parameters(path, thing)
    for kind in (kgzoo.Alignment, kgzoo.Run):
        for name, member in vars(kind).items():
            if not name.startswith("_"):
                path = f"kgzoo.{kind.__name__}.{name}"
                yield from parameters(path, member) if inspect.isfunction(member) else [path]
    yield from options(main, "kgzoo")
    for spec in MODELS.values():
        yield from (f"model {spec.name} --recipe {recipe}" for recipe in spec.recipes)
        yield from (f"model {spec.name} --set {key}" for key in spec.settings(None, {}).model_dump())
    named = {"dataset": DATASETS, "decoder": DECODERS, "preset": PRESETS, "pretrained": manifest()}
    yield from (f"{kind} {name}" for kind, names in named.items() for name in names)


def test_the_public_surface_is_the_pinned_one():
    pinned, found = set(PINNED.read_text().splitlines()), set(surface())
    assert pinned - found == set(), "these are promised"
    assert found - pinned == set(), "pin these, or make them private"


def test_a_run_folder_of_format_1_opens_whole(cli):
    folder = shutil.copytree(FIXTURES / "run-format-1", Path("run"))
    stored = json.loads((folder / "kgzoo.json").read_text())
    assert cli.json("evaluate", folder)["mrr"] == pytest.approx(stored["metrics"]["mrr"])
    entities = kgzoo.load_dataset().left.entities[:3]
    served = tf.saved_model.load(folder / "saved_model")
    best = served.signatures["match"](entities=tf.constant(entities), k=tf.constant(1))["candidates"]
    assert [row[0].entity.encode() for row in kgzoo.load(folder).predict(entities)] == best[
        :, 0
    ].numpy().tolist()

    (folder / "kgzoo.json").write_text(json.dumps(stored | {"finished": False}))
    resumed = kgzoo.fit(stored["model"], out=folder, recipe="fast", settings=stored["settings"], resume=True)
    assert resumed.result["mrr"] == pytest.approx(stored["metrics"]["mrr"], abs=1e-3)


if __name__ == "__main__":
    lines = {*(PINNED.read_text().splitlines() if PINNED.exists() else ()), *surface()}
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
