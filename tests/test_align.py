"""Linking two graphs of one's own."""

import csv
from pathlib import Path

import numpy as np
import pytest
from records import address_books, tsv

import kgzoo
from kgzoo.formats.link_files import read_links
from kgzoo.matching.comparisons.base import Feature, Signal
from kgzoo.matching.comparisons.registry import SIGNALS
from kgzoo.zoo.datasets.generate import generate

LEFT, RIGHT_BOOK, TRUTH = address_books()
PEOPLE = ["Person", "Customer"]
TWINS = [
    ("t1", "name", "Twin Twin"),
    ("t2", "name", "Twin Twin"),
    ("t1", "type", "Person"),
    ("t2", "type", "Person"),
]
TWIN = [("007", "fullName", "Twin Twin"), ("007", "type", "Customer")]


@pytest.fixture(scope="module")
def people():
    return kgzoo.align(LEFT, RIGHT_BOOK, types=PEOPLE)


@pytest.fixture
def files():
    Path("left.tsv").write_text(tsv(LEFT + TWINS))
    Path("right.tsv").write_text(tsv(RIGHT_BOOK + TWIN))
    return ["left.tsv", "right.tsv", "--type", "Person", "--type", "Customer"]


def masked(size):
    """A generated pair whose identifiers say nothing."""
    pair = generate(size).resplit(0.3, 0)
    triples = [
        (graph.triples + np.array([start, 0, start])).tolist()
        for graph, start in ((pair.left, 0), (pair.right, size))
    ]
    used = {entity for rows in triples for row in rows for entity in row[::2]}
    return *triples, *(
        [link for link in links.tolist() if used.issuperset(link)] for links in (pair.train, pair.test)
    )


def test_records_are_linked_and_those_without_a_partner_are_not(people):
    assert kgzoo.score(people.links, TRUTH)["f1"] > 0.96
    assert people.summary["left"]["unmatched"] > 20
    assert people.summary["calibration"] == "those of the pretrained matcher"
    assert ("home", "resident", True) in [relation[:3] for relation in people.relations]


def test_entities_that_have_only_values_take_part():
    left, right = (
        [row for row in rows if row[1] in kept]
        for rows, kept in ((LEFT, ("name", "phone")), (RIGHT_BOOK, ("fullName", "tel")))
    )
    alignment = kgzoo.align(left, right, values=["name", "phone", "fullName", "tel"])
    assert kgzoo.score(alignment.links, TRUTH)["f1"] > 0.95


def test_the_order_of_sides_and_of_lines_changes_nothing(people):
    swapped = kgzoo.align(RIGHT_BOOK[::-1], LEFT[::-1], types=PEOPLE)
    assert sorted((b, a, p) for a, b, p in swapped.links) == sorted(people.links)


def test_one_identifier_in_both_graphs_is_two_entities():
    left = [("1", "name", "Ada Lovelace"), ("2", "name", "Alan Turing")]
    right = [("2", "label", "Lovelace, Ada"), ("1", "label", "Turing, Alan")]
    links = kgzoo.align(left, right, values=["name", "label"]).links
    assert sorted(link[:2] for link in links) == [("1", "2"), ("2", "1")]


def test_one_of_two_duplicates_is_linked_unless_many_may_share_one():
    graphs = (LEFT + TWINS, RIGHT_BOOK + TWIN)

    def twins(**options):
        return [a for a, b, _ in kgzoo.align(*graphs, types=PEOPLE, **options).links if b == "007"]

    assert twins() == ["t1"]
    assert sorted(twins(many_to_one=True)) == ["t1", "t2"]


@pytest.mark.parametrize(
    ("model", "settings"), [(None, None), ("concord-lite", None), ("rrea-basic", {"epochs": 10})]
)
def test_structure_alone_with_seeds(model, settings):
    left, right, seeds, truth = masked(600)
    alignment = kgzoo.align(left, right, seeds=seeds, model=model, settings=settings)
    new = [link for link in alignment.links if link.probability < 1]
    assert len(alignment.links) - len(new) == len(seeds)
    assert alignment.summary["model"] == (model or "concord")
    assert "held-out" in alignment.summary["calibration"]
    scores = kgzoo.score(new, truth)
    assert scores["f1"] > 0.85
    assert scores["calibration_error"] < 0.08


def test_a_model_that_needs_seeds_gets_self_made_ones():
    alignment = kgzoo.align(LEFT, RIGHT_BOOK, types=PEOPLE, model="rrea-basic", settings={"epochs": 5})
    assert kgzoo.score(alignment.links, TRUTH)["f1"] > 0.95


def test_neither_seeds_nor_text():
    with pytest.raises(kgzoo.KgzooError, match=r"nothing to go by.*--seeds"):
        kgzoo.align(*masked(100)[:2])


