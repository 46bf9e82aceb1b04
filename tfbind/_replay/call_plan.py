"""The plans of the ops that call a native function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.opdef import OpDef
from tfbind._dispatch.plan import Plan
from tfbind._graph.failures import blame_named_node
from tfbind._graph.native_function import NativeFunction
from tfbind._native import errors, protos
from tfbind._native.library import lib
from tfbind._runtime import context
from tfbind._values.tensor import EagerTensor, Tensor


def refuse_out_of_scope(name: str, tensors: Sequence[Tensor]) -> None:
    """Raise unless the tensors that a function has captured are all eager."""
    for tensor in tensors:
        if type(tensor) is not EagerTensor:
            raise TypeError(
                f"{name} cannot run eagerly on {tensor!r}, which belongs to a graph and is out of scope "
                "here. Return the tensor from the function that made it, or enter its graph."
            )


class CallPlan(Plan):
    """A plan whose last inputs are always `bound`, so that a run gives only the others."""

    function: NativeFunction  # which must stay registered

    def __init__(
        self, op: OpDef, attrs: dict[str, Any], lengths: tuple[int, ...], bound: Sequence[Tensor]
    ) -> None:
        super().__init__(op, attrs, lengths)
        self._bound = bound
        lib.tfb_plan_bind(self.native, [tensor._key for tensor in bound], len(bound))

    def explained(self, error: errors.OpError, inputs: Sequence[Any]) -> errors.OpError:  # noqa: ARG002
        blame_named_node(error, [step.op for step in self.function.steps])
        return error


def ordinary_call(function: NativeFunction, bound: Sequence[Tensor], optimized: bool = True) -> CallPlan:
    """The runtime's own way: it places the ops, may rewrite them, and runs them in its pools."""
    signature = function.definition.signature
    signature.attr.add(name="config_proto", type="string")
    op = OpDef(signature)
    op.reusable, op.needs_no_pool = not function.is_seeded, False
    config = protos.ConfigProto()
    config.CopyFrom(context.config)
    config.graph_options.rewrite_options.disable_meta_optimizer |= not optimized
    plan = CallPlan(
        op, {} if function.graph.compiled else {"config_proto": config.SerializeToString()}, (), bound
    )
    plan.function = function
    return plan
