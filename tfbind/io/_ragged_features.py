"""Putting a RaggedFeature together from the values and partitions that were parsed for it."""

from __future__ import annotations

from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._ragged.joining import concat
from tfbind._ragged.partition import RowPartition, agreed, require
from tfbind._ragged.tensor import RaggedTensor, built, parts
from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.io._features import RaggedFeature

_PROBLEM = "The partition of a RaggedFeature does not fit its values."


def parsed(values: Tensor, splits: list[Tensor]) -> Any:
    """What was parsed for one key, below the splits of the batch and of the steps, if it has those."""
    return built([*map(RowPartition._of, splits)], values)


def _row_lengths(kind: type, given: RaggedTensor, totals: Tensor) -> RaggedTensor:
    """The lengths of the rows of each Example, from its partition in any form and its number of values."""
    if kind is RaggedFeature.RowLengths:
        return given
    rows, flat = given._row_partition, given.flat_values
    if kind is RaggedFeature.ValueRowIds:
        counts = ops.Maximum(ops.UnsortedSegmentMax(flat, rows.value_rowids(), rows.nrows()), -1) + 1
        result = RowPartition._of_lengths(counts)
        flat = require(flat, flat >= 0, _PROBLEM)
        ids = flat + ops.GatherV2(result.row_starts(), rows.value_rowids(), 0)
        return built([result], RowPartition.from_value_rowids(ids, result.nvals()).row_lengths())
    if kind is not RaggedFeature.RowSplits:
        ends = ops.ExpandDims(totals, 1)
        given = concat([given, ends] if kind is RaggedFeature.RowStarts else [ops.ZerosLike(ends), given], 1)
    first = given[:, :1].flat_values
    lengths = given[:, 1:].flat_values - given[:, :-1].flat_values
    return built(given[:, 1:]._partitions, require(lengths, ops.Equal(first, 0), _PROBLEM))


def assembled(feature: RaggedFeature, found: dict[str, Any], key: str) -> Any:
    """The value of a feature. Its partitions come from a file, so they are always checked."""
    values: Any
    above, values = parts(found[feature.value_key or key])
    if not feature.partitions:
        return built(above, values)
    dtype = feature.row_splits_dtype
    # The values of each Example, or of each of its steps. A single Example is a batch of one.
    rows = above[-1] if above else RowPartition.from_row_lengths(ops.Shape(values)).with_dtype(dtype)
    for partition in reversed(feature.partitions):
        totals = rows.row_lengths()
        if type(partition) is RaggedFeature.UniformRowLength:
            size = partition.length
            values = RaggedTensor.from_uniform_row_length(values, cast_tensor(size, rows.dtype))
            if values.ragged_rank == 1:
                values = ops.Reshape(
                    values.flat_values, ops.ConcatV2([[-1, size], ops.Shape(values.flat_values)[1:]], 0)
                )
            rows = RowPartition._of(require(rows.row_splits(), ops.Equal(totals % size, 0), _PROBLEM) // size)
            continue
        theirs, flat = parts(found[partition.key])
        flat = agreed(cast_tensor(flat, rows.dtype), above[:-1], theirs[:-1], _PROBLEM)
        own = theirs[-1] if theirs else RowPartition.from_row_lengths(ops.Shape(flat)).with_dtype(dtype)
        lengths = _row_lengths(type(partition), built([own], flat), totals)
        rows = lengths._row_partition
        sums = ops.UnsortedSegmentSum(lengths.flat_values, rows.value_rowids(), rows.nrows())
        values = RaggedTensor.from_row_lengths(
            values, require(lengths.flat_values, ops.Equal(sums, totals), _PROBLEM)
        )
    return built((*above[:-1], rows), values) if above else values
