"""Factorisations of matrices, and what is read off them."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from tfbind._array._checks import asserted, need_rank
from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import diag, size_at
from tfbind.linalg._products import matmul

_COMPLEX = {
    dtypes.float32: dtypes.complex64,
    dtypes.float64: dtypes.complex128,
    dtypes.complex64: dtypes.complex64,
    dtypes.complex128: dtypes.complex128,
}


def _real(x: Tensor) -> Tensor:
    return ops.Real(x, Tout=x.dtype.real_dtype) if x.dtype.is_complex else x


def cholesky(input: Any, name: str | None = None) -> Tensor:
    """The lower triangular L with `L @ adjoint(L) == input`. Only the lower triangle is read."""
    return ops.Cholesky(input, name=name)


def det(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each matrix."""
    return ops.MatrixDeterminant(input, name=name)


class _SignAndLog(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


def slogdet(input: Any, name: str | None = None) -> _SignAndLog:
    """The `sign` and `log_abs_determinant` of each matrix."""
    return ops.LogMatrixDeterminant(input, name=name)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of each determinant."""
    return ops.LogMatrixDeterminant(matrix, name=name)[1]


class _Lu(NamedTuple):
    lu: Tensor
    p: Tensor


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> _Lu:
    """`lu`, which holds L below its diagonal and U on and above it, and the order `p` of the rows."""
    return ops.Lu(input, output_idx_type=output_idx_type, name=name)


class _Qr(NamedTuple):
    q: Tensor
    r: Tensor


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> _Qr:
    """`q` with orthonormal columns and upper triangular `r`, whose product is `input`."""
    return ops.Qr(input, full_matrices=full_matrices, name=name)


@overload
def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: Literal[True] = True, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]: ...
@overload
def svd(
    tensor: Any, full_matrices: bool = False, *, compute_uv: Literal[False], name: str | None = None
) -> Tensor: ...
@overload
def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any: ...
def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """`(s, u, v)` with `u @ diag(s) @ adjoint(v) == tensor`, or only `s`, which descends."""
    s, u, v = ops.Svd(tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name)
    return (_real(s), u, v) if compute_uv else _real(s)


def _eig(tensor: Any, compute_v: bool, name: str | None) -> Any:
    tensor = convert_to_tensor(tensor)
    result = _COMPLEX.get(tensor.dtype.base_dtype)
    if result is None:
        raise ValueError(f"`tensor` must be float32, float64 or complex, but is {tensor.dtype.name}.")
    return ops.Eig(tensor, Tout=result, compute_v=compute_v, name=name)


def eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues of square matrices, and their eigenvectors as columns."""
    return tuple(_eig(tensor, True, name))


def eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """The complex eigenvalues of square matrices."""
    return _eig(tensor, False, name)[0]


def eigh(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The ascending eigenvalues and the eigenvectors of Hermitian matrices, from their lower triangle."""
    return tuple(ops.SelfAdjointEigV2(tensor, name=name))


def eigvalsh(tensor: Any, name: str | None = None) -> Tensor:
    """The ascending eigenvalues of Hermitian matrices, from their lower triangle."""
    return ops.SelfAdjointEigV2(tensor, compute_v=False, name=name)[0]


def _selected(values: Tensor, select: str, select_range: Any) -> Tensor:
    low, high = select_range
    if not isinstance(low, Tensor) and not isinstance(high, Tensor) and low > high:
        raise errors.InvalidArgumentError(None, None, f"`select_range` {select_range} holds nothing.")
    if select == "i":
        return ops.Range(low, high + 1, 1)
    return ops.Where((values >= low) & (values <= high))[:, 0]


def eigh_tridiagonal(
    alpha: Any,
    beta: Any,
    eigvals_only: bool = True,
    select: str = "a",
    select_range: Any = None,
    tol: Any = None,  # noqa: ARG001
    name: str | None = None,
) -> Any:
    """The spectrum of the Hermitian matrix with `alpha` on its diagonal and `beta` above that.

    `select` is "a" for all, or "i" or "v" for those whose index or value is in `select_range`. The
    result has full precision, so it meets any `tol`.
    """
    if select not in ("a", "i", "v"):
        raise ValueError(f'`select` must be "a", "i" or "v", but is {select!r}.')
    alpha, beta = convert_to_tensor(alpha), convert_to_tensor(beta)
    if alpha.dtype.base_dtype is not beta.dtype.base_dtype:
        raise ValueError(f"`alpha` is {alpha.dtype.name}, but `beta` is {beta.dtype.name}.")
    lower = ops.Pad(diag(ops.Conj(beta) if beta.dtype.is_complex else beta), [[1, 0], [0, 1]])
    matrix = ops.MatrixSetDiagV3(lower, alpha, 0)
    values, vectors = ops.SelfAdjointEigV2(matrix, compute_v=not eigvals_only, name=name)
    values = _real(values)
    if select != "a":
        chosen = _selected(values, select, select_range)
        values = ops.GatherV2(values, chosen, 0)
        vectors = vectors if eigvals_only else ops.GatherV2(vectors, chosen, 1)
    return values if eigvals_only else (values, vectors)


def _matrices(a: Any, validate_args: bool) -> Tensor:
    a = convert_to_tensor(a)
    if not a.dtype.is_floating:
        raise TypeError(f"`a` must be a real floating tensor, but is {a.dtype.name}.")
    need_rank(a, 2, "a")
    if validate_args and a._dims is None:
        return asserted(a, ops.Rank(a) >= 2, "`a` needs at least 2 axes.")
    return a


def rounding_level(a: Tensor) -> Any:
    """The size of a singular value, relative to the largest, that rounding alone can make."""
    rows, columns, real = size_at(a, -2), size_at(a, -1), a.dtype.real_dtype
    epsilon = float(np.finfo(real.as_numpy_dtype).eps)
    if type(rows) is type(columns) is int:
        return max(rows, columns) * epsilon
    return ops.Cast(ops.Maximum(rows, columns), DstT=real) * epsilon


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """How many singular values of each matrix are above `tol`, by default the level of rounding."""
    a = _matrices(convert_to_tensor(a, dtype_hint=dtypes.float32), validate_args)
    s = svd(a, compute_uv=False)
    if tol is None:
        tol = ops.Max(s, -1, keep_dims=True) * rounding_level(a)
    return ops.Sum(ops.Cast(s > tol, DstT=dtypes.int32), -1, name=name)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The Moore-Penrose inverse. Singular values up to `rcond` times the largest count as zero."""
    a = _matrices(a, validate_args)
    s, u, v = ops.Svd(a)
    cutoff = ops.Max(s, -1) * (10 * rounding_level(a) if rcond is None else rcond)
    s = ops.SelectV2(s > ops.ExpandDims(cutoff, -1), s, math.inf)
    return matmul(v / ops.ExpandDims(s, -2), u, adjoint_b=True, name=name)
