"""Running a native function eagerly, in one native call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._core import context, gate
from tfbind._core.opdef import OpDef
from tfbind._core.plan import VARIABLE_OPS, Plan
from tfbind._core.tensor import EagerTensor, Tensor
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.work import largest_small_input
from tfbind._native.library import lib


def _keeps_no_state(function: NativeFunction) -> bool:
    """Whether a second set of kernels would behave as the first: no seeded stream lives in them."""
    steps = (step for callee in function.with_callees() for step in callee.steps)
    return all(not step.plan.op.is_stateful or step.plan.type.startswith(VARIABLE_OPS) for step in steps)


class Launcher:
    """Runs one function on flat eager tensors, unrecorded.

    A function of small ops runs on the calling thread, where no op waits for a hand-over to the pool.
    """

    def __init__(self, function: NativeFunction, optimize: bool = True) -> None:
        self._function = function.register()
        compiled, plain = function.graph.compiled, context.is_plain()
        signature = function.definition.signature
        attrs: dict[str, Any] = {}
        if optimize and not compiled:
            attrs["config_proto"] = context.config.SerializeToString()
        limit = largest_small_input(function) if plain else None
        if limit is not None and not compiled:
            attrs["executor_type"] = "SINGLE_THREADED_EXECUTOR"
        for name in attrs:
            signature.attr.add(name=name, type="string")
        op = OpDef(signature)
        op.reusable = _keeps_no_state(function)
        op.cost = None if limit is None else (lib.TFB_COST_CALL, 0, limit)
        self.plan = Plan(op, attrs)
        self._handles = [(at, x._handle_data) for at, x in enumerate(function.outputs) if x._handle_data]

    def __call__(self, inputs: Sequence[Tensor]) -> list[EagerTensor]:
        outputs = gate.run(self.plan, inputs)
        for at, behind in self._handles:
            outputs[at]._handle_data = behind
        return outputs
