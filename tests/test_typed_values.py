"""One value in another spelling is the same value."""

import pytest

from kgzoo.graph.columns import Column
from kgzoo.graph.fields import fields_of, read_field
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import Literal
from kgzoo.text.typed_values import CODE, DATE, NUMBER, TEXT, read_column


@pytest.mark.parametrize(
    ("texts", "kind", "spellings"),
    [
        (["$1,200.50", "7.5e4", ".50", "12 kg"], NUMBER, ["1200.5", "75000", "0.5", "12"]),
        (["1.200,50 €", "3,5", "-7"], NUMBER, ["1200.5", "3.5", "-7"]),
        (["１２", "3", "4", "#N/A"], NUMBER, ["12", "3", "4", ""]),
        (["00420", "420.0"], NUMBER, ["420", "420"]),
        (["1950-03-02T10:00:00Z", "19500302", "2 March 1950"], DATE, ["19500302"] * 3),
        (["02/03/1950", "25/03/1950"], DATE, ["19500302", "19500325"]),
        (["March 1950", "1950", "1950-03-02"], DATE, ["195003", "1950", "19500302"]),
        (["AB-0042", "ab 42", "AB/42"], CODE, ["ab42"] * 3),
        (["http://a.example/entity/Q42", "https://www.a.example/wiki/Q42"], CODE, ["q42"] * 2),
        (["75001 Paris", "10115 Berlin"], TEXT, ["75001 paris", "10115 berlin"]),
        (["Łódź IV", "Lodz four"], TEXT, ["lodz 4", "lodz four"]),
    ],
)
def test_a_column_is_read_for_what_it_is(texts, kind, spellings):
    assert read_column(texts)[:2] == (kind, spellings)


@pytest.mark.parametrize("text", ["POINT(-2.25 53.5)", "53.5, -2.25", "geo:53.5,-2.25", "53°30′N 2°15′W"])
def test_a_point_is_two_numbers(text):
    graph = Graph.from_triples("left", [], literals=[Literal("here", "at", text)])
    assert [field.spellings for field in fields_of(graph) if field.kind == NUMBER] == [["53.5"], ["-2.25"]]


def test_a_frequent_value_is_a_placeholder_only_among_values_that_are_not():
    own = [f"name {letter}{letter}" for letter in "abefghjk"]
    assert read_field("p", Column.of(range(13), own + ["n/a"] * 5), 13).placeholders == {"n/a"}
    assert read_field("p", Column.of(range(12), ["red", "blue"] * 6), 12).placeholders == set()
