"""A project that is kept in a store, and updated as its data grows."""

import pickle
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from records import address_books
from registers import TWIN, people, read_rows, save, with_twins, write_rows

import kgzoo
from kgzoo.linking.links import Links
from kgzoo.store.migrations import FORMAT

STORE = Path("project.db")


def align(left, right, **options):
    return kgzoo.align(*save(left, right), store=STORE, **options)


def pairs(links):
    return {link[:2] for link in links}


@pytest.fixture
def tables():
    return with_twins(60)


@pytest.fixture
def project(tables):
    return align(*tables).project


def test_a_store_needs_no_input_and_says_what_align_did(cli, tables):
    files = save(*tables)
    plain = kgzoo.align(*files, must_agree="born")
    told = cli("explain", *files, "a1", "--must-agree", "born")
    cli("align", *files, "--must-agree", "born", "--out", "l.csv", "--store", STORE)
    for file in files:
        Path(file).unlink()
    project = kgzoo.Project(STORE)
    assert project.links == plain.links
    assert project.explain("b1") == plain.explain("a1", "b1")
    assert project.explain("a1", "b2").reason == "they differ in born, which must agree"
    assert dict(project.record("left", "t1")) == TWIN | {"room": "north"}
    assert (project.settings["must_agree"], project.settings["sources"]) == (["born"], list(files))
    assert project.weights["equal born"] > 0
    assert cli("explain", "--store", STORE, "a1") == told
    assert plain.explain("a1").sentence in told
    assert "--store FILE ENTITY" in cli.error("explain", "--store", STORE, "a1", "--threshold", 0.9)
    assert "nearest spelling is 't1'" in cli.error("explain", "--store", STORE, "T1")
    assert pickle.loads(pickle.dumps(plain)).explain("a1") == plain.explain("a1")


def test_changes_are_reported_and_unchanged_input_changes_nothing(cli, tables):
    def run(left, right):
        cli("align", *save(left, right), "--out", "l.csv", "--store", STORE, "--changes", "c.csv")
        return [tuple(row.values()) for row in read_rows("c.csv")]

    left, right = tables
    assert run(left, right) == [
        ("added", a, b, "", p) for a, b, p in sorted(tuple(r.values()) for r in read_rows("l.csv"))
    ]
    stored, links = STORE.read_bytes(), Path("l.csv").read_bytes()
    assert run(dict(reversed(left.items())), right) == []
    assert Path("c.csv").read_text().strip() == "change,left,right,before,after"
    assert (STORE.read_bytes(), Path("l.csv").read_bytes()) == (stored, links)

    more = people(1, first=60)
    del left["a0"]
    changes = run(left | more[0], right | more[1])
    assert [change[:3] for change in changes] == [("added", "a60", "b60"), ("removed", "a0", "b0")]
    assert kgzoo.Project(STORE).links == kgzoo.align("ours.csv", "theirs.csv").links


def test_a_link_whose_probability_changes_has_moved(tables):
    before = {link.left: link for link in align(*tables, threshold=0.3).links}
    twin = before.get("t1") or before["t2"]
    kgzoo.Project(STORE).answer(twin.left, "u", True)
    assert align(*tables).changes == [("moved", twin.left, "u", twin.probability, 1)]


def test_an_answer_counts_at_once_and_has_a_time(project):
    start = datetime.now(UTC)
    project.answer("t1", "u", True)
    project.answer("a1", "b1", False)
    project.answer("a2", "b3", True)
    assert {("t1", "u", 1), ("a2", "b3", 1)} <= set(project.links)
    assert not pairs(project.links) & {("a1", "b1"), ("a2", "b2"), ("a3", "b3")}
    project.answer("t2", "u", True)
    project.answer("a2", "b3", None)
    assert [own[:3] for own in project.decisions] == [("t2", "u", "yes"), ("a1", "b1", "no")]
    assert {("t2", "u"), ("a2", "b2"), ("a3", "b3")} <= pairs(project.links)
    assert [own.answer for own in project.history] == ["yes", "no", "yes", None, "yes", None]
    assert all(start <= datetime.fromisoformat(own.time) <= datetime.now(UTC) for own in project.history)


def test_learning_from_the_store_is_linking_with_the_answers():
    left, right, truth = address_books(60)
    project = kgzoo.align(left, right, store=STORE, seeds=truth[:2]).project
    project.answer(*truth[2], False)
    before = pairs(project.links)
    changes = project.learn()
    fresh = kgzoo.align(left, right, seeds=[*truth[:2], (*truth[2], 0)])
    assert project.links == fresh.links
    assert {change[1:3] for change in changes if change.change != "moved"} == before ^ pairs(fresh.links)
    assert project.explain(*truth[2]).reason == "you rejected this link in the review"
    project.answer(*truth[2], None)
    assert pairs(project.links) >= {truth[2]} and project.explain(*truth[2]).points


