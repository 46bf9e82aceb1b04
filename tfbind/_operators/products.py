"""Products of operators: one after the other, and Kronecker's."""
# ruff: noqa: ARG002  (`_start` reads the hints from `locals()`)

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.dense import LinearOperatorLowerTriangular
from tfbind._operators.derived import LinearOperatorAdjoint
from tfbind._operators.specs import make_composite_tensor


class OfSeveral(LinearOperator):
    """An operator that is made from a list of others."""

    _composite_tensor_fields = ("operators",)
    _operators: Any
    operators = property(lambda self: self._operators, doc="The operators that this one is made from.")

    @property
    def _experimental_parameter_ndims_to_matrix_ndims(self) -> Any:  # type: ignore[override]
        return {"operators": tf.nest.map_structure(lambda _: 0, self._operators)}

    def _take(self, operators: Any, joint: str) -> tuple[Any, str]:
        """Keep the operators, and give their dtype and their names joined."""
        self._operators, parts = operators, tf.nest.flatten(operators)
        if not parts:
            raise ValueError(f"A {type(self).__name__} needs at least one operator.")
        if not all(isinstance(x, LinearOperator) for x in parts):
            raise TypeError(f"`operators` must hold only LinearOperators, but got {operators!r}.")
        if len(dtypes := {x.dtype.name for x in parts}) > 1:
            raise TypeError(f"The operators must have the same dtype, but have {sorted(dtypes)}.")
        self._shape()  # which checks that they fit
        return parts[0].dtype, joint.join(x.name for x in parts)

    def _are_square(self) -> bool:
        return all(x.is_square is not False for x in self._operators)

    def _each(self, method: str) -> Any:
        return tf.group([getattr(x, method)() for x in self._operators])

    def _assert_non_singular(self) -> Any:
        return self._each("assert_non_singular") if self._are_square() else super()._assert_non_singular()


class Partwise(OfSeveral):
    """An operator whose adjoint, inverse and Cholesky factor are made from those of its parts."""

    def _linop_adjoint(self) -> LinearOperator:
        return type(self)([x.adjoint() for x in self._operators], **hints.of(self))

    def _linop_inverse(self) -> LinearOperator:
        return type(self)([x.inverse() for x in self._operators], **hints.of(self))

    def _linop_cholesky(self) -> LinearOperator:
        if not all(x._can_use_cholesky() for x in self._operators):
            return super()._linop_cholesky()
        return type(self)([x.cholesky() for x in self._operators], **hints.CHOLESKY)


def _is_gram(operators: Sequence[Any]) -> bool:
    """Whether the product has the form `A @ A.H`."""

    def mirrors(a: Any, b: Any) -> bool:
        return (a is b and a.is_self_adjoint) or (isinstance(b, LinearOperatorAdjoint) and b.operator is a)

    return len(operators) % 2 == 0 and all(
        mirrors(a, b) or mirrors(b, a) for a, b in zip(operators, reversed(operators))
    )


