"""Shapes and values as Python numbers where they are known, and as tensors only where they are not.

Code that is written with these does its shape arithmetic in Python when eager, and still builds a
correct graph for inputs of partly unknown shape.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.layout import layout_of
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor

_NESTED = {list, tuple}


def static_value(value: Any) -> np.ndarray | None:
    """A read-only array for a plain value, an eager tensor or a constant of a graph; else None."""
    if isinstance(value, Operand):
        return value._static_value() if isinstance(value, Tensor) else None
    if isinstance(value, (list, tuple)):
        if not _NESTED.isdisjoint(map(type, value)):
            nest.refuse_endless(value, nest.is_plain_container)
        parts = [static_value(item) for item in value]
        return None if any(part is None for part in parts) else np.array(parts)
    return np.asarray(value)


def shape_of(tensor: Tensor) -> Any:
    """The whole shape, for an op's input: a tuple of ints if it is known, else an int32 vector."""
    layout = layout_of(tensor._key)
    return layout.dims if layout.known else ops.Shape(tensor)


def dims_of(tensor: Tensor) -> list[Any]:
    """Each size, as an int or else an int32 scalar. The rank must be known. Ops take such a list."""
    dims = tensor._dims
    if dims is None:
        raise ValueError(f"The rank of {tensor!r} must be known here. Give it one with set_shape.")
    if None not in dims:
        return list(dims)
    shape = ops.Shape(tensor)
    return [shape[axis] if size is None else size for axis, size in enumerate(dims)]


def rank_of(tensor: Tensor) -> Any:
    """The rank, as an int or else an int32 scalar."""
    dims = tensor._dims
    return ops.Rank(tensor) if dims is None else len(dims)


def all_axes(tensor: Tensor) -> Any:
    """0 … rank - 1, for an op's input."""
    dims = tensor._dims
    return ops.Range(0, ops.Rank(tensor), 1) if dims is None else tuple(range(len(dims)))


def element_shape(shape: TensorShape) -> Tensor:
    """A static shape as the ops on tensor lists take it, with -1 for what is unknown."""
    dims = shape._dims
    sizes = -1 if dims is None else tuple(-1 if size is None else size for size in dims)
    return as_operand(sizes, dtypes.int32)


def with_known_sizes(dense_shape: Tensor, shape: TensorShape) -> Tensor:
    """A symbolic `dense_shape` in which the sizes that `shape` knows are constants."""
    dims = shape._dims
    if type(dense_shape) is EagerTensor or not dims or set(dims) == {None}:
        return dense_shape
    if None not in dims:
        return convert_to_tensor(dims, dense_shape.dtype)
    return ops.Pack([dense_shape[axis] if size is None else size for axis, size in enumerate(dims)])
