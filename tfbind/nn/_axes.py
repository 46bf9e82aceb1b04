"""Bringing a tensor into the form of a matrix op's input, and casts that cost nothing when idle."""

from __future__ import annotations

from typing import Any

from tfbind._core import dtypes, ops
from tfbind._core.convert import convert_to_tensor
from tfbind._core.dtypes import DType
from tfbind._core.static import dims_of
from tfbind._core.tensor import Tensor
from tfbind._native import errors


def cast(value: Any, dtype: DType) -> Tensor:
    """`value` as a tensor of `dtype`, whatever its own."""
    x = convert_to_tensor(value)
    return x if x.dtype is dtype else ops.Cast(x, DstT=dtype)


def widened(x: Tensor) -> Tensor:
    """`x` in float32 if it is a 16-bit float, in which long sums lose too much."""
    dtype = x.dtype
    return ops.Cast(x, DstT=dtypes.float32) if dtype is dtypes.float16 or dtype is dtypes.bfloat16 else x


def moved_last(x: Tensor, axis: int) -> Tensor:
    """`x` with `axis` behind the other axes, which keep their order."""
    if axis == -1:
        return x
    if x._dims is None:
        rank = ops.Rank(x)
        at = axis % rank
        return ops.Transpose(x, ops.ConcatV2([ops.Range(0, at, 1), ops.Range(at + 1, rank, 1), [at]], 0))
    order = list(range(len(x._dims)))
    if not -len(order) <= axis < len(order):
        raise errors.InvalidArgumentError(None, None, f"`axis` {axis} is out of range for shape {x.shape}.")
    order.append(order.pop(axis))
    return x if order == sorted(order) else ops.Transpose(x, order)


def leading_shape(x: Tensor) -> Any:
    """The shape without its last axis, for an op's input."""
    return ops.Shape(x)[:-1] if x._dims is None else dims_of(x)[:-1]


def as_matrix(x: Tensor) -> Tensor:
    """`x` with all axes but the last merged into one."""
    if x._dims is None:
        return ops.Reshape(x, [-1, ops.Shape(x)[-1]])
    if not x._dims:
        raise ValueError("At least one axis is needed here, but got a scalar.")
    return x if len(x._dims) == 2 else ops.Reshape(x, [-1, dims_of(x)[-1]])


def swapped_with_last(x: Tensor, axis: int) -> Tensor:
    """`x` with `axis` and its last axis exchanged, which is its own inverse."""
    if axis == -1:
        return x
    order = list(range(len(dims_of(x))))
    if not -len(order) <= axis < len(order):
        raise errors.InvalidArgumentError(None, None, f"`axis` {axis} is out of range for shape {x.shape}.")
    order[axis], order[-1] = order[-1], order[axis]
    return ops.Transpose(x, order)
