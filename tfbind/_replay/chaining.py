"""Control edges that make an inline call run its ops in program order, each serially or on the pool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import costs, kernel_cache
from tfbind._graph.native_function import NativeFunction, Step
from tfbind._replay.copying import in_program_order, size_of

_LARGEST_FOLDED, _MOST_FOLDED = 1 << 14, 1 << 20  # elements: of one folded constant, and of all together


def foldable(steps: Sequence[Step]) -> set[Any]:
    """The small ops on constants, such as the broadcast in a mean's gradient. The runtime folds them."""
    found, room = set(), float(_MOST_FOLDED)
    for step in steps:
        if step.op.type == "Const":
            found.add(step.op)
        elif step.inputs and not step.plan.op.is_stateful and all(x.op in found for x in step.inputs):
            if (size := max(map(size_of, (*step.inputs, *step.outputs)))) <= min(room, _LARGEST_FOLDED):
                found.add(step.op)
                room -= size
    return found


def chained(function: NativeFunction) -> Any:
    """The FunctionDef with each op waiting for the previous one, and using the threads that it would eagerly.

    Without these edges, the executor would allocate all large temporaries first.
    """
    definition, constant = function.definition, foldable(function.steps)
    nodes = {step.op: node for step, node in zip(function.steps, definition.node_def)}
    last: list[str] = []
    is_serial = True
    for step in in_program_order(function):
        if step.op in constant:
            continue
        node, is_small = nodes[step.op], costs.is_small(step.plan, step.inputs, step.outputs)
        if is_small != is_serial:
            switch = definition.node_def.add(
                name=f"{node.name}/threads", op=kernel_cache.thread_op().name, input=last
            )
            switch.attr["serial"].i, is_serial = int(is_small), is_small
            last = [f"^{switch.name}"]
        node.input.extend(name for name in last if name not in node.input)
        last = [f"^{node.name}"]
    return definition
