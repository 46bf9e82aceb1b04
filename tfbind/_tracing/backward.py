"""The gradient of a native function as another function, made from its operations alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._graph.native_function import NativeFunction, steps_to
from tfbind._runtime.state import surviving_interrupts
from tfbind._tracing.interpreter import interpret
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import dtypes
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.autodiff._engine import backward
from tfbind.autodiff._operations import reached_records
from tfbind.autodiff._record import Record
from tfbind.autodiff._values import add, filled_like


def has_gradient(tensor: Tensor) -> bool:
    """Whether a gradient can flow through a tensor, or through the variable or list behind it."""
    behind = tensor._handle_data if tensor.dtype._numpy is None else None
    return (tensor.dtype if behind is None else behind.dtype)._differentiable


def records_from(function: NativeFunction, wanted: Sequence[bool]) -> tuple[list[Record], set[Any]]:
    """The records of the ops that depend on the wanted inputs, and the keys of the tensors that do."""
    reached = {tensor._key for tensor, want in zip(function.inputs, wanted) if want and has_gradient(tensor)}
    while True:
        count, found = len(reached), list(reached_records(function.steps, reached, has_gradient))
        # A TensorFlow 1 loop is a cycle, so repeat until nothing new is reached.
        if not function.has_dataflow or len(reached) == count:
            return [record for _, record in found], reached


class Backward:
    """Maps the gradients of a function's `seeded` outputs (those that have one) to its `wanted` inputs'.

    `saved` lists the intermediate tensors of the forward function that the gradient also needs. The inputs at
    `dense` always get a dense tensor; the others may get None or IndexedSlices.
    """

    @surviving_interrupts
    def __init__(
        self,
        forward: NativeFunction,
        seeded: Sequence[bool],
        wanted: Sequence[bool],
        dense: Sequence[int] = (),
    ) -> None:
        records, reached = records_from(forward, wanted)
        self.forward = forward
        self.seeded = [
            at
            for at, (tensor, given) in enumerate(zip(forward.outputs, seeded))
            if given and tensor._key in reached and tensor.dtype is not dtypes.resource
        ]
        graph = TracedGraph(f"{forward.graph.name}_grad", forward=forward.graph)
        graph.compiled, graph.extends_forward = forward.graph.compiled, True
        grads: dict[Any, Any] = {}
        with graph.building():
            for at in self.seeded:
                key, grad = forward.outputs[at]._key, graph.placeholder_like(forward.outputs[at], "grad")
                graph.inputs.append(grad)
                grads[key] = add(grads[key], grad) if key in grads else grad
            backward(reversed(records), grads, {tensor._key for tensor in forward.inputs}, reached)
            found = [grads.get(x._key) if want else None for x, want in zip(forward.inputs, wanted)]
            for at in dense:
                found[at] = (
                    filled_like(forward.inputs[at], 0) if found[at] is None else convert_to_tensor(found[at])
                )
        self.traced = Traced(graph, found)
        roots = [*(tensor.op for tensor in graph.outputs), *graph.order.effects()]
        used = {tensor._key for step in steps_to(roots, graph.inputs) for tensor in step.inputs}
        captures = [(outer, inner) for outer, inner in graph.captures.values() if inner._key in used]
        self._captured = [outer for outer, _ in captures]
        arguments = self.traced.arguments + [inner for _, inner in captures]
        self.function = NativeFunction(graph, arguments, graph.outputs, forward.attrs)
        self.needs = list(filter(self._is_forward, self._captured))
        inputs = {tensor._key for tensor in forward.inputs}
        self.saved = [tensor for tensor in self.needs if tensor._key not in inputs]

    def _is_forward(self, tensor: Any) -> bool:
        return type(tensor) is not EagerTensor and tensor.graph is self.forward.graph

    def inputs(self, grads: Any, values: dict[Any, Tensor]) -> list[Any]:
        """The inputs of `function`, given a gradient per forward output and the values of `needs` by key."""
        captured = [values[x._key] if self._is_forward(x) else x for x in self._captured]
        return [*(grads[at] for at in self.seeded), *captured]

    def inline(self, grads: Any, values: dict[Any, Tensor]) -> list[Any]:
        """The gradient, or None, of each forward input, built in the current graph."""
        return self.traced.pack(interpret(self.function, self.inputs(grads, values)))
