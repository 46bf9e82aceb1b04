"""Making, converting and rearranging tensors, with NumPy's names."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind import _array
from tfbind._values import convert, literals, ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras._settings import floatx
from tfbind.keras.layers._symbolic import KerasTensor
from tfbind.keras.ops._common import alike, step


@step("Cast")
def cast(x: Any, dtype: Any) -> Tensor:
    """`x` in another dtype."""
    return _array.cast(x, dtype)


@step("StopGradient")
def stop_gradient(variable: Any) -> Tensor:
    """The value, as a constant to gradients."""
    return ops.StopGradient(variable)


def shape(x: Any) -> tuple[Any, ...]:
    """The sizes as a tuple, with a tensor for each that only the run tells."""
    return x.shape if type(x) is KerasTensor else tuple(dims_of(convert.convert_to_tensor(x)))


def convert_to_tensor(x: Any, dtype: Any = None) -> Tensor:
    """`x` as a tensor, cast to `dtype`."""
    if hasattr(x, "dtype") or dtype is None:
        x = x if type(x) is KerasTensor else convert.convert_to_tensor(x)
        return x if dtype is None else cast(x, dtype)
    return _array.cast(convert.convert_to_tensor(x, dtype_hint=dtype), dtype)


def convert_to_numpy(x: Any) -> np.ndarray:
    """The value as an array."""
    return np.array(literals.as_array(x))


@step("Reshape")
def reshape(x: Any, newshape: Any) -> Tensor:
    """The same elements in another shape."""
    return _array.reshape(x, [newshape] if isinstance(newshape, int) else newshape)


@step("Transpose")
def transpose(x: Any, axes: Any = None) -> Tensor:
    """`x` with its axes in this order, or reversed."""
    x = convert.convert_to_tensor(x)
    return _array.transpose(x, axes and [axis + len(axes) * (axis < 0) for axis in axes])


@step("ExpandDims")
def expand_dims(x: Any, axis: Any) -> Tensor:
    """`x` with new axes of size 1 at these places of the result."""
    if isinstance(axis, int):
        return ops.ExpandDims(x, axis)
    rank = len(shape(x)) + len(axis)
    for at in sorted(at + rank * (at < 0) for at in axis):
        x = ops.ExpandDims(x, at)
    return x


@step("Squeeze")
def squeeze(x: Any, axis: Any = None) -> Tensor:
    """`x` without these axes of size 1, or without all such."""
    return _array.squeeze(x, axis)


@step("Concatenate")
def concatenate(xs: Any, axis: Any = 0) -> Tensor:
    """The tensors, joined along an axis that they have."""
    return _array.concat(alike(*xs), axis)


@step("Stack")
def stack(x: Any, axis: Any = 0) -> Tensor:
    """The tensors, joined along a new axis."""
    return _array.stack(alike(*x), axis)


def zeros(shape: Any, dtype: Any = None) -> Tensor:
    """A tensor of zeros."""
    return _array.zeros([shape] if isinstance(shape, int) else shape, dtype or floatx())


@step("ZerosLike")
def zeros_like(x: Any, dtype: Any = None) -> Tensor:
    """Zeros in the shape of `x`."""
    return _array.zeros_like(x, dtype)


def ones(shape: Any, dtype: Any = None) -> Tensor:
    """A tensor of ones."""
    return _array.ones([shape] if isinstance(shape, int) else shape, dtype or floatx())


@step("OnesLike")
def ones_like(x: Any, dtype: Any = None) -> Tensor:
    """Ones in the shape of `x`."""
    return _array.ones_like(x, dtype)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    """Evenly spaced numbers up to `stop`, or from 0 up to `start`."""
    bounds = (0, start) if stop is None else (start, stop)
    numbers = ops.Range(*alike(*bounds, 1 if step is None else step))
    return numbers if dtype is None else _array.cast(numbers, dtype)
