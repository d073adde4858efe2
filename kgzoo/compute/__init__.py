"""Kernels, search, and the map over shards."""
