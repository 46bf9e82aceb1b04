"""The gate: it runs an op or adds it to the graph being built, and then tells the recorders."""

from __future__ import annotations

import operator
import struct
from collections.abc import Iterable, Sequence
from typing import Any

from tfbind._dispatch.opdef import Arg
from tfbind._dispatch.plan import Plan
from tfbind._native.handles import int64s, take_error
from tfbind._native.library import lib
from tfbind._runtime import context
from tfbind._runtime.state import local
from tfbind._values.convert import as_operand, as_sizes, to_tensor
from tfbind._values.layout import NUMBERED, checked_key, packer
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, Tensor, wrap

_run, _apply, _ASK = lib.tfb_run, lib.tfb_apply, lib.TFB_ASK
key_of = operator.attrgetter("_key")


def _first_of_its_type(value: Any, arg: Arg) -> Tensor:
    if type(value) is int:
        return as_operand(value, None, arg.default)
    tensor = as_operand(value, None, None if hasattr(value, "__array__") else arg.default)
    if arg.default and arg.allowed and tensor.dtype.as_datatype_enum not in arg.allowed:
        return to_tensor(value, None, arg.default)
    return tensor


def convert_inputs(plan: Plan, values: Sequence[Any]) -> list[Tensor]:
    """Flat inputs as tensors. A plain value takes the dtype that the definition or another input sets."""
    inputs = list(values)
    plain = []
    for at, value in enumerate(values):
        if type(value) is not EagerTensor:
            if isinstance(value, Operand):
                inputs[at] = value._as_input(plan.args[at])
            else:
                plain.append(at)
    for at in plain:
        arg = plan.args[at]
        if arg.dtype:
            inputs[at] = as_sizes(values[at], arg.dtype)
            continue
        dtype = None
        for peer in plan.peers[at]:
            if isinstance(inputs[peer], Tensor):
                dtype = inputs[peer].dtype.base_dtype
                break
        inputs[at] = as_operand(values[at], dtype) if dtype else _first_of_its_type(values[at], arg)
    return inputs


def execute(plan: Plan, inputs: Sequence[Tensor], name: str | None = None) -> Any:
    """Run or build one op on flat tensors, and return its result in the form that `ops` describes."""
    if local.graph is not None:
        operation = local.graph._add_op(plan, inputs, name)
        return _recorded(plan, inputs, operation.outputs) if plan.output_lengths else operation
    try:
        packed = plan.pack(*map(key_of, inputs))
    except struct.error:
        raise out_of_scope(plan.type, inputs) from None
    if plan.is_single:
        key = _apply(plan.address, packed, len(inputs), 0, local.logs)
        if key < NUMBERED:
            return unusual_output(key, plan, inputs)
        out = EagerTensor()
        out._key = key
        return out
    keys, room = int64s(plan.outputs)
    first = _apply(plan.address, packed, len(inputs), room, local.logs)
    if first < 0:
        return unusual_output(first, plan, inputs)
    return plan.structure(owners(keys)) if plan.output_lengths else None


def _recorded(plan: Plan, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Any:
    for recorder in local.recorders:
        recorder._record(plan, inputs, outputs)
    return outputs[0] if plan.is_single else plan.structure(outputs)


def unusual_output(result: int, plan: Plan, inputs: Sequence[Tensor]) -> Any:
    """What `execute` returns, where the fast path failed, handed the op back, or gave no numbered key."""
    if result >= 0:
        return wrap(checked_key(result)) if result else None
    if result != _ASK:
        raise_unless_first(result, plan, inputs)
    outputs = run(plan, inputs)
    return _recorded(plan, inputs, outputs) if plan.output_lengths else None


def owners(keys: Iterable[int]) -> list[EagerTensor]:
    """The tensors for the keys of an op's outputs."""
    tensors = []
    for key in keys:
        tensor = EagerTensor()
        tensor._key = key if key >= NUMBERED else checked_key(key)
        tensors.append(tensor)
    return tensors


def pack_keys(plan: Plan, inputs: Sequence[Tensor]) -> bytes:
    """The keys of eager tensors, as the native array that running `plan` takes."""
    try:
        return packer(len(inputs))(*map(key_of, inputs))
    except struct.error:
        raise out_of_scope(plan.type, inputs) from None


def run(plan: Plan, inputs: Sequence[Tensor]) -> list[EagerTensor]:
    """Run one op now, unrecorded, and return its flat outputs."""
    return run_packed(plan, pack_keys(plan, inputs), inputs)


def run_packed(plan: Plan, packed: bytes, shown: Sequence[Tensor]) -> list[EagerTensor]:
    """`run`, on the packed keys of live tensors. An error lists `shown`."""
    keys, room = int64s(plan.outputs)
    while (first := _run(plan.address, packed, len(plan.args), room)) < 0:
        raise_unless_first(first, plan, shown)
    return owners(keys)


def raise_unless_first(failure: int, plan: Plan, inputs: Sequence[Tensor]) -> None:
    """Answer a failure of the fast path. The first op of a process fails for want of a context: make that."""
    if failure == lib.TFB_NO_CONTEXT:
        context.handle()
        return
    if failure == lib.TFB_FORKED:
        raise context.fork_error(plan.type)
    described = [f"{tensor.dtype.name}{list(tensor._dims)}" for tensor in inputs[:12]]
    given = ", ".join(described + ["..."] * (len(inputs) > 12))
    raise take_error(failure, f"{plan.type}({given}): ")


def out_of_scope(op_type: str, inputs: Sequence[Tensor]) -> TypeError:
    """The error for a graph's tensor among the inputs of an eager op."""
    stray = next((tensor for tensor in inputs if type(tensor) is not EagerTensor), None)
    return TypeError(
        f"{op_type} cannot run eagerly on {stray!r}, which belongs to a graph and is out of scope here. "
        "Return the tensor from the function that made it, or enter its graph."
    )
