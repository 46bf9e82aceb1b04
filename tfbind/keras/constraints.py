"""Projections that an optimizer applies to a weight after each update."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind import _configs
from tfbind._namespaces import serve_lazily
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.keras._settings import epsilon
from tfbind.math._reductions import reduce_sum

if TYPE_CHECKING:
    from typing_extensions import Self


def _norms(w: Tensor, axis: Any) -> Tensor:
    return ops.Sqrt(reduce_sum(ops.Square(w), axis, keepdims=True))


class Constraint:
    """The base of constraints. A subclass has `__call__(w)`, which gives the projected weight."""

    def __call__(self, w: Any) -> Any:
        return w

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal constraint."""
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The constraint that `get_config` described."""
        return cls(**config)


class NonNeg(Constraint):
    """Sets negative weights to zero."""

    def __call__(self, w: Any) -> Tensor:
        return ops.Relu(w)


class UnitNorm(Constraint):
    """Scales the vectors along `axis` to length 1."""

    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Tensor:
        w = convert_to_tensor(w)
        return w / (_norms(w, self.axis) + epsilon())

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal constraint."""
        return {"axis": self.axis}


class MaxNorm(Constraint):
    """Shortens the vectors along `axis` that are longer than `max_value`."""

    def __init__(self, max_value: float = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Tensor:
        w = convert_to_tensor(w)
        norms = _norms(w, self.axis)
        return w * (ops.Minimum(norms, self.max_value) / (norms + epsilon()))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal constraint."""
        return {"max_value": self.max_value, "axis": self.axis}


class MinMaxNorm(Constraint):
    """Moves the vectors' lengths along `axis` the part `rate` of the way into [min_value, max_value]."""

    def __init__(
        self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Any = 0
    ) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: Any) -> Tensor:
        w = convert_to_tensor(w)
        norms = _norms(w, self.axis)
        inside = ops.Maximum(ops.Minimum(norms, self.max_value), self.min_value)
        return w * ((inside * self.rate + norms * (1 - self.rate)) / (norms + epsilon()))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal constraint."""
        return {name: getattr(self, name) for name in ("min_value", "max_value", "rate", "axis")}


max_norm = MaxNorm
min_max_norm = MinMaxNorm
non_neg = NonNeg
unit_norm = UnitNorm


def serialize(constraint: Any) -> Any:
    """The constraint as Keras describes it in a file."""
    return _configs.describe_callable(constraint, "keras.constraints")


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The constraint for what `serialize` gave."""
    return _configs.find_callable(config, _KNOWN, custom_objects, "a constraint")


def get(identifier: Any) -> Any:
    """The constraint for a name such as "non_neg", a description or a callable. None stays None."""
    return deserialize(identifier)


__all__ = [
    "Constraint",
    "MaxNorm",
    "MinMaxNorm",
    "NonNeg",
    "UnitNorm",
    "deserialize",
    "get",
    "max_norm",
    "min_max_norm",
    "non_neg",
    "serialize",
    "unit_norm",
]
_KNOWN = _configs.public_callables(globals())
serve_lazily(__name__)
