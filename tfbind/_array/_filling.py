"""Tensors that hold one value, or two."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.operand import Operand
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor, from_array


def _refuse_layout(layout: Any) -> None:
    raise ValueError(f"`layout` must be None, since DTensor is not supported, but got {layout!r}.")


def _filled(shape: Any, value: int, dtype: DType, name: str) -> Tensor:
    sizes = shape._as_tensor() if isinstance(shape, Operand) else as_operand(shape, None, dtypes.int32)
    if not (sizes.dtype is dtypes.int32 or sizes.dtype is dtypes.int64 or isinstance(shape, Operand)):
        sizes = as_operand(shape, dtypes.int32)
    if sizes._dims == ():
        sizes = ops.Reshape(sizes, (1,))
    if dtype.is_bool:
        element = as_operand(bool(value))
    elif dtype.is_quantized:
        element = from_array(np.full((), value).astype(dtype._numpy), dtype)
    else:
        element = as_operand("" if dtype is dtypes.string and not value else value, dtype)
    return ops.Fill(sizes, element, name=name)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor of zeros, which are False for bool and empty for string.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements.
        layout: Must be None.
        name: A name for the op in a graph.

    Example:
        >>> tf.zeros([2], tf.int32).numpy().tolist()
        [0, 0]
    """
    if layout is not None:
        _refuse_layout(layout)
    return _filled(shape, 0, as_dtype(dtype).base_dtype, name or "zeros")


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor of ones.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements.
        layout: Must be None.
        name: A name for the op in a graph.

    Example:
        >>> tf.ones([1, 2]).numpy().tolist()
        [[1.0, 1.0]]
    """
    if layout is not None:
        _refuse_layout(layout)
    return _filled(shape, 1, as_dtype(dtype).base_dtype, name or "ones")


def zeros_like(input: Any, dtype: Any = None, name: str | None = None, layout: Any = None) -> Tensor:
    """Zeros in the shape of `input`, and in its dtype unless one is given.

    Args:
        input: The tensor to take after.
        dtype: The type of the elements.
        layout: Must be None.
        name: A name for the op in a graph.

    Example:
        >>> tf.zeros_like([[1, 2]]).numpy().tolist()
        [[0, 0]]
    """
    x = convert_to_tensor(input)
    if x.dtype is dtypes.variant and dtype in (None, dtypes.variant) and layout is None:
        return ops.ZerosLike(x, name=name)
    return zeros(shape_of(x), x.dtype if dtype is None else dtype, name or "zeros_like", layout)


def ones_like(input: Any, dtype: Any = None, name: str | None = None, layout: Any = None) -> Tensor:
    """Ones in the shape of `input`, and in its dtype unless one is given.

    Args:
        input: The tensor to take after.
        dtype: The type of the elements.
        layout: Must be None.
        name: A name for the op in a graph.

    Example:
        >>> tf.ones_like([1, 2], tf.float32).numpy().tolist()
        [1.0, 1.0]
    """
    x = convert_to_tensor(input)
    return ones(shape_of(x), x.dtype if dtype is None else dtype, name or "ones_like", layout)


def fill(dims: Any, value: Any, name: str | None = None, layout: Any = None) -> Tensor:
    """A tensor of shape `dims` in which every element is the scalar `value`.

    Args:
        dims: The size of each axis.
        value: A scalar, whose dtype the result has.
        layout: Must be None.
        name: A name for the op in a graph.

    Example:
        >>> tf.fill([2], 7).numpy().tolist()
        [7, 7]
    """
    if layout is not None:
        _refuse_layout(layout)
    return ops.Fill(dims, value, name=name)


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """A new axis of size `depth` that holds `on_value` (1) at each index, and `off_value` (0) elsewhere.

    Args:
        indices: Integers. One that is out of range gives only `off_value`.
        depth: The number of classes.
        on_value, off_value: Scalars of one dtype.
        axis: Where the new axis is, by default last.
        dtype: By default that of the values, or else float32.
        name: A name for the op in a graph.

    Example:
        >>> tf.one_hot([1, -1], 2).numpy().tolist()
        [[0.0, 1.0], [0.0, 0.0]]
    """
    wanted = None if dtype is None else as_dtype(dtype).base_dtype
    on = off = None
    if on_value is not None:
        on = as_operand(on_value, None, wanted)
    if off_value is not None:
        off = as_operand(off_value, None, wanted)
    for given in (on, off):
        if given is not None:
            wanted = wanted or given.dtype.base_dtype
            if given.dtype.base_dtype is not wanted:
                raise TypeError(
                    f"`on_value`, `off_value` and `dtype` differ: {wanted.name} and {given.dtype.name}."
                )
    wanted = wanted or dtypes.float32
    on = as_operand(1, wanted) if on is None else on
    off = as_operand(0, wanted) if off is None else off
    return ops.OneHot(indices, depth, on, off, axis=axis, name=name or "one_hot")
