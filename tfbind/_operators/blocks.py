"""Operators that are made of blocks. An argument may be a list with a part for each block."""
# ruff: noqa: ARG002  (`_start` reads the hints from `locals()`)

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.products import OfSeveral, Partwise
from tfbind._operators.specs import make_composite_tensor


class _Blocks(OfSeveral):
    """A subclass defines `_matmul_parts` and `_solve_parts`, which take and give a matrix for each block."""

    _matmul_parts: Callable[[list[Any], bool], list[Any]]
    _solve_parts: Callable[[list[Any], bool], list[Any]]

    def _diagonal(self) -> list[Any]:
        raise NotImplementedError

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        rows, columns = (sum(ruler.size(x, axis) for x in self._diagonal()) for axis in (-2, -1))
        return [ruler.batch(x) for x in tf.nest.flatten(self._operators)], rows, columns

    def _is_in_parts(self, x: Any, axis: int, own_axis: int) -> bool:
        blocks = self._diagonal()
        if not isinstance(x, (list, tuple)) or len(x) != len(blocks):
            return False
        found = [tf.convert_to_tensor(part).shape for part in x]
        return all(
            shape.rank is None
            or (shape.rank >= -axis and shapes.Static.size(block, own_axis).is_compatible_with(shape[axis]))
            for shape, block in zip(found, blocks)
        )

    def _of_parts(self, method: Any, x: Any, adjoint: bool, adjoint_arg: bool, own_axis: int) -> list[Any]:
        checked = [b._argument(y, -1 if adjoint_arg else -2, own_axis) for b, y in zip(self._diagonal(), x)]
        return method([adjoint_if(part, adjoint_arg) for part in checked], adjoint)

    def _of_whole(self, method: Any, x: Any, adjoint: bool, adjoint_arg: bool, own_axis: int) -> tf.Tensor:
        counts = [shapes.size(block, own_axis) for block in self._diagonal()]
        parts = method(tf.split(adjoint_if(x, adjoint_arg), counts, -2, len(counts)), adjoint)
        return tf.concat(shapes.same_batch(parts), -2)

    def _of_vectors(self, method: Any, x: Any, adjoint: bool, own_axis: int) -> list[Any]:
        columns = [tf.expand_dims(part, -1) for part in x]
        return [tf.squeeze(part, -1) for part in self._of_parts(method, columns, adjoint, False, own_axis)]

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Any:
        """`A @ x`, or with the adjoint of either. A list with a part for each block gives such a list."""
        if self._is_in_parts(x, -1 if adjoint_arg else -2, axis := -2 if adjoint else -1):
            return self._of_parts(self._matmul_parts, x, adjoint, adjoint_arg, axis)
        return super().matmul(x, adjoint, adjoint_arg)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._of_whole(self._matmul_parts, x, adjoint, adjoint_arg, -2 if adjoint else -1)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Any:
        """`matmul` for vectors."""
        if self._is_in_parts(x, -1, axis := -2 if adjoint else -1):
            return self._of_vectors(self._matmul_parts, x, adjoint, axis)
        return super().matvec(x, adjoint)

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Any:
        """The X for which `A @ X == rhs`. A list with a part for each block gives such a list."""
        if self._is_in_parts(rhs, -1 if adjoint_arg else -2, -1):
            return self._of_parts(self._solve_parts, rhs, adjoint, adjoint_arg, -1)
        return super().solve(rhs, adjoint, adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._of_whole(self._solve_parts, rhs, adjoint, adjoint_arg, -1)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Any:
        """`solve` for vectors."""
        if self._is_in_parts(rhs, -1, -1):
            return self._of_vectors(self._solve_parts, rhs, adjoint, -1)
        return super().solvevec(rhs, adjoint)

    def _combined(self, combine: Any, method: str) -> tf.Tensor:
        found = functools.reduce(combine, [getattr(x, method)() for x in self._diagonal()])
        return tf.broadcast_to(found, self._batch())

    def _determinant(self) -> tf.Tensor:
        return self._combined(tf.multiply, "determinant")

    def _log_abs_determinant(self) -> tf.Tensor:
        return self._combined(tf.add, "log_abs_determinant")

    def _strung(self, method: str) -> tf.Tensor:
        parts = [tf.cast(getattr(x, method)(), self.dtype) for x in self._diagonal()]
        return tf.concat([shapes.with_batch(part, self._batch(), 1) for part in parts], -1)

    def _diag_part(self) -> tf.Tensor:
        if any(x.is_square is False for x in self._diagonal()):
            return super()._diag_part()
        return self._strung("diag_part")

    def _eigvals(self) -> tf.Tensor:
        return self._strung("_eigvals")

    def _assert_non_singular(self) -> Any:
        return tf.group([x.assert_non_singular() for x in self._diagonal()])


@make_composite_tensor
class LinearOperatorBlockDiag(_Blocks, Partwise):
    """The matrix with `operators` along its diagonal, and zeros elsewhere."""

    def __init__(
        self,
        operators: Sequence[LinearOperator],
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = True,
        name: str | None = None,
    ) -> None:
        arguments = dict(locals())
        dtype, name = self._take(list(operators), "_ds_")
        if not self._are_square():
            arguments["is_square"] = None  # the shape says
        self._start(dtype, arguments, name, **hints.shared(self._operators))

    def _diagonal(self) -> list[Any]:
        return self._operators

    def _matmul_parts(self, parts: list[Any], adjoint: bool) -> list[Any]:  # type: ignore[override]
        return [block.matmul(x, adjoint=adjoint) for block, x in zip(self._operators, parts)]

    def _solve_parts(self, parts: list[Any], adjoint: bool) -> list[Any]:  # type: ignore[override]
        return [block.solve(x, adjoint=adjoint) for block, x in zip(self._operators, parts)]

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        left, right = left_operator, right_operator
        if isinstance(right, LinearOperatorBlockDiag):
            inner = [x.shape[-1] for x in left.operators]
            if None not in inner and inner == [x.shape[-2] for x in right.operators]:
                products = [a.matmul(b) for a, b in zip(left.operators, right.operators)]
                return LinearOperatorBlockDiag(products, **hints.of_product(left, right))
        return super()._linop_matmul(left, right)

    def _assert_positive_definite(self) -> Any:
        return self._each("assert_positive_definite")

    def _assert_self_adjoint(self) -> Any:
        return self._each("assert_self_adjoint")


@make_composite_tensor
class LinearOperatorBlockLowerTriangular(_Blocks):
    """Rows of blocks, of which row `i` has `i + 1` operators, the last of them square. Zeros stand above."""

    def __init__(
        self,
        operators: Sequence[Sequence[LinearOperator]],
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorBlockLowerTriangular",
    ) -> None:
        arguments, rows, size = dict(locals()), [list(row) for row in operators], shapes.Static.size
        for at, row in enumerate(rows):
            if len(row) != at + 1:
                raise ValueError(f"Row {at} of `operators` must have {at + 1} blocks, but has {len(row)}.")
        dtype, _ = self._take(rows, "")
        for row in rows:
            for block, below in zip(row, rows):
                shapes.Static.same(size(block, -2), size(row[-1], -2))
                shapes.Static.same(size(block, -1), size(below[-1], -2))
        self._start(dtype, arguments, is_square=True, **hints.shared(self._diagonal(), ["is_non_singular"]))

    def _diagonal(self) -> list[Any]:
        return [row[-1] for row in self._operators]

    def _beside(self, at: int, parts: list[Any], adjoint: bool) -> list[Any]:
        """The products of a row's blocks off the diagonal with their parts."""
        rows = self._operators
        if adjoint:
            return [rows[k][at].matmul(parts[k], adjoint=True) for k in range(at + 1, len(rows))]
        return [rows[at][k].matmul(parts[k]) for k in range(at)]

    def _matmul_parts(self, parts: list[Any], adjoint: bool) -> list[Any]:  # type: ignore[override]
        return [
            functools.reduce(
                tf.add, self._beside(at, parts, adjoint), block.matmul(parts[at], adjoint=adjoint)
            )
            for at, block in enumerate(self._diagonal())
        ]

    def _solve_parts(self, parts: list[Any], adjoint: bool) -> list[Any]:  # type: ignore[override]
        parts = list(parts)
        for at, block in list(enumerate(self._diagonal()))[:: -1 if adjoint else 1]:
            rest = functools.reduce(tf.subtract, self._beside(at, parts, adjoint), parts[at])
            parts[at] = block.solve(rest, adjoint=adjoint)
        return parts

    def _linop_inverse(self) -> LinearOperator:
        rows: list[list[Any]] = []
        for at, row in enumerate(self._operators):
            inverse, found = row[-1].inverse(), []
            for column in range(at):
                terms = [row[k].matmul(rows[k][column].to_dense()) for k in range(column, at)]
                found.append(
                    tf.linalg.LinearOperatorFullMatrix(-inverse.matmul(functools.reduce(tf.add, terms)))
                )
            rows.append([*found, inverse])
        return LinearOperatorBlockLowerTriangular(rows, **hints.of(self))
