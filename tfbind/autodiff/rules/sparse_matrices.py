"""Ops on CSR sparse matrices. The gradient of one is another, whose entries may be in other places."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import conj
from tfbind.linalg._matrices import matrix_transpose


def _entries(matrix: Tensor, dtype: Any) -> Any:
    return ops.CSRSparseMatrixToSparseTensor(matrix, type=dtype)


def _gradient(indices: Tensor, values: Tensor, shape: Tensor) -> Tensor:
    """A gradient with an entry for each one of its matrix. It can be added, for which a CPU has no kernel."""
    matrix = ops.SparseTensorToCSRSparseMatrix(indices, values, shape)
    matrix._plus = lambda other: _gradient(indices, values + _values_at(other, indices, values.dtype), shape)
    return matrix


def _values_at(matrix: Tensor, places: Tensor, dtype: Any) -> Tensor:
    return _sums_at(_entries(matrix, dtype), places)


def _sums_at(entries: Any, places: Tensor) -> Tensor:
    """The sum of the entries in each of these places."""
    indices, values, shape = entries
    strides = ops.Cumprod(shape, 0, exclusive=True, reverse=True)
    distinct, ids = ops.Unique(ops.Sum(ops.ConcatV2([indices, places], 0) * strides, 1))
    count = ops.Size(values)
    return ops.GatherV2(ops.UnsortedSegmentSum(values, ids[:count], ops.Size(distinct)), ids[count:], 0)


@rule("SparseTensorToCSRSparseMatrix", inputs=(0,))
def _from_sparse(op: Record, grad: Tensor) -> Any:
    return None, _values_at(grad, op.inputs[0], op.input_dtype(1))


@rule("CSRSparseMatrixToSparseTensor", outputs=(0, 2), zeros=False)
def _to_sparse(op: Record, _: Any, grad: Tensor, __: Any) -> Any:
    return _gradient(op.outputs[0], grad, op.outputs[2])


@rule("DenseToCSRSparseMatrix", inputs=(1,))
def _from_dense(op: Record, grad: Tensor) -> Any:
    places = op.inputs[1]
    shape = ops.Cast(op.input_shape(0), DstT=places.dtype)
    return ops.ScatterNd(places, _values_at(grad, places, op.input_dtype(0)), shape)


@rule("CSRSparseMatrixToDense", inputs=True)
def _to_dense(op: Record, grad: Tensor) -> Any:
    indices, _, shape = _entries(op.inputs[0], grad.dtype)
    return _gradient(indices, ops.GatherNd(grad, indices), shape)


@rule("SparseMatrixTranspose", inputs=True)
def _transpose(op: Record, grad: Tensor) -> Any:
    turned = ops.SparseMatrixTranspose(grad, **op.attrs("type", "conjugate"))
    return _summed_like(turned, op.inputs[0], op.get_attr("type"))


def _turned(op: Record, side: str) -> tuple[bool, bool]:
    """Whether a factor is transposed, and whether it is conjugated."""
    is_adjoint = op.get_attr(f"adjoint_{side}")
    return is_adjoint or op.get_attr(f"transpose_{side}"), is_adjoint


def _turn(matrix: Tensor, dtype: Any, transposed: bool, conjugated: bool) -> Tensor:
    if conjugated and dtype.is_complex:
        indices, values, shape = _entries(matrix, dtype)
        matrix = ops.SparseTensorToCSRSparseMatrix(indices, conj(values), shape)
    return ops.SparseMatrixTranspose(matrix, type=dtype) if transposed else matrix


@rule("SparseMatrixSparseMatMul", inputs=True)
def _sparse_matmul(op: Record, grad: Tensor) -> Any:
    (a, b), dtype = op.inputs, op.get_attr("type")
    turn_a, turn_b = _turned(op, "a"), _turned(op, "b")

    def of(factor: Tensor, turn: tuple[bool, bool], left: Tensor, right: Tensor) -> Tensor:
        product = _turn(ops.SparseMatrixSparseMatMul(left, right, type=dtype), dtype, *turn)
        return _summed_like(product, factor, dtype)

    return (
        lambda: of(a, turn_a, grad, _turn(b, dtype, not turn_b[0], not turn_b[1])),
        lambda: of(b, turn_b, _turn(a, dtype, not turn_a[0], not turn_a[1]), grad),
    )


def _summed_like(grad: Tensor, matrix: Tensor, dtype: Any) -> Tensor:
    """A gradient in the places of `matrix`, summed over the batch if the matrix served all of one."""
    places, _, shape = _entries(matrix, dtype)
    indices, values, _ = _entries(grad, dtype)
    return _gradient(places, _sums_at((indices % shape, values, shape), places), shape)


@rule("SparseMatrixMatMul", inputs=True)
def _dense_matmul(op: Record, grad: Tensor) -> Any:
    (a, b), dtype = op.inputs, grad.dtype
    (flip_a, conj_a), (flip_b, conj_b) = _turned(op, "a"), _turned(op, "b")

    def turn(x: Tensor, transposed: bool, conjugated: bool) -> Tensor:
        x = matrix_transpose(x) if transposed else x
        return conj(x) if conjugated else x

    grad = turn(grad, op.get_attr("transpose_output"), op.get_attr("conjugate_output"))

    def of_a() -> Tensor:
        indices, _, shape = _entries(a, dtype)
        batch, rows, columns = indices[:, :-2], indices[:, -2:-1], indices[:, -1:]
        rows, columns = (columns, rows) if flip_a else (rows, columns)
        left = ops.GatherNd(grad, ops.ConcatV2([batch, rows], 1))
        right = ops.GatherNd(turn(b, flip_b, not conj_b), ops.ConcatV2([batch, columns], 1))
        return _gradient(indices, turn(ops.Sum(left * right, 1), False, conj_a), shape)

    def of_b() -> Tensor:
        return turn(ops.SparseMatrixMatMul(_turn(a, dtype, not flip_a, not conj_a), grad), flip_b, conj_b)

    return of_a, of_b
