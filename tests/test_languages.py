"""Names in other scripts and languages: without a download, and with an encoder."""

import json
import logging
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import atlas
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_evidence import pairs, people, table

import kgzoo
from kgzoo import Graph, GraphPair, KgzooError, Literal
from kgzoo.arrays import unit
from kgzoo.graph.languages import in_one_script, languages_differ
from kgzoo.text import mapping, sentences
from kgzoo.text.encoder_folder import locate
from kgzoo.text.lexicon import Lexicon
from kgzoo.text.scripts import romanised, sound_terms
from kgzoo.zoo.model_inputs import main_names

TINY_ENCODER = Path(__file__).parent / "fixtures" / "encoders" / "bert"
CYRILLIC = str.maketrans("abdefgiklmnoprstuvz", "абдефгиклмнопрстувз")
QUICK = {"epochs": 2, "width": 8, "name_width": 512}


def named(*sides):
    """Each side's names, or names with a language."""
    graphs = []
    for side, names in zip(("left", "right"), sides, strict=True):
        cells = [name if isinstance(name, tuple) else (name,) for name in names]
        literals = [Literal(f"{side}{n}", "name", *cell) for n, cell in enumerate(cells)]
        graphs.append(Graph.from_triples(side, [], literals=literals))
    return GraphPair("names", *graphs)


def column(prefix, texts, heading="name"):
    return table(prefix, [{heading: text} for text in texts])


@pytest.fixture
def encoder(lacking):
    try:
        return str(locate(sentences.DEFAULT_MODEL))
    except KgzooError:
        lacking("the sentence encoder is not in the cache; `make encoder` fetches it")


def test_only_the_letters_of_other_scripts_are_romanised():
    assert romanised("Zürich, Москва 12 №3 北京 ベッド") == "Zürich, Moskva 12 №3 BeiJing bedo"


@pytest.mark.parametrize(
    "names",
    [
        ("Moscow", "Москва"),
        ("London", "ロンドン", "لندن", "런던"),
        ("Berlin", "ברלין", "बर्लिन"),
        ("Iraq", "العراق"),
    ],
)
def test_one_name_sounds_the_same_in_several_scripts(names):
    assert len({tuple(sound_terms(name)) for name in names}) == 1


def test_two_graphs_in_one_script_keep_it():
    assert in_one_script(pair := named(["张伟", "王芳"], ["章伟", "王芳"])) is pair
    mixed = in_one_script(named(["张伟"], ["Zhang Wei"]))
    assert mixed.left.names == {"left0": ["ZhangWei"]}


@pytest.mark.parametrize(
    ("left", "right", "differ"),
    [
        (["Moscow"], ["Москва"], True),
        (["Москва"], ["Тверь"], False),
        (["東京"], ["とうきょう"], False),
        ([("Rome", "en")], [("Rom", "de")], True),
        ([("Rome", "en-GB")], [("Paris", "EN"), ("Rom", "de")], False),
        (atlas.names("languages", "en").values(), atlas.names("languages", "tr").values(), True),
        (*([" ".join(row.values()) for row in people(100, seed)] for seed in (1, 2)), False),
    ],
)
def test_whether_languages_differ(left, right, differ):
    assert languages_differ(named(left, right)) == differ


def test_names_meet_across_scripts_and_an_encoder_is_only_suggested(caplog, monkeypatch):
    monkeypatch.setattr(sentences, "encode", None)
    left, right = (
        ["Moscow", "Leo Tolstoy", "Helsinki", "Iceland"],
        ["Москва", "Лев Толстой", "Хельсинки", "Перу"],
    )
    with caplog.at_level(logging.INFO):
        found = pairs(kgzoo.align(column("a", left), column("b", right)))
    assert {("a0", "b0"), ("a1", "b1")} <= found <= {("a0", "b0"), ("a1", "b1"), ("a2", "b2")}
    assert f"--encoder {sentences.BEST_MODEL}" in caplog.text


