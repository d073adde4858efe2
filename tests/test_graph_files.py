"""Reading a user's graph, however it was saved."""

import bz2
import gzip
import http.server
import io
import lzma
import threading
import tracemalloc
import zipfile

import pandas as pd
import pytest
import rdflib

from kgzoo import KgzooError
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import read_side
from kgzoo.formats.rdf import RDF, XSD
from kgzoo.graph.graph import spelt_edges

ROWS = [("NA", "knows", "007"), ("007", "name", "Bond, James"), ("null", "size", "1e3"), ("é", "knows", "NA")]
TSV = "".join("\t".join(row) + "\n" for row in ROWS)
CSV = 'NA,knows,007\n007,name,"Bond, James"\nnull,size,1e3\né,knows,NA\n'
X = "http://x.example/"
TURTLE = f"""@prefix : <{X}> .
:a a :Person; :knows :b; :home [ a :Address; :street "Rue é"; :in [ :name "Paris" ] ]; :likes ("tea" :b) .
:b :age "007"^^<http://www.w3.org/2001/XMLSchema#string> .
[ :about :b; :note "shy" ] .
"""


def read_graph(source, side, values=("",)):
    """By default no predicate holds values, so that every row is an edge."""
    return read_side(source, side, ReadOptions(values or ("",))).graph


def edges(graph):
    return sorted(spelt_edges(graph))


def values(graph):
    return [literal[:3] for literal in graph.literals]


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name.replace("_", "."), text)
    return content.getvalue()


