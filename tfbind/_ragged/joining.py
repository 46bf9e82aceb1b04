"""Joining, repeating and cutting ragged tensors along an axis."""

from __future__ import annotations

import itertools
import operator
from typing import Any

import numpy as np

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._ragged.indexing import expand_dims, stack_dynamic_partitions, taken
from tfbind._ragged.partition import RowPartition, agreed, count_to, known, length, require, sized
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
from tfbind._runtime.capacity import has_memory
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.nest import listed
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor

_BYTES_PER_PIECE = 4096  # its tensors, or their nodes in a graph


def _operands(values: Any) -> tuple[list[Any], int]:
    values = listed(values)
    hint = next((x.dtype for x in values if isinstance(x, (RaggedTensor, Tensor))), None)
    values = [as_ragged_or_dense(x, hint) for x in values]
    if len(ranks := set(map(rank_of, values))) != 1:
        raise ValueError(f"`values` must hold tensors of one rank, but has the ranks {sorted(ranks)}.")
    return values, ranks.pop()


def _depth(values: list[Any], rank: int) -> int:
    """How many partitions the values need, so that their dense axes can agree."""
    depth = max(len(parts(x)[0]) for x in values)
    differing = [axis for axis in range(depth + 1, rank) if len({x.shape[axis] for x in values} - {None}) > 1]
    return max([depth, *differing])


def _chained(levels: list[Any], flats: list[Tensor]) -> Any:
    """Tensors with equally many partitions, joined along their first axis."""
    partitions = []
    for level in zip(*levels):
        ends = itertools.accumulate(partition._total() for partition in level[:-1])
        splits = [level[0]._splits, *(x.row_limits() + end for x, end in zip(level[1:], ends))]
        widths = {partition.static_uniform_row_length for partition in level}
        partitions.append(RowPartition._of(_joined(splits, 0), widths.pop() if len(widths) == 1 else None))
    return built(partitions, _joined(flats, 0))


def _joined(tensors: list[Tensor], axis: int) -> Tensor:
    return ops.ConcatV2(tensors, axis) if len(tensors) > 1 else tensors[0]


def _interleaved(values: list[Any], axis: int, depth: int, dtype: DType) -> tuple[Any, Any, Any]:
    """For an axis above 0: the partitions before it, how many slices they make, and all slices in turn."""
    levels, flats = map(list, zip(*(deepened(x, depth, dtype) for x in values)))
    above, problem = levels[0][: axis - 1], "The tensors must have the same shape before `axis`."
    counts = [row_count(built(level[axis - 1 :], flat), dtype) for level, flat in zip(levels, flats)]
    for at in range(1, len(values)):
        flats[at] = agreed(flats[at], above, levels[at][: axis - 1], problem)
        flats[at] = require(flats[at], same(counts[0], counts[at]), problem)
    order = ops.Reshape(count_to(counts[0] * len(values), dtype), sized([len(values), counts[0]], dtype))
    rows = _chained([level[axis - 1 :] for level in levels], flats)
    return above, counts[0], taken(rows, ops.Reshape(ops.Transpose(order, (1, 0)), (-1,)))


def concat(values: Any, axis: Any, _name: Any = None) -> Any:
    """`concat`."""
    values, rank = _operands(values)
    axis, dtype = axis_of(axis, rank), splits_dtype(*values)
    depth = max(len(parts(x)[0]) for x in values)
    if axis == 0 or axis > depth:
        depth = _depth(values, rank) if axis == 0 else depth
        levels, flats = map(list, zip(*(deepened(x, depth, dtype) for x in values)))
        if axis == 0:
            return _chained(levels, flats)
        for level in levels[1:]:
            flats[0] = agreed(
                flats[0], levels[0], level, "The tensors must have the same shape before `axis`."
            )
        return built(levels[0], _joined(flats, axis - depth))
    above, _, rows = _interleaved(values, axis, _depth(values, rank), dtype)
    widths = [x.shape[axis] for x in values]
    partition = RowPartition._of(rows.row_splits[:: len(values)], None if None in widths else sum(widths))
    return built((*above, partition), rows.values)


def stack(values: Any, axis: int = 0, name: str | None = None) -> Any:
    """Tensors of one rank along a new axis. Their shapes may differ, as far as ragged axes allow."""
    values, rank = _operands(values)
    axis, dtype = axis_of(axis, rank + 1), splits_dtype(*values)
    depth = max(len(parts(x)[0]) for x in values)
    if not depth and (axis == rank or 0 < axis == rank - 1):
        return ops.Pack(values, axis=axis, name=name)
    if axis == rank or 0 < depth < axis - 1:
        return concat([expand_dims(x, axis) for x in values], axis)
    depth, dtype = max(_depth(values, rank), axis, int(rank > 1)), dtypes.int32 if rank == 1 else dtype
    if axis == 0:
        lengths = sized([row_count(x, dtype) for x in values], dtype)
        rows = _chained(*map(list, zip(*(deepened(x, depth, dtype) for x in values))))
        return built([RowPartition._of_lengths(lengths)], rows)
    above, count, rows = _interleaved(values, axis, depth, dtype)
    return built((*above, RowPartition._uniform(count, len(values), dtype)), rows)


