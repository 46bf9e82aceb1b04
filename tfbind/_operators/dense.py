"""Operators that hold their entries: all of them, a triangle, or three diagonals."""
# ruff: noqa: ARG002, RUF012  (`_start` reads the hints from `locals()`)

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.diagonal import Diagonal, LinearOperatorIdentity, assert_no_zero, log_abs_product
from tfbind._operators.specs import make_composite_tensor


@make_composite_tensor
class LinearOperatorFullMatrix(LinearOperator):
    """The matrices of a tensor of shape `[..., M, N]`."""

    _composite_tensor_fields = ("matrix",)
    _experimental_parameter_ndims_to_matrix_ndims = {"matrix": 2}
    matrix = property(lambda self: self._matrix, doc="The matrices.")

    def __init__(
        self,
        matrix: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        self._matrix = shapes.of_rank(matrix, 2, "matrix")
        if not (self._matrix.dtype.is_floating or self._matrix.dtype.is_complex):
            raise TypeError(
                f"`matrix` must be of floats or complex, but has dtype {self._matrix.dtype.name}."
            )
        self._start(self._matrix.dtype, locals())

    def _shape(self) -> tf.TensorShape:
        return self._matrix.shape

    def _shape_tensor(self) -> tf.Tensor:
        return tf.shape(self._matrix)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return tf.matmul(self._matrix, x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _to_dense(self) -> tf.Tensor:
        return tf.convert_to_tensor(self._matrix)


@make_composite_tensor
class LinearOperatorLowerTriangular(LinearOperator):
    """The lower triangles of `tril`, of shape `[..., N, N]`. What stands above them is ignored."""

    _composite_tensor_fields = ("tril",)
    _experimental_parameter_ndims_to_matrix_ndims = {"tril": 2}
    tril = property(lambda self: self._tril, doc="The matrices, as they were given.")

    def __init__(
        self,
        tril: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        self._tril = shapes.of_rank(tril, 2, "tril")
        self._start(self._tril.dtype, locals(), is_square=True)

    def _shape(self) -> tf.TensorShape:
        return self._tril.shape

    def _shape_tensor(self) -> tf.Tensor:
        return tf.shape(self._tril)

    def _to_dense(self) -> tf.Tensor:
        return tf.linalg.band_part(self._tril, -1, 0)

    def _diag_part(self) -> tf.Tensor:
        return tf.linalg.diag_part(self._tril)

    _get_tril, _get_diag, _eigvals = _to_dense, _diag_part, _diag_part

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return tf.matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return tf.linalg.triangular_solve(self._to_dense(), adjoint_if(rhs, adjoint_arg), adjoint=adjoint)

    def _determinant(self) -> tf.Tensor:
        return tf.reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> tf.Tensor:
        return log_abs_product(self._diag_part())

    def _assert_non_singular(self) -> Any:
        return assert_no_zero(self._diag_part())

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        if not isinstance(right_operator, Diagonal) or isinstance(right_operator, LinearOperatorIdentity):
            return super()._linop_matmul(left_operator, right_operator)
        scaled = left_operator.to_dense() * tf.expand_dims(right_operator._scales(), -2)
        return LinearOperatorLowerTriangular(scaled, **hints.of_product(left_operator, right_operator))


def _widened(x: Any, axis: int) -> tf.Tensor:
    """With zeros at the end of an axis, since the ops on bands refuse a matrix of one entry."""
    return tf.concat([x, tf.zeros_like(tf.gather(x, [0], axis=axis))], axis)


@make_composite_tensor
class LinearOperatorTridiag(LinearOperator):
    """Tridiagonal matrices, whose `diagonals` have one of the formats of `linalg.tridiagonal_solve`."""

    _composite_tensor_fields = ("diagonals", "diagonals_format")
    diagonals = property(lambda self: self._diagonals, doc="The diagonals, as they were given.")
    diagonals_format = property(lambda self: self._diagonals_format, doc="How `diagonals` holds them.")

    def __init__(
        self,
        diagonals: Any,
        diagonals_format: str = "compact",
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorTridiag",
    ) -> None:
        if diagonals_format not in ("compact", "matrix", "sequence"):
            raise ValueError(f"`diagonals_format` is compact, matrix or sequence, not {diagonals_format!r}.")
        self._diagonals_format = diagonals_format
        self._diagonals: Any
        if diagonals_format != "sequence":
            self._diagonals = shapes.of_rank(diagonals, 2, "diagonals")
        elif len(diagonals) == 3:
            self._diagonals = [shapes.of_rank(x, 1, "diagonals") for x in diagonals]
        else:
            raise ValueError(f"A sequence of `diagonals` has three, but got {len(diagonals)}.")
        self._start(tf.nest.flatten(self._diagonals)[0].dtype, locals(), is_square=True)

    @property
    def _experimental_parameter_ndims_to_matrix_ndims(self) -> Any:  # type: ignore[override]
        return {"diagonals": [1, 1, 1] if self._diagonals_format == "sequence" else 2}

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        rank = 1 if self._diagonals_format == "sequence" else 2
        parts = tf.nest.flatten(self._diagonals)
        return [ruler.batch(x, rank) for x in parts], *[ruler.size(parts[len(parts) // 2], -1)] * 2

    def _compact(self, adjoint: bool = False) -> tf.Tensor:
        if self._diagonals_format == "sequence":
            found = tf.stack(shapes.same_batch(self._diagonals, 1), -2)
        elif self._diagonals_format == "matrix":
            found = tf.linalg.diag_part(
                _widened(_widened(self._diagonals, -1), -2), k=(-1, 1), align="LEFT_RIGHT"
            )[..., :-1]
        else:
            found = tf.convert_to_tensor(self._diagonals)
        if not adjoint:
            return found
        above, main, below = tf.unstack(tf.math.conj(found), 3, -2)
        return tf.stack([tf.roll(below, -1, -1), main, tf.roll(above, 1, -1)], -2)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return tf.linalg.tridiagonal_matmul(
            *shapes.same_batch([self._compact(adjoint), adjoint_if(x, adjoint_arg)])
        )

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return tf.linalg.tridiagonal_solve(
            *shapes.same_batch([self._compact(adjoint), adjoint_if(rhs, adjoint_arg)])
        )

    def _diag_part(self) -> tf.Tensor:
        return self._compact()[..., 1, :]

    def _to_dense(self) -> tf.Tensor:
        return tf.linalg.diag(_widened(self._compact(), -1), k=(-1, 1), align="LEFT_RIGHT")[..., :-1, :-1]
