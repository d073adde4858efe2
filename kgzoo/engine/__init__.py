"""From two graphs and a model to vectors and matches. `fit`, `align` and `benchmark` all call it."""