def test_every_column_meets_across_scripts_and_is_shown_as_it_was():
    rows = people(60)
    foreign = [{key: text.lower().translate(CYRILLIC) for key, text in row.items()} for row in rows]
    alignment = kgzoo.align(table("a", rows[:50]), table("b", foreign))
    assert pairs(alignment) == {(f"a{n}", f"b{n}") for n in range(50)}
    alignment.save_merged("merged.csv")
    assert all(text in Path("merged.csv").read_text("utf-8") for text in foreign[55].values())


@pytest.mark.parametrize(("language", "least"), [("el", 0.7), ("hi", 0.7), ("ko", 0.6)])
def test_cities_in_languages_that_no_constant_was_chosen_on(language, least):
    task = atlas.write("cities", language, Path())
    scores = kgzoo.score(kgzoo.align(task.left, task.right).links, task.reference)
    assert scores["f1"] > least
    assert scores["precision"] > 0.9


def test_a_false_friend_loses_to_a_name_in_the_same_language():
    def graph(file, **things):
        lines = (
            f'<http://{file}/{thing}> <http://www.w3.org/2000/01/rdf-schema#label> "{name}"@{language} .'
            for thing, names in things.items()
            for name, language in zip(names, ("en", "de"), strict=True)
        )
        Path(file).write_text("\n".join(lines), "utf-8")
        return file

    left = graph("a.nt", x1=("poison", "Gift"), x2=("house", "Haus"), x3=("river", "Fluss"))
    right = graph("b.nt", y1=("gift", "Geschenk"), y2=("house", "Gebäude"), y3=("river", "Fluss"))
    assert pairs(kgzoo.align(left, right)) == {(f"http://a.nt/x{n}", f"http://b.nt/y{n}") for n in (2, 3)}


def test_the_lexicon_translates_by_other_links_and_never_by_a_names_own():
    colours, things = (
        {"红": "red", "白": "white", "黑": "black"},
        {"山": "hill", "河": "stream", "城": "town"},
    )
    left = [colour + thing for colour in colours for thing in things] + ["鲸"]
    right = [f"{colour} {thing}" for colour in colours.values() for thing in things.values()] + ["squid"]
    links = np.c_[np.arange(10), 10 + np.arange(10)]

    def products(taught):
        rows = Lexicon(left + right, 10).rows(taught).toarray()
        return rows[:10] @ rows[10:].T

    assert products(links[1:])[0].argmax() == 0
    assert products(links)[:9].argmax(1).tolist() == list(range(9))
    assert not products(links)[9].any()
    assert not products(links[:0]).any()


@pytest.mark.parametrize("language", ["el", "hi", "ko"])
def test_other_things_in_another_script_are_seldom_linked(language):
    english, foreign = atlas.names("cities", "en"), atlas.names("cities", language)
    zones = sorted(english.keys() & foreign.keys())
    sides = column("a", map(english.get, zones[::2])), column("b", map(foreign.get, zones[1::2]))
    assert len(kgzoo.align(*sides).links) <= 0.03 * len(sides[0])


def test_the_mapping_undoes_a_rotation_and_does_not_learn_noise():
    rng = np.random.default_rng(0)
    left, noise = unit(rng.normal(size=(1000, 16)).astype("f")), unit(rng.normal(size=(1000, 16)).astype("f"))
    links = np.c_[np.arange(1000), 1000 + np.arange(1000)]

    def cosines(right, taught):
        turned = mapping.mapped(np.r_[left, right], 1000, taught)
        return (turned[:1000] * turned[1000:]).sum(1)

    assert cosines(-np.roll(left, 1, axis=1), links[:800])[800:].min() > 0.95
    assert abs(cosines(noise, links).mean()) < 0.03


def test_an_encoder_links_names_that_share_no_word(encoder, cli):
    Path("a.csv").write_text("id,name\na0,dog\na1,bread\na2,moon\na3,tax office\n")
    Path("b.csv").write_text("id,name\nb0,собака\nb1,хлеб\nb2,луна\nb3,скрипка\n", "utf-8")
    cli.json("align", "a.csv", "b.csv", "--out", "links.tsv", "--encoder", encoder, "--store", "p.db")
    lines = Path("links.tsv").read_text().splitlines()[1:]
    assert {tuple(line.split("\t")[:2]) for line in lines} == {(f"a{n}", f"b{n}") for n in range(3)}
    assert "the names mean the same" in json.dumps(cli.json("explain", "--store", "p.db", "a0")).lower()


