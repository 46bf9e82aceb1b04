"""Checks of dtypes and Python types, which are always known without running anything."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tfbind._values import dtypes
from tfbind._values.convert import convert_to_tensor, is_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.tensor import Tensor
from tfbind.debugging._shapes import with_message


def _dtype_of(x: Any, name: str | None) -> DType:
    return (x if is_tensor(x) else convert_to_tensor(x, name=name)).dtype.base_dtype


def assert_type(tensor: Any, tf_type: Any, message: Any = None, name: str | None = None) -> None:
    """Raise TypeError unless `tensor` has the dtype `tf_type`."""
    actual, wanted = _dtype_of(tensor, name), as_dtype(tf_type)
    if actual is not wanted:
        raise TypeError(with_message(message, f"The dtype must be {wanted.name}, but is {actual.name}."))


def assert_integer(x: Any, message: Any = None, name: str | None = None) -> None:
    """Raise TypeError unless `x` has an integer dtype."""
    actual = _dtype_of(x, name)
    if not actual.is_integer:
        raise TypeError(with_message(message, f"The dtype must be an integer, but is {actual.name}."))


def assert_same_float_dtype(tensors: Any = None, dtype: Any = None) -> DType:
    """The one float dtype of `dtype` and all `tensors` that are not None; float32 if there are none."""
    found = {tensor.dtype.base_dtype for tensor in tensors or () if tensor is not None}
    if dtype is not None:
        found.add(as_dtype(dtype))
    if len(found) > 1 or not all(item.is_floating for item in found):
        raise ValueError(f"One float dtype is needed, but got {sorted(item.name for item in found)}.")
    return found.pop() if found else dtypes.float32


def assert_proper_iterable(values: Any) -> None:
    """Raise TypeError unless `values` is an iterable other than a tensor, an array or a string."""
    if is_tensor(values) or isinstance(values, (np.ndarray, str, bytes)) or not isinstance(values, Iterable):
        raise TypeError(f"`values` must be a collection such as a list, not a {type(values).__name__}.")


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether `tensor` is a Tensor of numbers."""
    return isinstance(tensor, Tensor) and tensor.dtype.is_numeric
