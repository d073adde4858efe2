"""A trained model's parts besides its layers: the Keras model, losses, negatives and self-training."""

from kgzoo.graph.walks import biased_walks, swapped_triples
from kgzoo.layers.encoder import Encoder
from kgzoo.training import adam, contextual  # noqa: F401 Keras must know their classes to load them.
from kgzoo.training.aligner import Aligner
from kgzoo.training.bootstrapping import Bootstrapping, Matches
from kgzoo.training.hard_negative_loss import HardNegativeLoss
from kgzoo.training.limit_loss import LimitLoss
from kgzoo.training.margin_loss import ContrastiveLoss, MarginLoss
from kgzoo.training.name_channel import NameChannel
from kgzoo.training.negatives import NearestNegatives, RefreshNegatives, TruncatedNegatives, UniformNegatives
from kgzoo.training.self_training import SelfTraining
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses

__all__ = [
    "Aligner",
    "Bootstrapping",
    "ContrastiveLoss",
    "Encoder",
    "HardNegativeLoss",
    "LimitLoss",
    "MarginLoss",
    "Matches",
    "NameChannel",
    "NearestNegatives",
    "RefreshNegatives",
    "SelfTraining",
    "TripleLoss",
    "TruncatedNegatives",
    "UniformNegatives",
    "WeightedLosses",
    "biased_walks",
    "swapped_triples",
]
