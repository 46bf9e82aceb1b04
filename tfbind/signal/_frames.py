"""Cutting a signal into overlapping frames, and adding them up again.

Both move whole blocks of samples, as long as the frame length and the step allow.
"""

from __future__ import annotations

from typing import Any

from tfbind._array._checks import need_rank
from tfbind._native import errors
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import size_at
from tfbind.signal._sizes import as_size, at_least_zero, common_block, extended, spliced


def _step(frame_step: Any) -> Any:
    step = as_size(frame_step, "frame_step")
    if (step <= 0) is True:
        raise errors.InvalidArgumentError(None, None, f"`frame_step` must be positive, but is {step}.")
    return step


def _blocks_of_frames(count: Any, length: Any, step: Any, block: int) -> Tensor:
    """`[count, length // block]`: which blocks of the signal each frame holds."""
    return ops.ExpandDims(ops.Range(0, count, 1) * (step // block), 1) + ops.Range(0, length // block, 1)


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: Any = -1,
    name: str | None = None,
) -> Tensor:
    """Replace `axis` by `[frames, frame_length]`. With `pad_end`, frames may run past the end."""
    x = convert_to_tensor(signal)
    need_rank(x, 1, "signal")
    length, step = as_size(frame_length, "frame_length"), _step(frame_step)
    if static_value(axis) is None:
        raise ValueError("The value of `axis` must be known while the graph is built.")
    axis = as_size(axis, "axis")
    if x._dims is not None and not -len(x._dims) <= axis < len(x._dims):
        raise errors.InvalidArgumentError(None, None, f"`axis` {axis} is not one of shape {x.shape}.")
    block, size = common_block(length, step), size_at(x, axis)
    count = -(-size // step) if pad_end else at_least_zero(1 + (size - length) // step)
    if pad_end:
        x = extended(x, length + step * (count - 1), axis, pad_value)
    blocks = size_at(x, axis) // block
    if (blocks * block == size_at(x, axis)) is not True and block > 1:
        cut = slice(blocks * block)
        x = x[(*[slice(None)] * axis, cut) if axis >= 0 else (..., cut, *[slice(None)] * (-1 - axis))]
    grouped = ops.Reshape(x, spliced(x, axis, axis + 1, [blocks, block]))
    along = axis if axis >= 0 else axis - 1
    frames = ops.GatherV2(grouped, _blocks_of_frames(count, length, step, block), along)
    return ops.Reshape(frames, spliced(x, axis, axis + 1, [count, length]), name=name)


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    """Add frames `[..., frames, frame_length]` into one signal, each `frame_step` after the last."""
    x = convert_to_tensor(signal)
    need_rank(x, 2, "signal")
    step, count, length = _step(frame_step), size_at(x, -2), size_at(x, -1)
    block, total = common_block(length, step), at_least_zero(length + step * (count - 1))
    grouped = ops.Reshape(x, [ops.Prod(ops.Shape(x)[:-2], 0), count, length // block, block])
    places = _blocks_of_frames(count, length, step, block)
    sums = ops.UnsortedSegmentSum(ops.Transpose(grouped, (1, 2, 0, 3)), places, total // block)
    return ops.Reshape(ops.Transpose(sums, (1, 0, 2)), spliced(x, -2, None, [total]), name=name)
