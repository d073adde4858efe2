"""`kgzoo cluster`: its clusters, its limits, its files and its scores."""

import json
import random
from pathlib import Path

import cluster_tasks
import numpy as np
import pandas as pd
import pyoxigraph as ox
import pytest
from registers import TWIN, people, read_rows, write_rows
from scipy.special import expit

import kgzoo
from kgzoo import KgzooError
from kgzoo.matching.assignment import compete
from kgzoo.matching.linkage import Limits
from kgzoo.matching.partition import Partition

LEFT, RIGHT = people(30)


def rows(*tables):
    return [{"id": identifier} | row for table in tables for identifier, row in table.items()]


def renamed(table, letter, count=None):
    return {letter + identifier[1:]: row for identifier, row in list(table.items())[:count]}


def groups(found):
    """The clusters of two or more, as sets of identifiers."""
    return {frozenset(own.id for own in members) for members in found.clusters.values() if len(members) > 1}


def expected(letters, numbers=range(30)):
    return {frozenset(f"{letter}{number}" for letter in letters) for number in numbers}


def cluster_of(found, identifier):
    return next((set(own) for own in groups(found) if identifier in own), {identifier})


def test_the_duplicates_of_one_table_are_found_and_every_record_has_a_row(cli):
    write_rows("people.csv", rows(LEFT, renamed(RIGHT, "b", 5), renamed(LEFT, "c", 2)))
    summary = cli.json("cluster", "people.csv", "--out", "out.csv")
    written = read_rows("out.csv")
    assert list(written[0]) == ["source", "id", "cluster", "probability"]
    assert [tuple(row.values())[:3] for row in written[:3]] == [("people.csv", f"{x}0", "1") for x in "abc"]
    assert len(written) == 37 and all(0.9 < float(row["probability"]) < 1 for row in written)
    assert (summary["clusters"], summary["alone"], summary["largest"]) == (30, 25, 3)
    assert summary["sources"][0]["duplicates"] == 7


def test_a_few_rows_are_enough():
    Path("few.csv").write_text(
        "id,name,email,phone,city\n"
        "1,John Smith,john.smith@example.com,555-0101,Boston\n"
        "2,Jon Smith,john.smith@example.com,(555) 0101,Boston\n"
        "3,Mary Jones,mary@example.org,555-0144,Denver\n"
        '4,"Jones, Mary",,555 0144,Denver\n'
        "5,John Smith,jsmith77@mail.example,555-0777,Seattle\n"
    )
    assert groups(kgzoo.cluster("few.csv")) == {frozenset("12"), frozenset("34")}


def test_an_entity_is_not_clustered_with_its_own_value():
    triples = [
        (firm, *stated) for firm in "xy" for stated in (("name", "Acme Tools"), ("vat", "GB123456789"))
    ]
    assert groups(kgzoo.cluster(triples, values="name")) == {frozenset("xy")}


def test_a_table_without_duplicates_gives_none():
    assert groups(kgzoo.cluster(rows(people(300)[0]))) == set()


@pytest.mark.parametrize("copies", [5, 40, 400])
def test_many_copies_of_one_record_are_no_placeholders(copies):
    many = {f"t{number}": TWIN for number in range(copies)}
    assert groups(kgzoo.cluster(rows(people(100)[0], many))) == {frozenset(many)}


def test_records_that_share_only_placeholders_stay_apart():
    blank = {"name": "no name", "born": "1900-01-01"}
    strangers = {key: row | blank for key, row in people(12, first=500)[0].items()}
    assert groups(kgzoo.cluster(rows(LEFT, renamed(RIGHT, "b"), strangers))) == expected("ab")


