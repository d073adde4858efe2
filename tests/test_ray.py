"""On a real Ray cluster of two nodes, both on loopback, with its authentication on."""

import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loopback
import numpy as np
import pytest
from customers import customers, in_crm
from pace import slow_but
from records import address_books, tsv
from registers import write_rows

import kgzoo
from kgzoo.compute import ray_tasks, shards
from kgzoo.compute.search import score_matrix
from kgzoo.matching.comparisons.registry import Evidence

VALUES = ["name", "phone", "street", "town", "fullName", "tel", "line", "city"]
STORE_MIB = 128


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("KGZOO_MIRROR", "http://127.0.0.1:9")
        with loopback.cluster(STORE_MIB) as nodes:
            yield nodes


@pytest.fixture
def address(nodes):
    return nodes.address


@pytest.fixture
def books(monkeypatch, write):
    """The arguments of `align` for two files that count as large, and are cut into several shards."""
    monkeypatch.setattr(shards, "SHARD_ROWS", 300)
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    monkeypatch.setattr("kgzoo.matching.candidate_search.FOLD_ENTITIES", 0)
    left, right, links = address_books()
    folder = write({"left.tsv": tsv(left), "right.tsv": tsv(right)})
    return {"left": folder / "left.tsv", "right": folder / "right.tsv", "seeds": links[:45], "values": VALUES}


def before_each_task(monkeypatch, action):
    """`action` runs on the worker, and is given the name of the task's function."""

    def work(function, *arguments):
        action(function.__name__)
        return ray_tasks.work(function, *arguments)

    monkeypatch.setattr(shards, "work", work)


@pytest.mark.parametrize("command", slow_but(["align", "cluster"], "align"))
def test_streamed_tables_give_the_result_of_one_machine_even_if_a_worker_is_killed(
    command, address, cli, monkeypatch, tmp_path
):
    write_rows("left.csv", people := customers(300))
    write_rows("right.csv", in_crm(people))
    arguments, killed = (command, "left.csv", "right.csv", "--memory", 0.002, "--out"), tmp_path / "killed"
    cli(*arguments, "alone.tsv")

    def die_once(name):
        if name == "solve_shard" and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    before_each_task(monkeypatch, die_once)
    cli(*arguments, "spread.tsv", "--ray", address)
    assert killed.exists() and (tmp_path / "spread.tsv").read_text() == (tmp_path / "alone.tsv").read_text()


def test_links_are_those_of_one_process_even_if_workers_are_killed(
    address, books, monkeypatch, tmp_path, capfd
):
    alone = kgzoo.align(**books)
    killed, seen = tmp_path / "killed", tmp_path / "nodes"
    killed.mkdir(), seen.mkdir()

    def die_once(name):
        import ray

        (seen / ray.get_runtime_context().get_node_id()).touch()
        if name in ("_hop", "_compare") and not (killed / name).exists():
            (killed / name).touch()
            os.kill(os.getpid(), signal.SIGKILL)

    before_each_task(monkeypatch, die_once)
    with monkeypatch.context() as patch:
        # What takes the memory is made on the workers, which do not share these patches.
        for large in (
            "formats.grids.detect_rows",
            "graph.graph.describe",
            "matching.comparisons.neighbourhoods.edges_of",
        ):
            patch.setattr(f"kgzoo.{large}", None)
        spread = kgzoo.align(**books, ray=address)
    assert capfd.readouterr().out == ""
    assert len(list(killed.iterdir())) == len(list(seen.iterdir())) == 2
    assert spread.summary["approximate"] and spread.summary["new_links"] > 100
    assert (spread.links, spread.relations, spread.summary) == (alone.links, alone.relations, alone.summary)
    last = spread.links[-1].left
    assert pickle.loads(pickle.dumps(spread)).explain(last) == alone.explain(last)


def test_a_workers_warnings_and_refusals_reach_the_user(address, write, caplog):
    triples = "People\nada\tname\tAda\nalan\tname\tAlan\n"
    folder = write({"titled.tsv": triples, "ragged.csv": "id,name\n1,Ada\n2,Alan,Turing\n3,Grace\n"})
    with caplog.at_level(logging.INFO, "kgzoo"), pytest.raises(kgzoo.KgzooError) as refusal:
        kgzoo.align(folder / "titled.tsv", folder / "ragged.csv", ray=address)
    assert str(refusal.value).startswith(f"{folder / 'ragged.csv'}, line 3: expected 2 columns")
    assert f"{folder / 'titled.tsv'}, line 1: took 'People' for a title." in caplog.messages


@pytest.mark.slow
def test_clusters_on_ray_are_those_of_one_process(address, books):
    sources = books["left"], books["right"]
    alone = kgzoo.cluster(*sources)
    assert alone.summary["clusters"] < alone.summary["entities"]
    assert kgzoo.cluster(*sources, ray=address).members == alone.members


@pytest.mark.slow
def test_a_node_that_is_lost_while_it_solves_a_shard_loses_nothing(nodes, cli, monkeypatch, tmp_path):
    write_rows("left.csv", people := customers(300))
    write_rows("right.csv", in_crm(people))
    arguments, busy = ("align", "left.csv", "right.csv", "--memory", 0.002, "--out"), tmp_path / "busy"
    cli(*arguments, "alone.tsv")
    doomed = nodes.add_node(**loopback.node(STORE_MIB))
    doomed_id = doomed.node_id

    def hang_on_the_doomed_node(name):
        import ray

        if name == "solve_shard" and ray.get_runtime_context().get_node_id() == doomed_id:
            busy.touch()
            time.sleep(600)

    before_each_task(monkeypatch, hang_on_the_doomed_node)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(cli, *arguments, "spread.tsv", "--ray", nodes.address)
        while not (busy.exists() or run.done()):
            time.sleep(0.1)
        nodes.remove_node(doomed, allow_graceful=False)
        run.result()
    assert busy.exists() and (tmp_path / "spread.tsv").read_text() == (tmp_path / "alone.tsv").read_text()