def test_a_new_signal_needs_only_its_place_in_the_list(monkeypatch):
    mirrored = Feature(
        "mirrored", "mirrored", 20, "identifiers that read alike backwards", is_calibrated=True
    )

    class Mirrored(Signal):
        features = (mirrored,)

        def __init__(self, pair, graph):
            ends = [(entity, entity[::-1]) for entity in pair.left.entities]
            self.pairs = pair.number(link for link in ends if link[1] in pair.right.position).T

        def shortlist(self, search):
            return self.pairs

        def measure(self, pairs, so_far):
            return {mirrored: (pairs[:, :, None] == self.pairs[:, None]).all(0).any(1)}

    monkeypatch.setattr("kgzoo.matching.comparisons.registry.SIGNALS", [*SIGNALS, Mirrored])
    alignment = kgzoo.align([*LEFT, ("q71", "size", "")], [*RIGHT_BOOK, ("17q", "size", "")])
    why = alignment.explain("q71")
    assert (why.right, why.points["mirrored"]) == ("17q", 20)


def test_seeds_that_conflict_or_name_strangers_are_reported(caplog):
    (a, b), (c, d), (e, f) = TRUTH[:3]
    alignment = kgzoo.align(LEFT, RIGHT_BOOK, seeds=[(a, b), (a, d), (e, f), (c.upper(), d)])
    assert alignment.summary["conflicts"] == sorted([[a, b], [a, d]])
    assert [link[:2] for link in alignment.links if link.probability == 1] == [(e, f)]
    assert (
        f"1 of 4 links name a left entity that is not in the left graph, such as {c.upper()!r}" in caplog.text
    )
    assert f"the nearest spelling is {c!r}" in caplog.text
    with pytest.raises(kgzoo.KgzooError, match="swapped"):
        kgzoo.align(LEFT + TWINS, RIGHT_BOOK + TWIN, seeds=[("007", "t1")])


def test_explanations(people):
    (a, b), (_, d) = TRUTH[:2]
    why = people.explain(a)
    assert (why.right, why.linked) == (b, True)
    assert (a.replace("p", "a"), b.replace("p", "a")) in why.neighbours
    assert ("phone", "tel") in [(value.left_path, value.right_path) for value in why.values]
    assert why.points["values"] > 0
    why_not = people.explain(a, d)
    assert (why_not.linked, why_not.reason) == (
        False,
        f"“Nera Ruzipu” ({a}) is linked to “Nera Ruzipu” ({b})",
    )
    assert [rival[:2] for rival in why_not.rivals] == TRUTH[:2]


def test_the_commands(cli, files):
    # Read as values, the text gives p102 to an exact namesake, though another has its phone and street.
    files = [*files, "--values", ""]
    summary = cli.json(
        "align", *files, "--out", "l.nt", "--relations", "r.csv", "--candidates", "c.tsv", "--top-k", 1
    )
    assert len(read_links("l.nt")) == summary["links"]
    assert "home,resident,True" in Path("r.csv").read_text()
    best = [link[:2] for link in read_links("c.tsv")]
    assert len(best) == len(dict(best)) and set(best) > set(TRUTH)
    assert cli.json("align", *files, "--seeds", "l.nt", "--out", "l.tsv")["seeds"] == summary["links"]
    assert "under the threshold" in cli("explain", *files, "t1", "007")
    assert cli.json("explain", *files, *TRUTH[0])["linked"]


def test_a_failed_run_leaves_the_earlier_output_whole(cli, files):
    Path("l.tsv").write_text("earlier")
    for options, message in [
        (["--type", "Persn"], "Did you mean 'Person'"),
        (["--values", "nam"], "Did you mean 'name'"),
        (["--model", "concrd"], "Did you mean 'concord'"),
        (["--seeds", "none.tsv"], "Cannot read"),
        (["--report", "left.tsv"], "also an input"),
        (["--review", "r.docx"], "Name it .tsv or .csv"),
        (["--bases", "a", "b"], "not an absolute IRI"),
    ]:
        assert message in cli.error("align", *files, "--out", "l.tsv", *options)
    assert Path("l.tsv").read_text() == "earlier"
    assert "extension chooses the format" in cli.error("align", *files, "--out", "l.docx")


def test_answers_in_the_review_hold_for_good(cli, files):
    def run():
        cli("align", *files, "--out", "l.tsv", "--review", "review.csv")
        with open("review.csv", encoding="utf-8-sig", newline="") as sheet:
            return list(csv.DictReader(sheet)), {link[:2]: link[2] for link in read_links("l.tsv")}

    # Their rooms show that the twins are two, so it is in doubt which is meant.
    Path("left.tsv").write_text(tsv(LEFT + TWINS + [("t1", "room", "north"), ("t2", "room", "south")]))
    rows, links = run()
    (twin,) = (row for row in rows if row["right"] == "'007")
    assert TRUTH[0] in links
    twin |= {"same": "Yes", "note": "I asked her"}
    with open("review.csv", "w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, twin, delimiter=";")
        writer.writeheader()
        writer.writerows([*rows, {"same": "no", "left": TRUTH[0][0], "right": TRUTH[0][1]}])
    for grown in ([], [("p999", "name", "New Comer")]):
        Path("left.tsv").write_text(tsv(grown + LEFT + TWINS))
        rows, links = run()
        assert links[twin["left"].lstrip("'"), "007"] == 1
        assert TRUTH[0] not in links
        assert [(row["same"], row["note"]) for row in rows if row["right"] == "'007"] == [
            ("Yes", "I asked her")
        ]
