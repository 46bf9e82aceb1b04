"""Ops on sparse tensors, whose inputs come as (indices, values, shape). Only values have gradients."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff._values import sum_to_shape
from tfbind.autodiff.rules._common import axis_mask, conj, total
from tfbind.linalg._matrices import adjoint


@rule("SparseToDense", inputs=(0,))
def _to_dense(op: Record, grad: Tensor) -> Any:
    indices = op.inputs[0]  # a scalar or a vector holds positions in a vector
    values = ops.GatherNd(grad, ops.Reshape(indices, [-1, ops.Rank(grad)]))
    return (
        None,
        None,
        lambda: sum_to_shape(values, op.input_shape(2)),  # one value may serve all positions
        lambda: total(grad) - ops.Sum(values, 0),
    )


@rule("SparseReorder", inputs=(0, 2), zeros=False)
def _reorder(op: Record, _: Any, grad: Tensor) -> Any:
    indices, _, shape = op.inputs
    came_from = ops.SparseReorder(indices, ops.Range(0, ops.Size(grad), 1), shape)[1]
    return None, ops.GatherV2(grad, ops.InvertPermutation(came_from), 0)


@rule("SparseAdd", inputs=(0, 3), outputs=(0,), zeros=False)
def _add(op: Record, _: Any, grad: Tensor, __: Any) -> Any:
    of_a, of_b = ops.SparseAddGrad(grad, op.inputs[0], op.inputs[3], op.outputs[0])
    return None, of_a, None, None, of_b


@rule("SparseSparseMaximum", "SparseSparseMinimum", inputs=True, outputs=True, zeros=False)
def _extreme(op: Record, _: Any, grad: Tensor) -> Any:
    (at_a, a, _, at_b, *_), (at_result, result) = op.inputs, op.outputs
    count = ops.Size(result)
    # Where each value of either side is among those of the result.
    places_a, places_b = ops.SparseAddGrad(ops.Range(0, count, 1), at_a, at_b, at_result)
    a_wins = ops.Equal(ops.UnsortedSegmentSum(a, places_a, count), result)  # also a tie, as when dense
    to_a = ops.SelectV2(a_wins, grad, 0)
    return None, ops.GatherV2(to_a, places_a, 0), None, None, ops.GatherV2(grad - to_a, places_b, 0)


@rule("SparseTensorDenseAdd", inputs=(0,))
def _dense_add(op: Record, grad: Tensor) -> Any:
    return None, lambda: ops.GatherNd(grad, op.inputs[0]), None, grad


@rule("SparseReduceSum", inputs=(0, 2, 3))
def _reduce_sum(op: Record, grad: Tensor) -> Any:
    indices, _, shape, axes = op.inputs
    reduced = axis_mask(axes, ops.Size(shape))
    kept_shape = ops.SelectV2(reduced, 1, shape)
    return None, ops.GatherNd(ops.Reshape(grad, kept_shape), ops.SelectV2(reduced, 0, indices))


@rule("SparseSlice", inputs=(0, 3), outputs=(0,), zeros=False)
def _slice(op: Record, _: Any, grad: Tensor, __: Any) -> Any:
    return None, ops.SparseSliceGrad(grad, op.inputs[0], op.inputs[3], op.outputs[0])


@rule("SparseTensorDenseMatMul", inputs=True)
def _matmul(op: Record, grad: Tensor) -> Any:
    indices, values, shape, b = op.inputs
    adjoint_a, adjoint_b = op.get_attr("adjoint_a"), op.get_attr("adjoint_b")

    def of_values() -> Tensor:
        rows, columns = ops.Unpack(indices, num=2, axis=1)[:: -1 if adjoint_a else 1]
        right = conj(ops.GatherV2(adjoint(b) if adjoint_b else b, columns, 0))
        found = ops.Sum(ops.GatherV2(grad, rows, 0) * right, 1)
        return conj(found) if adjoint_a else found

    def of_dense() -> Tensor:
        found = ops.SparseTensorDenseMatMul(indices, values, shape, grad, adjoint_a=not adjoint_a)
        return adjoint(found) if adjoint_b else found

    return None, of_values, None, of_dense


@rule("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv", inputs=True)
def _elementwise(op: Record, grad: Tensor) -> Any:
    indices, values, shape, dense = op.inputs
    # The dense side with the rank of the sparse one, and the element of it that each value meets.
    leading = ops.Fill([ops.Size(shape) - ops.Rank(dense)], 1)
    full = ops.Cast(ops.ConcatV2([leading, ops.Shape(dense)], 0), DstT=dtypes.int64)
    places = ops.SelectV2(ops.Equal(full, 1), 0, indices)
    if op.type == "SparseDenseCwiseAdd":
        of_values = of_met = grad
    else:
        met = ops.GatherNd(ops.Reshape(dense, full), places)
        if op.type == "SparseDenseCwiseMul":
            of_values, of_met = grad * met, grad * values
        else:
            of_values = grad / met
            of_met = -of_values * values / met
    return None, of_values, None, lambda: ops.Reshape(ops.ScatterNd(places, of_met, full), op.input_shape(3))


@rule("SparseSoftmax", inputs=(0, 2), outputs=True)
def _softmax(op: Record, grad: Tensor) -> Any:
    (indices, _, shape), [y] = op.inputs, op.outputs
    strides = ops.Cumprod(shape[:-1], 0, exclusive=True, reverse=True)
    rows, row_of = ops.Unique(ops.Sum(indices[:, :-1] * strides, 1))
    sums = ops.UnsortedSegmentSum(grad * y, row_of, ops.Size(rows))
    return None, (grad - ops.GatherV2(sums, row_of, 0)) * y


@rule("SparseFillEmptyRows", outputs=(3,), zeros=False)
def _fill_empty_rows(op: Record, _: Any, grad: Tensor, *__: Any) -> Any:
    of_values, of_default = ops.SparseFillEmptyRowsGrad(op.outputs[3], grad)
    return None, of_values, None, of_default
