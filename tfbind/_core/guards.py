"""Checks for the ops whose kernels end the process on a bad input, instead of setting a status.

A guard stands in for `execute`, so the ops that need none pay nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._core.gate import execute
from tfbind._core.opdef import OpDef
from tfbind._core.plan import Plan, plan_for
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
            message = f"{plan.type}: `{arg.name}` is a {behind.dtype.name} variable, not {dtype.name}."
            raise errors.InvalidArgumentError(None, None, message)
    return execute(plan, inputs, name)


def _late_list_types(op: OpDef) -> list[str]:
    """The type attrs of the list inputs that come after another list."""
    later = [arg for arg in op.inputs if arg.is_list][1:]
    return [name for arg in later if (name := arg.type_attr or arg.type_list_attr)]


def _several_lists(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    # The runtime would infer these from the wrong inputs: it takes the list's number for its position.
    found = [tensor.dtype for tensor in inputs]
    types = {attr: plan.attr(attr, found) for attr in _late_list_types(plan.op)}
    hidden = {attr: value for attr, value in plan.encoded.items() if attr not in plan.attrs}
    return execute(plan_for(plan.op, {**plan.attrs, **hidden, **types}, plan.lengths), inputs, name)


def _combined_suppression(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    boxes, scores = inputs[:2]
    if boxes.ndim not in (4, None) or scores.ndim not in (3, None):
        message = f"{plan.type} needs 4-D boxes and 3-D scores, not {boxes.shape} and {scores.shape}."
        raise errors.InvalidArgumentError(None, None, message)
    return execute(plan, inputs, name)


def _image_patches(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    sizes = plan.attr("ksizes")
    if math.prod(size or 1 for size in (*sizes, *(inputs[0]._dims or ()))) >= 2**63:
        message = f"{plan.type}: patches of size {sizes} are more than a tensor can hold."
        raise errors.InvalidArgumentError(None, None, message)
    return execute(plan, inputs, name)


def guard_for(op: OpDef) -> Guard | None:
    """The guard of an op, if it needs one."""
    if op.name == "CombinedNonMaxSuppression":
        return _combined_suppression
    if op.name == "ExtractImagePatches":
        return _image_patches
    if _late_list_types(op):
        return _several_lists
    if op.name.startswith(("ResourceApply", "ResourceSparseApply", "ResourceStridedSliceAssign")):
        return _update_of_variables
    return _new_variable if op.name == "VarHandleOp" else None
