"""Operators with nothing off the diagonal."""
# ruff: noqa: ARG002, RUF012  (`_start` reads the hints from `locals()`)

from __future__ import annotations

from typing import Any

import numpy as np

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.specs import make_composite_tensor


def log_abs_product(values: tf.Tensor, axis: Any = -1) -> tf.Tensor:
    """The logarithm of the size of a product, in the dtype of its factors."""
    return tf.cast(tf.reduce_sum(tf.math.log(tf.abs(values)), axis), values.dtype)


def assert_no_zero(values: tf.Tensor) -> Any:
    """The check of an operator whose determinant is the product of `values`."""
    return tf.debugging.assert_positive(tf.abs(values), "Singular operator: it has an eigenvalue of zero.")


class ByEigenvalues(LinearOperator):
    """An operator that a unitary change of basis makes diagonal, and whose `_eigvals` are at hand."""

    def _determinant(self) -> tf.Tensor:
        return tf.cast(tf.reduce_prod(self._eigvals(), -1), self.dtype)

    def _log_abs_determinant(self) -> tf.Tensor:
        return tf.cast(tf.reduce_sum(tf.math.log(self._singular_values()), -1), self.dtype)

    def _singular_values(self) -> tf.Tensor:
        return tf.abs(self._eigvals())

    def _assert_non_singular(self) -> Any:
        return assert_no_zero(self._eigvals())

    def _assert_positive_definite(self) -> Any:
        message = "The operator is not positive definite: an eigenvalue has a non-positive real part."
        return tf.debugging.assert_positive(tf.math.real(self._eigvals()), message)

    def _assert_self_adjoint(self) -> Any:
        parts = tf.math.imag(self._eigvals())
        return tf.debugging.assert_equal(parts, tf.zeros_like(parts), "The operator is not self-adjoint.")


class Diagonal(ByEigenvalues):
    """An operator that scales each row."""

    def _scales(self) -> tf.Tensor:
        """The diagonal, whose last axis may have size 1 if all its entries are the same."""
        raise NotImplementedError

    def _like(self, change: Any, **known: Any) -> LinearOperator:
        """An operator of the same kind, with `change(entries)` on its diagonal."""
        raise NotImplementedError

    def _column(self, adjoint: bool) -> tf.Tensor:
        return tf.expand_dims(tf.math.conj(self._scales()) if adjoint else self._scales(), -1)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._column(adjoint) * adjoint_if(x, adjoint_arg)

    def _matvec(self, x: Any, adjoint: bool = False) -> Any:
        return (tf.math.conj(self._scales()) if adjoint else self._scales()) * x

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return adjoint_if(rhs, adjoint_arg) * (1 / self._column(adjoint))

    def _diag_part(self) -> tf.Tensor:
        return tf.broadcast_to(self._scales(), shapes.sizes(self)[:-1])

    def _eigvals(self) -> tf.Tensor:
        return self._diag_part()

    def _to_dense(self) -> tf.Tensor:
        return tf.linalg.diag(self._diag_part())

    def _add_to_tensor(self, x: Any) -> tf.Tensor:
        x = tf.broadcast_to(x, shapes.common(shapes.sizes(x), shapes.sizes(self)))
        return tf.linalg.set_diag(x, tf.linalg.diag_part(x) + self._scales())

    def _linop_adjoint(self) -> LinearOperator:
        return self._like(tf.math.conj, **hints.of(self))

    def _linop_inverse(self) -> LinearOperator:
        return self._like(lambda entries: 1 / entries, **hints.of(self))

    def _linop_cholesky(self) -> LinearOperator:
        return self._like(tf.sqrt, **dict.fromkeys(hints.NAMES, True))

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        left, right = left_operator, right_operator
        if isinstance(right, tf.linalg.LinearOperatorLowerTriangular):
            return type(right)(left.matmul(right.to_dense()), **hints.of_product(left, right))
        if not isinstance(right, (LinearOperatorDiag, LinearOperatorScaledIdentity)):
            return super()._linop_matmul(left, right)
        known = hints.of_product(left, right, commute=True)
        if isinstance(left, LinearOperatorScaledIdentity) and isinstance(right, LinearOperatorScaledIdentity):
            return left._like(lambda multiplier: multiplier * right.multiplier, **known)
        return LinearOperatorDiag(left._scales() * right.diag_part(), **known)


