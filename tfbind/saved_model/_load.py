"""Loading the object graph of a SavedModel."""

from __future__ import annotations

import functools
from typing import Any

from tfbind._graph.scopes import executing_eagerly_outside_functions, name_scope
from tfbind._native import errors
from tfbind._tracing.library import FunctionLibrary
from tfbind._values import dtypes
from tfbind._values.shape import TensorShape
from tfbind._variables.variable import Variable
from tfbind.io._paths import local_path
from tfbind.saved_model import _files, _structures
from tfbind.saved_model._functions import LoadedFunction, SavedTrace
from tfbind.saved_model._gradients import ForwardTensor
from tfbind.saved_model._library import SavedGradient, SavedLibrary
from tfbind.saved_model._objects import CallableObject, LoadedObject, LoadedResource, TableState, Unshared
from tfbind.saved_model._options import LoadOptions
from tfbind.saved_model._signatures import Signatures
from tfbind.train._checkpoint_files import CheckpointReader, eagerly
from tfbind.train._checkpoint_restore import check_fit, saved_nodes
from tfbind.train._trackable import VALUE
from tfbind.train._trackable_resources import Asset

_SEQUENCES = ("trackable_list_wrapper", "trackable_tuple_wrapper")


def _children(node: Any) -> dict[str, int]:
    return {child.local_name: child.node_id for child in node.children}


def _checkpoint_keys(nodes: Any, stored: Any) -> dict[int, dict[str, str]]:
    """For each node of the model, the keys that its counterpart in the checkpoint has, by attribute."""
    pairs, queue = {0: 0}, [0]
    for at in queue:  # which grows
        theirs = _children(stored[pairs[at]])
        for name, child in _children(nodes[at]).items():
            if child not in pairs and name in theirs:
                pairs[child] = theirs[name]
                queue.append(child)
    for at in queue:
        slots = stored[pairs[at]].slot_variables
        ids = {(x.original_variable_node_id, x.slot_name): x.slot_variable_node_id for x in slots}
        for slot in nodes[at].slot_variables:
            if (place := (pairs.get(slot.original_variable_node_id), slot.slot_name)) in ids:
                pairs[slot.slot_variable_node_id] = ids[place]
    return {at: {x.name: x.checkpoint_key for x in stored[other].attributes} for at, other in pairs.items()}


