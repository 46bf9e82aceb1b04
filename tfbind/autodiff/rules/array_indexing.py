"""Gathers and scatters, each of which is the other's gradient."""

from typing import Any

from tfbind._array._common import bad_indices, int_or_scalar, joined, product, shape_tensor
from tfbind._dispatch.slicing import subscript
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.static import rank_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.math._operands import along_rows


def _variable_shape(handle: Tensor) -> Any:
    behind = handle._handle_data
    known = behind is not None and behind.shape.is_fully_defined()
    return behind.shape._dims if known else ops.VariableShape(handle)  # type: ignore[union-attr]


def _dense_shape(shape: Any, dtype: dtypes.DType) -> Tensor:
    return convert_to_tensor(shape, dtype) if type(shape) is tuple else shape_tensor(shape, dtype)


def _rows(grad: Tensor, indices: Tensor, shape: Any) -> IndexedSlices:
    """The gradient of a gather along axis 0, from a tensor of `shape`."""
    if indices.ndim != 1 or type(indices) is not type(grad):  # a graph's gradient holds no eager tensor
        count = (product(shape_of(indices)),)
        grad, indices = ops.Reshape(grad, joined(count, shape[1:])), ops.Reshape(indices, count)
    return IndexedSlices(grad, indices, _dense_shape(shape, dtypes.int32))


def _ungathered(grad: Tensor, indices: Tensor, shape: Any, axis: Any, batch_dims: Any) -> Tensor:
    """The gradient of any gather, with the axes merged into (batch, outer, gathered, inner)."""
    if type(axis) is not int or type(batch_dims) is not int:
        shape = shape_tensor(shape, dtypes.int32)
    batch, outer, size = product(shape[:batch_dims]), product(shape[batch_dims:axis]), shape[axis]
    inner, picks = product(shape[axis:][1:]), product(ops.Shape(indices)[batch_dims:])
    segments = ops.Reshape(ops.Cast(indices, DstT=dtypes.int64), (batch, picks))
    if type(batch) is not int or batch != 1:  # each batch item gets segments of its own
        starts = ops.Cast(ops.Range(0, batch, 1), DstT=dtypes.int64) * ops.Cast(size, DstT=dtypes.int64)
        segments += ops.ExpandDims(starts, 1)
    picked = ops.Transpose(ops.Reshape(grad, (batch, outer, picks, inner)), (0, 2, 1, 3))
    sums = ops.Reshape(ops.UnsortedSegmentSum(picked, segments, batch * size), (batch, size, outer, inner))
    return ops.Reshape(ops.Transpose(sums, (0, 2, 1, 3)), shape)


def _batch_dims(op: Record) -> Any:
    count = op.get_attr("batch_dims")
    return count + rank_of(op.inputs[1]) if count < 0 else count


@rule("Gather", inputs=(1,))
def _gather(op: Record, grad: Tensor) -> Any:
    return _rows(grad, op.inputs[1], op.input_shape(0))


@rule("GatherV2", inputs=(1, 2))
def _gather_v2(op: Record, grad: Tensor) -> Any:
    indices, axis = op.inputs[1], int_or_scalar(op.inputs[2])
    if type(axis) is int and axis == 0:
        return _rows(grad, indices, op.input_shape(0))
    if type(axis) is int and 0 < axis <= (grad.ndim or 0) < 7 and indices.ndim == 0:
        # One slice, which a loop can add in place.
        bounds, plan = subscript((*[slice(None)] * axis, ops.Cast(indices, DstT=dtypes.int32)))
        return ops.StridedSliceGrad(op.input_shape(0), *bounds, grad, **plan.attrs)
    return _ungathered(grad, indices, op.input_shape(0), axis, _batch_dims(op))


@rule("ResourceGather", inputs=True)
def _resource_gather(op: Record, grad: Tensor) -> Any:
    handle, indices = op.inputs
    if op.get_attr("batch_dims"):
        return _ungathered(grad, indices, _variable_shape(handle), _batch_dims(op), _batch_dims(op))
    return _rows(grad, indices, _variable_shape(handle))


def _policy(op: Record) -> dict[str, Any]:
    return bad_indices(op.plan.attrs.get("bad_indices_policy", ""))


