"""Checks of ops on sparse and ragged tensors, and on segments."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from tfbind._dispatch.guards.call import Call, refusal
from tfbind._dispatch.guards.checks import (
    OVERFLOW,
    Check,
    computed,
    divides,
    fits,
    holds,
    not_empty,
    one_element,
    product,
    shapes,
    within,
)
from tfbind._values import dtypes, ops
from tfbind._values.dtypes import DType
from tfbind._values.tensor import Tensor


def _dense_shape(matrix: Tensor, dtype: DType) -> Tensor:
    return ops.CSRSparseMatrixToSparseTensor(matrix, type=dtype).dense_shape


def _has_countable_segments(segment_ids: Tensor, data: Tensor) -> Tensor:
    counts = ops.UniqueWithCounts(ops.Reshape(segment_ids, (-1,))).count
    return ops.NotEqual(counts % 256**data.dtype.size, 0)


def _has_no_overflow(sp_indices: Tensor, dense: Tensor, sp_values: Tensor) -> Tensor:
    dense = ops.ExpandDims(dense, 0)  # a scalar cannot be gathered from
    places = ops.Pad(sp_indices, [[0, 0], [1, 0]])[:, -ops.Rank(dense) :]
    places = ops.Minimum(places, ops.Shape(dense, out_type=sp_indices.dtype) - 1)
    return divides(sp_values, ops.GatherNd(dense, places))


def _size(tensor: Tensor) -> Any:
    known = tensor._dims[0] if tensor._dims else None
    return ops.Shape(tensor, out_type=dtypes.int64)[0] if known is None else known


def _cuts(splits: Tensor, below: Tensor, extra: int) -> Tensor:
    bounded = ops.Cast(splits, DstT=dtypes.int64)
    ends = ops.Equal(bounded[0], 0) & ops.Equal(bounded[-1], _size(below) - extra)
    return ends & ops.All(bounded[1:] >= bounded[:-1], 0)


def _check_splits(call: Call, nested: list[Tensor], values: Tensor) -> None:
    """Each vector of splits rises from 0 to the number of rows or values below it."""
    problem = "row splits must start at 0, never decrease, and end at the number of values"
    for splits, below in zip(nested, [*nested[1:], values]):
        extra, size = int(below is not values), below._dims[0] if below._dims else None
        if size is not None and getattr(splits, "_rises_to", None) == size - extra:
            continue
        if splits.ndim not in (1, None) or below._dims == () or not splits.dtype.is_integer:
            raise refusal(call.plan, problem)
        if size is None or (array := splits._static_value()) is None:
            call.require(partial(_cuts, splits, below, extra), problem)
            call.keep_from_folding(splits)
        elif array.size and array[0] == 0 and array[-1] == size - extra and (array[1:] >= array[:-1]).all():
            vars(splits)["_rises_to"] = size - extra
        else:
            raise refusal(call.plan, problem)


def _padded_rows_fit(call: Call) -> None:
    if set(call.plan.attrs.get("row_partition_types", [None])) <= {"ROW_SPLITS", b"ROW_SPLITS"}:
        _check_splits(call, call.tensors("row_partition_tensors"), *call.tensors("values"))


def _boxed_rows_fit(call: Call) -> None:
    if call.plan.attrs.get("batched_input"):
        _check_splits(call, call.tensors("rt_nested_splits"), *call.tensors("rt_dense_values"))


def _gathered_rank_fits(call: Call) -> None:
    plan, rank = call.plan, call.tensors("indices")[0].ndim
    if rank is not None and plan.attrs["OUTPUT_RAGGED_RANK"] != plan.lengths[0] + rank - 1:
        raise refusal(
            plan, "`OUTPUT_RAGGED_RANK` must be the number of splits plus the rank of `indices`, less one"
        )


CHECKS: dict[str, list[Check]] = {
    "SparseTensorDenseMatMul": [
        within("a_shape", 0),
        holds(
            lambda a_shape, b_dims, adjoint_a, adjoint_b: (
                product(a_shape[int(adjoint_a)], b_dims[not adjoint_b]) < 2**59
            ),
            "the result would have too many elements",
        ),
    ],
    "SegmentMean": [  # The kernel counts in the dtype of the data, and divides by 0 when that wraps around.
        computed(
            _has_countable_segments,
            "a segment has more rows than the dtype of `data` counts",
            "int8 uint8 int16 uint16",
        )
    ],
    "SparseDenseCwiseDiv": [computed(_has_no_overflow, OVERFLOW, "int32 int64")],
    "SparseToDense": [
        holds(lambda output_shape: product(output_shape) < 2**59, "`output_shape` has too many elements")
    ],
    "SparseCross SparseCrossV2 SparseCrossHashed": [
        shapes("dense_inputs[_,_]"),
        within("shapes", 0),
        fits(lambda shapes: 64.0 * shapes[0]),
    ],
    "AddManySparseToTensorsMap": [
        fits(lambda sparse_shape: 256.0 * sparse_shape[0])
    ],  # a tensor for each row
    "SparseCrossHashed": [one_element("num_buckets strong_hash")],
    "SparseCrossV2": [one_element("sep")],
    "SparseBincount": [
        within("dense_shape", 0),
        holds(
            lambda dense_shape, size: product(dense_shape[:-1][:1], size) < 2**59,
            "the result would have too many elements",
        ),
    ],
    "UnsortedSegmentJoin": [
        fits(
            lambda num_segments, inputs_dims, segment_ids_rank: (
                24 * product(num_segments, inputs_dims[segment_ids_rank:])
            )
        )
    ],
    "RaggedTensorToTensor": [
        Check(_padded_rows_fit, ["row_partition_tensors", "row_partition_types", "values"])
    ],
    "RaggedTensorToVariant": [
        Check(_boxed_rows_fit, ["rt_nested_splits", "rt_dense_values", "batched_input"])
    ],
    "RaggedGather": [Check(_gathered_rank_fits, ["indices", "PARAMS_RAGGED_RANK", "OUTPUT_RAGGED_RANK"])],
    "RaggedCross": [
        holds(
            lambda ragged_splits_types, out_row_splits_type: (
                set(ragged_splits_types) <= {out_row_splits_type}
            ),
            "`ragged_row_splits` must have the dtype `out_row_splits_type`",
        ),
    ],
    "SparseMatrixMatMul": [computed(lambda a, T: _dense_shape(a, T)[-2] > 0, "`a` must have rows")],
    "SparseMatrixSparseMatMul": [
        computed(
            lambda a, b, type: ops.Equal(*(ops.Size(_dense_shape(x, type)) for x in (a, b))),
            "`a` and `b` must have one rank",
        )
    ],
    "RaggedTensorToVariantGradient": [
        holds(lambda Tvalues: Tvalues.is_numeric or Tvalues.is_bool, "`Tvalues` must be a dtype of numbers"),
        shapes("dense_values_shape[_]"),
        not_empty("dense_values_shape"),
        within("dense_values_shape row_splits", 0),
        fits(
            lambda row_splits, dense_values_shape, Tvalues: product(
                row_splits.max(), dense_values_shape[1:], Tvalues.size
            )
        ),
        fits(lambda dense_values_shape, Tvalues: product(dense_values_shape, Tvalues.size)),
    ],
    "SparseMatrixSparseCholesky": [
        not_empty("permutation"),
        holds(
            lambda permutation: (np.sort(permutation) == np.arange(permutation.shape[-1])).all(),
            "`permutation` must hold each row's index once",
        ),
    ],
    "SparseSegmentMeanGrad* SparseSegmentSqrtNGrad* SparseSegmentSumGrad*": [
        fits(lambda grad_dims: 8.0 * grad_dims[0])  # a weight for each segment, even of empty rows
    ],
}
