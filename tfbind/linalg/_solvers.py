"""Linear systems and inverses."""

from __future__ import annotations

from typing import Any

from tfbind._array._checks import asserted, need_rank, same
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import rank_of
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import diag_part, eye_like, matrix_transpose, size_at
from tfbind.linalg._products import matmul


def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each matrix, or of its adjoint."""
    return ops.MatrixInverse(input, adjoint=adjoint, name=name)


def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The x with `matrix @ x == rhs`."""
    return ops.MatrixSolve(matrix, rhs, adjoint=adjoint, name=name)


def triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The x with `matrix @ x == rhs`, where only one triangle of `matrix` is read. Batches broadcast."""
    return ops.MatrixTriangularSolve(matrix, rhs, lower=lower, adjoint=adjoint, name=name)


def banded_triangular_solve(
    bands: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """`triangular_solve` for a matrix given as its diagonals, in the "LEFT_RIGHT" alignment."""
    return ops.BandedTriangularSolve(bands, rhs, lower=lower, adjoint=adjoint, name=name)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """The x with `a @ x == rhs`, given `chol = cholesky(a)`."""
    return ops.MatrixTriangularSolve(chol, ops.MatrixTriangularSolve(chol, rhs), adjoint=True, name=name)


def lstsq(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The least-squares solution, or the one of least norm.

    `fast` solves the normal equations. Without it the matrix may be rank-deficient, but there is no
    gradient, and the kernel leaves out `l2_regularizer`.
    """
    matrix = convert_to_tensor(matrix)
    if isinstance(l2_regularizer, Operand):
        l2_regularizer = ops.Cast(l2_regularizer, DstT=dtypes.float64)
    elif matrix.dtype is dtypes.complex128 and l2_regularizer != 0:
        raise NotImplementedError(
            "`l2_regularizer` must be 0 for complex128, whose kernel is inexact with it."
        )
    return ops.MatrixSolveLs(matrix, rhs, l2_regularizer, fast=fast, name=name)


def _lu_parts(lower_upper: Any, perm: Any, validate_args: bool) -> tuple[Tensor, Tensor, Tensor]:
    """L with its unit diagonal, the packed matrix, and the permutation."""
    packed, perm = convert_to_tensor(lower_upper, dtype_hint=dtypes.float32), convert_to_tensor(perm)
    need_rank(packed, 2, "lower_upper")
    conditions = [
        (same(rank_of(packed), rank_of(perm) + 1), "`perm` must have one axis fewer than `lower_upper`."),
        (same(size_at(packed, -1), size_at(packed, -2)), "`lower_upper` must be square."),
    ]
    for holds, message in conditions:
        if holds is False:
            raise ValueError(message)
        if validate_args:
            packed = asserted(packed, holds, message)
    ones = ops.OnesLike(diag_part(packed))
    return ops.MatrixSetDiagV3(ops.MatrixBandPart(packed, -1, 0), ones, 0), packed, perm


def _rows_in_order(x: Tensor, order: Tensor, name: str | None = None) -> Tensor:
    """`x[..., order[..., i], :]`, where the two batch shapes broadcast."""
    shape = ops.Shape(x)
    batch = ops.BroadcastArgs(shape[:-2], ops.Shape(order)[:-1])
    full = ops.ConcatV2([batch, shape[-2:]], 0)
    count = ops.Prod(batch, 0)
    flat = ops.Reshape(ops.BroadcastTo(x, full), [count, shape[-2], shape[-1]])
    order = ops.Reshape(ops.BroadcastTo(order, full[:-1]), [count, shape[-2]])
    return ops.Reshape(ops.GatherV2(flat, order, 1, batch_dims=1), full, name=name)


