"""Running the examples of a page of the manual."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import kgzoo

EXAMPLE = re.compile(r"```(sh|python) test\n(.*?)```", re.DOTALL)
FILE = re.compile(r"```\w+ file=(\S+)\n(.*?)```", re.DOTALL)


def run_page(text, monkeypatch, tmp_path_factory):
    # One cache for all pages spares most of them TensorFlow's start, as it does a reader.
    monkeypatch.setenv("KGZOO_CACHE", str(tmp_path_factory.getbasetemp() / "readers-cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.syspath_prepend(Path.cwd())
    for name, content in FILE.findall(text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content, "utf-8")
    importlib.invalidate_caches()
    variables = {}
    for language, code in EXAMPLE.findall(text):
        if language == "python":
            exec(code, variables)
        else:
            process = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert process.returncode == 0, process.stderr


def run_docstring(text, path, module):
    """The `>>>` lines of an entry of the reference, with the names that its opening promises."""
    names = {"kgzoo": kgzoo, "np": np, "tf": tf, **{name: getattr(module, name) for name in module.__all__}}
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, names, path, None, 0))
    assert outcome.attempted and not outcome.failed
