"""Giving a finished If, While or call op other functions, with more outputs for its gradient to use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import attrs as attr_values
from tfbind._dispatch.plan import Plan
from tfbind._graph.native_function import functions_in
from tfbind._graph.operation import Key, Operation, SymbolicTensor
from tfbind._native.handles import call, new_buffer
from tfbind._native.library import lib
from tfbind._runtime.locks import Lock
from tfbind._values.layout import Layout

# Held while differentiating: threads share finished functions, and a gradient adds to their graphs.
differentiating = Lock()


def extended_plan(op: Operation, functions: dict[str, Any], added: Sequence[Any], inputs: int) -> Plan:
    """The plan of `op` with these function attrs, further outputs like `added`, and `inputs` more inputs."""
    plan, outputs = op.plan, [*op.outputs, *added]
    attrs = dict(functions)
    attrs["T" if "T" in plan.op.attrs else "Tout"] = [tensor.dtype for tensor in outputs]
    if "output_shapes" in plan.op.attrs:
        attrs["output_shapes"] = [tensor.shape for tensor in outputs]
    return plan.changed(attrs, (*plan.lengths[:-1], plan.lengths[-1] + inputs))


def extend(op: Operation, plan: Plan, added: Sequence[Any], inputs: Sequence[Any]) -> None:
    """Change `op` in place to an `extended_plan`."""
    c_graph = op.graph._c_graph
    for function in functions_in(plan):
        function._add_to_graph(op.graph)
    for name, value in plan.attrs.items():
        data = attr_values.encode(plan.op.attrs[name].type, value).SerializeToString()
        call(lib.TF_SetAttr, c_graph, op._c_op, name.encode(), new_buffer(data))
    for tensor in inputs:
        call(lib.TF_AddWhileInputHack, c_graph, tensor._c_output, op._c_op)
    op._plan, op.inputs, op.outputs = plan, (*op.inputs, *inputs), list(op.outputs)
    for like in added:
        key = Key()
        key.layout = Layout(like.dtype, like._dims)
        key.tensor = tensor = SymbolicTensor(op, len(op.outputs), key)
        op.outputs.append(tensor)
        # Also for an unknown rank: this is what makes room for the output in the library's table of shapes.
        tensor._set_native_shape(like._dims)
    for tensor, like in zip(op.outputs[len(op.outputs) - len(added) :], added):
        tensor._handle_data = like._handle_data
