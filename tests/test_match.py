"""Matching further records against a store."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from customers import customers, in_crm
from registers import read_rows, write_rows

import kgzoo
from kgzoo.matching import index
from kgzoo.text.frequencies import Fitted, Frequencies, keys_of

PEOPLE, STRANGERS = customers(300), customers(60, seed=1)
CRM = in_crm(PEOPLE)
STORES = {
    "links": lambda store: kgzoo.align(PEOPLE[:150], CRM, store=store),
    "links, the larger side first": lambda store: kgzoo.align(
        PEOPLE[:150] + customers(200, 2), CRM, store=store
    ),
    "many to one": lambda store: kgzoo.align(PEOPLE[:150], CRM, many_to_one=True, store=store),
    "one source": lambda store: kgzoo.cluster(CRM, store=store),
    "two sources": lambda store: kgzoo.cluster(PEOPLE[:150], CRM, store=store),
    "two clean sources": lambda store: kgzoo.cluster(PEOPLE[:150], CRM, clean=True, store=store),
    "three clean sources": lambda store: kgzoo.cluster(
        PEOPLE[:150], CRM, customers(50, 2), clean=True, store=store
    ),
}


@pytest.fixture(scope="module", params=STORES)
def project(request, tmp_path_factory):
    return STORES[request.param](tmp_path_factory.mktemp("store") / "project.db").project


def best(project, records):
    return [
        found[0].id if found and found[0].is_match else None for found in project.match_all(records).values()
    ]


def test_unseen_records_find_their_partners_and_strangers_none(project):
    before = project.path.read_bytes()
    unseen = PEOPLE[150:] if len(project.settings["sources"]) > 1 else in_crm(PEOPLE[150:][::-1])[::-1]
    assert (
        np.mean([found == row["id"] for found, row in zip(best(project, unseen), CRM[150:], strict=True)])
        > 0.95
    )
    assert set(best(project, in_crm(STRANGERS))) == {None}
    assert project.path.read_bytes() == before


def test_a_stored_record_finds_itself(project):
    for row, found in zip(CRM[:40], project.match_all(CRM[:40]).values(), strict=True):
        assert row["id"] in [match.id for match in found if match.probability > 0.9]


def test_a_record_gets_alone_what_it_gets_among_others(project):
    records = (
        [row | {"town": "", "id": f"q{row['id']}"} for row in CRM[:4]] + CRM[200:204] + in_crm(STRANGERS[:2])
    )
    for row, together in zip(records, project.match_all(records).values(), strict=True):
        alone = project.match(row)
        assert [match.id for match in alone] == [match.id for match in together]
        assert [m.probability for m in alone] == pytest.approx([m.probability for m in together], abs=2e-4)


def test_some_columns_are_enough_under_any_usual_heading(project):
    for row, stored in zip(PEOPLE[200:215], CRM[200:], strict=False):
        name = f"{row['first_name']} {row['last_name']}"
        (found, *_) = project.match({"name": name, "Date of birth": row["born"]})
        assert (found.id, found.is_match) == (stored["id"], True) and "“" in found.reason
        assert stored["id"] in [match.id for match in project.match({"name": name})]


def test_a_misspelt_column_is_named_and_no_known_one_is_refused(project, caplog):
    project.match({"contact": "Ann Lee", "twon": "Leeds"})
    assert "no column like twon" in caplog.text
    with pytest.raises(
        kgzoo.KgzooError, match=r"none of the columns colour\. Use some of its own: .*contact"
    ):
        project.match({"colour": "red"})
    assert project.match({"contact": "", "town": None}) == project.match({"contact": "n/a"}) == []
    assert pickle.loads(pickle.dumps(project)).match(CRM[0]) == project.match(CRM[0])


def test_rules_hold_and_an_open_project_sees_updates():
    project = kgzoo.align(PEOPLE[:150], CRM[:200], must_agree="city=town", store="project.db").project
    assert project.match(PEOPLE[160])[0].id == CRM[160]["id"]
    assert not project.match(PEOPLE[160] | {"city": "Elsewhere"}) and not project.match(
        CRM[160] | {"town": "Elsewhere"}
    )
    kgzoo.align(PEOPLE[:150], CRM[:160] + CRM[161:], store="project.db")
    assert best(project, [PEOPLE[160], PEOPLE[250]]) == [None, CRM[250]["id"]]


def test_a_partial_update_adds_to_the_index(monkeypatch, caplog):
    monkeypatch.setattr("kgzoo.linking.affected.LEAST_ENTITIES", 0)
    caplog.set_level("INFO", "kgzoo")
    kgzoo.align(PEOPLE[:150], CRM[:295], store="project.db")
    project = kgzoo.align(PEOPLE[:150], CRM[1:], store="project.db").project
    assert "entities again" in caplog.text
    assert best(project, [PEOPLE[0], PEOPLE[299], PEOPLE[200]]) == [None, CRM[299]["id"], CRM[200]["id"]]


def test_duplicates_in_the_store_do_not_halve_a_match():
    project = kgzoo.align(PEOPLE[:150], [*CRM, CRM[200] | {"id": "again"}], store="project.db").project
    assert project.match(PEOPLE[200])[0].probability > 0.9


def test_the_command_writes_matches_that_can_be_scored(cli):
    kgzoo.align(PEOPLE[:150], CRM, store="project.db")
    write_rows("new.csv", [*PEOPLE[200:203], STRANGERS[0]])
    summary = cli.json("match", "project.db", "new.csv", "--out", "matches.csv")
    assert summary == {"records": 4, "matched": 3, "unmatched": [STRANGERS[0]["id"]]}
    assert list(read_rows("matches.csv")[0]) == ["left", "right", "probability", "reason"]
    assert kgzoo.score("matches.csv", [(row["id"], f"k{row['id']}") for row in PEOPLE[200:203]])["f1"] == 1
    assert "also an input" in cli.error("match", "project.db", "new.csv", "--out", "project.db#matches")
    assert "Unknown column 'key'" in cli.error(
        "match", "project.db", "new.csv", "--out", "m.csv", "--id", "key"
    )


@pytest.mark.parametrize("name", ["links.db", "clusters.db"])
def test_a_released_store_is_matched_against(name):
    project = kgzoo.Project(shutil.copy(Path(__file__).parent / "fixtures/21c26b3" / name, "."))
    before = project.path.read_bytes()
    entity = project.members[0] if name == "clusters.db" else project.links[0]
    side, identifier = entity[:2] if name == "clusters.db" else ("right", entity.right)
    assert identifier in [match.id for match in project.match(dict(project.record(side, identifier)))]
    assert project.path.read_bytes() == before


def test_entities_of_a_graph_are_found_by_their_names_in_any_script():
    names = ["Москва", "Санкт-Петербург", "Новосибирск", "Казань"]
    right = [(f"q{n}", "label", name) for n, name in enumerate(names)] + [("q0", "near", "q3")]
    left = [("a", "label", "Moskva"), ("b", "label", "Kazan")]
    project = kgzoo.align(left, right, values="label", store="project.db").project
    assert [project.match({"name": name})[0].id for name in ("Novosibirsk", "Новосибирск")] == ["q2", "q2"]


def test_frequencies_are_given_back_for_other_records():
    counting = Frequencies()
    counting.counts("words", keys_of(["lee", "ann", "zed"]), lambda: np.array([9, 3, 1]), usual=2)
    counting.fact("rows", lambda: 12)
    fitted = Fitted.of([counting])
    assert fitted.counts("words", keys_of(["new", "ann", "zed", "lee"]), None, usual=2).tolist() == [
        2,
        3,
        2,
        9,
    ]
    assert fitted.counts("towns", keys_of(["lee"]), None, usual=0).tolist() == [0]
    assert fitted.fact("rows", lambda: 1) == 12


def test_a_term_that_most_records_have_finds_nobody(monkeypatch):
    monkeypatch.setattr(index, "MOST_HOLDERS", 50)
    project = kgzoo.cluster([row | {"town": "Leeds"} for row in CRM], store="project.db").project
    assert project.match({"town": "Leeds"}) == []
    assert project.match({"town": "Leeds", "contact": CRM[5]["contact"]})[0].id == CRM[5]["id"]
