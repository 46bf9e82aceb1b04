"""Finding the op that failed in an inline call, whose executor does not say."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import gate
from tfbind._graph.native_function import NativeFunction, Step, functions_in
from tfbind._graph.subgraph_order import RANDOM, READS
from tfbind._native import errors


def _is_harmless(step: Step) -> bool:
    """Whether running the op once more changes nothing, and certainly ends."""
    plan = step.plan
    if plan.is_seeded or any(functions_in(plan)):
        return False
    return not plan.op.is_stateful or plan.type in (*READS, "Assert") or plan.type.startswith(RANDOM)


def name_failed_op(error: errors.OpError, function: NativeFunction, inputs: Sequence[Any]) -> None:
    """Run the harmless ops one by one. If one fails as the call did, add it to `error`."""
    values: dict[Any, Any] = {inner._key: outer for inner, outer in zip(function.inputs, inputs)}
    for step in function.steps:
        op = step.op
        if op._constant is not None:
            values[step.outputs[0]._key] = op._constant
        elif _is_harmless(step) and all(tensor._key in values for tensor in step.inputs):
            try:
                outputs = gate.run(step.plan, [values[tensor._key] for tensor in step.inputs])
            except errors.OpError as again:
                call, _, reason = again.message.partition("): ")
                if type(again) is type(error) and reason.partition("\n")[0][-24:] in error.message:
                    error.op, error.node_def = op, op.node_def
                    error.message += f"\nThe op that failed is {op.name!r}: {call})."
                return
            values.update(zip((tensor._key for tensor in step.outputs), outputs))
