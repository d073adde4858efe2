"""The pretrained matcher of `align` and `cluster`, as a Keras model."""
