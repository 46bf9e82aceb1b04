"""Arithmetic, comparisons and reductions, with NumPy's names."""

from __future__ import annotations

from typing import Any

from tfbind import _array, linalg, math
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.keras.ops._common import alike, counts, floats, step


def _position(find: Any, x: Any, axis: Any, keepdims: bool) -> Any:
    x = convert_to_tensor(x)
    if axis is None:
        found = find(ops.Reshape(x, (-1,)), 0, "int32")
        return ops.Reshape(found, (1,) * x.ndim) if keepdims else found
    found = find(x, axis, "int32")
    return ops.ExpandDims(found, axis) if keepdims else found


@step("Exp")
def exp(x: Any) -> Tensor:
    """e to the power of each element."""
    return ops.Exp(floats(x))


@step("Log")
def log(x: Any) -> Tensor:
    """The natural logarithm."""
    return ops.Log(floats(x))


@step("Log1p")
def log1p(x: Any) -> Tensor:
    """log(1 + x)."""
    return ops.Log1p(floats(x))


@step("Sqrt")
def sqrt(x: Any) -> Tensor:
    """The square root."""
    return ops.Sqrt(floats(x))


@step("Sin")
def sin(x: Any) -> Tensor:
    """The sine."""
    return ops.Sin(floats(x))


@step("Cos")
def cos(x: Any) -> Tensor:
    """The cosine."""
    return ops.Cos(floats(x))


@step("Tanh")
def tanh(x: Any) -> Tensor:
    """The hyperbolic tangent."""
    return ops.Tanh(floats(x))


@step("Floor")
def floor(x: Any) -> Tensor:
    """Each element, rounded down."""
    return ops.Floor(floats(x))


@step("Ceil")
def ceil(x: Any) -> Tensor:
    """Each element, rounded up."""
    return ops.Ceil(floats(x))


@step("Square")
def square(x: Any) -> Tensor:
    """The square."""
    return ops.Square(x)


@step("Sign")
def sign(x: Any) -> Tensor:
    """-1, 0 or 1."""
    return ops.Sign(x)


@step("Negative")
def negative(x: Any) -> Tensor:
    """-x."""
    return ops.Neg(x)


@step("Absolute")
def absolute(x: Any) -> Tensor:
    """The magnitude."""
    return math.abs(x)


@step("Add", 2)
def add(x1: Any, x2: Any) -> Tensor:
    """x1 + x2."""
    return ops.AddV2(*alike(x1, x2))


@step("Subtract", 2)
def subtract(x1: Any, x2: Any) -> Tensor:
    """x1 - x2."""
    return ops.Sub(*alike(x1, x2))


@step("Multiply", 2)
def multiply(x1: Any, x2: Any) -> Tensor:
    """x1 * x2."""
    return ops.Mul(*alike(x1, x2))


@step("Power", 2)
def power(x1: Any, x2: Any) -> Tensor:
    """x1 ** x2."""
    return ops.Pow(*alike(x1, x2))


@step("Maximum", 2)
def maximum(x1: Any, x2: Any) -> Tensor:
    """The larger of each pair."""
    return ops.Maximum(*alike(x1, x2))


@step("Minimum", 2)
def minimum(x1: Any, x2: Any) -> Tensor:
    """The smaller of each pair."""
    return ops.Minimum(*alike(x1, x2))


@step("Equal", 2)
def equal(x1: Any, x2: Any) -> Tensor:
    """x1 == x2."""
    return ops.Equal(*alike(x1, x2))


@step("NotEqual", 2)
def not_equal(x1: Any, x2: Any) -> Tensor:
    """x1 != x2."""
    return ops.NotEqual(*alike(x1, x2))


@step("Less", 2)
def less(x1: Any, x2: Any) -> Tensor:
    """x1 < x2."""
    return ops.Less(*alike(x1, x2))


@step("LessEqual", 2)
def less_equal(x1: Any, x2: Any) -> Tensor:
    """x1 <= x2."""
    return ops.LessEqual(*alike(x1, x2))


@step("Greater", 2)
def greater(x1: Any, x2: Any) -> Tensor:
    """x1 > x2."""
    return ops.Greater(*alike(x1, x2))


@step("GreaterEqual", 2)
def greater_equal(x1: Any, x2: Any) -> Tensor:
    """x1 >= x2."""
    return ops.GreaterEqual(*alike(x1, x2))


@step("Divide", 2)
def divide(x1: Any, x2: Any) -> Tensor:
    """x1 / x2, in floats."""
    return ops.RealDiv(*map(floats, alike(x1, x2)))


@step("Matmul", 2)
def matmul(x1: Any, x2: Any) -> Tensor:
    """The product of matrices or vectors."""
    x1, x2 = alike(x1, x2)
    if x2.ndim == 1:
        return linalg.tensordot(x1, x2, 1)
    if x1.ndim == 1:
        return ops.Squeeze(linalg.matmul(x1[None], x2), squeeze_dims=(-2,))
    return linalg.matmul(x1, x2)


@step("Clip")
def clip(x: Any, x_min: Any, x_max: Any) -> Tensor:
    """Each element, kept between the bounds."""
    x, x_min, x_max = alike(x, x_min, x_max)
    return ops.Minimum(ops.Maximum(x, x_min), x_max)


@step("Where", 3)
def where(condition: Any, x1: Any, x2: Any) -> Tensor:
    """`x1` where the condition holds, and `x2` elsewhere."""
    return ops.SelectV2(_array.cast(condition, "bool"), *alike(x1, x2))


@step("Sum")
def sum(x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    """The sum over `axis`."""
    return math.reduce_sum(counts(x), axis, keepdims)


@step("Mean")
def mean(x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    """The mean over `axis`."""
    return math.reduce_mean(floats(x), axis, keepdims)


@step("Var")
def var(x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    """The variance over `axis`."""
    return math.reduce_variance(floats(x), axis, keepdims)


@step("Std")
def std(x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    """The standard deviation over `axis`."""
    return math.reduce_std(floats(x), axis, keepdims)


@step("Max")
def max(x: Any, axis: Any = None, keepdims: Any = False, initial: Any = None) -> Tensor:
    """The largest element over `axis`, counting `initial` as one."""
    found = math.reduce_max(x, axis, keepdims)
    return found if initial is None else maximum(found, initial)


@step("Argmax")
def argmax(x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    """Where the largest element is along `axis`, or in the flattened tensor."""
    return _position(math.argmax, x, axis, keepdims)


@step("Min")
def min(x: Any, axis: Any = None, keepdims: Any = False, initial: Any = None) -> Tensor:
    """The smallest element over `axis`, counting `initial` as one."""
    found = math.reduce_min(x, axis, keepdims)
    return found if initial is None else minimum(found, initial)


@step("Argmin")
def argmin(x: Any, axis: Any = None, keepdims: Any = False) -> Tensor:
    """Where the smallest element is along `axis`, or in the flattened tensor."""
    return _position(math.argmin, x, axis, keepdims)