@make_composite_tensor
class LinearOperatorDiag(Diagonal):
    """The matrices with `diag`, of shape `[..., N]`, on their diagonals."""

    _composite_tensor_fields = ("diag",)
    _experimental_parameter_ndims_to_matrix_ndims = {"diag": 1}
    diag = property(lambda self: self._diag, doc="The diagonals.")

    def __init__(
        self,
        diag: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        self._diag = shapes.of_rank(diag, 1, "diag")
        self._start(
            self._diag.dtype,
            locals(),
            is_square=True,
            is_self_adjoint=not self._diag.dtype.is_complex or None,
        )

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        return [ruler.batch(self._diag, 1)], *[ruler.size(self._diag, -1)] * 2

    def _scales(self) -> tf.Tensor:
        return tf.convert_to_tensor(self._diag)

    _diag_part = _scales

    def _like(self, change: Any, **known: Any) -> LinearOperator:
        return LinearOperatorDiag(change(self._scales()), **known)


def _counts(value: Any, rank: int, name: str, check: bool) -> tf.Tensor:
    """A size or a shape. With `check`, one that is known only when a graph runs is checked then."""
    if isinstance(value, tf.Variable):
        raise TypeError(f"`{name}` cannot be a variable, as the shape of an operator is fixed.")
    is_empty = isinstance(value, (list, tuple, tf.TensorShape)) and not len(value)
    value = tf.convert_to_tensor(value, tf.int32 if is_empty else None)
    if not value.dtype.is_integer:
        raise TypeError(f"`{name}` must be of an integer type, but has dtype {value.dtype.name}.")
    known, message = tf.get_static_value(value), f"`{name}` must be {rank}-D and non-negative"
    if value.shape.rank not in (None, rank) or (known is not None and np.any(known < 0)):
        raise ValueError(f"{message}, but is {value}.")
    if known is not None or not check:
        return value
    checks = [
        tf.debugging.assert_rank(value, rank, message),
        tf.debugging.assert_non_negative(value, message),
    ]
    with tf.control_dependencies(checks):
        return tf.identity(value)


@make_composite_tensor
class LinearOperatorScaledIdentity(Diagonal):
    """The identity of `num_rows` rows, times each number of `multiplier`."""

    _composite_tensor_fields = ("num_rows", "multiplier", "assert_proper_shapes")
    _composite_tensor_prefer_static_fields = ("num_rows",)
    _experimental_parameter_ndims_to_matrix_ndims = {"multiplier": 0}
    multiplier = property(lambda self: self._multiplier, doc="The entry on each diagonal.")

    def __init__(
        self,
        num_rows: Any,
        multiplier: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        self._num_rows = _counts(num_rows, 0, "num_rows", assert_proper_shapes)
        self._multiplier = shapes.kept(multiplier)
        self._start(
            self._multiplier.dtype,
            locals(),
            is_square=True,
            is_self_adjoint=not self._multiplier.dtype.is_complex or None,
        )

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        return [ruler.batch(self._multiplier, 0)], *[ruler.number(self._num_rows)] * 2

    def _scales(self) -> tf.Tensor:
        return tf.expand_dims(self._multiplier, -1)

    def _like(self, change: Any, **known: Any) -> LinearOperator:
        multiplier = change(tf.convert_to_tensor(self._multiplier))
        return LinearOperatorScaledIdentity(self._num_rows, multiplier, **known)

    def _log_abs_determinant(self) -> tf.Tensor:
        return tf.cast(self._num_rows, self.dtype) * log_abs_product(self._scales())


class _Constant(LinearOperator):
    """An operator that is made from its shape alone."""

    _num_rows: tf.Tensor
    _num_columns: tf.Tensor
    _batch_shape: tf.Tensor

    def _measure(self, num_rows: Any, num_columns: Any, batch_shape: Any, check: bool) -> None:
        self._num_rows = self._num_columns = _counts(num_rows, 0, "num_rows", check)
        if num_columns is not None:
            self._num_columns = _counts(num_columns, 0, "num_columns", check)
        self._batch_shape = _counts(() if batch_shape is None else batch_shape, 1, "batch_shape", check)

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        return (
            [ruler.numbers(self._batch_shape)],
            ruler.number(self._num_rows),
            ruler.number(self._num_columns),
        )

    def _batch_with(self, x: Any) -> Any:
        return shapes.common(self._batch(), shapes.sizes(x)[:-2])


@make_composite_tensor
class LinearOperatorIdentity(_Constant, Diagonal):
    """Identity matrices of `num_rows` rows."""

    _composite_tensor_fields = ("num_rows", "batch_shape", "dtype", "assert_proper_shapes")
    _composite_tensor_prefer_static_fields = ("num_rows", "batch_shape")

    def __init__(
        self,
        num_rows: Any,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: bool | None = True,
        is_self_adjoint: bool | None = True,
        is_positive_definite: bool | None = True,
        is_square: bool | None = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        self._measure(num_rows, None, batch_shape, assert_proper_shapes)
        self._start(dtype or tf.float32, locals(), None, **dict.fromkeys(hints.NAMES, True))

    def _scales(self) -> tf.Tensor:
        return tf.ones(shapes.joined(self._batch(), [1]), self.dtype)

    def _like(self, change: Any, **known: Any) -> LinearOperator:
        return self

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x = adjoint_if(x, adjoint_arg)
        return x if self.batch_shape.rank == 0 else shapes.with_batch(x, self._batch_with(x))

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._matmul(rhs, adjoint_arg=adjoint_arg)

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        if left_operator.batch_shape.rank == 0:
            return right_operator
        return super()._linop_matmul(left_operator, right_operator)


@make_composite_tensor
class LinearOperatorZeros(_Constant):
    """Matrices of zeros."""

    _composite_tensor_fields = ("num_rows", "num_columns", "batch_shape", "dtype", "assert_proper_shapes")
    _composite_tensor_prefer_static_fields = ("num_rows", "num_columns", "batch_shape")

    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: bool | None = False,
        is_self_adjoint: bool | None = True,
        is_positive_definite: bool | None = False,
        is_square: bool | None = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        self._measure(num_rows, num_columns, batch_shape, assert_proper_shapes)
        self._start(dtype or tf.float32, locals(), is_non_singular=False, is_positive_definite=False)
        if self.is_square and is_self_adjoint is False:
            raise ValueError("`is_self_adjoint` is always True for a square LinearOperatorZeros.")

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        back = [shapes.size(self, -1 if adjoint else -2), shapes.size(x, -2 if adjoint_arg else -1)]
        return tf.zeros(shapes.joined(self._batch_with(x), back), self.dtype)

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        if right_operator.is_square and right_operator.batch_shape.rank == 0:
            return left_operator
        return super()._linop_matmul(left_operator, right_operator)

    def _determinant(self) -> tf.Tensor:
        return tf.zeros(self._batch(), self.dtype)

    def _log_abs_determinant(self) -> tf.Tensor:
        return tf.math.log(self._determinant())

    def _diag_part(self) -> tf.Tensor:
        least = tf.minimum(shapes.size(self, -2), shapes.size(self, -1))
        return tf.zeros(shapes.joined(self._batch(), [least]), self.dtype)

    _eigvals = _diag_part

    def _add_to_tensor(self, x: Any) -> tf.Tensor:
        return tf.broadcast_to(x, shapes.common(shapes.sizes(x), shapes.sizes(self)))

    def _assert_non_singular(self) -> Any:
        raise tf.errors.InvalidArgumentError(None, None, "Singular operator: all its entries are zero.")

    _assert_positive_definite = _assert_non_singular
