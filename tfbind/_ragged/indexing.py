"""Choosing parts of ragged tensors: by subscripts, by indices and by masks."""

from __future__ import annotations

import operator
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._ragged.partition import (
    RowPartition,
    agreed,
    coordinates,
    count_to,
    length,
    outer_ids,
    require,
    sized,
)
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
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, Tensor

_ALL = slice(None)


def taken(x: Any, indices: Tensor) -> Any:
    """The rows of a ragged or dense tensor at dense indices."""
    partitions, flat = parts(x)
    if not partitions:
        return ops.GatherV2(flat, indices, 0)
    outer: Any = ()
    if indices._dims == ():
        return taken(x, ops.Reshape(indices, (1,))).values
    if len(indices._dims or ()) != 1:
        outer, indices = deepened(indices, rank_of(indices) - 1, partitions[0].dtype)
    splits, flat = ops.RaggedGather(
        [x._splits for x in partitions], flat, indices, OUTPUT_RAGGED_RANK=len(partitions)
    )
    if type(indices) is not EagerTensor and indices._dims[0] is not None:
        splits[0].set_shape([indices._dims[0] + 1])
    return built([*outer, *(RowPartition._of(new, old._width) for new, old in zip(splits, partitions))], flat)


def expand_dims(input: Any, axis: Any, name: str | None = None) -> Any:
    """`expand_dims`, where the new axis is uniform."""
    x = as_ragged_or_dense(input)
    partitions, flat = parts(x)
    axis = axis if type(axis) is int and 0 <= axis <= len(partitions) else axis_of(axis, rank_of(x) + 1)
    if axis > len(partitions) or not partitions:
        return built(partitions, ops.ExpandDims(flat, axis - len(partitions), name=name))
    at, dtype = max(axis - 1, 0), partitions[0].dtype
    count = partitions[at]._count()
    new = RowPartition._uniform(count, 1, dtype) if axis else RowPartition._uniform(1, count, dtype)
    return built((*partitions[:at], new, *partitions[at:]), flat)


def _number(item: Any, dtype: DType) -> Any:
    """An index as an int or a scalar. It is clipped, so that adding a size to it cannot overflow."""
    limit = dtype.max // 2
    if isinstance(item, Operand) and type(item) is not EagerTensor:
        if not item.dtype.is_integer or item.shape.rank:
            raise TypeError(f"An index must be an integer scalar, but got {item!r}.")
        return cast_tensor(ops.Maximum(ops.Minimum(cast_tensor(item, dtypes.int64), limit), -limit), dtype)
    try:
        return max(-limit, min(operator.index(item), limit))
    except TypeError:
        raise TypeError(
            f"An index is an int, a slice, `...`, None or an integer scalar, but got {item!r}."
        ) from None


def _numbers(key: slice, dtype: DType) -> slice:
    key = slice(*(None if x is None else _number(x, dtype) for x in (key.start, key.stop, key.step)))
    if type(key.step) is int and key.step == 0:
        raise ValueError("The step of a slice cannot be zero.")
    return key


def _is_static(key: slice, size: Any) -> bool:
    return not any(isinstance(x, Tensor) for x in (key.start, key.stop, key.step, size))


def _from_start(index: Any, size: Any) -> Any:
    if type(index) is int:
        return index + size if index < 0 else index
    return ops.SelectV2(index < 0, index + size, index)


def _bounds(key: slice, size: Any, dtype: DType) -> tuple[Any, Any, Any]:
    """`key.indices(size)`, also for tensors, where `size` may be a vector."""
    if _is_static(key, size):
        return key.indices(size)
    size, step = sized(size, dtype), 1 if key.step is None else key.step
    back = int(step < 0) if type(step) is int else cast_tensor(step < 0, dtype)
    last = size - back if isinstance(back, Tensor) or back else size

    def bound(given: Any, is_start: bool) -> Any:
        if given is not None:
            return ops.Minimum(last, ops.Maximum(sized(_from_start(given, size), dtype), -back))
        if type(back) is int:
            return last if back == is_start else -back
        return last * back if is_start else last * (1 - back) - back

    return bound(key.start, True), bound(key.stop, False), step


