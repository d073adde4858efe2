"""From record tables to links and a merged output, and what the user has stated."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdflib
from records import address_books

import kgzoo
from kgzoo.formats.link_files import read_links
from kgzoo.matching.comparisons.neighbourhoods import MAX_PARALLEL, Neighbourhoods

LEFT = "id,name,town,note\na1,Zoë Lovelace,London,=1+1\na2,Alan Turing,Wilmslow,-5\na3,Nobody Else,Ulm,\n"
RIGHT = "wo;nr;wer\nWilmslow;7;Turing, Alan\nLondon;8;Lovelace, Zoë\nBonn;9;Someone New\n"
LINKS = {("a1", "8"), ("a2", "7")}
X = "http://x.example/"


@pytest.fixture
def files():
    Path("left.csv").write_text(LEFT, "utf-8")
    Path("right.csv").write_text(RIGHT, "cp1252")
    return ["left.csv", "right.csv", "--id", "nr"]


def linked(alignment):
    return {link[:2] for link in alignment.links}


def test_a_merged_table_has_both_sides_and_the_unmatched_rows(cli, files):
    summary = cli.json("align", *files, "--ignore", "note", "--out", "l.xlsx", "--merged", "all.csv")
    assert summary["right"]["guesses"] == ["right.csv: 3 records, ids in 'nr'."]
    assert {link[:2] for link in read_links("l.xlsx")} == LINKS
    merged = pd.read_csv("all.csv", dtype=str, keep_default_na=False).drop(columns="probability")
    assert list(merged) == ["left", "right", "left.name", "left.town", "left.note", "right.wo", "right.wer"]
    assert sorted(merged.values.tolist()) == [
        ["", "9", "", "", "", "Bonn", "Someone New"],
        ["a1", "8", "Zoë Lovelace", "London", "'=1+1", "London", "Lovelace, Zoë"],
        ["a2", "7", "Alan Turing", "Wilmslow", "-5", "Wilmslow", "Turing, Alan"],
        ["a3", "", "Nobody Else", "Ulm", "", "", ""],
    ]
    assert "Did you mean 'note'" in cli.error("align", *files, "--ignore", "notes", "--out", "l.tsv")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_alignment_as_a_data_frame(files, library):
    alignment = kgzoo.align(*files[:2], id="nr")
    frame = alignment.to_frame(library=library)
    assert set(zip(frame["left"], frame["right"], strict=True)) == LINKS
    assert alignment.to_frame(merged=True, library=library).shape == (4, 8)


def test_a_merged_graph_keeps_blank_nodes_and_joins_linked_entities(files):
    Path("left.ttl").write_text(f'<{X}a> <{X}name> "Alan Turing"@en; <{X}home> [ <{X}town> "Wilmslow" ] .')
    kgzoo.align("left.ttl", "right.csv", id="nr").save_merged("all.ttl", bases=(X, f"{X}r/"))
    graph, alan, x = rdflib.Graph().parse("all.ttl"), rdflib.URIRef(f"{X}a"), rdflib.Namespace(X)
    assert graph.value(alan, x["name"]) == rdflib.Literal("Alan Turing", "en")
    assert str(graph.value(graph.value(alan, x["home"]), x["town"])) == "Wilmslow"
    assert (str(graph.value(alan, x["r/wer"])), graph.value(alan, rdflib.OWL.sameAs)) == (
        "Turing, Alan",
        x["r/7"],
    )
    assert str(graph.value(x["r/9"], x["r/wer"])) == "Someone New"


def test_renamed_and_reordered_columns_change_no_link():
    left, right = (
        pd.DataFrame(rows).pivot(index=0, columns=1, values=2).dropna(subset=kept)[kept].rename_axis("id")
        for rows, kept in zip(address_books(60), (["name", "phone"], ["fullName", "tel"]), strict=False)
    )
    renamed = right.set_axis(["x", "y"], axis=1)[["y", "x"]]
    # Only its heading tells the telephone number from a code, which bears a little on the probabilities.
    found, expected = (
        {link[:2]: link[2] for link in kgzoo.align(left, other).links} for other in (renamed, right)
    )
    assert expected and found == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "seeds",
    [
        "left,right,probability\na1,8,0\na3,9,1\n",
        "same,left,right\nno,a1,'8\nyes,a3,9\n,a2,9\n",
        "subject_id\tpredicate_id\tobject_id\tpredicate_modifier\na1\towl:sameAs\t8\tNot\na3\towl:sameAs\t9\t\n",
    ],
    ids=["zero", "review", "sssom"],
)
def test_a_denied_seed_is_a_rejection(files, seeds):
    Path("seeds.csv").write_text(seeds)
    assert linked(kgzoo.align(*files[:2], id="nr", seeds="seeds.csv")) == {("a2", "7"), ("a3", "9")}


def test_a_review_may_spell_its_entities_as_iris_and_is_never_replaced(cli, files):
    sheet = "same,left,right\nyes,urn:kgzoo:left:a3,'urn:kgzoo:right:9\n"
    Path("review.csv").write_text(sheet, "utf-16")
    assert ("a3", "9", 1) in kgzoo.align(*files[:2], id="nr", review="review.csv").links
    for option in ("--out", "--merged"):
        assert "is a review sheet" in cli.error("align", *files, "--out", "l.tsv", option, "review.csv")
    assert Path("review.csv").read_text("utf-16") == sheet


def test_an_output_is_kept_out_of_an_input_folder(cli, files, write):
    folder = write({"right.csv": RIGHT})
    assert "lies in the input" in cli.error("align", "left.csv", folder, "--out", folder / "l.csv")


def test_composed_and_decomposed_accents_are_one_identifier():
    rene = unicodedata.normalize("NFD", "rené")
    left, right = (
        [(rene, "name", "One"), ("b", "name", "Two")],
        [("p", "name", "Three"), ("q", "name", "Two")],
    )
    assert (rene, "p", 1) in kgzoo.align(left, right, seeds=[("rené", "p")]).links
    assert kgzoo.align([*left, ("rené", "born", "1596")], right).summary["left"]["entities"] == 2


def test_stated_same_as_links_are_seeds_unless_turned_off():
    same, name = f"{rdflib.OWL}sameAs", f"{X}name"
    left = [
        (f"{X}a1", name, "Acme"),
        (f"{X}a1", same, f"{X}b1"),
        (f"{X}a2", name, "Bolt"),
        (f"{X}a2", same, f"{X}q"),
    ]
    right = [(f"{X}b1", name, "Zenith"), (f"{X}b2", name, "Bolt")]
    assert [link[:2] for link in kgzoo.align(left, right).links if link[2] == 1] == [(f"{X}a1", f"{X}b1")]
    assert f"{X}a1" not in dict(linked(kgzoo.align(left, right, same_as=False)))


def test_shared_words_that_single_out_nothing_are_not_called_unshared(caplog):
    left, right = (
        [(f"{s}{n}", p, v) for n in range(9) for p, v in (("name", "Kim"), ("code", f"{s}x{n}y"))]
        for s in "ab"
    )
    assert kgzoo.align(left, right).links == []
    assert "share (kim) single out no pair" in caplog.text


def test_a_thousand_parallel_predicates_are_cut_short():
    left = [("a", f"p{n}", "b") for n in range(1000)]
    pair = kgzoo.GraphPair("p", *(kgzoo.Graph.from_triples(side, left) for side in ("left", "right")))
    assert np.diff(Neighbourhoods(pair).relation_start).tolist() == [MAX_PARALLEL] * 4
