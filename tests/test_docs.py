"""The manual's examples run, its links lead somewhere, and its tables are those of the raw results."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from kgzoo.models import MODELS

ROOT = Path(__file__).parents[1]
PAGES = {
    str(p.relative_to(ROOT)): p.read_text("utf-8") for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
EXAMPLE = re.compile(r"```(sh|python) test\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", sorted(page for page, text in PAGES.items() if EXAMPLE.search(text)))
def test_examples_run(page, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    variables = {}
    for language, code in EXAMPLE.findall(PAGES[page]):
        if language == "python":
            exec(code, variables)
        else:
            process = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert process.returncode == 0, process.stderr


def test_links_lead_to_files():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```", "", text)):
            assert ((ROOT / page).parent / target).exists(), f"{page} links to {target}"


def test_every_model_is_listed():
    assert [name for name in MODELS if f"`{name}`" not in PAGES["docs/models.md"]] == []


def test_tables_match_the_raw_results(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from tables import filled

    assert [page for page, text in PAGES.items() if filled(text) != text] == []
