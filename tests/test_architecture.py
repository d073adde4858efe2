"""The layout that docs/architecture.md describes is the one that the code has."""

import ast
import configparser
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [path.relative_to(ROOT) for path in sorted(ROOT.glob("kgzoo/**/*.py"))]
PLACES = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
ROW = {name: number for number, cell in enumerate(PLACES) for name in re.findall(r"`(\w+)", cell)}
KERAS_LOADS_A_MODEL = ("kgzoo/training/aligner.py", "kgzoo.zoo.job_config")
"""The one exception, which the page gives the reason for."""


def imports(source):
    """The modules that it names anywhere: in functions, for type checkers alone, and in strings."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from (f"kgzoo.{name.name}" for name in node.names if node.module == "kgzoo")
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"kgzoo(\.\w+){2,}(:\w+)?", str(node.value)):
            yield node.value


def row_of(place):
    return ROW[place.removesuffix(".py")]


def test_imports_are_seen_in_functions_in_strings_and_under_type_checking():
    source = "if TYPE_CHECKING:\n import kgzoo.a\ndef f():\n from kgzoo import b\nbuild = 'kgzoo.c.d:e'"
    assert set(imports(source)) == {"kgzoo", "kgzoo.a", "kgzoo.b", "kgzoo.c.d:e"}


def test_imports_point_from_later_rows_to_earlier_ones():
    wrong = {
        (path.as_posix(), module)
        for path in SOURCES
        for module in imports((ROOT / path).read_text("utf-8"))
        if module.startswith("kgzoo.") and row_of(module.split(".")[1]) > row_of(path.parts[1])
    }
    assert wrong == {KERAS_LOADS_A_MODEL}


def test_only_the_maps_over_shards_and_over_a_benchmarks_runs_know_of_ray():
    knowing = {path.parent.name for path in SOURCES if "ray" in imports((ROOT / path).read_text("utf-8"))}
    assert knowing == {"compute", "experiments"}


def test_every_folder_is_installed():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    assert {".".join(path.parent.parts) for path in SOURCES} <= set(setup["options"]["packages"].split())
