"""The shapes of operators and of their arguments.

An operator states its shape once, in `_layout(ruler)`. `Static` reads that as a TensorShape, and `Dynamic`
as a tensor.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import tfbind as tf
from tfbind._values.dimension import Dimension
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape


def kept(value: Any, dtype: Any = None) -> Any:
    """A parameter as a tensor, unless its value may change, as a variable's does."""
    if isinstance(value, Operand) or (isinstance(value, tf.Module) and hasattr(value, "shape")):
        if dtype is not None and value.dtype != dtype:  # type: ignore[union-attr]
            raise TypeError(f"The operator needs dtype {tf.as_dtype(dtype).name}, but got {value!r}.")
        return value
    return tf.convert_to_tensor(value, dtype)


def of_rank(value: Any, least: int, name: str, dtype: Any = None) -> Any:
    """`kept(value)`, which must have at least so many axes."""
    value = kept(value, dtype)
    if value.shape.rank is not None and value.shape.rank < least:
        raise ValueError(f"`{name}` must have at least {least} dimensions, but has shape {value.shape}.")
    return value


def sizes(x: Any) -> Any:
    """The shape of a tensor or an operator: a tuple if it is known, or else a tensor."""
    if x.shape.is_fully_defined():
        return tuple(x.shape)
    return x.shape_tensor() if hasattr(x, "shape_tensor") else tf.shape(x)


def size(x: Any, axis: int) -> Any:
    """One size of a tensor or an operator, as an int if it is known."""
    known = x.shape[axis]
    return sizes(x)[axis] if known is None else known


def joined(front: Any, back: Sequence[Any]) -> Any:
    """A shape from `sizes`, followed by more sizes."""
    if isinstance(front, tuple):
        return (*front, *back)
    return tf.concat([front, tf.stack(back)], 0) if back else front


def common(*shapes: Any) -> Any:
    """Shapes from `sizes`, broadcast together."""
    if all(isinstance(shape, tuple) for shape in shapes):
        found = functools.reduce(tf.broadcast_static_shape, map(TensorShape, shapes))
        return tuple(found)
    return functools.reduce(tf.broadcast_dynamic_shape, (tf.convert_to_tensor(x, tf.int32) for x in shapes))


def with_batch(x: Any, batch: Any, rank: int = 2) -> tf.Tensor:
    """`x`, broadcast so that `batch` stands before its last `rank` axes."""
    shape = joined(batch, [size(x, axis) for axis in range(-rank, 0)])
    is_so = isinstance(shape, tuple) and x.shape.is_fully_defined() and all(isinstance(n, int) for n in shape)
    return tf.convert_to_tensor(x) if is_so and tuple(x.shape) == shape else tf.broadcast_to(x, shape)


def same_batch(tensors: Sequence[Any], rank: int = 2) -> Any:
    """The tensors, with all but their last `rank` axes broadcast together."""
    batch = common(*(sizes(x)[:-rank] for x in tensors))
    return [with_batch(x, batch, rank) for x in tensors]


def reshaped(x: tf.Tensor, rank: int, back: Sequence[Any]) -> tf.Tensor:
    """`x` with other sizes in place of its last `rank`."""
    found = tf.reshape(x, joined(sizes(x)[:-rank], back))
    if not found.shape.is_fully_defined():
        found.set_shape(x.shape[:-rank].concatenate([n if isinstance(n, int) else None for n in back]))
    return found


class Static:
    """Measures what is known while a graph is built."""

    @staticmethod
    def batch(x: Any, rank: int = 2) -> Any:
        return x.shape[:-rank] if rank else x.shape

    @staticmethod
    def size(x: Any, axis: int) -> Any:
        return Dimension(x.shape[axis])

    @staticmethod
    def number(value: Any) -> Any:
        known = tf.get_static_value(value)
        return Dimension(None if known is None else int(known))

    @staticmethod
    def numbers(value: Any) -> Any:
        known = tf.get_static_value(value)
        return TensorShape(None if known is None else known.tolist())

    @staticmethod
    def same(*alike: Any) -> Any:
        return functools.reduce(Dimension.merge_with, alike)

    @staticmethod
    def whole(batches: Sequence[Any], rows: Any, columns: Any) -> Any:
        return functools.reduce(tf.broadcast_static_shape, batches).concatenate([rows.value, columns.value])


class Dynamic:
    """Measures with ops."""

    size = staticmethod(size)

    @staticmethod
    def batch(x: Any, rank: int = 2) -> Any:
        return sizes(x)[:-rank] if rank else sizes(x)

    @staticmethod
    def number(value: Any) -> Any:
        return tf.cast(value, tf.int32)

    numbers = number

    @staticmethod
    def same(*alike: Any) -> Any:
        return alike[0]

    @staticmethod
    def whole(batches: Sequence[Any], rows: Any, columns: Any) -> Any:
        return tf.convert_to_tensor(joined(common(*batches), [rows, columns]), tf.int32)
