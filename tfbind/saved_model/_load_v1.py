"""Loading a SavedModel of TensorFlow 1, which has a graph and no objects.

Its signatures become functions. A graph that no function can express runs in a session of its own instead.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfbind._array import zeros
from tfbind._graph.graph import Graph
from tfbind._native import protos
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.library import FunctionLibrary
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import dtypes, nest
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensorSpec
from tfbind._values.specs import TensorSpec
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff._custom import custom_gradient
from tfbind.saved_model import _files, _sessions
from tfbind.saved_model._graph_functions import REF_VARIABLES, GraphFunctions, endpoint
from tfbind.saved_model._library import building
from tfbind.saved_model._objects import LoadedObject, LoadedResource
from tfbind.saved_model._signatures import Signatures
from tfbind.train._checkpoint_files import CheckpointReader, eagerly
from tfbind.train._trackable_resources import ANONYMOUS_TABLES, Asset

Runner = Callable[[dict[str, Any], list[str]], list[Tensor]]


def _names(info: Any) -> list[str]:
    """The tensors of a TensorInfo."""
    if info.HasField("composite_tensor"):
        return [name for part in info.composite_tensor.components for name in _names(part)]
    sparse = info.coo_sparse
    parts = [sparse.indices_tensor_name, sparse.values_tensor_name, sparse.dense_shape_tensor_name]
    return parts if info.HasField("coo_sparse") else [info.name]


def _spec(info: Any, name: str) -> Any:
    if info.HasField("composite_tensor"):
        from tfbind.saved_model._structures import decode

        return decode(protos.StructuredValue(type_spec_value=info.composite_tensor.type_spec))
    shape = TensorShape(info.tensor_shape if info.HasField("tensor_shape") else None)
    dtype = dtypes.as_dtype(info.dtype).base_dtype
    return SparseTensorSpec(shape, dtype) if info.HasField("coo_sparse") else TensorSpec(shape, dtype, name)


def _concrete(name: str, signature: Any, body: Callable[..., Any], kept: Any = ()) -> ConcreteFunction:
    """The trace of `body`, which gets the flat tensors for the specs of `signature`."""
    with building, eagerly():
        graph = TracedGraph(name)
        graph.kept.extend(kept)
        with graph.building():
            for spec in nest.flatten(signature):
                graph.argument(spec, "input")
            result = body(*graph.inputs)
        return ConcreteFunction(Traced(graph, result), signature)


def _signature(run: Runner, kept: Any, key: str, saved: Any) -> ConcreteFunction:
    inputs, outputs = sorted(saved.inputs.items()), sorted(saved.outputs.items())

    def body(*tensors: Tensor) -> dict[str, Any]:
        feeds = dict(zip((name for _, info in inputs for name in _names(info)), tensors))
        flat = iter(run(feeds, [name for _, info in outputs for name in _names(info)]))
        results = {}
        for name, info in outputs:
            spec, parts = _spec(info, name), [next(flat) for _ in _names(info)]
            if type(spec) is TensorSpec and parts[0].shape.is_compatible_with(spec.shape):
                parts[0].set_shape(spec.shape)
            results[name] = nest.pack_sequence_as(spec, parts, expand_composites=True)
        return results

    return _concrete(key, ((), {name: _spec(info, name) for name, info in inputs}), body, kept)


def _prune(run: Runner, kept: Any, graph: GraphFunctions, feeds: Any, fetches: Any) -> ConcreteFunction:
    """A function from the tensors named in `feeds` to the nest of those named in `fetches`."""
    names = nest.flatten(feeds)
    for name in (*names, *nest.flatten(fetches)):
        if not isinstance(name, str) or endpoint(name)[0] not in graph.nodes:
            raise ValueError(f"prune takes names of the model's tensors, such as 'x:0', but got {name!r}.")

    def spec(name: str) -> TensorSpec:
        node = graph.nodes[endpoint(name)[0]]
        declared = node.op.startswith("Placeholder") and "shape" in node.attr
        return TensorSpec(
            TensorShape(node.attr["shape"].shape if declared else None), graph.dtype(name), node.name
        )

    def body(*tensors: Tensor) -> Any:
        return nest.pack_sequence_as(fetches, run(dict(zip(names, tensors)), nest.flatten(fetches)))

    return _concrete("pruned", (tuple(map(spec, names)), {}), body, kept)


def _refuse_gradient(*_: Any) -> Any:
    raise LookupError(
        "This model has TensorFlow 1's control flow or reference ops, so it runs in a session and has no "
        "gradients. Put stop_gradient around the call."
    )


def _in_session(folder: str, meta_graph: Any, graph: GraphFunctions) -> Runner:
    from tfbind._graph.importing import import_graph_def
    from tfbind._graph.session import Session
    from tfbind._tracing.py_function import numpy_function

    for node in meta_graph.graph_def.node:
        node.device = ""
    with Graph().as_default() as imported:
        import_graph_def(meta_graph.graph_def, name="")
    session = Session(graph=imported)
    _sessions.prepare(session, folder, meta_graph)
    assets = _sessions.asset_feeds(folder, meta_graph)

    def run(feeds: dict[str, Any], fetches: list[str]) -> list[Tensor]:
        names = list(feeds)

        def call(*values: Any) -> Any:
            return session.run(fetches, assets | dict(zip(names, values)))

        @custom_gradient
        def predict(*inputs: Any) -> Any:
            return numpy_function(call, inputs, [*map(graph.dtype, fetches)]), _refuse_gradient

        return predict(*feeds.values())

    return run


def _variable(node: Any, trainable: bool) -> Variable:
    shape, dtype = TensorShape(node.attr["shape"].shape), dtypes.as_dtype(node.attr["dtype"].type)
    if node.op == "Variable" and not shape.rank:  # this op cannot tell a scalar from an unknown shape
        shape = TensorShape(None)
    blank = zeros([size or 0 for size in shape._dims or ()], dtype)
    return Variable(blank, trainable, name=node.name, shape=shape)


def _table(node: Any) -> LoadedResource:
    anonymous = protos.NodeDef(name="table", op=ANONYMOUS_TABLES[node.op], attr=node.attr)
    library = FunctionLibrary(protos.FunctionDefLibrary())
    create = _concrete("create", ((), {}), lambda: library._add(anonymous, [])["table_handle:0"])
    table = LoadedResource()
    vars(table).update(resource_handle=create(), _create_resource=create)
    return table


def _make_state(root: LoadedObject, meta_graph: Any, graph: GraphFunctions, needed: list[Any]) -> None:
    def listed(key: str) -> list[str]:
        items = meta_graph.collection_def[key].bytes_list.value
        return [endpoint(protos.VariableDef.FromString(item).variable_name)[0] for item in items]

    trainable = set(listed("trainable_variables"))
    shared: dict[Any, Any] = {}
    for node in (*(graph.nodes[name] for name in listed("variables")), *needed):
        key = node.op, "shared_name" in node.attr and node.attr["shared_name"].s or node.name
        if node.op in (*REF_VARIABLES, "VarHandleOp"):
            if key not in shared:
                root.variables.append(shared.setdefault(key, _variable(node, node.name in trainable)))
            graph.state[node.name] = shared[key]
        elif node.op in ANONYMOUS_TABLES and not node.input:
            if key not in shared:
                root._tables.append(shared.setdefault(key, _table(node)))
            graph.state[node.name] = shared[key].resource_handle


def _restore(folder: str, saver: Any, graph: GraphFunctions, variables: list[Variable]) -> None:
    def body(path: Tensor) -> None:
        graph.run({saver.filename_tensor_name: path}, [], [saver.restore_op_name])

    restore = _concrete("restore", ((TensorSpec((), dtypes.string),), {}), body)
    with CheckpointReader(_files.variables_prefix(folder))._for_ops() as prefix:
        restore(prefix)
    for variable in variables:
        if not variable.shape.is_compatible_with(shape := variable.read_value().shape):
            raise ValueError(
                f"The checkpoint of {folder} does not fit: it has the shape {shape} for {variable.name}, "
                f"whose shape is {variable.shape}."
            )


def load_v1(folder: str, meta_graph: Any) -> LoadedObject:
    """An object with `signatures`, `variables`, `asset_paths` and `prune`."""
    graph, saver, root = GraphFunctions(meta_graph.graph_def), meta_graph.saver_def, LoadedObject()
    signatures = {key: saved for key, saved in meta_graph.signature_def.items() if not key.startswith("__")}
    assets = {name: Asset(path) for name, path in _sessions.asset_feeds(folder, meta_graph).items()}
    first = _sessions.initializers(meta_graph)
    outputs = [name for saved in signatures.values() for x in saved.outputs.values() for name in _names(x)]
    needed = graph.needed([*outputs, *first, *filter(None, [saver.restore_op_name])])
    vars(root).update(variables=[], _tables=[], asset_paths=list(assets.values()))
    if all(map(graph.can_copy, needed)):
        _make_state(root, meta_graph, graph, needed)
        paths = {name: asset.asset_path for name, asset in assets.items()}

        def run(feeds: dict[str, Any], fetches: list[str]) -> list[Tensor]:
            return graph.run(paths | feeds, fetches)

        if saver.restore_op_name:
            _restore(folder, saver, graph, root.variables)
        initialize = _concrete("initialize", ((), {}), lambda: graph.run(paths, [], first))
        initialize()
        if root._tables:  # so that a copy that is saved again fills them too
            root._tables[0]._initialize = initialize
    else:
        run = _in_session(folder, meta_graph, graph)  # type: ignore[assignment]
    kept = tuple(root.variables)
    root.signatures = Signatures(
        {k: functools.partial(_signature, run, kept, k, x) for k, x in signatures.items()}
    )
    root.prune = functools.partial(_prune, run, kept, graph)
    return root
