"""Convolutions and their transposes."""

from __future__ import annotations

from typing import Any

from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of, shape_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.nn._backprop import input_gradient
from tfbind.nn._dilated import refuse_strides_with_dilations, with_space_to_batch
from tfbind.nn._windows import (
    FIRST,
    LAST,
    channels_first,
    leads_with_channels,
    over_batch_axes,
    padding_attrs,
    per_axis,
    spatial_part,
    with_height,
)


def _attrs(spatial: int, strides: Any, padding: Any, data_format: Any, dilations: Any) -> dict[str, Any]:
    first = data_format is not None and data_format.startswith("NC")
    attrs = padding_attrs(padding) if spatial == 2 else {"padding": padding}
    attrs["strides"] = per_axis(strides, spatial, first, "strides")
    if data_format != LAST[spatial]:
        attrs["data_format"] = data_format
    if dilations is not None:
        attrs["dilations"] = per_axis(dilations, spatial, first, "dilations")
    return attrs


def _attrs_of_1d(first: bool, strides: Any, padding: Any, dilations: Any) -> dict[str, Any]:
    strides = with_height(per_axis(strides, 1, first, "strides"), first)
    dilations = with_height(per_axis(dilations, 1, first, "dilations"), first)
    if isinstance(padding, (list, tuple)) and len(padding) == 3:
        padding = with_height(padding, first, (0, 0))
    return _attrs(2, strides, padding, "NCHW" if first else "NHWC", dilations)


def _conv2d(x: Any, filters: Any, attrs: dict[str, Any], name: str | None = None) -> Tensor:
    result = ops.Conv2D(x, filters, name=name, **attrs)
    if local.graph is not None:
        x, filters = result.op.inputs
        given = x._dims and x._dims[1 if "data_format" in attrs else -1]
        taken = filters._dims and filters._dims[2]
        if given != taken if given and taken else local.graph.building_function:
            # It has groups, or may have. The graph optimiser would fuse it with a bias or a normalization
            # that follows, into a kernel that has none.
            return ops.EnsureShape(result, shape=result.shape)
    return result


