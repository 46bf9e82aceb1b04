"""Tracing: running a Python callable once on placeholders, to get the graph of what it does.

To give a callable to an op such as MapDataset:

    traced = trace(fn, (TensorSpec([None]), {"id": TensorSpec([], int64)}))  # the specs of the arguments
    ops.MapDataset(source, traced.captured_inputs, f=traced.function.register(), ...)

`traced.structured_outputs` is what `fn` returned, and `traced.output_specs` its specs. Keep `traced` for as
long as the runtime may call the function.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._graph.native_function import NativeFunction
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph import Subgraph
from tfbind._native import protos
from tfbind._runtime.state import surviving_interrupts
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.specs import type_spec_from_value
from tfbind._values.tensor import Tensor

# Without `_noinline`, the runtime may merge a function into its caller, and so never compile it.
XLA_ATTRS = {"_XlaMustCompile": protos.AttrValue(b=True), "_noinline": protos.AttrValue(b=True)}


def _as_output(graph: Subgraph, value: Any) -> Any:
    if value is None or isinstance(value, Operation):
        return None
    try:
        tensor = convert_to_tensor(value)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{graph.name} returned {value!r}, but may return only tensors, None, values that convert to "
            "tensors, and nests of these."
        ) from error
    with graph._unscoped():
        return ops.Identity(tensor)


def _packing(result: Any, leaves: list[Any]) -> Callable[[Sequence[Tensor]], Any]:
    """The function that puts flat outputs in the structure of `result`, and Nones where `leaves` has them."""
    if isinstance(result, Tensor):
        return operator.itemgetter(0)
    if type(result) in (tuple, list) and all(isinstance(item, Tensor) for item in result):
        return type(result)
    gaps = [at for at, leaf in enumerate(leaves) if leaf is None]

    def pack(outputs: Sequence[Tensor]) -> Any:
        filled: list[Any] = list(outputs)
        for at in gaps:
            filled.insert(at, None)
        return nest.pack_sequence_as(result, filled, expand_composites=True)

    return (lambda _: None) if result is None else pack


class Traced:
    """A finished trace. The inputs of its function are the arguments and then `captured_inputs`."""

    def __init__(self, graph: TracedGraph, result: Any, attrs: dict[str, Any] | None = None) -> None:
        self.graph = graph
        with graph.building():
            leaves = [_as_output(graph, leaf) for leaf in nest.flatten(result, expand_composites=True)]
            self.structured_outputs = nest.pack_sequence_as(result, leaves, expand_composites=True)
        graph.structured_outputs = self.structured_outputs
        self.outputs = graph.outputs = [leaf for leaf in leaves if leaf is not None]
        self.pack = _packing(self.structured_outputs, leaves)
        self._attrs = attrs
        graph.settle()
        graph.argument_values.clear()
        self.arguments = graph.inputs
        self.take_captures()

    def take_captures(self) -> None:
        """Put the graph's captures behind the arguments."""
        self.captured_inputs = self.graph.external_captures
        self.graph.inputs = self.arguments + self.graph.internal_captures

    @functools.cached_property
    def function(self) -> NativeFunction:
        """The native function."""
        return NativeFunction(self.graph, self.graph.inputs, self.outputs, self._attrs)

    def function_of(self, captured: Sequence[Tensor], outputs: Sequence[Tensor]) -> NativeFunction:
        """A function that takes `captured`, which includes this trace's own, after the arguments."""
        return NativeFunction(self.graph, [*self.arguments, *map(self.graph.input_for, captured)], outputs)

    @property
    def output_specs(self) -> Any:
        """The specs of `structured_outputs`."""
        return nest.map_structure(
            lambda value: None if value is None else type_spec_from_value(value), self.structured_outputs
        )


def all_captured(traces: Sequence[Traced]) -> list[Tensor]:
    """What any of these traces captures, once each."""
    return list({tensor._key: tensor for traced in traces for tensor in traced.captured_inputs}.values())


@surviving_interrupts
def trace(fn: Callable[..., Any], specs: Sequence[Any] = (), name: str | None = None) -> Traced:
    """Trace `fn(*arguments)`, where each argument is described by a nest of specs, with None for None."""
    graph = TracedGraph(name or getattr(fn, "__name__", "function"))
    with graph.building():
        arguments = nest.map_structure(
            lambda spec: None if spec is None else graph.argument(spec, "args"), tuple(specs)
        )
        result = fn(*arguments)
    return Traced(graph, result)
