"""Ops that measure, reshape, join, split and slice."""

import math
from typing import Any

from tfbind._array._common import product
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.shape import TensorShape
from tfbind._values.static import rank_of, static_value
from tfbind._values.tensor import Tensor
from tfbind._vectorize.rules.elementwise import check_broadcast, widened
from tfbind._vectorize.table import (
    Call,
    Declined,
    Shared,
    known,
    merged,
    moved,
    parted,
    prefixed,
    rule,
    sizes,
)

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


@rule("Shape ShapeN Size")
def _measure(op: Call, *inputs: Tensor) -> Any:
    dtype, results = op.attr("out_type"), []
    for at, x in enumerate(inputs):
        shape = op.shape(at)
        shape = shape if type(shape) is tuple else ops.Shape(x, out_type=dtype)[int(op.stacked[at]) :]
        results.append(Shared(as_operand(product(shape) if op.plan.type == "Size" else shape, dtype)))
    return results


@rule("Rank")
def _rank(op: Call, x: Tensor) -> Any:
    return Shared(as_operand(rank_of(x) - 1))


@rule("IdentityN", lists=True)
def _identities(op: Call, *inputs: Tensor) -> Any:
    return [x if is_stacked else Shared(x) for x, is_stacked in zip(op.run(*inputs), op.stacked)]


@rule("EnsureShape")
def _ensure_shape(op: Call, x: Tensor) -> Any:
    return op.run(x, shape=TensorShape([None]).concatenate(op.attr("shape"))._dims)


@rule("Reshape", 0)
def _reshape(op: Call, x: Tensor, shape: Tensor) -> Any:
    return ops.Reshape(x, prefixed(op.count, shape))


@rule("ExpandDims", 0)
def _expand_dims(op: Call, x: Tensor, axis: Tensor) -> Any:
    return ops.ExpandDims(x, op.axis(axis, extra=1))


@rule("Squeeze")
def _squeeze(op: Call, x: Tensor) -> Any:
    if axes := op.attr("squeeze_dims"):
        return op.run(x, squeeze_dims=op.axis(list(axes)))
    shape = op.shape()
    return op.reshaped(
        x,
        tuple(size for size in shape if size != 1) if type(shape) is tuple else shape[ops.NotEqual(shape, 1)],
    )


@rule("Transpose ConjugateTranspose", 0)
def _transpose(op: Call, x: Tensor, order: Tensor) -> Any:
    shifted = op.axis(order)
    return op.run(x, (0, *shifted) if type(shifted) is tuple else prefixed(0, shifted))


@rule("BroadcastTo", 0)
def _broadcast_to(op: Call, x: Tensor, shape: Tensor) -> Any:
    rank = ops.Size(shape) if not shape._dims or shape._dims[0] is None else shape._dims[0]
    if type(rank) is int and rank < op.rank():
        raise Declined
    x = widened(op, 0, rank)
    if type(rank) is int and rank > 4:
        check_broadcast(x._dims, (None, *known(shape)))
    return op.run(x, prefixed(op.count, shape))


@rule("Fill", 1)
def _fill(op: Call, shape: Tensor, value: Tensor) -> Any:
    if op.rank(1) or not shape._dims or shape._dims[0] is None:
        raise Declined
    return ops.BroadcastTo(widened(op, 1, shape._dims[0]), prefixed(op.count, shape))


@rule("Tile", 0, ranks=(0, 6))
def _tile(op: Call, x: Tensor, multiples: Tensor) -> Any:
    return op.run(x, prefixed(1, multiples))


@rule("Pad PadV2", 0, ranks=(1, 5))
@rule("MirrorPad MirrorPadGrad", 0, ranks=(1, 4))
def _pad(op: Call, x: Tensor, paddings: Tensor, *value: Tensor) -> Any:
    return op.run(x, prefixed([0, 0], paddings), *value)


@rule("Roll", 0)
def _roll(op: Call, x: Tensor, shift: Tensor, axis: Tensor) -> Any:
    return op.run(x, shift, op.axis(axis))


@rule("ReverseSequence", stacks=True)
def _reverse_sequence(op: Call, x: Tensor, lengths: Tensor) -> Any:
    batch, sequence = op.axis([op.attr("batch_dim"), op.attr("seq_dim")])
    x = merged(moved(x, batch, 1))
    x = op.run(x, merged(lengths), batch_dim=0, seq_dim=sequence - (sequence > batch))
    return moved(parted(x, op.count, op.dims(1)[0]), 1, batch)


@rule("Pack", stacks=True)
def _pack(op: Call, *parts: Tensor) -> Any:
    return op.run(*parts, axis=op.axis(op.attr("axis"), extra=1))


@rule("Unpack")
def _unpack(op: Call, x: Tensor) -> Any:
    return op.run(x, axis=op.axis(op.attr("axis")))


@rule("ConcatV2")
def _concat(op: Call, *inputs: Tensor) -> Any:
    if op.stacked[-1]:
        raise Declined
    return op.run(*map(op.stack, range(len(inputs) - 1)), op.axis(inputs[-1]))


@rule("Split", 1)
def _split(op: Call, axis: Tensor, x: Tensor) -> Any:
    return op.run(op.axis(axis, 1), x)


@rule("SplitV", 0)
def _split_v(op: Call, x: Tensor, lengths: Tensor, axis: Tensor) -> Any:
    return op.run(x, lengths, op.axis(axis))


