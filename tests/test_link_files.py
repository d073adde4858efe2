"""Writing, reading and scoring links."""

from pathlib import Path

import numpy as np
import openpyxl
import pyoxigraph as ox
import pytest
import rdflib
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kgzoo
from kgzoo.formats.alignment_xml import ALIGNMENT
from kgzoo.formats.link_files import Publishing, ScoredLink, read_links, read_statements, write_links
from kgzoo.formats.review_sheet import Review
from kgzoo.linking.scoring import calibration_error

LINKS = [
    ScoredLink("007", "NA", 1.0),
    ScoredLink('say "hi", <b>', "=1e3\tx", 0.75),
    ScoredLink("http://a.example/x?a=1&b=2", "https://b.example/é#y", 0.5),
]
TEXT = st.text(st.sampled_from("ab1 ,;\t\n\"'=+-@é"), min_size=1, max_size=6).map(str.strip).filter(bool)
PAIRS = st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4, unique=True)
quick = settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def save(name, links=LINKS, **publishing):
    write_links(Path(name), links, Publishing(**publishing), one_to_one=True)
    return Path(name)


@pytest.mark.parametrize(
    "name", ["l.tsv", "L.CSV", "l.tsv.gz", "l.sssom.tsv", "l.rdf", "l.nt", "l.xlsx", "l.parquet"]
)
def test_every_format_reads_back(name):
    expected = [link._replace(probability=1) for link in LINKS] if name == "l.nt" else LINKS
    escaped = {"https://b.example/%C3%A9#y": "https://b.example/é#y"} if name == "l.sssom.tsv" else {}
    assert sorted((a, escaped.get(b, b), p) for a, b, p in read_links(save(name))) == sorted(expected)


@quick
@given(PAIRS, st.sampled_from(["l.tsv", "l.csv", "l.xlsx", "l.parquet", "l.sssom.tsv", "l.rdf"]))
def test_any_identifiers_survive_a_table(pairs, name):
    links = [ScoredLink(*pair, 0.5) for pair in pairs]
    assert sorted(read_links(save(name, links))) == sorted(links)


def test_the_plain_table_is_the_contract():
    assert save("l.tsv", [LINKS[0], ScoredLink('5"', "b", 0.6123)]).read_text() == (
        'left\tright\tprobability\n007\tNA\t1\n5"\tb\t0.6123\n'
    )


def test_rdflib_reads_our_rdf():
    bases = ("https://crm.example/", "https://erp.example/")
    same = rdflib.Graph().parse(save("l.nt", bases=bases))
    assert (rdflib.URIRef(f"{bases[0]}007"), rdflib.OWL.sameAs, rdflib.URIRef(f"{bases[1]}NA")) in same
    cells = rdflib.Graph().parse(save("l.rdf"))
    assert sorted(m.toPython() for m in cells.objects(None, rdflib.URIRef(f"{ALIGNMENT}measure"))) == [
        0.5,
        0.75,
        1,
    ]


@pytest.mark.parametrize("prefixes", [{}, {"o": "http://www.w3.org/2002/07/owl#"}])
def test_sssom_gives_a_built_in_namespace_its_own_prefix(prefixes):
    links = [ScoredLink("http://www.w3.org/2002/07/owl#Thing", "http://b.example/y", 0.5)]
    path = save("l.sssom.tsv", links, prefixes=prefixes)
    assert path.read_text().splitlines()[-1].startswith("owl:Thing\towl:sameAs\tns1:y\t")
    assert read_links(path) == links


def test_sssom_declares_its_prefixes_and_its_denials_are_no_links():
    path = save("l.sssom.tsv", LINKS[2:], prefixes={"a": "http://a.example/"})
    *comments, header, row = path.read_text().splitlines()
    about = yaml.safe_load("\n".join(line[1:] for line in comments))
    assert about["curie_map"] == {"a": "http://a.example/", "ns1": "https://b.example/%C3%A9#"}
    assert row == "a:x?a=1&b=2\towl:sameAs\tns1:y\tsemapv:CompositeMatching\t0.5000"
    denials = [
        "a:1\towl:sameAs\ta:2\tx\t1\tNot",
        "a:1\towl:sameAs\tsssom:NoTermFound",
        "a:1\tskos:broadMatch\ta:3",
    ]
    path.write_text("\n".join([*comments, f"{header}\tpredicate_modifier", row, *denials]))
    assert kgzoo.score(path, LINKS[2:])["f1"] == 1
    assert read_statements(path)[1:] == [("http://a.example/1", "http://a.example/2", 0)]


def test_sssom_metadata_may_stand_beside_the_table(write, caplog):
    table = "subject_id\tpredicate_id\tobject_id\na:1\towl:sameAs\tb:2\n"
    folder = write({"l.sssom.tsv": table, "l.sssom.yml": "curie_map: {a: 'http://a.example/'}"})
    assert read_links(folder / "l.sssom.tsv") == [("http://a.example/1", "b:2", 1)]
    assert "does not declare the prefixes b," in caplog.text


