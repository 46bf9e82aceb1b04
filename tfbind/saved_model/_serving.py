"""The graph of a SavedModel, which is all that a server or a session reads of it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from tfbind._dispatch import opdef
from tfbind._graph import gradient_names
from tfbind._graph.graph import Graph
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.subgraph import valid_name
from tfbind._graph.tensor_protos import list_strings
from tfbind._native import protos
from tfbind._tracing.call import call_op
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._values import dtypes, nest, ops
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.saved_model._files import INIT_OP, add_asset
from tfbind.saved_model._gradients import Gradients, calls_python
from tfbind.saved_model._loops import add_counters
from tfbind.saved_model._structures import encode_spec
from tfbind.train._trackable import GRAPH_KEY
from tfbind.train._trackable_resources import ANONYMOUS_TABLES

_NAMED_TABLES = {anonymous: named for named, anonymous in ANONYMOUS_TABLES.items()}


def tensor_info(value: Any) -> Any:
    """The TensorInfo of a graph's tensor or composite."""
    if isinstance(value, nest.CompositeTensor) and not isinstance(value, SparseTensor):
        parts = [*map(tensor_info, nest.flatten(value, expand_composites=True))]
        return protos.TensorInfo(
            composite_tensor={"type_spec": encode_spec(value._type_spec), "components": parts}
        )
    info = protos.TensorInfo(
        dtype=value.dtype.base_dtype.as_datatype_enum, tensor_shape=value.shape.as_proto()
    )
    if isinstance(value, SparseTensor):
        for part in ("indices", "values", "dense_shape"):
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(value, part).name)
    else:
        info.name = value.name
    return info


def _annotate(definition: Any, function: NativeFunction, gradients: Mapping[int, str]) -> None:
    """Add the shapes and gradients that a loader needs to differentiate the function, and name its tables."""
    shapes = definition.attr["_input_shapes"].list.shape
    del shapes[:]
    shapes.extend(tensor.shape.as_proto() for tensor in function.inputs)
    args = (*definition.signature.input_arg, *definition.signature.output_arg)
    for arg, tensor in zip(args, (*function.inputs, *function.outputs)):
        behind = tensor._handle_data
        if behind and tensor.dtype is dtypes.resource and not arg.handle_data:
            arg.handle_data.add(dtype=behind.dtype.as_datatype_enum, shape=behind.shape.as_proto())
    for at, (node, step) in enumerate(zip(definition.node_def, function.steps, strict=True)):
        if step.outputs and node.op != "Const":
            node.attr["_output_shapes"].CopyFrom(
                protos.AttrValue(list={"shape": [x.shape.as_proto() for x in step.outputs]})
            )
        if at in gradients:
            node.attr[gradient_names.ATTR].s = gradients[at].encode()
        if node.op in _NAMED_TABLES:
            node.op = _NAMED_TABLES[node.op]
            node.attr["shared_name"].s = f"table_{os.urandom(6).hex()}".encode()


def _nodes(graph_def: Any) -> list[Any]:
    return [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]


def strip_defaults(meta_graph: Any) -> None:
    """Leave out attrs at their defaults. An older server then runs all but what it really lacks."""
    for node in _nodes(meta_graph.graph_def):
        op = opdef.find(node.op)
        for name, attr in op.attrs.items() if op else ():
            if name in node.attr and attr.HasField("default_value") and node.attr[name] == attr.default_value:
                del node.attr[name]
    meta_graph.meta_info_def.stripped_default_attrs = True


