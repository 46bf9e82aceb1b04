"""Giving saved loops the two leading variables without which TensorFlow cannot differentiate them."""

from __future__ import annotations

from typing import Any

from tfbind._graph.control_ops import WHILE_OPS
from tfbind._graph.tensor_protos import make_tensor_proto
from tfbind._native import protos
from tfbind._values import dtypes

ADDED_VARIABLES = 2
_INT32 = dtypes.int32.as_datatype_enum


def _unused(definition: Any, name: str) -> str:
    signature = definition.signature
    taken = {item.name for item in (*definition.node_def, *signature.input_arg, *signature.output_arg)}
    while name in taken:
        name += "_"
    return name


def _constant(definition: Any, name: str, value: int) -> str:
    node = definition.node_def.add(name=_unused(definition, name), op="Const")
    node.attr["dtype"].type = _INT32
    node.attr["value"].tensor.CopyFrom(make_tensor_proto(value))
    return f"{node.name}:output:0"


def _add_scalars(attr: Any) -> None:
    for _ in range(ADDED_VARIABLES):
        attr.list.shape.insert(0, protos.TensorShapeProto())


def _take_more(definition: Any, is_body: bool) -> None:
    counter, limit = _unused(definition, "loop_counter"), _unused(definition, "maximum_iterations")
    for name in (limit, counter):
        definition.signature.input_arg.insert(0, protos.OpDef.ArgDef(name=name, type=_INT32))
    definition.ClearField("arg_attr")  # by position, and only shapes that `_input_shapes` has too
    _add_scalars(definition.attr["_input_shapes"])
    if is_body:
        one = _constant(definition, "one", 1)
        step = definition.node_def.add(name=_unused(definition, "count"), op="AddV2", input=[counter, one])
        step.attr["T"].type = _INT32
        for name, source in (("next_limit", limit), ("next_counter", f"{step.name}:z:0")):
            arg = protos.OpDef.ArgDef(name=_unused(definition, name), type=_INT32)
            definition.signature.output_arg.insert(0, arg)
            definition.ret[arg.name] = source


def _shifted(reference: str, loops: set[str]) -> str:
    node, _, index = reference.partition(":output:")
    return f"{node}:output:{int(index) + ADDED_VARIABLES}" if index and node in loops else reference


def add_counters(library: Any) -> None:
    """Begin the variables of each While in a FunctionDefLibrary with a count, and -1 for no limit to it."""
    parts: dict[str, bool] = {}  # whether each function is a body or a condition
    for definition in library.function:
        loops = [node for node in definition.node_def if node.op in WHILE_OPS]
        if not loops:
            continue
        names = {node.name for node in loops}
        for node in definition.node_def:
            node.input[:] = [_shifted(reference, names) for reference in node.input]
        definition.ret.update({name: _shifted(source, names) for name, source in definition.ret.items()})
        first = [_constant(definition, "loop_start", 0), _constant(definition, "no_limit", -1)]
        for node in loops:
            node.input[:] = [*first, *node.input]
            node.attr["T"].list.type[:] = [_INT32, _INT32, *node.attr["T"].list.type]
            for name in ("output_shapes", "_output_shapes"):
                if name in node.attr and node.attr[name].list.shape:
                    _add_scalars(node.attr[name])
            parts |= {node.attr["cond"].func.name: False, node.attr["body"].func.name: True}
    for definition in library.function:
        if definition.signature.name in parts:
            _take_more(definition, parts[definition.signature.name])
