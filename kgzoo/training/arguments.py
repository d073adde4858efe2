"""The arguments of Keras' `compile`, `fit` and `evaluate` that an `Aligner` checks or refuses."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from kgzoo.errors import KgzooError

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


def checked_links(links: Any, entity_count: int, name: str = "x") -> np.ndarray:
    links = np.asarray(links)
    is_links = links.ndim == 2 and links.shape[1] == 2 and len(links) and links.dtype.kind in "iu"
    if not (is_links and links.min() >= 0 and links.max() < entity_count):
        raise KgzooError(f"{name} must hold [n, 2] entity numbers below {entity_count}.")
    return links.astype(np.int64)


def checked_weights(weights: Any, count: int) -> np.ndarray:
    weights = np.asarray(weights)
    is_numbers = weights.shape == (count,) and count and weights.dtype.kind in "biuf"
    if not (is_numbers and (np.isfinite(weights) & (weights >= 0)).all()):
        raise KgzooError(f"sample_weight must hold a finite number of 0 or more for each of {count:,} links.")
    return weights.astype(np.float32)
