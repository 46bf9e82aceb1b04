"""Sorting, searching, and counting values."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfbind._array._casting import cast
from tfbind._array._common import invalid, product, swap_with_last
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_pair, convert_to_tensor
from tfbind._values.static import rank_of, shape_of, static_value
from tfbind._values.tensor import Tensor


def _sorted(values: Any, axis: Any, direction: str, want_indices: bool, name: str | None) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"`direction` must be ASCENDING or DESCENDING, but got {direction!r}.")
    known = static_value(axis)
    if known is None or known.size != 1:
        raise ValueError(f"`axis` must be one constant integer, but got {axis!r}.")
    x, axis = convert_to_tensor(values), int(known.item())
    if not (x.dtype.is_floating or x.dtype.is_integer):
        raise invalid(f"Only real numbers can be sorted, but `values` has the dtype {x.dtype.name}.")
    if x.ndim is not None and not -x.ndim <= axis < x.ndim:
        raise invalid(f"`values` of shape {x.shape} has no axis {axis} to sort along.")
    dims, swap = x._dims, swap_with_last(rank_of(x), axis)
    # TopK descends. Inverting the bits reverses the order of integers, and cannot overflow as negation can.
    flips = [ops.Invert if x.dtype.is_integer else ops.Neg] if direction == "ASCENDING" else []
    if swap is not None:
        x = ops.Transpose(x, swap)
    length = x._dims[-1] if x._dims and x._dims[-1] is not None else ops.Shape(x)[-1]
    result = ops.TopKV2(flips[0](x) if flips else x, length, name=name)[want_indices]
    if flips and not want_indices:
        result = flips[0](result, name=name)
    if swap is not None:
        result = ops.Transpose(result, swap, name=name)
    if result._dims != dims:
        result.set_shape(dims)
    return result


def sort(values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """`values` in ASCENDING or DESCENDING order along `axis`."""
    return _sorted(values, axis, direction, False, name)


def argsort(
    values: Any,
    axis: Any = -1,
    direction: str = "ASCENDING",
    stable: bool = False,  # noqa: ARG001
    name: str | None = None,
) -> Tensor:
    """The int32 indices that sort `values` along `axis`. Equal values always keep their order.

    `stable` is an ignored hint.
    """
    return _sorted(values, axis, direction, True, name)


def _as_rows(x: Tensor) -> Tensor:
    if x._dims == ():
        raise invalid("searchsorted needs at least one axis in each input, but got a scalar.")
    shape = shape_of(x)
    return ops.Reshape(x, (product(shape[:-1]), shape[-1]))


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value belongs along the last, ascending axis: "left" or "right" of its equals."""
    if side not in ("left", "right"):
        raise ValueError(f'`side` must be "left" or "right", but got {side!r}.')
    sequence, values = convert_pair(sorted_sequence, values)
    op = ops.LowerBound if side == "left" else ops.UpperBound
    return ops.Reshape(
        op(_as_rows(sequence), _as_rows(values), out_type=out_type), shape_of(values), name=name
    )


class _Unique(NamedTuple):
    y: Tensor
    idx: Tensor


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> _Unique:
    """`(y, idx)`: a vector's distinct values as they first appear, and each element's place in them."""
    return ops.Unique(x, out_idx=out_idx, name=name)


class _Counted(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> _Counted:
    """`(y, idx, count)`: as `unique`, with how often each value occurs."""
    return ops.UniqueWithCounts(x, out_idx=out_idx, name=name)


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """How many values are in each of `nbins` equal parts of `value_range`. End bins take outliers."""
    return ops.HistogramFixedWidth(values, value_range, nbins, dtype=dtype, name=name)


def histogram_fixed_width_bins(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The number of the bin of `histogram_fixed_width` that each value is in."""
    values, bounds = convert_pair(values, value_range)
    count = static_value(nbins)
    if count is not None and count <= 0:
        raise invalid(f"`nbins` must be positive, but is {count}.")
    if not bounds.shape.is_compatible_with([2]):
        raise invalid(f"`value_range` must be two numbers, but has the shape {bounds.shape}.")
    fraction = (values - bounds[0]) / (bounds[1] - bounds[0])
    bins = cast(as_operand(nbins, dtypes.int32), fraction.dtype)
    return cast(ops.Maximum(ops.Minimum(ops.Floor(bins * fraction), bins - 1), 0), dtype, name)