class _Loader:
    """Makes the objects. None of them refers back to it, so each is freed as soon as it is dropped."""

    def __init__(self, folder: str, meta_graph: Any) -> None:
        self._folder, self._meta_graph = folder, meta_graph
        self._nodes = meta_graph.object_graph_def.nodes
        self._library = SavedLibrary(meta_graph.graph_def.library, Unshared())
        self._reader = CheckpointReader(_files.variables_prefix(folder))
        self._keys = _checkpoint_keys(self._nodes, saved_nodes(self._reader))
        self._values = self._reader._read([keys[VALUE] for keys in self._keys.values() if VALUE in keys])
        self._made: dict[int, Any] = {}
        self._unlinked: list[int] = []

    def load(self) -> Any:
        """The root."""
        root = self._get(0, "model")
        if not isinstance(root, (LoadedObject, list, dict)):  # a function or a variable, with signatures
            if (signatures := _children(self._nodes[0]).get("signatures")) is not None:
                root.signatures = self._get(signatures)
        for at in self._unlinked:  # which grows
            self._link(self._made[at], self._nodes[at])
        traces = self._meta_graph.object_graph_def.concrete_functions
        for entry in self._meta_graph.graph_def.library.registered_gradients:
            if entry.gradient_func in traces:
                saved = traces[entry.gradient_func]
                gradient = SavedGradient(entry.gradient_func, saved.output_signature, self._bound(saved))
                self._library.gradients[entry.registered_op_type] = gradient
        for at in sorted(self._made):
            if isinstance(resource := self._made[at], LoadedResource):
                self._restore_state(resource, at)
                resource._initialize()
        return root

    def _get(self, at: int, name: str = "") -> Any:
        if at not in self._made:
            node = self._nodes[at]
            kind = node.WhichOneof("kind")
            make = getattr(self, f"_make_{kind}", None)
            self._made[at] = make and make(at, getattr(node, kind), name)
            if kind in ("user_object", "resource"):
                self._unlinked.append(at)
        return self._made[at]

    def _link(self, parent: Any, node: Any) -> None:
        if isinstance(parent, Signatures):
            return
        children = {name: self._get(child, name) for name, child in _children(node).items()}
        if isinstance(parent, list):
            size = max((int(name) + 1 for name in children if name.isdigit()), default=0)
            parent += [children.get(str(at)) for at in range(size)]
        else:
            if node.slot_variables:
                children["_slot_variables"] = [
                    self._get(x.slot_variable_node_id) for x in node.slot_variables
                ]
            (parent if isinstance(parent, dict) else vars(parent)).update(children)

    def _make_user_object(self, at: int, saved: Any, _: str) -> Any:
        children = _children(self._nodes[at])
        if saved.identifier == "signature_map":
            bare = {key: self._nodes[child].bare_concrete_function for key, child in children.items()}
            traces = {key: self._trace(x.concrete_function_name) for key, x in bare.items()}
            return Signatures({key: functools.partial(traces[key].bare, x) for key, x in bare.items()})
        if saved.identifier in _SEQUENCES and all(name.isdigit() for name in children):
            return []
        if saved.identifier == "trackable_dict_wrapper":
            return {}
        return CallableObject() if "__call__" in children else LoadedObject()

    def _make_variable(self, at: int, saved: Any, _: str) -> Variable:
        key, shape = self._keys.get(at, {}).get(VALUE), TensorShape(saved.shape)
        if key is None:
            message = f"The checkpoint {self._reader._prefix} has no value for the variable {saved.name!r}."
            raise errors.NotFoundError(None, None, message)
        check_fit(self._reader, key, saved.name, dtypes.as_dtype(saved.dtype), shape)
        options = {"synchronization": saved.synchronization, "aggregation": saved.aggregation}
        return Variable(self._values.pop(key), saved.trainable, name=saved.name, shape=shape, **options)

    @functools.cached_property
    def _constants(self) -> dict[str, Any]:
        return {node.name: node for node in self._meta_graph.graph_def.node if node.op == "Const"}

    def _make_constant(self, _: int, saved: Any, __: str) -> Any:
        return _structures.constant(self._constants[saved.operation].attr["value"].tensor)

    def _make_asset(self, _: int, saved: Any, __: str) -> Asset:
        filename = self._meta_graph.asset_file_def[saved.asset_file_def_index].filename
        return Asset(_files.asset_path(self._folder, filename))

    def _make_resource(self, at: int, _: Any, __: str) -> LoadedResource:
        saved = self._nodes[_children(self._nodes[at])["_create_resource"]].function
        library = FunctionLibrary(self._meta_graph.graph_def.library, Unshared(anonymous=True))
        create = LoadedFunction(
            "create", saved.function_spec, [self._trace(saved.concrete_functions[0], library)]
        )
        resource = LoadedResource()
        resource.resource_handle = create()
        self._made[_children(self._nodes[at])["_create_resource"]] = create
        return resource

    def _make_function(self, _: int, saved: Any, name: str) -> LoadedFunction:
        return LoadedFunction(name, saved.function_spec, [*map(self._trace, saved.concrete_functions)])

    def _make_bare_concrete_function(self, _: int, saved: Any, __: str) -> Any:
        return self._trace(saved.concrete_function_name).bare(saved)

    def _trace(self, name: str, library: FunctionLibrary | None = None) -> SavedTrace:
        saved = self._meta_graph.object_graph_def.concrete_functions[name]
        return SavedTrace(library or self._library, name, saved, self._bound(saved), self._folder)

    def _bound(self, saved: Any) -> list[Any]:
        bound = [self._get(at) for at in saved.bound_inputs]
        return [x.asset_path if isinstance(x, Asset) else getattr(x, "resource_handle", x) for x in bound]

    def _make_captured_tensor(self, _: int, saved: Any, __: str) -> ForwardTensor:
        return ForwardTensor(saved.concrete_function, saved.name)

    def _restore_state(self, resource: LoadedResource, at: int) -> None:
        states = {}
        for name, key in self._keys.get(at, {}).items():
            if not self._reader.has_tensor(f"{key}-keys"):
                raise ValueError(f"{self._folder} holds the state {key!r}, of a kind that is not supported.")
            keys, values = self._reader._read([f"{key}-keys", f"{key}-values"]).values()
            states[name] = TableState(resource.resource_handle, keys.dtype, values.dtype)
            states[name].write({"-keys": keys, "-values": values})
        resource._checkpoint_states = states


def load(export_dir: Any, tags: Any = None, options: LoadOptions | None = None) -> Any:
    """An object with a SavedModel's `signatures`, and with the variables and functions that were saved.

    A SavedModel is a program that can read and write files, so load only those that you trust. `tags`
    chooses among the graphs of a TensorFlow 1 model that has several.

    Args:
        export_dir: The folder of the model.
        tags: A tag or a set of them.
        options: A `LoadOptions`.

    Example:
        >>> module = tf.Module()
        >>> module.weight = tf.Variable(3.0)
        >>> tf.saved_model.save(module, "model")
        >>> float(tf.saved_model.load("model").weight)
        3.0
    """
    if not isinstance(options, (LoadOptions, type(None))):
        raise TypeError(f"`options` must be a LoadOptions, but got {options!r}.")
    if not executing_eagerly_outside_functions():
        raise RuntimeError(
            "saved_model.load needs eager execution. For a session, use compat.v1.saved_model.load."
        )
    folder = local_path(export_dir)
    meta_graph = _files.read_meta_graph(folder, tags)
    try:
        with eagerly(), name_scope(""):
            if meta_graph.HasField("object_graph_def"):
                root = _Loader(folder, meta_graph).load()
            else:
                from tfbind.saved_model._load_v1 import load_v1

                root = load_v1(folder, meta_graph)
    except (KeyError, IndexError, RecursionError) as error:
        raise OSError(f"The program of the SavedModel {folder} is corrupt: {error!r}") from error
    if isinstance(root, LoadedObject):
        root.tensorflow_version = meta_graph.meta_info_def.tensorflow_version
        root.tensorflow_git_version = meta_graph.meta_info_def.tensorflow_git_version
    return root
