"""Comparisons, tests and logic, which give bools."""

from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x == y, elementwise. Shapes that do not broadcast are an error.

    Args:
        x, y: Tensors of one dtype, whose shapes broadcast. A Python number takes the other's dtype.
        name: A name for the op in a graph.

    Example:
        >>> tf.equal([1, 2], 2).numpy().tolist()
        [False, True]
    """
    return ops.Equal(x, y, name=name)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x != y, elementwise. Shapes that do not broadcast are an error."""
    return ops.NotEqual(x, y, name=name)


def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x < y, elementwise.

    Args:
        x, y: Tensors of one dtype, whose shapes broadcast. A Python number takes the other's dtype.
        name: A name for the op in a graph.

    Example:
        >>> tf.less([1, 2], 2).numpy().tolist()
        [True, False]
    """
    return ops.Less(x, y, name=name)


def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x <= y, elementwise."""
    return ops.LessEqual(x, y, name=name)


def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x > y, elementwise."""
    return ops.Greater(x, y, name=name)


def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x >= y, elementwise."""
    return ops.GreaterEqual(x, y, name=name)


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """True where both are."""
    return ops.LogicalAnd(x, y, name=name)


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """True where either is."""
    return ops.LogicalOr(x, y, name=name)


def logical_not(x: Any, name: str | None = None) -> Tensor:
    """True where `x` is false."""
    return ops.LogicalNot(x, name=name)


def is_finite(x: Any, name: str | None = None) -> Tensor:
    """True where `x` is neither infinite nor NaN."""
    return ops.IsFinite(x, name=name)


def is_inf(x: Any, name: str | None = None) -> Tensor:
    """True where `x` is infinite, of either sign."""
    return ops.IsInf(x, name=name)


def is_nan(x: Any, name: str | None = None) -> Tensor:
    """True where `x` is NaN."""
    return ops.IsNan(x, name=name)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """True where exactly one is."""
    return ops.LogicalAnd(ops.LogicalOr(x, y), ops.LogicalNot(ops.LogicalAnd(x, y)), name=name)


def _neighbours(x: Any) -> tuple[Tensor, Tensor]:
    flat = ops.Reshape(convert_to_tensor(x), (-1,))
    if not flat.dtype.is_numeric:
        raise TypeError(f"`x` must hold numbers, but its dtype is {flat.dtype.name}.")
    return flat[:-1], flat[1:]


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    """Whether no element is smaller than the one before it, in row-major order."""
    return ops.All(ops.LessEqual(*_neighbours(x)), 0, name=name)


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    """Whether each element is larger than the one before it, in row-major order."""
    return ops.All(ops.Less(*_neighbours(x)), 0, name=name)