def lu_reconstruct(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The matrices that `lu` factorised."""
    lower, packed, perm = _lu_parts(lower_upper, perm, validate_args)
    undo = ops.TopKV2(-perm, size_at(perm, -1))[1]
    result = _rows_in_order(matmul(lower, ops.MatrixBandPart(packed, 0, -1)), undo, name)
    result.set_shape(packed.shape)
    return result


def lu_solve(
    lower_upper: Any, perm: Any, rhs: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The x with `a @ x == rhs`, given `lower_upper, perm = lu(a)`."""
    lower, packed, perm = _lu_parts(lower_upper, perm, validate_args)
    rhs = convert_to_tensor(rhs, dtype_hint=packed.dtype)
    need_rank(rhs, 2, "rhs")
    fits, message = (
        same(size_at(packed, -1), size_at(rhs, -2)),
        "`rhs` must have as many rows as `lower_upper`.",
    )
    if fits is False:
        raise ValueError(message)
    rhs = asserted(rhs, fits, message) if validate_args else rhs
    halfway = ops.MatrixTriangularSolve(lower, _rows_in_order(rhs, perm))
    return ops.MatrixTriangularSolve(packed, halfway, lower=False, name=name)


def lu_matrix_inverse(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The inverse of `a`, given `lower_upper, perm = lu(a)`."""
    packed = convert_to_tensor(lower_upper, dtype_hint=dtypes.float32)
    need_rank(packed, 2, "lower_upper")
    return lu_solve(packed, perm, eye_like(packed), validate_args, name)


def _pad_to(diagonal: Tensor, main: Tensor, at_end: bool) -> Tensor:
    """An off-diagonal that is one short of the main one gets the element that the kernels skip."""
    size, wanted = size_at(diagonal, -1), size_at(main, -1)
    if type(size) is type(wanted) is int:
        if size == wanted:
            return diagonal
        if size != wanted - 1:
            raise ValueError(f"An off-diagonal must have {wanted} or {wanted - 1} elements, but has {size}.")
    filler = ops.ZerosLike(main[..., : wanted - size])
    return ops.ConcatV2([diagonal, filler] if at_end else [filler, diagonal], -1)


def _compact(diagonals: Any, diagonals_format: str, pad: bool) -> Tensor:
    """`[..., 3, n]`: the diagonals above, on and below the main one."""
    if diagonals_format == "compact":
        return convert_to_tensor(diagonals)
    if diagonals_format == "sequence":
        if not isinstance(diagonals, (list, tuple)) or len(diagonals) != 3:
            raise ValueError('The "sequence" format needs a list or tuple of 3 `diagonals`.')
        above, main, below = map(convert_to_tensor, diagonals)
        if pad:
            above, below = _pad_to(above, main, True), _pad_to(below, main, False)
        return ops.Pack([above, main, below], axis=-2)
    if diagonals_format == "matrix":
        matrix = convert_to_tensor(diagonals)
        need_rank(matrix, 2, "diagonals")
        if same(size_at(matrix, -1), size_at(matrix, -2)) is False:
            raise ValueError(f'The "matrix" format needs square `diagonals`, but they are {matrix.shape}.')
        return diag_part(matrix, k=(-1, 1), align="LEFT_RIGHT")
    raise ValueError(
        f'`diagonals_format` must be "compact", "sequence" or "matrix", not {diagonals_format!r}.'
    )


def tridiagonal_matmul(
    diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None
) -> Tensor:
    """The product of tridiagonal matrices and the matrices `rhs`."""
    compact = _compact(diagonals, diagonals_format, pad=False)
    return ops.TridiagonalMatMul(*(compact[..., at : at + 1, :] for at in range(3)), rhs, name=name)


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
    perturb_singular: bool = False,
) -> Tensor:
    """Solve tridiagonal systems, for vectors or matrices `rhs`."""
    if perturb_singular and not partial_pivoting:
        raise ValueError("`perturb_singular` needs `partial_pivoting`.")
    compact = _compact(diagonals, diagonals_format, pad=True)
    rhs = convert_to_tensor(rhs, dtype_hint=compact.dtype)
    need_rank(compact, 2, "diagonals")
    left, right = compact._dims, rhs._dims
    vectors = left is not None and right is not None and len(right) == len(left) - 1
    if conjugate_rhs and rhs.dtype.is_complex:
        rhs = ops.Conj(rhs)
    if vectors:
        rhs = ops.ExpandDims(rhs, -1)
    elif transpose_rhs:
        rhs = matrix_transpose(rhs)
    if left is not None and (
        left[-2] not in (3, None) or not rhs.shape.is_compatible_with((*left[:-2], left[-1], None))
    ):
        raise ValueError(f"Diagonals of shape {compact.shape} do not fit `rhs` of shape {right}.")
    options = {"partial_pivoting": partial_pivoting, "perturb_singular": perturb_singular}
    solution = ops.TridiagonalSolve(compact, rhs, **options, name=name)
    return ops.Squeeze(solution, squeeze_dims=(-1,)) if vectors else solution
