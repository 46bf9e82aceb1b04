"""Gathers, scatters and segments."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.tensor import Tensor
from tfbind._vectorize.rules.layout import with_row_numbers
from tfbind._vectorize.table import Call, Declined, known, merged, moved, parted, prefixed, rule, sizes

_SPARSE_SEGMENTS = " ".join(
    f"SparseSegment{kind}{more}"
    for kind in ("Sum", "Mean", "SqrtN")
    for more in ("", "WithNumSegments", "Grad")
)


@rule("GatherV2", 0, 1)
def _gather(op: Call, x: Tensor, indices: Tensor, given_axis: Tensor) -> Any:
    axis, batch_dims = op.axis(known(given_axis)), op.attr("batch_dims")
    if type(axis) is not int or axis < 0 or batch_dims < 0 or (batch_dims and axis == 1):
        raise Declined
    if batch_dims or all(op.stacked[:2]):
        return op.run(op.stack(0), op.stack(1), axis, batch_dims=batch_dims + 1)
    if op.stacked[0]:
        return op.run(x, indices, axis)
    return op.run(x, indices, 0) if axis == 1 else moved(op.run(x, indices, axis - 1), axis - 1, 0)


@rule("ResourceGather ResourceGatherNd", 1)
def _resource_gather(op: Call, handle: Tensor, indices: Tensor) -> Any:
    if op.plan.attrs.get("batch_dims") or (op.plan.type == "ResourceGatherNd" and not op.rank(1)):
        raise Declined
    return op.run(handle, indices)


def _numbered(op: Call, at: int, least_rank: int) -> Tensor:
    if op.rank(at) < least_rank or op.inputs[at]._dims[-1] not in range(1, 7):
        raise Declined
    return with_row_numbers(op, op.stack(at))


@rule("GatherNd")
def _gather_nd(op: Call, x: Tensor, indices: Tensor) -> Any:
    return op.run(x, _numbered(op, 1, 1) if op.stacked[0] or not op.rank(1) else indices)


@rule("ScatterNd", 0, 1)
def _scatter_nd(op: Call, indices: Tensor, updates: Tensor, shape: Tensor) -> Any:
    return op.run(_numbered(op, 0, 2), op.stack(1), prefixed(op.count, shape))


@rule("ScatterNdNonAliasingAdd")
@rule("TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin TensorScatterUpdate")
def _scatter_into(op: Call, *_: Tensor) -> Any:
    return op.run(op.stack(0), _numbered(op, 1, 2), op.stack(2))


@rule("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin", 0, 1, stacks=True)
def _unsorted_segments(op: Call, data: Tensor, ids: Tensor, segments: Tensor) -> Any:
    """Each row gets segments of its own. An id that is out of range stays so."""
    if segments._dims != ():
        raise Declined
    ids, each, count = (ops.Cast(x, DstT=dtypes.int64) for x in (ids, segments, op.count))
    total = each * count
    starts = op.reshaped(ops.Range(as_operand(0, dtypes.int64), count, 1) * each, (1,) * op.rank(1))
    ids = ops.SelectV2(ids < 0, ids, ids + ops.SelectV2(ids < each, starts, total))
    return parted(op.run(data, ids, total), op.count, ops.Cast(segments, DstT=dtypes.int32))


@rule(f"SegmentSum SegmentMean SegmentProd SegmentMax SegmentMin {_SPARSE_SEGMENTS}", 0, ranks=(1, 253))
@rule("SpaceToBatchND BatchToSpaceND", 0, ranks=(2, 253))
def _on_leading_axes(op: Call, x: Tensor, *rest: Tensor) -> Any:
    return moved(op.run(moved(x, 0, -1), *rest), -1, 0)


@rule("DynamicPartition", 0)
def _partition(op: Call, data: Tensor, partitions: Tensor) -> Any:
    return [moved(part, -1, 0) for part in op.run(moved(data, 0, -1), partitions)]


@rule("DynamicStitch ParallelDynamicStitch")
def _stitch(op: Call, *inputs: Tensor) -> Any:
    half = len(inputs) // 2
    if any(op.stacked[:half]):
        raise Declined
    data = [moved(op.stack(at), 0, -1) for at in range(half, len(inputs))]
    return moved(op.run(*inputs[:half], *data), -1, 0)


@rule("SparseTensorDenseMatMul", 3, ranks=(2, 2))
def _sparse_matmul(op: Call, indices: Tensor, values: Tensor, shape: Tensor, dense: Tensor) -> Any:
    is_adjoint = op.attr("adjoint_b")
    wide = merged(dense) if is_adjoint else merged(moved(dense, 0, 1), 1)
    columns = sizes(dense)[1 if is_adjoint else 2]
    return moved(parted(op.run(indices, values, shape, wide), op.count, columns, 1), 1, 0)
