"""Checks of ops on sparse and ragged tensors, segments and lists."""

from __future__ import annotations

import numpy as np

from tfbind._core import ops
from tfbind._core.guards.checks import (
    Call,
    Check,
    fits,
    holds,
    not_empty,
    one_element,
    product,
    refusal,
    shapes,
    within,
)
from tfbind._core.state import local, recording_to


def _matrix_shape(call: Call, name: str, dtype_attr: str) -> list[int] | None:
    """The dense shape of a sparse matrix, if it is known."""
    if local.graph is not None:
        return None
    with recording_to():
        parts = ops.CSRSparseMatrixToSparseTensor(*call.tensors(name), type=call.values(dtype_attr)[0])
    return parts.dense_shape.numpy().tolist()


def _has_rows(call: Call) -> None:
    shape = _matrix_shape(call, "a", "T")
    if shape and not shape[-2]:
        raise refusal(call.plan, "`a` must have rows")


def _have_one_rank(call: Call) -> None:
    a, b = (_matrix_shape(call, name, "type") for name in "ab")
    if a and b and len(a) != len(b):
        raise refusal(call.plan, f"`a` and `b` must have one rank, but have the shapes {a} and {b}")


CHECKS: dict[str, list[Check]] = {
    "SparseTensorDenseMatMul": [within("a_shape", 0)],
    "SparseToDense": [
        holds(lambda output_shape: product(output_shape) < 2**59, "`output_shape` has too many elements")
    ],
    "SparseCross SparseCrossV2 SparseCrossHashed": [
        shapes("dense_inputs[_,_]"),
        within("shapes", 0),
        fits(lambda shapes: 64.0 * shapes[0]),
    ],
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
    "RaggedGather": [
        holds(
            lambda indices_dims, PARAMS_RAGGED_RANK, OUTPUT_RAGGED_RANK: (
                OUTPUT_RAGGED_RANK == PARAMS_RAGGED_RANK + len(indices_dims) - 1
            ),
            "`OUTPUT_RAGGED_RANK` must be the number of splits plus the rank of `indices`, less one",
        )
    ],
    "RaggedCross": [
        holds(
            lambda ragged_splits_types, out_row_splits_type: (
                set(ragged_splits_types) <= {out_row_splits_type}
            ),
            "`ragged_row_splits` must have the dtype `out_row_splits_type`",
        ),
    ],
    "SparseMatrixMatMul": [Check(_has_rows, ["a"])],
    "SparseMatrixSparseMatMul": [Check(_have_one_rank, ["a", "b"])],
    "RaggedTensorToVariantGradient": [
        holds(lambda Tvalues: Tvalues.is_numeric or Tvalues.is_bool, "`Tvalues` must be a dtype of numbers"),
        shapes("dense_values_shape[_]"),
        not_empty("dense_values_shape"),
        within("dense_values_shape", 0),
        fits(lambda dense_values_shape, Tvalues: product(dense_values_shape, Tvalues.size)),
    ],
    "SparseMatrixSparseCholesky": [
        holds(
            lambda permutation: (np.sort(permutation) == np.arange(permutation.shape[-1])).all(),
            "`permutation` must hold each row's index once",
        )
    ],
    # A list takes 32 bytes for each element, set or not, and 128 while it is being copied.
    "TensorListReserve TensorListScatterV2": [fits(lambda num_elements: 128.0 * num_elements)],
    "TensorListResize TensorArrayV2 TensorArrayV3": [fits(lambda size: 128.0 * size)],
    "TensorListSetItem": [
        fits(lambda index, resize_if_index_out_of_bounds: 128.0 * index * resize_if_index_out_of_bounds)
    ],
    "TensorListGetItem TensorListSetItem": [one_element("index")],
    "TensorListScatter*": [fits(lambda indices: 128.0 * indices.max())],
}
