"""What was public keeps working, and what was stored keeps opening.

To pin what a change adds, run `python tests/test_promises.py`. A pinned line is never removed.
"""

import inspect
import json
import shutil
from pathlib import Path

import click
import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import kgzoo
import kgzoo.layers
import kgzoo.training
from kgzoo.datasets.catalog import DATASETS
from kgzoo.experiments.presets import PRESETS
from kgzoo.matching.decoders import DECODERS
from kgzoo.models import MODELS
from kgzoo.runs.pretrained import manifest
from kgzoo_cli.main import main

FIXTURES = Path(__file__).parent / "fixtures"
PINNED = FIXTURES / "public.txt"
RECEIVED = ("Alignment", "Clustering", "KgzooError", "Run")
"""Users do not construct these."""
LEFT = [("007", "name", "James Bond"), ("=1+1", "name", "Zoë Sum"), ("s2", "name", "Zoë Sum")]
LEFT += [(f"{n}{i}", "name", name) for n, name in (("t", "Twin Twin"), ("k", "Kim Lee")) for i in (1, 2)]
RIGHT = [("1e3", "name", "Bond, James"), ("007", "name", "Twin Twin"), ("é", "name", "Zoë Sum")]
RIGHT += [("K", "name", "Kim Lee")]


def parameters(name, function):
    yield name
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        plain = isinstance(p.default, str | int | float | tuple | None)
        position = f" at {place}" * (p.kind is p.POSITIONAL_OR_KEYWORD)
        yield f"{name}({p.name}{f'={p.default!r}' * plain}){position}"


def options(command, name):
    yield from (
        f"{name} {flag}" for parameter in command.params for flag in parameter.opts + parameter.secondary_opts
    )
    for word, inner in command.commands.items() if isinstance(command, click.Group) else ():
        yield from options(inner, f"{name} {word}")


def members(thing, path):
    """The public attributes and methods of an object that a user receives."""
    for name in set(dir(thing)) - set(dir(tuple)):
        if not name.startswith("_"):
            member = getattr(type(thing), name, None)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            yield from parameters(f"{path}.{name}", member) if is_method else [f"{path}.{name}"]
    for place, name in enumerate(getattr(thing, "_fields", ())):
        yield f"{path}.{name} at {place}"


def received():
    run, pair = kgzoo.load(FIXTURES / "run-format-1"), kgzoo.load_dataset()
    alignment = kgzoo.align(LEFT, RIGHT, values="name")
    why = alignment.explain("007")
    things = [pair, pair.left, pair.source, run, alignment, alignment.links[0], why, why.values[0]]
    project = kgzoo.Project(FIXTURES / "store-format-1.db")
    things += [project, project.decisions[0], alignment.changes[0]]
    things += [run.links()[0], run.relations()[0], run.predict(pair.left.entities[:1])[0][0]]
    found = kgzoo.cluster(LEFT, RIGHT, values="name")
    things += [found, found.members[0], found.project, found.explain("t1")]
    for thing in things:
        yield from members(thing, f"kgzoo.{type(thing).__name__}")
    yield from (f"kgzoo.Run.record.{name}" for name in run.record.model_dump())
    results = {"Run.result": run.result, "Alignment.summary": alignment.summary}
    results["score()"] = kgzoo.score(alignment.links, alignment.links)
    results |= {"Clustering.summary": found.summary, "score(clusters)": kgzoo.score(found, found)}
    yield from (f"kgzoo.{name}[{key!r}]" for name, result in results.items() for key in result)


def surface():
    for module in (kgzoo, kgzoo.layers, kgzoo.training):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield from [path] if name in RECEIVED else parameters(path, thing)
    yield from received()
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

    assert_allclose(kgzoo.load(folder).model()(np.arange(3)), kgzoo.load(folder).embed(entities), atol=1e-5)

    (folder / "kgzoo.json").write_text(json.dumps(stored | {"finished": False}))
    resumed = kgzoo.fit(stored["model"], out=folder, recipe="fast", settings=stored["settings"], resume=True)
    assert resumed.result["mrr"] == pytest.approx(stored["metrics"]["mrr"], abs=1e-3)


def test_a_released_review_sheet_keeps_its_answers_and_notes():
    sheet = Path(shutil.copy(FIXTURES / "review-sheet.csv", "review.csv"))
    answered = sheet.read_text("utf-8-sig").splitlines()
    alignment = kgzoo.align(LEFT, RIGHT, values="name", review=sheet)
    assert ("t1", "007", 1) in alignment.links
    assert alignment.explain("s2", "é").reason == "you rejected this link in the review"
    alignment.save_review(sheet)
    assert set(answered) <= set(sheet.read_text("utf-8-sig").splitlines())


def test_a_store_of_format_2_opens_whole():
    project = kgzoo.ClusterProject(shutil.copy(FIXTURES / "store-format-2.db", "project.db"))

    def together(entity):
        return [(member.id, member.cluster) for member in project.explain(entity).members]

    assert together("t1") == [("t1", 5), ("007", 5)]
    assert project.explain("left:007").points["similar names"] > 0
    assert "you said" in project.explain("t1", "t2").reason
    project.learn()
    kgzoo.cluster(LEFT, RIGHT, names=["left", "right"], values="name", store="project.db")
    assert together("t1") == [("t1", 5), ("007", 5)]
    assert together("k1")[0] == together("s2")[0]


def test_a_store_of_format_1_opens_whole(cli):
    project = kgzoo.Project(shutil.copy(FIXTURES / "store-format-1.db", "project.db"))
    assert {(*own[:4], own.is_gone) for own in project.decisions} == {
        ("k1", "K", "skip", "sheet", False),
        ("s2", "é", "no", "sheet", False),
        ("t1", "007", "yes", "sheet", False),
        ("gone", "K", "no", "python", True),
        ("007", "1e3", "yes", "seeds", False),
    }
    assert project.history[0].time == "2026-12-29T03:30:55.654956+00:00"
    assert project.links == [("007", "1e3", 1), ("t1", "007", 1), ("=1+1", "é", 0.9726)]
    assert project.changes == [("added", "=1+1", "é", None, 0.9726), ("added", "t1", "007", None, 1)]
    assert (project.settings["threshold"], project.weights["key"]) == (0.6, 1.75)
    assert project.explain("t1").neighbours == [("007", "1e3")]
    why = project.explain("=1+1")
    assert why.points["similar names"] == 2.68
    assert project.record("left", "007") == [("name", "James Bond")]
    assert why.sentence in cli("explain", "--store", "project.db", "=1+1")
    project.save_report("report.html")
    project.learn()
    assert ("t1", "007", 1) in kgzoo.align(LEFT, RIGHT, values="name", store="project.db").links


def test_a_released_keras_file_gives_its_vectors():
    vectors = keras.models.load_model(FIXTURES / "layers.keras")(np.arange(40))
    assert_allclose(vectors[0], [-0.0359, 0.1073, -0.1052, 0.1271, 0.0913, -0.1148, -0.0373, -0.2], atol=1e-4)


def test_a_keras_file_of_a_whole_model_gives_its_vectors():
    vectors = keras.models.load_model(FIXTURES / "model-format-1.keras")(np.arange(1))
    expected = [-0.4119, -0.1898, 0.1541, -0.3165, -0.3296, -0.1768, -0.1306, -0.1158]
    expected += [0.2619, 0.0997, 0.2215, 0.0, 0.4396, 0.2305, 0.1911, 0.2992]
    assert_allclose(vectors[0], expected, atol=1e-4)


if __name__ == "__main__":
    lines = {*(PINNED.read_text().splitlines() if PINNED.exists() else ()), *surface()}
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
