"""The manual's examples run, its links lead somewhere, and its tables are those of the raw results."""

import inspect
import re
import sys
from pathlib import Path

import api
import commands
import pytest
from examples import EXAMPLE, run_docstring, run_page
from pace import slow_but
from tables import filled

from kgzoo.matching.comparisons.registry import signal_features
from kgzoo.zoo.registry import MODELS

ROOT = Path(__file__).parents[1]
PAGES = {
    str(p.relative_to(ROOT)): p.read_text("utf-8") for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}


TRAINING_LONG = [
    f"docs/{page}.md"
    for page in (
        "gpu",
        "own-model",
        "protocols",
        "reproducing",
        "models/datti",
        "models/lightea",
        "models/seu",
    )
]
WITH_EXAMPLES = [page for page in sorted(PAGES) if EXAMPLE.search(PAGES[page])]


@pytest.mark.parametrize("page", slow_but(WITH_EXAMPLES, *set(PAGES) - set(TRAINING_LONG)))
def test_examples_run(page, monkeypatch, tmp_path_factory, request):
    if "$SHOP" in PAGES[page]:
        monkeypatch.setenv("SHOP", request.getfixturevalue("postgres"))
    run_page(PAGES[page], monkeypatch, tmp_path_factory)


def test_links_lead_to_files():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```", "", text)):
            assert ((ROOT / page).parent / target).exists(), f"{page} links to {target}"


def test_every_model_is_listed():
    assert [name for name in MODELS if f"`{name}`" not in PAGES["docs/models.md"]] == []


def test_tables_match_the_raw_results():
    assert [page for page, text in PAGES.items() if filled(text) != text] == []


def test_the_reference_is_that_of_the_docstrings():
    assert PAGES["docs/api.md"] == api.reference(), "run python docs/api.py"


def test_the_commands_page_is_that_of_their_help():
    assert PAGES["docs/commands.md"] == commands.reference(), "run python docs/commands.py"


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize("path", dict(api.entries()))
def test_a_public_name_documents_its_arguments_and_its_result_and_its_example_runs(
    path, shared_cache, monkeypatch
):
    monkeypatch.setenv("KGZOO_CACHE", shared_cache)
    thing = dict(api.entries())[path]
    text = inspect.getdoc(thing)
    assert [p.name for p in api.arguments(path, thing) if f"\n    {p.name}: " not in text] == []
    if inspect.isfunction(thing) and inspect.signature(thing).return_annotation is not None:
        assert "\nReturns:\n" in text
    if module := sys.modules.get(path.rpartition(".")[0]):
        run_docstring(text, path, module)


def test_every_feature_is_listed_with_its_weight():
    for feature in signal_features():
        assert f"| {feature.name} | {feature.weight:g} |" in PAGES["docs/consensus.md"].replace("−", "-")
