"""Doing the ops of a function again, one by one, through the gate.

In a graph that inlines the function. Eagerly it runs it where tapes see every op. Either way gradients of
any order follow from the ordinary rules.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import run
from tfbind._dispatch.plan import Plan
from tfbind._graph.control_ops import CALLS, WHILE_OPS
from tfbind._graph.native_function import NativeFunction, Step, functions_in
from tfbind._graph.subgraph import Subgraph
from tfbind._graph.subgraph_extension import differentiating
from tfbind._replay.op_by_op import run_control_flow
from tfbind._runtime import seeds
from tfbind._runtime.devices import device
from tfbind._runtime.state import local, recording_to
from tfbind._tracing import callbacks
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values.tensor import Tensor
from tfbind.autodiff._engine import wanted_gradients
from tfbind.autodiff._operations import own_rule
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import Rule


def interpret(function: NativeFunction, inputs: Sequence[Tensor]) -> list[Tensor]:
    """The outputs of `function` for these inputs."""
    values = {inner._key: outer for inner, outer in zip(function.inputs, inputs)}
    run_steps(function.steps, values, function.graph)
    return [values[tensor._key] for tensor in function.outputs]


def reseeded(function: NativeFunction, salt: int | None = None) -> NativeFunction:
    """`function`, with the seeds that its ops get in the current graph, or by themselves with this `salt`."""
    if not function.has_streams:
        return function
    source: Any = function.graph
    graph = TracedGraph(source.name)
    graph.compiled, graph.limit_at = source.compiled, getattr(source, "limit_at", None)
    if salt is not None:
        graph.stand_alone(salt)
    with graph.as_default(), recording_to():
        inputs = [graph.placeholder_like(tensor, tensor.op.name) for tensor in function.inputs]
        pairs = zip(function.inputs, inputs)
        graph.order.distinct.update(new._key for old, new in pairs if old._key in source.order.distinct)
        return NativeFunction(graph, inputs, interpret(function, inputs), function.attrs)


def _seeded_plan(plan: Plan) -> Plan:
    """The plan for a copy of an op in the current graph, which must not draw the numbers of another."""
    if plan.stream:
        changes = seeds.attrs_in(local.graph, plan.stream)
    elif plan.op.function_attrs and any(function.has_streams for function in functions_in(plan)):
        held = {
            name: plan.attrs[name]
            for name in sorted(plan.op.function_attrs, reverse=True)
            if name in plan.attrs
        }
        changes = {name: [*map(reseeded, x)] if type(x) is list else reseeded(x) for name, x in held.items()}
    else:
        return plan
    return plan.changed(changes)


def run_steps(steps: Sequence[Step], values: dict[Any, Tensor], source: Subgraph) -> None:
    """Add to `values`, by key, the outputs of these steps of the graph `source`."""
    graph = local.graph
    if graph is not None:
        graph.kept.extend(source.kept)
    copies: dict[Any, Any] = {}
    for step in steps:
        op = step.op
        controls = [copies[x] for x in step.controls if x in copies]
        if (value := op._constant) is not None:
            if graph is not None:
                with graph.control_dependencies(controls) if controls else contextlib.nullcontext():
                    value = graph._add_constant(value, op.name)
                if controls:
                    copies[op] = value.op
            values[step.outputs[0]._key] = value
            continue
        inputs = [values[tensor._key] for tensor in step.inputs]
        placed = op.device
        with device(placed) if placed else contextlib.nullcontext():
            if graph is None:
                outputs = _run(step, inputs, values)
            else:
                copies[op] = _build(step, inputs, values, controls)
                outputs = copies[op].outputs
        for original, copy in zip(step.outputs, outputs):
            values[original._key] = copy


def _record(plan: Plan, inputs: list[Tensor], outputs: list[Tensor], rule: Rule | None) -> None:
    for recorder in local.recorders if outputs else ():
        recorder._record(plan, inputs, outputs, rule)


def _build(step: Step, inputs: list[Tensor], values: dict[Any, Tensor], controls: list[Any]) -> Any:
    graph = local.graph
    with graph.control_dependencies(controls) if controls else contextlib.nullcontext():
        op = graph._add_op(_seeded_plan(step.plan), inputs, step.op.name)
    op._origin = step.op._origin or op._origin
    for original, copy in zip(step.outputs, op.outputs):
        if copy._dims != original._dims and copy.shape.is_compatible_with(original.shape):
            copy.set_shape(original.shape)
        if copy.dtype._numpy is None and copy._handle_data is None:
            copy._handle_data = original._handle_data
    rule = _moved_rule(step, values)
    op._gradient_type = step.op._gradient_type or op._gradient_type
    op._gradient_rule = step.op._gradient_rule and rule
    _record(op.plan, inputs, op.outputs, rule)
    return op


def _run(step: Step, inputs: list[Tensor], values: dict[Any, Tensor]) -> list[Tensor]:
    plan = step.plan
    attrs = plan.attrs
    if plan.type in CALLS + WHILE_OPS:
        return run_control_flow(plan, inputs, interpret)
    for function in functions_in(plan):
        function.register()
    if plan.type == callbacks.STATEFUL_OP and (callback := callbacks.registry.get(attrs["token"])):
        callback.keeps_tapes |= bool(local.recorders)  # type: ignore[attr-defined]
    outputs: list[Any] = run(plan, inputs)
    _record(plan, inputs, outputs, _moved_rule(step, values))
    return outputs


def _moved_rule(step: Step, values: dict[Any, Tensor]) -> Rule | None:
    """The op's own rule, for its copy. A custom gradient is a closure over tensors of the original graph."""
    rule = own_rule(step.op)
    if rule is None or step.op._gradient_rule is None:
        return rule

    @differentiating.around
    def traced_rule(record: Record, grads: Sequence[Any]) -> Traced:
        original = Record(step.plan, rule, [x._key for x in step.inputs], step.inputs, step.outputs)
        original.wanted = record.wanted
        graph = TracedGraph("custom_gradient", forward=step.op.graph)  # type: ignore[arg-type]
        with graph.building():
            results = wanted_gradients(rule, original, grads)
        return Traced(graph, results)

    def moved(record: Record, *grads: Any) -> Any:
        traced = traced_rule(record, grads)  # its ops run outside the lock, since they may wait for a thread
        captured = [values.get(tensor._key, tensor) for tensor in traced.captured_inputs]
        return traced.pack(interpret(traced.function, captured))

    return dataclasses.replace(rule, function=moved)
