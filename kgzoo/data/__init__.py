"""Graphs, their files, the named data sets and the generator. No TensorFlow."""
