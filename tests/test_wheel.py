"""The built wheel, installed read-only outside the checkout. Only its dependencies are borrowed."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_the_wheel_fits_evaluates_aligns_and_loads(tmp_path, write):
    source = Path("source")
    for folder in ("kgzoo", "cli", "saved_models"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", source)
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    (wheel,), (site,) = Path("dist").iterdir(), tmp_path.glob("env/lib/*/site-packages")
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", wheel)
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    packed = {path.relative_to(site) for path in site.glob("kgzoo/**/*") if path.is_file()}
    wanted = {p.relative_to(ROOT) for p in ROOT.glob("kgzoo/**/*.*") if "__pycache__" not in p.parts}
    assert wanted <= packed
    shutil.rmtree(source)

    def kgzoo(*arguments):
        return json.loads(run("env/bin/kgzoo", *arguments, "--json"))

    graphs = write({"a.tsv": "x\tname\tAda Lovelace\n", "b.tsv": "y\tname\tLovelace, Ada\n"})
    run("chmod", "-R", "a-w", site)
    try:
        fitted = kgzoo("fit", "rrea-basic", "--set", "epochs=3", "--out", "run")
        assert kgzoo("evaluate", "run") == fitted
        assert kgzoo("evaluate", "rrea-semi-demo")["hits@1"] > 0.8
        kgzoo("align", *graphs.iterdir(), "--values", "name", "--out", "links.tsv", "--report", "report.html")
        assert {"x", "y"} <= set(Path("links.tsv").read_text().split())
    finally:
        run("chmod", "-R", "u+w", site)
