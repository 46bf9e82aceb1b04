"""Activations, with the defaults and the names in files that they have in `keras.ops`."""

from __future__ import annotations

from typing import Any

from tfbind._values.tensor import Tensor
from tfbind.keras import activations
from tfbind.keras.ops._common import step


@step("Relu")
def relu(x: Any) -> Tensor:
    """max(x, 0)."""
    return activations.relu(x)


@step("Sigmoid")
def sigmoid(x: Any) -> Tensor:
    """1 / (1 + exp(-x))."""
    return activations.sigmoid(x)


@step("Softplus")
def softplus(x: Any) -> Tensor:
    """log(1 + exp(x))."""
    return activations.softplus(x)


@step("Silu")
def silu(x: Any) -> Tensor:
    """x * sigmoid(x)."""
    return activations.silu(x)


@step("Selu")
def selu(x: Any) -> Tensor:
    """The scaled `elu` that keeps mean and variance."""
    return activations.selu(x)


@step("Elu")
def elu(x: Any, alpha: float = 1.0) -> Tensor:
    """`x` where positive, and alpha * (exp(x) - 1) elsewhere."""
    return activations.elu(x, alpha)


@step("LeakyRelu")
def leaky_relu(x: Any, negative_slope: float = 0.2) -> Tensor:
    """`x` where positive, and negative_slope * x elsewhere."""
    return activations.leaky_relu(x, negative_slope)


@step("Gelu")
def gelu(x: Any, approximate: bool = True) -> Tensor:
    """`x` times the normal distribution function of it."""
    return activations.gelu(x, approximate)


@step("Softmax")
def softmax(x: Any, axis: Any = -1) -> Tensor:
    """Probabilities in proportion to exp(x) along `axis`."""
    return activations.softmax(x, axis)


@step("LogSoftmax")
def log_softmax(x: Any, axis: Any = -1) -> Tensor:
    """The logarithm of `softmax`."""
    return activations.log_softmax(x, axis)


swish = silu
