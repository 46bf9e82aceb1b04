"""Activations as layers."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops
from tfbind._values.nest import listed
from tfbind._values.tensor import Tensor
from tfbind.keras import activations
from tfbind.keras.layers._builtin import BuiltIn, as_mask
from tfbind.keras.layers._input_spec import InputSpec


def very_negative(x: Tensor) -> float:
    """A logit that gets no weight, and that fits the dtype of `x`."""
    return -3e4 if x.dtype.name == "float16" else -1e9


def masked_softmax(x: Tensor, mask: Any, axis: Any) -> Tensor:
    """The softmax among the positions where `mask` is true. The others get 0."""
    if mask is None:
        return activations.softmax(x, axis)
    return ops.SelectV2(mask, activations.softmax(ops.SelectV2(mask, x, very_negative(x)), axis), 0.0)


class _Elementwise(BuiltIn):
    _passes_masks = True

    def _check_not_negative(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if value is None or not value >= 0:
                raise self._refuse(name, "at least 0", value)


class Activation(_Elementwise):
    """Applies a function, or the one of that name in `activations`."""

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any) -> Any:
        """`activation(inputs)`."""
        return self.activation(inputs)


class ReLU(_Elementwise):
    """x above `threshold`, up to `max_value`, and `negative_slope * (x - threshold)` below it."""

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        self._check_not_negative("negative_slope", "threshold", *["max_value"] * (max_value is not None))

    def call(self, inputs: Any) -> Any:
        """The rectified inputs."""
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(_Elementwise):
    """x where positive, and `negative_slope * x` elsewhere. `alpha` is the slope's older name."""

    def __init__(self, negative_slope: float = 0.3, **kwargs: Any) -> None:
        negative_slope = kwargs.pop("alpha", negative_slope)
        self._init(locals())
        self._check_not_negative("negative_slope")

    def call(self, inputs: Any) -> Any:
        """The rectified inputs."""
        return activations.leaky_relu(inputs, self.negative_slope)


class PReLU(_Elementwise):
    """A LeakyReLU with a learned slope for each position, which is shared along `shared_axes`."""

    def __init__(
        self,
        alpha_initializer: Any = "Zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: Any = None,
        **kwargs: Any,
    ) -> None:
        if shared_axes is not None:
            shared_axes = listed(shared_axes)
        self._init(locals())

    def build(self, input_shape: Any) -> None:
        """Make the slopes."""
        shared, axes = self._axes(self.shared_axes or [], input_shape), range(1, len(input_shape))
        sizes = {axis: self._size(input_shape, axis) for axis in axes if axis not in shared}
        self.alpha = self._weight("alpha", [sizes.get(axis, 1) for axis in axes])
        self.input_spec = InputSpec(ndim=len(input_shape), axes=sizes)

    def call(self, inputs: Any) -> Any:
        """The rectified inputs."""
        x = self._floats(inputs)
        return ops.Relu(x) - ops.Relu(-x) * self.alpha


class ELU(_Elementwise):
    """x where positive, and `alpha * (exp(x) - 1)` elsewhere."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any) -> Any:
        """The rectified inputs."""
        return activations.elu(inputs, self.alpha)


class Softmax(_Elementwise):
    """exp(x), scaled to sum to 1 over `axis`, which may be several."""

    def __init__(self, axis: Any = -1, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any, mask: Any = None) -> Any:
        """The probabilities, which are 0 where `mask`, broadcast against the inputs, is false."""
        return masked_softmax(inputs, None if mask is None else as_mask(mask), self.axis)