def test_decisions_outlast_their_records(tables, caplog):
    left, right = tables
    align(left, right, seeds=[("k1", "k")]).project.answer("t1", "u", True)
    fewer = align({key: row for key, row in left.items() if key not in ("t1", "k1", "a5")}, right)
    assert fewer.summary["gone"] == [["k1", "k"], ["t1", "u"]]
    assert "records that have gone: 2" in caplog.text
    assert {("t2", "u"), ("k2", "k")} <= pairs(fewer.links)
    assert fewer.project.links == fewer.links
    assert [own.is_gone for own in fewer.project.decisions] == [True, True]
    assert dict(fewer.project.record("left", "t1")) == TWIN | {"room": "north"}
    with pytest.raises(kgzoo.KgzooError, match="no entity 'a5'"):
        fewer.project.record("left", "a5")
    assert {("t1", "u", 1), ("k1", "k", 1)} <= set(align(left, right).links)
    assert ("k1", "k", 1) not in align(left, right, seeds=[("a1", "b1")]).links


def test_a_source_is_its_side_and_not_its_path(project):
    project.answer("t1", "u", True)
    Path("ours.csv").rename("renamed.csv")
    assert ("t1", "u", 1) in kgzoo.align("renamed.csv", "theirs.csv", store=STORE).links
    stored = STORE.read_bytes()
    with pytest.raises(kgzoo.KgzooError, match="the other way round"):
        kgzoo.align("theirs.csv", "renamed.csv", store=STORE)
    assert STORE.read_bytes() == stored


def test_an_answer_never_falls_on_a_row_that_took_another_s_number(tables):
    def run(rows):
        write_rows("numbered.csv", rows)
        return kgzoo.align("numbered.csv", save(*tables)[1], store=STORE)

    rows, newcomer = list(tables[0].values()), people(1, first=60)[0]["a60"]
    run(rows).project.answer("1", "b0", True)
    assert ("1", "b0", 1) in run([rows[0] | {"town": "Elsewhere"}, *rows[1:], newcomer]).links
    with pytest.raises(kgzoo.KgzooError, match="rows have moved"):
        run([newcomer, *rows])
    run(rows).project.answer(str(len(rows)), "k", True)
    run(rows[:-1])
    with pytest.raises(kgzoo.KgzooError, match="rows have moved"):
        run([*rows[:-1], newcomer])


def test_a_decision_about_an_edited_record_holds_and_is_reported(project, tables, caplog):
    project.answer("t1", "u", True)
    assert ("t1", "u", 1) in align(tables[0] | {"t1": TWIN | {"town": "Aldby"}}, tables[1]).links
    assert "have been edited: 1, such as t1" in caplog.text


def test_a_store_s_threshold_holds_until_another_is_given(cli, tables):
    def threshold(*options):
        return cli.json("align", *save(*tables), "--out", "l.csv", "--store", STORE, *options)["threshold"]

    assert [threshold("--threshold", 0.8), threshold(), threshold("--threshold", 0.5)] == [0.8, 0.8, 0.5]


def test_other_settings_link_anew_and_are_named(project, tables, caplog):
    caplog.set_level("INFO", "kgzoo")
    assert {("t1", "u"), ("t2", "u")} <= pairs(align(*tables, many_to_one=True).links)
    assert "many_to_one was False" in caplog.text
    project.answer("t1", "u", True)
    assert {("t1", "u"), ("t2", "u")} <= pairs(project.links)


def test_large_tables_are_updated_in_part(monkeypatch, caplog):
    monkeypatch.setattr("kgzoo.linking.affected.LEAST_ENTITIES", 0)
    monkeypatch.setattr("kgzoo.linking.affected.CONTEXT", 100)
    caplog.set_level("INFO", "kgzoo")
    left, right = with_twins(600)
    late = right.pop("b7")
    before = align(left, right, seeds=[("k1", "k"), ("a9", "b9")])
    more = people(3, first=600)
    left = (
        {key: row for key, row in left.items() if key not in ("t2", "k1", "a1")}
        | more[0]
        | {"copy": left["a2"]}
    )
    right |= more[1] | {"b7": late, "b3": right["b4"], "b4": right["b3"]}
    updated = align(left, right)
    assert "Matching" in caplog.text and "anew" not in caplog.text
    assert pairs(updated.links) == pairs(kgzoo.align("ours.csv", "theirs.csv", seeds=[("a9", "b9")]).links)
    assert {("t1", "u"), ("k2", "k"), ("a7", "b7"), ("a3", "b4"), ("a600", "b600")} <= pairs(updated.links)
    assert [link.left for link in updated.links if link.right == "b2"] == ["a2"]
    assert len(set(before.links) & set(updated.links)) > 580
    assert updated.project.links == updated.links
    assert "“born” is the same" in updated.explain("a600").sentence
    again = align(left, right)
    assert (again.links, again.changes, again.candidates()) == (updated.links, [], updated.candidates())

    updated.project.answer("copy", "b2", False)
    del left["a10"]
    assert {change[:3] for change in align(left, right).changes} == {
        ("removed", "a10", "b10"),
    }
    assert "anew" not in caplog.text
    updated.project.answer("a11", "b11", False)
    del left["a12"]
    align(left, right)
    assert "anew, because there are new answers" in caplog.text


