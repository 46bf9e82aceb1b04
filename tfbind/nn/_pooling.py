"""Pooling."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfbind._runtime import switches
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.nn._dilated import refuse_strides_with_dilations, with_space_to_batch
from tfbind.nn._windows import (
    FIRST,
    LAST,
    leads_with_channels,
    padding_attrs,
    per_axis,
    require_channels_last,
    spatial_rank,
    with_height,
)
from tfbind.random._seeds import seed_attrs


def _pool(
    kind: str,
    spatial: int,
    x: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None,
    name: str | None,
) -> Tensor:
    first = data_format is not None and data_format.startswith("NC")
    ksize, strides = per_axis(ksize, spatial, first, "ksize"), per_axis(strides, spatial, first, "strides")
    if spatial == 1:
        layout = "NCHW" if leads_with_channels(data_format) else None
        if isinstance(padding, (list, tuple)):
            padding = with_height(padding, first, (0, 0))
        x, ksize, strides = (
            ops.ExpandDims(x, 1 + first),
            with_height(ksize, first),
            with_height(strides, first),
        )
        result = _pool(kind, 2, x, ksize, strides, padding, layout, None)
        return ops.Squeeze(result, squeeze_dims=(1 + first,), name=name)
    attrs = {"padding": padding}
    if isinstance(padding, (list, tuple)) and kind == "MaxPool":
        if spatial == 3 or data_format == "NCHW_VECT_C":
            raise ValueError("Explicit `padding` needs one or two spatial axes, and no NCHW_VECT_C.")
        attrs = padding_attrs(padding)
    if data_format is not None and data_format != LAST[spatial]:
        attrs["data_format"] = data_format
    op = getattr(ops, kind if spatial == 2 else kind + "3D")
    return op(x, ksize=ksize, strides=strides, name=name, **attrs)


def max_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The maximum of each window, over one, two or three spatial axes."""
    x = convert_to_tensor(input)
    return _pool("MaxPool", spatial_rank(x, data_format), x, ksize, strides, padding, data_format, name)


def avg_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The mean of each window, over one, two or three spatial axes. Padding does not count."""
    x = convert_to_tensor(input)
    return _pool("AvgPool", spatial_rank(x, data_format), x, ksize, strides, padding, data_format, name)


def max_pool1d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NWC", name: str | None = None
) -> Tensor:
    """The maximum of each window of [batch, width, channels]."""
    return _pool("MaxPool", 1, input, ksize, strides, padding, data_format, name)


def max_pool2d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """The maximum of each window of [batch, height, width, channels]."""
    return _pool("MaxPool", 2, input, ksize, strides, padding, data_format, name)


def max_pool3d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NDHWC", name: str | None = None
) -> Tensor:
    """The maximum of each window of [batch, depth, height, width, channels]."""
    return _pool("MaxPool", 3, input, ksize, strides, padding, data_format, name)


def avg_pool1d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NWC", name: str | None = None
) -> Tensor:
    """The mean of each window of [batch, width, channels]."""
    return _pool("AvgPool", 1, input, ksize, strides, padding, data_format, name)


def avg_pool2d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """The mean of each window of [batch, height, width, channels]."""
    return _pool("AvgPool", 2, input, ksize, strides, padding, data_format, name)


def avg_pool3d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: str = "NDHWC", name: str | None = None
) -> Tensor:
    """The mean of each window of [batch, depth, height, width, channels]."""
    return _pool("AvgPool", 3, input, ksize, strides, padding, data_format, name)


class _WithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    output_dtype: Any = dtypes.int64,
    include_batch_in_index: bool = False,
    name: str | None = None,
) -> _WithArgmax:
    """The maximum of each window, and its flat index."""
    require_channels_last(data_format)
    ksize, strides = per_axis(ksize, 2, False, "ksize"), per_axis(strides, 2, False, "strides")
    return ops.MaxPoolWithArgmax(
        input,
        ksize=ksize,
        strides=strides,
        padding=padding,
        Targmax=output_dtype,
        include_batch_in_index=include_batch_in_index,
        name=name,
    )


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    strides: Any = None,
    padding: str = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Pooling of type "MAX" or "AVG" over `len(window_shape)` axes, with strides or dilations."""
    x, window, spatial = convert_to_tensor(input), tuple(window_shape), len(window_shape)
    if spatial not in LAST or not x.shape.is_compatible_with([None] * (spatial + 2)):
        raise ValueError(f"A window of shape {list(window)} cannot pool an input of shape {x.shape}.")
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f'`pooling_type` must be "MAX" or "AVG", but is {pooling_type!r}.')
    steps, rates = ((1,) * spatial if sizes is None else tuple(sizes) for sizes in (strides, dilations))
    if len(steps) != spatial or len(rates) != spatial or min(*steps, *rates) < 1:
        raise ValueError(f"`strides` {strides} and `dilations` {dilations} must be {spatial} positive ints.")
    if max(rates) > 1:
        refuse_strides_with_dilations(steps, rates)
        if padding == "SAME":
            raise ValueError('Pooling with `dilations` above 1 cannot have "SAME" padding.')
    layout = (FIRST if leads_with_channels(data_format) else LAST)[spatial]
    kind = "MaxPool" if pooling_type == "MAX" else "AvgPool"

    def undilated(batch: Tensor, _: int, margins: Any) -> Tensor:
        return _pool(kind, spatial, batch, window, steps, margins, layout, name)

    return with_space_to_batch(x, rates, padding, undilated, window, data_format=layout)


def _fractional(op: Any, value: Any, ratio: Any, seed: int, **attrs: Any) -> Any:
    ratio = per_axis(ratio, 2, False, "pooling_ratio")
    if seed != 0:
        attrs.update(seed_attrs(seed), deterministic=True)
    else:
        switches.refuse_if_deterministic("a fractional pool", "Give it a `seed` other than 0.", ValueError)
    return op(value, pooling_ratio=ratio, **attrs)


class _WithEdges(NamedTuple):
    output: Tensor
    row_pooling_sequence: Tensor
    col_pooling_sequence: Tensor


def fractional_max_pool(
    value: Any,
    pooling_ratio: Any,
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> _WithEdges:
    """Max pooling by a ratio that need not be whole: the output, and the row and column edges."""
    if isinstance(pooling_ratio, (list, tuple)):
        if pooling_ratio[0] != 1 or pooling_ratio[-1] != 1:
            raise ValueError(f"`pooling_ratio` must begin and end with 1, but is {pooling_ratio}.")
    if min(per_axis(pooling_ratio, 2, False, "pooling_ratio")) < 1:
        raise ValueError(f"`pooling_ratio` must be at least 1, but is {pooling_ratio}.")
    return _fractional(
        ops.FractionalMaxPool,
        value,
        pooling_ratio,
        seed,
        pseudo_random=pseudo_random,
        overlapping=overlapping,
        name=name,
    )


def fractional_avg_pool(
    value: Any,
    pooling_ratio: Any,
    pseudo_random: bool = False,
    overlapping: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> _WithEdges:
    """Mean pooling by a ratio that need not be whole: the output, and the row and column edges."""
    return _fractional(
        ops.FractionalAvgPool,
        value,
        pooling_ratio,
        seed,
        pseudo_random=pseudo_random,
        overlapping=overlapping,
        name=name,
    )
