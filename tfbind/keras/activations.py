"""Keras's activation functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from tfbind import _configs
from tfbind._namespaces import serve_lazily
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.keras._as_layer import symbolic
from tfbind.math import _activations as _math
from tfbind.math._reductions import reduce_logsumexp
from tfbind.nn import _activations as _nn


def linear(x: Any) -> Any:
    """x itself."""
    return x


def relu(
    x: Any, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    """x above `threshold`, up to `max_value`, and `negative_slope * (x - threshold)` below it."""
    if max_value is None and not threshold:
        return _nn.leaky_relu(x, negative_slope) if negative_slope else ops.Relu(x)
    x = convert_to_tensor(x)
    if max_value == 6 and not threshold:
        result = ops.Relu6(x)
    else:
        result = ops.SelectV2(x > threshold, x, 0) if threshold else ops.Relu(x)
        if max_value is not None:
            result = ops.Maximum(ops.Minimum(result, max_value), 0)
    return result - ops.Relu(threshold - x) * negative_slope if negative_slope else result


def relu6(x: Any) -> Tensor:
    """min(max(x, 0), 6)."""
    return ops.Relu6(x)


def leaky_relu(x: Any, negative_slope: float = 0.2) -> Tensor:
    """x where positive, and `negative_slope * x` elsewhere."""
    return _nn.leaky_relu(x, negative_slope)


def softmax(x: Any, axis: Any = -1) -> Tensor:
    """exp(x), scaled to sum to 1 along `axis`. A cross-entropy of the result is computed from x."""
    x = convert_to_tensor(x)
    if type(axis) is int:
        result = _math.softmax(x, axis)
    else:
        result = ops.Exp(log_softmax(x, axis))
    result._keras_logits = x  # type: ignore[attr-defined]
    return result


def log_softmax(x: Any, axis: Any = -1) -> Tensor:
    """log(softmax(x)), accurate where that is tiny."""
    if type(axis) is int:
        return _math.log_softmax(x, axis)
    x = convert_to_tensor(x)
    return x - reduce_logsumexp(x, axis, keepdims=True)


def sigmoid(x: Any) -> Tensor:
    """1 / (1 + exp(-x)). A cross-entropy of the result is computed from x."""
    x = convert_to_tensor(x)
    result = ops.Sigmoid(x)
    result._keras_logits = x
    return result


def log_sigmoid(x: Any) -> Tensor:
    """log(sigmoid(x)), accurate for very negative x."""
    return _math.log_sigmoid(x)


def hard_sigmoid(x: Any) -> Tensor:
    """x / 6 + 0.5, kept within [0, 1]."""
    return ops.Relu6(ops.AddV2(x, 3)) / 6


def sparse_sigmoid(x: Any) -> Tensor:
    """(x + 1) / 2, kept within [0, 1]."""
    x = convert_to_tensor(x)
    return ops.SelectV2(ops.Abs(x) < 1, (x + 1) * 0.5, ops.Cast(x > 0, DstT=x.dtype))


def tanh(x: Any) -> Tensor:
    """The hyperbolic tangent."""
    return ops.Tanh(x)


def hard_tanh(x: Any) -> Tensor:
    """x, kept within [-1, 1]."""
    return ops.Maximum(ops.Minimum(x, 1), -1)


def tanh_shrink(x: Any) -> Tensor:
    """x - tanh(x)."""
    return ops.Sub(x, ops.Tanh(x))


def hard_shrink(x: Any, threshold: float = 0.5) -> Tensor:
    """x where |x| exceeds `threshold`, and 0 elsewhere."""
    x = convert_to_tensor(x)
    return ops.SelectV2(ops.Abs(x) > threshold, x, 0)


def soft_shrink(x: Any, threshold: float = 0.5) -> Tensor:
    """x moved towards 0 by `threshold`, and no further than 0."""
    x = convert_to_tensor(x)
    return ops.SelectV2(ops.Abs(x) > threshold, x - ops.Sign(x) * threshold, 0)


def threshold(x: Any, threshold: float, default_value: float) -> Tensor:
    """x above `threshold`, and `default_value` elsewhere."""
    x = convert_to_tensor(x)
    return ops.SelectV2(x > threshold, x, default_value)


def elu(x: Any, alpha: float = 1.0) -> Tensor:
    """x where positive, and `alpha * (exp(x) - 1)` elsewhere."""
    result = ops.Elu(x)
    return result if alpha == 1 else ops.SelectV2(result > 0, result, result * alpha)


def celu(x: Any, alpha: float = 1.0) -> Tensor:
    """x where positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
    x = convert_to_tensor(x)
    return ops.Maximum(x, 0) + ops.Expm1(ops.Minimum(x, 0) / alpha) * alpha


