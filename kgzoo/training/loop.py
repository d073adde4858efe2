"""One run's training: `model.fit` with progress, checkpoints and resumption."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import keras

from kgzoo.files import reading
from kgzoo.training.aligner import Aligner
from kgzoo.training.callbacks import Checkpoint, Progress, StopOnNaN, restore

logger = logging.getLogger(__name__)


def train(
    aligner: Aligner,
    checkpoint: Path | None = None,
    checkpoint_seconds: float = 10,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    tensorboard: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> None:
    """Train by the recipe, from the checkpoint if there is one."""
    done = 0
    if checkpoint and checkpoint.exists():
        with reading(checkpoint):
            done = restore(aligner, checkpoint)
        logger.info("Resuming after epoch %d of %d.", done, aligner.epochs)
    watchers = [StopOnNaN(), *callbacks]
    if checkpoint:
        watchers.append(Checkpoint(checkpoint, checkpoint_seconds))
    if tensorboard:
        watchers.append(keras.callbacks.TensorBoard(os.fspath(tensorboard), write_graph=False))
    if done < aligner.epochs:
        with closing(Progress(done)) as bar:
            aligner.fit(initial_epoch=done, callbacks=[*watchers, bar] if progress else watchers, verbose=0)
