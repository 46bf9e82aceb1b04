"""Taking sparse arguments apart."""

from __future__ import annotations

from typing import Any

from tfbind._core.sparse_tensor import SparseTensor, SparseTensorValue
from tfbind._core.static import static_value
from tfbind._core.tensor import Tensor
from tfbind._native import errors

SPARSE = (SparseTensor, SparseTensorValue)


def as_sparse(value: Any) -> SparseTensor:
    """A SparseTensor as it is, or one made of a SparseTensorValue. Anything else is a TypeError."""
    return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)


def parts(value: Any) -> list[Tensor]:
    """Indices, values and shape, in the order that ops take them."""
    return as_sparse(value)._components()


def with_sizes(value: Any) -> SparseTensor:
    """`as_sparse`, for the kernels that abort on a negative size."""
    x = as_sparse(value)
    sizes = None if x.shape.is_fully_defined() else static_value(x.dense_shape)
    if sizes is not None:
        raise errors.InvalidArgumentError(None, None, f"`dense_shape` {sizes.tolist()} has a negative size.")
    return x


def like(original: SparseTensor, indices: Any, values: Any) -> SparseTensor:
    """Other entries in the same shape."""
    return original._rebuild([indices, values, original.dense_shape])
