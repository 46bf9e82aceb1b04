"""Inverses, determinants, roots and linear systems. `x.H` in comments is the adjoint."""

import math
from collections.abc import Callable
from typing import Any

from tfbind._values import ops
from tfbind._values.arithmetic import absolute
from tfbind._values.static import shape_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._adjoints import inner, outer
from tfbind.autodiff.rules._common import conj, product_of_others
from tfbind.linalg._decompositions import rounding_level, svd
from tfbind.linalg._matrices import adjoint, diag_part, eye_like, matrix_transpose, size_at
from tfbind.linalg._products import matmul
from tfbind.linalg._solvers import cholesky_solve


def _per_matrix(x: Tensor) -> Tensor:
    return x[..., None, None]


@rule("MatrixInverse", outputs=True)
def _inverse(op: Record, grad: Tensor) -> Any:
    [y] = op.outputs
    return -matmul(outer(y, grad), y) if op.get_attr("adjoint") else -inner(y, outer(grad, y))


def _unless_singular(
    a: Tensor, regular: Tensor, from_inverse: Callable[[Tensor], Tensor], from_svd: Callable[..., Tensor]
) -> Tensor:
    """`from_inverse(inv(a).H)` for the `regular` matrices, and `from_svd(s, u, v)` for the others.

    The first is quicker, and unlike the SVD it has the right derivative where singular values repeat.
    """
    known = static_value(regular)
    if known is not None and known.all():
        return from_inverse(adjoint(ops.MatrixInverse(a)))
    regular, identity = _per_matrix(regular), eye_like(a)
    inverse = adjoint(ops.MatrixInverse(ops.SelectV2(regular, a, identity)))
    return ops.SelectV2(regular, from_inverse(inverse), from_svd(*svd(ops.SelectV2(regular, identity, a))))


def _with_singular_values(s: Tensor, u: Tensor, v: Tensor) -> Tensor:
    return outer(u * ops.Cast(ops.ExpandDims(s, -2), DstT=u.dtype), v)


def _cofactors(s: Tensor, u: Tensor, v: Tensor) -> Tensor:
    phase = conj(ops.MatrixDeterminant(u)) * ops.MatrixDeterminant(v)
    return _per_matrix(phase) * _with_singular_values(product_of_others(s, -1), u, v)


@rule("MatrixDeterminant", inputs=True, outputs=True)
def _determinant(op: Record, grad: Tensor) -> Any:
    [a], [det] = op.inputs, op.outputs
    size = absolute(det)
    regular = (size > 0) & (size < math.inf)
    return _per_matrix(grad) * _unless_singular(a, regular, lambda x: _per_matrix(conj(det)) * x, _cofactors)


@rule("LogMatrixDeterminant", inputs=True, outputs=True)
def _log_determinant(op: Record, grad_sign: Tensor, grad: Tensor) -> Any:
    [a], (sign, log) = op.inputs, op.outputs
    if a.dtype.is_complex:  # the sign is then a phase, which moves too
        real = a.dtype.real_dtype
        grad = ops.Complex(
            ops.Real(grad, Tout=real), ops.Imag(grad_sign * conj(sign), Tout=real), Tout=a.dtype
        )

    def pseudo_inverse(s: Tensor, u: Tensor, v: Tensor) -> Tensor:
        kept = s > ops.Max(s, -1, keep_dims=True) * (10 * rounding_level(a))
        return _with_singular_values(ops.Reciprocal(ops.SelectV2(kept, s, math.inf)), u, v)

    return _per_matrix(grad) * _unless_singular(a, absolute(log) < math.inf, lambda x: x, pseudo_inverse)


@rule("MatrixSquareRoot", outputs=True)
def _square_root(op: Record, grad: Tensor) -> Any:
    # The gradient x solves r.H @ x + x @ r.H == grad, written here as one system of n * n unknowns.
    [root] = op.outputs
    left, identity, n = adjoint(root), eye_like(root), size_at(root, -1)

    def kronecker(x: Tensor, y: Tensor) -> Tensor:
        return x[..., :, None, :, None] * y[..., None, :, None, :]

    system = kronecker(left, identity) + kronecker(identity, conj(root))
    count = ops.Prod(ops.Shape(root)[:-2], 0)
    x = ops.MatrixSolve(ops.Reshape(system, [count, n * n, n * n]), ops.Reshape(grad, [count, n * n, 1]))
    return ops.Reshape(x, shape_of(root))


def _of_matrix(op: Record, grad_rhs: Tensor) -> Tensor:
    """The gradient of a system's whole matrix, from that of its right-hand side."""
    [x] = op.outputs
    return -(outer(x, grad_rhs) if op.get_attr("adjoint") else outer(grad_rhs, x))


@rule("MatrixSolve", inputs=(0,), outputs=True)
def _solve(op: Record, grad: Tensor) -> Any:
    grad_rhs = ops.MatrixSolve(op.inputs[0], grad, adjoint=not op.get_attr("adjoint"))
    return lambda: _of_matrix(op, grad_rhs), grad_rhs


