"""Taking sparse arguments apart."""

from __future__ import annotations

from typing import Any

from tfbind._values.sparse_tensor import SparseTensor, SparseTensorValue
from tfbind._values.tensor import Tensor

SPARSE = (SparseTensor, SparseTensorValue)


def as_sparse(value: Any) -> SparseTensor:
    """A SparseTensor as it is, or one made of a SparseTensorValue. Anything else is a TypeError."""
    return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)


def parts(value: Any) -> list[Tensor]:
    """Indices, values and shape, in the order that ops take them."""
    return as_sparse(value)._as_components()


def like(original: SparseTensor, indices: Any, values: Any) -> SparseTensor:
    """Other entries in the same shape."""
    return original._with_components([indices, values, original.dense_shape])
