"""Attributes, relation seeds and mined rules."""

from pathlib import Path

import numpy as np
import pytest
from records import address_books, tsv

import kgzoo
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.formats.extras import (
    with_extra_attributes,
    with_relation_links,
)
from kgzoo.zoo.model_inputs import frequent_attributes
from kgzoo.zoo.models.gcn_align import network as gcn_align
from kgzoo.zoo.models.mugnn.rules import Paths, Rule, transfer

PAIR = {
    "ent_ids_1": "0\ta\n1\tb\n2\tc\n",
    "ent_ids_2": "3\tx\n4\ty\n5\tz\n",
    "triples_1": "0\t0\t1\n1\t1\t2\n",
    "triples_2": "3\t2\t4\n4\t3\t5\n",
    "sup_ent_ids": "0\t3\n1\t4\n",
    "ref_ent_ids": "2\t5\n",
}
# As in the release, ids are the folder's own, and the left graph's files do not sort first.
EXTRAS = {
    "entity2id_zh.txt": "3\nc\t0\nb\t1\na\t2\n",
    "entity2id_en.txt": "3\nx\t0\ny\t1\nz\t2\n",
    "attr2id_zh.txt": "born\t0\nsize\t1\n",
    "attr2id_en.txt": "born\t5\n",
    "entity2att_zh.txt": "2\t0\t1\n1\n",
    "entity2att_en.txt": "0\t5\n",
    "triples_zh.txt": "2\t1\t7\n1\t0\t8\n",
    "triples_en.txt": "0\t1\t0\n1\t2\t1\n",
    "relation_seeds.txt": "8\t1\n",
}


@pytest.fixture
def pair(write):
    return kgzoo.load_dataset(write(PAIR))


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")],
    ids=["plain", "windows"],
)
def test_extras_are_joined_by_identifier(pair, write, saved):
    folder = write({name: saved(text) for name, text in EXTRAS.items()}, "extras")
    attributes = {
        (pair.entities[entity], kind)
        for entity, kind in frequent_attributes(with_extra_attributes(pair, folder))
    }
    assert attributes == {("a", 0), ("x", 0), ("a", 1)}
    assert [pair.relations[end] for end in with_relation_links(pair, folder).relation_links.ravel()] == [
        "1",
        "3",
    ]


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("gcn-align", {"entity2id_en.txt": None}, "not a folder of extras"),
        ("gcn-align", {"entity2id_en.txt": "p\t0\n"}, "under half of the entities"),
        ("gcn-align", {"entity2att_en.txt": "0\t9\n"}, "entity2att_en.txt, line 1"),
        ("mugnn", {"relation_seeds.txt": "zh\ten\n8\t1\n"}, "Remove any header"),
        ("rgcn", {}, "does not read extras"),
    ],
)
def test_wrong_extras_are_refused(cli, write, model, changes, message):
    assert message in cli.error(
        "fit", model, "--dataset", write(PAIR), "--extras", write(EXTRAS | changes, "x")
    )


@pytest.mark.parametrize(
    ("model", "uses"),
    [
        ("gcn-align", {"attributes"}),
        ("mugnn", {"relation seeds"}),
        pytest.param("jape", {"attributes", "relation seeds"}, marks=pytest.mark.slow),
        pytest.param("hman", {"attributes"}, marks=pytest.mark.slow),
        pytest.param("transedge", {"relation seeds"}, marks=pytest.mark.slow),
    ],
)
def test_a_result_records_its_extras(pair, write, model, uses):
    run = kgzoo.fit(model, pair, extras=write(EXTRAS, "extras"), settings={"epochs": 2})
    assert uses <= set(run.result["uses"])


def family(complete, count=150):
    """Chains x -0-> y -1-> z, of which the first `complete` also have x -2-> z."""
    x = 3 * np.arange(count)
    parts = [(x, 0, x + 1), (x + 1, 1, x + 2), (x[:complete], 2, x[:complete] + 2)]
    return np.concatenate([np.c_[h, np.full(len(h), r), t] for h, r, t in parts])


def test_a_mined_rule_infers_the_missing_triples():
    paths, chain = Paths(family(complete=148)), Rule((0, 1), 2)
    # Under PCA, an entity with no fact of the head relation is no counter-example.
    assert paths.mine()[chain] == 1
    assert paths.ground({chain: 1}).tolist() == [
        [[x, 0, x + 1], [x + 1, 1, x + 2], [x, 2, x + 2]] for x in (444, 447)
    ]


@pytest.mark.parametrize(("complete", "confidence"), [(135, 0.9), (105, None)])
def test_other_facts_of_the_head_count_against_a_rule(complete, confidence):
    elsewhere = [(x, 2, 1000 + x) for x in range(3 * complete, 450, 3)]
    assert Paths(np.r_[family(complete), elsewhere]).mine().get(Rule((0, 1), 2)) == confidence


def test_a_rule_is_carried_over_only_if_all_its_relations_are_linked():
    rules = {Rule((0, ~1), 2): 0.9, Rule((3,), 2): 1}
    assert transfer(rules, [(0, 10), (1, 11), (2, 12)]) == {Rule((10, ~11), 12): 0.9}


def with_values():
    left, right, links = address_books(40, lacking=0)
    files = {"ent_links": tsv(links), "rel_triples_1": "x\tr\ty\n", "rel_triples_2": "x\tr\ty\n"}
    files["attr_triples_1"] = tsv((s, p, f'"{o}"@en') for s, p, o in left if p == "phone")
    files["attr_triples_2"] = tsv(row for row in right if row[1] == "tel")
    return files


@pytest.mark.parametrize(
    "model", ["concord-lite", "concord --set epochs=1", "concord-text --set epochs=1 --set name_width=4096"]
)
def test_a_concord_model_reads_values_when_asked_to(cli, write, model):
    fit = ["fit", *model.split(), "--set", "attributes=true", "--dataset"]
    result = cli.json(*fit, folder := write(with_values()))
    assert result["hits@1"] == 1
    assert "attributes" in result["uses"]
    assert ("names" in result["uses"]) == ("text" in model)
    assert cli.json("evaluate", result["run"]) == result
    (values := Path(folder, "attr_triples_2")).write_text(values.read_text().replace("\n", "0\n"))
    assert "fingerprint of the values" in cli.error(*fit, folder, "--resume")
    assert "attr_triples_1" in cli.error(*fit, "demo")


def test_a_benchmarks_values_reach_the_decoder_that_reads_text(cli, write):
    result = cli.json("fit", "concord-lite", "--dataset", write(with_values()), "--decoder", "consensus-text")
    assert result["hits@1"] == 1
    assert result["uses"][:3] == ["seed links", "names", "attributes"]
    assert cli.json("evaluate", result["run"]) == result
    assert cli.json("evaluate", result["run"], "--decoder", "consensus")["hits@1"] < 0.2


def test_align_gives_a_model_the_attributes_that_its_settings_ask_for(monkeypatch):
    left, right, links = address_books(40)
    tasks = []

    def assemble(task, *_):
        tasks.append(task)
        return Embeddings(np.eye(task.pair.entity_count))

    monkeypatch.setattr(gcn_align, "assemble", assemble)
    options = {"model": "gcn-align", "settings": {"attributes": True}, "seeds": links[:5]}
    with pytest.raises(kgzoo.KgzooError, match="no attributes"):
        kgzoo.align(left, right, values="", **options)
    kgzoo.align(left, right, values=["phone", "tel"], **options)
    assert len(tasks[0].attributes) == sum(row[1] in ("phone", "tel") for row in left + right)
