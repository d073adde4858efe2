"""Links that can be trusted: traps of each kind, the overlap, hard rules, and what answers teach."""

from datetime import date, timedelta
from pathlib import Path

import pytest
import traps
from linking_tasks import answer

import kgzoo

SEED = 100


def pairs(alignment):
    return {link[:2] for link in alignment.links}


def assert_passes(alignment, truth):
    right = len(pairs(alignment) & set(truth))
    assert right >= 0.9 * len(truth)
    assert len(alignment.links) - right <= min(0.05 * len(alignment.links), 0.1 * traps.SPECIAL)


def people(count, seed=SEED):
    new = traps.Inventor(seed)
    return [{key: value for key, (value,) in new.person().items()} for _ in range(count)]


def table(prefix, rows):
    return [{"id": f"{prefix}{number}"} | row for number, row in enumerate(rows)]


@pytest.mark.parametrize("kind", traps.SETTLED)
def test_the_data_settle_it(kind):
    left, right, truth = traps.write(kind, Path(), SEED)
    assert_passes(kgzoo.align(left, right), truth)


@pytest.mark.parametrize("kind", traps.DOUBTFUL)
def test_the_doubt_is_asked_about_and_five_answers_settle_it(kind):
    left, right, truth = traps.write(kind, Path(), SEED)
    alignment = kgzoo.align(left, right)
    if wrong := pairs(alignment) - set(truth):
        alignment.save_review("review.csv")
        assert answer(Path("review.csv"), truth, most_noes=5).count(False) >= len(wrong) / 2
    assert_passes(kgzoo.align(left, right, review="review.csv"), truth)


def test_rejections_among_the_seeds_teach_as_answers_do():
    # The first twenty are in another town, and that is meant to make them other people.
    rows = people(120)
    sides = table("a", rows), table("b", [row | {"town": "Elsewhere"} for row in rows[:20]] + rows[20:])
    assert len(kgzoo.align(*sides).links) == 120
    alignment = kgzoo.align(*sides, seeds=[(f"a{number}", f"b{number}", 0) for number in range(5)])
    assert_passes(alignment, [(f"a{number}", f"b{number}") for number in range(20, 120)])
    assert alignment.summary["calibration"] == "fitted on 5 answers"


@pytest.mark.parametrize("shared", [0, 20, 100, 200])
def test_the_overlap_is_estimated(shared):
    everyone = people(400)
    alignment = kgzoo.align(table("a", everyone[:200]), table("b", everyone[200 - shared : 400 - shared]))
    assert alignment.summary["overlap"] == pytest.approx(shared / 200, abs=0.01)
    assert alignment.summary["seem_to_overlap"] == (shared > 0)
    assert len(alignment.links) == shared


def test_names_that_differ_only_in_vowel_signs_are_no_link(caplog):
    left, right = (
        table(side, [{"name": name} for name in names.split()])
        for side, names in (("a", "माला कुमार"), ("b", "मूली कमरा"))
    )
    assert kgzoo.align(left, right).links == []
    assert "seem not to overlap" in caplog.text


def test_fields_correspond_where_one_side_joins_what_the_other_splits():
    rows = people(120)
    strangers = [row | {"name": rows[number]["name"]} for number, row in enumerate(people(15, seed=1))]
    split = [
        dict(zip(("first", "last"), row["name"].split(), strict=True))
        | {"dob": row["born"], "place": row["town"], "zip": row["postcode"]}
        for row in rows
    ]
    joined = [
        {"who": row["name"], "when": row["born"], "where": f"{row['postcode']} {row['town']}"}
        for row in [*strangers, *rows[15:]]
    ]
    alignment = kgzoo.align(table("a", split), table("b", joined))
    assert pairs(alignment) == {(f"a{number}", f"b{number}") for number in range(15, 120)}
    assert alignment.explain("a20").points["equal where ~ zip"] > 0
    why = alignment.explain("a0", "b0")
    assert why.points["conflicting dob ~ when"] < 0
    assert why.meanings["conflicting dob ~ when"] == "a conflict in a field that usually agrees"


