"""Tensor lists. A stacked one is a single list of stacked elements, so all rows have the same length."""

from collections.abc import Callable
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.static import element_shape
from tfbind._values.tensor import Tensor
from tfbind._vectorize.rules.elementwise import unchanged
from tfbind._vectorize.table import Call, Declined, NeedsLoop, Shared, moved, prefixed, repeated, rule


def _wider(count: Any, shape: Tensor) -> Any:
    """The shape of stacked elements. A scalar stands for any shape."""
    return prefixed(count, shape) if shape.ndim == 1 else -1


def stacked_list(items: Any, count: Any, stacked: Callable[[Tensor], Tensor]) -> Tensor:
    """A graph's shared list as a stacked one, made as it was. `stacked` does so for the list before it."""
    op, inputs, behind = items.op, items.op.inputs, items._handle_data
    if op.type in ("TensorListReserve", "EmptyTensorList"):
        return getattr(ops, op.type)(_wider(count, inputs[0]), inputs[1], **op.plan.attrs)
    if op.type == "Identity":
        return stacked(inputs[0])
    if op.type in ("TensorListSetItem", "TensorListPushBack"):
        return getattr(ops, op.type)(
            stacked(inputs[0]), *inputs[1:-1], repeated(inputs[-1], count), **op.plan.attrs
        )
    if op.type == "TensorListResize":
        return ops.TensorListResize(stacked(inputs[0]), inputs[1])
    if op.type == "TensorListFromTensor":
        return ops.TensorListFromTensor(moved(repeated(inputs[0], count), 0, 1), _wider(count, inputs[1]))
    if op.type == "ZerosLike" and behind is not None:
        shape = _wider(count, element_shape(behind.shape))
        return ops.TensorListReserve(shape, ops.TensorListLength(items), element_dtype=behind.dtype)
    raise NeedsLoop(f"the rows change what {op.type} gives in different ways")


rule("TensorListResize", 0, lists=True)(unchanged)
rule("TensorListPushBack", stacks=True, lists=True)(unchanged)
rule("TensorListSetItem", 0, 2, stacks=True, lists=True)(unchanged)


@rule("TensorListLength", lists=True)
def _length(op: Call, items: Tensor) -> Any:
    return Shared(op.run(items))


@rule("TensorListGetItem", 0, 1, lists=True)
def _get_item(op: Call, items: Tensor, index: Tensor, shape: Tensor) -> Any:
    if not op.stacked[1]:
        return op.run(items, index, _wider(op.count, shape))
    if op.stacked[0] or op.rank(1):
        raise Declined
    return ops.TensorListGather(items, index, shape, element_dtype=op.attr("element_dtype"))


@rule("TensorListPopBack", 0, lists=True)
def _pop_back(op: Call, items: Tensor, shape: Tensor) -> Any:
    return op.run(items, _wider(op.count, shape))


def _swapped(x: Tensor) -> Tensor:
    if x.ndim is None:
        return ops.Transpose(x, ops.ConcatV2([(1, 0), ops.Range(2, ops.Rank(x), 1)], 0))
    return moved(x, 0, 1)


@rule("TensorListStack TensorListGather", 0, lists=True)
def _stack(op: Call, *inputs: Tensor) -> Any:
    return _swapped(op.run(*inputs[:-1], _wider(op.count, inputs[-1])))


@rule("TensorListConcatV2", 0, lists=True)
def _concat(op: Call, items: Tensor, shape: Tensor, lengths: Tensor) -> Any:
    behind = items._handle_data
    if behind is None or not behind.shape[1:].is_fully_defined() or behind.shape.rank == 1:
        raise Declined
    size, *rest = behind.shape[1:]
    count = ops.TensorListLength(items)
    parts = ops.TensorListStack(items, [op.count, size, *rest], element_dtype=behind.dtype)
    joined = op.reshaped(_swapped(parts), (count * size, *rest))
    return joined, Shared(ops.Fill([count], ops.Cast(size, DstT=dtypes.int64)))


@rule("TensorListFromTensor", 0)
def _from_tensor(op: Call, x: Tensor, shape: Tensor) -> Any:
    return op.run(_swapped(x), _wider(op.count, shape))


@rule("TensorListScatterIntoExistingList", 0, 1, stacks=True, lists=True)
def _scatter(op: Call, items: Tensor, x: Tensor, indices: Tensor) -> Any:
    return op.run(items, _swapped(x), indices)