@rule("GatherNd", inputs=(1,))
def _gather_nd(op: Record, grad: Tensor) -> Any:
    return _ungathered_nd(op, grad, op.input_shape(0))


@rule("ResourceGatherNd", inputs=True)
def _resource_gather_nd(op: Record, grad: Tensor) -> Any:
    return _ungathered_nd(op, grad, _variable_shape(op.inputs[0]))


def _ungathered_nd(op: Record, grad: Tensor, shape: Any) -> Any:
    indices, policy = op.inputs[1], _policy(op)
    if indices.ndim == 2 and indices._dims[1] == 1:
        return IndexedSlices(grad, ops.Reshape(indices, (-1,)), _dense_shape(shape, indices.dtype))
    if indices.ndim == 1:  # a single index, which the scatter takes only in a batch
        indices, grad = ops.ExpandDims(indices, 0), ops.ExpandDims(grad, 0)
    return ops.ScatterNd(indices, grad, shape_tensor(shape, indices.dtype), **policy)


@rule("ScatterNd", inputs=(0,))
def _scatter_nd(op: Record, grad: Tensor) -> Any:
    return None, ops.GatherNd(grad, op.inputs[0], **_policy(op))


@rule("TensorScatterAdd", "ScatterNdNonAliasingAdd", inputs=(1,))
def _scatter_add(op: Record, grad: Tensor) -> Any:
    return grad, None, lambda: ops.GatherNd(grad, op.inputs[1], **_policy(op))


@rule("TensorScatterSub", inputs=(1,))
def _scatter_sub(op: Record, grad: Tensor) -> Any:
    return grad, None, lambda: -ops.GatherNd(grad, op.inputs[1], **_policy(op))


@rule("TensorScatterUpdate", inputs=(1,))
def _scatter_update(op: Record, grad: Tensor) -> Any:
    indices, policy = op.inputs[1], _policy(op)
    written = ops.GatherNd(grad, indices, **policy)
    return lambda: ops.TensorScatterUpdate(grad, indices, ops.ZerosLike(written), **policy), None, written


@rule("TensorScatterMax", "TensorScatterMin", inputs=True, outputs=True)
def _scatter_extreme(op: Record, grad: Tensor) -> Any:
    # The candidates that equal the result share its gradient evenly.
    (tensor, indices, updates), result, policy = op.inputs, op.outputs[0], _policy(op)
    old_wins = ops.Cast(ops.Equal(tensor, result), DstT=grad.dtype)
    new_wins = ops.Cast(ops.Equal(updates, ops.GatherNd(result, indices, **policy)), DstT=grad.dtype)
    share = grad / ops.TensorScatterAdd(old_wins, indices, new_wins, **policy)
    return lambda: share * old_wins, None, lambda: ops.GatherNd(share, indices, **policy) * new_wins


@rule("DynamicPartition", inputs=(1,))
def _dynamic_partition(op: Record, *grads: Tensor) -> Any:
    partitions = ops.Reshape(op.inputs[1], (-1,))
    origins = ops.DynamicPartition(
        ops.Range(0, ops.Size(partitions), 1), partitions, num_partitions=len(grads)
    )
    return ops.Reshape(ops.DynamicStitch(origins, list(grads)), op.input_shape(0))


@rule("DynamicStitch", "ParallelDynamicStitch", inputs=True)
def _dynamic_stitch(op: Record, grad: Tensor) -> Any:
    # Of the rows with one index, only the last is in the result. Stitching their numbers tells which.
    indices, numbers, start = list(op.inputs[: len(op.inputs) // 2]), [], 0
    for rows in indices:
        shape = shape_of(rows)
        stop = start + product(shape)
        numbers.append(ops.Reshape(ops.Range(start, stop, 1), shape))
        start = stop
    last = ops.DynamicStitch(indices, numbers)

    def of_data(rows: Tensor, own: Tensor) -> Tensor:
        picked = ops.GatherV2(grad, rows, 0)
        return ops.SelectV2(along_rows(ops.Equal(ops.GatherV2(last, rows, 0), own), picked), picked, 0)

    return [None] * len(indices) + [lambda pair=pair: of_data(*pair) for pair in zip(indices, numbers)]
