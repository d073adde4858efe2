"""The step that `model.fit` compiles, taken from `model.fit` itself. Tests, plans and bundles all use it."""

import inspect
from contextlib import suppress
from typing import Any, NamedTuple

import keras
import tensorflow as tf


class Program(NamedTuple):
    """A `tf.function`, and the arguments that it is called with."""

    function: Any
    arguments: tuple = ()
    by_handle: tuple = ()
    """Variables that it may use by their handles, which TensorFlow does not list among a trace's."""

    def traced(self) -> Any:
        return self.function.get_concrete_function(*self.arguments)

    def text(self, stage: str = "stablehlo") -> str:
        """It raises a ValueError if the function is not compiled by XLA."""
        text = self.function.experimental_get_compiler_ir(*self.arguments)(stage=stage)
        # JAX's GPU compiler refuses this operation of an older dialect. A conversion copies too.
        return text.replace("mhlo.copy", "stablehlo.convert")

    def inputs(self) -> list[Any]:
        """What the compiled program takes, in its order: the arguments, then the variables that it reads."""
        traced = self.traced()
        variables = {id(variable.handle): variable for variable in (*traced.variables, *self.by_handle)}
        return [*self.arguments, *(variables.get(id(own), own) for own in traced.captured_inputs)]


class _FirstStepError(Exception):
    """Ends `fit` before anything is computed."""


class _Interception(keras.callbacks.Callback):
    def on_train_begin(self, logs: dict | None = None) -> None:
        # Keras keeps its tf.function in a closure, behind one wrapper.
        wrapper = inspect.getclosurevars(self.model.train_function).nonlocals["one_step_on_data"]

        def first_step(iterator: tf.data.Iterator) -> None:
            self.step = Program(wrapper.__wrapped__, (next(iterator),))
            self.step.traced()
            raise _FirstStepError

        self.model.train_function = first_step


def training_step(model: keras.Model) -> Program:
    """Run `model.fit` up to its first step, and return that step, traced and not run."""
    interception = _Interception()
    with suppress(_FirstStepError):
        model.fit(callbacks=[interception], verbose=0)
    model.train_function = None
    return interception.step._replace(by_handle=tuple(own.value for own in model.optimizer.variables))
