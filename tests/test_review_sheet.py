"""The review sheet, and the answers that it shares with a store."""

import shutil

import openpyxl
import pytest
from registers import read_rows, save, with_twins, write_rows

import kgzoo


@pytest.fixture
def run():
    files = save(*with_twins(60))

    def run(sheet="review.csv", store="project.db"):
        alignment = kgzoo.align(*files, review=sheet, store=store)
        alignment.save_review(sheet)
        return alignment.project

    return run


def said(sheet="review.csv"):
    return {row["right"].lstrip("'"): row["same"] for row in read_rows(sheet)}


def say(right, answer):
    rows = read_rows("review.csv")
    write_rows("review.csv", [row | {"same": answer} if row["right"] == right else row for row in rows])


def answers(project):
    return {decision.right: decision.answer for decision in project.decisions}


def test_a_row_shows_both_records_and_the_words_of_explain(run):
    project = run(store=None)
    (row,) = (row for row in read_rows("review.csv") if row["right"] == "u")
    assert (
        row["left record"].rpartition("\nroom: ")[0]
        == row["right record"]
        == "name: Twin Twin\nborn: 1970-01-01\ntown: Hythe\npostcode: 12345"
    )
    assert row["evidence"].lstrip("'") == project.explain("u").sentence


def test_the_sheet_and_the_store_share_their_answers(run):
    project = run()
    twin = project.explain("u").left
    say("u", "Y")
    project.answer("a1", "b1", False)
    run()
    assert answers(project) == {"u": "yes", "b1": "no"}
    assert said() == {"u": "Y", "b1": "no", "k": ""}

    shutil.copy("review.csv", "old.csv")
    project.answer(twin, "u", False)
    project.answer("a1", "b1", None)
    project.save_review("review.csv")
    assert said() == {"u": "no", "k": ""}
    project.save_review("old.csv")
    assert answers(project) == {"u": "no"}

    assert answers(run("old.csv", "second.db")) == {"u": "no"}
    write_rows("review.csv", [row | {"same": ""} for row in read_rows("review.csv")])
    project.save_review("review.csv")
    assert answers(project) == {}


def test_a_sheet_that_is_read_twice_does_not_overrule_a_later_answer(run):
    project = run()
    twin = project.explain("u").left
    say("u", "yes")
    kgzoo.align("ours.csv", "theirs.csv", review="review.csv", store="project.db")
    project.answer(twin, "u", False)
    assert answers(run()) == {"u": "no"}


def test_a_pass_in_the_sheet_does_not_erase_an_answer(run):
    project = run()
    say("u", "?")
    say("k", "?")
    project.answer(project.explain("u").left, "u", True)
    assert answers(run()) == {"u": "yes", "k": "skip"}


def test_a_workbook_keeps_text_as_text_and_the_user_s_own_notes(cli):
    left, right = with_twins(60)
    right["007"], right["=1+1"] = right.pop("u"), right.pop("k")
    command = ["align", *save(left, right), "--out", "l.csv", "--review", "review.xlsx"]
    cli(*command)
    workbook = openpyxl.load_workbook("review.xlsx")
    header, *rows = workbook.active.iter_rows()
    cells = {row[6].value: row for row in rows}
    assert {(name, row[6].data_type) for name, row in cells.items()} == {("007", "s"), ("=1+1", "s")}
    cells["007"][0].value = True
    workbook.active.cell(1, len(header) + 1, "note")
    workbook.active.cell(cells["007"][0].row, len(header) + 1, "I asked her")
    workbook.create_sheet("mine").append(["kept"])
    workbook.save("review.xlsx")
    cli(*command)
    assert {"left": cells["007"][5].value, "right": "007", "probability": "1"} in read_rows("l.csv")
    workbook = openpyxl.load_workbook("review.xlsx")
    assert workbook["mine"]["A1"].value == "kept"
    assert [row[-1] for row in workbook["review"].values if row[6] == "007"] == ["I asked her"]
    assert "is a review sheet" in cli.error(*command[:3], "--out", "review.xlsx")
    cli(*command[:3], "--out", "links.xlsx")
    assert "not a review sheet" in cli.error(*command[:5], "--review", "links.xlsx")
