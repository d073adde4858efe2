"""The models, their data sets, and `fit`, `load`, `evaluate` and `benchmark`."""
