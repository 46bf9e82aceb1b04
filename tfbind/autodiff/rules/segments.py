"""Reductions over segments of rows."""

from collections.abc import Callable
from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.math._operands import along_rows


def _is_sorted(op: Record) -> bool:
    return not op.type.startswith("Unsorted")


def _per_segment(op: Record, reduction: str, rows: Tensor) -> Tensor:
    """The "Sum" or "Prod" of other rows over the op's own segments."""
    reduce = getattr(ops, f"Segment{reduction}" if _is_sorted(op) else f"UnsortedSegment{reduction}")
    return reduce(rows, *op.inputs[1:])


def _per_row(op: Record, segments: Tensor) -> Tensor:
    """For each row, the value of its segment. A row with a negative id is in none, and gets zeros."""
    ids = op.inputs[1]
    if _is_sorted(op):
        return ops.GatherV2(segments, ids, 0)
    rows = ops.GatherV2(segments, ops.Maximum(ids, 0), 0)
    return ops.SelectV2(along_rows(ids >= 0, rows), rows, 0)


@rule("SegmentSum", "UnsortedSegmentSum", inputs=(1,))
def _sum(op: Record, grad: Tensor) -> Any:
    return _per_row(op, grad)


@rule("SegmentMean", inputs=(1,))
def _mean(op: Record, grad: Tensor) -> Any:
    ids = op.inputs[1]
    sizes = ops.SegmentSum(ops.Cast(ops.OnesLike(ids), DstT=grad.dtype), ids)
    return _per_row(op, grad / along_rows(sizes, grad))


@rule("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin", inputs=True, outputs=True)
def _extreme(op: Record, grad: Tensor) -> Any:
    chosen = ops.Equal(op.inputs[0], _per_row(op, op.outputs[0]))
    ties = _per_segment(op, "Sum", ops.Cast(chosen, DstT=grad.dtype))
    return ops.SelectV2(chosen, _per_row(op, grad / ops.Maximum(ties, 1)), 0)  # an empty segment has none


@rule("SegmentProd", "UnsortedSegmentProd", inputs=True, outputs=True)
def _prod(op: Record, grad: Tensor) -> Any:
    # Each row needs the product of the others, which a division gives except at a zero.
    is_zero = ops.Equal(op.inputs[0], 0)
    nonzero = ops.SelectV2(is_zero, 1, op.inputs[0])
    others = ops.SelectV2(
        is_zero, _per_row(op, _per_segment(op, "Prod", nonzero)), _per_row(op, op.outputs[0]) / nonzero
    )
    zeros = _per_segment(op, "Sum", ops.Cast(is_zero, DstT=op.input_dtype(1)))
    return _per_row(op, ops.SelectV2(zeros > 1, 0, grad)) * others


def _selected_rows(kernel: str) -> Callable[[Record, Tensor], Any]:
    def gradient(op: Record, grad: Tensor) -> Any:
        shape = op.input_shape(0)
        if op.get_attr("sparse_gradient"):
            values, indices = getattr(ops, f"{kernel}V2")(grad, *op.inputs[1:3], shape[0])
            return IndexedSlices(values, indices, convert_to_tensor(shape))
        return getattr(ops, kernel)(grad, *op.inputs[1:3], shape[0])

    return gradient


for _type in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
    rule(_type, f"{_type}WithNumSegments", inputs=(1, 2))(_selected_rows(f"{_type}Grad"))
