"""The arguments of Keras' `compile`, `fit` and `evaluate` that an `Aligner` checks or refuses."""

import logging
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.training.losses import reads_links
from kgzoo.training.self_training import SelfTraining

logger = logging.getLogger(__name__)

_OWN_LOSS = "Its loss is its objective. To add a term, use WeightedLosses, or add_loss in a layer."
_NO_TARGETS = "Every row of x is a true link, so there are no targets. To weigh links, give sample_weight."
_REFUSED = {"loss": _OWN_LOSS, "loss_weights": _OWN_LOSS, "y": _NO_TARGETS, "class_weight": _NO_TARGETS}
_NEED_LINKS = {
    "batch_size": "Without x, a step draws model.batch_size links. Set that, or the recipe's setting.",
    "validation_split": "Hold seeds out with load_dataset(holdout=…), and give them as validation_data.",
}
_METRICS_OF_VECTORS = ("regression_metrics", "reduction_metrics")
"""The modules of Keras whose metrics compare two vectors. The others expect classes or probabilities."""


def refuse_unusable(**arguments: Any) -> None:
    for name, reason in _REFUSED.items():
        if arguments.get(name) is not None:
            raise KgzooError(f"An Aligner takes no {name}. {reason}")


def check_recipe_data(arguments: Mapping[str, Any], steps_per_execution: int) -> None:
    """For a `fit` without x, in which Keras would pass over these."""
    for name, remedy in _NEED_LINKS.items():
        if arguments.get(name):
            raise KgzooError(f"{name} needs links as x. {remedy}")
    if arguments["steps_per_epoch"] % steps_per_execution:
        raise KgzooError(
            f"steps_per_execution={steps_per_execution} does not divide an epoch's "
            f"{arguments['steps_per_epoch']} steps. Leave it out, or give fit a multiple as steps_per_epoch."
        )


def check_metrics(metrics: Any) -> None:
    for given in keras.tree.flatten(metrics or []):
        metric = keras.metrics.get("accuracy" if given == "acc" else given)
        module = getattr(metric, "_fn", metric).__module__
        if module.startswith("keras.src.metrics.") and not module.endswith(_METRICS_OF_VECTORS):
            name = given if isinstance(given, str) else getattr(metric, "name", given)
            raise KgzooError(
                f"An Aligner's metrics compare the vectors of each link's two ends, and {name} needs "
                "classes. Give validation_data for val_hits@1, or a metric such as CosineSimilarity."
            )


def checked_links(model: Any, links: Any, name: str = "x") -> np.ndarray:
    links = np.asarray(links)
    is_links = links.ndim == 2 and links.shape[1] == 2 and len(links) and links.dtype.kind in "iu"
    if not (is_links and links.min() >= 0 and links.max() < model.entity_count):
        raise KgzooError(f"{name} must hold [n, 2] entity numbers below {model.entity_count}.")
    return links.astype(np.int64)


def checked_weights(model: Any, weights: Any, links: np.ndarray) -> np.ndarray | None:
    if weights is None:
        return None
    _check_reads_links(model, "sample_weight")
    weights = np.asarray(weights)
    is_numbers = weights.shape == (len(links),) and len(links) and weights.dtype.kind in "biuf"
    if not (is_numbers and (np.isfinite(weights) & (weights >= 0)).all()):
        raise KgzooError(
            f"sample_weight must hold a finite number of 0 or more for each of {len(links):,} links."
        )
    return weights.astype(np.float32)


def checked_training_batch(model: Any, x: Any, sample_weight: Any) -> tuple[np.ndarray, np.ndarray | None]:
    links = checked_links(model, x)
    weights = checked_weights(model, sample_weight, links)
    _check_reads_links(model, "links as x")
    return links, weights


def checked_validation(model: Any, data: Any, x: np.ndarray | None) -> tuple:
    """Links, or Keras' tuple of links, None and weights, as that tuple."""
    is_packed = isinstance(data, tuple) and len(data) in (1, 2, 3) and np.ndim(data[0]) == 2
    links, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data if is_packed else (data,))
    links = checked_links(model, links, "validation_data")
    refuse_unusable(y=y)
    if x is None and np.isin(links, model.links.numpy()).all():
        logger.warning("Warning: the model trains on all validation entities. Hold some seeds out.")
    return links, None, checked_weights(model, sample_weight, links)


def refuse_self_training(model: Any, epochs: range) -> None:
    """For a `fit` with x, whose steps would never draw the model's own matches."""
    rounds = (callback.epochs for callback in model.schedule if isinstance(callback, SelfTraining))
    if any(epoch in starts for starts in rounds for epoch in epochs):
        raise KgzooError(
            "This model trains on its seeds and its own matches, so it takes no other links as x. "
            "Build it on a pair with those seeds. sample_weight then weighs them, without x."
        )


def _check_reads_links(model: Any, given: str) -> None:
    if not reads_links(model.objective):
        raise KgzooError(
            f"This model's loss reads no links, so it takes no {given}. Any seeds are built into the "
            "model. Build it on a pair with the seeds that you trust."
        )
