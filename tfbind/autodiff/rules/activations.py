"""Activations and biases, and the ops that compute their gradients."""

from typing import Any

from tfbind._values import ops
from tfbind._values.static import rank_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("BiasAdd")
def _bias_add(op: Record, grad: Tensor) -> Any:
    return grad, lambda: ops.BiasAddGrad(grad, **op.plan.attrs)


@rule("BiasAddV1")
def _bias_add_v1(op: Record, grad: Tensor) -> Any:
    return grad, lambda: ops.Sum(grad, ops.Range(0, rank_of(grad) - 1, 1))


@rule("BiasAddGrad")
def _bias_add_grad(op: Record, grad: Tensor) -> Any:
    shape = op.input_shape(0)
    if op.get_attr("data_format") == b"NCHW":
        ones = (1,) * (len(shape) - 2) if type(shape) is tuple else ops.OnesLike(shape[2:])
        grad = ops.Reshape(grad, (-1, *ones) if type(ones) is tuple else ops.ConcatV2([[-1], ones], 0))
    return ops.BroadcastTo(grad, shape)


@rule("Relu", outputs=True)
def _relu(op: Record, grad: Tensor) -> Any:
    return ops.ReluGrad(grad, op.outputs[0])


@rule("Relu6", outputs=True)
def _relu6(op: Record, grad: Tensor) -> Any:
    return ops.Relu6Grad(grad, op.outputs[0])


@rule("LeakyRelu", inputs=True)
def _leaky_relu(op: Record, grad: Tensor) -> Any:
    return ops.LeakyReluGrad(grad, op.inputs[0], alpha=op.get_attr("alpha"))


@rule("ReluGrad", "Relu6Grad", "LeakyReluGrad", inputs=(1,))
def _piecewise_linear_grad(op: Record, grad: Tensor) -> Any:
    x = op.inputs[1]
    return lambda: getattr(ops, op.type)(grad, x, **op.plan.attrs), lambda: ops.ZerosLike(x)


@rule("Elu", outputs=True)
def _elu(op: Record, grad: Tensor) -> Any:
    return ops.EluGrad(grad, op.outputs[0])


@rule("Selu", outputs=True)
def _selu(op: Record, grad: Tensor) -> Any:
    return ops.SeluGrad(grad, op.outputs[0])


@rule("EluGrad", "SeluGrad", inputs=True)
def _exponential_grad(op: Record, grad: Tensor) -> Any:
    upstream, y = op.inputs  # below zero the slope is y plus a constant, and above it a constant
    return lambda: getattr(ops, op.type)(grad, y), lambda: ops.SelectV2(y < 0, grad * upstream, 0)


@rule("Softplus", inputs=True)
def _softplus(op: Record, grad: Tensor) -> Any:
    return grad * ops.Sigmoid(op.inputs[0])


@rule("SoftplusGrad", inputs=True)
def _softplus_grad(op: Record, grad: Tensor) -> Any:
    upstream, x = op.inputs
    return lambda: ops.SoftplusGrad(grad, x), lambda: grad * upstream * ops.Sigmoid(x) * ops.Sigmoid(-x)


@rule("Softsign", inputs=True)
def _softsign(op: Record, grad: Tensor) -> Any:
    return ops.SoftsignGrad(grad, op.inputs[0])


@rule("SoftsignGrad", inputs=True)
def _softsign_grad(op: Record, grad: Tensor) -> Any:
    upstream, x = op.inputs
    return (
        lambda: ops.SoftsignGrad(grad, x),
        lambda: grad * upstream * ops.Sign(x) * -2 / (ops.Abs(x) + 1) ** 3,
    )


@rule("Softmax", outputs=True)
def _softmax(op: Record, grad: Tensor) -> Any:
    y = op.outputs[0]
    return (grad - ops.Sum(grad * y, -1, keep_dims=True)) * y


@rule("LogSoftmax", outputs=True)
def _log_softmax(op: Record, grad: Tensor) -> Any:
    return grad - ops.Sum(grad, -1, keep_dims=True) * ops.Exp(op.outputs[0])
