"""Ops that cut a tensor into rectangular pieces, join pieces, or pad."""

from typing import Any

from tfbind._array._common import shape_tensor
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import of_input

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


@rule("Pack")
def _pack(op: Record, grad: Tensor) -> Any:
    return ops.Unpack(grad, num=len(op.input_keys), axis=op.get_attr("axis"))


@rule("Unpack")
def _unpack(op: Record, *grads: Tensor) -> Any:
    return ops.Pack(list(grads), axis=op.get_attr("axis"))


def _rows_between(grad: IndexedSlices, start: Any, stop: Any, shape: Any) -> IndexedSlices:
    indices = as_operand(grad.indices)
    start, stop = (ops.Cast(bound, DstT=indices.dtype) for bound in (start, stop))
    inside = ops.Reshape(ops.Where((indices >= start) & (indices < stop)), (-1,))
    return IndexedSlices(
        ops.GatherV2(grad.values, inside, 0), ops.GatherV2(indices, inside, 0) - start, shape
    )


def _unjoin(op: Record, grad: Any, axis: Tensor, parts: range) -> list[Any]:
    """The gradients of the inputs numbered `parts`, which were joined along `axis`."""
    if len(parts) == 1:
        return [grad]
    shapes = [op.input_shape(at) for at in parts]
    known = static_value(axis)
    if known is None:
        along = ops.Cast(axis, DstT=dtypes.int32) % ops.Size(shapes[0])
        sizes = [ops.GatherV2(shape, along, 0) for shape in shapes]
    else:
        along = known.item()
        sizes = [shape[along] for shape in shapes]
    if type(grad) is IndexedSlices and known is not None and (along >= 0 or op.output_dims(0)):
        shapes = [ops.Identity(shape) for shape in shapes]
        if along != 0 and along != -len(op.output_dims(0) or ()):
            pieces = ops.SplitV(grad.values, sizes, along, num_split=len(parts))
            return [IndexedSlices(piece, grad.indices, shape) for piece, shape in zip(pieces, shapes)]
        starts = [sum(sizes[:at]) for at in range(len(sizes) + 1)]
        return [_rows_between(grad, *bounds) for bounds in zip(starts, starts[1:], shapes)]
    pieces = ops.SplitV(grad, sizes, along, num_split=len(parts))
    for at, piece, shape in zip(parts, pieces, shapes):
        if type(shape) is not tuple:
            piece.set_shape(op.input_dims(at))
    return pieces


@rule("ConcatV2", inputs=(-1,), sparse=True)
def _concat_v2(op: Record, grad: Any) -> Any:
    return _unjoin(op, grad, op.inputs[-1], range(len(op.input_keys) - 1))


@rule("Concat", inputs=(0,), sparse=True)
def _concat(op: Record, grad: Any) -> Any:
    return [None, *_unjoin(op, grad, op.inputs[0], range(1, len(op.input_keys)))]


def _joined(grads: tuple[Tensor, ...], axis: Tensor) -> Tensor:
    return grads[0] if len(grads) == 1 else ops.ConcatV2(list(grads), axis)


@rule("Split", inputs=(0,))
def _split(op: Record, *grads: Tensor) -> Any:
    return None, _joined(grads, op.inputs[0])


@rule("SplitV", inputs=(2,))
def _split_v(op: Record, *grads: Tensor) -> Any:
    return _joined(grads, op.inputs[2])


@rule("Slice", inputs=(1,))
def _slice(op: Record, grad: Tensor) -> Any:
    begin = op.inputs[1]
    whole, part, start = op.input_shape(0), op.output_shape(0), static_value(begin)
    if start is not None and type(whole) is tuple and type(part) is tuple and whole:
        return ops.Pad(grad, [[at, size - at - kept] for at, size, kept in zip(start.tolist(), whole, part)])
    after = shape_tensor(whole, begin.dtype) - begin - ops.Shape(grad, out_type=begin.dtype)
    return of_input(op, 0, ops.Pad(grad, ops.Pack([begin, after], axis=1)))


@rule("StridedSlice", inputs=(1, 2, 3))
def _strided_slice(op: Record, grad: Tensor) -> Any:
    _, begin, end, strides = op.inputs
    return ops.StridedSliceGrad(
        shape_tensor(op.input_shape(0), begin.dtype), begin, end, strides, grad, **op.attrs(*_MASKS)
    )


@rule("StridedSliceGrad", inputs=(1, 2, 3))
def _strided_slice_grad(op: Record, grad: Tensor) -> Any:
    return None, None, None, None, ops.StridedSlice(grad, *op.inputs[1:4], **op.attrs(*_MASKS))


@rule("TensorStridedSliceUpdate", inputs=(1, 2, 3), broadcasts=True)
def _strided_update(op: Record, grad: Tensor) -> Any:
    bounds, masks = op.inputs[1:4], op.attrs(*_MASKS)
    written = ops.StridedSlice(grad, *bounds, **masks)
    kept = ops.TensorStridedSliceUpdate(grad, *bounds, ops.ZerosLike(written), **masks)
    value_dims, dims = op.input_dims(4), written._dims
    if value_dims is not None and dims is not None:  # the value may have leading ones that the slice lacks
        for _ in range(len(value_dims) - len(dims)):
            written = ops.ExpandDims(written, 0)
    return kept, None, None, None, written


@rule("Pad", "PadV2", inputs=(1,))
def _pad(op: Record, grad: Tensor) -> Any:
    paddings = op.inputs[1]
    known = static_value(paddings)
    begin = paddings[:, 0] if known is None else as_operand(known[:, 0].tolist(), paddings.dtype)
    return ops.Slice(grad, begin, shape_tensor(op.input_shape(0), paddings.dtype))


@rule("MirrorPad", inputs=(1,))
def _mirror_pad(op: Record, grad: Tensor) -> Any:
    return ops.MirrorPadGrad(grad, op.inputs[1], mode=op.get_attr("mode"))


@rule("MirrorPadGrad", inputs=(1,))
def _mirror_pad_grad(op: Record, grad: Tensor) -> Any:
    return ops.MirrorPad(grad, op.inputs[1], mode=op.get_attr("mode"))
