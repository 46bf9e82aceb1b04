"""Checks for the ops whose kernels end the process on a bad input, instead of setting a status.

A guard stands in for `execute`, so the ops that need none pay nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._core.gate import execute
from tfbind._core.opdef import OpDef
from tfbind._core.plan import Plan
from tfbind._core.tensor import HandleData, Tensor
from tfbind._native import errors

Guard = Callable[[Plan, Sequence[Tensor], "str | None"], Any]


def _new_variable(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Tensor:
    handle = execute(plan, inputs, name)
    handle._handle_data = HandleData(plan.attr("dtype"), plan.attr("shape"))
    return handle


def _update_of_variables(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    dtype = plan.attr("T", [tensor.dtype for tensor in inputs])
    for arg, tensor in zip(plan.args, inputs):
        behind = tensor._handle_data
        if behind is not None and behind.dtype is not dtype:
            message = f"{plan.type}: `{arg.name}` is a {behind.dtype.name} variable, but the update is {dtype.name}."
            raise errors.InvalidArgumentError(None, None, message)
    return execute(plan, inputs, name)


def guard_for(op: OpDef) -> Guard | None:
    """The guard of an op, if it needs one."""
    if op.name.startswith(("ResourceApply", "ResourceSparseApply", "ResourceStridedSliceAssign")):
        return _update_of_variables
    return _new_variable if op.name == "VarHandleOp" else None
