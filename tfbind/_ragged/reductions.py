"""Reductions, running sums and products of ragged tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind import math
from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._ragged.indexing import expand_dims
from tfbind._ragged.partition import RowPartition, agreed, coordinates, length, require, sized
from tfbind._ragged.tensor import (
    RaggedTensor,
    as_ragged_or_dense,
    axis_of,
    built,
    deepened,
    parts,
    rank_of,
    row_count,
    splits_dtype,
)
from tfbind._values import dtypes, ops
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor

Segments = Callable[[Tensor, Tensor, Any], Tensor]  # as UnsortedSegmentSum
Dense = Callable[[Any, Any], Tensor]  # as reduce_sum


def _by_ids(combine: Segments, x: Any, ids: Tensor, count: Any) -> Any:
    """The rows of `x` that share an id combined, position by position. Negative ids are left out."""
    partitions, flat = parts(x)
    result = []
    for partition in partitions:
        if partition._width is None:
            rows = RowPartition._of_lengths(
                ops.Maximum(ops.UnsortedSegmentMax(partition.row_lengths(), ids, count), 0)
            )
        else:
            rows = RowPartition._uniform(count, partition._width, partition.dtype)
        owners = ops.GatherV2(ids, partition.value_rowids(), 0)
        places = ops.GatherV2(rows._splits, ops.Maximum(owners, 0), 0) + partition.offsets_in_rows()
        ids, count = ops.SelectV2(owners < 0, -1, places), rows._total()
        result.append(rows)
    return built(result, combine(flat, ids, count))


def segments(combine: Segments, data: Any, segment_ids: Any, num_segments: Any, _name: Any = None) -> Any:
    """An `unsorted_segment_` function."""
    data, ids = as_ragged_or_dense(data), as_ragged_or_dense(segment_ids)
    if rank_of(ids) == 0:
        data, ids = expand_dims(data, 0), expand_dims(ids, 0)
    depth, dtype, problem = rank_of(ids) - 1, splits_dtype(data, ids), "`segment_ids` does not fit `data`."
    (partitions, flat), (theirs, ids) = deepened(data, depth, dtype), deepened(ids, depth, dtype)
    data, ids = (
        built(partitions[depth:], flat),
        cast_tensor(agreed(ids, partitions[:depth], theirs, problem), dtype),
    )
    ids, count = (
        require(ids, same(length(ids, dtype), row_count(data, dtype)), problem),
        static_value(num_segments),
    )
    return _by_ids(combine, data, ids, cast_tensor(num_segments, dtype) if count is None else int(count))


def _axes(x: Any, axis: Any) -> list[int]:
    """The axes to reduce, from the last to the first."""
    if type(axis) is int and 0 <= axis <= len(parts(x)[0]):
        return [axis]
    if axis is None:
        return list(range(rank_of(x)))[::-1]
    if (given := static_value(axis)) is None:
        raise ValueError("For a ragged tensor, `axis` must be known when the graph is built.")
    return sorted({axis_of(one, rank_of(x)) for one in np.ravel(given).tolist()}, reverse=True)


def _along(dense: Dense, combine: Segments, x: Any, axis: int) -> Any:
    partitions, flat = parts(x)
    if axis > len(partitions) or not partitions:
        return built(partitions, dense(flat, axis - len(partitions)))
    if axis == 0:
        return _by_ids(combine, x, ops.ZerosLike(partitions[0].row_starts()), 1).values
    rows = partitions[axis - 1]
    return built(
        partitions[: axis - 1],
        _by_ids(combine, built(partitions[axis:], flat), rows.value_rowids(), rows._count()),
    )


def _in_float32(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` of a ragged tensor, in float32 for a narrower float, whose sums would stop growing."""

    def widened(x: Any, *args: Any) -> Any:
        partitions, flat = parts(x := as_ragged_or_dense(x))
        if not (flat.dtype.is_floating and flat.dtype.size < 4):
            return function(x, *args)
        above, result = parts(function(built(partitions, cast_tensor(flat, dtypes.float32)), *args))
        return built(above, cast_tensor(result, flat.dtype))

    return widened


def reduce(dense: Dense, combine: Segments, x: Any, axis: Any, keepdims: Any, _name: Any = None) -> Any:
    """A reduction, given its forms for a dense axis and for segments."""
    x = as_ragged_or_dense(x)
    if axis is None:
        total = dense(parts(x)[1], None)
        return ops.Reshape(total, (1,) * rank_of(x)) if keepdims else total
    for one in _axes(x, axis):
        x = _along(dense, combine, x, one)
        x = expand_dims(x, one) if keepdims else x
    return x