@pytest.mark.parametrize("clean", [False, True])
def test_sources_of_three_formats_with_their_own_headings(clean):
    write_rows("a.csv", rows(LEFT))
    headings = {"name": "customer", "born": "dob", "town": "city", "postcode": "zip"}
    frame = pd.DataFrame(rows(RIGHT)).rename(columns=headings)
    label, site = "http://www.w3.org/2000/01/rdf-schema#label", "http://c.example/"
    predicates = {column: site + column.upper() for column in headings} | {"name": label}
    Path("c.nt").write_text(
        "".join(
            f"<{site}c{key[1:]}> <{predicates[column]}> {json.dumps(text)} .\n"
            for key, row in LEFT.items()
            for column, text in row.items()
        )
    )
    found = kgzoo.cluster("a.csv", frame, "c.nt", clean=clean)
    assert groups(found) == expected(["a", "b", f"{site}c"])
    merged = found.to_frame(merged=True)
    assert [column for column in merged if "." not in column] == [
        "cluster",
        "probability",
        "members",
        *headings.values(),
    ]


@pytest.mark.parametrize(("count", "clean"), [(1, False), (2, True), (3, False), (3, True)])
def test_the_order_of_sources_and_rows_changes_nothing(count, clean):
    """The rows have no ids, and no birthdays, so that some clusters are doubtful."""
    tables = [[{"name": row["name"][:9], "town": row["town"]} for row in own.values()] for own in people(80)]
    tables = [tables[0] + tables[1][:30]] if count == 1 else [*tables, tables[0][20:]][:count]

    def outcome(draw):
        rng = random.Random(draw)
        given = {str(place): rng.sample(table, len(table)) for place, table in enumerate(tables)}
        names = rng.sample(list(given), count)
        found = kgzoo.cluster(*map(given.get, names), names=names, clean=clean)
        return sorted(
            sorted(
                (own.source, *given[own.source][int(own.id) - 1].values(), own.probability) for own in members
            )
            for members in found.clusters.values()
        )

    assert outcome(0) == outcome(1) == outcome(5)


def test_what_records_point_to_tells_namesakes_apart(tmp_path):
    task = cluster_tasks.colleagues(120, tmp_path, draw=7)
    assert kgzoo.score(kgzoo.cluster(*task.sources), task.truth)["f1"] > 0.95
    assert kgzoo.score(kgzoo.cluster(*task.sources, ignore="firm_id"), task.truth)["f1"] < 0.7


def test_a_record_that_resembles_two_people_does_not_chain_them():
    ada = {"name": "Ada Byron", "born": "1815-12-10", "town": "Aldby", "postcode": "11111"}
    bob = {"name": "Bob Stone", "born": "1950-03-03", "town": "Hythe", "postcode": "99999"}
    both = {key: [ada[key], bob[key]] for key in ada}
    special = {"x1": ada, "x2": ada, "y1": bob, "y2": bob, "bridge": both}
    found = kgzoo.cluster(rows(LEFT, RIGHT, special))
    assert (cluster_of(found, "x1") - {"bridge"}, cluster_of(found, "y1") - {"bridge"}) == (
        {"x1", "x2"},
        {"y1", "y2"},
    )
    assert next(own.probability for own in found.members if own.id == "bridge") < 0.9


def test_clusters_join_by_their_mean_log_odds_which_are_the_probabilities():
    limits = Limits(np.zeros(5, int), False, np.zeros((0, 2), int), [])
    pairs = np.array([(0, 1), (0, 2), (1, 2), (2, 3), (0, 3), (1, 3)]).T
    partition = Partition.of(pairs, expit([6, 3, 1, 2.5, -7, -7]), np.arange(5), limits, 0.5)
    # 0 and 1 join at 6, and 2 and 3 at 2.5. Entity 2 has the odds e² of being with 0 and 1 instead.
    assert partition.labels.tolist() == [0, 0, 2, 2, 4]
    chances = [expit(6 - np.log1p(np.exp(-2))), expit(6 - np.log1p(np.exp(-3)))]
    chances += [np.exp(2.5) / (1 + np.exp(2.5) + np.exp(2)), expit(2.5 - np.log1p(np.exp(-7))), expit(7)]
    assert partition.probabilities == pytest.approx(np.floor(9_999 * np.array(chances)) / 10_000)


def test_two_equal_candidates_of_a_clean_source_share_the_chance():
    limits, pairs = Limits(np.array([0, 1, 1]), True, np.zeros((0, 2), int), []), np.array([[0, 0], [1, 2]])
    partition = Partition.of(pairs, compete(pairs, np.full(2, 20.0), True)[0], np.arange(3), limits, 0.5)
    assert len(set(partition.labels)) == 3
    assert partition.probabilities == pytest.approx([0, 0.5, 0.5], abs=1e-3)


