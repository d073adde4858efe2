"""Blockwise search and the decoders. No TensorFlow."""
