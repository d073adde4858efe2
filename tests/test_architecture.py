"""The layout that docs/architecture.md describes is the one that the imports follow."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imports(node):
    """What a module imports when it runs, but for its type annotations."""
    if isinstance(node, ast.ImportFrom):
        yield node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_imports_point_from_later_rows_to_earlier_ones():
    places = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    row = {name: number for number, cell in enumerate(places) for name in re.findall(r"`(\w+)", cell)}
    wrong = [
        f"{path.relative_to(ROOT)} imports {module}"
        for path in ROOT.glob("kgzoo/*/*.py")
        for module in imports(ast.parse(path.read_text("utf-8")))
        if module.startswith("kgzoo.") and row[module.split(".")[1]] > row[path.parent.name]
    ]
    assert wrong == []