def test_an_encoder_reads_longer_values(encoder):
    left = [
        "A tool that drives nails into wood",
        "It keeps food cold in the kitchen",
        "Children ride it to school",
    ]
    right = ["釘を木に打ち込む道具", "台所で食べ物を冷たく保ちます", "子供たちはそれに乗って学校へ行きます"]
    sides = (
        [(f"{p}{n}", "about", text) for n, text in enumerate(texts)]
        for p, texts in (("a", left), ("b", right))
    )
    found = kgzoo.align(*sides, values="about", encoder=encoder)
    assert pairs(found) == {(f"a{n}", f"b{n}") for n in range(3)}


def test_an_encoder_that_knows_nothing_does_no_harm():
    rows = people(120)
    left, right = table("a", rows[:90]), table("b", rows[30:])
    assert pairs(kgzoo.align(left, right, encoder=TINY_ENCODER)) == {
        (f"a{n + 30}", f"b{n}") for n in range(60)
    }


def test_a_store_keeps_its_encoder_and_downloads_none(caplog):
    sides = table("a", people(20)), table("b", people(20))
    kgzoo.align(*sides, store="p.db")
    with caplog.at_level(logging.INFO):
        kgzoo.align(*sides, store="p.db", encoder=TINY_ENCODER)
    assert "encoder was None" in caplog.text
    assert kgzoo.Project("p.db").learn() == []
    with closing(sqlite3.connect("p.db")) as store, store:
        store.execute(
            "UPDATE facts SET value = json_set(value, '$.encoder', 'some/model') WHERE name = 'settings'"
        )
    with pytest.raises(KgzooError, match="some/model is not on this machine"):
        kgzoo.Project("p.db").learn()


def test_an_encoder_that_is_not_there_is_refused_first(cli):
    Path("a.csv").touch()
    assert "no/model is not a folder" in cli.error(
        "align", "a.csv", "a.csv", "--out", "x.tsv", "--encoder", "no/model"
    )


def renamed(pair, respell):
    """The right graph's names, changed."""
    names = respell(main_names(pair)[len(pair.left) :])
    return replace(pair, right=replace(pair.right, labels=dict(zip(pair.right.entities, names, strict=True))))


def test_concord_text_learns_a_cipher_and_that_shuffled_names_are_worth_nothing():
    pair, rng = kgzoo.load_dataset(), np.random.default_rng(0)
    cipher = str.maketrans("abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")
    ciphered = renamed(pair, lambda names: [name.lower().translate(cipher) for name in names])
    shuffled = renamed(pair, lambda names: rng.permutation(names).tolist())
    coded, useless = (kgzoo.build("concord-text", own, settings=QUICK) for own in (ciphered, shuffled))
    left, right = coded.embeddings().vectors[pair.test.T, -QUICK["name_width"] :]
    assert ((left @ right.T).argmax(1) == np.arange(len(left))).mean() > 0.5
    assert useless.embeddings().name_trust < 0.5 * coded.embeddings().name_trust
    lite = kgzoo.fit("concord-lite", pair).result["hits@1"]
    assert kgzoo.fit("concord-text", shuffled, progress=False).result["hits@1"] >= lite - 0.01


def test_a_run_from_before_names_were_learned_keeps_its_plain_ones():
    run = kgzoo.fit("concord-text", recipe="plain", settings=QUICK, out="run", progress=False)
    stored = json.loads((path := run.path / "kgzoo.json").read_text())
    stored |= {"recipe": "fast", "format_version": 1}
    del stored["settings"]["learn_names"], stored["settings"]["attributes"]
    path.write_text(json.dumps(stored))
    left = kgzoo.load_dataset().left.entities
    assert_allclose(kgzoo.load("run").model()(np.arange(len(left))), run.embed(left), atol=1e-5)
    assert_array_equal(
        kgzoo.fit("concord-text", settings=QUICK, out="run", resume=True).embed(left), run.embed(left)
    )