class TestMustAgree:
    rows = people(30)
    others = (
        rows[0] | {"born": str(date.fromisoformat(rows[0]["born"]) + timedelta(1))},
        rows[1] | {"born": ""},
        rows[2] | {"born": rows[2]["born"][:4]},
        *rows[3:],
    )

    def test_it_forbids_only_values_that_differ(self):
        sides = table("a", self.rows), table("b", self.others)
        alignment = kgzoo.align(*sides, must_agree="born")
        assert pairs(kgzoo.align(*sides)) - pairs(alignment) == {("a0", "b0")}
        assert len(alignment.links) == 29
        assert alignment.explain("a0", "b0").reason == "they differ in born, which must agree"

    @pytest.mark.parametrize("extra", [0, 5])
    def test_the_sides_may_name_it_differently_whichever_is_larger(self, extra):
        renamed = [
            {key.replace("born", "Birthday"): value for key, value in row.items()} for row in self.others
        ]
        left = table("a", self.rows + people(extra, seed=1))
        alignment = kgzoo.align(left, table("b", renamed), must_agree="born=birthday")
        assert pairs(alignment) == {(f"a{number}", f"b{number}") for number in range(1, 30)}

    def test_dates_that_became_day_numbers_agree(self):
        days = [(date.fromisoformat(row["born"]) - date(1899, 12, 30)).days for row in self.rows]
        serial = [row | {"born": str(day)} for row, day in zip(self.rows, days, strict=True)]
        assert len(kgzoo.align(table("a", self.rows), table("b", serial), must_agree="born").links) == 30

    def test_numbers_that_are_no_dates_are_reported(self, caplog):
        serial = [row | {"born": str(200_000 + number)} for number, row in enumerate(self.rows)]
        assert kgzoo.align(table("a", self.rows), table("b", serial), must_agree="born").links == []
        assert "holds a date on one side and a number on the other" in caplog.text

    def test_a_misspelt_column_is_refused(self):
        with pytest.raises(kgzoo.KgzooError, match="Unknown right column or predicate 'bron'"):
            kgzoo.align(table("a", self.rows), table("b", self.rows), must_agree="born=bron")


def test_shared_vocabulary_is_no_find():
    def ontology(site):
        return f"""
            @prefix : <http://{site}.example/> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
            @prefix owl: <http://www.w3.org/2002/07/owl#> .
            @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
            foaf:Agent a owl:Class ; rdfs:subClassOf owl:Thing .
            :Baker a owl:Class ; rdfs:subClassOf foaf:Agent .
            :Miller a owl:Class ; rdfs:subClassOf foaf:Agent .
            :Loaf a owl:Class ; rdfs:subClassOf owl:Thing .
        """

    for site in "ab":
        Path(f"{site}.ttl").write_text(ontology(site))
    expected = {
        (f"http://a.example/{name}", f"http://b.example/{name}") for name in ("Baker", "Miller", "Loaf")
    }
    assert pairs(kgzoo.align("a.ttl", "b.ttl")) == expected


def test_easy_seeds_cast_no_doubt_on_harder_links():
    rows = people(300)
    moved = [row | {"town": "Elsewhere", "postcode": ""} for row in rows[150:250]]
    seeds = [(f"a{number}", f"b{number}") for number in range(150)]
    alignment = kgzoo.align(
        table("a", rows), table("b", rows[:150] + moved + people(50, seed=1)), seeds=seeds
    )
    assert pairs(alignment) == {(f"a{number}", f"b{number}") for number in range(250)}


@pytest.mark.parametrize("count", [3, 50])
def test_seeds_may_leave_nothing_to_find(count):
    seeds = [(f"a{number}", f"b{number}") for number in range(count)]
    assert pairs(kgzoo.align(table("a", people(count)), table("b", people(count)), seeds=seeds)) == set(seeds)