@pytest.mark.parametrize("count", [2, 3])
def test_with_clean_no_cluster_has_two_members_from_one_source(count):
    tables = [rows(LEFT, renamed(LEFT, "d", 3)), rows(RIGHT), rows(renamed(LEFT, "c"))][:count]
    found = kgzoo.cluster(*tables, clean=True, seeds=[("a5", "b5"), ("a6", "b5")])
    assert all(len({own.source for own in members}) == len(members) for members in found.clusters.values())
    assert found.summary["conflicts"] == [["1", "a6", "2", "b5"]]
    assert cluster_of(kgzoo.cluster(*tables), "a0") == {"a0", "d0", "b0", "c0"} - (
        {"c0"} if count == 2 else set()
    )


def test_seeds_and_rejections_hold_for_whole_clusters():
    tables = rows(LEFT), rows(RIGHT), rows(renamed(LEFT, "c"))
    seeds = [("a1", "b2"), ("b2", "c3"), ("a7", "c7", 0), ("a1", "c3", 0)]
    found = kgzoo.cluster(*tables, seeds=seeds[:3])
    assert {"a1", "b2", "c3"} <= cluster_of(found, "a1")
    assert "c7" not in cluster_of(found, "a7")
    assert len(kgzoo.cluster(*tables, seeds=seeds).summary["conflicts"]) == 1


def test_seeds_may_be_clusters_and_name_their_sources(cli):
    for name, table in (("a.csv", LEFT), ("b.csv", renamed(people(9, first=70)[0], "a") | {"a1": TWIN})):
        write_rows(name, rows(table))
    Path("clusters.csv").write_text("source;id;cluster\na.csv;a1;x\nb.csv;a1;x\n")
    Path("named.csv").write_text("left,right\nb:a1,a.csv:a1\n")
    Path("plain.csv").write_text("a1,a1\n")
    for seeds in ("clusters.csv", "named.csv", "plain.csv"):
        cli("cluster", "a.csv", "b.csv", "--seeds", seeds, "--out", "out.csv")
        certain = [(row["source"], row["id"]) for row in read_rows("out.csv") if row["probability"] == "1"]
        assert certain == [("a.csv", "a1"), ("b.csv", "a1")]
    write_rows("c.csv", rows(RIGHT))
    assert "as in a.csv:a1" in cli.error(
        "cluster", "a.csv", "b.csv", "c.csv", "--seeds", "plain.csv", "--out", "out.csv"
    )


def test_seeds_with_a_misspelt_column_are_not_taken_for_clusters(caplog):
    kgzoo.cluster(rows(LEFT), rows(RIGHT), seeds=[("a1", "B1"), ("a2", "B2")])
    assert "2 of the 4 entities in the seeds are in no source" in caplog.text


def test_stated_same_as_links_are_seeds():
    same = "<http://a.example/1> <http://www.w3.org/2002/07/owl#sameAs> <http://b.example/1> .\n"
    for site, name in (("a", "Mark Twain"), ("b", "Samuel Clemens")):
        stated = same if site == "a" else ""
        Path(f"{site}.nt").write_text(
            f'<http://{site}.example/1> <http://x.example/name> "{name}" .\n' + stated
        )
    assert len(kgzoo.cluster("a.nt", "b.nt").clusters) == 1
    assert len(kgzoo.cluster("a.nt", "b.nt", same_as=False).clusters) == 2


@pytest.mark.parametrize("apart", [False, True])
def test_a_record_without_the_value_does_not_join_two_that_must_agree(apart):
    versions = {"x": TWIN | {"sex": "f"}, "y": TWIN, "z": TWIN | {"gender": "m"}}
    tables = [rows(renamed(LEFT, key), {key: row}) for key, row in versions.items()]
    given = (
        tables
        if apart
        else [[{"sex" if k == "gender" else k: v for k, v in row.items()} for own in tables for row in own]]
    )
    assert cluster_of(kgzoo.cluster(*given), "x") == set("xyz")
    assert "z" not in cluster_of(kgzoo.cluster(*given, must_agree="sex=gender" if apart else "sex"), "x")


