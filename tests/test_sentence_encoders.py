"""Sentence encoders against the vectors of sentence-transformers, which encoder_references.py recorded."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kgzoo import KgzooError
from kgzoo.arrays import unit
from kgzoo.files import cache_folder
from kgzoo.text import sentences
from kgzoo.text.encoder_folder import locate
from kgzoo.text.encoders import encode_names
from kgzoo.text.transformer import Transformer

FOLDER = Path(__file__).parent / "fixtures" / "encoders"
TEXTS = json.loads((FOLDER / "vectors.json").read_text("utf-8"))["texts"]
EXPECTED = dict(np.load(FOLDER / "vectors.npz"))


def changed(model, file, **changes):
    path = shutil.copytree(FOLDER / model, Path("model")) / file
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return "model"


@pytest.mark.parametrize("model", ["bert", "distilbert", "xlm-roberta", "plain-bert"])
def test_a_tiny_model_has_its_own_pooling_layers_prefix_and_length(model):
    assert_allclose(sentences.encode(TEXTS, str(FOLDER / model)), EXPECTED[model], atol=2e-5)


@pytest.mark.parametrize(
    "model",
    [
        sentences.DEFAULT_MODEL,
        pytest.param("sentence-transformers/LaBSE", marks=pytest.mark.slow),
        pytest.param("intfloat/e5-small-v2", marks=pytest.mark.slow),
    ],
)
def test_a_published_model_gives_its_vectors(model, lacking):
    try:
        locate(model)
    except KgzooError:
        (lacking if model == sentences.DEFAULT_MODEL else pytest.skip)(f"{model} is not in the cache")
    found = encode_names(TEXTS, "multilingual", model, 0)
    assert (found * unit(EXPECTED[model.split("/")[1]])).sum(1).min() > 0.9999


def test_an_older_folder_gives_its_poolings_as_flags():
    flags = {
        "pooling_mode_mean_tokens": True,
        "pooling_mode_cls_token": False,
        "pooling_mode_max_tokens": True,
    }
    model = changed("xlm-roberta", "1_Pooling/config.json", pooling_mode=None, **flags)
    assert_allclose(sentences.encode(TEXTS, model), EXPECTED["xlm-roberta"], atol=2e-5)


def test_an_older_folder_says_itself_that_it_lowers_the_case():
    upper, lower = sentences.encode(
        ["ADA", "ada"], changed("bert", "sentence_bert_config.json", do_lower_case=True)
    )
    assert_allclose(upper, lower, atol=1e-6)
    assert not np.allclose(*sentences.encode(["ADA", "ada"], str(FOLDER / "bert")))


def test_an_empty_text_has_no_vector():
    assert sentences.encode(["", " "], str(FOLDER / "bert")).tolist() == [[0] * 6] * 2


@pytest.mark.parametrize(
    ("file", "changes", "reason"),
    [
        ("config.json", {"model_type": "mpnet"}, "of the kind mpnet"),
        ("config.json", {"hidden_act": "relu"}, "hidden_act is relu"),
        ("config.json", {"position_embedding_type": "relative_key"}, "relative_key"),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "pools by lasttoken"),
        ("1_Pooling/config.json", {"pooling_mode_weightedmean_tokens": True}, "pools by weightedmean"),
        ("1_Pooling/config.json", {"include_prompt": False}, "leaves the prefix out"),
        ("2_Dense/config.json", {"activation_function": "torch.nn.ReLU"}, "2_Dense is no plain layer"),
    ],
)
def test_a_model_that_would_give_other_vectors_is_refused(file, changes, reason):
    with pytest.raises(KgzooError, match=reason):
        sentences.encode(TEXTS, changed("bert", file, **changes))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("2_Dense/model.safetensors", None, "2_Dense lacks"),
        ("1_Pooling/config.json", None, "lacks 1_Pooling/config.json"),
        ("modules.json", '[{"type": "mine.Transformer"}, {"type": "mine.Pooling"}]', "mine.Transformer"),
        ("model.safetensors", "cut short", "Get it again"),
        ("config.json", "{", "config.json"),
        ("config.json", '{"model_type": "bert"}', "Get the model again"),
    ],
)
def test_a_broken_folder_is_refused(file, content, message):
    path = shutil.copytree(FOLDER / "bert", Path("model")) / file
    path.write_text(content) if content else path.unlink()
    with pytest.raises(KgzooError, match=message):
        sentences.encode(TEXTS, "model")


def test_an_interrupted_or_grown_job_repeats_nothing(monkeypatch):
    model, run, encoded = str(FOLDER / "plain-bert"), Transformer.__call__, []

    def counted(self, tokens):
        if len(encoded) == 2 and is_first_try:
            raise KeyboardInterrupt
        encoded.extend(map(tuple, tokens))
        return run(self, tokens)

    monkeypatch.setattr(Transformer, "__call__", counted)
    texts, is_first_try = ["a", "bb", "ccc"], True
    with pytest.raises(KeyboardInterrupt):
        sentences.encode(texts, model)
    is_first_try = False
    first, grown = sentences.encode(texts, model), sentences.encode(["dd", *texts, "a"], model)
    assert_array_equal(grown[1:-1], first)
    assert len(encoded) == len(set(encoded)) == 5  # The empty text is one of them.


def test_a_changed_model_does_not_get_the_old_vectors():
    before = sentences.encode(TEXTS, changed("bert", "config.json"))
    Path("model/config_sentence_transformers.json").write_text("{}")
    assert not np.allclose(sentences.encode(TEXTS, "model"), before)


def test_a_damaged_cache_is_named():
    sentences.encode(TEXTS, changed("bert", "config.json"))
    for path in cache_folder().glob("sentences/*.db"):
        path.write_text("no database" * 100)
    with pytest.raises(KgzooError, match="you may delete it"):
        sentences.encode(TEXTS, "model")
