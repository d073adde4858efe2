import random
from dataclasses import replace

import numpy as np
import pytest

import kgzoo
from kgzoo import KgzooError, load_dataset
from kgzoo.formats.layouts import write_id_layout
from kgzoo.graph.graph import moved_to, spelt_edges
from kgzoo.zoo.datasets.generate import generate

IDS = {
    "ent_ids_1": "0\tl:a\n1\tl:b\n2\tl:c\n3\tl:alone\n",
    "ent_ids_2": "4\tr:a\n5\tr:b\n6\tr:c\n",
    "triples_1": "0\t0\t1\n1\t1\t2\n",
    "triples_2": "4\t2\t5\n6\t2\t5\n",
    "sup_ent_ids": "0\t4\n",
    "ref_ent_ids": "1\t5\n2\t6\n",
}
OPENEA = {
    "rel_triples_1": "a\tp\tb\nb\tp\tc d\n",
    "rel_triples_2": "a\tp\tb\nb\tq\tc\n",
    "attr_triples_1": 'a\thttp://www.w3.org/2000/01/rdf-schema#label\t"Ann"@en\nlone\tage\t\n',
    "ent_links": "a\ta\nb\tb\nc d\tc\n",
}


def spelt(pair, links):
    return {(pair.entities[a], pair.entities[b]) for a, b in links}


def test_id_layout_is_read_exactly(write):
    pair = load_dataset(write(IDS))
    left = pair.left
    assert sorted(left.entities) == ["l:a", "l:alone", "l:b", "l:c"]
    triples = {(left.entities[h], left.relations[r], left.entities[t]) for h, r, t in left.triples}
    assert triples == {("l:a", "0", "l:b"), ("l:b", "1", "l:c")}
    assert spelt(pair, pair.train) == {("l:a", "r:a")}
    assert spelt(pair, pair.test) == {("l:b", "r:b"), ("l:c", "r:c")}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", "\n \t\n"),
        lambda text: text.encode("utf-16"),
        lambda text: text + text,
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: "".join(reversed(text.splitlines(keepends=True))),
    ],
    ids=[
        "crlf",
        "bom",
        "blank lines",
        "utf-16",
        "duplicates",
        "no final newline",
        "trailing tabs",
        "reversed",
    ],
)
@pytest.mark.parametrize("files", [IDS, OPENEA], ids=["ids", "openea"])
def test_ways_of_saving_change_nothing(write, files, resave):
    changed = write({name: resave(text) for name, text in files.items()}, "changed")
    assert load_dataset(changed).fingerprints() == load_dataset(write(files)).fingerprints()


def test_both_graphs_may_be_numbered_from_zero(write):
    from_zero = {"ent_ids_2": "0\tr:a\n1\tr:b\n2\tr:c\n", "triples_2": "0\t2\t1\n2\t2\t1\n"}
    from_zero |= {"sup_ent_ids": "0\t0\n", "ref_ent_ids": "1\t1\n2\t2\n"}
    assert (
        load_dataset(write(IDS | from_zero, "zero")).fingerprints() == load_dataset(write(IDS)).fingerprints()
    )
    bare = load_dataset(write(IDS | from_zero | {"ent_ids_1": None, "ent_ids_2": None}, "bare"))
    assert sorted(bare.entities) == ["0", "0", "1", "1", "2", "2"]


def test_shuffled_lines_and_renumbered_ids_give_the_same_random_split(write, tmp_path):
    write_id_layout(generate(60), tmp_path / "plain")
    (tmp_path / "plain" / "sup_ent_ids").unlink()
    new_id, files = random.Random(0).sample(range(1000), 1000), {}
    for path in (tmp_path / "plain").iterdir():
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        random.Random(1).shuffle(rows)
        files[path.name] = "".join(
            "\t".join(str(new_id[int(cell)]) if cell.isdigit() else cell for cell in row) + "\n"
            for row in rows
        )
    first = load_dataset(tmp_path / "plain", seed=3)
    assert load_dataset(write(files), seed=3).fingerprints() == first.fingerprints()
    assert load_dataset(write(files), seed=4).fingerprints()["split"] != first.fingerprints()["split"]
    assert (len(first.train), len(first.test)) == (16, 38)


def test_entity_order_does_not_give_away_equal_identifiers(write):
    chain = "".join(f"{i}\t0\t{i + 1}\n" for i in range(200))
    links = "".join(f"{i}\t{i}\n" for i in range(201))
    pair = load_dataset(write({"triples_1": chain, "triples_2": chain, "ref_ent_ids": links}))
    assert abs(np.corrcoef(pair.test.T)[0, 1]) < 0.25


