"""Edges that hold at a time: reading them, and what they are worth as evidence."""

import random
from dataclasses import replace

import keras
import networkx
import numpy as np
import pandas as pd
import pytest
from registers import write_rows

import kgzoo
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import read_side
from kgzoo.graph.graph import spelt_times
from kgzoo.graph.periods import Periods
from kgzoo.layers import TimeEmbedding, time_adjacency
from kgzoo.text.times import read_intervals

LAYOUT = {
    "ent_ids_1": "0\ta\n1\tb\n",
    "ent_ids_2": "2\tx\n3\ty\n",
    "rel_ids_1": "0\tmet\n",
    "triples_2": "2\t1\t3\n",
    "sup_pairs": "0\t2\n",
    "ref_pairs": "1\t3\n",
}


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("1971.0000", 19710000),
        ("2011.0324", 20110324),
        ("-0010.0100", -100000 + 100),
        ("2013-00", 20130000),
        ("1990-##-##", 19900000),
        ("2014-05-06T12:00:00Z", 20140506),
        ("20140506", 20140506),
        ("31/12/1999", 19991231),
        ("March 1987", 19870300),
        ("41765", 20140506),
        ("1987.0", 19870000),
        ("1399377600", 20140506),
        *((text, 0) for text in ("~", "", "-inf", "present", "9999-12-31", "0")),
    ],
)
def test_a_time_is_read_as_far_as_it_is_stated(text, time):
    assert read_intervals({text}) == {text: (time, time)}


@pytest.mark.parametrize(
    ("files", "interval"),
    [
        ({"triples_1": "0\t0\t1\t1971.0000\t~\t\n", "time_id": "0\t~\n"}, (19710000, 0)),
        ({"triples_1": "0\t0\t1\t2\t0\n", "time_id": "0\t-inf\n1\t1\n2\t1971\n"}, (19710000, 0)),
        ({"triples_1": "0\t0\t1\t0\t1\n", "time_id": "0\t2012-01\n1\t\n"}, (20120100, 0)),
        ({"triples_1": "0\t0\t1\t1\r\n", "time_id": "2005-01-02\t1\r\n"}, (20050102, 20050102)),
        (
            {"triples_1": "0 0 1 4016 0\n", "rel_ids_1": "met\t0\n", "ent_ids_1": "a\t0\nb\t1\n"},
            (40160000, 0),
        ),
    ],
)
def test_the_temporal_layouts_are_read(write, files, interval):
    pair = kgzoo.load_dataset(write(LAYOUT | files))
    assert list(spelt_times(pair.left)) == [("a", "met", "b", *interval)]
    assert [[pair.entities[end] for end in links[0]] for links in (pair.train, pair.test)] == [
        ["a", "x"],
        ["b", "y"],
    ]


def test_a_time_that_is_not_listed_is_named(write):
    with pytest.raises(kgzoo.KgzooError, match=r"has the time 7, which .*time_id lacks"):
        kgzoo.load_dataset(write(LAYOUT | {"triples_1": "0\t0\t1\t7\t7\n", "time_id": "1\t1971\n"}))


def times_in(source, ignore=()):
    return sorted(spelt_times(read_side(source, "left", ReadOptions(ignore=ignore)).graph))


FACTS = [("ann", "knows", "bob", "1990", "1995-06-07"), ("bob", "knows", "ann", "2001", "")]
TIMED = [("ann", "knows", "bob", 19900000, 19950607), ("bob", "knows", "ann", 20010000, 0)]


@pytest.mark.parametrize(
    "header",
    [
        "subject,predicate,object,start,end",
        "source,type,target,start,end",
        "head,relation,tail,valid_from,validTo",
    ],
)
def test_an_edge_table_has_its_times_read_as_a_file_a_frame_or_beside_nodes(write, header):
    text = "\n".join([header, *map(",".join, FACTS)])
    assert times_in(write({"edges.csv": text}) / "edges.csv") == TIMED
    assert times_in(pd.DataFrame(FACTS, columns=header.split(","))) == TIMED
    assert (
        times_in(write({"edges.csv": text, "people.csv": "id,name\nann,Ann Lee\nbob,Bob Ray\n"}, "both"))
        == TIMED
    )


def test_one_column_may_hold_a_point_or_both_ends_and_can_be_ignored(write):
    text = "subject,predicate,object,weight,period\nann,knows,bob,7,1990–1995\nbob,knows,ann,8,2001\n"
    file = write({"edges.csv": text}) / "edges.csv"
    assert [timed[3:] for timed in times_in(file)] == [(19900000, 19950000), (20010000, 20010000)]
    assert times_in(file, ["period"]) == []


def test_property_graphs_keep_their_edges_times(write):
    graph = networkx.DiGraph([("ann", "bob", {"type": "knows", "since": 1990})])
    apoc = "_id,_labels,name,_start,_end,_type,since\nann,:P,Ann,,,,\nbob,:P,Bob,,,,\n,,,ann,bob,knows,1990\n"
    assert (
        times_in(graph)
        == times_in(write({"all.csv": apoc}) / "all.csv")
        == [("ann", "knows", "bob", 19900000, 0)]
    )


@pytest.mark.parametrize(("right", "count"), [(20010304, 3), (20010300, 2), (20010101, 1)])
def test_the_period_is_the_shortest_that_both_graphs_state(right, count):
    left = [("a", "r", "b", 20010304, 20010305), ("b", "r", "a", 20010402, 0)]
    graphs = (
        kgzoo.Graph.from_triples("left", [], times=times) for times in (left, [("x", "r", "y", right, 0)])
    )
    assert Periods.of(kgzoo.GraphPair("", *graphs)).period_count == count


