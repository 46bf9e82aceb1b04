"""Ragged tensors from lists, ranges, other ragged tensors and crosses of features."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._ragged.partition import RowPartition, agreed, partition_dtype
from tfbind._ragged.tensor import RaggedTensor, as_ragged_or_dense, built, splits_dtype
from tfbind._ragged.value import from_lists
from tfbind._values import convert, dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor, SparseTensorValue
from tfbind._values.tensor import Tensor

_RANGE_DTYPES = (dtypes.int32, dtypes.int64, dtypes.bfloat16, dtypes.float32, dtypes.float64)
_DEFAULT_HASH_KEY = 0xDECAFCAFFE


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A ragged tensor of nested lists. By default every axis but the first is ragged."""
    if isinstance(pylist, RaggedTensor):
        raise TypeError("`pylist` is a RaggedTensor already.")
    values, nested_splits, shape = from_lists(pylist, ragged_rank, inner_shape)
    kind = partition_dtype(row_splits_dtype)
    flat = convert.constant(values, dtype, shape, name or "values")
    return built([RowPartition._of(convert.constant(splits, kind)) for splits in nested_splits], flat)


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """A row `range(starts[i], limits[i], deltas[i])` for each `i`. With one argument, they start at 0."""
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    bounds = [convert_to_tensor(x, dtype) for x in given]
    if any(x.dtype not in _RANGE_DTYPES for x in bounds):
        raise TypeError(f"A range is made of integers or floats, not {[x.dtype.name for x in bounds]}.")
    dtype = max((x.dtype for x in bounds), key=_RANGE_DTYPES.index)
    bounds = [cast_tensor(x, dtype) for x in bounds]
    splits, values = ops.RaggedRange(*bounds, Tsplits=partition_dtype(row_splits_dtype), name=name)
    return built([RowPartition._of(splits)], values)


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` with the flat values of each ragged argument, in the partitions that those must share."""
    leaves = nest.flatten((args, kwargs))
    ragged = [x for x in leaves if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    first, problem = ragged[0], "The ragged arguments must have the same partitions."

    def flat(x: Any) -> Any:
        if not isinstance(x, RaggedTensor):
            return x
        if x.ragged_rank != first.ragged_rank or not x._flat.shape[:1].is_compatible_with(
            first._flat.shape[:1]
        ):
            raise ValueError(problem)
        return agreed(x._flat, first._partitions, x._partitions, problem)

    args, kwargs = nest.pack_sequence_as((args, kwargs), [*map(flat, leaves)])
    return first.with_flat_values(op(*args, **kwargs))


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """The row of each value, from where the rows start and end."""
    del name
    ids = RowPartition.from_row_splits(splits).value_rowids()
    return ids if out_type is None else cast_tensor(ids, dtypes.as_dtype(out_type))


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    """Where the rows start and end, from the sorted row of each value."""
    del name
    rows = RowPartition.from_value_rowids(segment_ids, num_segments)
    default = rows.dtype if isinstance(segment_ids, Tensor) else getattr(num_segments, "dtype", dtypes.int64)
    return cast_tensor(rows.row_splits(), dtypes.as_dtype(out_type or default))


def _cross(inputs: Any, name: str | None, **attrs: Any) -> RaggedTensor:
    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"`inputs` must be a list, but got a {type(inputs).__name__}.")
    if not inputs:
        raise ValueError("`inputs` is empty.")
    inputs = [
        SparseTensor.from_value(x)
        if isinstance(x, (SparseTensor, SparseTensorValue))
        else as_ragged_or_dense(x)
        for x in inputs
    ]
    order = "".join(
        "R" if isinstance(x, RaggedTensor) else "S" if isinstance(x, SparseTensor) else "D" for x in inputs
    )
    ragged, sparse, dense = ([x for x, kind in zip(inputs, order) if kind == wanted] for wanted in "RSD")
    if any(x.shape.rank not in (2, None) for x in ragged):
        raise ValueError("The ragged `inputs` of a cross must be matrices.")

    def feature(x: Tensor) -> Tensor:
        return cast_tensor(x, dtypes.int64) if x.dtype.is_integer else x

    values, splits = ops.RaggedCross(
        [feature(x.values) for x in ragged],
        [cast_tensor(x.row_splits, splits_dtype(*ragged)) for x in ragged],
        [x.indices for x in sparse],
        [feature(x.values) for x in sparse],
        [x.dense_shape for x in sparse],
        [*map(feature, dense)],
        input_order=order,
        out_values_type=dtypes.int64 if attrs["hashed_output"] else dtypes.string,
        out_row_splits_type=splits_dtype(*ragged),
        name=name,
        **attrs,
    )
    return built([RowPartition._of(splits)], values)


def cross(inputs: Any, name: str | None = None) -> RaggedTensor:
    """Per row, every combination of one feature from each ragged, sparse or dense matrix, joined by "_X_"."""
    return _cross(inputs, name, hashed_output=False, num_buckets=0, hash_key=0)


def cross_hashed(
    inputs: Any, num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> RaggedTensor:
    """`cross`, with each combination hashed to an int64, modulo `num_buckets` unless that is 0."""
    key = _DEFAULT_HASH_KEY if hash_key is None else hash_key
    signed = key - 2**64 if key >= 2**63 else key
    return _cross(inputs, name, hashed_output=True, num_buckets=num_buckets or 0, hash_key=signed)
