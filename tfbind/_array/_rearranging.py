"""The same elements in another shape or order, or repeated."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._array._checks import as_int32
from tfbind._array._common import check_axis, joined, one_differs
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.static import rank_of, shape_of, static_value
from tfbind._values.tensor import Tensor


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same elements in another shape. One size may be -1, for whatever is left.

    Args:
        tensor: Any tensor, whose elements are taken with the last axis changing fastest.
        shape: Sizes whose product is the number of elements.
        name: A name for the op in a graph.

    Example:
        >>> tf.reshape([1, 2, 3, 4], [-1, 2]).numpy().tolist()
        [[1, 2], [3, 4]]
    """
    return ops.Reshape(tensor, shape, name)


def expand_dims(input: Any, axis: Any, name: str | None = None) -> Tensor:
    """`input` with a new axis of size 1, which is axis `axis` of the result.

    Args:
        input: Any tensor.
        axis: From -rank - 1 to the rank.
        name: A name for the op in a graph.

    Example:
        >>> tf.expand_dims([1, 2], -1).numpy().tolist()
        [[1], [2]]
    """
    if axis is None:
        raise ValueError("expand_dims needs an `axis`, but got None.")
    return ops.ExpandDims(input, axis, name)


def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """`input` without the given axes of size 1, or without all of them.

    Args:
        input: Any tensor.
        axis: An axis or a list of them. One whose size is not 1 raises.
        name: A name for the op in a graph.

    Example:
        >>> tf.squeeze([[[1], [2]]], 0).numpy().tolist()
        [[1], [2]]
    """
    if axis is None:
        return ops.Squeeze(input, name)
    return ops.Squeeze(input, name, squeeze_dims=(axis,) if isinstance(axis, (int, np.integer)) else axis)


def transpose(a: Any, perm: Any = None, conjugate: bool = False, name: str | None = "transpose") -> Tensor:
    """Axis i of the result is axis `perm[i]` of `a`. By default the axes are reversed.

    Args:
        a: Any tensor.
        perm: Each of its axes once.
        conjugate: Whether to conjugate complex numbers too.
        name: A name for the op in a graph.

    Example:
        >>> tf.transpose([[1, 2, 3]]).numpy().tolist()
        [[1], [2], [3]]
    """
    a = convert_to_tensor(a)
    if perm is None:
        rank = rank_of(a)
        perm = tuple(range(rank - 1, -1, -1)) if type(rank) is int else ops.Range(rank - 1, -1, -1)
    op = ops.ConjugateTranspose if conjugate and a.dtype.is_complex else ops.Transpose
    return op(a, tuple(perm) if type(perm) is list else perm, name)


def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """`tensor` backwards along each axis in the list `axis`."""
    return ops.ReverseV2(tensor, axis, name=name)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """For each item i along `batch_axis`, reverse the first `seq_lengths[i]` steps along `seq_axis`."""
    if seq_axis is None:
        raise TypeError("reverse_sequence needs a `seq_axis`.")
    return ops.ReverseSequence(input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_axis, name=name)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """Move the elements by `shift` along `axis`. Those that pass the end come back at the start."""
    return ops.Roll(input, shift, axis, name=name)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """`input` stretched to `shape` by the rules of broadcasting."""
    return ops.BroadcastTo(input, tuple(shape) if type(shape) is list else shape, name=name)


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """`multiples[i]` copies of `input` side by side along each axis i.

    Args:
        input: Any tensor.
        multiples: A count for each axis.
        name: A name for the op in a graph.

    Example:
        >>> tf.tile([[1, 2]], [2, 2]).numpy().tolist()
        [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    return ops.Tile(input, tuple(multiples) if type(multiples) is list else multiples, name=name)


def _repeat_evenly(x: Tensor, count: Any, axis: int, name: str | None) -> Tensor:
    shape, rank = shape_of(x), rank_of(x)
    copies = ops.Tile(ops.ExpandDims(x, axis % rank + 1), one_differs(rank + 1, axis % rank + 1, count))
    result = ops.Reshape(copies, joined(shape[:axis], (shape[axis] * count,), shape[axis:][1:]), name=name)
    if type(shape) is not tuple and x._dims is not None:
        dims = list(x._dims)
        dims[axis] = dims[axis] * count if type(count) is int and dims[axis] is not None else None
        result.set_shape(dims)
    return result


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Each slice along `axis` several times: one count for all, or one each. No `axis` flattens."""
    x = convert_to_tensor(input)
    if axis is None or x._dims == ():
        x, axis = ops.Reshape(x, (-1,)), axis or 0
    if not isinstance(axis, int):
        raise TypeError(f"`axis` must be an int, but got {axis!r}.")
    check_axis(axis, x.ndim)
    counts = as_operand(repeats, None, dtypes.int32)
    if not counts.dtype.is_integer:
        raise TypeError(f"`repeats` must hold integers, but has the dtype {counts.dtype.name}.")
    if (counts.ndim or 0) > 1:
        raise ValueError(f"`repeats` must be a scalar or a vector, but has the shape {counts.shape}.")
    known = static_value(counts)
    if counts._dims in ((), (1,)):
        return _repeat_evenly(
            x, ops.Reshape(as_int32(counts), ()) if known is None else known.item(), axis, name
        )
    if counts._dims and x._dims and None not in (counts._dims[0], x._dims[axis]):
        if counts._dims[0] != x._dims[axis]:
            raise ValueError(f"`repeats` has {counts._dims[0]} counts for an axis of size {x._dims[axis]}.")
    shape = shape_of(x)
    counts = ops.BroadcastTo(ops.Maximum(as_int32(counts), 0), (shape[axis],))
    total = ops.Sum(counts, 0) if known is None else int(known.clip(0).sum())
    # A position's source is the number of runs that have ended by then.
    ended = ops.UnsortedSegmentSum(ops.OnesLike(counts), ops.Cumsum(counts, 0), total + 1)
    x = ops.Reshape(x, shape)  # makes the gradient dense, as TensorFlow's is
    return ops.GatherV2(x, ops.Cumsum(ended, 0)[:-1], axis, name=name)
