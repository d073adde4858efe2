import json
import os
import random
import secrets
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner

from kgzoo.runtime import own_process, prepare_tensorflow
from kgzoo_cli.main import main

os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"  # A compiled step runs only once.
os.environ["HF_HUB_OFFLINE"] = "1"  # The hub reads it once, on import.
own_process()
prepare_tensorflow()

REAL_DATA = Path(os.environ.get("KGZOO_DATA") or Path(__file__).parents[2] / "shared" / "data").absolute()
# These files take longest. When they start first, the test processes end together.
LONGEST = ("test_accuracy.py", "test_docs.py", "test_zoo.py", "test_wheel.py", "test_gpu_path.py")
QUICK = set(
    [
        "align",
        "align_tables",
        "architecture",
        "columns",
        "consensus",
        "data",
        "evidence",
        "graph_files",
        "link_files",
        "match",
        "jobs",
        "merging_rules",
        "one_flow",
        "ontology",
        "probabilities",
        "ranking",
        "record_tables",
        "reruns",
        "review_sheet",
        "roles",
        "store",
        "streaming",
        "typed_values",
        "whole_cells",
        "words",
    ]
)
SHARES = 20


def pytest_addoption(parser):
    parser.addoption("--share", default="", help="any text; it chooses which slow tests get the mark `share`")


@pytest.hookimpl(tryfirst=True)  # The marks must be there before -m selects by them.
def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: item.path.name not in LONGEST)
    key = config.getoption("--share")
    for item in items:
        if item.get_closest_marker("slow"):
            if key and random.Random(key + item.nodeid).randrange(SHARES) == 0:
                item.add_marker("share")
        elif item.path.stem.removeprefix("test_") in QUICK:
            item.add_marker("quick")


@pytest.fixture(autouse=True)
def sealed(monkeypatch, tmp_path):
    """No test sees the user's data or cache, and a download can reach only a closed local port."""
    monkeypatch.delenv("KGZOO_DATA", raising=False)
    monkeypatch.setenv("KGZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KGZOO_MIRROR", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lacking():
    """Skips a test that lacks an input, or fails it where `.ci/run` has provided them all."""
    return pytest.fail if os.environ.get("KGZOO_SKIP_NOTHING") else pytest.skip


@pytest.fixture
def real_data(monkeypatch, lacking):
    if not (REAL_DATA / "zh_en").is_dir():
        lacking(f"no real data in {REAL_DATA}; set KGZOO_DATA to a folder that holds it")
    monkeypatch.setenv("KGZOO_DATA", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture
def postgres(lacking):
    """The address of a new database."""
    if not (address := os.environ.get("KGZOO_POSTGRES")):
        lacking("KGZOO_POSTGRES names no server; .ci/postgres starts one")
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{address.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Cli:
    def __call__(self, *arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments, prints=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code in (1, 2)
        assert bool(result.stdout) == prints
        return result.stderr


@pytest.fixture(scope="session")
def cli():
    return Cli()


@pytest.fixture
def write(tmp_path):
    """Write a folder from a mapping of file names to text or bytes. None leaves a file out."""

    def write(files, name="pair"):
        for file, content in files.items():
            if content is not None:
                path = tmp_path / name / file
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