KILLED = """
import os, kgzoo, kgzoo.store.file, kgzoo.store.changes
kgzoo.store.file.CACHE_KIB = 1  # Half-written pages reach the file.
kgzoo.store.changes.deliver_links = lambda *_: os._exit(9)
kgzoo.align("ours.csv", "theirs.csv", store="project.db")
"""


def test_a_kill_while_writing_loses_nothing(project):
    project.answer("t1", "u", True)
    links, stored = project.links, STORE.read_bytes()
    grown = with_twins(90)
    save(*grown)
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == 9
    assert STORE.read_bytes() != stored
    assert project.links == links
    assert len(align(*grown).changes) == 31


def test_answers_from_several_writers_during_an_update_are_all_kept(project, monkeypatch):
    solve = Links.solve

    def solve_while_others_answer(*arguments):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: project.answer(f"a{n}", f"b{n}", False), range(20)))
        return solve(*arguments)

    monkeypatch.setattr(Links, "solve", solve_while_others_answer)
    align(*with_twins(61))
    monkeypatch.setattr(Links, "solve", solve)
    assert (len(project.decisions), len(project.links)) == (20, 41)
    assert len(align(*with_twins(61)).links) == 41


def test_a_run_that_was_overtaken_does_not_replace_the_newer_one(project, monkeypatch):
    solve = Links.solve

    def solve_slowly(*arguments, **options):
        monkeypatch.setattr(Links, "solve", solve)
        align(*with_twins(70))
        return solve(*arguments, **options)

    monkeypatch.setattr(Links, "solve", solve_slowly)
    with pytest.raises(kgzoo.KgzooError, match="Another run changed the store"):
        project.learn()
    assert len(project.links) == 70


def test_what_is_no_store_is_refused_and_left_alone(cli, project):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE customers (name)")
    Path("notes.db").write_text("Some notes, which are long enough to be taken for a header. " * 9)
    Path("newer.db").write_bytes(STORE.read_bytes())
    with closing(sqlite3.connect("newer.db")) as newer:
        newer.execute(f"PRAGMA user_version = {FORMAT + 1}")
    Path("cut.db").write_bytes(STORE.read_bytes()[:20_000])
    command = ["align", "ours.csv", "theirs.csv", "--out", "l.csv"]
    for name, message in [
        ("other.db", "no kgzoo store"),
        ("notes.db", "no kgzoo store"),
        ("newer.db", "Upgrade"),
        ("cut.db", "Restore it"),
    ]:
        content = Path(name).read_bytes()
        assert message in cli.error(*command, "--store", name)
        assert message in cli.error("review", name)
        assert Path(name).read_bytes() == content
    assert "answers would be lost" in cli.error(*command, "--report", STORE)
    assert "no store at" in cli.error("explain", "--store", "none.db", "a1")
    assert "--type" in cli.error(*command, "--store", "none.db", "--type", "Person")
    assert not Path("none.db").exists()


def test_a_store_never_says_which_code_to_run(project):
    Path("model.py").write_text("open('ran', 'w')")
    with closing(sqlite3.connect(STORE)) as database, database:
        database.execute(
            "UPDATE facts SET value = json_set(value, '$.model', 'model.py:M') WHERE name = 'settings'"
        )
    with pytest.raises(kgzoo.KgzooError, match="a model of your own"):
        project.learn()
    assert not Path("ran").exists()


def test_half_of_an_emoji_in_json_is_stored_as_a_question_mark():
    Path("cut.json").write_text(
        '[{"id": "x", "name": "Ada Lovelace \\ud83d"}, {"id": "y", "name": "Alan Turing"}]'
    )
    project = kgzoo.align("cut.json", "cut.json", store=STORE).project
    assert project.record("left", "x") == [("name", "Ada Lovelace ?")]


def test_the_same_digits_in_another_order_differ_and_another_spelling_does_not(cli, tables):
    left, right = tables
    left["a1"] |= {"born": "1971-03-02"}
    right["b1"] |= {"born": "1971-02-03"}
    left["a2"] |= {"born": "1971-03-04"}
    right["b2"] |= {"born": "4 March 1971"}
    align(left, right)
    assert re.search(r"1971-03-02 +x +1971-02-03", cli("explain", "--store", STORE, "a1"))
    assert re.search(r"1971-03-04 += +4 March 1971", cli("explain", "--store", STORE, "a2"))
