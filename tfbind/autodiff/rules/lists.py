"""Tensor lists and optionals. The gradient of a list is a list of its length, where unset means zero."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff._values import filled_like
from tfbind.autodiff.rules._common import of_input

# The element shape of every list made here, since the elements of a list may differ in shape.
_ANY_SHAPE = -1


def _unset_like(items: Tensor, grad: Tensor) -> Tensor:
    return ops.TensorListReserve(_ANY_SHAPE, ops.TensorListLength(items), element_dtype=grad.dtype)


def _rows(op: Record, at: int, grad: Tensor, indices: Tensor) -> Tensor:
    """The gradient of the input whose rows went to `indices` of a list."""
    rows = ops.TensorListGather(grad, indices, op.input_shape(at)[1:], element_dtype=op.input_dtype(at))
    return of_input(op, at, rows)


@rule("TensorListPushBack")
def _push_back(op: Record, grad: Tensor) -> Any:
    return tuple(ops.TensorListPopBack(grad, op.input_shape(1), element_dtype=op.input_dtype(1)))


@rule("TensorListPopBack", outputs=True)
def _pop_back(op: Record, rest: Tensor, last: Tensor) -> Any:
    return ops.TensorListPushBack(rest, last)


@rule("TensorListStack")
def _stack(op: Record, grad: Tensor) -> Any:
    return ops.TensorListFromTensor(grad, _ANY_SHAPE)


@rule("TensorListFromTensor")
def _from_tensor(op: Record, grad: Tensor) -> Any:
    stacked = ops.TensorListStack(grad, op.input_shape(0)[1:], element_dtype=op.input_dtype(0))
    return of_input(op, 0, stacked)


@rule("TensorListConcat", "TensorListConcatV2", outputs=(1,), zeros=False)
def _concat(op: Record, grad: Tensor | None, _: Any) -> Any:
    return None if grad is None else ops.TensorListSplit(grad, _ANY_SHAPE, op.outputs[1])


@rule("TensorListSplit", inputs=(2,))
def _split(op: Record, grad: Tensor) -> Any:
    shape = op.input_shape(0)
    piece = (-1, *shape[1:]) if type(shape) is tuple else ops.ConcatV2([(-1,), shape[1:]], 0)
    joined = ops.TensorListConcatV2(grad, piece, op.inputs[2], element_dtype=op.input_dtype(0))[0]
    return of_input(op, 0, joined)


@rule("TensorListGetItem", inputs=(0, 1))
def _get_item(op: Record, grad: Tensor) -> Any:
    return ops.TensorListSetItem(_unset_like(op.inputs[0], grad), op.inputs[1], grad)


@rule("TensorListSetItem", inputs=True)
def _set_item(op: Record, grad: Tensor) -> Any:
    items, index, item = op.inputs
    own = ops.TensorListGetItem(grad, index, op.input_shape(2), element_dtype=item.dtype)

    def others() -> Tensor:
        # This waits for the read, since a list that another op still needs is copied whole.
        cleared = ops.TensorListSetItem(grad, index, ops.ZerosLike(own))
        if op.plan.attrs.get("resize_if_index_out_of_bounds"):
            return ops.TensorListResize(cleared, ops.TensorListLength(items))
        return cleared

    return others, None, own


@rule("TensorListResize", inputs=(0,))
def _resize(op: Record, grad: Tensor) -> Any:
    return ops.TensorListResize(grad, ops.TensorListLength(op.inputs[0]))


@rule("TensorListGather", inputs=(0, 1))
def _gather(op: Record, grad: Tensor) -> Any:
    # A scatter overwrites, so the rows of an index that repeats are summed first.
    indices, positions = ops.Unique(op.inputs[1])
    rows = ops.UnsortedSegmentSum(grad, positions, ops.Size(indices))
    return ops.TensorListScatterIntoExistingList(_unset_like(op.inputs[0], grad), rows, indices)


@rule("TensorListScatter", "TensorListScatterV2", inputs=(1,))
def _scatter(op: Record, grad: Tensor) -> Any:
    return _rows(op, 0, grad, op.inputs[1])


@rule("TensorListScatterIntoExistingList", inputs=True)
def _scatter_into(op: Record, grad: Tensor) -> Any:
    items, rows, indices = op.inputs

    def others() -> Tensor:
        cleared = ops.TensorListScatterIntoExistingList(grad, filled_like(rows, 0), indices)
        return ops.TensorListResize(cleared, ops.TensorListLength(items))

    return others, lambda: _rows(op, 1, grad, indices)


@rule("OptionalFromValue")
def _optional_from_value(op: Record, grad: Tensor) -> Any:
    inputs = range(len(op.input_keys))
    types, shapes = [op.input_dtype(at) for at in inputs], [op.input_dims(at) for at in inputs]
    return ops.OptionalGetValue(grad, output_types=types, output_shapes=shapes)


@rule("OptionalGetValue", outputs=True)
def _optional_get_value(op: Record, *grads: Tensor) -> Any:
    return ops.OptionalFromValue(list(grads))
