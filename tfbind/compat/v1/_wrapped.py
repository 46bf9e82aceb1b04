"""What `wrap_function` gives: one trace of v1 code, from which other functions can be cut."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._dispatch import opdef
from tfbind._dispatch.plan import plan_for
from tfbind._graph import dataflow
from tfbind._graph.collections import GraphKeys
from tfbind._graph.native_function import Step, steps_to
from tfbind._graph.operation import Operation
from tfbind._runtime.state import local
from tfbind._tracing.arguments import substitute
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.interpreter import run_steps
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest
from tfbind._values.specs import TensorSpec, TypeSpec
from tfbind._values.tensor import Tensor
from tfbind.compat.v1._scope_store import keeping_variables


class _CollectingGraph(TracedGraph):
    """Its variables are eager, and yet in its collections, which keep them alive."""

    may_be_pruned = True

    def _variable_created(self, variable: Any) -> None:
        self._collect(variable)

    def _collect(self, variable: Any) -> None:
        if variable._graph is None:
            keys = [GraphKeys.GLOBAL_VARIABLES] if variable._collections is None else variable._collections
            self.add_to_collections([*keys, *[GraphKeys.TRAINABLE_VARIABLES] * variable.trainable], variable)
        self.kept.append(variable)


def _copy_dataflow(steps: list[Step], values: dict[Any, Tensor], source: Any, targets: list[Any]) -> None:
    """`run_steps` for nodes with TensorFlow 1's control flow. The function will also run `targets`."""
    graph = local.graph
    loops = {step.op: back for step in steps if (back := dataflow.back_edges(step.op))}
    acyclic = [
        x._replace(inputs=dataflow.opened(x.inputs, loops[x.op])) if x.op in loops else x for x in steps
    ]
    if targets:
        acyclic.append(Step(targets[0], plan_for(opdef.get("NoOp"), {}), (), (), targets))
    with dataflow.without_program_order(graph):
        run_steps(acyclic, values, source)
    dataflow.keep_effects(graph, graph._operations[-1:] if targets else ())
    for merge, back in loops.items():
        for at in back:
            copy: Any = values[merge.outputs[0]._key]
            dataflow.close_loop(copy.op, at, values[merge.inputs[at]._key])


class WrappedFunction(ConcreteFunction):
    """A concrete function that can be pruned."""

    def prune(self, feeds: Any, fetches: Any, name: str | None = None) -> WrappedFunction:
        """The function from the tensors `feeds` to `fetches`: nests of tensors, operations or their names."""
        source = self.graph
        fed = [source.as_graph_element(feed, allow_operation=False) for feed in nest.flatten(feeds)]
        wanted = [source.as_graph_element(fetch) for fetch in nest.flatten(fetches)]
        values = {inner._key: outer for outer, inner in source.captures.values()}
        steps = steps_to(
            [item if isinstance(item, Operation) else item.op for item in wanted],
            [*fed, *(inner for _, inner in source.captures.values())],
        )
        for step in steps:
            if step.op.type == "Placeholder":
                raise ValueError(f"`fetches` need the placeholder {step.op.name!r}, which is not in `feeds`.")
        graph = TracedGraph(name or "pruned")
        graph._collections = source._collections
        graph._read.update(source._read)
        specs = [TensorSpec(tensor.shape, tensor.dtype, tensor.op.name) for tensor in fed]
        with graph.building():
            values.update({tensor._key: graph.argument(spec, "") for tensor, spec in zip(fed, specs)})
            if any(dataflow.is_dataflow(step.op.type) for step in steps):
                _copy_dataflow(steps, values, source, [x for x in wanted if isinstance(x, Operation)])
            else:
                run_steps(steps, values, source)
        results = [values[item._key] if isinstance(item, Tensor) else None for item in wanted]
        return WrappedFunction(Traced(graph, nest.pack_sequence_as(fetches, results)), (tuple(specs), {}))


def wrap(fn: Callable[..., Any], signature: Any, name: str) -> WrappedFunction:
    """Trace `fn` with placeholders for the specs in `signature`, which are all that a call then passes."""
    graph = _CollectingGraph(name)
    graph.autograph = False
    specs = [item for item in nest.flatten(signature) if isinstance(item, TypeSpec)]
    remaining = iter(specs)
    with graph.building(), keeping_variables({}):
        args = substitute(tuple(signature), lambda: graph.argument(next(remaining), "args"), lambda x: x)
        result = fn(*args)
    return WrappedFunction(Traced(graph, result), (tuple(specs), {}))
