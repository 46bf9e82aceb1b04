"""Reducing and gathering users' values, with their gradients. A group of None is a single replica."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._custom import custom_gradient
from tfbind.distribute._collectives import Group
from tfbind.distribute._options import ReduceOp, member


def _sum(group: Group, value: Tensor) -> Tensor:
    def total(x: Tensor) -> tuple[Tensor, Callable[[Any], Tensor]]:
        return group.sum(x), lambda grad: _sum(group, convert_to_tensor(grad))

    return custom_gradient(total)(value) if value.dtype._differentiable else group.sum(value)


def all_reduce(group: Group | None, reduce_op: Any, value: Any) -> Any:
    """Each leaf, combined element by element."""
    mean = member(ReduceOp, reduce_op) is ReduceOp.MEAN

    def reduced(leaf: Any) -> Any:
        if isinstance(leaf, IndexedSlices):
            if group is None:
                return leaf
            [rows] = group.sum_all([leaf])
            return IndexedSlices(rows.values / group.size, rows.indices, rows.dense_shape) if mean else rows
        tensor = convert_to_tensor(leaf)
        if group is None:
            return tensor
        total = _sum(group, tensor)
        if not mean:
            return total
        return ops.TruncateDiv(total, group.size) if total.dtype.is_integer else total / group.size

    return nest.map_structure(reduced, value)


def reduce_along(group: Group | None, reduce_op: Any, value: Any, axis: Any) -> Tensor:
    """Combined over the replicas and along axes, on which their sizes may differ."""
    tensor = convert_to_tensor(value)
    total = all_reduce(group, ReduceOp.SUM, ops.Sum(tensor, axis))
    if member(ReduceOp, reduce_op) is ReduceOp.SUM:
        return total
    if not isinstance(axis, int):
        raise TypeError(f"For a mean, `axis` must be one integer, but got {axis!r}.")
    count = all_reduce(group, ReduceOp.SUM, ops.Shape(tensor, out_type=dtypes.int64)[axis])
    if total.dtype.is_integer:
        total = ops.Cast(total, DstT=dtypes.float64)
    return total / ops.Cast(count, DstT=total.dtype)


def gather(group: Group | None, value: Any, axis: int) -> Tensor:
    """The replicas' tensors, joined along an axis on which their sizes may differ."""
    if isinstance(value, IndexedSlices):
        raise NotImplementedError(
            "IndexedSlices cannot be gathered. Reduce them, or convert them to a tensor."
        )
    tensor = convert_to_tensor(value)
    if group is None:
        return tensor
    rank = len(dims_of(tensor))
    if not -rank <= axis < rank:
        raise ValueError(f"A tensor of shape {tensor.shape} has no axis {axis} to be gathered along.")
    axis %= rank

    def joined(x: Tensor) -> tuple[Tensor, Callable[[Any], Tensor]]:
        whole, counts = group.concatenate(x, axis)

        def own_part(grad: Any) -> Tensor:
            return ops.SplitV(_sum(group, convert_to_tensor(grad)), counts, axis, num_split=group.size)[
                group.rank
            ]

        return whole, own_part

    return custom_gradient(joined)(tensor) if tensor.dtype._differentiable else joined(tensor)[0]
