"""Record tables, and several files as one graph."""

import datetime
import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_link_files import TEXT, quick

from kgzoo import KgzooError
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import read_side
from kgzoo.formats.table_writer import write_table
from kgzoo.graph.graph import spelt_edges

HEADER = ["id", "name", "town", "price"]
ROWS = [["007", "Zoë Bond", "NA", "7.5"], ["a2", "Kim, Lee", "", "12"], ["a3", "Ann Ray", "Köln", "3"]]
CSV = 'id,name,town,price\n007,Zoë Bond,NA,7.5\na2,"Kim, Lee",,12\na3,Ann Ray,Köln,3\n'
FORMATS = ["csv", "tsv", "xlsx", "parquet", "jsonl", "db", "pandas", "polars"]
SHOP = {
    "people.csv": "id,name,age,employer_id\n1,Ann,2,2\n2,Bob,3,1\n3,Cy,2,2\n",
    "employers.csv": "id,name\n1,Acme\n2,Bolt\n",
    "knows.csv": "source_people,target_people,type\n1,3,friend\n",
}
SHOP_EDGES = [
    ("3", "people.employer_id", "employers:2"),
    ("people:1", "friend", "3"),
    ("people:1", "people.employer_id", "employers:2"),
    ("people:2", "people.employer_id", "employers:1"),
]


def read(source, **options):
    return read_side(source, "left", ReadOptions(**options))


def values(source, **options):
    return [literal[:3] for literal in read(source, **options).graph.literals]


def stated(header, rows):
    return sorted(
        (row[0], h, cell) for row in rows for h, cell in zip(header[1:], row[1:], strict=True) if cell
    )


def saved(kind, header, rows):
    frame, path = pd.DataFrame(rows, columns=header), Path(f"table.{kind}")
    path.unlink(missing_ok=True)
    if kind in ("pandas", "polars"):
        return frame if kind == "pandas" else pl.DataFrame(rows, header, orient="row")
    if kind == "db":
        with closing(sqlite3.connect(path)) as database:
            frame.to_sql("table", database, index=False)
    elif kind == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        write_table(path, header, rows, identifiers=range(len(header)))
    return path


@pytest.mark.parametrize("kind", FORMATS)
@settings(quick, max_examples=25)
@given(st.lists(st.lists(TEXT, min_size=3, max_size=3), min_size=1, max_size=4, unique_by=lambda row: row[0]))
def test_any_text_survives_every_reader(kind, rows):
    for header, table in ((HEADER, ROWS), (HEADER[:3], rows)):
        assert values(saved(kind, header, table)) == stated(header, table)


@pytest.mark.parametrize(
    "content",
    [
        "Customers\nExported,today\n\n" + CSV,
        "Customers,,,\n,,,\n" + CSV + ",,,\n",
        "sep=;\n" + CSV.replace(",", ";").replace('"Kim; Lee"', "Kim, Lee"),
        CSV.replace(",", " , ").replace('"Kim ,  Lee" ', '"Kim, Lee"'),
        "".join(f",{line},\n" for line in CSV.splitlines()),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(CSV.splitlines())),
        CSV + CSV,
        CSV.encode("cp1252"),
        CSV.encode("utf-16"),
    ],
    ids=["titles", "padded", "semicolons", "spaces", "margins", "index", "twice", "cp1252", "utf-16"],
)
def test_ordinary_variants_give_the_clean_files_records(write, content):
    assert values(write({"t.csv": content}) / "t.csv") == stated(HEADER, ROWS)


def test_typed_cells_read_as_a_csv_file_would_hold_them():
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "born", "price", "code"])
    workbook.active.append([1, datetime.datetime(1950, 3, 2), 7.5, 7])
    workbook.active["D2"].number_format = "000"
    workbook.create_sheet("Notes").append(["Exported on Monday."])
    workbook.save("t.xlsx")
    assert values("t.xlsx") == [("1", "born", "1950-03-02"), ("1", "code", "007"), ("1", "price", "7.5")]
    nested = [{"id": 1.0, "home": {"town": "Köln"}, "tags": ["a", "b"], "age": float("nan")}]
    assert values(nested) == [("1", "home.town", "Köln"), ("1", "tags", "a"), ("1", "tags", "b")]


