"""Ops with several lists of inputs, whose attrs the runtime must not be left to infer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._dispatch.opdef import OpDef
from tfbind._dispatch.plan import MAY_LACK_A_LIST, Plan, plan_for
from tfbind._values.tensor import Tensor


def is_misinferred(op: OpDef) -> bool:
    """Whether a list with a type attr comes after another list, or may be empty.

    The runtime takes a list's number for its position among the inputs, and so infers the attr from the
    wrong input or from none at all.
    """
    later = [arg for arg in op.inputs if arg.is_list][1:]
    return op.name in MAY_LACK_A_LIST or any(arg.type_attr or arg.type_list_attr for arg in later)


def with_explicit_attrs(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute the op with all the attrs that its inputs imply."""
    found = [tensor.dtype for tensor in inputs]
    implied = {attr: plan.attr(attr, found) for attr in plan.op.attrs if attr in plan.op.inferred_attrs}
    hidden = {attr: value for attr, value in plan.encoded.items() if attr not in plan.attrs}
    return execute(plan_for(plan.op, {**plan.attrs, **hidden, **implied}, plan.lengths), inputs, name)
