"""Running a function that has TensorFlow 1's control flow (an opaque one) under tapes.

The tapes see each op, except in the functions with that control flow, which run whole and have no gradient.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import opdef
from tfbind._dispatch.gate import run
from tfbind._dispatch.plan import Plan
from tfbind._graph.control_ops import CALL_OPS
from tfbind._graph.native_function import NativeFunction, functions_in
from tfbind._runtime.interrupts import interruptible
from tfbind._runtime.state import local
from tfbind._tracing.interpreter import run_steps
from tfbind._values.tensor import Tensor
from tfbind.autodiff._registry import Rule


def _refuse(*_: Any) -> Any:
    raise LookupError(
        "No gradient is defined for TensorFlow 1's control flow (Switch and Merge). Put stop_gradient around "
        "the call, or give it one with custom_gradient."
    )


def _run_whole(plan: Plan, inputs: Sequence[Tensor]) -> list[Any]:
    for function in functions_in(plan):
        function.register()
    outputs = interruptible(run, plan, inputs)
    for recorder in local.recorders if outputs else ():
        recorder._record(plan, inputs, outputs, Rule(_refuse, zeros=False))
    return outputs


def interpret_around(function: NativeFunction, inputs: Sequence[Tensor]) -> list[Any]:
    """The outputs of `function`, op by op, but for the opaque functions in it, which run whole."""
    if function.has_dataflow:
        attrs = {"f": function, "Tout": [tensor.dtype for tensor in function.outputs]}
        return _run_whole(Plan(opdef.get("StatefulPartitionedCall"), attrs, (len(inputs),)), inputs)
    values = {inner._key: outer for inner, outer in zip(function.inputs, inputs)}
    for step in function.steps:
        callees = list(functions_in(step.plan))
        if not any(callee.is_opaque for callee in callees):
            run_steps([step], values, function.graph)
            continue
        given = [values[tensor._key] for tensor in step.inputs]
        if step.plan.type in CALL_OPS:
            outputs = interpret_around(callees[0], given)
        else:
            outputs = _run_whole(step.plan, given)
        values.update(zip((tensor._key for tensor in step.outputs), outputs))
    return [values[tensor._key] for tensor in function.outputs]
