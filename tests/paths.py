"""Checks that hold the fused kernels to the plain definitions."""

import numpy as np
import pytest
import tensorflow as tf

from kgzoo.layers import fused_kernels

both_paths = pytest.mark.parametrize("fused", [False, True], ids=["plain", "fused"])


def assert_paths_agree(compute, variables, tolerance=2e-4):
    results = []
    for fused in (False, True):
        with fused_kernels(fused), tf.GradientTape() as tape:
            out = compute()
            loss = tf.reduce_sum(out * tf.random.stateless_normal(out.shape, [1, 2]))
        results.append([out, *map(tf.convert_to_tensor, tape.gradient(loss, variables))])
    for plain, fused in zip(*results, strict=True):
        assert np.abs(plain).max() > 0
        np.testing.assert_allclose(fused, plain, atol=tolerance * np.abs(plain).max())
