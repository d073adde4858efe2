"""The entry point, and the one place where errors become messages."""

import io
import logging
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import click

import kgzoo
from kgzoo.runtime import own_process

COMMANDS = {
    "align": "Link the entities of two sources.",
    "cluster": "Group the same things, in one source or in many.",
    "match": "Look for further records in a store.",
    "serve": "Match records against a store over HTTP.",
    "review": "Check a store's links or clusters in your browser.",
    "explain": "Say why two entities were or were not linked.",
    "score": "Compare links or clusters with a reference.",
    "fit": "Train a model, score it and export it.",
    "evaluate": "Score a run or a pretrained model.",
    "predict": "List an entity's best candidates under a run.",
    "analyze": "Look at where a run goes wrong.",
    "benchmark": "Run many models, and tabulate their scores.",
    "train-matcher": "Train the matcher that align and cluster use.",
    "models": "List the zoo, or a model's settings.",
    "datasets": "List, inspect, download or generate data sets.",
}
"""Each is the function of that name in the module of that name, which is imported only to run it."""


class LazyCommands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in COMMANDS:
            raise KeyError(name)
        name = name.replace("-", "_")
        from .config import with_config

        return with_config(getattr(import_module(f".{name}", __package__), name))

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        own_process()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe cannot hold every letter.
        logger, handler = logging.getLogger("kgzoo"), logging.StreamHandler(sys.stderr)
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [handler], False
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.exceptions.NoArgsIsHelpError):
            raise  # click ends quietly.
        except (kgzoo.KgzooError, click.UsageError, OSError) as error:
            from kgzoo.formats.addresses import without_passwords

            if isinstance(error, click.UsageError):
                raise click.UsageError(without_passwords(error.format_message()), error.ctx) from None
            raise click.ClickException(without_passwords(str(error))) from None
        finally:
            logger.handlers, logger.propagate = [], True


@click.group(cls=Commands, commands=LazyCommands())
@click.version_option(package_name="kgzoo")
def main() -> None:
    """Find which entities of two knowledge graphs are the same thing."""