def selu(x: Any) -> Tensor:
    """The elu, scaled so that it keeps a mean of 0 and a variance of 1."""
    return ops.Selu(x)


def gelu(x: Any, approximate: bool = False) -> Tensor:
    """x times its standard normal probability, or a tanh approximation of that."""
    return _nn.gelu(x, approximate)


def silu(x: Any) -> Tensor:
    """x * sigmoid(x)."""
    return _nn.silu(x)


def hard_silu(x: Any) -> Tensor:
    """x * hard_sigmoid(x)."""
    return ops.Mul(x, hard_sigmoid(x))


def mish(x: Any) -> Tensor:
    """x * tanh(softplus(x))."""
    return ops.Mul(x, ops.Tanh(ops.Softplus(x)))


def glu(x: Any, axis: int = -1) -> Tensor:
    """The first half of x along `axis`, times the sigmoid of the second."""
    x = convert_to_tensor(x)
    if (x.shape[axis] or 0) % 2:
        raise ValueError(f"glu halves axis {axis}, so its size must be even, but the shape is {x.shape}.")
    values, gates = ops.Split(axis, x, num_split=2)
    return values * ops.Sigmoid(gates)


def exponential(x: Any) -> Tensor:
    """exp(x)."""
    return ops.Exp(x)


def softplus(x: Any) -> Tensor:
    """log(1 + exp(x))."""
    return ops.Softplus(x)


def softsign(x: Any) -> Tensor:
    """x / (1 + |x|)."""
    return ops.Softsign(x)


def squareplus(x: Any, b: float = 4) -> Tensor:
    """(x + sqrt(x² + b)) / 2."""
    return ops.AddV2(x, ops.Sqrt(ops.Square(x) + b)) / 2


def sparse_plus(x: Any) -> Tensor:
    """(x + 1)² / 4 between -1 and 1, and relu(x) elsewhere."""
    x = convert_to_tensor(x)
    return ops.SelectV2(ops.Abs(x) < 1, ops.Square(x + 1) / 4, ops.Relu(x))


def sparsemax(x: Any, axis: int = -1) -> Tensor:
    """The probabilities along `axis` that are nearest to x. Many of them are exactly 0."""
    from tfbind._array._ordering import sort

    x = convert_to_tensor(x)
    ranked = sort(x, axis, "DESCENDING")
    # The level at which the parts of x above it sum to 1 is the highest that any top k would need.
    levels = (ops.Cumsum(ranked, axis) - 1) / ops.Cumsum(ops.OnesLike(x), axis)
    return ops.Relu(x - ops.Max(levels, axis, keep_dims=True))


swish = silu
hard_swish = hard_silu


def serialize(activation: Any) -> Any:
    """The activation as Keras describes it in a file, which for a built-in function is its name."""
    name = getattr(activation, "__name__", "")
    if name in _KNOWN and activation.__module__.startswith("tfbind."):
        return name
    return _configs.describe_callable(activation, "keras.layers")


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Callable[..., Any]:
    """The activation for what `serialize` gave."""
    if isinstance(config, Mapping) and config.get("class_name") != "function":
        from tfbind.keras import layers

        return layers.deserialize(dict(config), custom_objects)
    return _configs.find_callable(config, _KNOWN, custom_objects, "an activation")


def get(identifier: Any) -> Callable[..., Any]:
    """The activation for a name such as "relu", a description or a callable. None is `linear`."""
    return linear if identifier is None else deserialize(identifier)


__all__ = [
    "celu",
    "deserialize",
    "elu",
    "exponential",
    "gelu",
    "get",
    "glu",
    "hard_shrink",
    "hard_sigmoid",
    "hard_silu",
    "hard_swish",
    "hard_tanh",
    "leaky_relu",
    "linear",
    "log_sigmoid",
    "log_softmax",
    "mish",
    "relu",
    "relu6",
    "selu",
    "serialize",
    "sigmoid",
    "silu",
    "soft_shrink",
    "softmax",
    "softplus",
    "softsign",
    "sparse_plus",
    "sparse_sigmoid",
    "sparsemax",
    "squareplus",
    "swish",
    "tanh",
    "tanh_shrink",
    "threshold",
]
globals().update(
    {
        name: symbolic(function)
        for name, function in _configs.public_callables(globals()).items()
        if function is not linear
    }
)
_KNOWN = _configs.public_callables(globals()) | {"softmax_v2": softmax}
serve_lazily(__name__)
