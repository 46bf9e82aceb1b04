"""Checks for the ops whose shape inference aborts. They are made only when a node is added to a graph."""

from __future__ import annotations

from tfbind._dispatch.guards.checks import Check, holds, product, within
from tfbind._values.layout import MAX_RANK

CHECKS: dict[str, list[Check]] = {
    "SplitV": [holds(lambda size_splits_rank: size_splits_rank == 1, "`size_splits` must be a vector")],
    "GatherV2": [
        holds(
            lambda indices_rank, batch_dims: abs(batch_dims) <= indices_rank,
            "`batch_dims` is out of range for the rank of `indices`",
        ),
        holds(
            lambda params_rank, batch_dims: batch_dims < max(params_rank, 1),
            "`batch_dims` must be less than the rank of `params`",
        ),
    ],
    "StridedSlice": [
        holds(
            lambda input_rank, new_axis_mask: input_rank + new_axis_mask.bit_count() <= MAX_RANK,
            f"the result would have more than {MAX_RANK} axes",
        )
    ],
    "Fill": [
        holds(
            lambda dims: product(dims[: dims.tolist().index(0)]) < 2**63,
            "the sizes before the 0 in `dims` multiply to more than an int64 holds",
        )
    ],
    "Conv2DBackpropInput": [within("strides", 1)],
}
