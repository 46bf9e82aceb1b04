"""Arithmetic on gradients themselves: seeds, zeros, sums, and the undoing of broadcasting."""

from __future__ import annotations

import functools
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.layout import layout_of
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._partial_sums import SUM, ZEROS, add_part, is_partial, terms_of
from tfbind.autodiff._record import shape_for


def filled_like(tensor: Tensor, value: int) -> Tensor:
    """Zeros or ones in the shape of a tensor, or of the variable behind a handle."""
    dtype = tensor.dtype.base_dtype
    if dtype is dtypes.variant:
        return (ops.OnesLike if value else ops.ZerosLike)(tensor)
    if dtype is dtypes.resource:
        behind = tensor._handle_data
        return ops.Fill(
            ops.VariableShape(tensor), as_operand(value, behind.dtype if behind else dtypes.float32)
        )
    return _filled(shape_of(tensor), value, dtype)


def _filled(shape: Any, value: int, dtype: dtypes.DType) -> Tensor:
    if type(shape) is tuple and not shape and dtype.is_floating:
        return convert_to_tensor(float(value), dtype)
    return ops.Fill(shape, element(value, dtype), name=None if value else ZEROS)


def ones_for(key: Any) -> Tensor:
    """Ones: the gradient of an eager target with respect to itself."""
    layout = layout_of(key)
    return _filled(layout.dims, 1, layout.dtype)


def element(value: int, dtype: dtypes.DType) -> Tensor:
    """Zero or one as a scalar of any dtype."""
    return as_operand("" if dtype is dtypes.string else bool(value) if dtype.is_bool else value, dtype)


def zeros_for(key: Any, tensor: Tensor | None) -> Tensor | None:
    """The gradient of an output that nothing used. A handle that was not kept has none."""
    dtype = layout_of(key).dtype.base_dtype
    if dtype._numpy is None:
        return filled_like(tensor, 0) if tensor is not None and dtype is dtypes.variant else None
    return ops.Fill(shape_for(key), element(0, dtype))


def concatenated(parts: list[IndexedSlices]) -> IndexedSlices:
    """The sum of sparse gradients."""
    indices = [convert_to_tensor(part.indices) for part in parts]
    if any(rows.dtype is not indices[0].dtype for rows in indices):
        indices = [ops.Cast(rows, DstT=dtypes.int64) for rows in indices]
    values = ops.ConcatV2([part.values for part in parts], 0)
    return IndexedSlices(values, ops.ConcatV2(indices, 0), parts[0].dense_shape)


def add(first: Any, second: Any) -> Any:
    """The sum of two gradients, which is sparse if both are."""
    if type(first) is IndexedSlices and type(second) is IndexedSlices:
        return concatenated([first, second])
    if first.dtype is not dtypes.variant:
        return ops.AddV2(first, second, SUM)
    if hasattr(first, "_plus"):
        return first._plus(second)
    for whole, other in (first, second), (second, first):
        if all(map(is_partial, parts := terms_of(other))) and not all(map(is_partial, terms_of(whole))):
            return functools.reduce(add_part, parts, whole)
    return ops.AddN([first, second])


@functools.lru_cache(maxsize=1024)
def _broadcast_axes(dims: tuple[Any, ...], full: tuple[Any, ...]) -> tuple[tuple[int, ...], bool] | None:
    """The axes to sum over, and whether any of them stays as 1. None if unknown sizes hide them."""
    extra = len(full) - len(dims)
    if any(size is None and wide != 1 for size, wide in zip(dims, full[extra:])):
        return None
    stretched = tuple(extra + axis for axis, size in enumerate(dims) if size == 1 and full[extra + axis] != 1)
    return (*range(extra), *stretched), bool(stretched)


def sum_to_shape(grad: Tensor, shape: Any) -> Tensor:
    """Sum a gradient down to a shape that was broadcast, finding the axes at run time."""
    return ops.Reshape(ops.Sum(grad, ops.BroadcastGradientArgs(shape, shape_of(grad))[0]), shape)


def sum_to_input(grad: Tensor, key: Any) -> Tensor:
    """Sum a gradient over the axes along which the input with this key was broadcast."""
    layout, full = layout_of(key), grad._dims
    dims = layout.dims
    if dims == full and layout.known:
        return grad
    found = None if dims is None or full is None else _broadcast_axes(dims, full)
    if found is None:
        summed = sum_to_shape(grad, shape_for(key))
        summed.set_shape(layout.shape)
        return summed
    axes, keeps_ones = found
    if not axes:
        return grad
    if not keeps_ones:
        return ops.Sum(grad, axes)
    if len(dims) == len(full):
        return ops.Sum(grad, axes, keep_dims=True)
    return ops.Reshape(ops.Sum(grad, axes), shape_for(key))
