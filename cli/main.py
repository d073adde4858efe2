"""The entry point, and the one place where errors become messages."""

import logging
import sys
from typing import Any

import click

from kgzoo import KgzooError

from .align import align
from .analyze import analyze
from .benchmark import benchmark
from .cluster import cluster
from .datasets import datasets
from .evaluate import evaluate
from .explain import explain
from .fit import fit
from .models import models
from .predict import predict
from .review import review
from .score import score


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("kgzoo"), logging.StreamHandler(sys.stderr)
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [handler], False
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except (KgzooError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            logger.handlers, logger.propagate = [], True


@click.group(
    cls=Commands,
    commands=[
        align,
        cluster,
        review,
        explain,
        score,
        fit,
        evaluate,
        predict,
        analyze,
        benchmark,
        models,
        datasets,
    ],
)
@click.version_option(package_name="kgzoo")
def main() -> None:
    """Find which entities of two knowledge graphs are the same thing."""
