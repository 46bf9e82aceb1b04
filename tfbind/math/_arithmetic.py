"""Sums, products and quotients, elementwise with broadcasting."""

from collections.abc import Iterable
from typing import Any, overload

from tfbind._values import arithmetic, dtypes, ops
from tfbind._values.convert import as_operand, convert_pair, convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.math._overloads import dense_or_sparse


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y. Strings are joined.

    Args:
        x, y: Tensors of one dtype, whose shapes broadcast. A Python number takes the other's dtype.
        name: A name for the op in a graph.

    Example:
        >>> tf.add([[1], [2]], [10, 20]).numpy().tolist()
        [[11, 21], [12, 22]]
    """
    if type(x) is not EagerTensor:
        x = convert_to_tensor(x)
    dtype = x.dtype
    if not isinstance(y, Operand):
        y = as_operand(y, None, dtype.base_dtype)
    return ops.Add(x, y, name=name) if dtype is dtypes.string else ops.AddV2(x, y, name=name or "Add")


def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x - y."""
    return ops.Sub(x, y, name=name)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y.

    Args:
        x, y: Tensors of one dtype, whose shapes broadcast. A Python number takes the other's dtype.
        name: A name for the op in a graph.

    Example:
        >>> tf.multiply([1, 2], 3).numpy().tolist()
        [3, 6]
    """
    return ops.Mul(x, y, name=name)


@dense_or_sparse
def negative(x: Any, name: str | None = None) -> Any:
    """-x."""
    if isinstance(x, SparseTensor):
        return x.with_values(negative(x.values, name))
    return ops.Neg(x, name=name)


def reciprocal(x: Any, name: str | None = None) -> Tensor:
    """1 / x."""
    return ops.Reciprocal(x, name=name)


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x to the power y.

    Args:
        x: The bases.
        y: The exponents, of the same dtype. For integers they cannot be negative.
        name: A name for the op in a graph.

    Example:
        >>> tf.pow([2, 3], 2).numpy().tolist()
        [4, 9]
    """
    return ops.Pow(x, y, name=name)


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, without casting integers first."""
    return ops.RealDiv(x, y, name=name)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded down."""
    return ops.FloorDiv(x, y, name=name)


def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The remainder of `floordiv`, which has the sign of y."""
    return ops.FloorMod(x, y, name=name)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded toward zero."""
    return ops.TruncateDiv(x, y, name=name)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The remainder of `truncatediv`, which has the sign of x."""
    return ops.TruncateMod(x, y, name=name)


def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The larger of each pair.

    Args:
        x, y: Tensors of one dtype, whose shapes broadcast. A Python number takes the other's dtype.
        name: A name for the op in a graph.

    Example:
        >>> tf.maximum([-1, 2], 0).numpy().tolist()
        [0, 2]
    """
    return ops.Maximum(x, y, name=name)


def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The smaller of each pair."""
    return ops.Minimum(x, y, name=name)


def squared_difference(x: Any, y: Any, name: str | None = None) -> Tensor:
    """|x - y| squared."""
    return ops.SquaredDifference(x, y, name=name)


def xdivy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, but 0 wherever x is 0."""
    return ops.Xdivy(x, y, name=name)


def xlogy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * log(y), but 0 wherever x is 0."""
    return ops.Xlogy(x, y, name=name)


def xlog1py(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * log(1 + y), but 0 wherever x is 0."""
    return ops.Xlog1py(x, y, name=name)


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    """The float next to `x1`, on the side of `x2`."""
    return ops.NextAfter(x1, x2, name=name)


def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y as in Python: integers give floats."""
    if isinstance(x, SparseTensor):
        return x / y
    return arithmetic.truediv(x, y, name or "truediv")


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, where integers of up to 16 bits give float32 and wider ones float64."""
    return arithmetic.truediv(convert_to_tensor(x), y, name or "truediv")


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, but 0 wherever y is 0. Integers give floats."""
    x, y = convert_pair(x, y)
    dtype = x.dtype.base_dtype
    if dtype is not y.dtype.base_dtype or not (dtype.is_floating or dtype.is_integer or dtype.is_complex):
        raise TypeError(f"`x` and `y` need one numeric dtype, but got {dtype.name} and {y.dtype.name}.")
    if dtype.is_integer:
        wide = dtypes.float32 if dtype.size <= 2 else dtypes.float64
        x, y = ops.Cast(x, DstT=wide), ops.Cast(y, DstT=wide)
    return ops.DivNoNan(x, y, name=name or "div_no_nan")


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y, but 0 wherever y is 0, even if x is infinite or NaN."""
    x = convert_to_tensor(x)
    return ops.MulNoNan(x, convert_to_tensor(y, x.dtype), name=name)


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """1 / x, but 0 wherever x is 0."""
    return ops.DivNoNan(1, convert_to_tensor(x), name=name)