def _run(x: Any, start: Any, stop: Any) -> Any:
    """The rows from `start` to `stop`, which are in range and in order."""
    partitions, flat = parts(x)
    cut = []
    for partition in partitions:
        splits = partition._splits[start : stop + 1]
        start, stop = partition._at(start), partition._at(stop)
        cut.append(RowPartition._of(splits - start, partition._width))
    return built(cut, flat[start:stop])


def _rows(x: RaggedTensor, key: slice) -> Any:
    dtype = x._partitions[0].dtype
    start, stop, step = _bounds(_numbers(key, dtype), x._partitions[0]._count(), dtype)
    if type(step) is int and step == 1:
        is_static = type(start) is type(stop) is int
        return _run(x, start, max(start, stop) if is_static else ops.Maximum(sized(stop, dtype), start))
    return taken(x, ops.RaggedRange(*(sized(n, dtype) for n in (start, stop, step))).rt_dense_values)


def _row(x: RaggedTensor, key: Any) -> Any:
    partition = x._partitions[0]
    count = partition._count()
    index = _from_start(key := _number(key, partition.dtype), count)
    if type(index) is type(count) is int:
        if not 0 <= index < count:
            raise IndexError(f"There is no row {key} among {count}.")
        return _run(x.values, partition._at(index), partition._at(index + 1))
    start, stop = ops.Unpack(
        ops.GatherV2(partition._splits, sized([index, index + 1], partition.dtype), 0), num=2
    )
    return _run(x.values, start, stop)


def _is_all(key: Any) -> bool:
    return type(key) is slice and key.start is key.stop is key.step is None


def _inner(x: Any, keys: list[Any]) -> Any:
    """`x[:, *keys]`."""
    if not keys or not isinstance(x, RaggedTensor):
        return x[(_ALL, *keys)] if keys else x
    (key, *rest), partition = keys, x._partitions[0]
    dtype, width = partition.dtype, partition._width
    if key is None:
        return expand_dims(_inner(x, rest), 1)
    if _is_all(key):
        return built([partition], _inner(x.values, rest))
    starts = partition.row_starts()
    if type(key) is slice:
        key = _numbers(key, dtype)
        start, stop, step = _bounds(key, partition.row_lengths(), dtype)
        splits, chosen = ops.RaggedRange(starts + start, starts + stop, sized(step, dtype), Tsplits=dtype)
        splits.set_shape(partition._splits.shape)
        if width is not None:
            width = (
                len(range(width)[key])
                if _is_static(key, width)
                else length(count_to(width, dtype)[key], dtype)
            )
        return built([RowPartition._of(splits, width)], _inner(taken(x.values, chosen), rest))
    if width is None:
        raise ValueError(
            "A ragged axis takes slices but no single index, as some rows may be too short for it."
        )
    index = _from_start(_number(key, dtype), width)
    chosen = require(starts + index, (index >= 0) & (index < width), "An index is out of range.")
    return _inner(taken(x.values, chosen), rest)


def _outer(x: Any, keys: list[Any]) -> Any:
    if not keys or not isinstance(x, RaggedTensor):
        return x[tuple(keys)] if keys else x
    key, *rest = keys
    if key is None:
        return expand_dims(_outer(x, rest), 0)
    if type(key) is slice:
        return _inner(x if _is_all(key) else _rows(x, key), rest)
    return _outer(_row(x, key), rest)


