"""Run the README's examples with the kgzoo command that stands beside this Python. `make lowest` calls it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
ON_A_GENERATED_PAIR = """
kgzoo cluster customers.csv crm.csv --out people.xlsx --merged people.parquet
kgzoo fit rrea-semi --recipe fast --set epochs=2 --set rounds=2 --out run
kgzoo evaluate run --candidates all
kgzoo evaluate rrea-semi-demo
"""
"""The README shows these commands on data that would have to be downloaded."""

if __name__ == "__main__":
    examples = re.findall(r"(?s)```sh test\n(.*?)```", README)
    assert examples
    with tempfile.TemporaryDirectory() as folder:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "KGZOO_CACHE": str(Path(folder, "cache"))}
        script = "".join([*examples, ON_A_GENERATED_PAIR])
        subprocess.run(["bash", "-euc", script], cwd=folder, env=environment, check=True)