@pytest.mark.parametrize("name", ["l.nt", "l.rdf", "l.sssom.tsv"])
def test_awkward_iris_are_written_validly_and_score_as_the_table_does(name):
    awkward = [
        'http://x.example/"a"^55%',
        "http://x.example/a[1]",
        "http://x.example/k#a#b",
        "doi:10.1/é",
        "file:/C:/a",
    ]
    links = [ScoredLink(iri, f"r{number}", 1.0) for number, iri in enumerate(awkward)]
    assert kgzoo.score(save(name, links), links)["f1"] == 1
    assert len(list(ox.parse(path=save("strict.nt", links)))) == len(links)
    assert "<doi:10.1/é>" in Path("strict.nt").read_text("utf-8")
    with pytest.raises(kgzoo.KgzooError, match="'http://x:port/' is no valid IRI"):
        save(name, [ScoredLink("http://x:port/", "b", 1.0)])


def test_alignment_xml_is_partial_names_its_ontologies_and_reads_relation_classes():
    links = [ScoredLink(f"http://a.example/o#{name}", name, 0.5) for name in ("x1", "x2")]
    text = save("l.rdf", links).read_text()
    assert '<type>??</type>\n<onto1><Ontology rdf:about="http://a.example/o#"/>' in text
    text = text.replace(">=<", ">fr.inrialpes.exmo.align.impl.rel.EquivRelation<", 1).replace(">=<", ">&lt;<")
    Path("l.rdf").write_text(text)
    assert read_links("l.rdf") == links[:1]


def test_formulas_stay_text_in_a_workbook_and_are_warned_of_in_a_table(caplog):
    cells = next(openpyxl.load_workbook(save("l.xlsx")).active.iter_rows(min_row=3))
    assert [(cell.value, cell.data_type) for cell in cells[1:]] == [("=1e3\tx", "s"), (0.75, "n")]
    assert not caplog.text
    save("l.csv")
    assert "for formulas, such as '=1e3" in caplog.text


@pytest.mark.parametrize(
    "content",
    ["a\tb\t0.5\n", "Links\nright;left;Score\nb;a;0,5\n", "\ufeffsource,target,note,confidence\r\na,b,x,50%"],
)
def test_link_tables_as_people_save_them(write, content):
    assert read_links(write({"l.csv": content}) / "l.csv") == [("a", "b", 0.5)]


@quick
@given(PAIRS)
def test_the_review_sheet_holds_no_formula_and_reads_back_exactly(pairs):
    path = Path("review.csv")
    path.unlink(missing_ok=True)
    Review.read(path).write({"same": "no", "left": a, "right": b, "left name": a} for a, b in pairs)
    for _ in range(2):
        review = Review.read(path)
        assert review.answers == dict.fromkeys(pairs, False)
        assert not any(cell.startswith(tuple("=+-@1")) for row in review.kept for cell in row.values())
        review.write([])


def test_scores():
    links = [("a", "1", 0.9), ("b", "3", 0.6), ("z", "9", 0.8), ("c", "4", 0.2)]
    reference = [("a", "1"), ("b", "2"), ("c", "4"), ("d", "5")]
    scores = lambda **options: [  # noqa: E731
        kgzoo.score(links, reference, **options)[key] for key in ("precision", "recall", "f1")
    ]
    assert scores() == [0.5, 0.5, 0.5]
    assert scores(partial=True) == pytest.approx([2 / 3, 0.5, 4 / 7])
    assert scores(partial=True, threshold=0.7) == [1, 0.25, 0.4]
    assert calibration_error(np.array([0.95, 0.95, 0.25, 1]), np.array([1, 0, 0, 0])) == pytest.approx(
        1.15 / 3
    )


def test_a_misspelt_or_swapped_reference_is_no_score_of_zero(cli, write):
    folder = write(
        {
            "l.tsv": "Person1\tx\nPerson2\ty\n",
            "case.tsv": "person1\tx\nperson2\ty\n",
            "swap.tsv": "x\tPerson1\n",
        }
    )
    message = cli.error("score", folder / "l.tsv", folder / "case.tsv")
    assert all(part in message for part in ("2 of 2 left", "'person1'", "nearest spelling is 'Person1'"))
    assert cli.json("score", folder / "l.tsv", folder / "case.tsv", "--ignore-case")["f1"] == 1
    assert "swapped" in cli.error("score", folder / "l.tsv", folder / "swap.tsv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_has_no_links_and_no_warning(encoding, caplog):
    Path("links.tsv").write_bytes("".encode(encoding))
    assert read_links("links.tsv") == []
    assert not caplog.records