class ServingGraph:
    """Gets a node for each eager tensor that functions capture, and then calls the functions on those."""

    def __init__(self) -> None:
        self.assets: dict[str, str] = {}  # each file's path, by its name in the model
        self._graph = Graph()
        self._proto = protos.MetaGraphDef()
        self._functions: dict[str, NativeFunction] = {}
        self._nodes: dict[Any, Any] = {}  # by the key of the eager tensor
        self._fed: dict[Any, Any] = {}  # an asset's placeholder, which is fed for the init op only
        self._variables: dict[str, tuple[Any, dtypes.DType]] = {}  # by the key in the checkpoint
        self._resources: list[tuple[Any, ...]] = []
        self._initializers: list[Any] = []

    def add_function(self, path: str, function: NativeFunction) -> None:
        """Put a function into the library, with all that it calls."""
        if calls_python(function):
            raise ValueError(f"{path} calls Python by py_function or numpy_function, so it cannot be saved.")
        self._functions.update({callee.name: callee for callee in function.with_callees()})
        function._add_to_graph(self._graph)

    def _handle(self, name: str, dtype: dtypes.DType, shape: Any) -> Any:
        name = self._graph.unique_name("/".join(map(valid_name, name.split("/"))))
        return ops.VarHandleOp(dtype=dtype, shape=shape, shared_name=name, name=f"{name}/")

    def add_variable(self, variable: Variable, key: str) -> None:
        """Add a variable that the checkpoint has under `key`."""
        with self._graph.as_default():
            handle = self._handle(variable._name.removesuffix(":0"), variable.dtype, variable.shape)
        self._nodes[variable.handle._key] = handle
        self._variables[key] = handle, variable.dtype

    def add_constant(self, tensor: Any) -> str:
        """Add a constant, and return the name of its node."""
        node = self._nodes[tensor._key] = self._graph._add_constant(tensor, None)
        return node.op.name  # type: ignore[attr-defined]

    def add_asset(self, tensor: Any) -> int:
        """Add a file, and return its position among the AssetFileDefs."""
        name = add_asset(self.assets, os.fsdecode(tensor.numpy()))
        with self._graph.as_default():
            fed = self._fed[tensor._key] = ops.Placeholder(dtype=dtypes.string, shape=(), name="asset_path")
            handle = self._handle("asset", dtypes.string, ())
            self._initializers.append(ops.AssignVariableOp(handle, fed))
            self._nodes[tensor._key] = ops.ReadVariableOp(handle, dtype=dtypes.string)
        self._proto.asset_file_def.add(filename=name).tensor_info.name = fed.name
        return len(self._proto.asset_file_def) - 1

    def add_resource(
        self,
        handle: Tensor,
        create: ConcreteFunction,
        initialize: ConcreteFunction,
        states: Mapping[str, Any],
    ) -> None:
        """Add a resource. `states` is what the checkpoint has of it, by key."""
        self._resources.append((handle, create, initialize, states))

    def _call(self, concrete: ConcreteFunction, arguments: list[Any], nodes: Mapping[Any, Any]) -> list[Any]:
        return call_op(
            concrete._traced.function, [*arguments, *(nodes[x._key] for x in concrete.captured_inputs)]
        )

    def _add_signature(self, key: str, concrete: ConcreteFunction) -> None:
        saved = self._proto.signature_def[key]
        saved.method_name = "tensorflow/serving/predict"
        arguments = []
        for name, spec in sorted(concrete.structured_input_signature[1].items()):
            arguments.append(
                ops.Placeholder(dtype=spec.dtype, shape=spec.shape, name=valid_name(f"{key}_{name}"))
            )
            saved.inputs[name].CopyFrom(tensor_info(arguments[-1]))
        for name, value in concrete._traced.pack(self._call(concrete, arguments, self._nodes)).items():
            saved.outputs[name].CopyFrom(tensor_info(value))

    def _add_saver(self, object_graph: bytes, states: Mapping[str, Any]) -> None:
        graph = self._graph
        prefix = ops.Placeholder(dtype=dtypes.string, shape=(), name="saver_filename")
        values = {key: ops.ReadVariableOp(x, dtype=dtype) for key, (x, dtype) in self._variables.items()}
        endings = {key: state.read() for key, state in states.items()}
        values |= {key + end: tensor for key, tensors in endings.items() for end, tensor in tensors.items()}
        values[GRAPH_KEY] = ops.Identity(object_graph)
        names, whole = list(values), [""] * len(values)
        with graph.control_dependencies([ops.SaveV2(prefix, names, whole, list(values.values()))]):
            saved = ops.Identity(prefix, name="save")
        read = dict(
            zip(names, ops.RestoreV2(prefix, names, whole, dtypes=[x.dtype for x in values.values()]))
        )
        done = [ops.AssignVariableOp(handle, read[key]) for key, (handle, _) in self._variables.items()]
        done += [states[key].write({end: read[key + end] for end in ends}) for key, ends in endings.items()]
        with graph.control_dependencies(done):
            restore = ops.NoOp(name="restore")
        saver = self._proto.saver_def
        saver.filename_tensor_name, saver.save_tensor_name = prefix.name, saved.name
        saver.restore_op_name, saver.version = restore.name, saver.V2

    def finish(
        self, signatures: Mapping[str, ConcreteFunction], object_graph: bytes, gradients: Gradients
    ) -> Any:
        """The MetaGraphDef."""
        graph, proto = self._graph, self._proto
        states: dict[str, Any] = {}
        with graph.as_default():
            for handle, create, _, own in self._resources:
                node = self._nodes[handle._key] = self._call(create, [], self._nodes)[0]
                states |= {key: state._replace(handle=node) for key, state in own.items()}
            for _, _, initialize, _ in self._resources:
                self._call(initialize, [], self._nodes | self._fed)
                self._initializers.append(graph._operations[-1])
            with graph.control_dependencies(self._initializers):
                init = ops.NoOp(name="init")
            for key, concrete in signatures.items():
                self._add_signature(key, concrete)
            self._add_saver(object_graph, states)
        proto.collection_def["saved_model_main_op"].node_list.value.append(init.name)
        output = proto.signature_def[INIT_OP].outputs[INIT_OP]
        output.name, output.tensor_shape.unknown_rank = init.name, True
        proto.graph_def.CopyFrom(graph.as_graph_def(add_shapes=True))
        list_strings(proto.graph_def)
        library = proto.graph_def.library
        for definition in library.function:
            name = definition.signature.name
            _annotate(definition, self._functions[name], gradients.names[name])
        for name, function in gradients.functions.items():
            library.registered_gradients.add(registered_op_type=name, gradient_func=function)
        add_counters(library)
        strip_defaults(proto)
        used = sorted({node.op for node in _nodes(proto.graph_def)})
        proto.meta_info_def.stripped_op_list.op.extend(opdef.get(name).proto for name in used)
        return proto
