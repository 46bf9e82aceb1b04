"""Functions from FunctionDefs, as graphs of operations that can be called, inlined and differentiated.

To load a saved function whose last inputs are the handles of variables:

    library = FunctionLibrary(graph_def.library)
    traced = library.traced(name, [variable.handle, ...], specs_of_the_result, [variable, ...])
    concrete = ConcreteFunction(traced, (args_specs, kwargs_specs))
"""

from __future__ import annotations

import contextlib
import graphlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfbind._dispatch import attrs as attr_values
from tfbind._dispatch import opdef
from tfbind._dispatch.plan import Plan
from tfbind._graph import dataflow
from tfbind._graph.control_ops import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS
from tfbind._graph.gradient_names import gradient_name
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph_extension import extend
from tfbind._graph.tensor_protos import make_ndarray
from tfbind._native import protos
from tfbind._runtime.state import local
from tfbind._tracing.call import Caller, call_op
from tfbind._tracing.trace import XLA_ATTRS, Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import dtypes, nest
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TypeSpec, dense_specs, from_dense
from tfbind._values.tensor import HandleData, Tensor, from_array

_KEPT_ATTRS = ("_lower_using_switch_merge",)


def _source(reference: str) -> str:
    return reference.lstrip("^").partition(":")[0]


def _without_back_edges(definition: Any) -> tuple[Any, list[tuple[str, int, str]]]:
    """A copy without the back edges of TensorFlow 1's loops, and each edge as (Merge, position, input)."""
    definition, cuts = protos.FunctionDef.FromString(definition.SerializeToString()), []
    later = {node.name for node in definition.node_def if node.op in dataflow.NEXT_ITERATIONS}
    for node in definition.node_def:
        back = [at for at, name in enumerate(node.input) if name.partition(":")[0] in later]
        if back and node.op in dataflow.MERGES:
            cuts += [(node.name, at, node.input[at]) for at in back]
            node.input[:] = dataflow.opened(node.input, back)
    return definition, cuts


