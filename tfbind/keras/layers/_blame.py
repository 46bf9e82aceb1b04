"""Saying in which layer an error happened."""

from __future__ import annotations

from typing import Any

from tfbind._native.errors import OpError
from tfbind._values import dtypes, nest


def blame(layer: Any, error: Any, args: tuple[Any, ...]) -> None:
    """Add the innermost layer to an error's message."""
    text = error.message if isinstance(error, OpError) else error.args[0] if len(error.args) == 1 else None
    if not isinstance(text, str) or isinstance(error, KeyError) or hasattr(error, "_layer"):
        return
    tensors = [leaf for leaf in nest.flatten(args) if hasattr(leaf, "shape") and hasattr(leaf, "dtype")]
    given = ", ".join(f"{dtypes.as_dtype(leaf.dtype).name} {leaf.shape}" for leaf in tensors)
    text += f"\nThis was in the layer {layer.name!r} ({type(layer).__name__}), called with: {given}."
    error._layer = layer.name
    if isinstance(error, OpError):
        error.message = text
    else:
        error.args = (text,)
