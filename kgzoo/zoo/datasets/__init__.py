"""The named data sets, their downloads, and the generator."""
