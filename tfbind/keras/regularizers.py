"""Penalties on weights or activations, which layers add to their `losses`."""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any

from tfbind import _configs
from tfbind._namespaces import serve_lazily
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes
from tfbind._values.tensor import Tensor
from tfbind.math._activations import l2_normalize

if TYPE_CHECKING:
    from typing_extensions import Self


def _factor(name: str, value: Any, default: float) -> float:
    value = default if value is None else value
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"`{name}` must be a finite number that is not negative, but is {value!r}.")
    return float(value)


def _total(x: Tensor) -> Tensor:
    return ops.Sum(x, all_axes(x))


class Regularizer:
    """The base of regularizers. A subclass has `__call__(x)`, which gives a scalar, and `get_config`."""

    def __call__(self, x: Any) -> Any:  # noqa: ARG002
        return 0.0

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal regularizer."""
        raise NotImplementedError(f"{type(self).__name__} must define `get_config` to be saved.")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The regularizer that `get_config` described."""
        return cls(**config)


class L1(Regularizer):
    """l1 · Σ|x|."""

    def __init__(self, l1: float = 0.01) -> None:
        self.l1 = _factor("l1", l1, 0.01)

    def __call__(self, x: Any) -> Tensor:
        return _total(ops.Abs(x)) * self.l1

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal regularizer."""
        return {"l1": self.l1}


class L2(Regularizer):
    """l2 · Σx²."""

    def __init__(self, l2: float = 0.01) -> None:
        self.l2 = _factor("l2", l2, 0.01)

    def __call__(self, x: Any) -> Tensor:
        return _total(ops.Square(x)) * self.l2

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal regularizer."""
        return {"l2": self.l2}


class L1L2(Regularizer):
    """l1 · Σ|x| + l2 · Σx²."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = _factor("l1", l1, 0.0), _factor("l2", l2, 0.0)

    def __call__(self, x: Any) -> Tensor:
        x = convert_to_tensor(x)
        penalty = _total(ops.Abs(x)) * self.l1 if self.l1 else convert_to_tensor(0, x.dtype)
        return penalty + _total(ops.Square(x)) * self.l2 if self.l2 else penalty

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal regularizer."""
        return {"l1": self.l1, "l2": self.l2}


class OrthogonalRegularizer(Regularizer):
    """`factor` times the mean absolute cosine between the "rows", or the "columns", of a matrix."""

    def __init__(self, factor: float = 0.01, mode: str = "rows") -> None:
        if mode not in ("rows", "columns"):
            raise ValueError(f'`mode` must be "rows" or "columns", but is {mode!r}.')
        self.factor, self.mode = _factor("factor", factor, 0.01), mode

    def __call__(self, inputs: Any) -> Tensor:
        x = convert_to_tensor(inputs)
        if x.ndim != 2:
            raise ValueError(f"OrthogonalRegularizer expects a matrix, but got the shape {x.shape}.")
        vectors = l2_normalize(x if self.mode == "rows" else ops.Transpose(x, (1, 0)), 1, 1e-14)
        cosines = ops.Abs(ops.MatMul(vectors, vectors, transpose_b=True))
        others = 1 - ops.Diag(ops.OnesLike(ops.DiagPart(cosines)))
        return _total(cosines * others) / _total(others) * self.factor

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal regularizer."""
        return {"factor": self.factor, "mode": self.mode}


l1 = L1
l2 = L2
l1_l2 = L1L2
orthogonal_regularizer = OrthogonalRegularizer


def serialize(regularizer: Any) -> Any:
    """The regularizer as Keras describes it in a file."""
    return _configs.describe_callable(regularizer, "keras.regularizers")


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The regularizer for what `serialize` gave."""
    return _configs.find_callable(config, _KNOWN, custom_objects, "a regularizer")


def get(identifier: Any) -> Any:
    """The regularizer for a name such as "l2", a description or a callable. None stays None."""
    return deserialize(identifier)


__all__ = [
    "L1",
    "L1L2",
    "L2",
    "OrthogonalRegularizer",
    "Regularizer",
    "deserialize",
    "get",
    "l1",
    "l1_l2",
    "l2",
    "orthogonal_regularizer",
    "serialize",
]
_KNOWN = _configs.public_callables(globals()) | {"l1l2": L1L2}
serve_lazily(__name__)
