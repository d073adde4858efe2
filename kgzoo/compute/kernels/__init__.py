"""Fused CPU kernels on plain arrays. No TensorFlow."""
