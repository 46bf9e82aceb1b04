"""Reading and writing elements by index or by mask."""

from __future__ import annotations

from typing import Any

from tfbind._array._casting import cast
from tfbind._array._common import bad_indices, int_or_scalar, invalid, joined, one_differs
from tfbind._dispatch import slicing
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.static import rank_of, shape_of, static_value
from tfbind._values.tensor import Tensor


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,  # noqa: ARG001
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices at `indices` along `axis`. The first `batch_dims` axes of both inputs are paired up.

    `axis` defaults to the first axis after those. Indices are always checked on a CPU.

    Args:
        params: The tensor to take from.
        indices: Integers from 0 up to the size of `axis`, in any shape.
        validate_indices: An ignored hint.
        axis: An axis, counted from the end if it is negative.
        batch_dims: How many leading axes the two share.
        name: A name for the op in a graph.

    Example:
        >>> tf.gather([10, 20, 30], [2, 0]).numpy().tolist()
        [30, 10]
    """
    if batch_dims:
        return ops.GatherV2(
            params, indices, batch_dims if axis is None else axis, batch_dims=batch_dims, name=name
        )
    if hasattr(params, "sparse_read") and (axis is None or static_value(axis) == 0):
        return params.sparse_read(indices, name=name)
    return ops.GatherV2(params, indices, 0 if axis is None else axis, name=name)


def _with_batch_coordinates(params: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    for label, tensor in (("params", params), ("indices", indices)):
        if tensor.ndim is not None and batch_dims >= tensor.ndim:
            raise ValueError(
                f"`batch_dims` is {batch_dims}, but `{label}` has only the shape {tensor.shape}."
            )
    if not params.shape[:batch_dims].is_compatible_with(indices.shape[:batch_dims]):
        raise invalid(f"The first {batch_dims} sizes of {params.shape} and {indices.shape} must agree.")
    shape, rank, sizes = joined(shape_of(indices)[:-1], (1,)), rank_of(indices), shape_of(params)
    columns = []
    for axis in range(batch_dims):
        steps = cast(ops.Range(0, sizes[axis], 1), indices.dtype)
        columns.append(ops.BroadcastTo(ops.Reshape(steps, one_differs(rank, axis, -1)), shape))
    return ops.ConcatV2([*columns, indices], -1)


def gather_nd(
    params: Any, indices: Any, batch_dims: int = 0, name: str | None = None, bad_indices_policy: str = ""
) -> Tensor:
    """The slices whose coordinates are along the last axis of `indices`, after `batch_dims` paired axes.

    Args:
        params: The tensor to take from.
        indices: Integers, with one coordinate or more along the last axis.
        batch_dims: How many leading axes the two share.
        bad_indices_policy: "IGNORE" gives zeros for an index that is out of range, where the default
            raises.
        name: A name for the op in a graph.

    Example:
        >>> tf.gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]]).numpy().tolist()
        [2, 3]
    """
    if bad_indices_policy not in ("", "DEFAULT", "ERROR", "IGNORE"):
        raise ValueError(
            f"`bad_indices_policy` must be DEFAULT, ERROR or IGNORE, not {bad_indices_policy!r}."
        )
    count = batch_dims if type(batch_dims) is int else int_or_scalar(batch_dims)
    if type(count) is not int:
        raise TypeError(f"`batch_dims` must be an int or a constant, but got {batch_dims!r}.")
    if count < 0:
        raise ValueError(f"`batch_dims` cannot be negative, but is {count}.")
    if count:
        params = convert_to_tensor(params)
        indices = _with_batch_coordinates(params, convert_to_tensor(indices), count)
    elif hasattr(params, "gather_nd") and bad_indices_policy in ("", "DEFAULT"):
        return params.gather_nd(indices, name=name)
    return ops.GatherNd(params, indices, name=name, **bad_indices(bad_indices_policy))


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere. Without them, the coordinates where it holds.

    Args:
        condition: Bools, which broadcast with `x` and `y`.
        x, y: Tensors of one dtype. Give both or neither.
        name: A name for the op in a graph.

    Example:
        >>> tf.where([True, False], [1, 2], 0).numpy().tolist()
        [1, 0]
        >>> tf.where([False, True, True]).numpy().tolist()
        [[1], [2]]
    """
    if x is not None and y is not None:
        return ops.SelectV2(condition, x, y, name=name)
    if x is not None or y is not None:
        raise ValueError("`where` takes both `x` and `y`, or neither.")
    return ops.Where(as_operand(condition), name=name)


def boolean_mask(tensor: Any, mask: Any, axis: Any = None, name: str | None = "boolean_mask") -> Tensor:
    """The slices where `mask` is true. The mask covers the axes from `axis` on, which become one."""
    tensor, first = convert_to_tensor(tensor), 0 if axis is None else int_or_scalar(axis)
    if type(first) is int and first < 0 and tensor.ndim is not None:
        first += tensor.ndim
    return slicing.masked(tensor, convert_to_tensor(mask), first, name)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """A new last axis, true for the first `lengths` steps. `maxlen` defaults to the greatest length."""
    lengths = convert_to_tensor(lengths)
    limit = ops.Maximum(ops.Max(ops.Reshape(lengths, (-1,)), 0), 0) if maxlen is None else as_operand(maxlen)
    if limit.ndim:
        raise ValueError(f"`maxlen` must be a scalar, but has the shape {limit.shape}.")
    ends = cast(ops.ExpandDims(lengths, -1), limit.dtype)
    return cast(ops.Less(ops.Range(0, limit, 1), ends, name=name), dtype or dtypes.bool, name)


def scatter_nd(
    indices: Any, updates: Any, shape: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """Zeros of `shape`, with `updates` added at the coordinates `indices`."""
    return ops.ScatterNd(indices, updates, shape, name=name, **bad_indices(bad_indices_policy))


def tensor_scatter_nd_update(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor` with `updates` written at the coordinates `indices`."""
    return ops.TensorScatterUpdate(tensor, indices, updates, name=name)


def tensor_scatter_nd_add(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` added at the coordinates `indices`."""
    return ops.TensorScatterAdd(tensor, indices, updates, name=name, **bad_indices(bad_indices_policy))


def tensor_scatter_nd_sub(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` subtracted at the coordinates `indices`."""
    return ops.TensorScatterSub(tensor, indices, updates, name=name, **bad_indices(bad_indices_policy))


def tensor_scatter_nd_max(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of `tensor` that is raised to at least `updates` at the coordinates `indices`."""
    return ops.TensorScatterMax(tensor, indices, updates, name=name, **bad_indices(bad_indices_policy))


def tensor_scatter_nd_min(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of `tensor` that is lowered to at most `updates` at the coordinates `indices`."""
    return ops.TensorScatterMin(tensor, indices, updates, name=name, **bad_indices(bad_indices_policy))


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """`num_partitions` tensors, of which number i has the slices of `data` where `partitions` is i."""
    return ops.DynamicPartition(data, partitions, num_partitions=num_partitions, name=name)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """One tensor whose rows `indices[i]` are `data[i]`. Where indices repeat, the last one wins."""
    if len(indices) != len(data):
        raise ValueError(f"`indices` has {len(indices)} tensors, but `data` has {len(data)}.")
    return ops.DynamicStitch(indices, data, name=name)
