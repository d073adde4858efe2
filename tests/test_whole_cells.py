"""No record and no cell of a table is lost, however it was saved."""

import csv
import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path, PureWindowsPath

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kgzoo
from kgzoo.files import sqlite_address
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import read_side
from kgzoo.formats.merged import records_in
from kgzoo.formats.table_writer import write_table

ADA, ALAN = {"name": "Ada Lovelace", "town": "London"}, {"name": "Alan Turing", "town": "Wilmslow"}
BOTH = {"a1": ADA, "a2": ALAN}
ROWS = [{"id": key, **row} for key, row in BOTH.items()]


def read(path, **options):
    records = records_in(read_side(path, "left", ReadOptions(**options)))
    return {key: {heading: cell for heading, cell in row.items() if cell} for key, row in records.items()}


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def workbook(name, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)
    return name


@pytest.mark.parametrize(
    ("text", "record"),
    [
        (
            "id,name,,town\na1,Ada,Countess,London\na2,Alan,Dr,Leeds\n",
            {"name": "Ada", "column 3": "Countess", "town": "London"},
        ),
        (
            "id,name,town,\na1,Ada,London,Countess\na2,Alan,Leeds,Dr\n",
            {"name": "Ada", "town": "London", "column 4": "Countess"},
        ),
        (
            ",id,name,town\n1001,a1,Ada,Bath\n1005,a2,Alan,Leeds\n",
            {"column 1": "1001", "name": "Ada", "town": "Bath"},
        ),
        (
            "id,name,home,\n,,town,zip\na1,Ada,Bath,N1\na2,Al,York,S9\n",
            {"name": "Ada", "home.town": "Bath", "home.zip": "N1"},
        ),
        (
            "id,name,property,value\na1,Ada,flat,250\na2,Alan,house,410\n",
            {"name": "Ada", "property": "flat", "value": "250"},
        ),
        ("id,name,sales\na1,Ada,250\na2,Alan,410\n,Total,660\n", {"name": "Ada", "sales": "250"}),
    ],
)
def test_a_table_has_its_two_records_whole(text, record):
    records = read(saved("a.csv", text))
    assert (list(records), records["a1"]) == (["a1", "a2"], record)


def test_a_total_is_left_out_with_a_word_and_a_firm_of_that_name_is_not(caplog):
    caplog.set_level("INFO", "kgzoo")
    assert len(read(saved("a.csv", "name,sales\nShell,5\nEni,7\nTotal,9\n"))) == 3
    assert len(read(saved("a.csv", "name,sales\nShell,5\nEni,7\nTotal,12\n"))) == 2
    assert "a.csv, line 4: left out, since it is the total" in caplog.text


@pytest.mark.parametrize("names", [("Mary Jones", "Alan Turing"), ("Velotrin", "Marbexol")])
def test_a_first_record_is_not_taken_for_the_header(names):
    saved("a.csv", f"{names[0]},London\n{names[1]},Wilmslow\n")
    with pytest.raises(kgzoo.KgzooError, match="line 1: this row reads as data"):
        kgzoo.align("a.csv", [{"id": "b", "name": names[0], "town": "London"}])


@pytest.mark.parametrize(
    "content",
    [
        {"count": 2, "data": ROWS},
        {"name": "An export", "items": ROWS},
        {"result": {"page": 1, "items": ROWS}},
        BOTH,
        {
            "type": "FeatureCollection",
            "features": [{"type": "Feature", "id": k, "properties": v} for k, v in BOTH.items()],
        },
    ],
)
def test_wrapped_json_gives_its_records(content):
    assert read(saved("a.json", json.dumps(content))) == BOTH


def test_listed_objects_keep_their_keys():
    phones = [{"type": "home", "number": "0101"}, {"ext": "7", "number": "0102"}]
    record = read(saved("a.json", json.dumps([{"id": "a1", "phones": phones, "tags": ["x; y", "z"]}])))["a1"]
    assert {heading: json.loads(cell) for heading, cell in record.items()} == {
        "phones": phones,
        "tags": ["x; y", "z"],
    }


def test_the_parts_of_a_table_are_one_table_with_its_partitions():
    for number, row in enumerate(ROWS):
        (folder := Path("people", f"town={row['town']}")).mkdir(parents=True)
        pq.write_table(
            pa.table({"name": [row["name"]]}), folder / f"part-0000{number}-ab12-c000.snappy.parquet"
        )
    Path("people", "_SUCCESS").touch()
    assert read("people") == {"1": ADA, "2": ALAN}


def test_parquet_keeps_what_python_cannot_hold():
    columns = {
        "id": pa.array([b"\x01\xff"]),
        "name": pa.array([b"Ada"]),
        "price": pa.array([19.99], pa.float32()),
        "at": pa.array([10**18 + 1], pa.timestamp("ns")),
        "day": pa.array([-719_528], pa.date32()),
    }
    pq.write_table(pa.table(columns), "a.parquet")
    record = {"name": "Ada", "price": "19.99", "at": "2001-09-09 01:46:40.000000001", "day": "0000-01-01"}
    assert read("a.parquet") == {"01ff": record}
    pd.DataFrame.from_dict(BOTH, "index").to_parquet("b.parquet")
    assert read("b.parquet") == BOTH


def test_a_database_is_read_without_its_index_and_packed_with_a_log():
    with closing(sqlite3.connect("a.db")) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE people (key BLOB PRIMARY KEY, name, town)")
        database.execute("CREATE VIRTUAL TABLE found USING fts5(name)")
        database.execute("INSERT INTO people VALUES (x'01ff', ?, ?)", list(ADA.values()))
        database.execute("INSERT INTO found SELECT name FROM people")
    assert read("a.db") == read(saved("b.db.gz", gzip.compress(Path("a.db").read_bytes()))) == {"01ff": ADA}
    assert (
        sqlite_address(PureWindowsPath(r"\\server\share\a.db"), "ro") == "file:////server/share/a.db?mode=ro"
    )


