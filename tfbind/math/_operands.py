"""Giving one operand the axes of another."""

from tfbind._values import ops
from tfbind._values.tensor import Tensor


def along_rows(leading: Tensor, whole: Tensor) -> Tensor:
    """`leading`, which matches the first axes of `whole`, with axes of size 1 for the others."""
    dims, all_dims = leading._dims, whole._dims
    if dims is None or all_dims is None:
        ones = ops.Fill([ops.Rank(whole) - ops.Rank(leading)], 1)
        return ops.Reshape(leading, ops.ConcatV2([ops.Shape(leading), ones], 0))
    missing = len(all_dims) - len(dims)
    if missing and None not in dims:
        return ops.Reshape(leading, dims + (1,) * missing)
    for _ in range(missing):
        leading = ops.ExpandDims(leading, -1)
    return leading
