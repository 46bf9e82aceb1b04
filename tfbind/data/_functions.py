"""Users' functions of elements, traced for the ops that call them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._graph.native_function import NativeFunction
from tfbind._native import protos
from tfbind._runtime import origins
from tfbind._runtime.state import local, surviving_interrupts
from tfbind._tracing.autograph.conversion import converted
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest
from tfbind._values.specs import TensorSpec
from tfbind.data._elements import (
    common_spec,
    flat_specs,
    from_flat,
    normalized,
    spec_of,
    specs_match,
    to_flat,
)


def arguments_of(spec: Any) -> tuple[Any, ...]:
    """A plain tuple is spread over a function's arguments. Any other element is one argument."""
    return spec if type(spec) is tuple else (spec,)


class ElementFunction:
    """`fn` traced for arguments of `specs`. `spec` describes its result, and `captured` are more inputs."""

    @surviving_interrupts
    def __init__(self, fn: Callable[..., Any], specs: tuple[Any, ...], role: str) -> None:
        if not callable(fn):
            raise TypeError(f"`{role}` must be callable, but got {fn!r}.")
        graph = TracedGraph(f"Dataset_{role}")
        graph.autograph, graph.compiled = True, False
        with graph.building(), graph.name_scope(scope := origins.new_scope(role)):
            flat = [graph.argument(part, "args") for part in flat_specs(specs)]
            result = converted(fn)(*from_flat(specs, flat))
            try:
                result = normalized(tuple(result) if isinstance(result, list) else result)
            except (TypeError, ValueError) as error:
                raise TypeError(
                    f"`{role}` returned {nest.shown(result)}, which cannot be an element: {error}"
                ) from error
            self.spec, outputs = spec_of(result), to_flat(result)
        self._role, self.graph = role, graph
        self._traced = Traced(graph, outputs, {"_tf_data_function": protos.AttrValue(b=True)})
        self.captured = self._traced.captured_inputs
        origins.remember(scope, [x.op for each in self._traced.function.with_callees() for x in each.steps])

    @property
    def native(self) -> NativeFunction:
        """The value for a `func` attr."""
        return self._traced.function.register() if local.graph is None else self._traced.function

    def returning_scalar(self, dtype: Any) -> ElementFunction:
        """This function, whose result must be one scalar of `dtype`."""
        if not specs_match(TensorSpec((), dtype), self.spec, compatible=True):
            raise ValueError(f"`{self._role}` must return one {dtype.name} scalar, but returns {self.spec}.")
        return self


def with_state(
    fn: Callable[..., Any], state: Any, element: Any, role: str, new_state: Callable[[Any], Any]
) -> tuple[ElementFunction, Any]:
    """`fn(state, element)` and the spec of its state, with shapes relaxed until they hold for every step."""
    while True:
        function = ElementFunction(fn, (state, element), role)
        after = new_state(function.spec)
        if len(nest.flatten(after)) == len(nest.flatten(state)):
            after = nest.pack_sequence_as(state, nest.flatten(after))
        if not specs_match(state, after):
            raise TypeError(f"The state starts as {state}, but `{role}` turns it into {after}.")
        relaxed = common_spec(state, after)
        if relaxed == state:
            return function, state
        state = relaxed