@rule("MatrixTriangularSolve", inputs=(0,), outputs=True, broadcasts=True)
def _triangular_solve(op: Record, grad: Tensor) -> Any:
    lower = op.get_attr("lower")
    grad_rhs = ops.MatrixTriangularSolve(op.inputs[0], grad, lower=lower, adjoint=not op.get_attr("adjoint"))
    return lambda: ops.MatrixBandPart(_of_matrix(op, grad_rhs), *((-1, 0) if lower else (0, -1))), grad_rhs


@rule("BandedTriangularSolve", inputs=(0,), outputs=True, broadcasts=True)
def _banded_solve(op: Record, grad: Tensor) -> Any:
    bands, lower = op.inputs[0], op.get_attr("lower")
    grad_rhs = ops.BandedTriangularSolve(bands, grad, lower=lower, adjoint=not op.get_attr("adjoint"))

    def of_bands() -> Tensor:
        extra = size_at(bands, -2) - 1
        k = [-extra, 0] if lower else [0, extra]
        found = diag_part(_of_matrix(op, grad_rhs), k=k, align="LEFT_RIGHT")
        # A band of one diagonal comes without its axis.
        return ops.Reshape(found, ops.ConcatV2([ops.Shape(grad)[:-2], ops.Shape(bands)[-2:]], 0))

    return of_bands, grad_rhs


def _regularized_solve(gram: Tensor, l2: Tensor, rhs: Tensor) -> Tensor:
    return cholesky_solve(ops.Cholesky(gram + l2 * eye_like(gram)), rhs)


def _tall(a: Tensor, b: Tensor, x: Tensor, l2: Tensor, grad: Tensor) -> tuple[Tensor, Tensor]:
    """For x = inv(a.H @ a + l2) @ a.H @ b."""
    z = _regularized_solve(inner(a, a), l2, grad)
    grad_b = matmul(a, z)
    return outer(b - matmul(a, x), z) - outer(grad_b, x), grad_b


def _wide(a: Tensor, b: Tensor, x: Tensor, l2: Tensor, grad: Tensor) -> tuple[Tensor, Tensor]:
    """For x = a.H @ inv(a @ a.H + l2) @ b."""
    gram = outer(a, a)
    grad_b = _regularized_solve(gram, l2, matmul(a, grad))
    return outer(_regularized_solve(gram, l2, b), grad - inner(a, grad_b)) - outer(grad_b, x), grad_b


@rule("MatrixSolveLs", inputs=True, outputs=True)
def _least_squares(op: Record, grad: Tensor) -> Any:
    if not op.get_attr("fast"):
        raise ValueError("lstsq has a gradient only with `fast=True`.")
    (a, b, l2), [x] = op.inputs, op.outputs
    l2 = ops.Cast(l2, DstT=a.dtype)
    tall = size_at(a, -2) >= size_at(a, -1)
    if type(tall) is bool:
        return (_tall if tall else _wide)(a, b, x, l2, grad)
    # The sizes are not known yet. The form that does not apply gets a harmless system, and gives zeros.
    on = ops.Cast(tall, DstT=a.dtype)
    off = 1 - on
    both = _tall(a * on, b, x, l2 + off, grad * on), _wide(a * off, b, x, l2 + on, grad * off)
    return [first + second for first, second in zip(*both)]


def _next_rows(x: Tensor) -> Tensor:
    return ops.ConcatV2([x[..., 1:, :], ops.ZerosLike(x[..., :1, :])], -2)


def _previous_rows(x: Tensor) -> Tensor:
    return ops.ConcatV2([ops.ZerosLike(x[..., :1, :]), x[..., :-1, :]], -2)


def _three_diagonals(y: Tensor, x: Tensor) -> list[Tensor]:
    """Those of y @ x.H, each as `[..., 1, n]`."""
    x = conj(x)
    return [ops.ExpandDims(ops.Sum(y * rows, -1), -2) for rows in (_next_rows(x), x, _previous_rows(x))]


def _adjoint_diagonals(above: Tensor, main: Tensor, below: Tensor) -> list[Tensor]:
    shifted = _next_rows(adjoint(below)), _previous_rows(adjoint(above))
    return [matrix_transpose(shifted[0]), conj(main), matrix_transpose(shifted[1])]


@rule("TridiagonalMatMul", inputs=True)
def _tridiagonal_matmul(op: Record, grad: Tensor) -> Any:
    *diagonals, x = op.inputs
    return *_three_diagonals(grad, x), lambda: ops.TridiagonalMatMul(*_adjoint_diagonals(*diagonals), grad)


@rule("TridiagonalSolve", inputs=(0,), outputs=True)
def _tridiagonal_solve(op: Record, grad: Tensor) -> Any:
    flipped = ops.ConcatV2(_adjoint_diagonals(*ops.Split(-2, op.inputs[0], num_split=3)), -2)
    grad_rhs = ops.TridiagonalSolve(flipped, grad, **op.attrs("partial_pivoting", "perturb_singular"))
    return lambda: -ops.ConcatV2(_three_diagonals(grad_rhs, op.outputs[0]), -2), grad_rhs
