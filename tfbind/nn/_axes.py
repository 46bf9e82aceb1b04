"""Bringing a tensor into the form of a matrix op's input, and casts that cost nothing when idle."""

from __future__ import annotations

from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._common import from_start, invalid, swap_with_last
from tfbind._values import dtypes, ops
from tfbind._values.static import dims_of, rank_of
from tfbind._values.tensor import Tensor

cast = cast_tensor


def widened(x: Tensor) -> Tensor:
    """`x` in float32 if it is a 16-bit float, in which long sums lose too much."""
    dtype = x.dtype
    return ops.Cast(x, DstT=dtypes.float32) if dtype is dtypes.float16 or dtype is dtypes.bfloat16 else x


def _check_axis(x: Tensor, axis: int) -> None:
    if x._dims is not None and not -len(x._dims) <= axis < len(x._dims):
        raise invalid(f"`axis` {axis} is out of range for shape {x.shape}.")


def moved_last(x: Tensor, axis: int) -> Tensor:
    """`x` with `axis` behind the other axes, which keep their order."""
    if axis == -1:
        return x
    if x._dims is None:
        rank = ops.Rank(x)
        at = from_start(axis, rank)
        return ops.Transpose(x, ops.ConcatV2([ops.Range(0, at, 1), ops.Range(at + 1, rank, 1), [at]], 0))
    order = list(range(len(x._dims)))
    _check_axis(x, axis)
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
    _check_axis(x, axis)
    order = swap_with_last(rank_of(x), int(axis))
    return x if order is None else ops.Transpose(x, order)
