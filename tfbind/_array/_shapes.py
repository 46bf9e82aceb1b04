"""Asking for shapes, and computing with them."""

from __future__ import annotations

import itertools
import math
from typing import Any

from tfbind._array._casting import cast
from tfbind._array._common import is_sparse
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import constant, convert_to_tensor
from tfbind._values.shape import TensorShape, as_shape
from tfbind._values.tensor import EagerTensor, Tensor


def _is_foldable(x: Tensor) -> bool:
    """Whether a graph can have the shape as a constant. When eager, the op is the quicker way."""
    return local.graph is not None and x.shape.is_fully_defined()


def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The sizes of `input` as a vector, of int32 by default.

    Args:
        input: Any tensor. Unlike its `shape` attribute, this also has the sizes that only a run shows.
        out_type: int32 or int64.
        name: A name for the op in a graph.

    Example:
        >>> tf.shape(tf.zeros([2, 3])).numpy().tolist()
        [2, 3]
    """
    if type(input) is not EagerTensor:
        if is_sparse(input):
            return cast(input.dense_shape, out_type or dtypes.int32, name)
        input = convert_to_tensor(input)
    if _is_foldable(input):
        return constant(input._dims, out_type or dtypes.int32, name=name or "Shape")
    return ops.Shape(input, name=name) if out_type is None else ops.Shape(input, out_type=out_type, name=name)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The shape of each of a list of tensors of one dtype."""
    return ops.ShapeN(input, out_type=out_type, name=name)


def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of elements as a scalar, of int32 by default.

    Args:
        input: Any tensor.
        out_type: int32 or int64.
        name: A name for the op in a graph.

    Example:
        >>> tf.size(tf.zeros([2, 3])).numpy().tolist()
        6
    """
    if is_sparse(input):
        return ops.Prod(cast(input.dense_shape, out_type or dtypes.int32), 0, name=name)
    x = convert_to_tensor(input)
    if _is_foldable(x) or out_type not in (None, dtypes.int32, dtypes.int64) and x.shape.is_fully_defined():
        return constant(math.prod(x._dims), out_type or dtypes.int32, name=name or "Size")
    return ops.Size(x, out_type=out_type, name=name)


def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes, as an int32 scalar."""
    if is_sparse(input):
        return size(input.dense_shape, name=name)
    dims = (x := convert_to_tensor(input))._dims
    return ops.Rank(x, name=name) if dims is None else constant(len(dims), name=name or "Rank")


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, checked against `shape` when it is computed. In a graph it also gains that static shape."""
    shape = as_shape(shape)
    return ops.Identity(x, name=name) if shape.rank is None else ops.EnsureShape(x, shape=shape, name=name)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape that two shapes, given as vectors, broadcast to."""
    return ops.BroadcastArgs(shape_x, shape_y)


def broadcast_static_shape(shape_x: TensorShape, shape_y: TensorShape) -> TensorShape:
    """The TensorShape that two TensorShapes broadcast to, as far as it is known."""
    if shape_x.rank is None or shape_y.rank is None:
        return TensorShape(None)
    dims = []
    for pair in itertools.zip_longest(shape_x.as_list()[::-1], shape_y.as_list()[::-1], fillvalue=1):
        wide = set(pair) - {1, None}
        if len(wide) > 1:
            raise ValueError(f"The shapes {shape_x} and {shape_y} do not broadcast together.")
        dims.append(wide.pop() if wide else None if None in pair else 1)
    return TensorShape(dims[::-1])


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates, one row per axis, of flat `indices` into a tensor of shape `dims`."""
    return ops.UnravelIndex(indices, dims, name=name)
