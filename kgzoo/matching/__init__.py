"""Decoders, consensus and probabilities."""