@pytest.mark.parametrize(
    ("content", "options", "entities", "note"),
    [
        ("name,CustomerID\nAnn,7\nBob,8\n", {}, ["7", "8"], "ids in 'CustomerID'"),
        ("Kunde;Firma;Sitz\n1001;Acme;Bonn\n1002;Bolt;Ulm\n", {}, ["1", "2"], "numbered by row"),
        ("country,2019,2020\nPeru,1,2\nChile,3,4\n", {}, ["1", "2"], "numbered by row"),
        ("name,tax_id\nAnn,7153\nBob,1829\n", {}, ["1", "2"], "numbered by row"),
        (
            "Firma,Land,Ort\nAcme,DE,Bonn\nBolt,DE,Ulm\n",
            {"id": ["firma"]},
            ["Acme", "Bolt"],
            "ids in 'Firma'",
        ),
        ("id,name\n5,Ann\n5,Bob\n", {"ignore": ["id"]}, ["1", "2"], "numbered by row"),
    ],
)
def test_the_id_column_is_given_found_or_the_rows_number(write, content, options, entities, note):
    reading = read(write({"t.csv": content}) / "t.csv", **options)
    assert sorted(reading.graph.entities) == entities
    assert note in reading.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "a2,Other,Ulm,1\n", "t.csv, line 5: the id 'a2' is repeated from line 3.*--id"),
        ("customer_id,name\n1,Ann\n1,Bob\n2,Cy\n", "t.csv, line 3: the id '1' is repeated"),
        (CSV + ",Other,Ulm,1\n", "t.csv, line 5: the id under 'id' is empty"),
        (CSV + "a4,Lee, Kim,Ulm,1\n", "t.csv, line 5: expected 4 columns .* found 5.*quote"),
        ("ada,name,Ada,ok\nkurt,name,Kurt,\nal,name,Al,no\n", "t.csv, line 1: this row reads as data"),
        (CSV + "a4,Kim\n", "t.csv, line 5: expected 4 columns .* found 2"),
        ("Firma,Land,Sitz\nAcme,Peru,Lima\nBolt,Peru,Cusco\n", "t.csv, line 1: .* triples or records.*--id"),
    ],
)
def test_a_faulty_table_names_the_file_the_line_and_the_remedy(write, content, message):
    with pytest.raises(KgzooError, match=message):
        read(write({"t.csv": content}) / "t.csv")


def test_three_columns_are_triples_unless_they_plainly_hold_records(write):
    triples = [("a", "knows", "b"), ("c", "likes", "d")]
    for source in (
        write({"t.csv": "a,knows,b\nc,likes,d\n"}) / "t.csv",
        pd.DataFrame(triples, columns=list("xyz")),
    ):
        assert sorted(spelt_edges(read(source).graph)) == triples
    assert values(write({"t.csv": "id,name,town\n1,Ann,\n"}) / "t.csv", values=["name"]) == [
        ("1", "name", "Ann")
    ]
    assert values(pd.DataFrame(triples, columns=["id", "name", "town"]))[0] == ("a", "name", "knows")


@pytest.mark.parametrize("kind", ["folder", "workbook", "database", "frames"])
def test_several_tables_are_one_graph(write, kind):
    source = folder = write(SHOP | {"README.txt": "An export, of Monday.", "logo.png": b"\x89"})
    frames = {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}
    if kind == "frames":
        source = frames
    elif kind == "workbook":
        with pd.ExcelWriter(source := "shop.xlsx") as workbook:
            for name, frame in frames.items():
                frame.to_excel(workbook, sheet_name=name, index=False)
    elif kind == "database":
        with closing(sqlite3.connect(source := "shop.db")) as database:
            for name, frame in frames.items():
                frame.to_sql(name, database, index=False)
    graph = read(source).graph
    assert sorted(spelt_edges(graph)) == SHOP_EDGES
    assert ("3", "people.age", "2", "", "") in graph.literals
    assert dict(graph.types)["employers:1"] == "employers"


def test_two_tables_of_one_name_keep_their_ids_apart(write):
    folder = write({"old/people.csv": "id,name\n1,Ann\n", "new/people.csv": "id,name\n1,Bob\n"})
    assert values(folder) == [("people 2:1", "name", "Ann"), ("people:1", "name", "Bob")]


def test_declared_keys_and_join_tables():
    with closing(sqlite3.connect("t.db")) as database:
        database.executescript(
            """CREATE TABLE "a ""b"" c" (n INTEGER PRIMARY KEY, name);
            CREATE TABLE tags (k PRIMARY KEY, name);
            CREATE TABLE has (x REFERENCES "a ""b"" c", y REFERENCES tags);
            INSERT INTO "a ""b"" c" VALUES (1, 'Ann'); INSERT INTO tags VALUES (1, 'red');
            INSERT INTO has VALUES (1, 1);"""
        )
    assert list(spelt_edges(read("t.db").graph)) == [('a "b" c:1', "has", "tags:1")]


def test_edges_among_tables_with_the_same_ids_must_say_which(write):
    with pytest.raises(KgzooError, match=r"knows.csv, line 2: 'source' could refer to employers or people"):
        read(write(SHOP | {"knows.csv": "source,target\n1,3\n"}))


def test_graph_exports_give_one_graph(write):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(
        [("1", {"name": "Ann", "labels": ":Person"}), ("2", {"name": "Bob", "labels": ":Person"})]
    )
    graph.add_edge("1", "2", label="KNOWS")
    nx.write_graphml(graph, "g.graphml")
    apoc = "_id,_labels,name,_start,_end,_type\n1,:Person,Ann,,,\n2,:Person,Bob,,,\n,,,1,2,KNOWS\n"
    imported = {
        "nodes_header.csv": ":ID(P),name:string,x:IGNORE,:LABEL\n",
        "nodes.csv": "1,Ann,x,Person\n2,Bob,y,Person\n",
        "rels.csv": ":START_ID(P),since:int,:END_ID(P),:TYPE\n1,1999,2,KNOWS\n",
    }
    for source in (graph, "g.graphml", write({"all.csv": apoc}) / "all.csv", write(imported, "import")):
        found = read(source).graph
        assert list(spelt_edges(found)) == [("1", "KNOWS", "2")]
        assert values(source) == [("1", "name", "Ann"), ("2", "name", "Bob")]
        assert found.types == [("1", "Person"), ("2", "Person")]
