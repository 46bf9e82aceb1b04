"""Adding the nodes of a GraphDef to a graph."""

from __future__ import annotations

from typing import Any

from tfbind._graph.default import get_default_graph
from tfbind._graph.gradient_names import gradient_name
from tfbind._graph.graph import Graph
from tfbind._native import errors, protos
from tfbind._native.handles import call, new_buffer, own
from tfbind._native.library import ffi, lib
from tfbind._runtime import hooks
from tfbind._values.convert import convert_to_tensor


def _parse(name: Any, role: str) -> tuple[bytes, int | None]:
    """A node's name, and the index of its output where one is given."""
    if not isinstance(name, (str, bytes)):
        raise TypeError(f"`{role}` takes names as strings, but got {name!r}.")
    node, colon, index = (name.encode() if isinstance(name, str) else name).partition(b":")
    if colon and not (index.isdigit() and int(index) < 2**31):
        raise ValueError(f"{name!r} in `{role}` is not the name of an operation or a tensor.")
    return node, int(index) if colon else None


def _options(graph: Graph, prefix: str, input_map: dict[Any, Any], wanted: list[Any]) -> Any:
    options = own(lib.TF_NewImportGraphDefOptions(), lib.TF_DeleteImportGraphDefOptions)
    lib.TF_ImportGraphDefOptionsSetPrefix(options, prefix.removesuffix("/").encode())
    lib.TF_ImportGraphDefOptionsSetUniquifyNames(options, True)
    for control in graph._scopes.controls:
        lib.TF_ImportGraphDefOptionsAddControlDependency(options, control._c_op)
    for source, value in input_map.items():
        node, index = _parse(source, "input_map")
        if node.startswith(b"^"):
            op: Any = graph._operation_for(value)
            lib.TF_ImportGraphDefOptionsRemapControlDependency(options, node[1:], op._c_op)
            continue
        tensor: Any = convert_to_tensor(value)
        if getattr(tensor, "graph", None) is not graph:
            tensor = graph._capture(tensor)
        lib.TF_ImportGraphDefOptionsAddInputMapping(options, node, index or 0, tensor._c_output)
    for node, index in wanted:
        if index is None:
            lib.TF_ImportGraphDefOptionsAddReturnOperation(options, node)
        else:
            lib.TF_ImportGraphDefOptionsAddReturnOutput(options, node, index)
    return options


def _returned(graph: Graph, results: Any, wanted: list[Any]) -> list[Any]:
    count, outputs, operations = ffi.new("int*"), ffi.new("TF_Output**"), ffi.new("TF_Operation***")
    lib.TF_ImportGraphDefResultsReturnOutputs(results, count, outputs)
    tensors = iter(
        [graph._operation_of(outputs[0][at].oper).outputs[outputs[0][at].index] for at in range(count[0])]
    )
    lib.TF_ImportGraphDefResultsReturnOperations(results, count, operations)
    found = iter([graph._operation_of(operations[0][at]) for at in range(count[0])])
    return [next(found if index is None else tensors) for _, index in wanted]


def import_graph_def(
    graph_def: Any,
    input_map: dict[str, Any] | None = None,
    return_elements: Any = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Add the nodes of `graph_def` to the default graph under the scope `name`, by default "import".

    `input_map` replaces tensors of `graph_def` by ones of this graph. The result is the operations and
    tensors that `return_elements` names.
    """
    if op_dict is not None or producer_op_list is not None:
        raise ValueError("`op_dict` and `producer_op_list` are not supported.")
    if not protos.is_a(graph_def, "GraphDef"):
        raise TypeError(f"`graph_def` must be a GraphDef proto, but is a {type(graph_def).__name__}.")
    if not isinstance(input_map, (dict, type(None))):
        raise TypeError(f"`input_map` must be a dict from names to tensors, but got {input_map!r}.")
    wanted = [_parse(element, "return_elements") for element in return_elements or ()]
    graph = get_default_graph()
    if graph.finalized:
        raise RuntimeError("The graph is finalized, so nothing can be added to it.")
    with graph.as_default(), graph.name_scope("import" if name is None else name) as prefix:
        with graph.name_scope("inputs" if prefix and input_map else None):
            options = _options(graph, prefix, input_map or {}, wanted)
        data = new_buffer(graph_def.SerializeToString())
        try:
            made = call(lib.TF_GraphImportGraphDefWithResults, graph._c_graph, data, options)
        except errors.InvalidArgumentError as error:
            raise ValueError(error.message) from None
        results = own(made, lib.TF_DeleteImportGraphDefResults)
        added = graph._wrap_new_operations()
        for op in added:
            graph._apply_devices(op)
        for op in added if any(map(gradient_name, graph_def.node)) else ():
            op._gradient_type = gradient_name(op.node_def)
        if graph.building_function and graph_def.library.function:
            hooks.control_flow().adopt_functions(added, graph_def.library)
    count, names, indices = ffi.new("int*"), ffi.new("const char***"), ffi.new("int**")
    lib.TF_ImportGraphDefResultsMissingUnusedInputMappings(results, count, names, indices)
    if count[0]:
        missing = [f"{ffi.string(names[0][at]).decode()}:{indices[0][at]}" for at in range(count[0])]
        raise ValueError(f"`input_map` names tensors that `graph_def` does not have: {', '.join(missing)}.")
    return None if return_elements is None else _returned(graph, results, wanted)
