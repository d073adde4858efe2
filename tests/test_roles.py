"""Columns get their roles from their values, and the other side settles what those leave open."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

import pytest
import roles as benchmark
from faker import Faker

import kgzoo
from kgzoo.linking.options import Options
from kgzoo.linking.sources import Sources

ROLES = {
    "first_name": "given-name",
    "last_name": "family-name",
    "born": "birth-date",
    "street": "address",
    "postcode": "postcode",
    "email": "email",
    "phone": "phone",
    "balance": "amount",
    "weight": "quantity",
    "employer": "organisation",
}


def people(count, seed=0):
    fake, rng = Faker("en_US"), random.Random(seed)
    fake.seed_instance(seed)
    return [
        {
            "id": f"p{number}",
            "first_name": fake.first_name(),
            "last_name": fake.last_name(),
            "born": str(date(1935, 1, 1) + timedelta(rng.randrange(25_000))),
            "street": f"{rng.randint(1, 300)} {fake.last_name()} {rng.choice(['Road', 'Street', 'Lane'])}",
            "postcode": f"N{rng.randint(1, 22)} {rng.randint(1, 9)}AB",
            "email": fake.email(),
            "phone": f"020 7946 {rng.randrange(10_000):04}",
            "balance": f"£{rng.randrange(10**5) / 100:.2f}",
            "weight": f"{rng.randint(45, 120)} kg",
            "employer": f"{fake.last_name()} {rng.choice(['Ltd', 'Inc', 'Group'])}",
        }
        for number in range(count)
    ]


def renamed(rows, heading):
    return [
        {heading(n, name) if n else name: cell for n, (name, cell) in enumerate(row.items())} for row in rows
    ]


def roles_of(rows):
    (graph,) = Sources.read({"source": rows}, Options("clusters"), {}).graphs.values()
    return [graph.styles[heading].role for heading in list(rows[0])[1:]]


def with_column(cells, heading="x"):
    return [
        {"id": row["id"], "name": f"{row['first_name']} {row['last_name']}", heading: cell}
        for row, cell in zip(people(len(cells)), cells, strict=True)
    ]


def agreeing(left, right, headings=("x", "x")):
    """How many of the same people are linked, if these cells of theirs must agree."""
    sides = map(with_column, (left, right), headings)
    return len(kgzoo.align(*sides, must_agree="=".join(dict.fromkeys(headings))).links)


@pytest.mark.parametrize("heading", [lambda n, name: name, lambda n, name: f"c{n}"])
def test_the_values_tell_the_roles(heading):
    assert roles_of(renamed(people(80), heading)) == list(ROLES.values())


@pytest.mark.parametrize(
    "headings", [("fname_c1", "lname_c1"), ("Imię", "Nazwisko"), ("prénom", "Nom de famille")]
)
def test_a_heading_tells_what_the_values_do_not(headings):
    rows = [
        dict(zip(("id", *headings), (n, f"Tuso{n * 'w'}u", f"Fido{n * 't'}e"), strict=True)) for n in range(9)
    ]
    assert roles_of(rows) == ["given-name", "family-name"]


@pytest.mark.parametrize("seed", range(3))
def test_renaming_the_headings_changes_no_link(seed):
    rng, everyone = random.Random(seed), people(120, seed)
    left = everyone[:90]
    right = [
        {name: "" if name != "id" and rng.random() < 0.3 else cell for name, cell in row.items()}
        for row in everyone[30:]
    ]
    letters = rng.sample("abcdefghijklmnopqrstuvwx", 24)
    coded = renamed(left, lambda n, _: f"q{letters[n]}"), renamed(right, lambda n, _: f"z{letters[-n]}")
    plain = {link[:2] for link in kgzoo.align(left, right).links}
    assert plain == {link[:2] for link in kgzoo.align(*coded).links} and len(plain) == 60


def test_a_date_in_three_columns_is_one_date():
    rows = people(60)
    parts = [dict(zip("ymd", row["born"].split("-"), strict=True)) for row in rows]
    apart = [
        {"id": row["id"], "last_name": row["last_name"], **part}
        for row, part in zip(rows, parts, strict=True)
    ]
    assert roles_of(apart)[1:] == ["year", "month", "day"]
    whole = [{name: row[name] for name in ("id", "last_name", "born")} for row in rows]
    assert any(name.startswith("equal born") for name in kgzoo.align(whole, apart).explain("p0").points)


DAYS = [date(1925, 1, 1) + timedelta(853 * number) for number in range(40)]
FIRSTS = [date(2025, 1 + number % 12, 1 + number // 12) for number in range(40)]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (DAYS, [f"{day:%d/%m/%y}" for day in DAYS]),
        ([day.replace(day.year - 100) for day in FIRSTS], [f"{day:%d.%m.%y}" for day in FIRSTS]),
        (FIRSTS, [f"{day:%d/%m/%Y}" for day in FIRSTS]),
        (FIRSTS, [f"{day:%m/%d/%Y}" for day in FIRSTS]),
        (DAYS, [(day - date(1899, 12, 30)).days for day in DAYS]),
        (DAYS, [(day - date(1904, 1, 1)).days for day in DAYS]),
        (DAYS, [f"{day}T23:30:00-05:00" for day in DAYS]),
        ([f"{day} 23:30" for day in DAYS], [f"{day}T23:30:00-05:00" for day in DAYS]),
        ([f"{day}T04:30:00Z" for day in DAYS], [f"{day - timedelta(1)}T23:30:00-05:00" for day in DAYS]),
        (range(1001, 1041), [f"1.{number:03}" for number in range(1, 41)]),
        (range(1, 41), [f"${number}.00" for number in range(1, 41)]),
        ([f"{number} kg" for number in range(1, 41)], [f"{number}000 g" for number in range(1, 41)]),
        ([f"a{n}@x.org; b{n}@x.org" for n in range(40)], [f"B{n}@x.org" for n in range(40)]),
    ],
)
def test_the_other_side_shows_how_a_column_is_meant(left, right):
    assert agreeing(list(left), right) == 40


@pytest.mark.parametrize(
    ("left", "right"),
    [("{} mg", "{} mcg"), ("${}", "£{}"), ("2025-01-01T10:{:02}Z", "2025-01-01T11:{:02}Z"), ("O+", "O-")],
)
def test_values_that_differ_in_a_unit_a_time_or_a_sign_do_not_agree(left, right):
    assert agreeing(*([form.format(number) for number in range(1, 31)] for form in (left, right))) == 0


def test_a_heading_gives_its_numbers_their_unit():
    assert agreeing([n / 2 for n in range(1, 31)], range(500, 15_001, 500), ("weight_kg", "Weight (g)")) == 30


def test_an_order_of_day_and_month_that_nothing_settles_is_named(caplog):
    caplog.set_level("INFO", "kgzoo")
    kgzoo.cluster(with_column([f"{day:%d/%m/%Y}" for day in FIRSTS]))
    assert "nothing shows whether the day or the month comes first in 'x'" in caplog.text


def test_roles_are_printed_overruled_and_kept(cli, caplog):
    with open("people.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [["id", "name", "x"], *(row.values() for row in with_column(range(30_000, 30_030)))]
        )
    caplog.set_level("INFO", "kgzoo")
    kgzoo.cluster("people.csv")
    assert "  person  'name'\n  code    'x'" in caplog.text
    command = ["cluster", "people.csv", "--out", "out.csv", "--store", "project.db"]
    cli(*command, "--role", "x=birth date")
    caplog.clear()
    kgzoo.cluster("people.csv", store="project.db").project.learn()
    assert "birth-date  'x'" in caplog.text and kgzoo.Project("project.db").settings["roles"] == {
        "x": "birth-date"
    }
    assert "Did you mean 'postcode'" in cli.error(*command, "--role", "x=postcod")
    assert "Unknown column 'y'" in cli.error(*command, "--role", "y=date")
    assert Path("out.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("with_headings", [True, False])
def test_nine_in_ten_real_columns_get_their_role(real_data, with_headings):
    are_right = [label == role for _, label, role in benchmark.compared(real_data / "records", with_headings)]
    assert sum(are_right) >= 0.9 * len(are_right) > 200
