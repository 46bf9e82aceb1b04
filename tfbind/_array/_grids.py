"""Evenly spaced values."""

from __future__ import annotations

import builtins
from typing import Any

from tfbind._array._casting import cast
from tfbind._array._common import int_or_scalar, one_differs, product
from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import rank_of, shape_of
from tfbind._values.tensor import Tensor

_NARROW_TO_WIDE = "int8 uint8 int16 uint16 int32 uint32 int64 float16 bfloat16 float32 float64".split()
_WIDTH = {name: at for at, name in enumerate(_NARROW_TO_WIDE)}


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Tensor:
    """From `start` up to but without `limit`, in steps of `delta`. With one argument, from 0 up to that.

    The dtype defaults to the widest of the arguments'.

    Args:
        start: The first value.
        limit: The bound, which is left out.
        delta: The step, which is negative to count down.
        dtype: The type of the elements.
        name: A name for the op in a graph.

    Example:
        >>> tf.range(1, 8, 3).numpy().tolist()
        [1, 4, 7]
    """
    if limit is None:
        start, limit = 0, start
    wanted = None if dtype is None else dtypes.as_dtype(dtype).base_dtype
    parts = [
        part if isinstance(part, Operand) else as_operand(part, wanted) for part in (start, limit, delta)
    ]
    if wanted is None:
        found = [part.dtype.base_dtype for part in parts]
        if found[0] is found[1] is found[2] is dtypes.int32:
            return ops.Range(*parts, name=name)
        if any(each.name not in _WIDTH for each in found):
            raise TypeError(f"A range needs real numbers, but got {[each.name for each in found]}.")
        wanted = max(found, key=lambda each: _WIDTH[each.name])
        if wanted is dtypes.float64:  # a Python float was rounded to float32 above
            parts = [start, limit, delta]
    if type(start) is type(limit) is type(delta) is int and delta and (limit - start) // delta >= 2**60:
        # The size in bytes could wrap around in the allocator.
        message = f"A range from {start} to {limit} in steps of {delta} is too long for any memory."
        raise errors.ResourceExhaustedError(None, None, message)
    return ops.Range(*[cast(part, wanted) for part in parts], name=name)


def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: Any = 0) -> Tensor:
    """`num` evenly spaced values from exactly `start` to exactly `stop`, along a new axis `axis`.

    Args:
        start: The first value, or a tensor of them.
        stop: The last, which broadcasts with `start`.
        num: How many values.
        axis: Where the new axis is in the result.
        name: A name for the op in a graph.

    Example:
        >>> tf.linspace(0.0, 1.0, 3).numpy().tolist()
        [0.0, 0.5, 1.0]
    """
    first = convert_to_tensor(start)
    last = convert_to_tensor(stop, first.dtype)
    if not as_operand(num).dtype.is_integer:
        raise TypeError(f"`num` must be an integer, but got {num!r}.")
    count, axis = int_or_scalar(num), int_or_scalar(axis)
    if type(count) is int and count >= 2**31:
        raise ValueError(f"`num` must fit in an int32, but is {count}.")
    if first._dims != last._dims or not first.shape.is_fully_defined():
        shape = ops.BroadcastArgs(shape_of(first), shape_of(last))
        first, last = ops.BroadcastTo(first, shape), ops.BroadcastTo(last, shape)
    first, last = ops.ExpandDims(first, axis), ops.ExpandDims(last, axis)
    gaps = max(count - 1, 1) if type(count) is int else ops.Maximum(count - 1, 1)
    step = (last - first) / cast(gaps, first.dtype)
    first, last, rank = cast(first, step.dtype), cast(last, step.dtype), rank_of(first)
    between = ops.Reshape(cast(ops.Range(1, gaps, 1), step.dtype), one_differs(rank, axis, -1))
    values = ops.ConcatV2([first, first + step * between, last], axis)
    # Fewer than two values are a part of those two. Range refuses a negative count.
    if type(count) is int and count >= 2:
        return ops.Identity(values, name=name or "linspace")
    kept = ops.Size(ops.Range(0, count, 1))
    return ops.Slice(values, one_differs(rank, axis, 0, 0), one_differs(rank, axis, kept, -1), name=name)


def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """A grid of coordinates for each vector. The default `indexing`, "xy", swaps two axes of "ij"."""
    indexing, name = kwargs.pop("indexing", "xy"), kwargs.pop("name", "meshgrid")
    if kwargs:
        raise TypeError(f"meshgrid takes the keywords `indexing` and `name`, but got {sorted(kwargs)}.")
    if indexing not in ("xy", "ij"):
        raise ValueError(f'`indexing` must be "xy" or "ij", but got {indexing!r}.')
    vectors = [convert_to_tensor(arg) for arg in args]
    axes = list(builtins.range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [product(shape_of(vectors[at])) for at in axes]
    return [
        ops.BroadcastTo(ops.Reshape(vector, one_differs(len(axes), axis, -1)), shape, name=name)
        for vector, axis in zip(vectors, axes)
    ]