@make_composite_tensor
class LinearOperatorComposition(OfSeveral):
    """The matrix product of `operators`, in their order."""

    def __init__(
        self,
        operators: Sequence[LinearOperator],
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        arguments = dict(locals())
        dtype, name = self._take(list(operators), "_o_")
        known = hints.shared(self._operators, ["is_non_singular"])
        if _is_gram(self._operators):
            known |= {
                "is_self_adjoint": True,
                "is_positive_definite": known["is_non_singular"] or is_non_singular,
            }
        self._start(dtype, arguments, name, **known)

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        parts = self._operators
        for left, right in zip(parts, parts[1:]):  # noqa: RUF007
            ruler.same(ruler.size(left, -1), ruler.size(right, -2))
        return [ruler.batch(x) for x in parts], ruler.size(parts[0], -2), ruler.size(parts[-1], -1)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x = adjoint_if(x, adjoint_arg)
        for part in self._operators[:: 1 if adjoint else -1]:
            x = part.matmul(x, adjoint=adjoint)
        return x

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        if not self._are_square():
            return super()._solve(rhs, adjoint, adjoint_arg)
        rhs = adjoint_if(rhs, adjoint_arg)
        for part in self._operators[:: -1 if adjoint else 1]:
            rhs = part.solve(rhs, adjoint=adjoint)
        return rhs

    def _determinant(self) -> tf.Tensor:
        if not self._are_square():
            return super()._determinant()
        return functools.reduce(tf.multiply, [x.determinant() for x in self._operators])

    def _log_abs_determinant(self) -> tf.Tensor:
        if not self._are_square():
            return super()._log_abs_determinant()
        return functools.reduce(tf.add, [x.log_abs_determinant() for x in self._operators])

    def _linop_cholesky(self) -> LinearOperator:
        first = self._operators[0]
        is_factored = len(self._operators) == 2 and _is_gram(self._operators)
        if not (is_factored and isinstance(first, LinearOperatorLowerTriangular)):
            return super()._linop_cholesky()
        if first.is_positive_definite:
            return first
        signs = tf.expand_dims(tf.sign(first.diag_part()), -2)  # a Cholesky factor has a positive diagonal
        return LinearOperatorLowerTriangular(first.to_dense() / signs, **hints.CHOLESKY)


def _outer(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    product = tf.expand_dims(a, -1) * tf.expand_dims(b, -2)
    return shapes.reshaped(product, 2, [shapes.size(a, -1) * shapes.size(b, -1)])


def _kronecker(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    product = a[..., :, None, :, None] * b[..., None, :, None, :]
    return shapes.reshaped(product, 4, [shapes.size(a, axis) * shapes.size(b, axis) for axis in (-2, -1)])


@make_composite_tensor
class LinearOperatorKronecker(Partwise):
    """The Kronecker product of `operators`, which are applied one at a time."""

    def __init__(
        self,
        operators: Sequence[LinearOperator],
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        arguments = dict(locals())
        dtype, name = self._take(list(operators), "_x_")
        known = hints.shared(self._operators)
        if not known["is_self_adjoint"]:  # angles add up in a product, and may pass a right angle
            known["is_positive_definite"] = None
        self._start(dtype, arguments, name, **known)

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        rows, columns = (math.prod(ruler.size(x, axis) for x in self._operators) for axis in (-2, -1))
        return [ruler.batch(x) for x in self._operators], rows, columns

    def _applied(self, apply: Callable[[Any, Any], Any], x: Any, axis: int) -> tf.Tensor:
        """The rows of `x` have an axis for each factor. Each comes first in its turn, and then goes last."""
        waiting = [shapes.size(part, axis) for part in self._operators]
        columns, done = shapes.size(x, -1), 1
        for at, part in enumerate(self._operators):
            x = apply(
                part, shapes.reshaped(x, 2, [waiting[at], math.prod(waiting[at + 1 :]) * columns * done])
            )
            done *= shapes.size(x, -2)
            x = tf.linalg.matrix_transpose(x)
        return tf.linalg.matrix_transpose(shapes.reshaped(x, 2, [columns, done]))

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x = adjoint_if(x, adjoint_arg)
        return self._applied(lambda part, y: part.matmul(y, adjoint=adjoint), x, -2 if adjoint else -1)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._applied(lambda part, y: part.solve(y, adjoint=adjoint), adjoint_if(rhs, adjoint_arg), -1)

    def _repeats(self) -> list[tuple[Any, tf.Tensor]]:
        total = shapes.size(self, -1)
        return [(x, tf.cast(total // shapes.size(x, -1), self.dtype)) for x in self._operators]

    def _determinant(self) -> tf.Tensor:
        if not self._are_square():
            return tf.zeros(self._batch(), self.dtype)
        return functools.reduce(tf.multiply, [x.determinant() ** times for x, times in self._repeats()])

    def _log_abs_determinant(self) -> tf.Tensor:
        if not self._are_square():
            return tf.math.log(self._determinant())
        return functools.reduce(tf.add, [x.log_abs_determinant() * times for x, times in self._repeats()])

    def _diag_part(self) -> tf.Tensor:
        if not all(x.is_square for x in self._operators):
            return super()._diag_part()
        return functools.reduce(_outer, [x.diag_part() for x in self._operators])

    def _eigvals(self) -> tf.Tensor:
        if not all(x.is_self_adjoint for x in self._operators):
            return super()._eigvals()
        return functools.reduce(_outer, [tf.cast(x.eigvals(), self.dtype) for x in self._operators])

    def _to_dense(self) -> tf.Tensor:
        return functools.reduce(_kronecker, [x.to_dense() for x in self._operators])
