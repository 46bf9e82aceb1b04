"""Convolutions. Each is bilinear, so it and its two gradient ops are each other's gradients."""

from typing import Any

from tfbind._core import ops
from tfbind._core.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._windows import window_attrs


def _register(forward: str, for_input: str, for_filter: str) -> None:
    @rule(forward, inputs=True)
    def _forward(op: Record, grad: Tensor) -> Any:
        (x, kernel), attrs = op.inputs, window_attrs(op)
        return (
            lambda: getattr(ops, for_input)(op.input_shape(0), kernel, grad, **attrs),
            lambda: getattr(ops, for_filter)(x, op.input_shape(1), grad, **attrs),
        )

    @rule(for_input, inputs=(1, 2))
    def _for_input(op: Record, grad: Tensor) -> Any:
        (_, kernel, upstream), attrs = op.inputs, window_attrs(op)
        return (
            None,
            lambda: getattr(ops, for_filter)(grad, op.input_shape(1), upstream, **attrs),
            lambda: getattr(ops, forward)(grad, kernel, **attrs),
        )

    @rule(for_filter, inputs=(0, 2))
    def _for_filter(op: Record, grad: Tensor) -> Any:
        (x, _, upstream), attrs = op.inputs, window_attrs(op)
        return (
            lambda: getattr(ops, for_input)(op.input_shape(0), grad, upstream, **attrs),
            None,
            lambda: getattr(ops, forward)(x, grad, **attrs),
        )


_register("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter")
_register("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2")
_register(
    "DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"
)


@rule("Dilation2D", inputs=True)
def _dilation(op: Record, grad: Tensor) -> Any:
    attrs = window_attrs(op)
    return (
        lambda: ops.Dilation2DBackpropInput(*op.inputs, grad, **attrs),
        lambda: ops.Dilation2DBackpropFilter(*op.inputs, grad, **attrs),
    )
