"""Write the API reference from the docstrings.

Usage: python docs/api.py
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import kgzoo
import kgzoo.layers
import kgzoo.training

MODULES = (kgzoo, kgzoo.layers, kgzoo.training)
RECEIVED = ("Alignment", "Clustering", "KgzooError", "Run")
"""Users receive these, and do not construct them."""
PAGE = Path(__file__).with_name("api.md")
OPENING = """# API reference

`python docs/api.py` writes this page from the docstrings, and the tests run its examples. They assume
`import kgzoo`, `import numpy as np`, `import tensorflow as tf` and the names of their own module.
"""


def entries() -> Iterator[tuple[str, Any]]:
    """Each public name, followed by its methods that document arguments, or that users receive."""
    for module in MODULES:
        for name in module.__all__:
            thing = getattr(module, name)
            yield f"{module.__name__}.{name}", thing
            for member in members(thing):
                text = (
                    None if member.startswith("_") else getattr(getattr(thing, member, None), "__doc__", None)
                )
                if text and (name in (*RECEIVED, "Project", "ClusterProject") or "Args:" in text):
                    yield f"{module.__name__}.{name}.{member}", getattr(thing, member)


def members(thing: Any) -> list[str]:
    """A class's own, and those of the private classes that it derives from."""
    if not inspect.isclass(thing):
        return []
    bases = [base for base in thing.__bases__ if base.__name__.startswith("_")]
    return list(dict.fromkeys(member for owner in (thing, *bases) for member in vars(owner)))


def arguments(path: str, thing: Any) -> list[inspect.Parameter]:
    if not callable(thing) or path.rpartition(".")[2] in RECEIVED:
        return []
    named = inspect.signature(thing).parameters.values()
    return [p for p in named if p.name != "self" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def signature(path: str, thing: Any) -> str:
    shown = []
    for parameter in arguments(path, thing):
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in shown:
            shown.append("*")
        if parameter.default is parameter.empty:
            shown.append(parameter.name)
        else:
            is_plain = isinstance(parameter.default, str | int | float | tuple | None)
            shown.append(f"{parameter.name}={repr(parameter.default) if is_plain else '…'}")
    return f"`{path.rpartition('.')[2]}({', '.join(shown)})`\n\n" if shown else ""


def markdown(docstring: str) -> str:
    parts = []
    for part in re.split(r"\n\n(?=Args:|Attributes:|Returns:|Example:)", docstring):
        title, _, body = part.partition("\n")
        if title == "Example:":
            parts.append(f"```pycon\n{textwrap.dedent(body)}\n```")
        elif title == "Returns:":
            parts.append(f"Returns: {textwrap.dedent(body)}")
        elif title in ("Args:", "Attributes:"):
            parts.append(re.sub(r"(?m)^(\w+):", r"- `\1`:", textwrap.dedent(body)))
        else:
            parts.append(part)
    return "\n\n".join(parts)


def reference() -> str:
    sections = (
        f"## {path}\n\n{signature(path, thing)}{markdown(inspect.getdoc(thing) or '')}\n"
        for path, thing in entries()
    )
    return "\n".join([OPENING, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
