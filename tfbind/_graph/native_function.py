"""NativeFunction: a part of a graph as a TF_Function, which an op can take as a `func` attr."""

from __future__ import annotations

import functools
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tfbind._dispatch.plan import Plan
from tfbind._graph.dataflow import MERGES, back_edges, is_dataflow
from tfbind._graph.graph import Graph
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph import Subgraph, valid_name
from tfbind._graph.subgraph_order import RANDOM, READS
from tfbind._native import protos
from tfbind._native.handles import call, call_for_bytes, own
from tfbind._native.library import ffi, lib
from tfbind._runtime import context

_registering = threading.RLock()


class Step(NamedTuple):
    """An operation as it was when a function was made. Its gradient may add inputs and outputs later."""

    op: Operation
    plan: Plan
    inputs: Sequence[Any]
    outputs: Sequence[Any]
    controls: Sequence[Operation]


def steps_to(roots: Iterable[Operation], inputs: Sequence[Any], controls: bool = True) -> list[Step]:
    """`roots` and the ops that they need, up to `inputs`, in topological order apart from back edges."""
    seen = {tensor.op for tensor in inputs}
    steps: list[Step] = []
    stack: list[Any] = sorted(roots, key=lambda op: -op._id)
    while stack:
        op = stack.pop()
        if type(op) is Step:
            steps.append(op)
        elif op not in seen:
            seen.add(op)
            waits = op.control_inputs if controls and lib.TF_OperationNumControlInputs(op._c_op) else ()
            stack.append(Step(op, op.plan, op.inputs, tuple(op.outputs), waits))
            sources = [tensor.op for tensor in op.inputs]
            for at in reversed(back_edges(op)) if op.type in MERGES else ():
                stack.insert(0, sources.pop(at))
            stack += reversed(sources)
            stack += waits
    return steps


def _spare_steps(graph: Subgraph, steps: Sequence[Step], inputs: Sequence[Any]) -> list[Step]:
    """Unused ops without side effects, which a custom gradient may need. Otherwise the runtime skips them."""
    known = {*(step.op for step in steps), *(tensor.op for tensor in inputs)}
    found = []
    for op in graph.get_operations():
        if op in known or op.type == "Placeholder" or not op.outputs or is_dataflow(op.type):
            continue
        is_harmless = not op.plan.op.is_stateful or op.type in READS or op.type.startswith(RANDOM)
        if is_harmless and known.issuperset([*(x.op for x in op.inputs), *op.control_inputs]):
            known.add(op)
            found.append(Step(op, op.plan, op.inputs, tuple(op.outputs), op.control_inputs))
    return found


def functions_in(plan: Plan) -> Iterator[NativeFunction]:
    """The functions among the attrs of an op."""
    for value in plan.attrs.values():
        for item in value if type(value) is list else (value,):
            if isinstance(item, NativeFunction):
                yield item


def _unregister(name: bytes) -> None:
    if not context.is_forked():
        call(lib.TFE_ContextRemoveFunction, context.handle(), name)


class NativeFunction:
    """Computes `outputs` from `inputs`, and has all the side effects of their graph. It never changes.

    A graph copies it when an op there names it. An eager op needs `register` to have been called. Keep
    the object for as long as the runtime may call it.
    """

    def __init__(
        self,
        graph: Subgraph,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        attrs: dict[str, Any] | None = None,
    ) -> None:
        self.graph, self.inputs, self.outputs = graph, list(inputs), list(outputs)
        # Unique among processes too, since a saved function may be loaded beside new ones.
        self.name = f"__{valid_name(graph.name)}_{os.urandom(6).hex()}"
        self.attrs = attrs or {}
        effects = graph.order.effects()
        self.steps = steps_to([*(tensor.op for tensor in outputs), *effects], inputs)
        # Reads count as effects too. A write after a branch, or in a loop's next iteration, waits only for
        # the function's effects, and must not overtake a read.
        effects += [step.op for step in self.steps if step.op.type in READS and step.op not in effects]
        if any(step.op._gradient_rule for step in self.steps):
            self.steps += _spare_steps(graph, self.steps, inputs)
        self.is_stateful = any(step.plan.op.is_stateful for step in self.steps)
        self.callees = list({found: None for step in self.steps for found in functions_in(step.plan)})
        for step in self.steps:
            if step.op.type == "Placeholder":
                raise ValueError(
                    f"The placeholder {step.op.name!r} is inside {graph.name}, where none is fed."
                )
        self.has_dataflow = any(map(is_dataflow, {step.op.type for step in self.steps}))
        self._c_function = self._make(effects)
        self._registered = False

    def _make(self, effects: list[Operation]) -> Any:
        made = call(
            lib.TF_GraphToFunctionWithControlOutputs,
            *(self.graph._c_graph, self.name.encode(), False),
            *(len(self.steps), [step.op._c_op for step in self.steps]),
            *(len(self.inputs), [tensor._c_output for tensor in self.inputs]),
            *(len(self.outputs), [tensor._c_output for tensor in self.outputs], ffi.NULL),
            *(len(effects), [op._c_op for op in effects], ffi.NULL),
            *(ffi.NULL, ffi.NULL),
        )
        function = own(made, lib.TF_DeleteFunction)
        for name, value in self.attrs.items():
            data = value.SerializeToString()
            call(lib.TF_FunctionSetAttrValueProto, function, name.encode(), data, len(data))
        return function

    @property
    def definition(self) -> Any:
        """The FunctionDef proto."""
        return protos.FunctionDef.FromString(call_for_bytes(lib.TF_FunctionToFunctionDef, self._c_function))

    @property
    def has_effects(self) -> bool:
        """Whether running it twice could differ from running it once: it does more than read variables."""
        stateful = (step.plan for step in self.steps if step.plan.op.is_stateful)
        plain = any(plan.type not in READS and not any(functions_in(plan)) for plan in stateful)
        return plain or any(callee.has_effects for callee in self.callees)

    @functools.cached_property
    def is_seeded(self) -> bool:
        """Whether its kernels hold seeded random state, so that new kernels would repeat the same numbers."""
        return any(step.plan.is_seeded for step in self.steps) or any(x.is_seeded for x in self.callees)

    @functools.cached_property
    def has_streams(self) -> bool:
        """Whether a copy of it can be given other seeds."""
        own = any(step.plan.stream for step in self.steps)
        return not self.is_opaque and (own or any(callee.has_streams for callee in self.callees))

    @functools.cached_property
    def is_opaque(self) -> bool:
        """Whether it runs only whole, on the default executor: TensorFlow 1's control flow is in it."""
        return self.has_dataflow or any(callee.is_opaque for callee in self.callees)

    def with_callees(self) -> list[NativeFunction]:
        """This function and all that it calls, however indirectly, callees first."""
        return list({found: None for callee in self.callees for found in callee.with_callees()}) + [self]

    def _add_to_graph(self, graph: Graph) -> None:
        if self.name not in graph._functions:
            for callee in self.callees:
                callee._add_to_graph(graph)
            call(lib.TF_GraphCopyFunction, graph._c_graph, self._c_function, ffi.NULL)
            graph._functions[self.name] = self

    def register(self) -> NativeFunction:
        """Make the function known to eager ops, until this object is dropped."""
        context.refuse_functions_after_fork("A traced function")
        with _registering:
            if not self._registered:
                for callee in self.callees:
                    callee.register()
                call(lib.TFE_ContextAddFunction, context.handle(), self._c_function)
                weakref.finalize(self, _unregister, self.name.encode()).atexit = False
                self._registered = True
        return self
