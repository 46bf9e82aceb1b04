"""Eager work that keeps coming back, such as a backward pass, as one native function.

An op costs the runtime several times less inside a function than alone, and no Python at all. The function
holds the same kernels in the same order, each with the threads that it gets alone, so the bits stay.
Only large work is also fused, which changes its rounding.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfbind._dispatch import costs, gate
from tfbind._dispatch.plan import Plan
from tfbind._graph.native_function import NativeFunction, steps_to
from tfbind._graph.subgraph import Subgraph
from tfbind._replay.call_plan import ordinary_call
from tfbind._replay.chaining import chained, foldable
from tfbind._replay.inline_call import InlineCall, fits_inline, has_room
from tfbind._replay.launch import is_on_one_cpu
from tfbind._replay.op_by_op import OpByOp
from tfbind._replay.repeats import LARGE, Repeats
from tfbind._replay.tuning import tuned
from tfbind._runtime import context, devices, switches
from tfbind._runtime.state import local, recording_to, surviving_interrupts
from tfbind._values import nest, ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import EagerTensor, Tensor

_MOST_HELD = 1 << 22  # elements of the inputs, which a single call holds until it ends


class Unrecordable(Exception):
    """The work would not be the same in one call."""


def may_replay() -> bool:
    """Whether shortcuts are on, and nothing would see the single ops: no graph and no tape."""
    return switches.shortcuts and local.graph is None and not local.recorders and not context.is_forked()


def note_miss(work: str, reason: str) -> None:
    """Tell a profiler why eager work is not replayed: for lack of `may_replay`, or else for `reason`."""
    if switches.observers and local.graph is None:
        general = (
            "shortcuts are off" if not switches.shortcuts else local.recorders and "a tape is recording it"
        )
        switches.missed(work, general or ("the process has forked" if context.is_forked() else reason))


class _RecordingGraph(Subgraph):
    """Keeps every op behind the side effects before it, so that a failure leaves what it would op by op."""

    def _extra_control_inputs(self, plan: Plan, inputs: Sequence[Tensor]) -> Sequence[Any]:
        self.order.distinct.clear()
        return self.order.before(plan, inputs) if plan.op.is_stateful else ()


def _own_output(tensor: Any, constants: set[Any]) -> Tensor:
    """An output must be made by one of the function's ops, and a gradient must be new memory each time."""
    is_constant = type(tensor) is EagerTensor or tensor.op in constants
    if is_constant and tensor.dtype._differentiable:
        return ops.DeepCopy(tensor)
    return ops.Identity(tensor) if is_constant or tensor.op.type == "Placeholder" else tensor


def _sums_may_differ(function: NativeFunction, examples: Sequence[Tensor]) -> bool:
    """Whether the threads of a sum depend on a size that only a run shows. None is longer than an input."""
    longest = max((size for tensor in examples for size in tensor._dims), default=1)
    sums = (step for step in function.steps if costs.may_sum(step.plan))
    return any(
        len({costs.is_small(x.plan, x.inputs, x.outputs, size) for size in (1, longest)}) > 1 for x in sums
    )


class Recording:
    """What `work(tensors)` does, for any tensors with the dtypes and shapes of `examples`."""

    @surviving_interrupts
    def __init__(
        self, name: str, work: Callable[[list[Tensor]], Any], examples: Sequence[Tensor], fuse: bool
    ) -> None:
        graph = _RecordingGraph(name)
        with graph.as_default(), recording_to():
            arguments = [graph.placeholder_like(tensor) for tensor in examples]
            results = work(arguments)
            self._composites = [
                (at, x, len(x._as_components())) for at, x in enumerate(results) if not isinstance(x, Tensor)
            ]
            leaves = nest.flatten(results, expand_composites=True)
            constants = foldable(steps_to([x.op for x in leaves if type(x) is not EagerTensor], arguments))
            outputs = [_own_output(leaf, constants) for leaf in leaves]
        bound = self.captured = graph.external_captures
        function = NativeFunction(graph, arguments + graph.internal_captures, outputs)
        is_heavy = sum(math.prod(tensor._dims) for tensor in examples) > _MOST_HELD
        self.stepwise: OpByOp | None = None  # for heavy work, which lets go of each input after its use
        if not devices.is_cpu(local.device) and not is_heavy:
            self._plan = ordinary_call(function.register(), bound, optimized=False)
            return
        if not is_on_one_cpu(function, bound) or (not fuse and _sums_may_differ(function, examples)):
            raise Unrecordable
        function = tuned(function, fuse=fuse).register()
        if is_heavy:
            self.stepwise = OpByOp(function, bound)
        elif fits_inline(function) and has_room(function):
            self._plan = InlineCall(function, bound, chained(function))
        else:
            raise Unrecordable

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """The list that `work` returns, for tensors. Unless it is `stepwise`, their keys will do."""
        return self.packed(self.stepwise(inputs) if self.stepwise else gate.run(self._plan, inputs))

    def packed(self, outputs: list[Any]) -> list[Any]:
        """The tensors and composites that flat outputs stand for."""
        for at, like, count in self._composites:
            outputs[at : at + count] = [like._with_components(outputs[at : at + count])]
        return outputs


def repeated(
    repeats: Repeats, work: Callable[[Sequence[Any]], list[Any]], items: Sequence[Any], key: Hashable
) -> list[Any]:
    """`work(items)`, for tensors and IndexedSlices. `key` holds all else that decides which ops it runs.

    Ask `may_replay` first. With None for a key, or with other items, the work takes the ordinary route.
    """
    tensors, kinds = items, gate.layouts(items)
    if kinds is None and IndexedSlices in map(type, items):
        parts = [item._as_components() if type(item) is IndexedSlices else (item,) for item in items]
        tensors = [tensor for part in parts for tensor in part]
        kinds = (numbers := gate.layouts(tensors)) and (*numbers, 0, *map(len, parts))
    if kinds is None or key is None:
        return work(items)
    entry = repeats.entry(kinds, key)
    if entry.made is not None:
        return entry.made(tensors)
    results = work(items)  # first, so that what it makes once, such as slots, is there

    def traced(stand_ins: list[Any]) -> list[Any]:
        return work(nest.pack_sequence_as(list(items), stand_ins, expand_composites=True))

    repeats.count(
        entry,
        lambda fuse: Recording(repeats.name, traced, tensors, fuse),
        lambda: sum(math.prod(tensor._dims) for tensor in tensors) >= LARGE,
    )
    return results
