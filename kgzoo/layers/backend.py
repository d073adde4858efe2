"""The choice between a layer's plain TensorFlow definition and its fused CPU kernel."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np
import tensorflow as tf

from kgzoo.layers.xla import is_compiled

_forced: ContextVar[bool | None] = ContextVar("forced", default=None)


def has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def use_fused(training: bool | None) -> bool:
    """Kernels serve training on a CPU without XLA. Inference stays plain, so that any export is portable."""
    if is_compiled():
        return False
    forced = _forced.get()
    return bool(training) and not has_gpu() if forced is None else forced


@contextmanager
def fused_kernels(enabled: bool) -> Iterator[None]:
    """Force the fused kernels on or off for whatever runs, or is traced, inside the block.

    What XLA compiles is always plain.

    Args:
        enabled: True for the CPU kernels, False for plain TensorFlow operations.

    Returns:
        A context manager.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 1], [1, 0]], [1.0, 1.0], [2, 2])
        >>> with fused_kernels(True):
        ...     NeighbourSum(adjacency)(tf.constant([[1.0], [2.0]])).numpy().tolist()
        [[2.0], [1.0]]
    """
    token = _forced.set(enabled)
    try:
        yield
    finally:
        _forced.reset(token)


def run_kernel(
    function: Callable[..., Sequence[np.ndarray]], inputs: Sequence[tf.Tensor], shapes: Sequence[Any]
) -> list[tf.Tensor]:
    """Call a function of arrays that returns float32 arrays of the given shapes. Nothing is copied."""
    tensors = [tf.convert_to_tensor(tensor) for tensor in inputs]
    outputs = tf.numpy_function(function, tensors, [tf.float32] * len(shapes), stateful=False)
    return [tf.ensure_shape(out, shape) for out, shape in zip(tf.nest.flatten(outputs), shapes, strict=True)]


def custom_gradient(function: Callable[..., tuple[Any, Callable]]) -> Callable[..., Any]:
    """`tf.custom_gradient`, without its leak.

    TensorFlow keeps a traced gradient function for good, and with it the whole graph. Here the graph owns
    the function, and TensorFlow holds only a weak reference.
    """

    @wraps(function)
    def forward(*inputs: tf.Tensor) -> tuple[Any, Callable]:
        out, gradient = function(*inputs)
        if tf.executing_eagerly():
            return out, gradient
        graph = tf.compat.v1.get_default_graph()
        graph.kgzoo_gradients = [*getattr(graph, "kgzoo_gradients", ()), gradient]
        weak_gradient: Any = weakref.ref(gradient)
        return out, lambda upstream: weak_gradient()(upstream)

    return tf.custom_gradient(forward)
