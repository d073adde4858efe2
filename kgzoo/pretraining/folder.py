"""From the tasks to a matcher's folder: its weights, its SavedModel and its card."""

import logging
import tempfile
import textwrap
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.errors import KgzooError, unknown
from kgzoo.files import staged
from kgzoo.matching.network import WEIGHTS, Network
from kgzoo.pretraining.examples import INVENTED, Example, examples_of, recipes
from kgzoo.runtime import load_keras

logger = logging.getLogger(__name__)

STEPS = 18_000


def train_matcher(
    out: Path,
    data: Path | None,
    without: Collection[str],
    cache: Path | None,
    share: float,
    steps: int,
    start_from: Sequence[Path] = (),
) -> None:
    """On that `share` of the invented tasks, and of the families in `data` but for those left out.

    Each network in the folders to `start_from` is trained further, and the result is their mean.
    """
    if out.exists() and any(out.iterdir()):
        raise KgzooError(f"{out} is not empty. Name a new folder, or delete this one.")
    starts: list[Any] = [member.weights for folder in start_from for member in Network.load(folder).members]
    families = sorted({recipe.family for recipe in recipes(data)} - {INVENTED})
    for family in set(without) - set(families):
        raise unknown("family", family, families)
    wanted = [recipe for recipe in recipes(data, share) if recipe.family not in without]
    with tempfile.TemporaryDirectory() as scratch:
        examples = examples_of(wanted, cache or Path(scratch))
    if not examples:
        raise KgzooError(f"A share of {share} leaves no task. Give a larger --share.")
    logger.info("Training on %s tasks.", f"{len(examples):,}")
    load_keras()
    from kgzoo.pretraining.training import train

    members = []
    for start in starts or [None]:
        history = f"{start['history']}, and then " if start else ""
        members.append(
            train(examples, steps, start).arrays()
            | {"history": np.array(history + _history(examples, steps))}
        )
    write(out, members, examples[0])


def write(out: Path, members: Sequence[Mapping[str, np.ndarray]], example: Example) -> None:
    """The `example` gives the shapes of the inputs."""
    from kgzoo.pretraining.training import blank_inputs
    from kgzoo.zoo.models.matcher.network import export

    with staged(out) as draft:
        draft.mkdir()
        for number, arrays in enumerate(members):
            np.savez(draft / WEIGHTS.format(number), allow_pickle=False, **arrays)
        export(members, blank_inputs(example.measures), draft / "saved_model")
        (draft / "README.md").write_text(_card(members), "utf-8")


def _history(examples: Sequence[Example], steps: int) -> str:
    counts = Counter(example.family for example in examples)
    history = f"{steps:,} steps on {counts.pop(INVENTED, 0):,} invented tasks"
    return f"{history} and {counts.total():,} cuts of {', '.join(sorted(counts))}" if counts else history


def _card(members: Sequence[Mapping[str, np.ndarray]]) -> str:
    size = sum(array.size for array in members[0].values() if array.dtype == np.float32)
    paragraphs = [
        "# matcher",
        "It weighs the evidence in `kgzoo align` and `kgzoo cluster`, and holds no word or record of any "
        f"table. It is the mean of the networks below, of {size:,} weights each, from `kgzoo train-matcher`.",
        *(f"- {member['history']}." for member in members),
        "Its scores on those families say nothing of other data. The manual's results come from networks "
        "that were trained without the family. Its page on the matcher describes the SavedModel and "
        "credits the data.",
    ]
    return "\n\n".join(textwrap.fill(paragraph, 120) for paragraph in paragraphs) + "\n"
