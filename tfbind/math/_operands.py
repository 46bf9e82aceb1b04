"""What functions on several kinds of operand share."""

from collections.abc import Callable
from typing import Any, Protocol, overload

from tfbind._core import ops
from tfbind._core.sparse_tensor import SparseTensor
from tfbind._core.tensor import Tensor


class _Elementwise(Protocol):
    @overload
    def __call__(self, x: SparseTensor, name: str | None = None) -> SparseTensor: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x: object, name: str | None = None) -> Tensor: ...


def dense_or_sparse(function: Callable[[Any, str | None], Any]) -> _Elementwise:
    """Tell type checkers that a function gives a SparseTensor for one, and else a Tensor."""
    return function  # type: ignore[return-value]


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
