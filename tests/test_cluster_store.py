"""A store of clusters: its ids, its edits, its explanations and its page."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from registers import TWIN, people, read_rows, write_rows
from test_cluster import LEFT, RIGHT, cluster_of, groups, renamed, rows

import kgzoo
from kgzoo import KgzooError
from kgzoo.linking.clusters import Clusters


def ids(members):
    return {member.id: member.cluster for member in members}


def stored(**options):
    write_rows("a.csv", rows(LEFT))
    write_rows("b.csv", rows(RIGHT, renamed(LEFT, "c", 5)))
    return kgzoo.cluster("a.csv", "b.csv", store="p.db", **options)


def test_the_store_holds_the_members_and_a_second_run_gives_the_same():
    first = stored()
    assert first.members == kgzoo.ClusterProject("p.db").members == stored().members
    assert first.members == kgzoo.cluster("b.csv", "a.csv").members
    with closing(sqlite3.connect("p.db")) as database:
        assert sorted(database.execute("SELECT * FROM clusters")) == sorted(first.members)


def test_a_cluster_keeps_its_id_when_the_data_grows_or_moves():
    before = ids(stored().members)
    Path("later").mkdir()
    new, _ = people(10, first=100)
    write_rows("later/first.csv", rows(renamed(new, "0"), {k: row for k, row in LEFT.items() if k != "a9"}))
    write_rows("third.csv", rows(renamed(LEFT, "d")))
    after = ids(kgzoo.cluster("third.csv", "later/first.csv", "b.csv", store="p.db").members)
    assert {key: after[key] for key in before if key != "a9"} == {
        k: v for k, v in before.items() if k != "a9"
    }
    assert after["d9"] == before["a9"]
    assert {after[f"0{number}"] for number in range(100, 110)} == set(range(31, 41))


def test_rows_without_ids_keep_their_clusters_ids_but_no_decision_falls_on_another_row():
    table = [*LEFT.values(), *RIGHT.values()]
    before = ids(kgzoo.cluster(table, store="p.db").members)
    after = ids(kgzoo.cluster([TWIN, *table], store="p.db").members)
    assert [after[str(row + 2)] for row in range(60)] == [before[str(row + 1)] for row in range(60)]
    kgzoo.ClusterProject("p.db").join("1", "2")
    with pytest.raises(KgzooError, match="its rows have moved"):
        kgzoo.cluster(table, store="p.db")


def test_splits_and_joins_show_at_once_last_and_can_be_undone():
    project = stored().project
    original = project.members
    assert project.split("c1") == 31
    assert project.join("a2", "b20") == ids(original)["a2"]
    edited = ids(project.members)
    assert (edited["c1"], edited["a1"], edited["a20"]) == (31, ids(original)["a1"], ids(original)["a2"])
    assert project.undo() and project.undo() and not project.undo()
    assert project.members == original

    new_id = project.split("c1")
    project.join("a2", "b20")
    project.learn()
    assert ids(project.members) == ids(stored().members) == edited | {"c1": new_id}
    assert new_id == 32


def test_a_later_edit_outweighs_an_earlier_one_and_the_seeds():
    project = stored(seeds=[("a1", "a2"), ("a3", "b3", 0)]).project
    project.split("a2")
    project.join("a3", "b3", "c3")
    project.split("b4")
    project.join("a4", "b4")
    found = stored()
    assert "a2" not in cluster_of(found, "a1")
    assert [cluster_of(found, f"a{n}") for n in (3, 4)] == [{f"{x}{n}" for x in "abc"} for n in (3, 4)]
    assert len(found.summary["conflicts"]) == 2


def test_a_join_holds_when_the_member_that_tied_it_has_gone():
    kgzoo.cluster(rows(LEFT), store="p.db").project.join("a1", "a2", "a3")
    for gone in ("a1", "a2", "a3"):
        found = kgzoo.cluster([row for row in rows(LEFT) if row["id"] != gone], store="p.db")
        assert groups(found) == {frozenset({"a1", "a2", "a3"} - {gone})}


def test_decisions_about_a_source_that_is_left_out_return_with_it():
    stored().project.join("a1", "b7")
    assert cluster_of(kgzoo.cluster("a.csv", store="p.db"), "a1") == {"a1", "a7"}
    assert "b7" in cluster_of(stored(), "a1")


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"clean": True}, "two are from one source"), ({"must_agree": "born"}, "differ in born")],
)
def test_a_join_against_a_limit_is_refused(options, reason):
    project = stored(**options).project
    before = project.members
    with pytest.raises(KgzooError, match=reason):
        project.join("a10", "a11")
    assert project.members == before
    assert reason in project.explain("a10", "b11").reason


def test_explain_shows_the_cluster_and_the_evidence(cli):
    stored().project.split("c1")
    why = cli.json("explain", "--store", "p.db", "a2")
    assert [member["id"] for member in why["members"]] == ["a2", "b2", "c2"]
    assert why["together"] and why["other"]["source"] == "b.csv" and why["points"]["equal born"] > 0
    text = cli("explain", "--store", "p.db", "b.csv:c1", "a1")
    assert "c1 is alone" in text and "you said that its cluster" in text and LEFT["a1"]["born"] in text
    assert "the nearest spelling is 'a12'" in cli.error("explain", "--store", "p.db", "A12")
    assert "store of clusters" in cli.error("align", "a.csv", "b.csv", "--store", "p.db", "--out", "x.tsv")
    assert "is a store" in cli.error(
        "cluster", "a.csv", "--out", "x.tsv", "--merged", Path("p.db").rename("p.csv")
    )


def test_explain_needs_no_store():
    found = kgzoo.cluster(rows(LEFT, RIGHT))
    assert found.explain("a3").other.id == "b3"
    found.save("out.csv")
    assert len(read_rows("out.csv")) == 60


def test_an_output_that_happens_to_hold_the_stores_mark_is_replaced():
    Path("merged.nt").write_text("kgzoo".rjust(73))
    kgzoo.cluster(rows(LEFT)).save_merged("merged.nt")
    assert Path("merged.nt").read_text().startswith("<urn:")


@pytest.fixture
def large_tables(monkeypatch, caplog):
    monkeypatch.setattr("kgzoo.linking.affected.LEAST_ENTITIES", 0)
    monkeypatch.setattr("kgzoo.linking.affected.CONTEXT", 100)
    caplog.set_level("INFO", "kgzoo")
    left, right = people(400)
    left["a50"] = left["a50"] | {"note": "the only one"}
    return left, right


def clustered(left, right, is_one_table=False, **options):
    write_rows("a.csv", rows(left, right) if is_one_table else rows(left))
    write_rows("b.csv", rows(right))
    return kgzoo.cluster(*["a.csv"] if is_one_table else ["a.csv", "b.csv"], **options)


@pytest.mark.parametrize("how", [{}, {"is_one_table": True}, {"clean": True}, {"must_agree": "born"}])
def test_large_tables_are_clustered_again_in_part(large_tables, caplog, how):
    left, right = large_tables
    late = right.pop("b7")
    before = clustered(left, right, store="p.db", **how)
    more = people(3, first=400)
    left = {key: row for key, row in left.items() if key != "a1"} | more[0]
    right |= more[1] | {"b7": late, "b3": right["b4"], "b4": right["b3"]}
    updated = clustered(left, right, store="p.db", **how)
    assert "Matching" in caplog.text and "anew" not in caplog.text
    assert groups(updated) == groups(clustered(left, right, **how))
    assert {frozenset(two) for two in [("a7", "b7"), ("a3", "b4"), ("a400", "b400")]} <= groups(updated)
    assert len(set(before.members) & set(updated.members)) > 770
    assert ids(updated.members)["b7"] == ids(before.members)["a7"]
    assert updated.project.members == updated.members
    assert "“born” is the same" in updated.explain("a400").sentence


def test_an_edit_made_during_a_partial_update_holds(large_tables, caplog, monkeypatch):
    left, right = large_tables
    project, solve = clustered(left, right, store="p.db").project, Clusters.solve

    def solve_while_another_splits(*arguments):
        monkeypatch.setattr(Clusters, "solve", solve)
        project.split("a20")
        return solve(*arguments)

    monkeypatch.setattr(Clusters, "solve", solve_while_another_splits)
    more = people(1, first=400)
    updated = clustered(left | more[0], right | more[1], store="p.db")
    found = ids(project.members)
    assert "Matching" in caplog.text and updated.members == project.members
    assert found["a400"] == found["b400"]
    assert len({found["a20"], found["b20"], found["a400"]}) == 3
