"""Operators that are made from one other: its adjoint, its inverse, and an update of low rank."""
# ruff: noqa: ARG002, RUF012  (`_start` reads the hints from `locals()`)

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.diagonal import LinearOperatorDiag, LinearOperatorIdentity
from tfbind._operators.specs import make_composite_tensor


class _OfOne(LinearOperator):
    _composite_tensor_fields = ("operator",)
    _experimental_parameter_ndims_to_matrix_ndims = {"operator": 0}
    _operator: Any
    operator = property(lambda self: self._operator, doc="The operator that this one is made from.")

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        return [ruler.batch(self._operator)], ruler.size(self._operator, -1), ruler.size(self._operator, -2)

    def _cond(self) -> tf.Tensor:
        return self._operator.cond()

    def _assert_non_singular(self) -> Any:
        return self._operator.assert_non_singular()

    def _assert_positive_definite(self) -> Any:
        return self._operator.assert_positive_definite()

    def _assert_self_adjoint(self) -> Any:
        return self._operator.assert_self_adjoint()


@make_composite_tensor
class LinearOperatorAdjoint(_OfOne):
    """The conjugate transpose of `operator`."""

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        self._operator = operator
        self._start(operator.dtype, locals(), f"{operator.name}_adjoint", **hints.of(operator))

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.matmul(x, adjoint=not adjoint, adjoint_arg=adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.solve(rhs, adjoint=not adjoint, adjoint_arg=adjoint_arg)

    def _determinant(self) -> tf.Tensor:
        return tf.math.conj(self._operator.determinant())

    def _log_abs_determinant(self) -> tf.Tensor:
        return self._operator.log_abs_determinant()

    def _diag_part(self) -> tf.Tensor:
        return tf.math.conj(self._operator.diag_part())

    def _eigvals(self) -> tf.Tensor:
        return tf.math.conj(self._operator._eigvals())

    def _to_dense(self) -> tf.Tensor:
        return tf.linalg.adjoint(self._operator.to_dense())

    def _linop_adjoint(self) -> LinearOperator:
        return self._operator


@make_composite_tensor
class LinearOperatorInversion(_OfOne):
    """The inverse of `operator`, which is applied by solving."""

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        operator._need_inverse(ValueError)
        self._operator = operator
        self._start(
            operator.dtype, locals(), f"{operator.name}_inv", **hints.of(operator) | {"is_non_singular": True}
        )

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.solve(x, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._operator.matmul(rhs, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _determinant(self) -> tf.Tensor:
        return 1 / self._operator.determinant()

    def _log_abs_determinant(self) -> tf.Tensor:
        return -self._operator.log_abs_determinant()

    def _eigvals(self) -> tf.Tensor:
        return 1 / self._operator._eigvals()

    def _linop_inverse(self) -> LinearOperator:
        return self._operator


@make_composite_tensor
class LinearOperatorLowRankUpdate(LinearOperator):
    """`L + U @ D @ V.H`, for the operator L, matrices U and V of K columns, and a diagonal D.

    V is U unless it is given, and D the identity. A solve or a determinant takes those of L and of a K by K
    matrix, by Woodbury's identity.
    """

    _composite_tensor_fields = ("base_operator", "u", "diag_update", "v", "is_diag_update_positive")
    _experimental_parameter_ndims_to_matrix_ndims = {"base_operator": 0, "u": 2, "diag_update": 1, "v": 2}
    base_operator = property(lambda self: self._base_operator, doc="L.")
    u = property(lambda self: self._u, doc="U.")
    v = property(lambda self: self._v, doc="V.")
    diag_update = property(lambda self: self._diag_update, doc="The diagonal of D, or None.")
    diag_operator = property(lambda self: self._diag_operator, doc="D.")
    is_diag_update_positive = property(lambda self: self._is_diag_update_positive, doc="The hint about D.")

    def __init__(
        self,
        base_operator: LinearOperator,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: bool | None = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        arguments, dtype = dict(locals()), base_operator.dtype
        if diag_update is not None and is_diag_update_positive and dtype.is_complex:
            is_diag_update_positive = None  # the real part alone says nothing of the adjoint
        if diag_update is None and is_diag_update_positive is False:
            raise ValueError("`is_diag_update_positive` cannot be False without a `diag_update`.")
        self._base_operator, self._u = base_operator, shapes.of_rank(u, 2, "u", dtype)
        self._v = self._u if v is None else shapes.of_rank(v, 2, "v", dtype)
        self._diag_update = (
            None if diag_update is None else shapes.of_rank(diag_update, 1, "diag_update", dtype)
        )
        self._is_diag_update_positive = is_positive = diag_update is None or is_diag_update_positive
        if diag_update is None:
            self._diag_operator: Any = LinearOperatorIdentity(shapes.size(self._u, -1), dtype=dtype)
        else:
            self._diag_operator = LinearOperatorDiag(self._diag_update, is_positive_definite=is_positive)
        shapes.Static.same(*(shapes.Static.size(x, -1) for x in (self._u, self._v, self._diag_operator)))
        is_symmetric = v is None and base_operator.is_self_adjoint and self._diag_operator.is_self_adjoint
        is_definite = is_symmetric and is_positive and base_operator.is_positive_definite
        self._start(
            dtype,
            arguments,
            is_square=base_operator.is_square,
            is_self_adjoint=is_symmetric or None,
            is_positive_definite=is_definite or None,
        )
        self._shape()  # which checks that the parts fit

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        base, size = self._base_operator, ruler.size
        return (
            [ruler.batch(x) for x in (base, self._u, self._v, self._diag_operator)],
            ruler.same(size(base, -2), size(self._u, -2)),
            ruler.same(size(base, -1), size(self._v, -2)),
        )

    def _sides(self, adjoint: bool = False) -> tuple[tf.Tensor, tf.Tensor]:
        """The P and Q for which the update, or its adjoint, is `P @ Q`."""
        u = tf.convert_to_tensor(self._u)
        v = u if self._v is self._u else tf.convert_to_tensor(self._v)
        u, v = (v, u) if adjoint else (u, v)
        return u, self._diag_operator.matmul(v, adjoint=adjoint, adjoint_arg=True)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        (p, q), x = self._sides(adjoint), adjoint_if(x, adjoint_arg)
        return self._base_operator.matmul(x, adjoint=adjoint) + p @ (q @ x)

    def _woodbury(self, adjoint: bool = False) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """`L⁻¹P`, Q and `I + QL⁻¹P`. D is never inverted, so it may hold zeros."""
        p, q = self._sides(adjoint)
        solved = self._base_operator.solve(p, adjoint=adjoint)
        return solved, q, q @ solved + tf.eye(shapes.size(p, -1), dtype=self.dtype)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        if self._base_operator.is_non_singular is False:
            return super()._solve(rhs, adjoint, adjoint_arg)
        solved, q, small = self._woodbury(adjoint)
        plain = self._base_operator.solve(rhs, adjoint=adjoint, adjoint_arg=adjoint_arg)
        return plain - solved @ tf.linalg.solve(*shapes.same_batch([small, q @ plain]))

    def _determinant(self) -> tf.Tensor:
        if self._base_operator.is_non_singular is False:
            return super()._determinant()
        return self._base_operator.determinant() * tf.linalg.det(self._woodbury()[2])

    def _log_abs_determinant(self) -> tf.Tensor:
        if self._base_operator.is_non_singular is False:
            return super()._log_abs_determinant()
        return self._base_operator.log_abs_determinant() + tf.linalg.slogdet(self._woodbury()[2])[1]

    def _diag_part(self) -> tf.Tensor:
        if not self.is_square:
            return super()._diag_part()
        p, q = self._sides()
        return self._base_operator.diag_part() + tf.reduce_sum(p * tf.linalg.matrix_transpose(q), -1)
