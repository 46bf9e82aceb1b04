"""The gate: it runs an op or adds it to the graph being built, and then tells the recorders."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from tfbind._core import context
from tfbind._core.convert import as_operand, as_sizes
from tfbind._core.layout import NUMBERED, checked_key
from tfbind._core.opdef import Arg
from tfbind._core.operand import Operand
from tfbind._core.plan import Plan
from tfbind._core.state import local
from tfbind._core.tensor import EagerTensor, Tensor
from tfbind._native.handles import take_error
from tfbind._native.library import ffi, lib

_run, _NULL = lib.tfb_run, ffi.NULL
_KEYS = ffi.typeof("tfb_key[]")
key_of = operator.attrgetter("_key")


def _first_of_its_type(value: Any, arg: Arg) -> Tensor:
    if not hasattr(value, "__array__"):
        return as_operand(value, None, arg.default)
    tensor = as_operand(value)
    if arg.default and arg.allowed and tensor.dtype.as_datatype_enum not in arg.allowed:
        return as_operand(value, None, arg.default)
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
    if local.graph is None:
        operation, outputs = None, run(plan, inputs)
    else:
        operation = local.graph._add_op(plan, inputs, name)
        outputs = operation.outputs
    if not plan.output_lengths:
        return operation
    for recorder in local.recorders:
        recorder._record(plan, inputs, outputs)
    return outputs[0] if plan.output_lengths == [-1] else plan.structure(outputs)


def run(plan: Plan, inputs: Sequence[Tensor], shown: Sequence[Tensor] | None = None) -> list[EagerTensor]:
    """Run one op now, unrecorded, and return its flat outputs. An error lists `shown`, or the inputs."""
    count = plan.outputs
    outputs = ffi.new(_KEYS, count) if count > 1 else _NULL
    try:
        first = _run(plan.native, list(map(key_of, inputs)), len(inputs), outputs)
    except TypeError:
        raise TypeError(_out_of_scope(plan, inputs)) from None
    if first < 0:
        return retry_or_raise(first, plan, inputs if shown is None else shown)
    tensors = []
    for key in outputs if count > 1 else (first,) * count:
        tensor = EagerTensor()
        tensor._key = key if key >= NUMBERED else checked_key(key)
        tensors.append(tensor)
    return tensors


def retry_or_raise(failure: int, plan: Plan, inputs: Sequence[Tensor]) -> list[EagerTensor]:
    """Answer a negative result of the fast path. The first op of a process is told to make the context."""
    if failure == lib.TFB_NO_CONTEXT:
        context.handle()
        return run(plan, inputs)
    if failure == lib.TFB_FORKED:
        raise context.fork_error(plan.type)
    described = [f"{tensor.dtype.name}{list(tensor._dims)}" for tensor in inputs[:12]]
    given = ", ".join(described + ["..."] * (len(inputs) > 12))
    raise take_error(failure, f"{plan.type}({given}): ")


def _out_of_scope(plan: Plan, inputs: Sequence[Tensor]) -> str:
    stray = next((tensor for tensor in inputs if type(tensor) is not EagerTensor), None)
    return (
        f"{plan.type} cannot run eagerly on {stray!r}, which belongs to a graph and is out of scope here. "
        "Return the tensor from the function that made it, or enter its graph."
    )
