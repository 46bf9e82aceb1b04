"""Simulated quantization. Rounding has no useful slope, so the gradient passes straight through it."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("FakeQuantWithMinMaxArgs", inputs=True)
def _fixed_range(op: Record, grad: Tensor) -> Any:
    settings = op.attrs("min", "max", "num_bits", "narrow_range")
    return ops.FakeQuantWithMinMaxArgsGradient(grad, op.inputs[0], **settings)


@rule("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel", inputs=True)
def _learned_range(op: Record, grad: Tensor) -> Any:
    return tuple(getattr(ops, f"{op.type}Gradient")(grad, *op.inputs, **op.attrs("num_bits", "narrow_range")))


@rule("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")
def _everywhere(op: Record, grad: Tensor) -> Any:
    return grad


@rule("QuantizeAndDequantizeV4", inputs=True)
def _within_range(op: Record, grad: Tensor) -> Any:
    return tuple(ops.QuantizeAndDequantizeV4Grad(grad, *op.inputs, axis=op.get_attr("axis")))


@rule("QuantizeAndDequantizeV4Grad", inputs=(1, 2, 3))
def _within_range_again(op: Record, grad: Tensor, *of_bounds: Tensor) -> Any:
    # The op masks its first input, and gives zeros for the bounds.
    return ops.QuantizeAndDequantizeV4Grad(grad, *op.inputs[1:], axis=op.get_attr("axis"))[0]