reduce_sum = _in_float32(functools.partial(reduce, math.reduce_sum, ops.UnsortedSegmentSum))
reduce_max = functools.partial(reduce, math.reduce_max, ops.UnsortedSegmentMax)


def all_in_segments(x: Tensor, ids: Tensor, count: Any) -> Tensor:
    """Whether all of each segment is true."""
    return ~any_in_segments(ops.LogicalNot(x), ids, count)


def any_in_segments(x: Tensor, ids: Tensor, count: Any) -> Tensor:
    """Whether any of each segment is true."""
    return ops.UnsortedSegmentMax(ops.SelectV2(x, 1, 0), ids, count) > 0


@_in_float32
def reduce_mean(x: Any, axis: Any, keepdims: Any, _name: Any = None) -> Any:
    """`reduce_mean`. That of integers is a float, and that of an empty row is NaN."""
    partitions, flat = parts(x := as_ragged_or_dense(x))
    above, total = parts(reduce_sum(x, axis, keepdims))
    if flat.ndim == 1 and not keepdims and type(axis) is int and axis in (-1, len(partitions)):
        count = partitions[-1].row_lengths()
    else:  # counted in integers, since a narrow float stops counting
        count = parts(
            reduce_sum(built(partitions, ops.Fill(ops.Shape(flat), sized(1, dtypes.int64))), axis, keepdims)
        )[1]
    if total.dtype.is_integer:
        total = total / 1
    return built(above, total / cast_tensor(count, total.dtype))


def _spread(x: Any, reduced: Any, axes: list[int]) -> Tensor:
    """For each flat value of `x`, the part of a reduction with `keepdims` to which it belongs."""
    partitions, dtype = x._partitions, splits_dtype(x)
    theirs, values = deepened(reduced, len(partitions), dtype)
    at = coordinates(partitions) * [int(axis not in axes) for axis in range(len(partitions) + 1)]
    index = at[:, 0]
    for axis, partition in enumerate(theirs, 1):
        index = ops.GatherV2(partition._splits, index, 0) + at[:, axis]
    return ops.GatherV2(values, index, 0)


@_in_float32
def reduce_variance(x: Any, axis: Any, keepdims: Any, _name: Any = None) -> Any:
    """`reduce_variance`."""
    partitions, flat = parts(x := as_ragged_or_dense(x))
    flat = flat / 1 if flat.dtype.is_integer else flat
    offset = flat - _spread(x, reduce_mean(built(partitions, flat), axis, True), _axes(x, axis))
    squares = math.real(ops.Conj(offset) * offset) if flat.dtype.is_complex else ops.Square(offset)
    return reduce_mean(built(partitions, squares), axis, keepdims)


@_in_float32
def reduce_std(x: Any, axis: Any, keepdims: Any, _name: Any = None) -> Any:
    """`reduce_std`."""
    partitions, flat = parts(reduce_variance(x, axis, keepdims))
    return built(partitions, ops.Sqrt(flat))


@_in_float32
def reduce_logsumexp(x: Any, axis: Any, keepdims: Any, _name: Any = None) -> Any:
    """`reduce_logsumexp`."""
    partitions, flat = parts(x)
    above, most = parts(reduce_max(built(partitions, ops.StopGradient(flat)), axis, True))
    most = built(above, ops.SelectV2(ops.IsFinite(most), most, 0))
    powers = built(partitions, ops.Exp(flat - _spread(x, most, _axes(x, axis))))
    above, total = parts(reduce_sum(powers, axis, keepdims))
    return built(above, ops.Log(total)) + (most if keepdims else reduce_sum(most, axis, False))


def moments(x: Any, axes: Any, _shift: Any, keepdims: Any, _name: Any = None) -> tuple[Any, Any]:
    """`moments`."""
    return reduce_mean(x, axes, keepdims), reduce_variance(x, axes, keepdims)


