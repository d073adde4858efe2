"""From a user's sources to links or clusters with probabilities, and the project that keeps them."""
