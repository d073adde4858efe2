"""From a user's two graphs to links with probabilities, and the means to check them."""
