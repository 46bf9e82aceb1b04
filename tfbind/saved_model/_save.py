"""Saving: the object graph with its functions, for loaders in Python."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from tfbind._graph.scopes import inside_function
from tfbind._native import protos
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.function import Function, function
from tfbind._values import dtypes
from tfbind._values.specs import TensorSpec
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables.variable import Variable
from tfbind.io._paths import local_path
from tfbind.saved_model import _files, _signatures, _structures
from tfbind.saved_model._gradients import ForwardTensor, Gradients
from tfbind.saved_model._options import SaveOptions
from tfbind.saved_model._serving import ServingGraph
from tfbind.saved_model._signatures import Signatures
from tfbind.train import _trackable
from tfbind.train._checkpoint_files import eagerly, write_tensors
from tfbind.train._trackable import ObjectGraph
from tfbind.train._trackable_resources import Asset, Resource

_LEAVES = (Variable, Function, ConcreteFunction, Signatures)
_IDENTIFIERS = {
    Signatures: "signature_map",
    list: "trackable_list_wrapper",
    tuple: "trackable_tuple_wrapper",
    dict: "trackable_dict_wrapper",
    object: "_generic_user_object",
}


def _without_arguments(method: Any) -> Any:
    return lambda: method()


def _children(value: Any) -> dict[Any, Any]:
    """The edges of a checkpoint, and those to functions, which may be methods."""
    if isinstance(value, Signatures):
        return dict(value)
    is_owner = _trackable.is_owner(value)
    found = {
        name: child
        for name, child in _trackable.edges(value).items()
        if isinstance(child, Resource) or not _trackable.states_of(child)  # an iterator is no part of a model
        if _trackable.is_followed(child, _LEAVES) or (is_owner and type(child) is list and not child)
    }
    if hasattr(type(value), "_saved_model_edges"):
        found |= _trackable.edges(value._saved_model_edges())
    for cls in type(value).__mro__ if is_owner else ():
        for name in vars(cls):
            if isinstance(vars(cls)[name], Function) and isinstance(method := getattr(value, name), Function):
                found.setdefault(name, method)
    if isinstance(value, Resource):
        for name in ("_create_resource", "_initialize", "_destroy_resource"):
            if not isinstance(found.get(name), Function):
                found[name] = function(_without_arguments(getattr(value, name)), (), autograph=False)
    return found


def _traces(saved: Function) -> list[ConcreteFunction]:
    if saved.input_signature is not None and not saved._concrete_functions():
        saved.get_concrete_function()
    return saved._concrete_functions()


def _keyword_parameters(names: list[str]) -> Any:
    arguments = inspect.FullArgSpec([], None, None, None, names, None, {})
    return {"fullargspec": _structures.encode(arguments), "input_signature": _structures.encode(None)}


class _Export:
    """Describes an object graph as a SavedObjectGraph, while a ServingGraph gets the nodes and functions."""

    def __init__(self, root: Any, signatures: Any, options: SaveOptions) -> None:
        for value in ObjectGraph(root, _children).objects:  # tracing may make variables, so it comes first
            if isinstance(value, Function):
                _traces(value)
        if not isinstance(_trackable.edges(root).get("signatures"), (Signatures, type(None))):
            raise ValueError("The attribute `signatures` is kept for the model's signatures. Rename yours.")
        self.signatures = _signatures.chosen(root, signatures, _children(root))
        mapping = Signatures({key: lambda x=x: x for key, x in self.signatures.items()})  # type: ignore[misc]
        extra = {"signatures": mapping}
        self.graph = ObjectGraph(root, lambda value: _children(value) | (extra if value is root else {}))
        self.contents = self.graph.contents()
        self.serving = ServingGraph()
        self.gradients = Gradients(options.experimental_custom_gradients)
        self.proto = protos.SavedObjectGraph()
        self._nodes: dict[Any, int] = {}  # by the key of a tensor that functions may capture
        for at, value in enumerate(self.graph.objects):
            for kind, name in ((Variable, "handle"), (Resource, "resource_handle"), (Asset, "asset_path")):
                if isinstance(value, kind):
                    if type(tensor := getattr(value, name)) is not EagerTensor:
                        raise ValueError(f"{self.graph.paths[at]} is part of a graph, so it cannot be saved.")
                    self._nodes[tensor._key] = at
        for at, value in enumerate(self.graph.objects):  # which grows by constants
            self.graph.link(at, node := self.proto.nodes.add())
            self._describe(at, value, node)

    def _describe(self, at: int, value: Any, node: Any) -> None:
        if isinstance(value, Variable):
            saved = node.variable
            saved.name, saved.trainable = value._name.removesuffix(":0"), value.trainable
            saved.dtype = value.dtype.as_datatype_enum
            saved.shape.CopyFrom(value.shape.as_proto())
            saved.synchronization, saved.aggregation = value.synchronization.value, value.aggregation.value
            self.serving.add_variable(value, self.graph.key(at))
        elif isinstance(value, Tensor):
            node.constant.operation = self.serving.add_constant(value)
        elif isinstance(value, ForwardTensor):
            node.captured_tensor.concrete_function, node.captured_tensor.name = value
        elif isinstance(value, Asset):
            node.asset.asset_file_def_index = self.serving.add_asset(value.asset_path)
        elif isinstance(value, Resource):
            self._describe_resource(at, value, node)
        elif isinstance(value, Function):
            self._describe_function(self.graph.paths[at], value, node.function)
        elif isinstance(value, ConcreteFunction):
            self._describe_concrete(self.graph.paths[at], value, node.bare_concrete_function)
        else:
            node.user_object.identifier = next(x for cls, x in _IDENTIFIERS.items() if isinstance(value, cls))
            node.user_object.version.producer = node.user_object.version.min_consumer = 1

    def _describe_resource(self, at: int, resource: Resource, node: Any) -> None:
        node.resource.SetInParent()
        methods = [self.graph.objects[self.graph.edges[at][x]] for x in ("_create_resource", "_initialize")]
        states = {self.graph.key(at, name): state for name, state in _trackable.states_of(resource).items()}
        create, initialize = (_traces(method)[0] for method in methods)
        self.serving.add_resource(resource.resource_handle, create, initialize, states)
        for name, state in _trackable.states_of(resource).items():
            saver = node.saveable_objects[name]
            saver.save_function, saver.restore_function = (self.graph.add(x, name) for x in state.functions)

    def _describe_function(self, path: str, value: Function, saved: Any) -> None:
        saved.function_spec.CopyFrom(
            _structures.encode_parameters(value._parameters.signature, value.input_signature)
        )
        for concrete in _traces(value):
            try:
                saved.concrete_functions.append(self._add_trace(path, concrete))
            except _structures.Unsupported as error:
                warnings.warn(f"A trace of {path} is not saved, because {error}.", stacklevel=5)

    def _describe_concrete(self, path: str, concrete: ConcreteFunction, saved: Any) -> None:
        try:
            saved.concrete_function_name = self._add_trace(path, concrete)
        except _structures.Unsupported as error:
            raise ValueError(f"{path} cannot be saved, because {error}.") from None
        names = _signatures.argument_names(concrete)
        saved.argument_keywords.extend(names)
        saved.allowed_positional_arguments = len(names)
        if concrete._parameters is not None:
            saved.function_spec.CopyFrom(_structures.encode_parameters(concrete._parameters.signature))
        elif not concrete.structured_input_signature[0]:
            saved.allowed_positional_arguments = int(len(names) == 1)
            if all(name.isidentifier() for name in names):
                saved.function_spec.CopyFrom(protos.FunctionSpec(**_keyword_parameters(names)))

    def _add_trace(self, path: str, concrete: ConcreteFunction) -> str:
        name = self._add_function(path, concrete, concrete.captured_inputs)
        for gradient in self.gradients.of(path, concrete._traced.function):
            self._add_function(f"A custom gradient in {path}", *gradient)
        return name

    def _add_function(self, path: str, concrete: ConcreteFunction, bound: Sequence[Any]) -> str:
        name = concrete._traced.function.name
        outputs = concrete._traced.output_specs
        for key, spec in outputs.items() if type(outputs) is dict else ():
            if type(spec) is TensorSpec and isinstance(key, str):
                outputs[key] = TensorSpec.from_spec(spec, key)
        saved = protos.SavedConcreteFunction(
            canonicalized_input_signature=_structures.encode(concrete.structured_input_signature),
            output_signature=_structures.encode(outputs),
        )
        saved.bound_inputs.extend(self._node_of(path, tensor) for tensor in bound)
        self.proto.concrete_functions[name].CopyFrom(saved)
        self.serving.add_function(path, concrete._traced.function)
        return name

    def _node_of(self, path: str, tensor: Any) -> int:
        if isinstance(tensor, ForwardTensor):
            return self.graph.add(tensor, "")
        if tensor._key not in self._nodes:
            if type(tensor) is not EagerTensor or tensor.dtype in (dtypes.resource, dtypes.variant):
                variable = getattr(tensor, "_variable", lambda: None)()
                what = (
                    f"a {tensor.dtype.name} tensor" if variable is None else f"the variable {variable._name}"
                )
                raise AssertionError(
                    f"{path} uses {what}, which the saved object does not lead to. Assign the variable or "
                    "table to an attribute of that object."
                )
            value: Any = tensor
            if hasattr(tensor, "_is_asset"):  # of an Asset that only the function holds
                value = Asset(tensor)
                value._path = tensor
            self._nodes[tensor._key] = self.graph.add(value, "")
        return self._nodes[tensor._key]


def save(
    obj: Any,
    export_dir: Any,
    signatures: Mapping[str, Any] | Function | ConcreteFunction | None = None,
    options: SaveOptions | None = None,
) -> None:
    """Write `obj` with the variables, tables, assets and traced functions that its attributes lead to.

    `signatures` is what a server offers: a concrete function or a `function` with an `input_signature`, or
    a dict of those. A model that is in the folder already is replaced all at once.

    Args:
        obj: A `Module`, a Keras model or another object that a checkpoint follows.
        export_dir: A local folder.
        signatures: By default, its one function with an `input_signature`, if it has one.
        options: A `SaveOptions`.

    Example:
        >>> module = tf.Module()
        >>> module.double = tf.function(lambda x: x * 2, [tf.TensorSpec([])])
        >>> tf.saved_model.save(module, "doubler")
        >>> tf.saved_model.contains_saved_model("doubler")
        True
    """
    if inside_function():
        raise AssertionError("saved_model.save cannot be part of a `function`. Call it outside.")
    if not isinstance(options, (SaveOptions, type(None))):
        raise TypeError(f"`options` must be a SaveOptions, but got {options!r}.")
    if not _trackable.is_owner(obj) and not isinstance(obj, (Variable, Function, ConcreteFunction)):
        raise ValueError(f"`obj` must be a Module, a layer or a Checkpoint, but got {obj!r}.")
    folder, options = local_path(export_dir), options or SaveOptions()
    with eagerly():
        export = _Export(obj, signatures, options)
        object_graph = export.contents[_trackable.GRAPH_KEY]
        meta_graph = export.serving.finish(export.signatures, object_graph, export.gradients)
    meta_graph.meta_info_def.tags.extend(["serve", *(options.extra_tags or ())])
    meta_graph.object_graph_def.CopyFrom(export.proto)
    with _files.writing(folder, meta_graph, export.serving.assets) as prefix:
        write_tensors(prefix, export.contents)
