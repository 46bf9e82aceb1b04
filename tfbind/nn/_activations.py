"""Activations, and the bias that comes before them."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._replay.composites import fused
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.nn._windows import leads_with_channels


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: str | None = None) -> Tensor:
    """Add a vector along the channels: the last axis, or the second for a format like "NC...".

    Args:
        value: A tensor with at least two axes.
        bias: A vector with one number for each channel.
        data_format: "N...C", which is the default, or "NC...".
        name: A name for the op in a graph.

    Example:
        >>> tf.nn.bias_add([[1, 2], [3, 4]], [10, 20]).numpy().tolist()
        [[11, 22], [13, 24]]
    """
    if local.graph is not None:
        value = convert_to_tensor(value)
        bias = convert_to_tensor(bias, value.dtype.base_dtype)
        is_first = data_format is not None and leads_with_channels(data_format)
        if not (
            (value.shape.rank or 0) > 1
            and value.shape[1 if is_first else -1]
            and bias.shape.is_fully_defined()
        ):
            # The graph optimizer would fuse it with a product, whose kernel reads past a short bias.
            value = ops.EnsureShape(value, shape=value.shape)
    if data_format is None or data_format == "NHWC" or not leads_with_channels(data_format):
        return ops.BiasAdd(value, bias, name=name)
    return ops.BiasAdd(value, bias, data_format="NCHW", name=name)


def relu(features: Any, name: str | None = None) -> Tensor:
    """max(features, 0).

    Args:
        features: Real numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.nn.relu([-1.0, 2.0]).numpy().tolist()
        [0.0, 2.0]
    """
    return ops.Relu(features, name=name)


def relu6(features: Any, name: str | None = None) -> Tensor:
    """min(max(features, 0), 6)."""
    return ops.Relu6(features, name=name)


def crelu(features: Any, axis: int = -1, name: str | None = None) -> Tensor:
    """The relu of `features` and that of their negation, joined along `axis`."""
    x = convert_to_tensor(features)
    return ops.Relu(ops.ConcatV2([x, ops.Neg(x)], axis), name=name)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    """`features` where positive, and `alpha * features` elsewhere."""
    x = convert_to_tensor(features)
    dtype = x.dtype
    if dtype is dtypes.float64:  # the op holds its alpha in float32. Relu has its second derivative
        return ops.SelectV2(x > 0.0, ops.Relu(x), x * float(alpha), name=name or "LeakyRelu")
    if dtype.is_integer:
        x = ops.Cast(x, DstT=dtypes.float32)
    return ops.LeakyRelu(x, alpha=alpha if type(alpha) is float else float(alpha), name=name)


def elu(features: Any, name: str | None = None) -> Tensor:
    """`features` where positive, and `exp(features) - 1` elsewhere."""
    return ops.Elu(features, name=name)


def selu(features: Any, name: str | None = None) -> Tensor:
    """The elu, scaled so that it keeps a mean of 0 and a variance of 1."""
    return ops.Selu(features, name=name)


_CUBIC, _SLOPE, _ROOT_HALF = 0.044715, math.sqrt(2 / math.pi), math.sqrt(0.5)


def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """`features` times their standard normal probability, or a tanh approximation of that."""
    x = convert_to_tensor(features)
    if not x.dtype.is_floating:
        raise ValueError(f"`features` must be floats, but have dtype {x.dtype.name}.")
    return _gelu(x, approximate, name)


@fused
def _gelu(x: Tensor, approximate: bool, name: str | None) -> Tensor:
    if approximate:
        doubled = ops.Tanh((x + ops.Pow(x, 3) * _CUBIC) * _SLOPE) + 1.0
    else:
        doubled = ops.Erfc(x * -_ROOT_HALF)
    return ops.Mul(x * 0.5, doubled, name=name)


def silu(features: Any, beta: Any = 1.0) -> Tensor:
    """features * sigmoid(beta * features), also known as swish."""
    return _silu(convert_to_tensor(features), beta)


@fused
def _silu(x: Tensor, beta: Any) -> Tensor:
    if type(beta) is float and beta == 1:
        return ops.Mul(x, ops.Sigmoid(x))
    return ops.Mul(x, ops.Sigmoid(cast_tensor(beta, x.dtype) * x))


swish = silu
