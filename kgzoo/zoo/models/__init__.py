"""One folder for each model. Its `spec.py` needs no TensorFlow, and its `network.py` is built on Keras."""
