"""Large tables through DuckDB: the same files as in memory, within a budget, and after a kill."""

import csv
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from customers import customers, in_crm
from registers import write_rows

import kgzoo
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.link_files import read_links
from kgzoo.streaming import run
from kgzoo.streaming.tables import Table
from kgzoo.streaming.workspace import Workspace
from kgzoo_cli.main import main

PEOPLE = customers(300)
TRUTH = [(ours["id"], theirs["id"]) for ours, theirs in zip(PEOPLE, in_crm(PEOPLE), strict=True)]
SHARDS = ("--memory", 0.002)


def said(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stderr


def rows_of(path):
    with open(path, newline="") as lines:
        return list(csv.reader(lines, delimiter="\t" if path.endswith("tsv") else ","))


@pytest.fixture
def small():
    write_rows("left.csv", PEOPLE)
    write_rows("right.csv", in_crm(PEOPLE))


def register(count, seed):
    """Records with seven columns, each of which is drawn by itself."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("bdgklmnprst", k=3) + draw.choices("aeiou", k=4)) for _ in range(3000)]
    names = ("given_name", "surname", "street", "town", "employer")
    return [
        {name: draw.choice(words) for name in names}
        | {code: str(draw.randrange(10**7, 10**8)) for code in ("account", "licence")}
        for _ in range(count)
    ]


def write_sides(left, right):
    for side, rows in (("left", left), ("right", right)):
        write_rows(f"{side}.csv", [{"id": f"{side}{n}"} | row for n, row in enumerate(rows)])


def test_shards_give_the_links_and_the_summary_of_a_run_in_memory(small, cli):
    whole = cli.json("align", "left.csv", "right.csv", "--out", "whole.tsv")
    assert "Shards of those: 3." in said("align", "left.csv", "right.csv", "--out", "cut.tsv", *SHARDS)
    cut = cli.json("align", "left.csv", "right.csv", "--out", "cut.csv", *SHARDS)
    assert list(cut) == list(whole)
    assert (cut["left"], cut["links"], cut["changes"]) == (whole["left"], 300, whole["changes"])
    header, *rows = rows_of("cut.tsv")
    assert [header, *rows] == rows_of("cut.csv") and header == rows_of("whole.tsv")[0]
    assert sorted(tuple(row[:2]) for row in rows) == sorted(TRUTH)
    assert rows == sorted(rows, key=lambda row: (-float(row[2]), row[0]))
    assert not list(Path().glob(".*"))


def test_clusters_are_numbered_across_shards_as_in_memory(small, cli):
    command = ("cluster", "right.csv", "left.csv", "--clean", "--out")
    whole, cut = cli.json(*command, "whole.tsv"), cli.json(*command, "cut.tsv", *SHARDS)
    assert [row[:3] for row in rows_of("cut.tsv")] == [row[:3] for row in rows_of("whole.tsv")]
    assert list(cut) == list(whole) and cut["sources"] == whole["sources"]


def test_parquet_parts_with_typed_columns_give_the_same_links(small, cli):
    frame = pd.DataFrame(PEOPLE).assign(born=lambda rows: pd.to_datetime(rows.born))
    Path("people [new]").mkdir()
    for part in range(3):
        frame[part::3].to_parquet(f"people [new]/part-{part}.parquet", index=False)
    cli("align", "people [new]", "right.csv", "--out", "links.parquet", *SHARDS)
    assert sorted(map(tuple, pd.read_parquet("links.parquet")[["left", "right"]].values)) == sorted(TRUTH)


def test_a_table_without_ids_is_numbered_as_in_memory(small, cli):
    write_rows("left.csv", [{column: row[column] for column in list(row)[1:]} for row in PEOPLE])
    header, *lines = Path("left.csv").read_text().splitlines()
    text = "\r\n".join([header, *lines[:9], "", ",,,,", header, *lines[9:]])
    Path("left.csv").write_text(f"\ufeff{text}", "utf-8")
    cli("align", "left.csv", "right.csv", "--out", "links.tsv", *SHARDS)
    expected = {(str(number), right) for number, (_, right) in enumerate(TRUTH, 1)}
    assert {tuple(row[:2]) for row in rows_of("links.tsv")[1:]} == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{id},Ann,Lee,1990-01-01,a@b.example,Oslo", "ids that are empty or repeated"),
        (b"x,Ann,Lee", "not a regular table"),
        (
            b'x,Ann,Lee,1990-01-01,a@b.example,"Oslo\r\ny,Bo,Ek,1990-01-01,c@b.example,Oslo',
            "not a regular table",
        ),
        (b"x,Ren\xe9e,Lee,1990-01-01,a@b.example,Oslo", "not a regular table in UTF-8"),
    ],
)
def test_a_fault_far_down_a_file_is_not_passed_over(small, cli, line, cause):
    write_rows("left.csv", rows := customers(1500))
    with open("left.csv", "ab") as file:
        file.write(line.replace(b"{id}", rows[0]["id"].encode()) + b"\r\n")
    assert cause in cli.error("align", "left.csv", "right.csv", "--out", "links.tsv", *SHARDS)
    assert sorted(path.name for path in Path().iterdir()) == ["left.csv", "right.csv"]


def test_a_budget_that_cannot_be_kept_is_refused(small, cli):
    command = ("align", "left.csv", "right.csv", *SHARDS, "--out")
    assert "'store' needs all records" in cli.error(*command, "links.tsv", "--store", "s.db")
    assert "only an output in" in cli.error(*command, "links.xlsx")
    assert "'bron'" in cli.error(*command, "links.tsv", "--ignore", "bron")


def test_an_empty_file_beside_a_large_one_is_named(small, cli):
    Path("left.csv").write_text("")
    assert "left.csv is empty" in cli.error("align", "left.csv", "right.csv", "--out", "links.tsv", *SHARDS)


def test_a_full_disk_is_found_before_the_work(small, cli, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert "Make room" in cli.error("align", "left.csv", "right.csv", "--out", "links.tsv", *SHARDS)


def test_a_run_goes_on_after_a_kill(small, cli, monkeypatch):
    command = ["align", "left.csv", "right.csv", *map(str, SHARDS), "--out"]
    cli(*command, "expected.tsv")
    killed = (
        "import os; from kgzoo.streaming import solving; from kgzoo_cli.main import main; solve = "
        "solving.solve_shard\n"
        "solving.solve_shard = lambda shard, *more: os._exit(9) if shard.number == 2 else solve(shard, "
        "*more)\n"
        "main()"
    )
    assert (
        subprocess.run([sys.executable, "-c", killed, *command, "links.tsv"], capture_output=True).returncode
        == 9
    )
    assert not Path("links.tsv").exists()
    kept, keep = [], run._Run._keep
    monkeypatch.setattr(
        run._Run, "_keep", lambda self, solved: kept.append(solved.number) or keep(self, solved)
    )
    assert "Going on" in said(*command, "links.tsv")
    assert kept == [2] and rows_of("links.tsv") == rows_of("expected.tsv")
    assert not list(Path().glob(".*"))


def test_plain_pairs_and_lone_records_are_set_aside_and_lose_nothing():
    shared, left, right = register(2000, 0), register(1500, 1), register(1500, 2)
    moved = [
        row | {"street": other["street"], "town": other["town"]}
        for row, other in zip(shared[:200], left[::-1], strict=False)
    ]
    write_sides(shared + left, moved + shared[200:] + right)
    message = said("align", "left.csv", "right.csv", "--out", "links.tsv", "--memory", 0.02)
    assert "Plain pairs: 1,800. Lone records: 2,99" in message
    assert sorted(row[:2] for row in rows_of("links.tsv")[1:]) == sorted(
        [f"left{n}", f"right{n}"] for n in range(2000)
    )


def test_lone_records_are_clusters_of_their_own():
    people = register(3000, 0)
    write_sides(people + [row | {"town": ""} for row in people[:100]], people[:1])
    assert "Lone records: 2,9" in said("cluster", "left.csv", "--out", "clusters.tsv", "--memory", 0.01)
    rows = rows_of("clusters.tsv")[1:]
    assert Counter(Counter(row[2] for row in rows).values()) == {1: 2900, 2: 100}
    assert min(float(row[3]) for row in rows) > 0.9


def test_a_plain_pair_in_one_table_is_a_cluster_unless_it_has_a_third_member():
    people, other = register(2400, 0), register(50, 1)
    thirds = [
        row | {"street": new["street"], "account": new["account"]}
        for row, new in zip(people, other, strict=False)
    ]
    write_sides(people + people[:1200] + thirds, other)
    assert "Plain pairs: 1,1" in said("cluster", "left.csv", "--out", "clusters.tsv", "--memory", 0.01)
    found = {row[1]: row[2] for row in rows_of("clusters.tsv")[1:]}
    assert Counter(Counter(found.values()).values()) == {1: 1200, 2: 1150, 3: 50}
    assert all(found[f"left{n}"] == found[f"left{2400 + n}"] for n in range(1200))


def test_pairs_that_seem_plain_and_that_the_matcher_disputes_are_not_linked(monkeypatch):
    """The stand-in for the matcher rejects all with a slip, as it does a product's variants."""
    people = register(2400, 0)
    write_sides(people, people[:1200] + [row | {"licence": row["licence"][1:]} for row in people[1200:]])
    solve = run.solve_each

    def strictly(*arguments, **options):
        for solved in solve(*arguments, **options):
            is_equal = [int(id.removeprefix("left")) < 1200 for id in solved.results["left"].to_pylist()]
            yield solved._replace(results=solved.results.filter(is_equal))

    monkeypatch.setattr(run, "solve_each", strictly)
    assert "disputes" in said("align", "left.csv", "right.csv", "--out", "links.tsv", "--memory", 0.02)
    assert {link.left for link in read_links("links.tsv")} == {f"left{n}" for n in range(1200)}


def test_a_column_that_refers_to_other_rows_is_not_taken_for_values():
    rows = [
        {"id": f"e{n}", "name": f"name {n}", "town": "Oslo", "boss_id": f"e{2999 - n}"} for n in range(3000)
    ]
    write_rows("staff.csv", rows)
    table = Table.of("staff.csv", [Path("staff.csv")], ReadOptions())
    with pytest.raises(kgzoo.KgzooError, match=r"'boss_id' in staff\.csv refers to other rows"):
        table.load(Workspace(), "source0", first=0)


@pytest.mark.slow
def test_namesakes_do_not_crowd_out_a_duplicate_whose_name_is_misspelt():
    people = register(21_000, 0)
    for number, person in enumerate(people):
        person |= {
            "given_name": people[number % 40]["given_name"],
            "surname": people[number // 40 % 40]["surname"],
        }
    copies = [
        row | {"given_name": row["given_name"][1:], "surname": row["surname"][:-1], "account": ""}
        for row in people[:300]
    ]
    found = kgzoo.cluster([{"id": n} | row for n, row in enumerate(people + copies)])
    assert Counter(map(len, found.clusters.values())) == {1: 20_700, 2: 300}


@pytest.mark.parametrize(("command", "how"), [("align", SHARDS), ("cluster", ())])
def test_an_output_in_parts_has_the_rows_of_one_file_and_replaces_only_its_own(small, cli, command, how):
    arguments = (command, "left.csv", "right.csv", *how, "--out")
    cli(*arguments, "whole.parquet")
    whole = pd.read_parquet("whole.parquet")
    for rows in (100, 250):
        cli(*arguments, "parts.parquet", "--part-rows", rows)
        assert len(list(Path("parts.parquet").iterdir())) == -(-len(whole) // rows)
    assert pd.read_parquet("parts.parquet").equals(whole)
    assert not list(Path().glob(".whole*"))
    assert "is a folder" in cli.error(*arguments, "parts.parquet")
    assert ".parquet" in cli.error(*arguments, "parts.csv", "--part-rows", 9)
    Path("parts.parquet/notes.txt").touch()
    assert "would be lost" in cli.error(*arguments, "parts.parquet", "--part-rows", 9)
