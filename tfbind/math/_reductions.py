"""Reductions and running totals along axes. An `axis` of None means all of them."""

import functools
from collections.abc import Callable
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor, to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import all_axes, shape_of
from tfbind._values.tensor import EagerTensor, Tensor


@functools.cache  # there are 255 ranks
def _axes_below(rank: int) -> Tensor:
    return to_tensor(tuple(range(rank)), dtypes.int32)


def _reduce(op: Callable[..., Tensor], x: Any, axis: Any, keepdims: Any, name: str | None) -> Tensor:
    if type(x) is not EagerTensor and axis is None:
        x = convert_to_tensor(x)
        if x._dims is None:
            result = op(x, all_axes(x), keep_dims=bool(keepdims), name=name)
            result.set_shape(None if keepdims else ())
            return result
    if axis is None:
        axis = _axes_below(len(x._dims))
    elif type(axis) is list:
        axis = tuple(axis)
    return op(x, axis, keep_dims=True, name=name) if keepdims else op(x, axis, name)


def reduce_sum(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The sum along `axis`, or of everything. `keepdims` leaves the reduced axes at size 1.

    Args:
        input_tensor: Numbers.
        axis: An axis or a list of them, or None for all.
        keepdims: Whether the reduced axes stay, with size 1.
        name: A name for the op in a graph.

    Example:
        >>> tf.reduce_sum([[1, 2], [3, 4]], axis=0).numpy().tolist()
        [4, 6]
    """
    return _reduce(ops.Sum, input_tensor, axis, keepdims, name)


def reduce_mean(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean along `axis`, or of everything. That of integers is an integer.

    Args:
        input_tensor: Numbers.
        axis: An axis or a list of them, or None for all.
        keepdims: Whether the reduced axes stay, with size 1.
        name: A name for the op in a graph.

    Example:
        >>> tf.reduce_mean([[1.0, 2.0], [3.0, 4.0]], axis=1).numpy().tolist()
        [1.5, 3.5]
    """
    return _reduce(ops.Mean, input_tensor, axis, keepdims, name)


def reduce_prod(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The product along `axis`, or of everything."""
    return _reduce(ops.Prod, input_tensor, axis, keepdims, name)


def reduce_max(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The largest value along `axis`, or of everything.

    Args:
        input_tensor: Numbers.
        axis: An axis or a list of them, or None for all.
        keepdims: Whether the reduced axes stay, with size 1.
        name: A name for the op in a graph.

    Example:
        >>> tf.reduce_max([[1, 4], [3, 2]], axis=1, keepdims=True).numpy().tolist()
        [[4], [3]]
    """
    return _reduce(ops.Max, input_tensor, axis, keepdims, name)


def reduce_min(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The smallest value along `axis`, or of everything."""
    return _reduce(ops.Min, input_tensor, axis, keepdims, name)


def _bools(x: Any) -> Any:
    return x if isinstance(x, Operand) else convert_to_tensor(x, dtypes.bool)


def reduce_all(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether all are true, along `axis` or everywhere."""
    return _reduce(ops.All, _bools(input_tensor), axis, keepdims, name)


def reduce_any(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether any is true, along `axis` or anywhere."""
    return _reduce(ops.Any, _bools(input_tensor), axis, keepdims, name)


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the sum of |x|², along `axis` or of everything."""
    return _reduce(ops.EuclideanNorm, input_tensor, axis, keepdims, name)


def reduce_logsumexp(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    x = convert_to_tensor(input_tensor)
    peak = reduce_max(ops.StopGradient(x), axis, True)
    shift = ops.SelectV2(ops.IsFinite(peak), peak, 0)
    logs = ops.Log(reduce_sum(ops.Exp(x - shift), axis, keepdims))
    return ops.AddV2(logs, shift if keepdims else ops.Reshape(shift, shape_of(logs)), name=name)


def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean of |x - mean|², which is real for a complex input."""
    x = convert_to_tensor(input_tensor)
    if x.dtype.is_integer:
        raise TypeError(f"A variance needs real or complex floats. Cast the {x.dtype.name} input first.")
    offset = x - reduce_mean(x, axis, True)
    if x.dtype.is_complex:
        return reduce_mean(ops.Real(ops.Conj(offset) * offset, Tout=x.dtype.real_dtype), axis, keepdims, name)
    return reduce_mean(ops.Square(offset), axis, keepdims, name)


def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of `reduce_variance`."""
    return ops.Sqrt(reduce_variance(input_tensor, axis, keepdims), name=name)


def count_nonzero(
    input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not 0, False or the empty string."""
    x = convert_to_tensor(input)
    nonzero = x if x.dtype.is_bool else ops.NotEqual(x, "" if x.dtype is dtypes.string else 0)
    return ops.Cast(
        reduce_sum(ops.Cast(nonzero, DstT=dtypes.int64), axis, bool(keepdims)), DstT=dtype, name=name
    )


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    """The share of the elements that are 0, as float32. It is NaN if there are none at all."""
    x = convert_to_tensor(value)
    size = ops.Size(x, out_type=dtypes.int64)
    zeros = ops.Cast(size - count_nonzero(x), DstT=dtypes.float32)
    return ops.RealDiv(zeros, ops.Cast(size, DstT=dtypes.float32), name=name)


def _running(
    op: Callable[..., Tensor], x: Any, axis: Any, exclusive: bool, reverse: bool, name: str | None
) -> Tensor:
    if exclusive is False and reverse is False:
        return op(x, axis, name=name)
    return op(x, axis, exclusive=exclusive, reverse=reverse, name=name)


def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running sums. `exclusive` leaves each element out of its own, and `reverse` starts from the end."""
    return _running(ops.Cumsum, x, axis, exclusive, reverse, name)


def cumprod(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running products, with the options of `cumsum`."""
    return _running(ops.Cumprod, x, axis, exclusive, reverse, name)


def cumulative_logsumexp(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """log(cumsum(exp(x))), without overflow."""
    return _running(ops.CumulativeLogsumexp, x, axis, exclusive, reverse, name)
