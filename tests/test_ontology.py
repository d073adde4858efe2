"""What RDF's vocabularies rule out when two ontologies are linked."""

from pathlib import Path

import pytest

import kgzoo

PREFIXES = """
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
"""
SHARED = """
:K1 a owl:Class; rdfs:label "violin" .
:K2 a owl:Class; rdfs:label "trumpet" .
"""


def partners(left, right):
    """The links by the last parts of their IRIs."""
    for side, text in (("left", left), ("right", right)):
        Path(f"{side}.ttl").write_text(f"@prefix : <http://{side}.example/> .{PREFIXES}{SHARED}{text}")
    links = kgzoo.align("left.ttl", "right.ttl").links
    return {link.left.rpartition("/")[2]: link.right.rpartition("/")[2] for link in links}


@pytest.mark.parametrize(("kind", "expected"), [("Class", "K4"), ("ObjectProperty", None)])
def test_a_class_is_linked_to_no_property(kind, expected):
    found = partners(
        ':K3 a owl:Class; rdfs:label "conductor" .', f':K4 a owl:{kind}; rdfs:label "conductor" .'
    )
    assert found.get("K3") == expected


@pytest.mark.parametrize("replacement", ["dct:isReplacedBy :K_5", 'obo:IAO_0100001 "K:5"'])
def test_a_retired_term_yields_to_its_successor(replacement):
    right = (
        f':K4 a owl:Class; rdfs:label "sackbut"; {replacement} . :K_5 a owl:Class; rdfs:label "trombone" .'
    )
    assert partners(':K3 a owl:Class; rdfs:label "sackbut" .', right)["K3"] == "K_5"