def conv1d(
    input: Any,
    filters: Any,
    stride: Any,
    padding: Any,
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate [..., width, in] with `filters` of shape [width, in, out]."""
    first = channels_first(data_format, 1)
    attrs, height = _attrs_of_1d(first, stride, padding, dilations), -2 if first else -3
    kernel = ops.ExpandDims(convert_to_tensor(filters, dtype_hint=getattr(input, "dtype", None)), 0)
    result = over_batch_axes(lambda x: _conv2d(x, kernel, attrs), ops.ExpandDims(input, height), 3)
    return ops.Squeeze(result, squeeze_dims=(height,), name=name)


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate [..., height, width, in] with `filters` of shape [height, width, in / groups, out]."""
    attrs = _attrs(2, strides, padding, data_format, dilations)
    if not isinstance(input, Tensor):
        input = convert_to_tensor(input, dtype_hint=filters.dtype if hasattr(filters, "_as_tensor") else None)
    if len(input._dims or ()) <= 4:
        return _conv2d(input, filters, attrs, name)
    return over_batch_axes(lambda x: _conv2d(x, filters, attrs, name), input, 3)


def conv3d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Cross-correlate [..., depth, height, width, in] with `filters` [depth, height, width, in, out]."""
    attrs = _attrs(3, strides, padding, data_format, dilations)
    x = convert_to_tensor(input, dtype_hint=filters.dtype if hasattr(filters, "_as_tensor") else None)
    return over_batch_axes(lambda x: ops.Conv3D(x, filters, name=name, **attrs), x, 4)


def convolution(
    input: Any,
    filters: Any,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """A convolution over one, two or three axes, as the rank of `filters` says."""
    x = convert_to_tensor(input, dtype_hint=filters.dtype if hasattr(filters, "_as_tensor") else None)
    kernel = convert_to_tensor(filters, dtype_hint=x.dtype)
    spatial = len(kernel._dims or x._dims or ()) - 2
    if spatial not in LAST:
        raise ValueError(
            f"A convolution has 1 to 3 spatial axes, but got shapes {x.shape} and {kernel.shape}."
        )
    first = leads_with_channels(data_format)
    layout = (FIRST if first else LAST)[spatial]
    convolve: Any = (conv1d, conv2d, conv3d)[spatial - 1]
    strides = per_axis(strides, spatial, first, "strides")
    rates = spatial_part(per_axis(dilations, spatial, first, "dilations"), first)
    if rates == (1,) * spatial:
        return convolve(x, kernel, strides, padding, layout, name=name)
    refuse_strides_with_dilations(strides, rates)

    def undilated(batch: Tensor, _: int, margins: Any) -> Tensor:
        return convolve(batch, kernel, 1, margins, layout, name=name)

    def dilated(batch: Tensor) -> Tensor:
        return with_space_to_batch(batch, rates, padding, undilated, dims_of(kernel), data_format=layout)

    return over_batch_axes(dilated, x, spatial + 1)


def atrous_conv2d(value: Any, filters: Any, rate: Any, padding: str, name: str | None = None) -> Tensor:
    """A 2-D convolution whose filter has `rate - 1` gaps between its taps."""
    return convolution(value, filters, padding=padding, dilations=rate, name=name)


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv1d`, with `filters` of shape [width, out, in]."""
    first = channels_first(data_format, 1)
    attrs, height = _attrs_of_1d(first, strides, padding, dilations), 1 + first
    x = ops.ExpandDims(input, height)
    kernel = ops.ExpandDims(convert_to_tensor(filters, dtype_hint=x.dtype), 0)
    shape = with_height([output_shape[axis] for axis in range(3)], first)
    return ops.Squeeze(input_gradient(shape, kernel, x, **attrs), squeeze_dims=(height,), name=name)


def conv2d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv2d`, with `filters` of shape [height, width, out, in]."""
    attrs = _attrs(2, strides, padding, data_format, dilations)
    return input_gradient(output_shape, filters, input, name=name or "conv2d_transpose", **attrs)


def conv3d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv3d`, with `filters` of shape [depth, height, width, out, in]."""
    attrs = _attrs(3, strides, padding, data_format, dilations)
    return input_gradient(output_shape, filters, input, name=name or "conv3d_transpose", **attrs)


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `convolution`, over as many axes as `output_shape` says."""
    if not hasattr(output_shape, "__len__") or len(output_shape) - 2 not in LAST:
        raise ValueError(f"`output_shape` must have 3, 4 or 5 items, but is {output_shape!r}.")
    spatial = len(output_shape) - 2
    transpose = (conv1d_transpose, conv2d_transpose, conv3d_transpose)[spatial - 1]
    return transpose(
        input, filters, output_shape, strides, padding, data_format or LAST[spatial], dilations, name
    )


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    x = convert_to_tensor(value)
    kernel = convert_to_tensor(filters, dtype_hint=x.dtype)
    wanted = static_value(output_shape)
    if padding not in ("SAME", "VALID"):
        raise ValueError(f'`padding` must be "SAME" or "VALID", but is {padding!r}.')
    if wanted is not None and wanted.shape != (4,):
        raise ValueError(f"`output_shape` must have 4 items, but is {wanted.tolist()}.")
    if not kernel.shape[2:].is_compatible_with([None if wanted is None else wanted[3], x.shape[3]]):
        raise ValueError(f"`filters` of shape {kernel.shape} do not lead from {x.shape} to {output_shape}.")
    return conv2d_transpose(x, kernel, output_shape, 1, padding, dilations=rate, name=name)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Convolve each channel with its own filters, of shape [height, width, in, multiplier]."""

    def undilated(x: Any, _: int, margins: Any) -> Tensor:
        attrs = padding_attrs(margins)
        return ops.DepthwiseConv2dNative(
            x, filter, strides=strides, data_format=data_format, name=name or "depthwise", **attrs
        )

    if dilations is None:
        return undilated(input, 2, padding)
    filter = convert_to_tensor(filter, dtype_hint=getattr(input, "dtype", None))
    return with_space_to_batch(
        input, dilations, padding, undilated, shape_of(filter), data_format=data_format
    )


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """A depthwise convolution, and then a 1x1 one that mixes the channels."""
    x = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    kernel = convert_to_tensor(pointwise_filter, dtype_hint=x.dtype)
    if not kernel.shape.is_compatible_with([1, 1, None, None]):
        raise ValueError(f"`pointwise_filter` must have shape [1, 1, in, out], but has {kernel.shape}.")
    return conv2d(x, kernel, 1, "VALID", data_format or "NHWC", name=name or "separable_conv2d")


def depthwise_conv2d_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],  # noqa: B006
    name: str | None = None,
) -> Tensor:
    """The gradient of a depthwise convolution for its input."""
    attrs = _attrs(2, strides, padding, data_format, dilations)
    return ops.DepthwiseConv2dNativeBackpropInput(input_sizes, filter, out_backprop, name=name, **attrs)


def depthwise_conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],  # noqa: B006
    name: str | None = None,
) -> Tensor:
    """The gradient of a depthwise convolution for its filter."""
    attrs = _attrs(2, strides, padding, data_format, dilations)
    return ops.DepthwiseConv2dNativeBackpropFilter(input, filter_sizes, out_backprop, name=name, **attrs)