def tile(input: Any, multiples: Any, _name: Any = None) -> Any:
    """`tile`."""
    x, multiples = as_ragged_or_dense(input), convert_to_tensor(multiples)
    depth, dtype, given = x.ragged_rank, splits_dtype(x), static_value(multiples)
    if not multiples.dtype.is_integer or not multiples.shape.is_compatible_with([x.shape.rank]):
        raise ValueError(
            f"`multiples` must have an integer for each axis of {x.shape}, but is {multiples!r}."
        )
    multiples = require(multiples, known(multiples) >= 0, "`multiples` must not be negative.")
    if x._flat.ndim != 1:
        x = built(x._partitions, ops.Tile(x._flat, ops.ConcatV2([[1], multiples[depth + 1 :]], 0)))
    for axis in range(depth, -1, -1):
        times = cast_tensor(multiples[axis], dtype) if given is None else int(given[axis])
        if same(times, 1) is True:
            continue
        rows = count_to(x._partitions[max(axis - 1, 0)]._count(), dtype)
        if axis == 0:
            return taken(x, ops.Tile(rows, sized([times], dtype)))
        old, rows = x._partitions[axis - 1], ops.Tile(ops.ExpandDims(rows, 1), sized([1, times], dtype))
        repeated = taken(built(x._partitions[axis - 1 :], x._flat), ops.Reshape(rows, (-1,)))
        new = RowPartition._of(old._splits * times, None if old._width is None else old._width * times)
        x = built((*x._partitions[: axis - 1], new), repeated.values)
    return x


def reverse(tensor: Any, axis: Any, _name: Any = None) -> Any:
    """`reverse`."""
    x, axes = as_ragged_or_dense(tensor), static_value(axis)
    if axes is None or axes.ndim != 1:
        raise TypeError("For a ragged tensor, `axis` must be a list of ints or a constant vector.")
    chosen = {axis_of(one, rank_of(x)) for one in axes.tolist()}
    return x[
        tuple(slice(None, None, -1 if at in chosen else None) for at in range(max(chosen, default=0) + 1))
    ]


def _pieces(count: int) -> int:
    if not has_memory(count * _BYTES_PER_PIECE):
        raise ValueError(f"There is no memory for {count} pieces.")
    return count


def split(value: Any, num_or_size_splits: Any, axis: Any, num: Any, _name: Any = None) -> list[Any]:
    """`split`, along a uniform axis."""
    x = as_ragged_or_dense(value)
    axis, dtype, depth = axis_of(axis, rank_of(x)), splits_dtype(x), x.ragged_rank
    size = (
        row_count(x, dtype)
        if axis == 0
        else length(x._flat, dtype, axis - depth)
        if axis > depth
        else x._partitions[axis - 1]._width
    )
    if size is None:
        raise ValueError(f"Axis {axis} is ragged, so it cannot be split.")
    sizes = cast_tensor(num_or_size_splits, dtype)
    if sizes._dims == ():
        if (num := static_value(sizes)) is None or num < 1:
            raise ValueError("The number of pieces must be positive, and known when the graph is built.")
        sizes = ops.Fill([num := _pieces(int(num))], sized(size // num, dtype))
    elif (num := sizes.shape.with_rank(1).merge_with([num])[0]) is None:
        raise ValueError("The number of pieces is unknown, so `num` is needed.")
    sizes = ops.SelectV2(ops.Equal(sizes, -1), size - ops.Sum(sizes, 0) - 1, sizes)
    fits = ops.Equal(ops.Sum(sizes, 0), size) & (sizes >= 0)
    bounds = RowPartition._of_lengths(
        require(sizes, fits, "The pieces do not add up to the size of the axis.")
    )
    return [x[(*[slice(None)] * axis, slice(bounds._at(at), bounds._at(at + 1)))] for at in range(num)]


def dynamic_partition(data: Any, partitions: Any, num_partitions: int, _name: Any = None) -> list[Any]:
    """`dynamic_partition`."""
    rows = stack_dynamic_partitions(data, partitions, _pieces(operator.index(num_partitions)))
    return [rows[at] for at in range(num_partitions)]


def squeeze(input: Any, axis: Any, _name: Any = None) -> Any:
    """`squeeze`. A ragged axis goes if all its rows have the length 1."""
    if axis is None:
        raise ValueError("To squeeze a ragged tensor, give the `axis`.")
    x, problem = as_ragged_or_dense(input), "Only an axis of size 1 can be squeezed."
    for at in sorted({axis_of(one, rank_of(x)) for one in np.ravel(axis).tolist()}, reverse=True):
        partitions, flat = parts(x)
        if at > len(partitions) or not partitions:
            x = built(partitions, ops.Squeeze(flat, squeeze_dims=(at - len(partitions),)))
            continue
        gone = max(at - 1, 0)
        sizes = known(partitions[gone].row_lengths()) if at else partitions[0]._count()
        x = built((*partitions[:gone], *partitions[gone + 1 :]), require(flat, same(sizes, 1), problem))
    return x


def select_rows(condition: Any, x: Any, y: Any) -> Any:
    """v1's `where`, in which `condition` chooses whole slices, whose shapes may then differ."""
    condition = as_ragged_or_dense(condition, dtypes.bool)
    (x, y), _ = _operands([x, y])
    depth, dtype, problem = rank_of(condition) - 1, splits_dtype(condition, x, y), "`condition` does not fit."
    above, chosen = deepened(condition, depth, dtype)
    sides, count = [], length(chosen, dtype)
    for side in (x, y):
        partitions, flat = deepened(side, depth, dtype)
        sides.append(built(partitions[depth:], flat))
        chosen = require(
            agreed(chosen, above, partitions[:depth], problem),
            same(row_count(sides[-1], dtype), count),
            problem,
        )
    rows = count_to(count, dtype)
    return built(above, taken(concat(sides, 0), ops.SelectV2(chosen, rows, rows + count)))
