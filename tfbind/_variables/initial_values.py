"""Initial values that read other variables, made safe whatever the order of initialization."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops


def initialized_value(variable: Any) -> Any:
    """The variable's value if it has one when the graph runs, and its initial value if not."""
    graph = variable.graph
    with graph.as_default(), graph.control_dependencies(None), graph.name_scope("initialized_value"):
        ready = variable.is_initialized()
        with graph.control_dependencies([ops.Identity(ops.Switch(ready, ready)[1])]):
            present = variable.read_value()
        return ops.Merge([ops.Switch(variable.initial_value, ready)[0], present])[0]


def _variable_read_by(op: Any) -> Any:
    if op.type == "ReadVariableOp":
        return getattr(op.inputs[0].op, "_variable", None)
    return getattr(op, "_variable", None) if op.type == "VariableV2" else None


def guarded(value: Any) -> Any:
    """`value`, or a copy of the ops that lead to it in which each read is an `initialized_value`."""
    graph = value.graph
    replaced: dict[Any, list[Any] | None] = {}  # per op, the new outputs; None where it stays
    pending = [value.op]
    while pending:
        op = pending[-1]
        if op in replaced:
            pending.pop()
        elif (variable := _variable_read_by(op)) is not None:
            replaced[op] = [initialized_value(variable)]
        elif op.type in ("Merge", "VarIsInitializedOp", "IsVariableInitialized"):  # safe as they are
            replaced[op] = None
        elif missing := [tensor.op for tensor in op.inputs if tensor.op not in replaced]:
            pending += missing
        elif any(replaced[tensor.op] for tensor in op.inputs) and not any(arg.is_ref for arg in op.plan.args):
            inputs = [(replaced[tensor.op] or tensor.op.outputs)[tensor.value_index] for tensor in op.inputs]
            replaced[op] = graph._add_op(op.plan, inputs, op.type).outputs
            for old, new in zip(op.outputs, replaced[op] or ()):
                new.set_shape(old.shape)
        else:
            replaced[op] = None
    return (replaced[value.op] or value.op.outputs)[value.value_index]._as_tensor()
