import json
import logging
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_data import IDS, OPENEA

import kgzoo
from kgzoo import KgzooError
from kgzoo.formats.name_files import with_names
from kgzoo.text import word_vectors
from kgzoo.text.encoders import encode_names
from kgzoo.text.identifiers import is_opaque, last_part
from kgzoo.zoo.model_inputs import main_names

IRIS = IDS | {
    "ent_ids_1": "0\thttp://x/resource/AC/DC\n1\thttp://x/Caf%C3%A9_Noir\n2\thttp://x/a#Top\n3\thttp://x/1984\n"
}
NUMBERS = {
    "triples_1": "0\t0\t1\n1\t0\t2\n",
    "triples_2": "0\t0\t1\n1\t0\t2\n",
    "ref_ent_ids": "0\t0\n1\t1\n2\t2\n",
}


def left_names(pair, file=None):
    return dict(zip(pair.left.entities, main_names(with_names(pair, file) if file else pair), strict=False))


def test_names_come_from_the_file_else_labels_else_the_iri(write):
    pair = kgzoo.load_dataset(write(IRIS))
    assert set(left_names(pair).values()) == {"AC/DC", "Café Noir", "Top", "1984"}
    labelled = kgzoo.load_dataset(write(OPENEA, "openea"))
    assert left_names(labelled) == {"a": "Ann", "b": "b", "c d": "c d", "lone": "lone"}
    file = write({"names.tsv": "left\ta\tAnna\nlone\t\n"}, "names") / "names.tsv"
    assert left_names(labelled, file) == {"a": "Anna", "b": "b", "c d": "c d", "lone": "lone"}


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("n.tsv", '0\tThe "Band", live\nhttp://x/a#Top\tPeak\n'),
        ("n.csv", 'Names\nName;Note;ID\n"The ""Band"", live";;0\nPeak;high;2\n'),
        ("n.tsv", '\ufeffid\tname\r\n\r\n0\tThe "Band", live\r\n2\tPeak\r\n2\tPeak'),
        ("N.CSV", '0,"The ""Band"", live"\n2,Peak\n'),
        ("n.json", json.dumps([[0, ["The", '"Band",', "live"]], [2, ["Peak"]], [1, []]])),
        ("n.json", json.dumps({"0": 'The "Band", live', "http://x/a#Top": "Peak", "1": None})),
    ],
)
def test_a_names_file_is_keyed_by_id_or_iri_and_says_how_few_it_covers(write, caplog, file, content):
    names = left_names(kgzoo.load_dataset(write(IRIS)), write({file: content}, "names") / file)
    assert set(names.values()) == {'The "Band", live', "Café Noir", "Peak", "1984"}
    assert "names only 2 of 7 entities" in caplog.text


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("n.tsv", "x\tName\n", "names no entity.*such as 'x'"),
        ("n.tsv", "0\tName\n", "line 1: both graphs have an entity '0'.*three columns"),
        ("n.csv", "\n9,Paris, Texas\n", "line 2: expected 2 columns.*Quote"),
        ("n.json", "[1, 2]", "is not JSON of the form"),
    ],
)
def test_bad_names_files(write, file, content, message):
    with pytest.raises(KgzooError, match=message):
        with_names(kgzoo.load_dataset(write(NUMBERS)), write({file: content}, "names") / file)


def test_opaque_identifiers_are_no_names(write, caplog, cli):
    for code in ("http://www.wikidata.org/entity/Q42", "YAGO/E380043", "17", "wd:Q1", "http://x#NCI_C12219"):
        assert is_opaque(last_part(code))
    for name in ("http://x/Apollo_11_crew", "http://x/Paris", "http://x/金大中", "http://x/2001_in_film"):
        assert not is_opaque(last_part(name))
    with caplog.at_level(logging.WARNING):
        assert main_names(kgzoo.load_dataset(write(NUMBERS))) == [""] * 6
    assert "3 left entities have only an opaque identifier" in caplog.text
    assert "no usable names" in cli.error("fit", "rrea-text", "--dataset", write(NUMBERS))


def test_translations_are_a_stated_and_recorded_choice(write, cli):
    folder = write(
        IRIS | {"translated_names.json": '[[1, ["same"]], [5, ["same"]], [2, ["too"]], [6, ["too"]]]'}
    )
    plain = cli.json("fit", "names-only", "--dataset", folder, "--out", "plain")
    translated = cli.json("fit", "names-only", "--dataset", folder, "--names", "translated", "--out", "other")
    assert "translations" not in plain["uses"]
    assert translated["uses"][:2] == ["names", "translations"]
    assert translated["hits@1"] == 1
    assert (
        kgzoo.load("plain").record.fingerprints["names"] != kgzoo.load("other").record.fingerprints["names"]
    )
    assert "does not read names" in cli.error("fit", "rrea-basic", "--names", "translated")
    assert "no translations" in cli.error("fit", "caecgat", "--names", "translated")


def test_ngrams_forgive_accents_case_and_typos_and_leave_empty_names_zero():
    v = encode_names(["Café Noir", "noir, CAFE", "Cafe Noire", "Berlin", "", "?"], "ngrams", "", 512)
    assert_allclose(v[0], v[1], atol=1e-6)
    assert v[0] @ v[2] > 0.5 > 0.15 > abs(v[0] @ v[3])
    assert not v[4:].any()


@pytest.mark.parametrize("names", [("मीना", "मोनू"), ("C++", "C#"), ("กิน", "กัน")])
def test_ngrams_tell_names_apart_by_their_vowel_signs_and_symbols(names):
    first, second, _ = encode_names([*names, "other"], "ngrams", "", 512)
    assert first @ second < 0.5


@pytest.mark.parametrize("header", ["", "4 2\n"], ids=["glove", "fasttext"])
def test_word_vectors_are_summed_and_cached(write, monkeypatch, header):
    file = write({"v.txt": header + "new 3 0\nnew york 9 9\nyork 0 4\nUS 0 -1\n"}) / "v.txt"
    texts = ["New York", "US", "unknown"]
    assert_allclose(encode_names(texts, "words", str(file), 0), [[0.6, 0.8], [0, -1], [0, 0]])
    with monkeypatch.context() as patch:
        patch.delattr(word_vectors, "encode")
        assert_allclose(encode_names(texts, "words", str(file), 0)[0], [0.6, 0.8])
    file.write_text("new 1 0\nyork 1\n")
    with pytest.raises(KgzooError, match="line 2: expected a word and 2 numbers"):
        encode_names(texts, "words", str(file), 0)


def test_a_missing_extra_or_file_gives_the_remedy(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert 'pip install ".[text]"' in cli.error("fit", "names-only", "--set", "name_encoder=multilingual")
    assert "name_model=FILE" in cli.error("fit", "names-only", "--set", "name_encoder=words")


@pytest.mark.parametrize("model", ["caecgat", "rrea-text", "concord-text"])
def test_missing_and_duplicate_names_train(model):
    pair = kgzoo.load_dataset()
    rows = {entity: "Same Name" if i % 2 else "?" for i, entity in enumerate(pair.entities[::4])}
    with open("names.json", "w") as file:
        json.dump(rows, file)
    aligner = kgzoo.build(model, pair, names="names.json", settings={"epochs": 3})
    assert np.isfinite(aligner.fit(epochs=3, verbose=0).history["loss"]).all()
    assert aligner.embeddings().vectors.any(1).mean() > 0.95
