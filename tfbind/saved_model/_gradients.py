"""Saving custom gradients and overrides. Each becomes a function from the gradients of its op's outputs.

The format gives that function no other arguments. What it needs of the forward pass is bound to it by name.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tfbind._dispatch import opdef
from tfbind._graph.control_ops import WHILE_OPS
from tfbind._graph.native_function import NativeFunction, Step
from tfbind._graph.subgraph_extension import differentiating
from tfbind._tracing.backward import has_gradient
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values.specs import TensorSpec
from tfbind._values.tensor import EagerTensor
from tfbind.autodiff._engine import backward
from tfbind.autodiff._operations import own_rule
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import RULES
from tfbind.saved_model._loops import ADDED_VARIABLES

_MOST_ORDERS = 2  # a gradient may use the function that it belongs to, and so have no end of gradients


class ForwardTensor(NamedTuple):
    """A tensor inside a saved function."""

    function: str
    name: str


class TracedGradient(NamedTuple):
    """A gradient function, and an eager tensor or a ForwardTensor for each of its captured inputs."""

    concrete: ConcreteFunction
    bound: list[Any]


@differentiating.around
def _trace(step: Step) -> ConcreteFunction:
    keys = [tensor._key for tensor in step.inputs]
    wanted = {tensor._key for tensor in step.inputs if has_gradient(tensor)}
    forward: Any = step.op.graph
    graph = TracedGraph("gradient", forward)
    graph.outer_graph = forward.outer_graph  # whose tensors a gradient in a branch or loop may use
    with graph.building():
        graph.inputs = [graph.placeholder_like(tensor, "grad") for tensor in step.outputs]
        grads = {tensor._key: grad for tensor, grad in zip(step.outputs, graph.inputs)}
        backward([Record(step.plan, own_rule(step.op), keys, step.inputs, step.outputs)], grads, (), wanted)
    specs = tuple(TensorSpec(grad.shape, grad.dtype, grad.op.name) for grad in graph.inputs)
    # A tensor that the op takes twice gets the sum in its first place.
    return ConcreteFunction(Traced(graph, [grads.pop(key, None) for key in keys]), (specs, {}))


def _located(tensor: Any, functions: Sequence[NativeFunction]) -> ForwardTensor:
    for function in functions:
        if function.graph is tensor.graph:
            definition = function.definition
            for arg, given in zip(definition.signature.input_arg, function.inputs):
                if given._key is tensor._key:
                    return ForwardTensor(function.name, f"{arg.name}:0")
            for node, step in zip(definition.node_def, function.steps):
                if step.op is tensor.op:
                    at = tensor.value_index + ADDED_VARIABLES * (node.op in WHILE_OPS)
                    return ForwardTensor(function.name, f"{node.name}:{at}")
    raise ValueError(f"it uses {tensor!r}, which is not part of the saved function")


class Gradients:
    """Traces and names the gradients that a loader would lack, if `traces`."""

    def __init__(self, traces: bool) -> None:
        self.names: dict[str, dict[int, str]] = {}  # by function, and by the position of the node
        self.functions: dict[str, str] = {}  # by the name of the gradient
        self._traces = traces

    def of(
        self, path: str, function: NativeFunction, callers: Sequence[NativeFunction] = (), order: int = 1
    ) -> Iterator[TracedGradient]:
        """The gradient functions that must be saved along with `function`, and have not been yet."""
        if function.name in self.names:
            return
        names = self.names[function.name] = {}
        enclosing = (function, *callers)
        for callee in function.callees:
            yield from self.of(path, callee, enclosing, order)
        for at, step in enumerate(function.steps):
            if own_rule(step.op) is None or not self._traces or order > _MOST_ORDERS:
                continue
            name = None if step.op._gradient_rule else step.op._gradient_type
            if name and (name not in RULES or opdef.find(name)):  # the loader has this one
                continue
            try:
                traced = self._traced(step, enclosing)
            except Exception as error:
                if order > 1:  # asking the loaded model for that derivative raises
                    continue
                raise ValueError(
                    f"The custom gradient of {step.op.name!r} in {path} cannot be saved: {error}\nTo save "
                    "the model without it, give SaveOptions(experimental_custom_gradients=False)."
                ) from error
            names[at] = f"CustomGradient-{os.urandom(6).hex()}"
            self.functions[names[at]] = traced.concrete._traced.function.name
            yield traced
            yield from self.of(path, traced.concrete._traced.function, (), order + 1)

    def _traced(self, step: Step, enclosing: Sequence[NativeFunction]) -> TracedGradient:
        concrete = _trace(step)
        if calls_python(concrete._traced.function):
            raise ValueError("it calls Python by py_function or numpy_function.")
        captured = concrete.captured_inputs
        return TracedGradient(
            concrete, [x if type(x) is EagerTensor else _located(x, enclosing) for x in captured]
        )


def calls_python(function: NativeFunction) -> bool:
    """Whether a function needs this process's Python to run."""
    types = {step.op.type for callee in function.with_callees() for step in callee.steps}
    return any("PyFunc" in name or "Callback" in name for name in types)