def getitem(x: RaggedTensor, key: Any) -> Any:
    """`x[key]`."""
    if type(key) is not tuple and type(key) is not list:
        return x if key is Ellipsis else _outer(x, [key])
    keys, gaps = list(key), [at for at, item in enumerate(key) if item is Ellipsis]
    used, rank = sum(item is not None for item in keys) - len(gaps), x.shape.rank
    if len(gaps) > 1 or (rank is not None and used > rank):
        raise IndexError(f"{key!r} has too many indices or ellipses for a ragged tensor of shape {x.shape}.")
    for at in gaps:
        keys[at : at + 1] = [_ALL] * (0 if at == len(keys) - 1 else rank_of(x) - used)
    return _outer(x, keys)


def _positions(partition: RowPartition, rows: Tensor, indices: Tensor) -> Tensor:
    """Where in the values the items `indices` of `rows` are."""
    starts, lengths = (ops.GatherV2(x, rows, 0) for x in (partition.row_starts(), partition.row_lengths()))
    wide = cast_tensor(indices, dtypes.int64)
    wide = require(
        wide, (wide >= 0) & (wide < cast_tensor(lengths, dtypes.int64)), "An index is beyond its row."
    )
    return starts + cast_tensor(wide, partition.dtype)


def _indices(value: Any) -> Any:
    indices = as_ragged_or_dense(value, dtypes.int64)
    if not indices.dtype.is_integer:
        raise TypeError(f"`indices` must be integers, but are {indices.dtype.name}.")
    return indices


def gather(params: Any, indices: Any, _validate: Any, axis: Any, batch_dims: int, _name: Any = None) -> Any:
    """`gather`."""
    if type(params) is RaggedTensor and isinstance(indices, Tensor) and axis is None and not batch_dims:
        return taken(params, indices)
    indices = _indices(indices)
    params = params if isinstance(params, Operand) else as_ragged_or_dense(params)
    if batch_dims:
        batch_dims = axis_of(
            batch_dims + (rank_of(indices) if batch_dims < 0 else 0), rank_of(indices) + 1, "batch_dims"
        )
    axis = batch_dims if axis is None else axis
    if type(axis) is not int or axis:
        params = as_ragged_or_dense(params)
        axis = axis_of(axis, rank_of(params))
    if axis < batch_dims:
        raise ValueError(f"`axis` is {axis}, but must be at least `batch_dims`, which is {batch_dims}.")
    (inner, flat), depth = parts(indices), len(parts(params)[0])
    if axis == 0:
        return built(
            inner, params.sparse_read(flat) if hasattr(params, "sparse_read") else taken(params, flat)
        )
    if axis > depth and not inner and not batch_dims:
        return built(params._partitions, ops.GatherV2(params._flat, flat, axis - depth))
    dtype = splits_dtype(params, indices)
    partitions, values = deepened(params, axis, dtype)
    above, rows, values = partitions[: axis - 1], partitions[axis - 1], built(partitions[axis:], values)
    # First give the indices one row for each of `rows`.
    if batch_dims:
        inner, flat = deepened(indices, batch_dims - 1, dtype)
        problem = "The first `batch_dims` axes of `params` and `indices` must agree."
        flat = agreed(flat, inner[: batch_dims - 1], above[: batch_dims - 1], problem)
        indices = built(inner[batch_dims - 1 :], flat)
        fits = same(row_count(indices, dtype), partitions[batch_dims - 1]._count())
        indices = built(inner[batch_dims - 1 :], require(flat, fits, problem))
        if axis > batch_dims:
            indices = taken(indices, outer_ids(above[batch_dims - 1 :]))
    else:
        indices = taken(expand_dims(indices, 0), ops.ZerosLike(rows.row_starts()))
    inner, flat = parts(indices)
    owners = outer_ids(inner) if inner else count_to(rows._count(), dtype)
    owners = owners[(_ALL, *[None] * (rank_of(flat) - 1))]
    return built((*above, *inner), taken(values, _positions(rows, owners, flat)))


