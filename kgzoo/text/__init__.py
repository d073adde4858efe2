"""Entity names and their vectors. No TensorFlow."""