@pytest.fixture
def read(write):
    return lambda name, content, *predicates: read_graph(
        write({name: content}, "my files") / name, "left", predicates
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.tsv", TSV),
        ("G.CSV", CSV),
        ("g.csv", TSV),
        ("g.txt", TSV.rstrip()),
        ("g.csv", "\ufeffSubject,Predicate,Object\r\n" + CSV.replace("\n", "\r\n")),
        ("g.csv", "My graph,,\n,,\nhead,relation,tail\n" + CSV + ",,\n\n"),
        ("g.csv", "Exported Monday, at noon, by us\ns,p,o\n" + CSV),
        ("g.tsv", "My graph\n\n" + TSV),
        ("g.csv", "sep=;\n" + TSV.replace("\t", ";")),
        ("g.csv", CSV.replace("\n", ",\n")),
        ("g.csv", 'NA, knows, 007\n007, name, "Bond, James"\nnull, size, 1e3\né, knows, NA\n'),
        ("g.tsv", "".join("\t".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS)),
        ("g.tsv", TSV.replace("Bond, James", '"Bond, James"')),
        ("g.tsv", "\tobject\tsubject\tpredicate\n" + "".join(f"0\t{o}\t{s}\t{p}\n" for s, p, o in ROWS)),
        (
            "g.csv",
            "id,source,subject,predicate,object\n" + "".join(f'1,x,{s},{p},"{o}"\n' for s, p, o in ROWS),
        ),
        ("g.csv", CSV.encode("cp1252")),
        ("g.txt", TSV.encode("utf-16")),
        ("g.tsv.gz", gzip.compress(TSV.encode())),
        ("g.CSV.BZ2", bz2.compress(CSV.encode())),
        ("g.csv.xz", lzma.compress(CSV.encode())),
        ("g.zip", zipped(g_csv=CSV)),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_tables_as_people_save_them(read, name, content):
    assert edges(read(name, content)) == sorted(ROWS)


def test_a_quote_in_a_plain_tab_separated_file_is_text(read):
    rows = [("a", "title", '"Heroes"'), ("b", "size", '"12 inch'), ("c", "size", '7"')]
    assert edges(read("g.tsv", "".join("\t".join(row) + "\n" for row in rows))) == sorted(rows)


def test_only_named_predicates_hold_values(read):
    found = read("g.tsv", TSV, "name")
    assert (values(found), len(found.triples)) == ([ROWS[1]], 3)


def test_python_inputs():
    frame = pd.DataFrame([(o, s, p, 0) for s, p, o in ROWS], columns=["object", "subject", "predicate", "n"])
    for source in (iter(ROWS), frame, pd.DataFrame(ROWS)):
        assert edges(read_graph(source, "left")) == sorted(ROWS)
    assert edges(read_graph(pd.DataFrame([*ROWS, ("x", "size", None)]), "left")) == sorted(ROWS)
    with pytest.raises(KgzooError, match="the left graph, row 2"):
        read_graph([ROWS[0], "abc"], "left")


@pytest.mark.parametrize(
    ("name", "syntax", "encoding"),
    [
        ("g.ttl", "turtle", "utf-8-sig"),
        ("g.owl", "turtle", "utf-8"),
        ("g.NT", "nt", "utf-8"),
        ("g.jsonld", "json-ld", "utf-8"),
        ("g.owl", "xml", "utf-8"),
        ("g.rdf", "xml", "windows-1252"),
        ("g.rdf", "xml", "utf-16"),
        ("g.owl", "xml", "utf-16"),
        ("g.rdf", "xml", "gb2312"),
        ("g.ttl", "turtle", "utf-16"),
        ("g.n3", "n3", "utf-8"),
        (None, None, None),
    ],
)
def test_every_rdf_syntax_gives_the_same_facts_with_blank_nodes_folded(read, name, syntax, encoding):
    graph = rdflib.Graph().parse(data=TURTLE)
    if name:
        text = graph.serialize(format=syntax).replace('encoding="utf-8"', f'encoding="{encoding}"')
    found = read(name, text.encode(encoding)) if name else read_graph(graph, "left")
    short = lambda rows: sorted(tuple(cell.replace(X, "") for cell in row) for row in rows)  # noqa: E731
    assert short(edges(found)) == [("a", "knows", "b"), ("a", "likes", "b")]
    assert short(found.types) == [("a", "Person")]
    assert short(values(found)) == [
        ("a", "home › in › name", "Paris"),
        ("a", "home › street", "Rue é"),
        ("a", "likes", "tea"),
        ("b", "^about › note", "shy"),
        ("b", "age", "007"),
    ]


@pytest.mark.parametrize("name", ["g.ttl", None])
def test_literals_keep_their_language_and_datatype(read, name):
    text = f'<{X}a> <{X}p> "Köln"@de, "7"^^<{XSD}integer>, "plain" .'
    graph = read(name, text) if name else read_graph(rdflib.Graph().parse(data=text), "left")
    assert [literal[2:] for literal in graph.literals] == [
        ("7", "", f"{XSD}integer"),
        ("Köln", "de", f"{RDF}langString"),
        ("plain", "", f"{XSD}string"),
    ]


def test_relative_iris_come_back_as_typed_and_blank_cycles_end(read):
    found = read("g.ttl", '<ann> <knows> <#bob>; <p> _:x . _:x <q> _:y . _:y <q> _:x; <v> "1" .')
    assert (edges(found), values(found)) == ([("ann", "knows", "#bob")], [("ann", "p › q › v", "1")])


def test_parsing_fetches_nothing(read, tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (tmp_path / "other.txt").write_text("other")
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for address in (f"http://127.0.0.1:{server.server_port}/x", (tmp_path / "other.txt").as_uri()):
            with pytest.raises(KgzooError, match="put the @context itself in the file"):
                read("g.jsonld", f'{{"@context": "{address}", "@id": "{X}a", "name": "A"}}')
            with pytest.raises(KgzooError, match="self-contained"):
                read("g.rdf", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{address}">]><r>&e;</r>')
        server.shutdown()
    assert not requests


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.tsv", "", "no triple"),
        ("g.tsv", TSV + "a\tb\n", "line 5: expected 3 columns"),
        ("g.csv", "1,a,b,c\n2,d,e,f\n", "line 1: this row reads as data.*Add a header"),
        ("g.csv", CSV + 'a,b,"c\n', "line 5.*Close every quote"),
        ("g.csv", CSV + ",b,c\n", "line 5: the subject or the predicate is empty"),
        ("g.xls", b"PK", "not a whole, unprotected workbook"),
        ("g.xlsx", b"PK", "not a whole, unprotected workbook"),
        ("g.parquet", b"PAR1", "not a whole Parquet file"),
        ("g.db", b"some text that is no database" * 9, "as an SQLite database"),
        ("g.jsonl", '{"a": 1}\n{', "line 2: this is not JSON"),
        ("g.graphml", "<a/>", "not GraphML"),
        ("g.tsv.gz", gzip.compress(TSV.encode())[:-9], "Cannot read"),
        ("g.zip", zipped(a_csv=CSV, b_csv=CSV), "holds 2 files"),
        ("g.ttl", "<a> <b> <c> .\n<a> <b> .", "line 2"),
        ("g.ttl", "_:a <b> 'c' .", "Blank nodes cannot be linked"),
        ("g.owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_bad_files_name_the_cause(read, name, content, message):
    with pytest.raises(KgzooError, match=message):
        read(name, content)


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr("kgzoo.formats.packed.MAX_BYTES", 1000)
    for name, content in [("g.tsv", TSV * 99), ("g.tsv.gz", gzip.compress(TSV.encode() * 99))]:
        with pytest.raises(KgzooError, match="more than the limit"):
            read(name, content)


@pytest.mark.parametrize("name", ["g.csv.gz", "g.xlsx", "g.parquet"])
def test_a_packed_file_past_the_limit_is_not_held(name, monkeypatch):
    frame = pd.DataFrame({"id": range(4000), "text": [f"{n % 2}" * 20_000 for n in range(4000)]})
    if name == "g.xlsx":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/sharedStrings.xml", frame.to_csv())
    else:
        (frame.to_parquet if name == "g.parquet" else frame.to_csv)(name)
    monkeypatch.setattr("kgzoo.formats.packed.MAX_BYTES", 30_000_000)
    tracemalloc.start()
    with pytest.raises(KgzooError, match="more than the limit"):
        read_graph(name, "left")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_a_deep_list_a_formula_and_a_label_resource(read):
    items = "".join(f"<r:Description><r:first>w{n}</r:first><r:rest>" for n in range(2000))
    nested = f"{items}<r:Description/>{'</r:rest></r:Description>' * 2000}"
    owner = f'<r:Description r:about="a"><r:value>{nested}</r:value></r:Description>'
    text = f'<r:RDF xmlns:r="{RDF}">{owner}</r:RDF>'
    assert len(read("g.rdf", text).literals) == 2000
    assert edges(read("g.n3", "<a> <b> <c> . { <d> <e> <f> } => { <g> <h> <i> } .")) == [("a", "b", "c")]
    prefix = "@prefix : <http://www.w3.org/2008/05/skos-xl#> ."
    found = read("g.ttl", prefix + '<a> :prefLabel <l> . <l> a :Label; :literalForm "Oil" .')
    assert (found.entities, found.names) == (["a"], {"a": ["Oil"]})


def test_blank_nodes_of_two_files_stay_apart(write):
    files = {f"{name}.nt": f'<{name}> <p> _:x .\n_:x <v> "{name}" .' for name in "ab"}
    assert values(read_graph(write(files), "left")) == [("a", "p › v", "a"), ("b", "p › v", "b")]


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        (
            "a1 name Ada; a2 name Alan; a1 city Boston; a1 born 1815; a1 knows a2; a2 owns car7",
            {"name", "city", "born"},
        ),
        ("ada name Ada; alan name Alan; ada city Boston; ada read alan", {"name", "city"}),
        ("Ada bornIn London; Alan bornIn London; Ada read Alan", set()),
        ("1 0 2; 2 0 3; 2 1 4", set()),
    ],
)
def test_the_predicates_that_hold_values_are_found(rows, found):
    triples = [row.split() for row in rows.split(";")]
    reading = read_side(triples, "left", ReadOptions())
    assert {literal.predicate for literal in reading.graph.literals} == found
    assert all(predicate in reading.notes[0] for predicate in found)
    seeded = read_side(triples, "left", ReadOptions(entities={"Boston"}))
    assert "city" not in {literal.predicate for literal in seeded.graph.literals}


def test_serial_numbers_are_no_text_but_years_and_phone_numbers_are():
    rows = [(f"shop1-Shop{n}", "near", f"shop1-Shop{n + 1}") for n in range(4)]
    found = read_graph([*rows, ("shop1-Shop0", "opened", "1984"), ("shop1-Shop1", "tel", "55-01")], "left")
    assert set(found.names) == {"1984", "55-01"}
    assert found.values["shop1-Shop0"] == [("opened", "1984")]
    assert not read_graph([("1", "9", "2"), ("2", "9", "3"), ("2", "8", "4")], "left").values


def test_names_come_from_labels_and_their_parts():
    rows = [
        ("e1", "given_name", "Ada"),
        ("e1", "surname", "King"),
        ("e1", "job", "poet"),
        ("e2", "label", "Rome"),
    ]
    found = read_graph(rows, "left", {"given_name", "surname", "job", "label"})
    assert found.names == {"e1": ["Ada King"], "e2": ["Rome"]}
