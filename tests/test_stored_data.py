"""What a release stored opens whole. Fixtures outside the folder 21c26b3 are of earlier commits."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from released import LEFT, NAMED_PAIR, RIGHT, SETTINGS, as_json, shown_of_clusters, shown_of_links

import kgzoo
import kgzoo.layers
from kgzoo.store.migrations import FORMAT

FIXTURES = Path(__file__).parent / "fixtures"
RELEASE = FIXTURES / "21c26b3"
SHOWN = json.loads((RELEASE / "shown.json").read_bytes())
"""What that release itself read from its files. The sentences below say the same in today's words."""
SHOWN["links"]["explained"][0][0] = "These two records have not been compared."
SHOWN["clusters"]["reasons"] = [
    "you said that its cluster and that of “Twin Twin” (t2) are different",
    "you gave or confirmed that it is “Zoë Sum” (s2)",
    "you said that its cluster and that of “Zoë Sum” (é) are different",
]
KILLED_WHILE_MIGRATING = """
import os, signal, kgzoo
from kgzoo.store import file

def migrate_and_die(store, migrate=file.migrate):
    store.rows("PRAGMA cache_size = 0")  # The changes reach the file before the commit.
    migrate(store)
    os.kill(os.getpid(), signal.SIGKILL)

file.migrate = migrate_and_die
kgzoo.Project("links.db")
"""


def facts(path):
    with closing(sqlite3.connect(path)) as database:
        found = dict(database.execute("SELECT name, value FROM facts WHERE name IN ('kind', 'matcher')"))
        return found | {"format": database.execute("PRAGMA user_version").fetchone()[0]}


def test_a_released_store_of_links_is_migrated_and_shows_what_it_showed(caplog):
    project = kgzoo.Project(shutil.copy(RELEASE / "links.db", "."))
    assert facts("links.db") == {"kind": '"links"', "matcher": "1", "format": FORMAT}
    assert shown_of_links(project) == SHOWN["links"]
    caplog.set_level("INFO", "kgzoo")
    again = kgzoo.align(LEFT, RIGHT, values="name", seeds=[("007", "1e3")], store="links.db")
    assert {("t1", "007", 1), ("k2", "K", 1)} <= set(again.links)
    assert "settings differ" not in caplog.text


def test_a_released_store_of_clusters_is_migrated_with_its_edits():
    project = kgzoo.ClusterProject(shutil.copy(RELEASE / "clusters.db", "."))
    assert facts("clusters.db") == {"kind": '"clusters"', "matcher": "1", "format": FORMAT}
    assert shown_of_clusters(project) == SHOWN["clusters"]
    assert project.undo() and as_json(project.members) == SHOWN["members after undo"]


@pytest.mark.parametrize("name", ["links.db", "clusters.db"])
def test_a_migrated_store_has_the_tables_and_settings_of_a_new_one(name):
    def layout(path):
        with closing(sqlite3.connect(kgzoo.Project(path).path)) as database:
            rows = database.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
            return {"".join(sql.split()) for (sql,) in rows}, kgzoo.Project(path).settings.keys()

    kgzoo.align(LEFT, RIGHT, values="name", store="new.db")
    assert layout(shutil.copy(RELEASE / name, ".")) == layout("new.db")


def test_a_kill_during_a_migration_loses_nothing():
    shutil.copy(RELEASE / "links.db", ".")
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_MIGRATING]).returncode == -signal.SIGKILL
    assert facts("links.db") == {"format": 1}
    assert shown_of_links(kgzoo.Project("links.db")) == SHOWN["links"]


def test_an_old_store_that_cannot_be_written_is_read_and_left_alone(monkeypatch):
    shutil.copy(RELEASE / "links.db", ".")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    assert shown_of_links(kgzoo.Project("links.db")) == SHOWN["links"]
    assert Path("links.db").read_bytes() == (RELEASE / "links.db").read_bytes()


def test_a_store_that_another_matcher_filled_is_linked_anew(monkeypatch, caplog):
    kgzoo.align(LEFT, RIGHT, values="name", store="links.db")
    monkeypatch.setattr("kgzoo.matching.matcher.VERSION", 99)
    caplog.set_level("INFO", "kgzoo")
    kgzoo.align(LEFT, RIGHT, values="name", store="links.db")
    assert "anew, because another version" in caplog.text
    assert facts("links.db")["matcher"].startswith('"99 ')


def test_a_released_run_keeps_its_ngrams_and_its_optimizers_state(monkeypatch):
    monkeypatch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)
    folder, names = shutil.copytree(RELEASE / "run", Path("run")), NAMED_PAIR.left.entities[:4]
    options = {"recipe": "fast", "settings": SETTINGS, "progress": False}
    # The fixture lacks its SavedModel, so this builds the model again, and saves it in today's format.
    repaired = kgzoo.fit("rrea-text", NAMED_PAIR, out=folder, resume=True, **options)
    assert_allclose(repaired.embed(names), SHOWN["vectors"], atol=1e-4)
    for model in (kgzoo.load(folder).model(NAMED_PAIR), keras.models.load_model(RELEASE / "model.keras")):
        assert model.job.task.ngram_version == 1
        model.fit(initial_epoch=model.epochs, epochs=model.epochs + 2, verbose=0)
        assert_allclose(model(np.arange(4)), SHOWN["vectors two epochs on"], atol=1e-4)

    def name_columns(run):
        return run.embed(names)[:, -SETTINGS["name_width"] :]

    assert_allclose(name_columns(repaired)[::2], name_columns(repaired)[1::2])
    new = name_columns(kgzoo.fit("rrea-text", NAMED_PAIR, out=folder, overwrite=True, **options))
    assert np.abs(new[::2] - new[1::2]).max(1).min() > 0.1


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
    header, *answered = sheet.read_text("utf-8-sig").splitlines()
    alignment = kgzoo.align(LEFT, RIGHT, values="name", review=sheet)
    assert ("t1", "007", 1) in alignment.links
    assert alignment.explain("s2", "é").reason == "you rejected this link in the review"
    alignment.save_review(sheet)
    migrated = {f"{header},left record,right record", *(f"{row},," for row in answered)}
    assert migrated <= set(sheet.read_text("utf-8-sig").splitlines())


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
