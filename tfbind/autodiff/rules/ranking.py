"""Ops that pick or merge elements by their order."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.static import dims_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.nn._axes import as_matrix, swapped_with_last


def _flat_places(indices: Tensor, width: Any) -> Tensor:
    """Indices along the last axis, as a matrix of indices into the flattened tensor."""
    indices = ops.Cast(as_matrix(indices), DstT=dtypes.int64)
    rows = ops.Cast(ops.Range(0, dims_of(indices)[0], 1), DstT=dtypes.int64)
    return indices + ops.ExpandDims(rows, 1) * ops.Cast(width, DstT=dtypes.int64)


def _scattered(values: Tensor, indices: Tensor, shape: Any) -> Tensor:
    """Zeros of `shape`, with `values` at `indices` along the last axis."""
    size = ops.Prod(ops.Cast(shape, DstT=dtypes.int64), 0)
    return ops.Reshape(
        ops.UnsortedSegmentSum(as_matrix(values), _flat_places(indices, shape[-1]), size), shape
    )


@rule("TopK", "TopKV2", outputs=(1,), zeros=False)
def _top_k(op: Record, grad: Tensor, _: Any) -> Any:
    return _scattered(grad, op.outputs[1], op.input_shape(0))


@rule("ApproxTopK", inputs=True, outputs=(1,), zeros=False)
def _approx_top_k(op: Record, grad: Tensor, _: Any) -> Any:
    axis = op.get_attr("reduction_dimension")
    grad, indices, x = (swapped_with_last(part, axis) for part in (grad, op.outputs[1], op.inputs[0]))
    return swapped_with_last(_scattered(grad, indices, shape_of(x)), axis)


@rule("NthElement", inputs=(0,), outputs=True)
def _nth_element(op: Record, grad: Tensor) -> Any:
    ties = ops.Cast(ops.Equal(op.inputs[0], ops.ExpandDims(op.outputs[0], -1)), DstT=grad.dtype)
    return ties * ops.ExpandDims(grad / ops.Sum(ties, -1), -1)


@rule("IsotonicRegression", outputs=(1,), zeros=False)
def _isotonic_regression(op: Record, grad: Tensor, _: Any) -> Any:
    """Each output is the mean of the inputs in its segment."""
    shape, matrix = op.input_shape(0), as_matrix(grad)
    places = _flat_places(op.outputs[1], shape[-1])
    totals, counts = (
        ops.GatherV2(ops.UnsortedSegmentSum(part, places, ops.Size(grad)), places, 0)
        for part in (matrix, ops.OnesLike(matrix))
    )
    return ops.Reshape(totals / counts, shape)
