"""Cholesky, QR, eigenvalue and singular value decompositions. `x.H` in comments is the adjoint.

Eigenvectors and singular vectors are defined only up to a phase, and only where their values differ.
The gradient is the derivative for any function that does not depend on that choice.
"""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._adjoints import inner, outer
from tfbind.autodiff.rules._common import conj
from tfbind.linalg._matrices import adjoint, diag, diag_part, size_at
from tfbind.linalg._products import matmul


def _row(x: Tensor) -> Tensor:
    return ops.ExpandDims(x, -2)


def _column(x: Tensor) -> Tensor:
    return ops.ExpandDims(x, -1)


def _real_part(x: Tensor) -> Tensor:
    """In the dtype of `x`."""
    return (x + ops.Conj(x)) * 0.5 if x.dtype.is_complex else x


def _lower_half(x: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    return ops.MatrixSetDiagV3(ops.MatrixBandPart(x, -1, 0), diag_part(x) * 0.5, 0)


def _mirrored(x: Tensor) -> Tensor:
    """The Hermitian matrix with the lower triangle of `x`."""
    half = _lower_half(x)
    return half + adjoint(half)


def _reciprocal(x: Tensor) -> Tensor:
    """1 / x, but 0 at 0, so that repeated values give no NaN."""
    return x / (x * x + 1e-20)


def _inverse_gaps(values: Tensor) -> Tensor:
    """1 / (values[j] - values[i]) at [i, j], and 0 on the diagonal."""
    return ops.MatrixSetDiagV3(_reciprocal(_row(values) - _column(values)), ops.ZerosLike(values), 0)


@rule("Cholesky", outputs=True)
def _cholesky(op: Record, grad: Tensor) -> Any:
    [lower] = op.outputs
    left = ops.MatrixTriangularSolve(lower, _mirrored(inner(lower, grad)), adjoint=True)
    return ops.MatrixTriangularSolve(lower, adjoint(left), adjoint=True) * 0.5


def _tall_qr(q: Tensor, r: Tensor, grad_q: Tensor, grad_r: Tensor) -> Tensor:
    top = grad_q + matmul(q, _mirrored(outer(r, grad_r) - inner(grad_q, q)))
    return adjoint(ops.MatrixTriangularSolve(r, adjoint(top), lower=False))


@rule("Qr", inputs=True, outputs=True)
def _qr(op: Record, grad_q: Tensor, grad_r: Tensor) -> Any:
    [a], (q, r) = op.inputs, op.outputs
    rows, columns = size_at(a, -2), size_at(a, -1)
    if op.get_attr("full_matrices") and (rows <= columns) is not True:
        raise NotImplementedError("With `full_matrices`, qr has a gradient only for known rows <= columns.")
    if (rows >= columns) is True:
        return _tall_qr(q, r, grad_q, grad_r)
    # The leading square decides q, and the other columns of r are q.H @ a.
    k = size_at(q, -1)
    rest = grad_r[..., k:]
    leading = _tall_qr(q, r[..., :k], grad_q + outer(a[..., k:], rest), grad_r[..., :k])
    return ops.ConcatV2([leading, matmul(q, rest)], -1)


@rule("SelfAdjointEigV2", inputs=True, outputs=True)
def _eigh(op: Record, grad_e: Tensor, grad_v: Tensor) -> Any:
    if op.get_attr("compute_v"):
        e, v = op.outputs
        left = matmul(v, diag(grad_e) + _inverse_gaps(e) * inner(v, grad_v))
    else:
        v = ops.SelfAdjointEigV2(op.inputs[0])[1]
        left = v * _row(grad_e)
    full = outer(left, v)
    return _lower_half(full + adjoint(full))  # the kernel reads only the lower triangle


@rule("Eig", inputs=True, outputs=True)
def _eig(op: Record, grad_e: Tensor, grad_v: Tensor) -> Any:
    [a], middle = op.inputs, diag(grad_e)
    if op.get_attr("compute_v"):
        e, v = op.outputs
        projected = inner(v, grad_v)
        projected -= inner(v, v) * _row(_real_part(diag_part(projected)))  # the vectors keep unit length
        middle += conj(_inverse_gaps(e)) * projected
    else:
        v = ops.Eig(a, Tout=grad_e.dtype)[1]
    result = ops.MatrixSolve(v, outer(middle, v), adjoint=True)
    return result if a.dtype.is_complex else ops.Real(result, Tout=a.dtype)


def _wide_svd(s: Tensor, u: Tensor, v: Tensor, grad_s: Tensor, grad_u: Tensor, grad_v: Tensor) -> Tensor:
    """The gradient, but for the part of `grad_u` outside the span of `u`, which only a tall matrix has."""
    of_u, of_v, gaps = inner(u, grad_u), inner(v, grad_v), _inverse_gaps(s * s)
    inverse = _reciprocal(s)
    if s.dtype.is_complex:
        turn = diag_part(of_v)
        grad_s = _real_part(grad_s) + (conj(turn) - turn) * inverse * 0.5
    middle = diag(grad_s) + gaps * ((of_u - adjoint(of_u)) * _row(s) + _column(s) * (of_v - adjoint(of_v)))
    right = outer(middle, v)
    if (size_at(v, -2) == size_at(v, -1)) is not True:
        right += _column(inverse) * adjoint(grad_v - matmul(v, of_v))
    return matmul(u, right)


@rule("Svd", inputs=True, outputs=True)
def _svd(op: Record, grad_s: Tensor, grad_u: Tensor, grad_v: Tensor) -> Any:
    [a], (s, u, v) = op.inputs, op.outputs
    if not op.get_attr("compute_uv"):
        _, u, v = ops.Svd(a)
        return outer(u * _row(_real_part(grad_s)), v)
    rows, columns = size_at(a, -2), size_at(a, -1)
    known = type(rows) is type(columns) is int
    if op.get_attr("full_matrices") and not (known and abs(rows - columns) <= 1):
        raise NotImplementedError(
            "With `full_matrices`, svd has a gradient only for known sizes that differ by at most 1."
        )
    if not known:
        outside = (grad_u - matmul(u, inner(u, grad_u))) * _row(_reciprocal(s))
        tall = ops.Cast(rows > columns, DstT=a.dtype)
        return _wide_svd(s, u, v, grad_s, grad_u, grad_v) + outer(outside * tall, v)
    if rows > columns:
        u, v, grad_u, grad_v = v, u, grad_v, grad_u
    if op.get_attr("full_matrices") and rows != columns:
        # The last column of v is whatever the others leave, so its gradient passes to them.
        v, last, grad_v, grad_last = v[..., :-1], v[..., -1:], grad_v[..., :-1], grad_v[..., -1:]
        grad_v -= matmul(last, inner(grad_last, v))
    result = _wide_svd(s, u, v, grad_s, grad_u, grad_v)
    return adjoint(result) if rows > columns else result
