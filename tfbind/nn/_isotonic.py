"""The nearest monotonic sequence."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.nn._axes import as_matrix, swapped_with_last


def isotonic_regression(inputs: Any, decreasing: bool = True, axis: int = -1) -> tuple[Tensor, Tensor]:
    """The monotonic sequences along `axis` nearest to `inputs`, and the number of each flat stretch."""
    x = convert_to_tensor(inputs)
    dtype = (
        x.dtype
        if x.dtype.is_floating
        else dtypes.float32
        if x.dtype in (dtypes.int8, dtypes.int16)
        else dtypes.float64
    )
    moved = swapped_with_last(x, axis)
    result = ops.IsotonicRegression(as_matrix(moved if decreasing else -moved), output_dtype=dtype)
    parts = result[0] if decreasing else -result[0], result[1]
    values, segments = (swapped_with_last(ops.Reshape(part, shape_of(moved)), axis) for part in parts)
    return result._make((values, segments)) if decreasing else (values, segments)
