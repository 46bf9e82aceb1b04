"""Checks of ops on sparse and ragged tensors, segments and lists."""

from __future__ import annotations

import numpy as np

from tfbind._core.guards.checks import (
    Check,
    fits,
    holds,
    not_empty,
    one_element,
    product,
    shapes,
    within,
)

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
    "RaggedTensorToVariantGradient": [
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