@pytest.mark.slow
def test_a_lost_node_loses_nothing(nodes, books, monkeypatch):
    alone, compare = kgzoo.align(**books), Evidence.compare
    doomed = [nodes.add_node(**loopback.node(STORE_MIB))]

    def compare_with_one_node_less(*arguments):
        if doomed:
            nodes.remove_node(doomed.pop(), allow_graceful=False)
        return compare(*arguments)

    monkeypatch.setattr(Evidence, "compare", compare_with_one_node_less)
    assert kgzoo.align(**books, ray=nodes.address).links == alone.links
    assert not doomed


@pytest.mark.slow
def test_a_task_that_always_dies_gets_a_message(address, books, monkeypatch):
    before_each_task(monkeypatch, lambda name: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(kgzoo.KgzooError, match="could not finish a task"):
        kgzoo.align(**books, ray=address)


def as_records(triples):
    """Each value is a list, as JSON allows."""
    records = {}
    for subject, predicate, thing in triples:
        records.setdefault(subject, {"id": subject}).setdefault(predicate, []).append(thing)
    return "".join(json.dumps(record) + "\n" for record in records.values())


def as_rdf(triples):
    def term(predicate, thing):
        return json.dumps(thing) if predicate in VALUES else f"<urn:{thing}>"

    return "".join(f"<urn:{s}> <urn:{p}> {term(p, o)} .\n" for s, p, o in triples)


def in_cyrillic(triples):
    letters = str.maketrans("abdefgiklmnoprstuvz", "абдефгиклмнопрстувз")
    return tsv((s, p, o.lower().translate(letters) if p in VALUES else o) for s, p, o in triples)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "left_text", "right_text", "merged"),
    [
        (".jsonl", as_records, as_records, "merged.csv"),
        (".nt", as_rdf, as_rdf, "merged.nt"),
        (".tsv", tsv, in_cyrillic, "merged.csv"),
    ],
)
def test_every_output_is_that_of_one_process(address, cli, write, suffix, left_text, right_text, merged):
    left, right, _ = address_books(60)
    folder = write({f"left{suffix}": left_text(left), f"right{suffix}": right_text(right)})
    outputs = {"--out": "links.tsv", "--merged": merged, "--candidates": "best.tsv", "--store": "project.db"}
    for way, options in (("alone", []), ("spread", ["--ray", address])):
        files = [part for flag, name in outputs.items() for part in (flag, f"{way}-{name}")]
        summary = cli.json("align", folder / f"left{suffix}", folder / f"right{suffix}", *files, *options)
        assert summary["links"] > 20
    for name in ("links.tsv", merged, "best.tsv"):
        assert Path(f"spread-{name}").read_bytes() == Path(f"alone-{name}").read_bytes()


@pytest.mark.slow
def test_graphs_without_shared_text_get_the_links_of_one_process(address, monkeypatch):
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    monkeypatch.setattr("kgzoo.matching.candidate_search.FOLD_ENTITIES", 0)
    monkeypatch.setattr("kgzoo.matching.candidate_search.FURTHER_FOLD_ENTITIES", 0)
    pair = kgzoo.load_dataset()
    left, right = (
        [(f"{side}{h}", f"r{r}", f"{side}{t}") for h, r, t in graph.triples.tolist()]
        for side, graph in zip("ab", pair.graphs, strict=True)
    )
    options = {"seeds": [(f"a{a}", f"b{b - len(pair.left)}") for a, b in pair.train], "model": "concord-lite"}
    alone = kgzoo.align(left, right, **options)
    assert alone.summary["new_links"] > 100
    assert kgzoo.align(left, right, **options, ray=address).links == alone.links


@pytest.mark.slow
def test_a_store_is_updated_as_by_one_process(address, books):
    for store in ("alone.db", "spread.db"):
        kgzoo.align(**books, store=store)
    for side, predicate in (("left", "name"), ("right", "fullName")):
        books[side].write_text(books[side].read_text() + f"p999\t{predicate}\tZuleika Dobson\n")
    alone = kgzoo.align(**books, store="alone.db")
    assert ("p999", "p999") in [link[:2] for link in alone.links]
    assert kgzoo.align(**books, store="spread.db", ray=address).links == alone.links


@pytest.mark.slow
def test_a_benchmark_spreads_its_runs(address, cli):
    (row,) = cli.json("benchmark", "concord-lite", "--seeds", 2, "--ray", address)["rows"]
    hits = [cli.json("fit", "concord-lite", "--seed", seed, "--overwrite")["hits@1"] for seed in (0, 1)]
    assert row["hits@1_mean"] == pytest.approx(np.mean(hits))
    assert len(list(Path("runs/benchmark/results").iterdir())) == 2


def test_a_wrong_token_gets_a_message(address, write):
    table = write({"people.csv": "id,name\n1,Ada\n"}) / "people.csv"
    command = [Path(sys.executable).with_name("kgzoo"), "align", table, table, "--out", "links.tsv"]
    environment = os.environ | {"RAY_AUTH_TOKEN": "wrong"}
    done = subprocess.run([*command, "--ray", address], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "asks for its token" in done.stderr and "Traceback" not in done.stderr