def members(side, are_true=True, clubs=6, count=150):
    """Everybody has been in three of a few clubs, so only the years tell people apart. A side lacks some."""
    draw, own, rows = random.Random(0), random.Random(side), []
    for person in range(count):
        for club in draw.sample(range(clubs), 3):
            start = draw.randrange(1950, 2020)
            end = start + draw.randrange(5)
            if not are_true:
                start = end = own.randrange(1950, 2020)
            if own.random() < 0.9:
                rows.append((f"{side}p{person}", f"{side}in", f"{side}c{club}", start, end))
    return rows


SEEDS = [(f"L{name}", f"R{name}") for name in [*(f"c{n}" for n in range(6)), *(f"p{n}" for n in range(30))]]
TEST = [(f"Lp{n}", f"Rp{n}") for n in range(30, 150)]


def clubs(**options):
    left, right = (
        kgzoo.Graph.from_triples(
            side, [], times=[(*row[:3], 10_000 * row[3], 10_000 * row[4]) for row in members(mark, **options)]
        )
        for side, mark in (("left", "L"), ("right", "R"))
    )
    pair = kgzoo.GraphPair("clubs", left, right)
    return replace(pair, train=pair.number(SEEDS), test=pair.number(TEST))


def untimed(pair):
    left, right = (replace(graph, times=graph.times[:0]) for graph in pair.graphs)
    return replace(pair, left=left, right=right)


def test_times_tell_apart_what_the_structure_cannot():
    run, without = (
        kgzoo.fit("concord-lite", clubs()),
        kgzoo.fit("concord-lite", untimed(clubs()), out="without"),
    )
    assert run.result["hits@1"] > 0.95 > 0.3 > without.result["hits@1"]
    assert "times" in run.result["uses"] and "times" not in without.result["uses"]
    with pytest.raises(kgzoo.KgzooError, match="fingerprint of the times"):
        kgzoo.evaluate(run, untimed(clubs()))


def test_times_that_have_nothing_to_do_with_each_other_do_no_harm():
    pair, draw = kgzoo.load_dataset(), np.random.default_rng(0)
    left, right = (
        replace(
            graph, times=np.c_[graph.triples, 10_000 * draw.integers(1900, 2020, (len(graph.triples), 2))]
        )
        for graph in pair.graphs
    )
    plain, noisy = (
        kgzoo.fit("concord-lite", own, overwrite=True).result["hits@1"]
        for own in (pair, replace(pair, left=left, right=right))
    )
    assert noisy > plain - 0.02


def test_align_links_by_the_times_of_edge_tables_and_its_store_keeps_them():
    def save(right_years_are_true=True):
        for name, rows in (("l.csv", members("L")), ("r.csv", members("R", right_years_are_true))):
            write_rows(
                name,
                [
                    dict(zip(("subject", "predicate", "object", "from", "to"), row, strict=True))
                    for row in rows
                ],
            )

    save()
    found = kgzoo.align("l.csv", "r.csv", seeds=SEEDS, store="p.db")
    assert kgzoo.score(found.links, SEEDS + TEST)["f1"] > 0.95
    assert "the same times" in found.explain("Lp40").sentence
    assert found.project.learn() == []
    assert (
        kgzoo.score(kgzoo.align("l.csv", "r.csv", seeds=SEEDS, ignore=["from", "to"]).links, TEST)["recall"]
        < 0.3
    )
    save(right_years_are_true=False)
    assert kgzoo.score(kgzoo.align("l.csv", "r.csv", store="p.db").links, TEST)["recall"] < 0.3


def test_the_layer_gives_the_mean_of_shared_periods_and_is_saved():
    left = kgzoo.Graph.from_triples("left", [("b", "r", "c")], times=[("a", "r", "b", 19900000, 19920000)])
    right = kgzoo.Graph.from_triples("right", [], times=[("x", "s", "y", 19920304, 0)])
    pair = kgzoo.GraphPair("mine", left, right)
    layer = TimeEmbedding(time_adjacency(pair), width=1)
    layer.table.assign([[2.0], [4.0]])
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    copy.set_weights(layer.get_weights())
    vectors = dict(zip(pair.entities, copy(np.arange(5)).numpy().ravel().tolist(), strict=True))
    assert vectors == {"a": 3, "b": 3, "c": 0, "x": 4, "y": 4}
    with pytest.raises(kgzoo.KgzooError, match="has no times"):
        time_adjacency(untimed(pair))


def test_namesakes_in_a_file_of_ids_stay_two_entities(write):
    files = LAYOUT | {"ent_ids_1": "0\tAnn Lee\n1\tAnn Lee\n", "triples_1": "0\t0\t1\n"}
    assert sorted(kgzoo.load_dataset(write(files)).left.entities) == ["Ann Lee", "Ann Lee (1)"]


def test_a_table_with_a_start_and_an_end_is_of_edges_only_if_it_says_no_more(write):
    files = {
        "people.csv": "id,name\nann,Ann Lee\nbob,Bob Ray\n",
        "calls.csv": "from,to,type,date\nann,bob,rang,2001-02-03\n",
        "staff.csv": "first_name,last_name,start,end\nCy,Orr,1990,1995\nDi,Poe,1991,1999\n",
    }
    graph = read_side(write(files), "left", ReadOptions()).graph
    assert list(spelt_times(graph)) == [("ann", "rang", "bob", 20010203, 20010203)]
    assert {"Orr", "1999"} <= {literal.text for literal in graph.literals}
