"""A TensorFlow/Keras model zoo for knowledge-graph entity alignment.

Each name is imported when it is first used, so a program loads only what it needs. The Keras layers are in
`kgzoo.layers`, and the rest of a trained model in `kgzoo.training`.
"""

import lazy_loader

# __init__.pyi lists the names, for this and for type checkers.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