@rule("Slice", 0, 1, ranks=(1, 7))
def _slice(op: Call, x: Tensor, begin: Tensor, size: Tensor) -> Any:
    if not op.stacked[1]:
        return op.run(x, prefixed(0, begin), prefixed(-1, size))
    lengths, batch_dims = known(size), int(op.stacked[0])
    if min(lengths) < 1:
        raise Declined
    # The axes that are cut most come first, so that little is copied.
    for axis in sorted(
        range(len(lengths)), key=lambda at: lengths[at] / (x._dims[at + batch_dims] or math.inf)
    ):
        places = begin[:, axis : axis + 1] + ops.Range(as_operand(0, begin.dtype), lengths[axis], 1)
        x = ops.GatherV2(x, places, axis + batch_dims, batch_dims=batch_dims)
        x, batch_dims = x if batch_dims else moved(x, axis, 0), 1
    return x


def _sliced(op: Call, before: list[Any], bounds: Any, after: list[Any]) -> Any:
    """An op of the StridedSlice family, with a `:` in front of its subscript."""
    masks = {name: op.attr(name) << 1 | (name in _MASKS[:2]) for name in _MASKS}
    bounds = [as_operand(prefixed(first, x), x.dtype) for first, x in zip((0, 0, 1), bounds)]
    return op.run(*before, *bounds, *after, **masks)


def _picks(op: Call, dims: list[Any]) -> tuple[list[int], Tensor]:
    """For a subscript of `:`, `...` and indices only: the indexed axes, and each row's places on them."""
    begin_mask, end_mask, ellipsis, new_axis, shrink = map(op.attr, _MASKS)
    begin, strides = op.stack(1), None if op.stacked[3] else static_value(op.inputs[3])
    if new_axis or strides is None or (strides != 1).any() or len(strides) - bool(ellipsis) > len(dims):
        raise Declined
    if (begin_mask & end_mask | ellipsis | shrink) != (1 << len(strides)) - 1 or not shrink:
        raise Declined
    items = [at for at in range(len(strides)) if shrink >> at & 1]
    axes = [at + (len(dims) - len(strides)) * (0 < ellipsis < 1 << at) for at in items]
    places = ops.GatherV2(begin, items, 1)
    return axes, ops.SelectV2(
        places < 0, places + ops.Cast([dims[at] for at in axes], DstT=begin.dtype), places
    )


def with_row_numbers(op: Call, indices: Tensor) -> Tensor:
    """Stacked indices for GatherNd or a scatter, each of which starts with the number of its row."""
    dims = [*sizes(indices)[:-1], 1]
    numbers = ops.Cast(ops.Range(0, op.count, 1), DstT=indices.dtype)
    return ops.ConcatV2([ops.BroadcastTo(op.reshaped(numbers, (1,) * (len(dims) - 1)), dims), indices], -1)


@rule("StridedSlice", ranks=(0, 6))
def _strided_slice(op: Call, x: Tensor, *bounds: Tensor) -> Any:
    if not any(op.stacked[1:]):
        return _sliced(op, [x], bounds, [])
    axes, places = _picks(op, op.dims())
    order = [*axes, *(at for at in range(op.rank()) if at not in axes)]
    if not op.stacked[0]:
        return ops.GatherNd(ops.Transpose(x, order), places)
    return ops.GatherNd(ops.Transpose(x, [0, *(at + 1 for at in order)]), with_row_numbers(op, places))


@rule("StridedSliceGrad", 1, 2, 3, 4)
def _strided_slice_grad(op: Call, shape: Tensor, *inputs: Tensor) -> Any:
    rank = shape._dims[0] if shape._dims else None
    if rank is None or max(rank, op.rank(4)) > 6:
        raise Declined
    if not any(op.stacked[1:4]):
        return _sliced(op, [as_operand(prefixed(op.count, shape), shape.dtype)], inputs[:3], [inputs[3]])
    dims = (
        [ops.Cast(shape, DstT=dtypes.int32)[at] for at in range(rank)]
        if static_value(shape) is None
        else known(shape)
    )
    axes, places = _picks(op, dims)
    order = [*axes, *(at for at in range(rank) if at not in axes)]
    whole = ops.Cast([op.count, *(dims[at] for at in order)], DstT=places.dtype)
    grad = ops.ScatterNd(with_row_numbers(op, places), op.stack(4), whole)
    return ops.Transpose(grad, [0, *(order.index(at) + 1 for at in range(rank))])


@rule("TensorStridedSliceUpdate", 0, 4, stacks=True, ranks=(1, 6))
def _strided_update(op: Call, x: Tensor, *inputs: Tensor) -> Any:
    items = inputs[0]._dims[0] if inputs[0]._dims else None
    if items is None:
        raise Declined
    new, shrunk = (op.attr(name) & (1 << items) - 1 for name in _MASKS[3:])
    rank = op.rank() + new.bit_count() - (shrunk & ~new).bit_count()
    if op.rank(4) > rank:
        raise Declined
    return _sliced(op, [x], inputs[:3], [op.reshaped(inputs[3], (1,) * (rank - op.rank(4)), op.shape(4))])


@rule("Diag", ranks=(1, 253))
def _diag(op: Call, x: Tensor) -> Any:
    dims = tuple(op.dims())
    return op.reshaped(ops.MatrixDiag(op.reshaped(x, (math.prod(dims),))), dims, dims)


@rule("DiagPart", ranks=(2, 253))
def _diag_part(op: Call, x: Tensor) -> Any:
    dims = x._dims[1 : op.rank() // 2 + 1]
    if None in dims or x._dims[1:] != dims * 2:
        raise Declined
    return op.reshaped(ops.MatrixDiagPart(op.reshaped(x, (math.prod(dims),) * 2)), dims)
