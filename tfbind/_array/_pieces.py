"""Joining tensors, cutting them into rectangular pieces, and padding."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tfbind._array._common import check_axis
from tfbind._array._filling import ones_like
from tfbind._array._identities import identity
from tfbind._dispatch import opdef
from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import Plan
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.dimension import Dimension
from tfbind._values.operand import Operand
from tfbind._values.static import static_value
from tfbind._values.tensor import EagerTensor, Tensor, only_eager


@functools.lru_cache(maxsize=128)
def _joining(count: int, axis: int) -> tuple[Plan, Tensor]:
    return Plan(opdef.get("ConcatV2"), {}, (count, -1)), as_operand(axis)


def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """Tensors joined along an axis that they already have.

    Args:
        values: Tensors of one dtype, whose shapes differ only along `axis`.
        axis: An axis, counted from the end if it is negative.
        name: A name for the op in a graph.

    Example:
        >>> tf.concat([[[1], [2]], [[3], [4]]], axis=1).numpy().tolist()
        [[1, 3], [2, 4]]
    """
    if not isinstance(values, (list, tuple)):
        values = [values]
    if len(values) == 1:
        if as_operand(axis, None, dtypes.int32).ndim:
            raise ValueError(f"`axis` must be a scalar, but got {axis!r}.")
        return identity(values[0], name)
    if type(axis) is not int or not only_eager(map(type, values)):
        return ops.ConcatV2(values, axis, name=name)
    plan, where = _joining(len(values), axis)
    return execute(plan, (*values, where), name)


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Tensors of one shape joined along a new axis.

    Args:
        values: Tensors of one shape and dtype.
        axis: Where the new axis is in the result.
        name: A name for the op in a graph.

    Example:
        >>> tf.stack([[1, 2], [3, 4]], axis=1).numpy().tolist()
        [[1, 3], [2, 4]]
    """
    if axis == 0 and not (isinstance(values, (list, tuple)) and values and isinstance(values[0], Operand)):
        return convert_to_tensor(values, name=name)
    if axis == 0:
        return ops.Pack(values, name=name)
    rank = as_operand(values[0]).ndim
    check_axis(axis, None if rank is None else rank + 1)
    return ops.Pack(values, axis=axis, name=name)


def parallel_stack(values: Any, name: str | None = "parallel_stack") -> Tensor:
    """The same as `stack` along axis 0."""
    return ops.Pack(values, name=name)


def unstack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack") -> list[Tensor]:
    """The slices along `axis`, as a list. `num` is their number, for when the shape does not tell.

    Args:
        value: A tensor with at least one axis.
        num: The size of the axis, if the shape does not have it.
        axis: An axis, counted from the end if it is negative.
        name: A name for the op in a graph.

    Example:
        >>> [x.numpy().tolist() for x in tf.unstack([[1, 2], [3, 4]], axis=1)]
        [[1, 3], [2, 4]]
    """
    if num is None:
        value = convert_to_tensor(value)
        check_axis(axis, value.ndim)
        num = None if value._dims is None else value._dims[axis]
        if num is None:
            raise ValueError(f"The shape {value.shape} does not give the size of axis {axis}. Pass `num`.")
    return ops.Unpack(value, num=num, axis=axis, name=name)


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str | None = "split"
) -> list[Tensor]:
    """Cut along `axis` into so many equal pieces, or into given sizes, of which one may be -1.

    Args:
        value: The tensor to cut.
        num_or_size_splits: A number that divides the axis, or the size of each piece.
        axis: An axis, counted from the end if it is negative.
        num: The number of pieces, if the sizes are a tensor of unknown length.
        name: A name for the op in a graph.

    Example:
        >>> [x.numpy().tolist() for x in tf.split([1, 2, 3, 4], [1, -1])]
        [[1], [2, 3, 4]]
    """
    if isinstance(num_or_size_splits, (int, np.integer, Dimension)):
        if num not in (None, num_or_size_splits):
            raise ValueError(
                f"`num` is {num}, but `num_or_size_splits` asks for {num_or_size_splits} pieces."
            )
        return ops.Split(axis, value, num_split=int(num_or_size_splits), name=name)
    sizes = as_operand(num_or_size_splits)
    if sizes._dims == ():
        raise ValueError("`num_or_size_splits` must be a Python int or a vector, but got a scalar tensor.")
    if num is None:
        num = sizes._dims and sizes._dims[0]
        if num is None:
            raise ValueError(f"Sizes of shape {sizes.shape} do not give the number of pieces. Pass `num`.")
    return ops.SplitV(value, sizes, axis, num_split=num, name=name)


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The block that starts at `begin` and has the shape `size`, in which -1 means up to the end.

    Args:
        input_: The tensor to take from.
        begin: The first index on each axis.
        size: The length on each axis.
        name: A name for the op in a graph.

    Example:
        >>> tf.slice([[1, 2, 3], [4, 5, 6]], [0, 1], [1, -1]).numpy().tolist()
        [[2, 3]]
    """
    return ops.Slice(input_, begin, size, name=name)


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """What `input_[...]` does, with bit i of each mask for subscript i.

    With a variable as `var`, the result has an `assign` that writes to the same part of that variable.
    """
    bounds = (begin, end, ones_like(begin) if strides is None else strides)
    masks = {
        "begin_mask": begin_mask,
        "end_mask": end_mask,
        "ellipsis_mask": ellipsis_mask,
        "new_axis_mask": new_axis_mask,
        "shrink_axis_mask": shrink_axis_mask,
    }
    part = ops.StridedSlice(input_, *bounds, name=name, **masks)

    def assign(val: Any, name: str | None = None) -> Any:
        value = as_operand(val, var.dtype.base_dtype)
        return var._updated(ops.ResourceStridedSliceAssign(var.handle, *bounds, value, name=name, **masks))

    if var is not None:
        part.assign = assign
    return part


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", constant_values: Any = 0, name: str | None = None
) -> Tensor:
    """Add `paddings[i] = [before, after]` elements on axis i: CONSTANT, REFLECT or SYMMETRIC.

    Args:
        tensor: Any tensor.
        paddings: Integers of shape `[rank, 2]`.
        mode: REFLECT mirrors without the edge, and SYMMETRIC with it.
        constant_values: The scalar for CONSTANT.
        name: A name for the op in a graph.

    Example:
        >>> tf.pad([1, 2, 3], [[1, 2]], "REFLECT").numpy().tolist()
        [2, 1, 2, 3, 2, 1]
    """
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        padded = ops.MirrorPad(tensor, paddings, mode=mode, name=name)
    elif mode != "CONSTANT":
        raise ValueError(f"`mode` must be CONSTANT, REFLECT or SYMMETRIC, but got {mode!r}.")
    elif isinstance(constant_values, (int, float, np.number)) and constant_values == 0:
        padded = ops.Pad(tensor, paddings, name=name)
    else:
        padded = ops.PadV2(tensor, paddings, constant_values, name=name)
    if (
        type(padded) is not EagerTensor
        and isinstance(paddings, (list, tuple))
        and not padded.shape.is_fully_defined()
    ):
        # The runtime infers no size at all if one of the paddings is unknown.
        added = [static_value(pair) for pair in paddings]
        sizes = padded.op.inputs[0].shape.with_rank(len(added))
        padded.set_shape([None if x is None or n is None else n + int(x.sum()) for n, x in zip(sizes, added)])
    return padded
