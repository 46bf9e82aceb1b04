"""Making native nodes, and reading back what the library inferred about them."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.guards import building
from tfbind._dispatch.guards.checks import Call
from tfbind._dispatch.plan import Plan
from tfbind._graph.operation import Key, Operation, RefTensor, SymbolicTensor
from tfbind._native.errors import InvalidArgumentError
from tfbind._native.handles import error_of, own
from tfbind._native.library import ffi, lib
from tfbind._values.dtypes import BY_ENUM
from tfbind._values.layout import MAX_RANK, Layout

_CACHE_SIZE = 4096
_layouts: dict[tuple[Any, ...], Layout] = {}


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.status = own(lib.TF_NewStatus(), lib.TF_DeleteStatus)
        self.dims = ffi.new("int64_t[]", MAX_RANK + 1)


scratch = _Scratch()


def _check(plan: Plan, inputs: Sequence[Any]) -> None:
    try:
        for check in building.CHECKS[plan.type]:
            check.run(Call(plan, inputs))
    except InvalidArgumentError as error:
        raise ValueError(error.message) from None


def describe(c_graph: Any, plan: Plan, inputs: Sequence[Any], name: str) -> Any:
    """A TF_OperationDescription with the inputs and attrs. Only `finish` frees it."""
    if plan.type in building.CHECKS:
        _check(plan, inputs)
    description = lib.TF_NewOperation(c_graph, plan.type.encode(), name.encode())
    if plan.op.takes_lists:
        at = 0
        for length in plan.lengths:
            if length < 0:
                lib.TF_AddInput(description, inputs[at]._c_output)
            else:
                lib.TF_AddInputList(
                    description, [item._c_output for item in inputs[at : at + length]], length
                )
            at += abs(length)
    else:
        for tensor in inputs:
            lib.TF_AddInput(description, tensor._c_output)
    for attr, data in plan.encoded.items():
        lib.TF_SetAttrValueProto(description, attr.encode(), data, len(data), scratch.status)
    return description


def finish(description: Any, plan: Plan, inputs: Sequence[Any], name: str) -> Any:
    """The TF_Operation. Wrong dtypes raise TypeError; wrong shapes and attrs, ValueError."""
    status = scratch.status
    c_op = lib.TF_FinishOperation(description, status)
    if not lib.TF_GetCode(status):
        return c_op
    message = error_of(status).message
    lib.TF_SetStatus(status, 0, b"")
    problem = _dtype_problem(plan, inputs)
    if problem:
        raise TypeError(f"{plan.type} (named {name!r}): {problem}")
    raise (TypeError if "missing attr" in message else ValueError)(message)


def _dtype_problem(plan: Plan, inputs: Sequence[Any]) -> str | None:
    for arg, peers, tensor in zip(plan.args, plan.peers, inputs):
        dtype = tensor.dtype.base_dtype
        expected = arg.dtype or plan.attrs.get(arg.type_attr) or (inputs[peers[0]] if peers else tensor).dtype
        if dtype is not expected.base_dtype:
            return f"`{arg.name}` must be {expected.base_dtype.name} here, but is {dtype.name}."
        if arg.allowed and dtype.as_datatype_enum not in arg.allowed:
            allowed = ", ".join(BY_ENUM[enum].name for enum in arg.allowed)
            return f"`{arg.name}` is {dtype.name}, but must be one of {allowed}."
        if arg.is_ref and not tensor.dtype._is_ref_dtype:
            hint = " In a branch, loop or function, use a resource variable." * tensor.graph.building_function
            return f"`{arg.name}` must be a ref variable, but is a plain tensor.{hint}"
    for attr, value in plan.attrs.items():
        definition = plan.op.attrs[attr]
        choices = definition.allowed_values.list.type
        if definition.type == "type" and choices and value.as_datatype_enum not in choices:
            return f"`{attr}` cannot be {value.name}."
    return None


def _new_layout(token: tuple[Any, ...], op: Operation) -> Layout:
    if len(_layouts) >= _CACHE_SIZE:
        _layouts.clear()
    enum, rank, *sizes = token
    # Shape inference lets these through, and the optimizer of graphs aborts on them.
    if rank > MAX_RANK:
        raise ValueError(f"{op.type} would give a tensor of rank {rank}, but the most is {MAX_RANK}.")
    if math.prod(size for size in sizes if size > 0) >= 2**63 // (BY_ENUM[enum].size or 1) and 0 not in sizes:
        raise ValueError(f"{op.type} would give a tensor of shape {sizes}, which has too many elements.")
    dims = None if rank < 0 else tuple(None if size < 0 else size for size in sizes)
    return _layouts.setdefault(token, Layout(BY_ENUM[enum].base_dtype, dims))


def attach_outputs(op: Operation, count: int) -> None:
    """Give a new operation its output tensors, with the dtypes and shapes that the library inferred."""
    c_graph, status = op.graph._c_graph, scratch.status
    for index in range(count):
        output = (op._c_op, index)
        enum = lib.TF_OperationOutputType(output)
        rank = lib.TF_GraphGetTensorNumDims(c_graph, output, status)
        token: tuple[Any, ...] = (enum, rank)
        if rank > 0:
            dims = scratch.dims if rank <= MAX_RANK else ffi.new("int64_t[]", rank)
            lib.TF_GraphGetTensorShape(c_graph, output, dims, rank, status)
            token = (enum, rank, *ffi.unpack(dims, rank))
        key = Key()
        key.layout = _layouts.get(token) or _new_layout(token, op)
        key.tensor = (RefTensor if BY_ENUM[enum]._is_ref_dtype else SymbolicTensor)(op, index, key)
        op.outputs.append(key.tensor)