@pytest.mark.parametrize("draw", range(12))
def test_the_limits_hold_on_any_small_sources(draw):
    rng = random.Random(draw)
    choices = {
        "name": ["Ada Byron", "Ada Biron", "Bob Stone", "Cy", ""],
        "town": ["Aldby", "Hythe", ""],
        "born": ["1815-12-10", "1950-03-03", ""],
        "sex": ["f", "m"],
    }
    tables = [
        {f"{letter}{n}": {c: rng.choice(own) for c, own in choices.items()} for n in range(rng.randint(2, 9))}
        for letter in "abcd"[: rng.randint(1, 4)]
    ]
    records, clean = {key: row for table in tables for key, row in table.items()}, rng.random() < 0.5
    rejected = [(*rng.sample(sorted(records), 2), 0) for _ in range(3)]
    found = kgzoo.cluster(*map(rows, tables), clean=clean, seeds=rejected, must_agree="sex", store="p.db")
    assert sorted(member.id for member in found.members) == sorted(records)
    assert all(0 <= member.probability < 1 for member in found.members)
    assert all(b not in cluster_of(found, a) for a, b, _ in rejected)
    for members in groups(found):
        assert len({records[member]["sex"] for member in members}) == 1
        assert not clean or len({member[0] for member in members}) == len(members)
    assert len(found.to_frame(merged=True)) == len(found.clusters)
    assert found.explain("a0").entity in found.members


def test_merged_records_keep_conflicting_values_with_their_sources(cli):
    write_rows("a.csv", rows(LEFT, {"x": TWIN | {"note": "=1+1"}}))
    write_rows("b.csv", rows(RIGHT, {"y": TWIN | {"town": "Aldby"}, "z": TWIN}))
    cli("cluster", "a.csv", "b.csv", "--out", "out.tsv", "--merged", "merged.csv")
    merged = read_rows("merged.csv")
    assert len(merged) == 31
    assert {key: text for key, text in merged[-1].items() if text and key != "probability"} == TWIN | {
        "cluster": "31",
        "members": "a.csv:x, b.csv:y, b.csv:z",
        "town.conflicts": "Hythe [a.csv:x, b.csv:z] | Aldby [b.csv:y]",
        "note": "'=1+1",
    }
    cli("cluster", "a.csv", "b.csv", "--out", "out.tsv", "--merged", "merged.ttl")
    (graph := ox.Store()).load(path="merged.ttl")
    towns = graph.query(
        "PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX dc: <http://purl.org/dc/terms/> "
        "SELECT ?town ?source ?id { ?it <urn:kgzoo:schema:town> ?town . "
        "?it <urn:kgzoo:schema:name> 'Twin Twin' . "
        "[] rdf:subject ?it ; rdf:object ?town ; dc:source ?source ; dc:identifier ?id } ORDER BY ?id"
    )
    assert [[term.value for term in row] for row in towns] == [
        ["Hythe", "a.csv", "x"],
        ["Aldby", "b.csv", "y"],
        ["Hythe", "b.csv", "z"],
    ]


