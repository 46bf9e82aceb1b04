"""Eager work that keeps coming back, such as a backward pass, as one native function.

An op costs the runtime several times less inside a function than alone, and no Python at all. The function
holds the same kernels in the same order, each with the threads that it gets alone, so the bits stay.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch import costs, gate, kernel_cache
from tfbind._dispatch.plan import Plan
from tfbind._graph.native_function import NativeFunction, Step, steps_to
from tfbind._graph.subgraph import Subgraph
from tfbind._replay.call_plan import ordinary_call
from tfbind._replay.inline_call import InlineCall, fits_inline, has_room
from tfbind._replay.launch import is_on_one_cpu
from tfbind._runtime import context, devices, switches
from tfbind._runtime.state import local, recording_to, surviving_interrupts
from tfbind._values import nest, ops
from tfbind._values.tensor import EagerTensor, Tensor

_MAX_ELEMENTS = 1 << 22  # beyond this the kernels are the cost, and holding all inputs wastes memory
_LARGEST_FOLDED, _MOST_FOLDED = 1 << 14, 1 << 20  # elements of one constant, and of all


class Unrecordable(Exception):
    """The work would not be the same in one call."""


def may_replay() -> bool:
    """Whether shortcuts are on, and nothing would see the single ops: no graph and no tape."""
    return switches.shortcuts and local.graph is None and not local.recorders and not context.is_forked()


class _RecordingGraph(Subgraph):
    """Keeps every op behind the side effects before it, so that a failure leaves what it would op by op."""

    def _extra_control_inputs(self, plan: Plan, inputs: Sequence[Tensor]) -> Sequence[Any]:
        self.order.distinct.clear()
        return self.order.before(plan, inputs) if plan.op.is_stateful else ()


def _size(step: Step) -> float:
    return max(math.prod(x._dims) if x._key.layout.known else math.inf for x in (*step.inputs, *step.outputs))


def _foldable(steps: Sequence[Step]) -> set[Any]:
    """The small ops on constants, such as those that spread a mean's gradient. The runtime runs them once."""
    found, room = set(), float(_MOST_FOLDED)
    for step in steps:
        if step.op.type == "Const":
            found.add(step.op)
        elif step.inputs and not step.plan.op.is_stateful and all(x.op in found for x in step.inputs):
            if (size := _size(step)) <= min(room, _LARGEST_FOLDED):
                found.add(step.op)
                room -= size
    return found


def _in_program_order(function: NativeFunction, longest: int) -> Any:
    """The FunctionDef with each op behind the one before it, and with the threads that it gets alone.

    Left to itself, the executor would make all large temporaries first. No unknown size exceeds `longest`.
    """
    definition, foldable = function.definition, _foldable(function.steps)
    pairs = sorted(zip(function.steps, definition.node_def), key=lambda pair: pair[0].op._id)
    last: list[str] = []
    is_serial = True
    for step, node in pairs:
        if step.op in foldable:
            continue
        is_small = costs.is_small(step.plan, step.inputs, step.outputs)
        if costs.may_sum(step.plan) and is_small != costs.is_small(
            step.plan, step.inputs, step.outputs, longest
        ):
            raise Unrecordable
        if is_small != is_serial:
            switch = definition.node_def.add(
                name=f"{node.name}/threads", op=kernel_cache.thread_op().name, input=last
            )
            switch.attr["serial"].i, is_serial = int(is_small), is_small
            last = [f"^{switch.name}"]
        node.input.extend(name for name in last if name not in node.input)
        last = [f"^{node.name}"]
    return definition


def _own_output(tensor: Any, foldable: set[Any]) -> Tensor:
    """An output must be made by one of the function's ops, and a gradient must be new memory each time."""
    is_constant = type(tensor) is EagerTensor or tensor.op in foldable
    if is_constant and tensor.dtype._differentiable:
        return ops.DeepCopy(tensor)
    return ops.Identity(tensor) if is_constant or tensor.op.type == "Placeholder" else tensor


class Recording:
    """What `work(tensors)` does, for any tensors with the dtypes and shapes of `examples`."""

    @surviving_interrupts
    def __init__(self, name: str, work: Callable[[list[Tensor]], Any], examples: Sequence[Tensor]) -> None:
        if sum(math.prod(tensor._dims) for tensor in examples) > _MAX_ELEMENTS:
            raise Unrecordable
        graph = _RecordingGraph(name)
        with graph.as_default(), recording_to():
            arguments = [graph.placeholder_like(tensor) for tensor in examples]
            results = work(arguments)
            self._composites = [
                (at, x, len(x._as_components())) for at, x in enumerate(results) if not isinstance(x, Tensor)
            ]
            leaves = nest.flatten(results, expand_composites=True)
            foldable = _foldable(steps_to([x.op for x in leaves if type(x) is not EagerTensor], arguments))
            outputs = [_own_output(leaf, foldable) for leaf in leaves]
        self.captured = graph.external_captures
        function = NativeFunction(graph, arguments + graph.internal_captures, outputs).register()
        if is_on_one_cpu(function, self.captured) and fits_inline(function) and has_room(function):
            longest = max((size for tensor in examples for size in tensor._dims), default=1)
            self._plan: Plan = InlineCall(function, self.captured, _in_program_order(function, longest))
        elif dict(context.devices).get(devices.resolved(local.device) or "", "CPU") != "CPU":
            self._plan = ordinary_call(function, self.captured, optimized=False)
        else:
            raise Unrecordable
        self._function = function

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """The list of tensors and composites that `work` returns, for tensors or the keys of live ones."""
        outputs: list[Any] = gate.run(self._plan, inputs)
        for at, like, count in self._composites:
            outputs[at : at + count] = [like._with_components(outputs[at : at + count])]
        return outputs