def test_a_formula_without_a_value_is_refused():
    with pytest.raises(kgzoo.KgzooError, match="formulas without values, such as in cell B2"):
        read(workbook("a.xlsx", ["id", "name"], ["a1", '="A"&"da"']))


def test_a_workbook_holds_what_xml_cannot():
    write_table(Path("a.xlsx"), ["id", "name"], [["a1", "A\uffffda"]])
    assert read("a.xlsx") == {"a1": {"name": "A\uffffda"}}


def test_an_open_document_spreadsheet_is_read():
    def row(cells):
        texts = (
            f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>'
            for c in cells
        )
        return f"<table:table-row>{''.join(texts)}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    rows = "".join(map(row, [ROWS[0], *(record.values() for record in ROWS)]))
    table = f'<table:table table:name="a">{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    assert read("a.ods") == BOTH


def test_graphml_keeps_defaults_and_keys_that_it_does_not_declare():
    keys = '<key id="town" for="node" attr.name="town" attr.type="string"><default>London</default></key>'
    graph = '<graph edgedefault="directed"><node id="a1"><data key="name">Ada Lovelace</data></node></graph>'
    assert read(
        saved("a.graphml", f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}{graph}</graphml>')
    ) == {"a1": ADA}


def test_another_encoding_is_named_and_can_be_given(cli, caplog):
    text = "id,name\na1,Иван Петров\na2,Анна Смирнова\n"
    saved("a.csv", text.encode("cp1251"))
    saved("b.csv", text)
    read("a.csv")
    assert "a.csv is not UTF-8. Its encoding is taken to be windows-1252." in caplog.text
    command = ["align", "a.csv", "b.csv", "--out", "links.csv", "--encoding"]
    assert cli.json(*command, "windows-1251")["links"] == 2
    assert "a.csv is not all in utf-8" in cli.error(*command, "utf8")
    assert "Unknown encoding 'klingon'" in cli.error(*command, "klingon")


def test_a_reviewers_own_formulas_dates_and_numbers_stay_what_they_are():
    header = ["same", "left", "right", "hours", "on", "pay"]
    workbook("review.xlsx", header, ["yes", "a1", "a1", 1.5, date(2026, 3, 2), "=D2*20"])
    twins = [{"id": name, "name": "Kim Lee"} for name in "xy"]
    assert (
        kgzoo.align([*ROWS, *twins], [*ROWS, twins[0]], review="review.xlsx").save_review("review.xlsx") == 1
    )
    hours, day, pay = (cell.value for cell in openpyxl.load_workbook("review.xlsx").active[3][3:6])
    assert (hours, day.date(), pay) == (1.5, date(2026, 3, 2), "=D3*20")


def test_merged_columns_of_one_table_stay_apart_and_a_placeholder_never_wins():
    row = {
        "name": "Ada Lovelace",
        "email": "ada@x.org",
        "Price ($)": "100",
        "Price (€)": "92",
        "C++": "yes",
        "C#": "no",
    }
    rows = [row | {"id": str(n), "town": town} for n, town in enumerate(["unknown", "Leeds", "unknown"])]
    (merged,) = kgzoo.cluster(rows, seeds=[("0", "1"), ("1", "2")]).to_frame(merged=True).to_dict("records")
    assert merged.items() >= (row | {"town": "Leeds"}).items()


CELLS = st.sampled_from(
    ["", "unknown", "n/a", "0", "007", "1,5", "Zoë", 'a "b"', "x; y", "04/03/65", "10 mg", "O+", "Total"]
)
HEADINGS = st.sampled_from(
    ["town", "Town", "Price ($)", "Price (€)", "C++", "C#", "a b", "a_b", "cluster", "table"]
)


@st.composite
def tables(draw, prefix):
    header = draw(st.lists(HEADINGS, min_size=1, max_size=5, unique=True))
    names = draw(
        st.lists(st.sampled_from(["Ada Lovelace", "Alan Turing", "Wei Chen"]), min_size=1, max_size=4)
    )
    return [
        {"id": f"{prefix}{n}", "name": name} | {h: draw(CELLS) for h in header}
        for n, name in enumerate(names)
    ]


@settings(
    derandomize=True, max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(tables("a"), tables("b"))
def test_a_merged_table_holds_every_cell_of_its_inputs(left, right):
    def written(result):
        result.save_merged("merged.csv")
        with open("merged.csv", encoding="utf-8", newline="") as lines:
            return list(csv.DictReader(lines))

    linked, clustered = (
        written(kgzoo.align(left, right, seeds=[("a0", "b0")])),
        written(kgzoo.cluster(left, right)),
    )
    for side, source, records in (("left", "1", left), ("right", "2", right)):
        for record in records:
            cells, key = (
                {h: cell for h, cell in record.items() if cell and h != "id"},
                f"{source}:{record['id']}",
            )
            (row,) = (row for row in linked if row[side] == record["id"])
            assert {heading: row[f"{side}.{heading}"] for heading in cells} == cells
            (row,) = (row for row in clustered if key in row["members"].split(", "))
            held = [
                row[heading]
                for heading in list(row)[3:]
                if not row.get(f"{heading}.conflicts") and ".conflicts" not in heading
            ]
            listed = (
                value
                for heading in row
                if heading.endswith(".conflicts")
                for value in row[heading].split(" | ")
            )
            held += [value.rpartition(" [")[0] for value in listed if key in value]
            assert all(held.count(cell) >= list(cells.values()).count(cell) for cell in cells.values())
