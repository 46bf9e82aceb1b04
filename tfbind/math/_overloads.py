"""The types of functions that take a dense or a sparse tensor."""

from collections.abc import Callable
from typing import Any, Protocol, overload

from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor


class _Elementwise(Protocol):
    @overload
    def __call__(self, x: SparseTensor, name: str | None = None) -> SparseTensor: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x: object, name: str | None = None) -> Tensor: ...


def dense_or_sparse(function: Callable[[Any, str | None], Any]) -> _Elementwise:
    """Tell type checkers that a function gives a SparseTensor for one, and else a Tensor."""
    return function  # type: ignore[return-value]
