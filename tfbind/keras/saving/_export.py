"""A model as a SavedModel for inference."""

from __future__ import annotations

import os
from typing import Any

from tfbind import saved_model
from tfbind._tracing.function import function
from tfbind._values import nest
from tfbind._values.specs import TensorSpec
from tfbind._variables.module import Module
from tfbind.keras import _seeds
from tfbind.keras.models import Sequential


def _spec(like: Any, named: bool) -> TensorSpec:
    if isinstance(like, TensorSpec):
        return like
    if not hasattr(like, "shape"):
        raise TypeError(f"`input_signature` must be a list of nests of specs or tensors, but holds {like!r}.")
    return TensorSpec(like.shape, like.dtype or "float32", getattr(like, "name", None) if named else None)


def _signature(model: Any) -> list[Any]:
    """The model's Inputs, or else what it was first called with, for any batch size."""
    if (
        model._network is not None
        or isinstance(model, Sequential)
        and model._tensors
        and model._first_inputs is None
    ):
        return [nest.map_structure(lambda tensor: _spec(tensor, True), model._ends()[0])]
    inputs = model._first_inputs
    if inputs is None and model._build_shapes:
        inputs = model._stand_ins(next(iter(model._build_shapes.values())))
    if inputs is None:
        raise ValueError(f"{model.name!r} was never called, so `export` needs an `input_signature`.")
    return [nest.map_structure(lambda x: TensorSpec(x.shape and (None, *x.shape[1:]), x.dtype), inputs)]


def default_signature(model: Any) -> Any:
    """The model as a function of the inputs that it is known to take."""
    return function(lambda inputs: model(inputs, training=False), input_signature=_signature(model))


def export(model: Any, filepath: Any, format: str, verbose: bool | None, input_signature: Any) -> None:
    """Write `serve`, which is also the signatures "serve" and "serving_default", and the variables."""
    if format != "tf_saved_model":
        raise ValueError(f"`format` can only be 'tf_saved_model', but got {format!r}.")
    if input_signature is None:
        specs = _signature(model)
    else:
        specs = nest.map_structure(lambda like: _spec(like, True), list(input_signature))
    root: Any = _Root()
    root.serve = function(lambda *inputs: model(*inputs, training=False), input_signature=specs)
    concrete = root.serve.get_concrete_function()
    root.variables = model.variables
    root.trainable_variables = model.trainable_variables
    root.non_trainable_variables = model.non_trainable_variables
    # What else a call may touch: metrics in layers, and the generator of unseeded random ops.
    root.other_variables = model.metrics_variables + [generator.state for generator in _seeds.shared]
    saved_model.save(root, os.fsdecode(filepath), signatures={"serve": concrete, "serving_default": concrete})
    if verbose is None or verbose:
        print(f"Saved to {os.fsdecode(filepath)}. Its function `serve` takes {specs}.")


class _Root(Module):
    """A module whose lists of variables are plain attributes."""

    variables = trainable_variables = non_trainable_variables = ()
