"""`tensor[index]`: Python's subscripts as the inputs and masks of StridedSlice."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from tfbind._dispatch import opdef
from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, constants, convert_to_tensor, remember
from tfbind._values.operand import Operand
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor

_INDEX_DTYPES = (dtypes.int16, dtypes.int32, dtypes.int64)
_BOUNDS = {int, type(None)}
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


class Subscript(NamedTuple):
    """A subscript for the StridedSlice family: begin, end and strides, and the plan with its masks."""

    bounds: tuple[Tensor, ...]
    plan: Plan


def _position(item: Any) -> Any:
    if isinstance(item, Operand):
        if item.dtype.base_dtype in _INDEX_DTYPES and not item.shape.rank:
            return item._as_tensor()
    elif hasattr(type(item), "__index__") and not np.ndim(item):
        return operator.index(item)
    raise TypeError(
        f"An index is an int, a slice, `...`, None or an integer scalar tensor, but got {item!r}."
    )


def _parse(items: Any) -> Subscript:
    begin, end, strides = [], [], []
    masks = dict.fromkeys(_MASKS, 0)
    for at, item in enumerate(items):
        start, stop, step, flags = 0, 0, 1, []
        if isinstance(item, slice):
            start, stop = (0 if bound is None else _position(bound) for bound in (item.start, item.stop))
            step = 1 if item.step is None else _position(item.step)
            flags = ["begin_mask"] * (item.start is None) + ["end_mask"] * (item.stop is None)
        elif item is None or item is Ellipsis:
            flags = ["new_axis_mask" if item is None else "ellipsis_mask"]
        else:
            start = _position(item)
            stop, flags = start + 1, ["shrink_axis_mask"]
        begin.append(start)
        end.append(stop)
        strides.append(step)
        for flag in flags:
            masks[flag] |= 1 << at
    wide = any(
        bound.dtype is dtypes.int64 if isinstance(bound, Tensor) else not -(2**31) <= bound < 2**31
        for bound in begin + end + strides
    )
    bounds = tuple(as_operand(part, dtypes.int64 if wide else dtypes.int32) for part in (begin, end, strides))
    return Subscript(bounds, plan_for(opdef.get("StridedSlice"), masks))


def subscript(index: Any) -> Subscript:
    """Parse what stands between the brackets. Subscripts of plain ints are cached."""
    items = index if type(index) is tuple or type(index) is list else (index,)
    parts = []
    for item in items:
        if type(item) is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if type(start) not in _BOUNDS or type(stop) not in _BOUNDS or type(step) not in _BOUNDS:
                return _parse(items)
        elif type(item) not in _BOUNDS and item is not Ellipsis:
            return _parse(items)
        parts.append(item)
    key = tuple(parts)
    return constants.get(key) or remember(key, _parse(items))


def is_mask(index: Any) -> bool:
    """Whether a subscript is a boolean mask."""
    return (
        isinstance(index, (bool, np.ndarray, Operand)) and getattr(index, "dtype", np.dtype(bool)) == np.bool_
    )


def getitem(tensor: Tensor, index: Any) -> Tensor:
    """tensor[index]."""
    if type(index) is not tuple and is_mask(index):
        return masked(tensor, convert_to_tensor(index))
    bounds, plan = subscript(index)
    return execute(plan, (tensor, *bounds), "strided_slice")


def masked(tensor: Tensor, mask: Tensor, axis: Any = 0, name: str | None = "boolean_mask") -> Tensor:
    """The slices where `mask` is true. The mask covers the axes from `axis` on, which become one."""
    rank = mask.ndim
    if not rank:
        raise ValueError(f"A mask needs a known rank of at least 1, but has the shape {mask.shape}.")
    if type(axis) is int:
        tensor.shape[axis : axis + rank].assert_is_compatible_with(mask.shape)
    flat_size = ops.Size(mask) if None in mask._dims else mask.shape.num_elements()
    if tensor.ndim is None or type(axis) is not int:
        shape = ops.Shape(tensor)
        merged = ops.ConcatV2([shape[:axis], [flat_size], shape[axis + rank :]], 0)
    else:
        dims = dims_of(tensor)
        merged = [*dims[:axis], flat_size, *dims[axis + rank :]]
    # Also for a vector: the reshape checks its length, and makes the gradient dense as TensorFlow's is.
    tensor, mask = ops.Reshape(tensor, merged), ops.Reshape(mask, (-1,))
    return ops.GatherV2(tensor, ops.Squeeze(ops.Where(mask), squeeze_dims=(1,)), axis, name=name)
