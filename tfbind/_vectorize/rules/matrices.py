"""Products, solvers and decompositions. A shared operand is used once, and never repeated for each row."""

import math
import string
from typing import Any

from tfbind._values import ops
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind._vectorize.rules.elementwise import aligned, unchanged
from tfbind._vectorize.table import Call, Declined, Shared, merged, moved, parted, rule, sizes

_SQUARE = """
Cholesky LogMatrixDeterminant Lu MatrixBandPart MatrixDeterminant MatrixDiagPart MatrixDiagPartV2
MatrixDiagPartV3 MatrixInverse MatrixSquareRoot Qr
"""
rule(_SQUARE, 0, ranks=(2, 253))(unchanged)
rule("MatrixDiag", ranks=(1, 253))(unchanged)
rule("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 MatrixSolveLs", 0, 1, stacks=True, ranks=(2, 253))(
    unchanged
)
rule("TridiagonalSolve TridiagonalMatMul", stacks=True, ranks=(2, 253))(unchanged)


def _flipped(x: Tensor, flip: bool) -> Tensor:
    return moved(x, -1, -2) if flip else x


def product(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
    """The products of matrices whose batch axes broadcast, at least one of which has some."""
    rows, inner = (-1, -2) if flip_a else (-2, -1)
    columns, depth = (-2, -1) if flip_b else (-1, -2)
    if a._dims[inner] == b._dims[depth] == 1 and max(a.ndim or 0, b.ndim or 0) == 3:
        return ops.Mul(_flipped(a, flip_a), _flipped(b, flip_b))
    if b.ndim == 2 and (not flip_a or a._dims[rows] == 1):
        dims = sizes(a)
        flat = ops.Reshape(a, (math.prod(dims[:-2]) * dims[rows], dims[inner]))
        result = ops.MatMul(flat, b, transpose_b=flip_b)
        return ops.Reshape(result, (*dims[:-2], dims[rows], sizes(b)[columns]))
    if a.ndim == 2 and b._dims[columns] == 1:
        dims = sizes(b)
        result = ops.MatMul(ops.Reshape(b, (math.prod(dims[:-2]), dims[depth])), a, transpose_b=not flip_a)
        return ops.Reshape(result, (*dims[:-2], sizes(a)[rows], 1))
    if a.dtype.is_complex:  # where the op's flags would conjugate too
        return ops.BatchMatMulV2(_flipped(a, flip_a), _flipped(b, flip_b))
    return ops.BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b)


@rule("MatMul", ranks=(2, 2))
def _matmul(op: Call, a: Tensor, b: Tensor) -> Any:
    if op.rank(1) != 2:
        raise Declined
    attrs = op.plan.attrs
    return product(a, b, attrs.get("transpose_a", False), attrs.get("transpose_b", False))


@rule("BatchMatMul BatchMatMulV2 BatchMatMulV3", ranks=(2, 253))
def _batch_matmul(op: Call, a: Tensor, b: Tensor) -> Any:
    if op.rank(1) < 2:
        raise Declined
    if op.plan.type == "BatchMatMulV3" and not a.dtype is b.dtype is op.attr("Tout"):
        return op.run(*aligned(op))
    flips = op.attr("adj_x"), op.attr("adj_y")
    a, b = (ops.Conj(x) if flip and x.dtype.is_complex else x for x, flip in zip(aligned(op), flips))
    return product(a, b, *flips)


@rule("Einsum")
def _einsum(op: Call, *inputs: Tensor) -> Any:
    equation = op.attr("equation").decode()
    letter = next((letter for letter in string.ascii_letters if letter not in equation), None)
    if letter is None:
        raise Declined
    given, _, result = equation.partition("->")
    terms = [letter * is_stacked + term for is_stacked, term in zip(op.stacked, given.split(","))]
    return op.run(*inputs, equation=f"{','.join(terms)}->{letter}{result}")


@rule("MatrixSolve MatrixTriangularSolve BandedTriangularSolve", ranks=(2, 253))
def _solve(op: Call, matrix: Tensor, sides: Tensor) -> Any:
    if op.rank(1) != op.rank():
        if op.rank(1) < 2 or op.plan.type == "MatrixSolve":
            raise Declined
        return op.run(*aligned(op))
    if op.stacked[0]:
        return op.run(matrix, op.stack(1))
    last = op.rank() - 1  # the rows are more columns to solve for
    solved = op.run(matrix, merged(moved(sides, 0, last), last))
    return moved(parted(solved, op.count, op.dims(1)[-1], last), last, 0)


@rule("Svd SelfAdjointEigV2 Eig", ranks=(2, 253))
def _decomposition(op: Call, x: Tensor) -> Any:
    values, *vectors = op.run(x)
    has_vectors = op.attr("compute_uv" if op.plan.type == "Svd" else "compute_v")
    return [values, *(vectors if has_vectors else map(Shared, vectors))]


@rule("MatrixDiagV2 MatrixDiagV3", 0, ranks=(1, 253))
def _matrix_diag(op: Call, x: Tensor, band: Tensor, *rest: Tensor) -> Any:
    bounds = static_value(band)
    if op.rank() == 1 and (bounds is None or bounds.min() != bounds.max()):
        raise Declined
    return op.run(x, band, *rest)