def gather_nd(params: Any, indices: Any, batch_dims: int, _name: Any, bad_indices_policy: str) -> Any:
    """`gather_nd`."""
    if batch_dims or bad_indices_policy not in ("", "DEFAULT", "ERROR"):
        raise ValueError("For ragged tensors, gather_nd takes no `batch_dims` and no `bad_indices_policy`.")
    params, (outer, flat) = as_ragged_or_dense(params), parts(_indices(indices))
    if rank_of(flat) < 1 + bool(outer) or (count := flat._dims[-1]) is None:
        raise ValueError("The last axis of `indices` must be uniform, and of a known size.")
    if not isinstance(params, RaggedTensor):
        return built(outer, ops.GatherNd(params, flat))
    if count == 0:
        return built(outer, taken(expand_dims(params, 0), ops.Fill(ops.Shape(flat)[:-1], 0)))
    partitions, values = deepened(params, count - 1, splits_dtype(params))
    at = flat[..., 0]
    for axis in range(1, count):
        at = _positions(partitions[axis - 1], at, flat[..., axis])
    return built(outer, taken(built(partitions[count - 1 :], values), at))


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """`data` without the slices where `mask` is false. Unlike `tf.boolean_mask`, it keeps all axes."""
    del name
    data, mask = as_ragged_or_dense(data), as_ragged_or_dense(mask, dtypes.bool)
    if mask.dtype is not dtypes.bool or not mask.shape.rank:
        raise ValueError(f"`mask` must be bool, with a known rank of at least 1, but is {mask!r}.")
    depth, dtype, problem = rank_of(mask) - 1, splits_dtype(data, mask), "`mask` does not fit `data`."
    (partitions, flat), (theirs, keep) = deepened(data, depth, dtype), deepened(mask, depth, dtype)
    if flat._dims == ():
        raise ValueError("A scalar cannot be masked.")
    values = built(partitions[depth:], flat)
    keep = agreed(keep, partitions[:depth], theirs, problem)
    keep = require(keep, same(length(keep, dtype), row_count(values, dtype)), problem)
    kept = taken(values, ops.Reshape(ops.Where(keep), (-1,)))
    if not depth:
        return kept
    before = RowPartition._of_lengths(cast_tensor(keep, dtype))._splits
    return built(
        (*partitions[: depth - 1], RowPartition._of(ops.GatherV2(before, partitions[depth - 1]._splits, 0))),
        kept,
    )


def true_coordinates(condition: RaggedTensor) -> Tensor:
    """`where(condition)`."""
    found = ops.Where(condition._flat)
    outer = cast_tensor(ops.GatherV2(coordinates(condition._partitions), found[:, 0], 0), dtypes.int64)
    return ops.ConcatV2([outer, found[:, 1:]], 1)


def stack_dynamic_partitions(
    data: Any, partitions: Any, num_partitions: Any, name: str | None = None
) -> RaggedTensor:
    """A ragged tensor whose row `i` holds the slices of `data` at which `partitions` is `i`."""
    del name
    data, ids = as_ragged_or_dense(data), as_ragged_or_dense(partitions, dtypes.int32)
    if rank_of(ids) == 0:
        data, ids = expand_dims(data, 0), expand_dims(ids, 0)
    depth, dtype, problem = rank_of(ids) - 1, splits_dtype(data, ids), "`partitions` does not fit `data`."
    (ours, flat), (theirs, ids) = deepened(data, depth, dtype), deepened(ids, depth, dtype)
    values, ids = (
        built(ours[depth:], flat),
        cast_tensor(agreed(ids, ours[:depth], theirs, problem), dtypes.int64),
    )
    ids = require(ids, same(length(ids, dtype), row_count(values, dtype)), problem)
    order = ops.TopKV2(-ids, ops.Size(ids)).indices  # ties keep their order
    count = convert_to_tensor(num_partitions, dtype_hint=dtypes.int64)
    ids = require(ids, ids < cast_tensor(count, dtypes.int64), "`partitions` must be below `num_partitions`.")
    rows = RowPartition.from_value_rowids(ops.GatherV2(ids, order, 0), count)
    return built([rows.with_dtype(dtype)], taken(values, order))