@dense_or_sparse
def abs(x: Any, name: str | None = None) -> Any:
    """|x|, which is real for a complex x.

    Args:
        x: Signed numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.abs([-3 + 4j]).numpy().tolist()
        [5.0]
    """
    if isinstance(x, SparseTensor):
        return x.with_values(abs(x.values, name))
    return arithmetic.absolute(x, name)


@dense_or_sparse
def sign(x: Any, name: str | None = None) -> Any:
    """x / |x|, and 0 for 0."""
    if isinstance(x, SparseTensor):
        return x.with_values(sign(x.values, name))
    x = convert_to_tensor(x)
    if x.dtype.is_complex:  # the op Sign would have a gradient of zero
        return ops.DivNoNan(x, ops.Cast(arithmetic.absolute(x), DstT=x.dtype), name=name)
    return ops.Sign(x, name=name)


@overload
def scalar_mul(scalar: Any, x: IndexedSlices, name: str | None = None) -> IndexedSlices: ...  # type: ignore[overload-overlap]
@overload
def scalar_mul(scalar: Any, x: object, name: str | None = None) -> Tensor: ...
def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """A scalar times a tensor or IndexedSlices, which stay sparse."""
    scalar = convert_to_tensor(scalar, dtypes.as_dtype(x.dtype))
    if scalar._dims != ():
        raise ValueError(f"`scalar` must have rank 0, but its shape is {scalar.shape}.")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(ops.Mul(scalar, x.values, name=name), x.indices, x.dense_shape)
    return ops.Mul(scalar, x, name=name)


def _terms(inputs: Any) -> list[Tensor]:
    if not isinstance(inputs, Iterable):
        raise TypeError(f"`inputs` must be a list of tensors, but got {inputs!r}.")
    terms = [convert_to_tensor(term) for term in inputs]
    if not terms:
        raise ValueError(f"`inputs` must be a list of one or more tensors, but got {inputs!r}.")
    return terms


def add_n(inputs: Any, name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape and dtype.

    Args:
        inputs: One or more tensors or `IndexedSlices`. They do not broadcast.
        name: A name for the op in a graph.

    Example:
        >>> tf.add_n([tf.constant([1, 2]), tf.constant([10, 20])]).numpy().tolist()
        [11, 22]
    """
    terms = _terms(inputs)
    if len(terms) == 1:
        return ops.Identity(terms[0], name=name) if name else terms[0]
    return ops.AddN(terms, name=name)


def accumulate_n(inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Tensor:
    """`add_n`, which first checks the inputs against `shape` and `tensor_dtype`."""
    if not isinstance(inputs, (list, tuple)):
        raise ValueError(f"`inputs` must be a list or tuple of tensors, not a {type(inputs).__name__}.")
    terms = _terms(inputs)
    dtype, shape = terms[0].dtype, TensorShape(shape)
    for term in terms:
        if term.dtype != dtype:
            raise ValueError(f"`inputs` must have one dtype, but has {dtype.name} and {term.dtype.name}.")
        shape = shape.merge_with(term.shape)
    if tensor_dtype is not None and dtype != tensor_dtype:
        raise TypeError(f"`tensor_dtype` is {tensor_dtype!r}, but the inputs are {dtype.name}.")
    return add_n(terms, name)


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Tensor:
    """A polynomial at `x`, from a list of coefficients that starts with the highest power's."""
    if not isinstance(coeffs, list):
        raise ValueError(f"`coeffs` must be a list, not a {type(coeffs).__name__}.")
    x = convert_to_tensor(x)
    if not coeffs:
        return ops.ZerosLike(x, name=name)
    total, *lower = map(convert_to_tensor, coeffs)
    if not lower:  # a constant still takes the shape of x
        return ops.AddV2(total, x * 0, name=name)
    for at, coefficient in enumerate(lower, 1):
        total = ops.AddV2(coefficient, ops.Mul(total, x), name=name if at == len(lower) else None)
    return total
