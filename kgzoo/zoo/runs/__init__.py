"""`fit`, `load` and `evaluate`, and the run folder that they share."""
