"""Sizes that are Python ints where they are known, and int32 scalars where they are not."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._checks import as_int32
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import size_at


def as_size(value: Any, argument: str) -> Any:
    """An integer argument, in the form that this module works with."""
    if type(value) is int:
        return value
    tensor = convert_to_tensor(value)
    if not tensor.dtype.is_integer or tensor._dims not in ((), None):
        raise ValueError(f"`{argument}` must be one integer, but is {tensor.dtype.name}{tensor.shape}.")
    known = static_value(tensor)
    return as_int32(tensor) if known is None else int(known)


def at_least_zero(size: Any) -> Any:
    """max(size, 0)."""
    return max(size, 0) if type(size) is int else ops.Maximum(size, 0)


def common_block(*sizes: Any) -> int:
    """A block length that divides all the sizes: the longest, if they are known."""
    return (math.gcd(*sizes) or 1) if all(type(size) is int for size in sizes) else 1


def as_float(size: Any, dtype: dtypes.DType) -> Any:
    """A size, for arithmetic with tensors of `dtype`."""
    return float(size) if type(size) is int else ops.Cast(size, DstT=dtype)


def ramp(size: Any, dtype: dtypes.DType) -> Tensor:
    """0 … size - 1."""
    return ops.Cast(ops.Range(0, size, 1), DstT=dtype)


def spliced(x: Tensor, start: int, stop: int | None, sizes: list[Any]) -> Any:
    """The shape of `x`, with `sizes` in the place of `[start:stop]`."""
    dims = x._dims
    if dims is not None:
        own = [size_at(x, axis) for axis in range(len(dims))]
        return own[:start] + sizes + (own[stop:] if stop else [])
    shape = ops.Shape(x)
    return ops.ConcatV2([shape[:start], sizes] + ([shape[stop:]] if stop else []), 0)


def extended(x: Tensor, size: Any, axis: int = -1, value: Any = None) -> Tensor:
    """`x`, filled up at the end of `axis` if it is shorter than `size` there."""
    missing = at_least_zero(size - size_at(x, axis))
    if type(missing) is int and not missing:
        return x
    if x._dims is None:
        rank = ops.Rank(x)
        paddings = ops.ScatterNd([[axis % rank, 1]], [missing], [rank, 2])
    else:
        paddings = [[0, 0] for _ in x._dims]
        paddings[axis][1] = missing
    return ops.Pad(x, paddings) if value is None else ops.PadV2(x, paddings, value)


def resized(x: Tensor, size: Any) -> Tensor:
    """`x`, cropped or filled up with zeros to `size` along its last axis."""
    return x if (size_at(x, -1) == size) is True else extended(x, size)[..., :size]
