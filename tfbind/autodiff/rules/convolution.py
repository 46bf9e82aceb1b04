"""Convolutions. Each is bilinear, so it and its two gradient ops are each other's gradients."""

from functools import partial
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._windows import window_attrs
from tfbind.nn import _backprop


def _gradient_ops(op: Record, attrs: dict[str, Any], input_dims: Any, filter_dims: Any) -> tuple[Any, Any]:
    """The functions that give the gradients of the input and of the filter, in the family of `op`."""
    if op.type.startswith("Depthwise"):
        return ops.DepthwiseConv2dNativeBackpropInput, ops.DepthwiseConv2dNativeBackpropFilter
    groups = _backprop.group_count(input_dims, filter_dims, attrs)
    if groups == 1:
        return _backprop.input_gradient, _backprop.filter_gradient
    return (
        partial(_backprop.grouped_input_gradient, groups),
        partial(_backprop.grouped_filter_gradient, groups),
    )


def _forward_op(op: Record) -> Any:
    return getattr(ops, op.type.partition("Backprop")[0])


@rule("Conv2D", "Conv3D", "DepthwiseConv2dNative", inputs=True)
def _convolution(op: Record, grad: Tensor) -> Any:
    (x, kernel), attrs = op.inputs, window_attrs(op)
    for_input, for_filter = _gradient_ops(op, attrs, x._dims, kernel._dims)
    return (
        lambda: for_input(op.input_shape(0), kernel, grad, **attrs),
        lambda: for_filter(x, op.input_shape(1), grad, **attrs),
    )


@rule("Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput", inputs=(1, 2))
def _input_gradient(op: Record, grad: Tensor) -> Any:
    (_, kernel, upstream), attrs = op.inputs, window_attrs(op)
    for_filter = _gradient_ops(op, attrs, grad._dims, kernel._dims)[1]
    return (
        None,
        lambda: for_filter(grad, op.input_shape(1), upstream, **attrs),
        lambda: _forward_op(op)(grad, kernel, **attrs),
    )


@rule("Conv2DBackpropFilter", "Conv3DBackpropFilterV2", "DepthwiseConv2dNativeBackpropFilter", inputs=(0, 2))
def _filter_gradient(op: Record, grad: Tensor) -> Any:
    (x, _, upstream), attrs = op.inputs, window_attrs(op)
    for_input = _gradient_ops(op, attrs, x._dims, grad._dims)[0]
    return (
        lambda: for_input(op.input_shape(0), grad, upstream, **attrs),
        None,
        lambda: _forward_op(op)(x, grad, **attrs),
    )


@rule("Dilation2D", inputs=True)
def _dilation(op: Record, grad: Tensor) -> Any:
    attrs = window_attrs(op)
    return (
        lambda: ops.Dilation2DBackpropInput(*op.inputs, grad, **attrs),
        lambda: ops.Dilation2DBackpropFilter(*op.inputs, grad, **attrs),
    )
