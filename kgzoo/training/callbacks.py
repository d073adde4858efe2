"""Callbacks that every run gets: progress, checkpoints and a guard against divergence."""

import math
import time
from pathlib import Path

import keras
from tqdm import tqdm

from kgzoo.errors import KgzooError
from kgzoo.progress import bar_options


class StopOnNaN(keras.callbacks.Callback):
    """Raises, where `keras.callbacks.TerminateOnNaN` would let a broken model be exported."""

    def on_epoch_end(self, epoch: int, logs: dict) -> None:
        if not math.isfinite(logs["loss"]):
            raise diverged(f"At epoch {epoch + 1} the loss is")


class Progress(keras.callbacks.Callback):
    """One bar for the whole run, with the time left, on standard error."""

    def __init__(self, initial_epoch: int) -> None:
        super().__init__()
        self.initial_epoch = initial_epoch

    def on_train_begin(self, logs: dict | None = None) -> None:
        self.bar = tqdm(
            desc="Training",
            total=self.params["epochs"],
            initial=self.initial_epoch,
            unit="epoch",
            smoothing=0.02,
            **bar_options(),
        )

    def on_epoch_end(self, epoch: int, logs: dict) -> None:
        self.bar.set_postfix(loss=logs["loss"], refresh=False)
        self.bar.update()

    def close(self) -> None:
        if hasattr(self, "bar"):
            self.bar.close()


class Checkpoint(keras.callbacks.Callback):
    """Saves weights, links and optimiser state every so many seconds, and when training ends."""

    def __init__(self, path: Path, every_seconds: float) -> None:
        super().__init__()
        self.path, self.every_seconds, self.saved_at = path, every_seconds, time.monotonic()

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        if self.model.stop_training:
            self.save(self.params["epochs"])
        elif epoch + 1 == self.params["epochs"] or time.monotonic() - self.saved_at >= self.every_seconds:
            self.save(epoch + 1)

    def save(self, epochs_done: int) -> None:
        self.model.save_checkpoint(self.path, epochs_done)
        self.saved_at = time.monotonic()


def diverged(subject: str) -> KgzooError:
    return KgzooError(f"{subject} NaN or infinite, so training stopped. Try a lower --set learning_rate=…")
