"""The pretrained matcher: its three forms agree, it is right on kinds of table, and it can be trained."""

import os
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import traps
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit

import kgzoo
from kgzoo.matching.matcher import Scores
from kgzoo.matching.network import pretrained
from kgzoo.matching.summary import Summariser
from kgzoo.pretraining.batches import inputs_of
from kgzoo.pretraining.examples import Example
from kgzoo.pretraining.invented import invented_table
from kgzoo.pretraining.invented_graphs import invented_graph
from kgzoo.store.file import opened
from kgzoo.zoo.models.matcher.network import MatcherModel
from kgzoo.zoo.runs.pretrained import shelf

NEW = traps.Inventor(7)


def table(prefix, rows):
    return [{"id": f"{prefix}{number}"} | row for number, row in enumerate(rows)]


def links(left, right, **options):
    return {link[:2] for link in kgzoo.align(table("a", left), table("b", right), **options).links}


def in_order(numbers):
    return {(f"a{number}", f"b{number}") for number in numbers}


def groups(found):
    return {frozenset(member.id for member in members) for members in found.clusters.values()}


def residents(count, seed):
    new = traps.Inventor(seed)
    return [
        {
            "first_name": new.word().title(),
            "surname": new.word().title(),
            "born": new.person()["born"][0],
            "street": f"{new.randint(1, 99)} {new.word().title()} Road",
            "phone": f"020 7946 {new.randrange(1000, 10_000)}",
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize(("make", "seed"), [*product([invented_table], range(5)), (invented_graph, 1)])
def test_numpy_keras_and_the_saved_model_give_the_same_log_odds(make, seed):
    measures = Example.of("", make(seed)).measures
    *_, last = pretrained().passes(Summariser(measures))
    inputs, model, by_keras = inputs_of(measures, last, np.arange(measures.pair_count)), MatcherModel(), []
    model(inputs)
    for member in pretrained().members:
        model.load_arrays(member.weights)
        by_keras.append(model(inputs))
    served = tf.saved_model.load(shelf() / "matcher" / "saved_model")
    by_signature = served.signatures["serving_default"](**inputs)["log_odds"]
    for parts in (np.mean(by_keras, axis=0), by_signature):
        assert_allclose(np.sum(parts, axis=1), last.weighing.evidence, rtol=1e-4, atol=1e-3)
    assert_allclose(
        sum(Scores(measures, last).log_odds.values()), last.weighing.evidence, rtol=1e-4, atol=1e-3
    )


def test_the_points_of_an_explanation_add_up_to_the_log_odds():
    rows = residents(40, 0)
    doubtful = rows[0] | {"born": "", "street": "1 Other Lane", "phone": ""}
    found = kgzoo.cluster(table("a", [*rows, doubtful]), store="p.db")
    why = found.explain("a0", "a40")
    with opened(Path("p.db")) as store:
        probability = store.value("SELECT max(probability) FROM candidates")
    assert sum(why.points.values()) == pytest.approx(logit(probability), abs=0.02)
    assert why.points["equal surname"] > 0 and why.meanings.keys() == why.points.keys()


def test_a_table_is_linked_to_its_copy_though_no_column_identifies_a_row():
    choices = ("Field Coat", "Trail Vest", "Dock Shirt"), ("navy", "olive", "sand"), "SML"
    rows = [dict(zip(("name", "colour", "size"), cells, strict=True)) for cells in product(*choices)]
    assert links(rows, rows) == in_order(range(27))


def test_a_single_record_without_a_partner_is_no_error():
    assert links([{"name": "Osprey Ltd"}], [{"name": "Heron Tools Ltd"}, {"name": "Wren Paper Ltd"}]) == set()


@pytest.mark.parametrize("own", [("first_name", "born"), ("born", "street", "phone")])
def test_spouses_and_namesakes_are_not_linked(own):
    rows, others = residents(150, 1), residents(15, 2)
    relatives = [
        row | {column: other[column] for column in own} for row, other in zip(rows, others, strict=False)
    ]
    assert links(rows, relatives + rows[15:]) == in_order(range(15, 150))


def test_neighbours_are_not_linked():
    streets = [
        (NEW.randint(1, 60), f"{NEW.word().title()} Lane", str(NEW.randrange(10_000, 99_999)))
        for _ in range(70)
    ]
    left, right = (
        [
            {"address": f"{house + shift * (number < 15)} {street}", "postcode": postcode}
            for number, (house, street, postcode) in enumerate(streets)
        ]
        for shift in (0, 14)
    )
    assert links(left, right) == in_order(range(15, 70))


def test_equal_records_are_never_apart_unless_a_person_says_so():
    rows = table("a", [{"colour": "red", "size": "S"}] * 3_000 + [{"colour": "blue", "size": "L"}])
    assert sorted(map(len, groups(kgzoo.cluster(rows, threshold=0.99)))) == [1, 3_000]
    assert frozenset(["a0", "a1"]) not in groups(kgzoo.cluster(rows[:2], seeds=[("a0", "a1", 0)]))


@pytest.mark.parametrize("threshold", [0, 0.2, 0.5, 0.9, 1])
def test_no_member_is_less_likely_than_the_threshold(threshold):
    rng, rows = random.Random(0), residents(40, 3)
    spoilt = [
        {column: cell if rng.random() < 0.5 else rng.choice(("", cell[:-2])) for column, cell in row.items()}
        | {"first_name": row["first_name"] + "x" * copy}
        for copy in (1, 2)
        for row in rows
    ]
    found = kgzoo.cluster(table("a", rows + spoilt), threshold=threshold)
    members = [member for members in found.clusters.values() if len(members) > 1 for member in members]
    assert all(member.probability >= threshold for member in members)
    assert bool(members) == (threshold < 1)


class TestTwoReadings:
    firms = tuple(f"{NEW.word()} {NEW.word()}".title() for _ in range(12))
    rows = table(
        "a",
        [{"name": firm, "item": f"{NEW.word()} {NEW.word()}", "batch": NEW.word()} for firm in firms * 8],
    )
    by_firm = frozenset(frozenset(f"a{number}" for number in range(first, 96, 12)) for first in range(12))

    def test_kgzoo_says_which_it_took_and_is_not_sure(self, caplog):
        found = kgzoo.cluster(self.rows)
        assert "many rows have the same 'name' and differ elsewhere" in caplog.text
        assert ("--about 'name'" in caplog.text) == (len(found.clusters) > 48)
        assert max(member.probability for member in found.members) <= 0.7

    def test_the_option_settles_it_and_a_store_keeps_that(self, caplog):
        assert groups(kgzoo.cluster(self.rows, about="name", store="p.db")) == self.by_firm
        assert groups(kgzoo.cluster(self.rows[::-1], store="p.db")) == self.by_firm
        assert "differ elsewhere" not in caplog.text

    def test_two_answers_settle_it(self):
        assert groups(kgzoo.cluster(self.rows, seeds=[("a0", "a12"), ("a1", "a13")])) == self.by_firm

    def test_an_unknown_column_is_refused(self):
        with pytest.raises(kgzoo.KgzooError, match="Unknown column 'nmae'"):
            kgzoo.cluster(self.rows, about="nmae")


def test_an_invented_task_depends_on_its_seed_alone():
    first, second = (Example.of("", invented_table(11)) for _ in range(2))
    assert first.is_same.any()
    assert_array_equal(first.measures.points, second.measures.points)


def test_a_matcher_is_trained_by_one_command_and_then_used(cli, monkeypatch):
    assert "Unknown family 'nobody'" in cli.error("train-matcher", "--out", "own", "--without", "nobody")
    cli("train-matcher", "--out", "own", "--share", 0.006, "--steps", 240)
    assert {path.name for path in Path("own").iterdir()} == {"README.md", "saved_model", "weights-0.npz"}
    assert "is not empty" in cli.error("train-matcher", "--out", "own")
    shipped, rows = pretrained().fingerprint, residents(60, 4)
    monkeypatch.setenv("KGZOO_MATCHER", os.path.abspath("own"))
    assert pretrained().fingerprint != shipped
    assert links(rows[:50], rows[:40] + rows[50:]) == in_order(range(40))
    monkeypatch.setenv("KGZOO_MATCHER", "nowhere")
    with pytest.raises(kgzoo.KgzooError, match="There is no matcher in"):
        links(rows, rows)
