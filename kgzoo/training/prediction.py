"""The losses of models that predict the next entity or relation."""

import math

import tensorflow as tf

from kgzoo.layers import draws


def sampled_cross_entropy(
    queries: tf.Tensor, table: tf.Tensor, answers: tf.Tensor, rows: range, negatives: int, seed: tf.Tensor
) -> tf.Tensor:
    """The mean −log softmax of each query's product with its answer, beside some of `rows` that all share.

    The queries are [B, d], the table is [N, d], and the [B] answers are its row numbers.
    """
    drawn = draws.integers([negatives], seed, rows.stop, start=rows.start)
    right = tf.reduce_sum(queries * tf.gather(table, answers), 1)
    wrong = tf.matmul(queries, tf.gather(table, drawn), transpose_b=True)
    # The log of a row's sum of exponentials, by TensorFlow's one fused operation for it.
    first = tf.zeros_like(answers)
    total = tf.nn.sparse_softmax_cross_entropy_with_logits(first, wrong) + tf.einsum(
        "bd,d->b", queries, tf.gather(table, drawn[0])
    )
    return tf.reduce_mean(tf.nn.softplus(total - right))


def noise_contrast(
    queries: tf.Tensor,
    table: tf.Tensor,
    biases: tf.Tensor,
    answers: tf.Tensor,
    negatives: int,
    seed: tf.Tensor,
) -> tf.Tensor:
    """The mean logistic loss of telling each query's answer from `negatives` of the batch's answers.

    The queries are [B, d], the table is [N, d], its biases are [N, 1], and the [B] answers are row numbers.
    """
    drawn = tf.gather(answers, draws.integers([negatives], seed, answers.shape[0]))
    offsets = biases[:, 0] - math.log(negatives)
    right = tf.reduce_sum(queries * tf.gather(table, answers), 1) + tf.gather(offsets, answers)
    wrong = tf.matmul(queries, tf.gather(table, drawn), transpose_b=True) + tf.gather(offsets, drawn)
    return tf.reduce_mean(tf.nn.softplus(-right) + tf.reduce_sum(tf.nn.softplus(wrong), 1))


def standardised(states: tf.Tensor) -> tf.Tensor:
    """[B, d] with each column at mean 0 and variance 1: batch normalisation for a loss, which only trains."""
    centred = states - tf.reduce_mean(states, 0)
    return centred * tf.math.rsqrt(tf.reduce_mean(tf.square(centred), 0) + 1e-6)
