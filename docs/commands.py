"""Write the reference of the commands from their help.

Usage: python docs/commands.py
"""

from collections.abc import Iterator
from pathlib import Path

import click

from kgzoo_cli.main import main

PAGE = Path(__file__).with_name("commands.md")
OPENING = """# Commands

`python docs/commands.py` writes this page from what `--help` prints. Progress goes to standard error.
A mistake that you can mend gives one message, and exit status 1 or 2.
"""


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, max_content_width=100)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for word, inner in command.commands.items():
            yield from sections(inner, word, context)


def reference() -> str:
    return "\n".join([OPENING, *sections(main, "kgzoo")])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
