"""The Keras network of each trained model. Its spec, which needs no TensorFlow, is in `kgzoo.models`."""