def test_openea_layout_with_folds_labels_and_attribute_only_entities(write):
    split = {"train_links": "b\tb\n", "valid_links": "a\ta\n", "test_links": "c d\tc\n"}
    folder = write(OPENEA | {f"721_5fold/2/{name}": text for name, text in split.items()})
    pair = load_dataset(folder, fold=2)
    assert [spelt(pair, links) for links in (pair.train, pair.valid, pair.test)] == [
        {("b", "b")},
        {("a", "a")},
        {("c d", "c")},
    ]
    assert pair.left.labels == {"a": "Ann"}
    assert [literal[2:4] for literal in pair.left.literals] == [("Ann", "en"), ("", "")]
    assert "lone" in pair.left.entities
    assert load_dataset(write(OPENEA | split, "top")).fingerprints() == pair.fingerprints()
    with pytest.raises(KgzooError, match="no 721_5fold/3"):
        load_dataset(folder, fold=3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"triples_1": "0\t0\t1\n\n1\t2\n"}, r"triples_1, line 3: expected 3 columns .* found 2.*tab"),
        ({"ent_ids_2": "4,r:a\n"}, r"ent_ids_2, line 1: expected 2 columns"),
        ({"triples_2": "head\trelation\ttail\n4\t2\t5\n"}, r"triples_2, line 1: .*header"),
        ({"triples_2": "4\t2\t9\n"}, r"triples_2, line 1: entity 9 is not in ent_ids_2. Add"),
        (
            {"ref_ent_ids": "1\t5\n2\t77\n"},
            r"ref_ent_ids, line 2: the right graph has no entity '77'. Correct",
        ),
        ({"ref_ent_ids": "5\t1\n"}, r"ref_ent_ids, line 1: .*swapped"),
        ({"ref_ent_ids": "0\t4\n"}, r"ref_ent_ids, line 1: this link is also in sup_ent_ids"),
        ({"ent_ids_1": "0\tl:a\n0\tl:b\n"}, r"ent_ids_1, line 2: .*already listed"),
        ({"triples_1": "\n"}, r"triples_1 is empty"),
        ({"ent_ids_1": ""}, r"ent_ids_1 is empty"),
        ({"sup_ent_ids": ""}, r"sup_ent_ids is empty"),
        ({"triples_2": None}, r"Cannot read .*triples_2"),
        ({"triples_1": None}, r"holds no data set"),
    ],
)
def test_bad_files_name_file_line_and_remedy(write, change, message):
    with pytest.raises(KgzooError, match=message):
        load_dataset(write(IDS | change))


def test_labels_and_attributes_are_views_of_the_literals_and_can_be_replaced(write):
    graph = load_dataset(write(OPENEA)).left
    renamed = replace(graph, labels={"b": "Bea"})
    assert (renamed.labels, renamed.attributes) == ({"b": "Bea"}, graph.attributes)
    changed = replace(graph, attributes={"b": ["size"]})
    assert (changed.labels, changed.attributes) == ({"a": "Ann"}, {"b": ["size"]})
    made = kgzoo.Graph(graph.entities, graph.relations, graph.triples, {}, {"a": "A"}, {"a": ["age"]})
    assert (made.labels, made.attributes) == ({"a": "A"}, {"a": ["age"]})


def test_a_moved_graph_is_the_one_read_for_the_other_side():
    graph = generate(30).left
    moved, read = (
        moved_to("right", graph),
        kgzoo.Graph.from_triples("right", spelt_edges(graph), graph.entities),
    )
    assert (moved.entities, moved.triples.tolist()) == (read.entities, read.triples.tolist())
    assert moved.entities != graph.entities


def test_holdout_drops_the_test_links_and_train_ratio_splits_anew():
    pair, tuning = load_dataset(), load_dataset(holdout=0.25)
    assert spelt(pair, tuning.train) | spelt(pair, tuning.test) == spelt(pair, pair.train)
    assert len(tuning.test) == round(0.25 * len(pair.train))
    half = load_dataset(train_ratio=0.5)
    assert len(half.train) == len(half.test) == (len(pair.train) + len(pair.test)) // 2


def test_generated_pair_is_skewed_noisy_and_partly_unmatched():
    pair = generate(2000, seed=1)
    assert (len(pair.left), len(pair.right), len(pair.test)) == (2000, 2000, 1800)
    degrees = np.bincount(pair.edges[:, 0])
    assert degrees.max() > 20 * np.median(degrees)
    assert len(pair.right.relations) < len(pair.left.relations)
    same_name = [a.rpartition("/")[2] == b.rpartition("/")[2] for a, b in spelt(pair, pair.test)]
    assert 0.35 < np.mean(same_name) < 0.55
    assert generate(2000, seed=1).fingerprints() == pair.fingerprints()
    with pytest.raises(KgzooError, match="size must be"):
        generate(10**9)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("zh_en", (19388, 19572, 70414, 95142, 4500, 0, 10500)),
        ("srprs_en_fr", (15000, 15000, 36508, 33532, 4500, 0, 10500)),
        ("openea_d_y_15k_v1", (15000, 15000, 30291, 26638, 3000, 1500, 10500)),
    ],
)
def test_real_data_has_its_published_counts(real_data, name, counts):
    p = load_dataset(name)
    assert (
        tuple(map(len, (p.left, p.right, p.left.triples, p.right.triples, p.train, p.valid, p.test)))
        == counts
    )
