"""Powers, logarithms, trigonometry and rounding, elementwise."""

from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.math._overloads import dense_or_sparse


@dense_or_sparse
def square(x: Any, name: str | None = None) -> Any:
    """x * x.

    Args:
        x: Numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.square([2, -3]).numpy().tolist()
        [4, 9]
    """
    if isinstance(x, SparseTensor):
        return x.with_values(square(x.values, name))
    return ops.Square(x, name=name)


@dense_or_sparse
def sqrt(x: Any, name: str | None = None) -> Any:
    """The square root.

    Args:
        x: Floats, of which a negative one gives NaN, or complex numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.sqrt([4.0, 9.0]).numpy().tolist()
        [2.0, 3.0]
    """
    if isinstance(x, SparseTensor):
        return x.with_values(sqrt(x.values, name))
    return ops.Sqrt(x, name=name)


def rsqrt(x: Any, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return ops.Rsqrt(x, name=name)


def exp(x: Any, name: str | None = None) -> Tensor:
    """e to the power x.

    Args:
        x: Floats or complex numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.exp([0.0, -float("inf")]).numpy().tolist()
        [1.0, 0.0]
    """
    return ops.Exp(x, name=name)


def expm1(x: Any, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate near 0."""
    return ops.Expm1(x, name=name)


def log(x: Any, name: str | None = None) -> Tensor:
    """The natural logarithm.

    Args:
        x: Floats, of which a negative one gives NaN, or complex numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.math.log([1.0, 0.0]).numpy().tolist()
        [0.0, -inf]
    """
    return ops.Log(x, name=name)


def log1p(x: Any, name: str | None = None) -> Tensor:
    """log(1 + x), accurate near 0."""
    return ops.Log1p(x, name=name)


def sin(x: Any, name: str | None = None) -> Tensor:
    """The sine of an angle in radians.

    Args:
        x: Floats or complex numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.sin([0.0, np.pi / 2]).numpy().tolist()
        [0.0, 1.0]
    """
    return ops.Sin(x, name=name)


def cos(x: Any, name: str | None = None) -> Tensor:
    """The cosine of an angle in radians."""
    return ops.Cos(x, name=name)


def tan(x: Any, name: str | None = None) -> Tensor:
    """The tangent of an angle in radians."""
    return ops.Tan(x, name=name)


def asin(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `sin`, between -pi/2 and pi/2."""
    return ops.Asin(x, name=name)


def acos(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `cos`, between 0 and pi."""
    return ops.Acos(x, name=name)


def atan(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `tan`, between -pi/2 and pi/2."""
    return ops.Atan(x, name=name)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), between -pi and pi."""
    return ops.Atan2(y, x, name=name)


def sinh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return ops.Sinh(x, name=name)


def cosh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return ops.Cosh(x, name=name)


@dense_or_sparse
def tanh(x: Any, name: str | None = None) -> Any:
    """The hyperbolic tangent.

    Args:
        x: Floats or complex numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.tanh([0.0, 50.0]).numpy().tolist()
        [0.0, 1.0]
    """
    if isinstance(x, SparseTensor):
        return x.with_values(tanh(x.values, name))
    return ops.Tanh(x, name=name)


def asinh(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `sinh`."""
    return ops.Asinh(x, name=name)


def acosh(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `cosh`, for x >= 1."""
    return ops.Acosh(x, name=name)


def atanh(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `tanh`, for x between -1 and 1."""
    return ops.Atanh(x, name=name)


def floor(x: Any, name: str | None = None) -> Tensor:
    """Round down, keeping the dtype."""
    return ops.Floor(x, name=name)


def ceil(x: Any, name: str | None = None) -> Tensor:
    """Round up, keeping the dtype."""
    return ops.Ceil(x, name=name)


def rint(x: Any, name: str | None = None) -> Tensor:
    """Round floats to the nearest whole number, and halves to the even one."""
    return ops.Rint(x, name=name)


def round(x: Any, name: str | None = None) -> Tensor:
    """Round to the nearest whole number, and halves to the even one. Integers stay as they are."""
    x = convert_to_tensor(x)
    if x.dtype.is_complex:
        raise TypeError("Complex numbers cannot be rounded. Round the real and imaginary parts.")
    return x if x.dtype.is_integer else ops.Round(x, name=name)
