"""Counting how often values occur."""

from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import asserted
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_sizes, convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.math._reductions import reduce_all, reduce_max


def _require(holds: Tensor, message: str, guarded: Tensor) -> Tensor:
    return asserted(guarded, reduce_all(holds), message)


def _sparse_weights(arr: Any, weights: Any) -> Tensor:
    if not isinstance(weights, SparseTensor):
        raise ValueError("`weights` must be a SparseTensor when `arr` is one.")
    values = _require(
        ops.Equal(arr.dense_shape, weights.dense_shape),
        "`weights` must have the shape of `arr`.",
        weights.values,
    )
    return _require(
        ops.Equal(arr.indices, weights.indices), "`weights` must have the indices of `arr`.", values
    )


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each of 0, 1, 2 … occurs, or the sum of its `weights`. With `axis=-1`, per row.

    `arr` may be a SparseTensor. `binary_output` gives 1 for every value that occurs at all.
    """
    if weights is not None and binary_output:
        raise ValueError("`weights` cannot be combined with `binary_output`.")
    if axis not in (None, 0, -1):
        raise ValueError(f"`axis` must be None, 0 or -1, but is {axis!r}.")
    least, most = (None if length is None else static_value(length) for length in (minlength, maxlength))
    if least is not None and most is not None and least > most:
        raise ValueError(f"`minlength` is {least}, which is above the `maxlength` of {most}.")
    sparse = isinstance(arr, SparseTensor)
    values = convert_to_tensor(arr.values if sparse else arr)
    if not values.dtype.is_integer:
        values = ops.Cast(values, DstT=dtypes.int32)
    size = ops.SelectV2(ops.Size(values) > 0, reduce_max(values) + 1, 0)
    if minlength is not None:
        size = ops.Maximum(size, as_sizes(minlength, values.dtype))
    if maxlength is not None:
        size = ops.Minimum(size, as_sizes(maxlength, values.dtype))

    if weights is None:
        weights = convert_to_tensor([], dtype)
    elif sparse:
        weights = _sparse_weights(arr, weights)
    else:
        weights = convert_to_tensor(weights)
    if axis != -1:
        values, weights = ops.Reshape(values, (-1,)), ops.Reshape(weights, (-1,))
    elif sparse:
        return ops.SparseBincount(
            arr.indices, values, arr.dense_shape, size, weights, binary_output=binary_output, name=name
        )
    return ops.DenseBincount(values, size, weights, binary_output=binary_output, name=name)


def _without_column(x: Tensor, other: Tensor) -> Tensor:
    """`x` without a last axis of size 1 that `other` lacks."""
    dims, others = x._dims, other._dims
    if dims is None or others is None:
        return ops.Reshape(x, (-1,))
    return ops.Squeeze(x, squeeze_dims=(-1,)) if len(dims) == len(others) + 1 and dims[-1] in (1, None) else x


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each label (the row) met each prediction (the column), or the sum of their `weights`."""
    rows, columns = (ops.Cast(x, DstT=dtypes.int64) for x in (labels, predictions))
    rows, columns = _without_column(rows, columns), _without_column(columns, rows)
    if rows._dims == ():
        raise ValueError("`labels` and `predictions` must be vectors, not scalars.")
    pairs = ops.Pack([rows, columns], axis=1)
    pairs = _require(pairs >= 0, "`labels` and `predictions` must not be negative.", pairs)
    if num_classes is None:
        size = reduce_max(pairs) + 1
    else:
        size = ops.Cast(num_classes, DstT=dtypes.int64)
        pairs = _require(pairs < size, "`labels` and `predictions` must be below `num_classes`.", pairs)
    if weights is None:
        weights = ops.Cast(ops.OnesLike(columns), DstT=dtype)
    else:
        weights = cast_tensor(weights, dtypes.as_dtype(dtype))
        if not weights.shape.is_compatible_with(columns.shape):
            raise ValueError(f"`weights` has shape {weights.shape}, but `predictions` has {columns.shape}.")
    known = None if num_classes is None else static_value(num_classes)
    result = ops.ScatterNd(pairs, weights, [size, size], name=name)
    if known is not None:
        result.set_shape([int(known)] * 2)
    return result