@pytest.mark.parametrize(
    "reference",
    [
        "a\t7\nb\t7\nc\t8\nd\t8\ne\t9\n",
        "a\t7\nb\t7\nc\t8\nd\t8\n",
        "Cluster ID,Record\n7,a\n7,b\n8,c\n8,d\n",
        "source,id,cluster\nold/t.csv,a,7\nold/t.csv,b,7\nold/t.csv,c,8\nold/t.csv,d,8\n",
        "a\tb\nc\td\n",
        "left,right\nb,a\nd,c\n",
    ],
)
def test_clusters_are_scored_by_pairs_and_by_b_cubed(cli, reference):
    rated = zip("abcde", "11123", (0.95, 0.95, 0.6, 0.7, 0.9), strict=True)
    write_rows(
        "found.csv", [{"source": "t.csv", "id": i, "cluster": c, "probability": p} for i, c, p in rated]
    )
    Path("true.txt").write_text(reference)
    precision, recall = (2 / 3 + 2 / 3 + 1 / 3 + 1 + 1) / 5, (1 + 1 + 1 / 2 + 1 / 2 + 1) / 5
    assert cli.json("score", "found.csv", "true.txt") == pytest.approx(
        {
            **{"precision": 1 / 3, "recall": 1 / 2, "f1": 0.4, "calibration_error": (0.1 + 0.6) / 3},
            **{"b_cubed_precision": precision, "b_cubed_recall": recall},
            **{"b_cubed_f1": 2 * precision * recall / (precision + recall)},
            **{"links": 3, "judged": 3, "correct": 1, "reference": 2},
        }
    )
    assert cli.json("score", "found.csv", "true.txt", "--threshold", 0.9)["precision"] == 1


def test_a_partial_reference_judges_only_the_pairs_that_it_touches():
    found = dict(zip("abcde", (1, 1, 1, 2, 2), strict=True))
    assert [kgzoo.score(found, [("a", "b")], partial=partial)["judged"] for partial in (False, True)] == [
        4,
        3,
    ]
    with pytest.raises(KgzooError, match="are in no source"):
        kgzoo.score(found, {"x": 1, "y": 1})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv ./a.csv", "given twice"),
        ("a.csv missing.csv", "missing.csv"),
        ("a.csv --must-agree colour", "colour"),
        ("a.csv --merged a.csv", "also an input"),
        ("a.csv --merged m.html", "name a merged table"),
        ("a.csv --store links.db", "store of links"),
        ("edges.tsv", "nothing to go by"),
    ],
)
def test_mistakes_get_one_message(cli, arguments, message):
    write_rows("a.csv", rows(LEFT))
    Path("edges.tsv").write_text("e1\tr\te2\ne2\tr\te3\n")
    if "links.db" in arguments:
        kgzoo.align(rows(LEFT), rows(RIGHT), store="links.db")
    assert message in cli.error("cluster", *arguments.split(), "--out", "out.tsv")
    assert not Path("out.tsv").exists()


@pytest.mark.parametrize("clean", [False, True])
@pytest.mark.parametrize("sources", [1, 2, 3])
def test_single_records_are_clustered_too(sources, clean):
    found = kgzoo.cluster(*[rows({"t": TWIN})] * sources, clean=clean)
    assert (len(found.members), len(found.clusters)) == (sources, 1)


@pytest.mark.parametrize(("doubled", "remedy"), [(0, "add --many-to-one"), (1, "swap LEFT and RIGHT")])
def test_align_links_one_of_two_duplicates_and_says_what_to_run(caplog, doubled, remedy):
    sides = [rows(LEFT), rows(RIGHT)]
    sides[doubled].append(sides[doubled][3] | {"id": "copy"})
    alignment = kgzoo.align(*sides)
    assert {link[:2]: link.probability > 0.95 for link in alignment.links} == {
        (f"a{number}", f"b{number}"): True for number in range(30)
    }
    assert [alignment.summary[side]["duplicates"] for side in ("left", "right")] == [1 - doubled, doubled]
    assert remedy in caplog.text and "kgzoo cluster" in caplog.text


def test_align_takes_no_records_of_placeholders_for_duplicates():
    blank = {"born": "1900-01-01", "postcode": "00000"}
    unknown = {key: row | blank for key, row in people(8, first=500)[0].items()}
    anonymous = {"name": "Anonymous", "town": "Hythe"}
    left = rows(LEFT, unknown, {"x": anonymous | blank, "y": anonymous | blank})
    assert len(kgzoo.align(left, rows(RIGHT, {"z": anonymous})).links) == 30


@pytest.mark.parametrize(("task", "floor"), [("geo", 0.99), ("cora", 0.85), ("febrl4, as one", 0.995)])
def test_real_sources(real_data, tmp_path, task, floor):
    sources, truth, _ = cluster_tasks.prepare(task, tmp_path)
    assert kgzoo.score(kgzoo.cluster(*sources), truth)["f1"] >= floor
