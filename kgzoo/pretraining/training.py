"""`model.fit` on the examples. Between epochs, the network reads the tasks again with its new weights."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from kgzoo.matching.measures import Measures
from kgzoo.matching.network import Network, Pass, Weighing, outcome_inputs
from kgzoo.matching.rivals import Rivals
from kgzoo.matching.summary import PASSES, Summariser
from kgzoo.pretraining.batches import Batch, inputs_of, joined, sample
from kgzoo.pretraining.examples import INVENTED, Example
from kgzoo.zoo.models.matcher.network import MatcherModel

logger = logging.getLogger(__name__)

Weights = Mapping[str, np.ndarray]
EPOCHS, FURTHER_EPOCHS = 8, 4
TASKS_IN_A_BATCH = 20
BATCHES_AT_ONCE = 10
LEARNING_RATE, FURTHER_LEARNING_RATE = 4e-3, 8e-4
WEIGHT_DECAY = 0.05
READ_AGAIN = 0.25
"""The share of the tasks, before each epoch."""
USUAL_PAIRS = 15_000
"""A task with more is read again less often."""
ERROR_SHARE, ERROR_SPREAD = 0.33, 3.0
"""So many passes read log-odds that are all too high or too low, by about so much."""
WEAKENED_SHARE = 0.15
"""So many tasks are read with weaker features, as they are on data that they were not made for."""
PASS_SHARES = (0.25, 0.25, 0.5)
TIDY_WEIGHT, MISTAKE_WEIGHT = 1.3, 15
REAL_WEIGHT = 2
"""A cut of a real task is drawn this many times as often as an invented one."""


class Samples(keras.callbacks.Callback):
    """The latest sample of each pass over each task.

    A later pass is trained on what the network itself made of the earlier ones, so it learns to mend that.
    """

    def __init__(
        self, examples: Sequence[Example], model: MatcherModel, start: Weights | None, seed: int
    ) -> None:
        super().__init__()
        self.examples, self.trained, self.rng = examples, model, np.random.default_rng(seed)
        sizes = np.array([example.measures.pair_count for example in examples])
        self.weights = sizes**0.25 * [
            1 if example.family == INVENTED else REAL_WEIGHT for example in examples
        ]
        self.read_again = READ_AGAIN * (USUAL_PAIRS / sizes).clip(0.3, 1)
        model(blank_inputs(examples[0].measures))
        if start:
            model.load_arrays(start)
        # What an untrained network reads is soon replaced, so the smaller tasks are enough for that.
        first, self.is_new = (
            np.flatnonzero(sizes <= np.quantile(sizes, 1 if start else 0.7)).tolist(),
            not start,
        )
        network = Network([model.arrays()])
        self.latest = {task: self._read(network, task, PASSES if start else 1) for task in first}

    def on_epoch_begin(self, epoch: int, logs: None = None) -> None:
        if epoch:
            network, is_due = (
                Network([self.trained.arrays()]),
                self.rng.random(len(self.examples)) < self.read_again,
            )
            due = np.flatnonzero(is_due | (epoch == 1 and self.is_new)).tolist()
            self.latest = self.latest | {task: self._read(network, task, PASSES) for task in due}

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        logger.info("Epoch %d: loss %.4f.", epoch + 1, logs["loss"])

    def batches(self) -> Iterator[Batch]:
        while True:
            latest = self.latest
            tasks, count = np.array(list(latest)), BATCHES_AT_ONCE * TASKS_IN_A_BATCH
            drawn = self.rng.choice(tasks, count, p=self.weights[tasks] / self.weights[tasks].sum())
            passes = self.rng.choice(PASSES, count, p=PASS_SHARES)
            chosen = [
                latest[task][number % len(latest[task])] for task, number in zip(drawn, passes, strict=True)
            ]
            yield from (joined(chosen[first::BATCHES_AT_ONCE]) for first in range(BATCHES_AT_ONCE))

    def _read(self, network: Network, task: int, passes: int) -> list[Batch]:
        example = self.examples[task]
        if self.rng.random() < WEAKENED_SHARE and not example.is_tidy:
            factors = self.rng.uniform(0.2, 1.1, (len(example.measures.points), 1)).astype(np.float32)
            example = example._replace(
                measures=example.measures._replace(points=factors * example.measures.points)
            )
        errors = self.rng.normal(0, ERROR_SPREAD, passes) * (self.rng.random(passes) < ERROR_SHARE)
        done = list(network.passes(Summariser(example.measures), errors=errors.tolist()))
        if example.is_tidy:
            # It is drawn more often while the network gets it wrong.
            mistakes = np.abs(done[-1].probabilities - example.is_same).sum() / (example.is_same.sum() + 2)
            self.weights[task] = (
                TIDY_WEIGHT * (1 + MISTAKE_WEIGHT * min(mistakes, 0.2)) * example.measures.pair_count**0.15
            )
        return [sample(example, one, self.rng) for one in done]


def train(
    examples: Sequence[Example], steps: int, start: Weights | None = None, seed: int = 0
) -> MatcherModel:
    """From these weights, in fewer epochs and smaller steps, or from none."""
    epochs, rate = (FURTHER_EPOCHS, FURTHER_LEARNING_RATE) if start else (EPOCHS, LEARNING_RATE)
    keras.utils.set_random_seed(seed)
    model = MatcherModel(name="matcher")
    schedule = keras.optimizers.schedules.CosineDecay(0.0, steps, 0.01, warmup_target=rate, warmup_steps=200)
    model.compile(
        keras.optimizers.AdamW(schedule, WEIGHT_DECAY, global_clipnorm=1.0),
        jit_compile=False,
        steps_per_execution=BATCHES_AT_ONCE,
    )
    samples = Samples(examples, model, start, seed)
    specs = tuple(
        {name: tf.TensorSpec((None, *array.shape[1:]), array.dtype) for name, array in part.items()}
        for part in next(samples.batches())
    )
    batches = tf.data.Dataset.from_generator(lambda: map(tuple, samples.batches()), output_signature=specs)
    model.fit(
        batches,
        epochs=epochs,
        steps_per_epoch=BATCHES_AT_ONCE * max(1, steps // epochs // BATCHES_AT_ONCE),
        callbacks=[samples],
        verbose=0,
        shuffle=False,
    )
    return model


def blank_inputs(measures: Measures) -> dict[str, np.ndarray]:
    """Inputs of the right shapes, before there are any weights."""
    summary, nothing = (
        Summariser(measures).summary(measures.beliefs, 0),
        np.zeros(measures.pair_count, np.float32),
    )
    rivals = Rivals(measures).inputs(nothing, nothing)
    done = Pass(summary, outcome_inputs(measures, summary), rivals, Weighing(*[nothing] * 4), *[nothing] * 3)
    return inputs_of(measures, done, np.arange(1))
