"""Which ops may never end by themselves. Only runs with one of those pay for listening to Ctrl-C."""

from __future__ import annotations

from typing import Any

from tfbind._graph.control_ops import LOOPS
from tfbind._graph.native_function import NativeFunction, Step

# Name prefixes of ops that wait for an element, free space, a lock, another worker or Python.
WAITING = (
    *("IteratorGetNext", "ReduceDataset", "DatasetToSingleElement", "Collective", "MutexLock", "ReaderRead"),
    *("QueueDequeue", "QueueEnqueue", "BarrierTakeMany", "TfbindPyFunc"),
)
_FEW_ROUNDS = 100_000
_SIZES = ("Shape", "Size", "TensorListLength")
_PASSING = ("Identity", "Reshape", "Squeeze")
_ARITHMETIC = ("AddV2", "Sub", "Neg", "FloorDiv", "Maximum", "Minimum")


def _origin(tensor: Any) -> Any:
    while tensor.op.type in _PASSING:
        tensor = tensor.op.inputs[0]
    return tensor


def _is_few(tensor: Any, depth: int = 8) -> bool:
    """Whether an integer is computed only from small constants and tensor sizes, and so is bounded."""
    value, op = tensor._static_value(), tensor.op
    if value is not None:
        return value.size == 1 and abs(value.item()) <= _FEW_ROUNDS
    if depth and op.type in (*_PASSING, "Cast", "StridedSlice", *_ARITHMETIC):
        return all(_is_few(part, depth - 1) for part in op.inputs[: 2 if op.type in _ARITHMETIC else 1])
    return op.type in _SIZES


def _counts(loop: Step, test: Any) -> bool:
    """Whether `test`, a tensor of a loop's condition, keeps an increasing counter below a small bound."""
    op, cond, body = _origin(test).op, loop.plan.attrs["cond"], loop.plan.attrs["body"]
    if op.type == "LogicalAnd":
        return any(_counts(loop, part) for part in op.inputs)
    if op.type not in ("Less", "LessEqual") or not op.inputs[0].dtype.is_integer:
        return False
    places = {tensor._key: at for at, tensor in enumerate(cond.inputs)}
    counter, bound = (places.get(_origin(tensor)._key) for tensor in op.inputs)
    if counter is None or (rise := _origin(body.outputs[counter]).op).type not in ("Add", "AddV2"):
        return False
    step = rise.inputs[1]._static_value()
    if _origin(rise.inputs[0])._key is not body.inputs[counter]._key or step is None or not (step > 0).all():
        return False
    if bound is None:
        return _is_few(op.inputs[1])
    return _origin(body.outputs[bound])._key is body.inputs[bound]._key and _is_few(loop.inputs[bound])


def _is_short(loop: Step) -> bool:
    cond = loop.plan.attrs.get("cond")
    if not isinstance(cond, NativeFunction):
        return False
    # A gradient loop has as many iterations as its forward loop, which has already ended.
    return loop.op.name.rpartition("/")[2].startswith("while_grad") or _counts(loop, cond.outputs[0])


def may_not_end(function: NativeFunction) -> bool:
    """Whether it may wait, or has a loop other than a count to a small number."""
    return any(
        step.plan.type.startswith(WAITING) or (step.plan.type in LOOPS and not _is_short(step))
        for callee in function.with_callees()
        for step in callee.steps
    )
