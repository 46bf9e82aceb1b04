"""Ops that take several lists of inputs, and ops that fill a tensor list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._core import dtypes, ops
from tfbind._core.gate import execute
from tfbind._core.guards.checks import refusal
from tfbind._core.opdef import OpDef
from tfbind._core.plan import Plan, plan_for
from tfbind._core.shape import TensorShape
from tfbind._core.state import local, recording_to
from tfbind._core.tensor import Tensor


def is_misinferred(op: OpDef) -> bool:
    """Whether a list with a type attr comes after another list.

    The runtime takes a list's number for its position among the inputs, and so infers the attr from the
    wrong input or from none at all.
    """
    later = [arg for arg in op.inputs if arg.is_list][1:]
    return any(arg.type_attr or arg.type_list_attr for arg in later)


def with_explicit_attrs(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute the op with all the attrs that its inputs imply."""
    found = [tensor.dtype for tensor in inputs]
    implied = {attr: plan.attr(attr, found) for attr in plan.op.attrs if attr in plan.op.inferred_attrs}
    hidden = {attr: value for attr, value in plan.encoded.items() if attr not in plan.attrs}
    return execute(plan_for(plan.op, {**plan.attrs, **hidden, **implied}, plan.lengths), inputs, name)


def scatter(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute TensorListScatterIntoExistingList if the rows have the shape that stacking will rely on."""
    handle, tensor, indices = inputs
    if local.graph is None:
        with recording_to():
            sizes = ops.TensorListElementShape(handle, shape_type=dtypes.int64).numpy()
        element = TensorShape([None if size < 0 else size for size in sizes.tolist()] if sizes.ndim else None)
    else:
        element = TensorShape(None) if handle._handle_data is None else handle._handle_data.shape
    if element.is_fully_defined() and tensor._dims != ():
        if not element.is_compatible_with(tensor.shape[1:]):
            raise refusal(plan, f"the rows of `tensor` must have the shape {element}, not {tensor.shape[1:]}")
        if not tensor.shape[1:].is_fully_defined():
            tensor = ops.EnsureShape(tensor, shape=(None, *element))
    # Where the kernel makes the list longer, it fills the gaps with float32 tensors that pass for elements.
    with recording_to():
        end = ops.Max(ops.Reshape(indices, (-1,)), 0) + 1
        length = ops.Maximum(ops.TensorListLength(handle), end)
    longer = ops.TensorListResize(handle, length)
    longer._handle_data = handle._handle_data
    return execute(plan, (longer, tensor, indices), name)
