"""A trained model's parts besides its layers: the Keras model, losses, negatives and self-training."""

from kgzoo.layers.encoder import Encoder
from kgzoo.training import contextual  # noqa: F401 Keras must know its model to load it.
from kgzoo.training.aligner import Aligner
from kgzoo.training.hard_negative_loss import HardNegativeLoss
from kgzoo.training.margin_loss import ContrastiveLoss, MarginLoss
from kgzoo.training.name_channel import NameChannel
from kgzoo.training.negatives import NearestNegatives, RefreshNegatives, UniformNegatives
from kgzoo.training.self_training import SelfTraining
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses

__all__ = [
    "Aligner",
    "ContrastiveLoss",
    "Encoder",
    "HardNegativeLoss",
    "MarginLoss",
    "NameChannel",
    "NearestNegatives",
    "RefreshNegatives",
    "SelfTraining",
    "TripleLoss",
    "UniformNegatives",
    "WeightedLosses",
]
