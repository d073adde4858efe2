"""The Keras model that every trained zoo model is an instance of."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.engine.job import Job
from kgzoo.engine.memory import ON_THE_CPU
from kgzoo.errors import KgzooError
from kgzoo.evaluation.ranks import checked_test_links, measure, rank
from kgzoo.files import PathLike, reading, staged
from kgzoo.graph.pair import scored_on
from kgzoo.layers.backend import fused_kernels, has_gpu
from kgzoo.layers.dual_aspect_embedding import DualAspectEmbedding
from kgzoo.layers.encoder import Encoder, gather_rows
from kgzoo.search.embeddings import Embeddings, Metric
from kgzoo.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.training.callbacks import Checkpoint, Progress, StopOnNaN, diverged
from kgzoo.training.job_config import job_from_config, job_to_config
from kgzoo.training.links import LinkTable
from kgzoo.training.name_channel import NameChannel

logger = logging.getLogger(__name__)

SCORES = ("hits@1", "hits@10", "mrr")


@keras.saving.register_keras_serializable("kgzoo")
class Aligner(keras.Model):
    """The Keras model of every trained spec. Entity numbers [...] in, vectors [..., D] out.

    An epoch is one step on the whole graph. All its randomness comes from `seed` and the step's
    number, so a resumed run ends exactly as an unbroken one.

    Args:
        encoder: an `Encoder`, which gives every entity a vector.
        objective: maps the encoder's blocks, [B, 2] links and a stateless seed to the loss. If it scores
            pairs too, its method `with_pairs` adds them to the model's `Embeddings`.
        links: the [n, 2] links to train on.
        epochs: the recipe's length.
        seed: for the draws of links, negatives and dropout.
        batch_size: how many links a step draws. The default is as many as there are at first.
        metric: `cosine`, `l1` or `l2`, the distance of the `nearest` decoder.
        names: a `NameChannel`, which joins the trained vectors in the output. The loss does not see it.
        schedule: the recipe's own callbacks, such as `SelfTraining`.

    Example:
        >>> pair = kgzoo.load_dataset()
        >>> encoder = kgzoo.layers.DualAspectEmbedding(kgzoo.layers.relational_adjacency(pair), width=8)
        >>> model = Aligner(encoder, MarginLoss(UniformNegatives(600), margin=3), pair.train, epochs=2)
        >>> model.compile("rmsprop")
        >>> len(model.fit(verbose=0).history["loss"])
        2
    """

    def __init__(
        self,
        encoder: Encoder,
        objective: keras.layers.Layer,
        links: LinkTable | np.ndarray,
        *,
        epochs: int,
        seed: int = 0,
        batch_size: int | None = None,
        metric: Metric = "cosine",
        names: NameChannel | None = None,
        schedule: Sequence[keras.callbacks.Callback] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(encoder, Encoder):
            raise KgzooError("An Aligner's encoder must be a kgzoo.training.Encoder, with a method `blocks`.")
        self.encoder, self.objective = encoder, objective
        if not isinstance(links, LinkTable):
            # Self-training may link every entity of the smaller graph.
            links = LinkTable(self._checked_links(links), len(links) + self.entity_count // 2)
        self.links, self.batch_size = links, batch_size or len(links.numpy())
        self.epochs, self.seed, self.metric = epochs, seed, metric
        self.names, self.schedule = names, tuple(schedule)
        self.job: Job | None = None
        encoder.make_weights()
        self.built = True

    def call(self, entities: tf.Tensor, training: bool = False) -> tf.Tensor:
        return gather_rows(self.blocks(training), tf.cast(entities, tf.int64))

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        """All entities' final vectors as [N, d] blocks of columns."""
        blocks = self.encoder.blocks(training)
        return self.names.join(blocks) if self.names else blocks

    def embeddings(self) -> Embeddings:
        """All entities' vectors under the current weights."""
        if self.jit_compile:
            vectors = self.predict_on_batch(np.arange(self.entity_count))
        else:
            with fused_kernels(not has_gpu()):
                vectors = tf.concat(self.blocks(), 1).numpy()
        if not np.isfinite(vectors).all():
            raise diverged("The embeddings are")
        name_width, name_trust = (self.names.vectors.shape[1], self.names.trust) if self.names else (0, 1.0)
        has_relations = isinstance(self.encoder, DualAspectEmbedding)
        relations = self.encoder.relation_table.numpy() if has_relations else None
        found = Embeddings(vectors, self.metric, name_width, relations=relations, name_trust=name_trust)
        return self.objective.with_pairs(found) if hasattr(self.objective, "with_pairs") else found

    def use_xla(self, enabled: bool) -> None:
        """Set `jit_compile`. Where Keras would warn and go on without XLA, this refuses."""
        self.jit_compile = enabled
        if enabled and (self.run_eagerly or not self.jit_compile):
            raise KgzooError(
                "XLA cannot compile this model: it runs eagerly, a layer has supports_jit=False, or "
                "TensorFlow's op determinism is on. Leave --xla out."
            )
        self.train_function = self.test_function = self.predict_function = None

    @property
    def device(self) -> str:
        return "GPU" if has_gpu() else "CPU"

    @property
    def entity_count(self) -> int:
        return int(self.encoder.sizes[0])

    def step_loss(self, links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        blocks = self.encoder.training_blocks(tf.random.fold_in(seed, 1))
        return sum(self.encoder.losses, self.objective(blocks, links, seed))

    def train_step(self, data: tf.Tensor) -> dict[str, tf.Tensor]:
        step = tf.stack([tf.constant(self.seed, tf.int64), tf.cast(self.optimizer.iterations, tf.int64)])
        for_batch, for_loss = tf.unstack(tf.random.split(step, 2))
        links = (
            self.links.sample(self.batch_size, for_batch) if data.shape.rank == 0 else tf.cast(data, tf.int64)
        )
        with tf.GradientTape() as tape:
            loss = self.step_loss(links, for_loss)
        weights = self.trainable_weights
        gradients = tape.gradient(loss, [weight.value for weight in weights], unconnected_gradients="zero")
        self.optimizer.apply([tf.convert_to_tensor(gradient) for gradient in gradients], weights)
        for metric in self.metrics:
            metric.update_state(loss)
        return self.get_metrics_result()

    def fit(
        self, x: np.ndarray | None = None, *, validation_data: np.ndarray | None = None, **kwargs: Any
    ) -> keras.callbacks.History:
        """`keras.Model.fit` with the recipe's data, epochs and callbacks filled in.

        Args:
            x: other [n, 2] links to train on, for models that do not train on their own matches.
            validation_data: [n, 2] links that give `val_loss`, `val_hits@1`, `val_hits@10` and `val_mrr`.
        """
        if x is None:
            data, defaults = (
                tf.data.Dataset.from_tensors(0).repeat(),
                {"steps_per_epoch": 1, "shuffle": False},
            )
        else:
            data, defaults = self._checked_links(x), {"batch_size": len(x)}
        if validation_data is not None:
            kwargs["validation_data"] = self._checked_links(validation_data, "validation_data")
            if x is None and np.isin(kwargs["validation_data"], self.links.numpy()).all():
                logger.warning("Warning: the model trains on all validation entities. Hold some seeds out.")
        kwargs["callbacks"] = [*self.schedule, *(kwargs.get("callbacks") or ())]
        for callback in kwargs["callbacks"]:
            # Keras knows the direction of its own metrics alone.
            if getattr(callback, "mode", None) == "auto" and callback.monitor.removeprefix("val_") in SCORES:
                callback.mode = "max"
        with _sums_in_written_order():
            return super().fit(data, **{"epochs": self.epochs, **defaults, **kwargs})

    def learn(
        self,
        checkpoint: Path | None = None,
        checkpoint_seconds: float = 10,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        tensorboard: PathLike | None = None,
        progress: bool = True,
    ) -> None:
        """A run's training: `fit` with progress and checkpoints, from the last one if there is one."""
        done = 0
        if checkpoint and checkpoint.exists():
            done = self.restore(checkpoint)
            logger.info("Resuming after epoch %d of %d.", done, self.epochs)
        watchers = [StopOnNaN(), *callbacks]
        if checkpoint:
            watchers.append(Checkpoint(checkpoint, checkpoint_seconds))
        if tensorboard:
            watchers.append(keras.callbacks.TensorBoard(os.fspath(tensorboard), write_graph=False))
        if done < self.epochs:
            with closing(Progress(done)) as bar, self._refusing_what_does_not_fit():
                self.fit(initial_epoch=done, callbacks=[*watchers, bar] if progress else watchers, verbose=0)
        elif checkpoint and not checkpoint.exists():
            self.save_checkpoint(checkpoint, done)

    @contextmanager
    def _refusing_what_does_not_fit(self) -> Iterator[None]:
        """Every step needs the same memory, so this shows in the first."""
        try:
            yield
        except tf.errors.ResourceExhaustedError:
            last_resort = ON_THE_CPU if has_gpu() else "use a larger machine"
            raise KgzooError(
                f"A training step does not fit the {self.device}'s memory. To make it fit, raise --parts or "
                f"lower --set width=… or {last_resort}."
            ) from None

    def save_checkpoint(self, path: Path, epochs_done: int) -> None:
        with staged(path) as draft:
            np.savez(draft, *(variable.numpy() for variable in self._state()), epochs_done=epochs_done)

    def restore(self, path: Path) -> int:
        """Load a checkpoint, and return the number of epochs done."""
        with reading(path), np.load(path) as saved:
            for number, variable in enumerate(self._state()):
                variable.assign(saved[f"arr_{number}"])
            return int(saved["epochs_done"])

    def _state(self) -> list[keras.Variable]:
        if not self.optimizer.built:
            self.optimizer.build(self.trainable_weights)
        scheduled = [
            variable for callback in self.schedule for variable in getattr(callback, "variables", ())
        ]
        return [*self.weights, *self.optimizer.variables, *scheduled]

    def evaluate(self, x: np.ndarray | None = None, *, return_dict: bool = False, **kwargs: Any) -> Any:
        """The loss, Hits@1, Hits@10 and MRR, by the spec's decoder, among as many candidates as in tests.

        Args:
            x: [n, 2] links. The default is the data set's test links.
            return_dict: give a dictionary in place of a list.
        """
        if self.job is None:
            links = self._checked_links(x)
            pools = np.unique(links[:, 0]), np.unique(links[:, 1])
            scores = rank(
                ScoreMatrix(self.embeddings().vectors, pools, ScoreFormula.plain(self.metric, pools)), links
            ).scores()
        else:
            pair = self.job.decoded_pair
            links = checked_test_links(pair) if x is None else self._checked_links(x)
            if (links[:, 0] >= len(pair.left)).any() or (links[:, 1] < len(pair.left)).any():
                raise KgzooError(
                    "A link is a left entity's number, then a right one's. `pair.number` makes links."
                )
            scores = measure(
                self.embeddings(), scored_on(links, pair), self.job.spec.decoder, self.job.task.candidates
            )
        loss = self.step_loss(tf.constant(links[: self.batch_size]), tf.constant([self.seed, 0], tf.int64))
        logs = {"loss": float(loss)} | {name: scores[name] for name in SCORES}
        return logs if return_dict else list(logs.values())

    def export(self, filepath: PathLike, format: str = "tf_saved_model", **kwargs: Any) -> None:
        """`keras.Model.export`, with [n] entity numbers as the input."""
        kwargs.setdefault("input_signature", [keras.InputSpec("int64", (None,), name="entities")])
        with fused_kernels(False):
            super().export(os.fspath(filepath), format, **kwargs)

    def get_config(self) -> dict[str, Any]:
        if self.job is None:
            raise KgzooError(
                "A model is saved as the way to build it. Build this one in a kgzoo.ModelSpec, get it from "
                "kgzoo.build, or use save_weights."
            )
        return {"job": job_to_config(self.job)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return job_from_config(config["job"]).model

    def get_compile_config(self) -> dict[str, Any]:
        # An optimizer for each kind of weight cannot be serialised, and the spec makes it again anyway.
        is_the_specs = isinstance(self.optimizer, keras.optimizers.MultiOptimizer)
        return {"optimizer": None} if is_the_specs else super().get_compile_config()

    def compile_from_config(self, config: dict[str, Any]) -> None:
        if config["optimizer"] is None:
            self.optimizer.build(self.trainable_weights)
        else:
            # Whether XLA can run the step depends on the machine that loads it.
            super().compile_from_config(config | {"jit_compile": "auto"})

    def _checked_links(self, links: Any, name: str = "x") -> np.ndarray:
        links = np.asarray(links)
        is_links = links.ndim == 2 and links.shape[1] == 2 and len(links) and links.dtype.kind in "iu"
        if not (is_links and links.min() >= 0 and links.max() < self.entity_count):
            raise KgzooError(f"{name} must hold [n, 2] entity numbers below {self.entity_count}.")
        return links.astype(np.int64)


@contextmanager
def _sums_in_written_order() -> Iterator[None]:
    """Grappler orders a sum's terms by name, and Keras' names depend on what was built before."""
    before = tf.config.optimizer.get_experimental_options().get("arithmetic_optimization")
    tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"arithmetic_optimization": before})
