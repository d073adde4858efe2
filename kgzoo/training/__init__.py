"""Losses, negatives, self-training and callbacks."""
