"""Trainer: the smallest training loop."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from tfbind import optimizers
from tfbind._runtime.state import executing_eagerly
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes
from tfbind.autodiff._tape import GradientTape


class StepResult(NamedTuple):
    """The mean loss of a batch before the update, and the milliseconds per sample of each phase."""

    loss: float
    forward_ms: float
    backward_ms: float
    update_ms: float


def _takes_training(model: Callable[..., Any]) -> bool:
    if hasattr(model, "call") and hasattr(model, "losses"):  # every layer does, whatever its `call` takes
        return True
    return "training" in inspect.signature(model).parameters


def _batch_size(x: Any) -> int:
    shape = np.shape(next(iter(nest.flatten(x)), ())) or np.shape(x)
    if not len(shape) or not shape[0]:
        raise ValueError(f"`x` must be a batch of at least one sample, but has the shape {tuple(shape)}.")
    return shape[0]


class Trainer:
    """Trains `model` eagerly, one batch at a time.

    `model` is a layer, a model or a callable Module. `loss(y, prediction)` gives a scalar or a value for
    each sample. The model's own `losses`, such as those of regularizers, are added to it, as in `fit`.
    """

    def __init__(self, model: Callable[..., Any], loss: Callable[..., Any], optimizer: Any) -> None:
        if not callable(model):
            raise TypeError(
                f"`model` must be callable, as a layer or a Module with __call__ is, not {model!r}."
            )
        if not callable(loss) or isinstance(loss, type):
            raise TypeError(f"`loss` must be a function or an object like `losses.Huber()`, not {loss!r}.")
        self.model, self.loss = model, loss
        self.optimizer = optimizer if hasattr(optimizer, "apply_gradients") else optimizers.get(optimizer)
        if self.optimizer is None:
            raise TypeError("`optimizer` must be an optimizer or the name of one, but is None.")
        self._mode = {"training": True} if _takes_training(model) else {}

    def step(self, x: Any, y: Any) -> StepResult:
        """Run the forward pass, the backward pass and the update for one batch."""
        if not executing_eagerly():
            raise RuntimeError("Trainer.step times eager ops, so it cannot be traced or added to a graph.")
        if isinstance(x, np.ndarray) and not hasattr(self.model, "call"):  # a layer converts for itself
            x = convert_to_tensor(x)
        samples = _batch_size(x)
        start = perf_counter()
        with GradientTape() as tape:
            loss = convert_to_tensor(self.loss(y, self.model(x, **self._mode)))
            if loss._dims:
                loss = ops.Mean(loss, all_axes(loss))
            for penalty in getattr(self.model, "losses", ()):
                loss = loss + ops.Cast(ops.Sum(penalty, all_axes(penalty)), DstT=loss.dtype)
        forward = perf_counter()
        variables = getattr(self.model, "trainable_variables", None)
        if variables is None:
            variables = tape.watched_variables()
        if not variables:
            raise ValueError("The model has no trainable variables, so there is nothing to train.")
        gradients = tape.gradient(loss, variables)
        backward = perf_counter()
        self.optimizer.apply_gradients(zip(gradients, variables))
        end = perf_counter()
        mean = float(loss.numpy()) / (samples if getattr(self.loss, "reduction", None) == "sum" else 1)
        scale = 1000 / samples
        return StepResult(
            mean, (forward - start) * scale, (backward - forward) * scale, (end - backward) * scale
        )
