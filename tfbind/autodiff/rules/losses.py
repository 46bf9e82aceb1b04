"""Losses whose kernels give their own gradient as a second output."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


def _for_logits(op: Record, grad: Tensor | None, slope_grad: Tensor | None) -> Any:
    """The second output is softmax(logits) - labels. Only a second derivative gives it a gradient."""
    result = None if grad is None else ops.Mul(ops.ExpandDims(grad, -1), op.outputs[1])
    if slope_grad is None:
        return result
    p = ops.Softmax(op.inputs[0])
    curvature = (slope_grad - ops.Sum(slope_grad * p, -1, keep_dims=True)) * p
    return curvature if result is None else result + curvature


@rule("SparseSoftmaxCrossEntropyWithLogits", inputs=(0,), outputs=(1,), zeros=False)
def _sparse_cross_entropy(op: Record, grad: Tensor | None, slope_grad: Tensor | None) -> Any:
    return _for_logits(op, grad, slope_grad)


@rule("SoftmaxCrossEntropyWithLogits", inputs=(0,), outputs=(1,), zeros=False, broadcasts=True)
def _cross_entropy(op: Record, grad: Tensor | None, slope_grad: Tensor | None) -> Any:
    def for_labels() -> Any:
        result = None if grad is None else ops.ExpandDims(grad, -1) * -ops.LogSoftmax(op.inputs[0])
        if slope_grad is None:
            return result
        # The second output stands for softmax(logits) * sum(labels) - labels, with labels that sum to 1.
        mixed = ops.Sum(slope_grad * ops.Softmax(op.inputs[0]), -1, keep_dims=True) - slope_grad
        return mixed if result is None else result + mixed

    return lambda: _for_logits(op, grad, slope_grad), for_labels


@rule("L2Loss", inputs=True)
def _l2_loss(op: Record, grad: Tensor) -> Any:
    return op.inputs[0] * grad


@rule("CTCLoss", "CTCLossV2", outputs=(1,), zeros=False)
def _ctc_loss(op: Record, grad: Tensor | None, slope_grad: Tensor | None) -> Any:
    if grad is None:
        return None
    slope = ops.PreventGradient(op.outputs[1], message=f"{op.type} has no second derivative.")
    return ops.ExpandDims(grad, -1) * slope
