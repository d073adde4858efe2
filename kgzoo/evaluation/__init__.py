"""Ranks and the scores made of them. No TensorFlow."""
