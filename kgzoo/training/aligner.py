"""The Keras model that every trained zoo model is an instance of."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.compute.search.embeddings import Embeddings, Metric
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike
from kgzoo.graph.pair import scored_on
from kgzoo.layers import draws
from kgzoo.layers.backend import fused_kernels, has_gpu
from kgzoo.layers.dual_aspect_embedding import DualAspectEmbedding
from kgzoo.layers.encoder import Encoder, gather_rows
from kgzoo.layers.precision import dtype_policy, widened
from kgzoo.layers.xla import unfolded
from kgzoo.matching.ranks import checked_test_links, measure, rank
from kgzoo.runtime import ON_THE_CPU
from kgzoo.training import arguments, checkpoints
from kgzoo.training.callbacks import Checkpoint, Progress, StopOnNaN, diverged
from kgzoo.training.links import LinkTable
from kgzoo.training.losses import (
    SeedWeights,
    weight_argument,
)
from kgzoo.training.name_channel import NameChannel

logger = logging.getLogger(__name__)

SCORES = ("hits@1", "hits@10", "mrr")
LEAST_EVALUATED = 1024
"""Each batch of `evaluate` encodes the whole graph, so by default it has at least this many links."""


@keras.saving.register_keras_serializable("kgzoo")
class Aligner(keras.Model):
    """The Keras model of every trained spec. Entity numbers [...] in, vectors [..., D] out.

    An epoch is one step on the whole graph. Its draws come from `seed` and the step's number, and a
    checkpoint holds the layers' seed generators, so a resumed run ends exactly as an unbroken one.

    Args:
        encoder: an `Encoder`, which gives every entity a vector.
        objective: maps the encoder's blocks, [B, 2] links and a stateless seed to the loss, in 32 bits.
            To weigh links, its `call` also takes a [B] `sample_weight`. If it scores pairs too, its method
            `with_pairs` adds them to the model's `Embeddings`.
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
        if not isinstance(encoder, Encoder):
            raise KgzooError("An Aligner's encoder must be a kgzoo.training.Encoder, with a method `blocks`.")
        super().__init__(**{"dtype": encoder.dtype_policy, **kwargs})
        if self.variable_dtype != "float32":
            raise KgzooError(
                f"An Aligner keeps its weights in float32, so it cannot use the dtype policy "
                f"{self.dtype_policy.name}. Choose float32, mixed_float16 or mixed_bfloat16."
            )
        self.encoder, self.objective = encoder, objective
        if not isinstance(links, LinkTable):
            # Self-training may link every entity of the smaller graph.
            links = LinkTable(arguments.checked_links(self, links), len(links) + self.entity_count // 2)
        self.links, self.batch_size = links, batch_size or len(links.numpy())
        self.epochs, self.seed, self.metric = epochs, seed, metric
        self.names, self.schedule = names, tuple(schedule)
        self.job: Any = None  # The zoo sets it to the `Job` that built the model.
        self._first_links = links.numpy()
        self._given_links: np.ndarray | None = None
        self.built = True
        self._prepare_layers()

    def _prepare_layers(self) -> None:
        """Put the objective in 32 bits, and make all weights now, so that a checkpoint can be restored."""
        of_encoder = self.encoder._flatten_layers()
        others = [layer for layer in self._flatten_layers(include_self=False) if layer not in of_encoder]
        for layer in others:
            layer.dtype_policy = "float32"
        default_builds = (keras.layers.Layer.build, Encoder.build)
        if any(not layer.built and type(layer).build not in default_builds for layer in of_encoder + others):
            with self.kernels():
                self(self.links.numpy()[: self.batch_size], training=False, seed=self._evaluation_seed())

    def call(
        self,
        entities: tf.Tensor | None,
        training: bool = False,
        seed: tf.Tensor | None = None,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The float32 vectors of the entities, or of all for None.

        With a stateless `seed`, the entities are [B, 2] links, and the objective joins the model's `losses`.
        """
        if entities is None:
            return widened(tf.concat(self.blocks(training), 1))
        entities = tf.cast(entities, tf.int64)
        if seed is None:
            return widened(gather_rows(self.blocks(training), entities))
        blocks, for_loss = self.loss_blocks(entities, seed, training)
        blocks = [widened(block) for block in blocks]
        if regularizer := self.encoder.activity_regularizer:  # Keras applies it in the encoder's call only.
            self.add_loss(regularizer(tf.concat(blocks, 1)) / self.entity_count)
        options: dict[str, Any] = weight_argument(self.objective, sample_weight)
        if isinstance(self.objective, keras.layers.Layer):
            options["training"] = training
        self.add_loss(self.objective(blocks, entities, for_loss, **options))
        return gather_rows(blocks, entities)

    def loss_blocks(
        self, links: tf.Tensor, seed: tf.Tensor, training: bool
    ) -> tuple[list[tf.Tensor], tf.Tensor]:
        """The blocks and the seed that the objective gets for a step's links."""
        if training:
            return self.encoder.training_blocks(draws.fold_in(seed, 1)), seed
        return self.encoder.validation_blocks(), seed

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        """All entities' final vectors as [N, d] blocks of columns."""
        blocks = self.encoder.blocks(training)
        return self.names.join(blocks) if self.names else blocks

    def embeddings(self) -> Embeddings:
        """All entities' vectors under the current weights."""
        if self.jit_compile:
            vectors = self.predict_on_batch(np.arange(self.entity_count))
        else:
            with self.kernels():
                vectors = self(None, training=False).numpy()
        if not np.isfinite(vectors).all():
            raise diverged("The embeddings are")
        name_width, name_trust = (self.names.vectors.shape[1], self.names.trust) if self.names else (0, 1.0)
        has_relations = isinstance(self.encoder, DualAspectEmbedding)
        relations = self.encoder.relation_table.numpy() if has_relations else None
        found = Embeddings(vectors, self.metric, name_width, relations=relations, name_trust=name_trust)
        if not hasattr(self.objective, "with_pairs"):
            return found
        with self.kernels():
            return self.objective.with_pairs(found)

    def kernels(self) -> AbstractContextManager[None]:
        """Within it, work between the steps uses the CPU's fused kernels just if the steps do."""
        return fused_kernels(not (has_gpu() or self.jit_compile))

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

    @property
    def seeds(self) -> np.ndarray:
        """The known [n, 2] links, without those that the model finds itself."""
        return self.job.task.pair.train if self.job else self._first_links

    @property
    def trained_links(self) -> np.ndarray:
        """The [n, 2] links that the steps draw from: those given to a running `fit`, or the model's own."""
        return self.links.numpy() if self._given_links is None else self._given_links

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        """`keras.Model.compile`. A metric gets the links' right vectors as y_true, and the left as y_pred."""
        arguments.refuse_unusable(loss=loss, loss_weights=loss_weights)
        arguments.check_metrics(metrics)
        arguments.check_metrics(weighted_metrics)
        if self.distribute_strategy.num_replicas_in_sync > 1:
            raise KgzooError(
                "Every step encodes the whole graph, so a tf.distribute strategy cannot share it out. "
                "Build the model outside the strategy's scope, and train large graphs in parts."
            )
        super().compile(optimizer, None, None, metrics, weighted_metrics, *args, **kwargs)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        # This count goes on while gradients accumulate, where `iterations` would repeat the draws.
        steps_done = self._inner_optimizer.variables[0]
        step = tf.stack([tf.constant(self.seed, tf.int64), tf.cast(steps_done, tf.int64)])
        for_batch, for_loss = draws.split(step)
        links, sample_weight = self._batch(data, for_batch)
        with tf.GradientTape() as tape:
            loss, logs = self._loss_and_logs(links, sample_weight, for_loss, training=True)
            # The slopes of a loss that is linear in its triples would be a constant with a cell for each.
            scaled = self.optimizer.scale_loss(loss) * unfolded(tf.constant(1.0))
        weights = self.trainable_weights
        gradients = tape.gradient(scaled, [weight.value for weight in weights], unconnected_gradients="zero")
        self.optimizer.apply([tf.convert_to_tensor(gradient) for gradient in gradients], weights)
        return logs

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        links, _, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
        return self._loss_and_logs(links, sample_weight, self._evaluation_seed(), training=False)[1]

    def _batch(self, data: Any, seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor | None]:
        """A step's links and their weights. Unless the data holds links, they are drawn from the model's."""
        if isinstance(data, SeedWeights):
            links = self.links.sample(self.batch_size, seed)
            return links, data.look_up(links)
        links, _, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
        return (links if len(links.shape) else self.links.sample(self.batch_size, seed)), sample_weight

    def _loss_and_logs(
        self, links: tf.Tensor, sample_weight: tf.Tensor | None, seed: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        ends = self(links, training=training, seed=seed, sample_weight=sample_weight)
        left, right = tf.unstack(ends, 2, axis=1)
        loss = self.compute_loss(links, right, left, sample_weight, training)
        self.metrics[0].update_state(loss, tf.shape(links)[0])  # Keras puts the mean loss first.
        return loss, self.compute_metrics(links, right, left, sample_weight)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        """The objective, plus every layer's added losses and regularisers, in 32 bits."""
        return tf.add_n([tf.reduce_sum(tf.cast(loss, tf.float32)) for loss in self.losses])

    def _evaluation_seed(self) -> tf.Tensor:
        return tf.constant([self.seed, 0], tf.int64)

    @property
    def _inner_optimizer(self) -> keras.optimizers.Optimizer:
        """Without the wrapper that scales the loss."""
        return getattr(self.optimizer, "inner_optimizer", self.optimizer)

    def fit(
        self,
        x: np.ndarray | None = None,
        y: None = None,
        *,
        sample_weight: np.ndarray | None = None,
        validation_data: Any = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """`keras.Model.fit` with the recipe's data, epochs and callbacks filled in.

        Args:
            x: other [n, 2] links to train on, for models that do not train on their own matches.
            y: refused, since links have no targets.
            sample_weight: the confidence in each link of `x` or, without it, in each seed of `pair.train`.
            validation_data: [n, 2] links that give `val_loss`, `val_hits@1`, `val_hits@10` and `val_mrr`.

        Returns:
            Keras' `History`.
        """
        arguments.refuse_unusable(y=y, **kwargs)
        options = {"epochs": self.epochs, **kwargs}
        if x is None:
            options = {"steps_per_epoch": 1, "shuffle": False, **options}
            arguments.check_recipe_data(options, self.steps_per_execution)
            options["x"] = self._recipe_data(sample_weight)
        else:
            x, sample_weight = arguments.checked_training_batch(self, x, sample_weight)
            arguments.refuse_self_training(self, range(options.get("initial_epoch", 0), options["epochs"]))
            # Keras drops the sample weights of data without targets, so the links stand in for those.
            options = {"x": x, "y": x, "sample_weight": sample_weight, "batch_size": len(x), **options}
        if validation_data is not None:
            options["validation_data"] = arguments.checked_validation(self, validation_data, x)
        options["callbacks"] = [*self.schedule, *(options.get("callbacks") or ())]
        for callback in options["callbacks"]:
            # Keras knows the direction of its own metrics alone.
            if getattr(callback, "mode", None) == "auto" and callback.monitor.removeprefix("val_") in SCORES:
                callback.mode = "max"
        self._given_links = x
        try:
            with _sums_in_written_order():
                return super().fit(**options)
        finally:
            self._given_links = None

    def train_on_batch(self, x: Any, y: None = None, sample_weight: Any = None, **kwargs: Any) -> Any:
        arguments.refuse_unusable(y=y, **kwargs)
        links, sample_weight = arguments.checked_training_batch(self, x, sample_weight)
        return super().train_on_batch(links, None, sample_weight, **kwargs)

    def test_on_batch(self, x: Any, y: None = None, sample_weight: Any = None, **kwargs: Any) -> Any:
        arguments.refuse_unusable(y=y)
        links = arguments.checked_links(self, x)
        with self.kernels():
            return super().test_on_batch(
                links, None, arguments.checked_weights(self, sample_weight, links), **kwargs
            )

    def _recipe_data(self, sample_weight: np.ndarray | None) -> tf.data.Dataset:
        """A step draws its own links, so the data holds nothing but the seeds' weights, if any."""
        weights = arguments.checked_weights(self, sample_weight, self.seeds)
        return tf.data.Dataset.from_tensors(
            0 if weights is None else SeedWeights.of(self.seeds, weights)
        ).repeat()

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
        checkpoints.save(self, path, epochs_done)

    def restore(self, path: Path) -> int:
        """Load a checkpoint, and return the number of epochs done."""
        return checkpoints.restore(self, path)

    def evaluate(
        self,
        x: np.ndarray | None = None,
        y: None = None,
        *,
        sample_weight: np.ndarray | None = None,
        return_dict: bool = False,
        **kwargs: Any,
    ) -> Any:
        """The loss, Hits@1, Hits@10 and MRR, by the spec's decoder, among as many candidates as in tests.

        Any other metrics of the model follow those four.

        Args:
            x: [n, 2] links. The default is the data set's test links.
            y: refused, since links have no targets.
            sample_weight: each link's weight in the loss and in the `weighted_metrics`.
            return_dict: give a dictionary in place of a list.

        Returns:
            A list in that order, or a dictionary by name.
        """
        if not kwargs.pop("_use_cached_eval_dataset", False):  # Keras' `fit` passes that, and its own y.
            arguments.refuse_unusable(y=y)
        links = (
            checked_test_links(self.job.decoded_pair)
            if self.job and x is None
            else arguments.checked_links(self, x)
        )
        scores, weights = self._scores(links), arguments.checked_weights(self, sample_weight, links)
        batch_size = kwargs.pop("batch_size", None) or max(self.batch_size, LEAST_EVALUATED)
        options = {"verbose": 0, **kwargs}
        with self.kernels():
            logs = super().evaluate(
                links, links, batch_size, sample_weight=weights, return_dict=True, **options
            )
        logs = {"loss": logs["loss"]} | {name: scores[name] for name in SCORES} | logs
        return logs if return_dict else list(logs.values())

    def _scores(self, links: np.ndarray) -> dict[str, float]:
        if self.job is None:
            pools = np.unique(links[:, 0]), np.unique(links[:, 1])
            matrix = ScoreMatrix(self.embeddings().vectors, pools, ScoreFormula.plain(self.metric, pools))
            return rank(matrix, links).scores()
        pair = self.job.decoded_pair
        if (links[:, 0] >= len(pair.left)).any() or (links[:, 1] < len(pair.left)).any():
            raise KgzooError(
                "A link is a left entity's number, then a right one's. `pair.number` makes links."
            )
        return measure(
            self.embeddings(), scored_on(links, pair), self.job.spec.decoder, self.job.task.candidates
        )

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
        from kgzoo.zoo.job_config import job_to_config

        return {"job": job_to_config(self.job), "dtype_policy": self.dtype_policy.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        from kgzoo.zoo.job_config import job_from_config

        with dtype_policy(config.get("dtype_policy", "float32")):
            return job_from_config(config["job"]).model

    def get_compile_config(self) -> dict[str, Any]:
        # An optimizer for each kind of weight cannot be serialised, and the spec makes it again anyway.
        is_the_specs = isinstance(self._inner_optimizer, keras.optimizers.MultiOptimizer)
        return {"optimizer": None} if is_the_specs else super().get_compile_config()

    def compile_from_config(self, config: dict[str, Any]) -> None:
        if config["optimizer"] is not None:
            # Whether XLA should run the step depends on the machine that loads it.
            self.compile(**keras.saving.deserialize_keras_object(config | {"jit_compile": "auto"}))
        self.optimizer.build(self.trainable_weights)


@contextmanager
def _sums_in_written_order() -> Iterator[None]:
    """Grappler orders a sum's terms by name, and Keras' names depend on what was built before."""
    before = tf.config.optimizer.get_experimental_options().get("arithmetic_optimization")
    tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"arithmetic_optimization": before})
