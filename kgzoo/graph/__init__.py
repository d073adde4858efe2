"""The graph, the pair of graphs with its splits, and the views of them."""
