"""`--keep` chooses the merged record's values, and `--provenance` says where each came from."""

from pathlib import Path

import pytest
from registers import read_rows

FILES = {
    "shop.csv": "id,name,email,address,updated\n"
    "s1,Ann Lee,ann@lee.example,1 Old Road,13/02/2019\ns2,Ann M Lee,ann@lee.example,1 Old Road,01/12/2020\n",
    "crm.csv": "id,name,email,street,updated\n"
    "c1,Ann Lee,ann@lee.example,2 New St,2021-01-05\nc2,Bo Wu,bo@wu.example,unknown,2024-01-01\n",
    "seeds.csv": "left,right\ns1,c1\ns2,c1\n",
}


@pytest.fixture(autouse=True)
def files():
    for name, text in FILES.items():
        Path(name).write_text(text)


def merged(cli, command, *rules):
    options = [option for rule in rules for option in ("--keep", rule)]
    options += ["--many-to-one"] if command == "align" else []
    cli(
        command,
        "shop.csv",
        "crm.csv",
        "--seeds",
        "seeds.csv",
        "--ignore",
        "updated",
        "--out",
        "out.csv",
        "--merged",
        "m.csv",
        "--provenance",
        "p.csv",
        *options,
    )
    return read_rows("m.csv")


@pytest.mark.parametrize(
    ("rule", "address", "name"),
    [
        ("commonest", "1 Old Road", "Ann Lee"),
        ("longest", "1 Old Road", "Ann M Lee"),
        ("newest:updated", "2 New St", "Ann Lee"),
        ("oldest:updated", "1 Old Road", "Ann Lee"),
        ("source:crm,shop.csv", "2 New St", "Ann Lee"),
    ],
)
def test_a_rule_chooses_a_clusters_value(rule, address, name, cli):
    ann = merged(cli, "cluster", f"*={rule}")[0]
    assert (ann["street"], ann["name"]) == (address, name)
    kept = {row["value"] for row in read_rows("p.csv") if row["column"] == "street" and row["kept"] == "True"}
    assert kept == {address, "unknown"}


def test_a_link_gets_a_column_for_each_rule_and_a_row_for_each_value(cli):
    rows = merged(cli, "align", "address=newest:updated", "name=source:left")
    assert [(row["left"], row["address"], row["name"]) for row in rows] == [
        ("s1", "2 New St", "Ann Lee"),
        ("s2", "2 New St", "Ann M Lee"),
        ("", "unknown", "Bo Wu"),
    ]
    assert [
        list(row.values()) for row in read_rows("p.csv") if row["left"] == "s1" and row["column"] == "address"
    ] == [
        ["s1", "c1", "address", "2 New St", "right", "c1", "True"],
        ["s1", "c1", "address", "1 Old Road", "left", "s1", "False"],
    ]


def test_a_newer_placeholder_or_gap_does_not_replace_a_value(cli):
    Path("crm.csv").write_text(FILES["crm.csv"].replace("2 New St", "n/a").replace("c1,Ann Lee", "c1,"))
    ann = merged(cli, "cluster", "*=newest:updated")[0]
    assert (ann["name"], ann.get("address")) == ("Ann M Lee", "1 Old Road")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("name=newest", "is no rule"),
        ("nme=longest", "Did you mean 'name'"),
        ("name=newest:email", "holds no dates"),
        ("name=source:erp", "Unknown source 'erp'"),
    ],
)
def test_a_wrong_rule_is_named_and_nothing_is_written(rule, message, cli):
    assert message in cli.error(
        "cluster", "shop.csv", "crm.csv", "--out", "out.csv", "--merged", "m.csv", "--keep", rule
    )
    assert not Path("out.csv").exists()
