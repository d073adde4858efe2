"""Name vectors beside a model's own."""

import numpy as np
import tensorflow as tf

from kgzoo.layers.precision import widened


class NameChannel:
    """Fixed [N, d] name vectors that join a model's own, so that their cosine has `share` of the say.

    Args:
        vectors: [N, d] unit rows, such as those of `kgzoo.name_vectors`.
        share: the names' part of a pair's cosine.
        trust: scales their say in a consensus.

    Example:
        >>> names = NameChannel(np.eye(4, dtype="float32"), share=0.5)
        >>> [block.shape.as_list() for block in names.join([tf.ones([4, 2])])]
        [[4, 2], [4, 4]]
    """

    def __init__(self, vectors: np.ndarray, share: float, trust: float = 1.0) -> None:
        # Not a Keras weight, since every checkpoint would repeat it.
        self.vectors, self.share = tf.Variable(share**0.5 * vectors, trainable=False), share
        self.trust = trust

    def join(self, blocks: list[tf.Tensor]) -> list[tf.Tensor]:
        structure = (1 - self.share) ** 0.5 * tf.nn.l2_normalize(widened(tf.concat(blocks, 1)), 1)
        return [structure, tf.convert_to_tensor(self.vectors)]
