"""Norms of vectors, matrices and lists of tensors."""

from __future__ import annotations

import math
import numbers
from typing import Any

from tfbind._values import ops
from tfbind._values.arithmetic import absolute
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes, rank_of
from tfbind._values.tensor import Tensor
from tfbind.linalg._decompositions import svd


def _euclidean(x: Tensor, axes: Any, keepdims: bool, name: str | None) -> Tensor:
    if not x.dtype.is_floating and not x.dtype.is_complex:
        raise ValueError(f"The Euclidean norm needs a floating or complex tensor, but got {x.dtype.name}.")
    total = ops.Sum(x * (ops.Conj(x) if x.dtype.is_complex else x), axes, keep_dims=keepdims)
    zero = ops.Equal(total, 0)  # where the root has no slope; the gradient there is 0
    return ops.SelectV2(zero, total, ops.Sqrt(ops.SelectV2(zero, 1, total)), name=name)


def _spectral(x: Tensor, axes: tuple[int, int], keepdims: bool, name: str | None) -> Tensor:
    rank = rank_of(x)
    pair = [axis + rank if axis < 0 else axis for axis in axes]
    if type(rank) is int:
        order = [axis for axis in range(rank) if axis not in pair] + pair
        back = sorted(range(rank), key=order.__getitem__)
    else:
        order = ops.ConcatV2([ops.ListDiff(all_axes(x), pair)[0], pair], 0)
        back = ops.InvertPermutation(order)
    largest = ops.Max(svd(ops.Transpose(x, order), compute_uv=False), -1, name=name)
    return ops.Transpose(largest[..., None, None], back) if keepdims else largest


def _matrix_norm(x: Tensor, ord: Any, axes: tuple[int, int], keepdims: bool, name: str | None) -> Tensor:
    if ord in ("euclidean", "fro"):
        return _euclidean(x, axes, keepdims, name)
    if ord == 2:
        return _spectral(x, axes, keepdims, name)
    if ord not in (1, math.inf):
        raise ValueError(f'`ord` of a matrix norm must be "euclidean", "fro", 1, 2 or inf, but is {ord!r}.')
    sums = ops.Sum(absolute(x), axes[0 if ord == 1 else 1], keep_dims=True)
    return ops.Max(sums, axes, keep_dims=keepdims, name=name)


def norm(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, keepdims: Any = None, name: str | None = None
) -> Tensor:
    """The norm of all elements, of vectors along `axis`, or of matrices along a pair of axes."""
    x, keepdims = convert_to_tensor(tensor), bool(keepdims)
    if isinstance(axis, (list, tuple)) and len(axis) == 2 and axis[0] != axis[1]:
        if all(isinstance(item, int) for item in axis):
            return _matrix_norm(x, ord, (axis[0], axis[1]), keepdims, name)
    if axis is not None and not isinstance(axis, int):
        raise ValueError(f"`axis` must be None, an int or a pair of different ints, but is {axis!r}.")
    axes = all_axes(x) if axis is None else axis
    if ord == "euclidean" or ord == 2:
        return _euclidean(x, axes, keepdims, name)
    if not isinstance(ord, numbers.Real) or ord <= 0:
        raise ValueError(f'`ord` of a vector norm must be "euclidean" or a positive number, but is {ord!r}.')
    if ord in (1, math.inf):
        return (ops.Sum if ord == 1 else ops.Max)(absolute(x), axes, keep_dims=keepdims, name=name)
    return ops.Pow(ops.Sum(ops.Pow(absolute(x), ord), axes, keep_dims=keepdims), 1.0 / ord, name=name)


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """`tensor` divided by its `norm`, and that norm with its axes kept."""
    x = convert_to_tensor(tensor)
    size = norm(x, ord, axis, keepdims=True)
    size = size if size.dtype is x.dtype else ops.Cast(size, DstT=x.dtype)
    return (x / size if x.dtype.is_integer else ops.RealDiv(x, size, name=name)), size
