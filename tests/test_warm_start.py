"""`--start-from`: a run's weights on graphs that have grown or shrunk."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kgzoo
from kgzoo.formats.layouts import write_id_layout
from kgzoo.graph.graph import spelt_edges
from kgzoo.graph.pair import without_entities
from kgzoo.zoo.registry import MODELS
from kgzoo.zoo.runs.warm_start import WarmStart

PAIR = kgzoo.load_dataset()
SMALL = {"epochs": 15, "width": 16}


def changed(pair, new=(("new", "new relation"),)):
    """The left graph loses an entity and gains others, so its numbers shift."""
    gone, anchor = pair.left.entities[pair.test[0, 0]], pair.left.entities[pair.train[0, 0]]
    edges = [edge for edge in spelt_edges(pair.left) if gone not in edge] + [(*own, anchor) for own in new]
    entities = set(pair.left.entities) - {gone}
    grown = kgzoo.GraphPair("changed", kgzoo.Graph.from_triples("left", edges, entities), pair.right)
    train, test = (
        [[pair.entities[end] for end in link] for link in links] for links in (pair.train, pair.test[1:])
    )
    return replace(grown, train=grown.number(train), test=grown.number(test))


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """Its data is gone, as when a folder is updated in place."""
    folder = tmp_path_factory.mktemp("earlier")
    write_id_layout(without_entities(PAIR, PAIR.test[-9:, 1]), folder / "data")
    run = kgzoo.fit(
        "rrea-basic", folder / "data", out=folder / "run", recipe="fast", settings=SMALL, progress=False
    )
    trained = run.model()
    shutil.rmtree(folder / "data")
    return run, trained


def test_rows_go_by_identifier_and_a_new_entity_moves_as_its_neighbour_has(earlier):
    (run, trained), pair = earlier, changed(PAIR)
    model = kgzoo.build("rrea-basic", pair, recipe="fast", settings=SMALL)
    fresh = dict(zip(pair.entities, model.encoder.entity_table.numpy(), strict=True))
    WarmStart.of(run, pair).apply(model)
    (old, old_relations), (new, relations) = (
        (
            dict(zip(own.job.pair.entities, own.encoder.entity_table.numpy(), strict=True)),
            dict(
                zip(
                    [*own.job.pair.relations, *(f"-{r}" for r in own.job.pair.relations)],
                    own.encoder.relation_table.numpy(),
                    strict=True,
                )
            ),
        )
        for own in (trained, model)
    )
    assert all(np.array_equal(new[entity], old[entity]) for entity in old.keys() & new.keys())
    assert all(np.array_equal(relations[name], row) for name, row in old_relations.items())
    anchor = PAIR.left.entities[PAIR.train[0, 0]]
    assert_allclose(new["new"] - fresh["new"], old[anchor] - fresh[anchor], atol=1e-6)
    assert_array_equal(model.encoder.aggregates[0].attention, trained.encoder.aggregates[0].attention)


def test_a_short_run_keeps_what_was_learned_and_says_where_it_started(earlier, cli):
    write_id_layout(changed(PAIR), Path("data"))
    command = ("fit", "rrea-basic", "--dataset", "data", "--set", "epochs=2")
    warm = cli.json(*command, "--start-from", earlier[0].path, "--out", "warm")
    cold = kgzoo.build("rrea-basic", "data", recipe="fast", settings=SMALL | {"epochs": 2})
    cold.fit(verbose=0)
    assert warm["hits@1"] > earlier[0].result["hits@1"] - 0.05 > kgzoo.evaluate(cold)["hits@1"]
    assert warm["recipe"] == "fast" and "an earlier run" in warm["uses"]
    assert cli.json("evaluate", "warm") == warm
    assert "the earlier run" in cli.error(
        *command, "--recipe", "fast", "--set", "width=16", "--out", "warm", "--resume"
    )


def test_a_pretrained_models_seeds_are_never_scored(caplog):
    other = kgzoo.load_dataset(seed=1)
    unseen = set(map(tuple, other.test)) - set(map(tuple, PAIR.train))
    run = kgzoo.fit(
        "rrea-semi", other, start_from="rrea-semi-demo", settings={"epochs": 1, "rounds": 2}, progress=False
    )
    assert run.result["queries"] == len(unseen) < len(other.test) and run.result["hits@1"] > 0.8
    assert "are not scored" in caplog.text
    assert kgzoo.evaluate(run.path, other) == run.result
    assert kgzoo.evaluate(run.model(other))["queries"] == len(unseen)


def test_what_cannot_be_carried_over_is_refused_and_the_earlier_run_stays(earlier):
    run = earlier[0]
    for model, dataset, options, message in [
        ("gcn-align", PAIR, {}, "is a run of rrea-basic"),
        ("rrea-basic", PAIR, {"out": run.path, "overwrite": True}, "would be lost"),
        ("rrea-basic", PAIR, {"parts": 2}, "in parts"),
        ("rrea-basic", replace(PAIR, left=PAIR.right, right=PAIR.left), {}, "none of the left entities"),
        ("rrea-basic", PAIR, {"settings": {"width": 8}}, "Keep that run's width"),
    ]:
        with pytest.raises(kgzoo.KgzooError, match=message):
            kgzoo.fit(model, dataset, start_from=run.path, **options)
    assert kgzoo.load(run.path).result == run.result and not Path("runs").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, spec in MODELS.items() if spec.trains])
def test_every_weight_of_every_model_is_carried_over(name, caplog, monkeypatch):
    monkeypatch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)
    options = {"recipe": MODELS[name].fastest_recipe, "settings": {"epochs": 1}}
    run, pair = (
        kgzoo.fit(name, progress=False, **options),
        changed(PAIR, [("new", "new relation"), ("newer", "r")]),
    )
    WarmStart.of(run, pair).apply(kgzoo.build(name, pair, **options))
    assert "starts anew" not in caplog.text
