"""Eager work that keeps coming back, such as a backward pass, as one native function.

An op costs the runtime several times less inside a function than alone, and no Python at all. The
function holds the same kernels in the same order and is not optimised, so the results do not change.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch import gate
from tfbind._dispatch.plan import Plan
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.subgraph import Subgraph
from tfbind._replay.launch import Launcher
from tfbind._runtime import context
from tfbind._runtime.state import local, recording_to, surviving_interrupts
from tfbind._values import nest, ops
from tfbind._values.tensor import EagerTensor, Tensor

REPEATS = 16  # making a function costs about what this many runs of it save
_MAX_ELEMENTS = 1 << 22  # beyond this the kernels are the cost, and holding all inputs wastes memory
_MAX_FOLDED = 1 << 14


def may_batch() -> bool:
    """Whether nothing would see the single ops: no graph, no tape and no choice of device."""
    return local.graph is None and not local.recorders and context.is_plain()


def are_small(tensors: Sequence[Tensor]) -> bool:
    """Whether work on these tensors is worth a batch."""
    return sum(math.prod(tensor._dims) for tensor in tensors) <= _MAX_ELEMENTS


class _BatchGraph(Subgraph):
    """Keeps every op behind the side effects before it, so that a failure leaves what it would op by op.

    Ops on constants run at once, such as those that spread the first gradient of a mean.
    """

    def _extra_control_inputs(self, plan: Plan, inputs: Sequence[Tensor]) -> Sequence[Any]:  # noqa: ARG002
        self.order.distinct.clear()
        return self.order.effects() if inputs else ()

    def _add_op(self, plan: Plan, inputs: Sequence[Any], name: str | None) -> Any:
        values = [x if type(x) is EagerTensor else x.op._constant for x in inputs]
        if values and plan.is_single and not plan.op.is_stateful and all(x is not None for x in values):
            [result] = gate.run(plan, values)
            if result.dtype._numpy is not None and math.prod(result._dims) <= _MAX_FOLDED:
                constant: Any = self._add_constant(result, None)
                return constant.op
        return super()._add_op(plan, inputs, name)


def _own_output(tensor: Any) -> Tensor:
    """An output must be made by one of the function's ops, and a gradient must be new memory each time."""
    is_constant = type(tensor) is EagerTensor or tensor.op._constant is not None
    if is_constant and tensor.dtype._differentiable:
        return ops.DeepCopy(tensor)
    return ops.Identity(tensor) if is_constant or tensor.op.type == "Placeholder" else tensor


class Batch:
    """What `work(tensors)` does, for any tensors with the dtypes and shapes of `examples`."""

    @surviving_interrupts
    def __init__(self, name: str, work: Callable[[list[Tensor]], Any], examples: Sequence[Tensor]) -> None:
        graph = _BatchGraph(name)
        with graph.as_default(), recording_to():
            arguments = [graph.placeholder_like(tensor) for tensor in examples]
            results = work(arguments)
            self._sparse = [
                (at, x, len(x._as_components())) for at, x in enumerate(results) if not isinstance(x, Tensor)
            ]
            leaves = nest.flatten(results, expand_composites=True)
            outputs = list(map(_own_output, leaves))
        self.captured = graph.external_captures
        inputs = arguments + graph.internal_captures
        self._launch = Launcher(NativeFunction(graph, inputs, outputs), self.captured, as_written=True)
        self._route = self._launch.route

    def __call__(self, keys: list[int], tensors: Sequence[Tensor] = ()) -> list[Any]:
        """The list of tensors and composites that `work` returns, for the keys of live tensors.

        Given the tensors too, an error names the op that failed.
        """
        outputs: list[Any] = self._route.run(keys, tensors)
        for at, like, count in self._sparse:
            outputs[at : at + count] = [like._with_components(outputs[at : at + count])]
        return outputs