def _in_order(definition: Any) -> list[Any]:
    """The nodes, each after those that it needs, and otherwise as they are listed."""
    nodes = {node.name: node for node in definition.node_def}
    needs = {name: [x for x in map(_source, node.input) if x in nodes] for name, node in nodes.items()}
    position = {name: at for at, name in enumerate(nodes)}
    if all(position[other] < position[name] for name in nodes for other in needs[name]):
        return list(nodes.values())
    try:
        return [nodes[name] for name in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError:
        raise ValueError(f"The nodes of the function {definition.signature.name!r} form a cycle.") from None


def _ends(graph: TracedGraph, before: int, outputs: Iterable[Any]) -> list[Operation]:
    """The operations that a control edge from a node must wait for.

    `before` is what `graph.version` was before the node was added.
    """
    if graph.version == before + 1:
        return graph._operations[before:]
    last = [*(tensor.op for tensor in outputs), *graph.order.effects()]  # of a call that was inlined
    return [op for op in last if op.graph is graph and op._id > before]


def _declared(definition: Any, at: int) -> tuple[TensorShape, HandleData | None]:
    """What a FunctionDef says of one input."""
    behind = definition.signature.input_arg[at].handle_data
    data = HandleData(dtypes.BY_ENUM[behind[0].dtype], TensorShape(behind[0].shape)) if behind else None
    shapes = definition.attr["_input_shapes"].list.shape[at:] if "_input_shapes" in definition.attr else ()
    if not shapes and at in definition.arg_attr and "_output_shapes" in definition.arg_attr[at].attr:
        shapes = definition.arg_attr[at].attr["_output_shapes"].list.shape
    is_resource = definition.signature.input_arg[at].type == dtypes.resource.as_datatype_enum
    return TensorShape(() if is_resource else shapes[0] if shapes else None), data


class FunctionLibrary:
    """The functions of a FunctionDefLibrary. Each gets a new name, so a library can be loaded twice.

    `edit(node)` may change each NodeDef before it is built, for instance its `shared_name`.
    """

    def __init__(self, library: Any, edit: Callable[[Any], None] | None = None) -> None:
        self._definitions = {function.signature.name: function for function in library.function}
        self._edit = edit
        self._open: list[str] = []

    def traced(
        self, name: str, captured: Sequence[Tensor] = (), structure: Any = ..., variables: Sequence[Any] = ()
    ) -> Traced:
        """The function with `captured` bound to its last inputs.

        `structure` is a nest of specs and Nones for the result, which is otherwise a list. Tapes around a
        call watch the trainable ones of `variables`.
        """
        definition, graph = self._start(name)
        count = len(definition.signature.input_arg) - len(captured)
        if count < 0:
            raise ValueError(f"The function {name!r} has fewer inputs than the {len(captured)} to be bound.")
        with graph.building():
            graph.inputs = [self._argument(graph, definition, at) for at in range(count)]
            result = self._build(definition, [*graph.inputs, *map(graph.input_for, captured)])
            if structure is not ...:
                flat = iter(result)
                result = nest.map_structure(lambda spec: _rebuilt(spec, flat), structure)
        for variable in variables:
            if variable.trainable:
                graph._variable_read(variable)
        return Traced(graph, result, _compile_attrs(graph))

    def native(self, name: str, like: Sequence[Tensor] = (), keep_shapes: bool = True) -> NativeFunction:
        """The function for a `func` attr. `like` adds input shapes and handle data to the definition's."""
        definition, graph = self._start(name)
        with graph.building():
            for at in range(len(definition.signature.input_arg)):
                graph.inputs.append(tensor := self._argument(graph, definition, at))
                if like and keep_shapes and tensor.shape.is_compatible_with(like[at].shape):
                    tensor.set_shape(like[at].shape)
                if like and tensor._handle_data is None:
                    tensor._handle_data = like[at]._handle_data
            outputs = self._build(definition, graph.inputs)
        return NativeFunction(graph, graph.inputs, outputs, _compile_attrs(graph))

    def _start(self, name: str) -> tuple[Any, TracedGraph]:
        if name not in self._definitions:
            raise ValueError(f"The library has no function named {name!r}.")
        definition, graph = self._definitions[name], TracedGraph(name)
        graph.compiled |= "_XlaMustCompile" in definition.attr and definition.attr["_XlaMustCompile"].b
        return definition, graph

    def _argument(self, graph: TracedGraph, definition: Any, at: int) -> Any:
        arg = definition.signature.input_arg[at]
        shape, behind = _declared(definition, at)
        return graph.placeholder(dtypes.BY_ENUM[arg.type], shape, arg.name, behind)

    def _build(self, definition: Any, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Add the nodes to the current graph, with side effects in order, and give the outputs."""
        signature = definition.signature
        if signature.name in self._open:
            raise ValueError(f"The function {signature.name!r} calls itself, which is not supported.")
        values = {arg.name: tensor for arg, tensor in zip(signature.input_arg, inputs)}
        graph = local.graph
        ends: dict[str, list[Operation]] = {}  # by control input, the operations that stand for the node
        is_dataflow = any(dataflow.is_dataflow(node.op) for node in definition.node_def)
        definition, cuts = _without_back_edges(definition) if is_dataflow else (definition, [])
        with contextlib.ExitStack() as scope:
            self._open.append(signature.name)
            scope.callback(self._open.pop)
            if is_dataflow:
                scope.enter_context(dataflow.without_program_order(graph))
            for node in _in_order(definition):
                if self._edit is not None:
                    node = protos.NodeDef.FromString(node.SerializeToString())
                    self._edit(node)
                before = graph.version
                with graph.control_dependencies([op for name in node.input for op in ends.get(name, ())]):
                    outputs = self._add(node, [values[name] for name in node.input if name[0] != "^"])
                ends[f"^{node.name}"] = _ends(graph, before, outputs.values())
                values.update({f"{node.name}:{name}": tensor for name, tensor in outputs.items()})
        for merge, at, source in cuts:
            dataflow.close_loop(ends[f"^{merge}"][0], at, values[source])
        if is_dataflow:
            dataflow.keep_effects(
                graph, [x for name in definition.control_ret.values() for x in ends[f"^{name}"]]
            )
        return [values[definition.ret[arg.name]] for arg in signature.output_arg]

    def _call(self, name: str, inputs: Sequence[Tensor]) -> list[Tensor]:
        function = self.native(name, inputs)
        # If inlined, its constants would be outside the calling loop.
        if not dataflow.keeps_order(local.graph):
            return call_op(function, inputs)
        return Caller(function)(inputs)

    def _add(self, node: Any, inputs: list[Tensor]) -> dict[str, Tensor]:
        """Add one node, and return its outputs by the names that a FunctionDef has for them."""
        if node.op in self._definitions:
            args = self._definitions[node.op].signature.output_arg
            return {f"{arg.name}:0": tensor for arg, tensor in zip(args, self._call(node.op, inputs))}
        if node.op in CALL_OPS:
            return {f"output:{at}": x for at, x in enumerate(self._call(node.attr["f"].func.name, inputs))}
        if node.op == "Const":
            value = node.attr["value"].tensor
            constant = from_array(make_ndarray(value), dtypes.BY_ENUM[value.dtype])
            return {"output:0": local.graph._add_constant(constant, node.name)}
        plan = self._plan(node, inputs)
        op = local.graph._add_op(plan, inputs, node.name)
        op._gradient_type = gradient_name(node)
        shapes = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
        for tensor, shape in zip(op.outputs, map(TensorShape, shapes)):
            if tensor.dtype._numpy is not None and tensor.shape.is_compatible_with(shape):
                tensor.set_shape(shape)
        for tensor, inner in zip(op.outputs, plan.attrs["body"].outputs if node.op in WHILE_OPS else ()):
            tensor._handle_data = inner._handle_data
        lengths = zip(plan.op.outputs, plan.output_lengths)
        return dict(
            zip((f"{arg.name}:{at}" for arg, length in lengths for at in range(abs(length))), op.outputs)
        )

    def _plan(self, node: Any, inputs: Sequence[Tensor]) -> Plan:
        definition = opdef.get(node.op)
        given = {name: attr_values.decode(x) for name, x in node.attr.items() if name in definition.attrs}
        for name in (arg.number_attr or arg.type_list_attr for arg in definition.inputs if arg.is_list):
            if name not in given and definition.attrs[name].HasField("default_value"):
                given[name] = attr_values.decode(definition.attrs[name].default_value)
        lengths = tuple(
            given[arg.number_attr]
            if arg.number_attr
            else len(given[arg.type_list_attr])
            if arg.is_list
            else -1
            for arg in definition.inputs
        )
        given |= self.functions(definition, given, inputs)
        given |= {name: node.attr[name].SerializeToString() for name in _KEPT_ATTRS if name in node.attr}
        return Plan(
            definition, {k: v for k, v in given.items() if k not in definition.inferred_attrs}, lengths
        )

    def functions(self, op: opdef.OpDef, attrs: dict[str, Any], inputs: Sequence[Tensor]) -> dict[str, Any]:
        """The function attrs of a node, with functions in the places of names."""
        like = (
            inputs[1:] if op.name in IF_OPS + CASE_OPS else inputs if op.name in WHILE_OPS + CALL_OPS else ()
        )

        def resolved(value: Any) -> Any:
            if isinstance(value, list):
                return [*map(resolved, value)]
            return (
                self.native(value.name, like, keep_shapes=op.name not in WHILE_OPS) if value.name else value
            )

        return {name: resolved(value) for name, value in attrs.items() if name in op.function_attrs}


def _compile_attrs(graph: TracedGraph) -> dict[str, Any]:
    inherited = getattr(graph.outer_graph, "compiled", False)
    return XLA_ATTRS if graph.compiled and not inherited else {}


def _rebuilt(spec: Any, flat: Any) -> Any:
    if not isinstance(spec, TypeSpec):
        return None
    pairs = [(next(flat), part) for part in dense_specs(spec)]
    for tensor, part in pairs:
        tensor.set_shape(part.shape)
    return from_dense(spec, (tensor for tensor, _ in pairs))


def functions_of(op: Operation) -> dict[str, Any]:
    """The function attrs of an operation. Those of an imported one are read from its graph."""
    plan = op.plan
    attrs = {name: value for name, value in plan.attrs.items() if name in plan.op.function_attrs}
    if all(isinstance(value, NativeFunction) for value in nest.flatten(attrs)):
        return attrs
    return FunctionLibrary(op.graph.as_graph_def().library).functions(plan.op, attrs, op.inputs)


def adopt_functions(imported: list[Operation], library: Any) -> None:
    """Replace the function names in imported ops by NativeFunctions.

    Only a NativeFunction is registered or copied along with the function that calls it.
    """
    functions = FunctionLibrary(library)
    for op in imported:
        plan = op.plan
        if found := functions.functions(plan.op, plan.attrs, op.inputs):
            extend(op, Plan(plan.op, plan.attrs | found, plan.lengths), (), ())
