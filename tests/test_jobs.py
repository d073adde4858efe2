"""What a scheduled run needs: a job file, limits on its changes, and what another project has learned."""

import json
from pathlib import Path

import pytest
from customers import customers, in_crm
from registers import read_rows, write_rows

import kgzoo

PEOPLE = customers(40)
JOB = """
store = "project.db"
ignore = ["city", "town"]
same-as = false
role = { contact = "person" }

[align]
left = "people.csv"
right = "crm.csv"
out = "links.csv"
threshold = 0.8
max_drop = 0.2

[cluster]
sources = ["people.csv", "crm.csv"]
out = "clusters.csv"
store = "clusters.db"
"""


@pytest.fixture
def job(write):
    folder = write({"job.toml": JOB}, "jobs")
    write_rows(folder / "people.csv", PEOPLE)
    write_rows(folder / "crm.csv", in_crm(PEOPLE))
    return Path("jobs/job.toml")


def test_a_job_file_holds_the_options_and_typed_ones_outweigh_it(job, cli):
    cli("align", "--config", job, "--threshold", 0.7)
    settings = kgzoo.Project("jobs/project.db").settings
    assert (settings["threshold"], settings["ignore"], settings["same_as"]) == (0.7, ["city", "town"], False)
    assert settings["roles"] == {"contact": "person"} and len(read_rows("jobs/links.csv")) == 40
    assert cli.json("cluster", "--config", job)["clusters"] == 40
    Path("score.toml").write_text('links = "jobs/links.csv"\nreference = "jobs/links.csv"\njson = true')
    assert json.loads(cli("score", "--config", "score.toml"))["f1"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treshold = 0.9", "Did you mean 'threshold'"),
        ("forget = 'no'", "must be true or false"),
        ("out = ['a', 'b']", "takes one value"),
        ("out = ", "is no TOML file"),
    ],
)
def test_a_mistake_in_a_job_file_is_named(text, message, cli):
    Path("job.toml").write_text(text)
    assert message in cli.error("align", "--config", "job.toml")


@pytest.mark.parametrize("command", ["align", "cluster"])
def test_a_run_past_its_limits_fails_and_writes_nothing(command, job, cli):
    run = command, "--config", job, "--max-drop", 0.2, "--changes", "jobs/changes.csv"
    cli(*run)
    write_rows("jobs/crm.csv", in_crm(PEOPLE[:30]))
    before = {path: path.read_bytes() for path in Path("jobs").iterdir()}
    assert "would fall by 10 of 40" in cli.error(*run)
    assert {path: path.read_bytes() for path in Path("jobs").iterdir()} == before
    write_rows(
        "jobs/crm.csv", in_crm(PEOPLE[:35]) + [row | {"id": f"new{row['id']}"} for row in in_crm(PEOPLE)[35:]]
    )
    assert "would change by 10 of 40" in cli.error(*run, "--max-change", 0.2)
    cli(*run, "--max-change", 0.25)
    assert sorted(row["change"] for row in read_rows("jobs/changes.csv") if row["change"] != "moved") == 5 * [
        "added"
    ] + 5 * ["removed"]
    with pytest.raises(kgzoo.KgzooError, match="Add --store"):
        kgzoo.cluster(PEOPLE, max_drop=0.1)


def test_roles_options_and_day_order_carry_over_to_a_few_rows():
    kgzoo.align(PEOPLE, in_crm(PEOPLE), ignore="city", threshold=0.8, store="march.db")
    april = [PEOPLE[0] | {"born": "1980-03-04"}]
    project = kgzoo.align(
        april, in_crm(april), learned_from="march.db", threshold=0.6, store="april.db"
    ).project
    assert (project.settings["ignore"], project.settings["threshold"]) == (["city"], 0.6)
    assert "equal born ~ dob" in project.explain(april[0]["id"]).points


def test_what_answers_taught_carries_over_and_the_saved_matcher_holds_no_record(cli):
    def variants(seed):
        """A tenth of the right rows are other people, who differ in the birth date alone."""
        left, others = customers(200, seed), customers(20, 9)
        right = [row | {"id": f"r{row['id']}"} for row in left]
        right[:20] = [row | {"born": other["born"]} for row, other in zip(right, others, strict=False)]
        return left, right, [(row["id"], f"r{row['id']}") for row in left[:20]]

    left, right, wrong = variants(1)
    project = kgzoo.align(left, right, store="march.db").project
    for pair in wrong[:15]:
        project.answer(*pair, False)
    before = project.path.read_bytes()
    project.save_matcher("matcher.json")
    assert project.path.read_bytes() == before
    text = Path("matcher.json").read_text().casefold()
    assert not [cell for row in left for cell in row.values() if len(cell) > 5 and cell.casefold() in text]
    left, right, wrong = variants(2)
    unaided = kgzoo.align(left, right).links
    by_store, by_file = (
        kgzoo.align(left, right, learned_from=path, store=f"{path}.april")
        for path in ("march.db", "matcher.json")
    )
    assert by_store.links == by_file.links and len(by_store.links) == 180 < len(unaided)
    by_store.project.answer(left[50]["id"], right[50]["id"], True)
    by_store.project.learn()
    assert len(by_store.project.links) == 180
    write_rows("left.csv", left)
    assert "neither a store nor a saved matcher" in cli.error(
        "cluster", "left.csv", "--out", "x.csv", "--learned-from", "left.csv"
    )