@_in_float32
def softmax(logits: Any, axis: Any, logarithm: bool) -> Any:
    """`softmax` or `log_softmax`."""
    partitions, flat = parts(x := as_ragged_or_dense(logits))
    [axis] = _axes(x, -1 if axis is None else axis)

    def spread(reduction: Any, values: Tensor) -> Tensor:
        if axis == len(partitions):
            rows = reduction(built(partitions[-1:], values), 1, False)
            return ops.GatherV2(rows, partitions[-1].value_rowids(), 0)
        return _spread(x, reduction(built(partitions, values), axis, True), [axis])

    shifted = flat - spread(reduce_max, ops.StopGradient(flat))
    total = spread(reduce_sum, powers := ops.Exp(shifted))
    return built(partitions, shifted - ops.Log(total) if logarithm else powers / total)


def cumsum(x: Any, axis: Any, exclusive: bool, reverse: bool, name: str | None = None) -> Any:
    """`cumsum`. Rows are padded for it, since a sum across all rows would round away their small values."""
    partitions, flat = parts(x := as_ragged_or_dense(x))
    axis = axis_of(axis, rank_of(x))
    if axis > len(partitions):
        return built(partitions, math.cumsum(flat, axis - len(partitions), exclusive, reverse, name))
    below = partitions[max(axis - 1, 0) :]
    sums = math.cumsum(built(below, flat).to_tensor(), min(axis, 1), exclusive, reverse)
    return built(partitions, ops.GatherNd(sums, coordinates(below), name=name))


def _matrices(x: Any, depth: int, dtype: Any) -> tuple[Any, Tensor, Tensor, Tensor]:
    """The partitions above a batch of matrices, the matrices padded, and their heights and widths."""
    partitions, flat = deepened(x, depth + 2, dtype)
    rows, columns = partitions[depth:]
    lengths, ids = columns.row_lengths(), rows.value_rowids()
    if columns._width is None:
        widths = ops.Maximum(ops.UnsortedSegmentMax(lengths, ids, rows._count()), 0)
        fits = ops.Equal(ops.GatherV2(widths, ids, 0), lengths)
        flat = require(flat, fits, "The rows of each matrix must be equally long.")
    else:
        widths = ops.ZerosLike(rows.row_starts()) + columns._width
    return partitions[:depth], built((rows, columns), flat).to_tensor(), rows.row_lengths(), widths


def matmul(dense: Callable[..., Tensor], a: Any, b: Any, *options: Any) -> Any:
    """`matmul`, for matrices whose sizes differ within a batch."""
    a, b = as_ragged_or_dense(a), as_ragged_or_dense(b)
    turned = options[0] or options[2], options[1] or options[3]
    rank, dtype = rank_of(a), splits_dtype(a, b)
    if (
        isinstance(a, RaggedTensor)
        and rank_of(a._flat) > 1
        and not turned[0]
        and not isinstance(b, RaggedTensor)
        and rank_of(b) == 2
    ):
        return built(a._partitions, dense(a._flat, b, *options))
    if rank != rank_of(b) or rank < 2:
        raise ValueError(
            f"Ragged matrices need one rank of at least 2, but have the shapes {a.shape} and {b.shape}."
        )
    if rank == 2:
        a, b = expand_dims(a, 0), expand_dims(b, 0)
    (above, left, *ours), (others, right, *theirs) = (_matrices(x, rank_of(x) - 3, dtype) for x in (a, b))
    (heights, inner), (also_inner, widths) = (
        sizes[::-1] if turn else sizes for sizes, turn in zip((ours, theirs), turned)
    )
    problem = "The sizes of the ragged matrices do not allow their product."
    left = require(
        agreed(left, above, others, problem), same(length(left, dtype), length(right, dtype)), problem
    )
    left = require(left, ops.Equal(inner, also_inner) | ops.Equal(heights, 0) | ops.Equal(widths, 0), problem)
    # A matrix that gives no result may have made its side's padding longer than the other's.
    size = ops.Minimum(ops.Shape(left)[1 if turned[0] else 2], ops.Shape(right)[2 if turned[1] else 1])
    left = left[:, :size] if turned[0] else left[:, :, :size]
    product = dense(left, right[:, :, :size] if turned[1] else right[:, :size], *options)
    if rank == 2:
        return product[0]
    rows = RowPartition._of_lengths(heights, a.shape[-1 if turned[0] else -2])
    if (width := b.shape[-2 if turned[1] else -1]) is not None:
        values = ops.GatherNd(product, coordinates([rows]))
        values.set_shape([None, width])
        return built((*above, rows), values)
    columns = RowPartition._of_lengths(ops.GatherV2(widths, rows.value_rowids(), 0))
    return built((*above, rows, columns), ops.GatherNd(product, coordinates([rows, columns])))
