"""What the released manual shows keeps working: its names, its arguments, its flags and its examples."""

import ast
import inspect
import pkgutil
import re
import sys
import zipfile
from pathlib import Path

import click
import pytest
from examples import EXAMPLE, FILE, run_docstring, run_page

from kgzoo.matching.decoders import DECODERS
from kgzoo.zoo.datasets.catalog import DATASETS
from kgzoo.zoo.experiments.presets import PRESETS
from kgzoo.zoo.registry import MODELS
from kgzoo.zoo.runs.pretrained import manifest
from kgzoo_cli.main import main

ROOT = Path(__file__).parents[1]
with zipfile.ZipFile(ROOT / "tests" / "fixtures" / "21c26b3" / "manual.zip") as archive:
    PAGES = {name: archive.read(name).decode() for name in archive.namelist() if name.endswith(".md")}
MANUAL = "\n".join(PAGES.values())
REFERENCE = dict(re.findall(r"(?ms)^## (kgzoo\S+)\n(.*?)(?=^## |\Z)", PAGES["docs/api.md"]))
TODAY = "\n".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
CHANGED_DEFAULTS = {
    "kgzoo.align": {"threshold", "same_as", "many_to_one", "seed"},
    "kgzoo.cluster": {"threshold", "same_as", "clean"},
}
"""The changelog has these."""
OF_OTHER_PROGRAMS = {"--num-cpus", "--object-store-memory", "--no-sandbox"}


def commands(command=main):
    yield command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name))


def flags(command):
    return {flag for own in commands(command) for p in own.params for flag in p.opts + p.secondary_opts}


def code_of(text):
    """The examples in it that today's manual lacks. The tests of the docs run the others."""
    blocks = [*EXAMPLE.findall(text), *FILE.findall(text), *re.findall(r"(?s)```(pycon)\n(>>>.*?)```", text)]
    return [code for _, code in blocks if code not in TODAY]


@pytest.mark.parametrize("path", REFERENCE)
def test_a_name_of_the_reference_keeps_its_arguments_their_order_and_their_defaults(path):
    thing = pkgutil.resolve_name(path)
    if not (shown := re.match(r"\s*`(\w+\(.*\))`\n", REFERENCE[path])):
        return
    promised = ast.parse(f"def {shown[1].replace('…', '...')}: pass").body[0].args
    parameters = {name: own for name, own in inspect.signature(thing).parameters.items() if name != "self"}
    assert list(parameters)[: len(promised.args)] == [argument.arg for argument in promised.args]
    required = [None] * (len(promised.args) - len(promised.defaults))
    defaults = [*required, *promised.defaults, *promised.kw_defaults]
    for argument, default in zip([*promised.args, *promised.kwonlyargs], defaults, strict=True):
        found = parameters.pop(argument.arg)
        if (
            default
            and ast.literal_eval(default) is not ...
            and argument.arg not in CHANGED_DEFAULTS.get(path, ())
        ):
            assert found.default == ast.literal_eval(default)
    assert [
        own for own in parameters.values() if own.default is own.empty and own.kind < own.VAR_POSITIONAL
    ] == []


def test_the_manuals_commands_keep_their_flags():
    for name, rest in re.findall(r"(?m)(?:^|`)kgzoo ([a-z]+) ([^`\n]*)", MANUAL):
        if given := set(re.findall(r"--[a-z-]+", rest)):
            assert given <= flags(main.get_command(None, name)), f"kgzoo {name} {rest}"
    assert set(re.findall(r"`(--[a-z-]+)", MANUAL)) - flags(main) <= OF_OTHER_PROGRAMS


def test_the_manuals_models_and_other_choices_are_there():
    def shown(flag):
        return set(re.findall(rf"{flag} ([a-z][\w-]*)(?![\w./:])", MANUAL))

    settings = {key for spec in MODELS.values() for key in spec.settings(None, {}).model_dump()}
    tables = re.findall(r"(?ms)^\| (?:Model|`--decoder`) \|.*?\n(.*?)\n\n", PAGES["docs/models.md"])
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", "\n".join(tables))
    listed = {name for cell in first_cells for name in re.findall(r"`([\w-]+)`", cell)}
    assert len(listed) > 40 and listed <= {*MODELS, *DECODERS}
    folders = set(re.findall(r"> (\w+)/rel_triples_1", MANUAL))  # An example writes these itself.
    assert shown("--set") <= settings and shown("--preset") <= {*PRESETS}
    assert shown("--dataset") <= {*DATASETS, *folders}
    assert set(re.findall(r"`([a-z-]+-(?:demo|[a-z]{2}_en))`", PAGES["docs/pretrained.md"])) <= {*manifest()}


def test_the_manuals_examples_that_have_since_been_rewritten_still_run(
    monkeypatch, tmp_path, tmp_path_factory
):
    for number, text in enumerate(text for name, text in PAGES.items() if code_of(text)):
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        run_page(text, monkeypatch, tmp_path_factory)
    for path, text in REFERENCE.items():
        for code in code_of(text):
            run_docstring(code, path, sys.modules[path.rpartition(".")[0]])
