"""A store keeps its options, and a run that fails changes nothing."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import kgzoo
from kgzoo.files import staged

HEADER = "id,name,email,ssn\n"
ADA, OTHER_ADA = "1,Ada Lovelace,ada@x.org,111-22-3333\n", "2,Ada Lovelace,ada@x.org,444-55-6666\n"
ALAN = "3,Alan Turing,alan@x.org,777-88-9990\n"
both_commands = pytest.mark.parametrize("command", ["align", "cluster"])


def arguments(command, left, right):
    Path("a.csv").write_text(HEADER + left)
    Path("b.csv").write_text(HEADER + right)
    return [command, "a.csv", "b.csv", "--out", "out.csv", "--store", "project.db"]


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@both_commands
def test_an_ignored_column_stays_out_of_the_store_until_that_is_forgotten(cli, command):
    cli(*arguments(command, ADA, OTHER_ADA), "--ignore", "ssn")
    cli(*(again := arguments(command, ADA + ALAN, OTHER_ADA)))
    assert b"111-22" not in Path("project.db").read_bytes()
    cli(*again, "--forget")
    assert b"111-22" in Path("project.db").read_bytes()


@both_commands
def test_a_rule_holds_until_another_is_given(cli, command):
    def are_together(*options):
        cli(*arguments(command, ADA + ALAN, OTHER_ADA + ALAN), *options)
        return "must agree" not in kgzoo.Project("project.db").explain("1", "2").reason

    assert [are_together("--must-agree", "ssn"), are_together(), are_together("--must-agree", "name")] == [
        False,
        False,
        True,
    ]


def test_a_flag_holds_until_its_opposite_is_given(cli):
    for options, holds in ((["--many-to-one"], True), ([], True), (["--one-to-one"], False)):
        cli(*arguments("align", ADA, ADA), *options)
        assert kgzoo.Project("project.db").settings["many_to_one"] is holds


@both_commands
@pytest.mark.parametrize("has_store", [False, True])
def test_a_run_whose_last_output_is_refused_changes_no_file(cli, command, has_store):
    if has_store:
        cli(*arguments(command, ADA, ADA))
    again = arguments(command, ADA + ALAN + f"4,Cy Long,{'a' * 40_000},\n", ADA + ALAN)
    changes = ["--changes", "changes.csv", "--report", "report.html"] if command == "align" else []
    before = files()
    assert "Excel's limit" in cli.error(*again, *changes, "--merged", "merged.xlsx")
    assert files() == before and len(list(Path().glob(".partial*"))) == 0
    cli(*again, *changes, "--merged", "merged.csv")
    assert not changes or "added,3,3" in Path("changes.csv").read_text()


@both_commands
def test_a_disk_that_fills_while_the_parts_are_written_changes_no_file(cli, command, monkeypatch):
    in_parts = ("--out", "out.parquet", "--part-rows", 1, "--changes", "changes.csv")
    cli(*arguments(command, ADA, ADA), *in_parts)
    again = [*arguments(command, ADA + ALAN, ADA + ALAN), *in_parts]
    before, parts = files(), sorted(Path("out.parquet").iterdir())
    with monkeypatch.context() as patch:
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        patch.setattr("kgzoo.formats.parquet_parts._split", Mock(side_effect=full))
        assert "No space left" in cli.error(*again)
    assert files() == before and sorted(Path("out.parquet").iterdir()) == parts
    cli(*again)
    assert len(list(Path("out.parquet").iterdir())) == 2 * len(parts)
    assert "added," in Path("changes.csv").read_text()


def test_a_full_disk_names_the_file():
    with pytest.raises(OSError) as failure, staged(Path("out.csv")):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert str(failure.value).endswith("No space left on device: 'out.csv'")


def test_what_a_killed_run_left_is_removed_by_the_next(cli):
    command = arguments("align", ADA, ADA)
    killed = "import os, kgzoo.store.changes as c; c.deliver_links = lambda *_: os._exit(9); "
    killed += "import kgzoo_cli.main as m; m.main()"
    assert subprocess.run([sys.executable, "-c", killed, *command], capture_output=True).returncode == 9
    assert list(Path().glob(".partial*")) and not Path("project.db").exists()
    cli(*command)
    assert not list(Path().glob(".partial*"))


def test_a_command_prints_to_a_pipe_that_cannot_hold_greek():
    command = [sys.executable, "-c", "import kgzoo_cli.main as m; m.main()", "models", "rrea-semi"]
    assert (
        subprocess.run(
            command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
        ).returncode
        == 0
    )
