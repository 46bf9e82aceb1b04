"""Graph: operations that are built now and run later, on a TF_Graph."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, overload

from tfbind._dispatch import opdef
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._graph import nodes
from tfbind._graph.collections import GraphCollections
from tfbind._graph.default_session import session_for
from tfbind._graph.gradient_names import name_gradients
from tfbind._graph.graph_scopes import GraphScopes
from tfbind._graph.operation import Operation, SymbolicTensor
from tfbind._graph.scopes import using_graph
from tfbind._native import protos
from tfbind._native.handles import call_for_bytes, own
from tfbind._native.library import ffi, lib
from tfbind._runtime import origins
from tfbind._runtime.seeds import Streams
from tfbind._values import host
from tfbind._values.tensor import EagerTensor, Tensor

HIDDEN = "tfbind_tripwire_"  # begins the names of native nodes that sessions add for themselves
_KEPT_ELEMENTS = 1024  # a larger constant is read back from its node, so that it is not held twice


class Graph(GraphScopes, GraphCollections):
    """A dataflow graph. Inside `with graph.as_default()`, ops are added to it instead of being run.

    Example:
        >>> with tf.Graph().as_default() as graph:
        ...     _ = tf.square(tf.constant(2.0))
        >>> [op.type for op in graph.get_operations()]
        ['Const', 'Square']
    """

    outer_graph: Graph | None = None
    seed: int | None = None
    _follows_global_seed = False
    _tripwires: Any = None  # from the first run of a session on
    _seen_by_sessions = 0  # up to this id, a change to an operation would not reach a session

    _copied_origin: origins.Origin | None = None  # of the op that is being copied into the graph

    def __init__(self) -> None:
        super().__init__()
        self._c_graph = own(lib.TF_NewGraph(), lib.TF_DeleteGraph)
        lib.TF_SetRequireShapeInferenceFns(self._c_graph, False)
        self._operations: list[Operation] = []
        self._by_name: dict[str, Operation] = {}
        self._wrapped_up_to = 0  # the native position that `_wrap_new_operations` has reached
        self._collections = {}
        self._unfeedable: set[Any] = set()
        self._unfetchable: set[Operation] = set()
        self._functions: dict[str, Any] = {}  # the NativeFunctions that have been copied into it, by name
        self.kept: list[Any] = []  # what its ops need alive, such as Python callbacks
        self._finalized = False
        self._auto_random_seed = 0
        self._streams = Streams()

    def as_default(self) -> AbstractContextManager[Graph]:
        """A scope in which this thread's ops are added to this graph."""
        return using_graph(self)

    def _default_session(self) -> Any:
        return session_for(self, None)

    # Building

    def _capture(self, tensor: Any) -> Tensor:
        """This graph's tensor for one that is eager or belongs to another graph."""
        if type(tensor) is EagerTensor:
            return self._add_constant(tensor, None)
        raise ValueError(f"{tensor!r} belongs to another graph than the one that is being built.")

    def _home_of(self, values: Sequence[Any]) -> Graph:
        """The graph for an op on `values` while this one is the default: their own, if they share one."""
        if self.building_function:
            return self
        graphs = {getattr(value, "graph", None) for value in values} - {None}
        home: Any = graphs.pop() if len(graphs) == 1 else self
        return self if home.building_function else home

    def _extra_control_inputs(self, plan: Plan, inputs: Sequence[Tensor]) -> Sequence[Operation]:  # noqa: ARG002
        """What a new op must wait for, besides its scopes' control inputs."""
        return ()

    def _new_name(self, name: str) -> str:
        if self._finalized:
            raise RuntimeError("The graph is finalized, so nothing can be added to it.")
        if not isinstance(name, str):
            raise TypeError(f"The name of an op must be a string, but got {name!r}.")
        return name[:-1] if name[-1] == "/" else self.unique_name(name)

    def _add_op(self, plan: Plan, inputs: Sequence[Any], name: str | None) -> Operation:
        inputs, is_plain = list(inputs), True
        for at, tensor in enumerate(inputs):
            if type(tensor) is EagerTensor and not self.building_function:
                is_plain = False
            elif type(tensor) is EagerTensor or tensor.graph is not self:
                if (home := self._home_of(inputs)) is not self:
                    return home._add_op(plan, inputs, name)
                inputs[at] = self._capture(tensor)
        name = self._new_name(name or plan.type)
        for at, tensor in () if is_plain else enumerate(inputs):
            if type(tensor) is EagerTensor:
                inputs[at] = self._operand(tensor, name, plan.args[at].name)
        for value in plan.attrs.values():
            for item in value if type(value) is list else (value,):
                if hasattr(item, "_add_to_graph"):
                    item._add_to_graph(self)
        controls = self._scopes.controls
        if controls and not self.building_function:  # an input may wait for them already
            implied = {op for tensor in inputs for op in (tensor.op, *tensor.op._waits_for)}
            controls = tuple(op for op in controls if op not in implied)
        controls = (*controls, *self._extra_control_inputs(plan, inputs))
        op = self._finish(nodes.describe(self._c_graph, plan, inputs, name), plan, inputs, name, controls)
        if self._scopes.overrides:
            op._gradient_type = self._scopes.overrides.get(plan.type)
        return op

    def _operand(self, value: EagerTensor, op_name: str, arg_name: str) -> Tensor:
        """A constant for one input of one op, named after both."""
        scopes = self._scopes
        outer, scopes.name = scopes.name, op_name + "/"
        try:
            return self._add_constant(value, arg_name)
        finally:
            scopes.name = outer

    def _add_constant(self, value: EagerTensor, name: str | None) -> Tensor:
        dtype, count = value.dtype, math.prod(value._dims)
        if dtype._numpy is None:
            raise RuntimeError(
                f"An eager {dtype.name} tensor, such as the handle of a variable, cannot be used in a graph "
                "for sessions. Make it inside the graph, or use `function`."
            )
        if count * dtype.size >= 2**31:
            raise ValueError("A constant in a graph must be smaller than 2 GB. Feed the value instead.")
        name = self._new_name(name or "Const")
        plan, native = plan_for(opdef.get("Const"), {"dtype": dtype}), host.resolve(value._key)
        description = nodes.describe(self._c_graph, plan, (), name)
        lib.TF_SetAttrTensor(description, b"value", native, nodes.scratch.status)
        op = self._finish(description, plan, (), name, self._scopes.controls)
        if count <= _KEPT_ELEMENTS:
            op._constant = value
        return op.outputs[0]

    def _finish(
        self, description: Any, plan: Plan, inputs: Sequence[Any], name: str, controls: Sequence[Operation]
    ) -> Operation:
        scopes = self._scopes
        for control in controls:
            lib.TF_AddControlInput(description, control._c_op)
        if scopes.devices or scopes.colocations:
            self._describe_placement(description, nodes.scratch.status)
        op = Operation(self, nodes.finish(description, plan, inputs, name), name, plan.type)
        op._plan, op.inputs = plan, tuple(inputs)
        op._origin = self._copied_origin or origins.here(with_layer=True)
        if scopes.controls:
            op._waits_for = scopes.controls
        self._register(op, plan.outputs)
        if scopes.devices and any(map(callable, scopes.devices)):
            self._apply_devices(op)
        return op

    def _register(self, op: Operation, outputs: int) -> None:
        self._by_name[op.name] = op
        self._operations.append(op)
        op._id = len(self._operations)
        nodes.attach_outputs(op, outputs)  # last: the node is in the native graph even if this refuses it

    def _operation_of(self, c_op: Any) -> Operation:
        return self._by_name[ffi.string(lib.TF_OperationName(c_op)).decode()]

    def _wrap_new_operations(self) -> list[Operation]:
        """Make the Operations of nodes that were added natively, and return them."""
        added, position = [], ffi.new("size_t*", self._wrapped_up_to)
        while c_op := lib.TF_GraphNextOperation(self._c_graph, position):
            self._wrapped_up_to = position[0]
            name = ffi.string(lib.TF_OperationName(c_op)).decode()
            if name not in self._by_name and not name.startswith(HIDDEN):
                added.append(Operation(self, c_op, name, ffi.string(lib.TF_OperationOpType(c_op)).decode()))
                self._register(added[-1], lib.TF_OperationNumOutputs(c_op))
                self._name_counts.setdefault(name.lower(), 1)
        for op in added:  # only now, because a loop has edges from later nodes
            sources = (
                lib.TF_OperationInput((op._c_op, at)) for at in range(lib.TF_OperationNumInputs(op._c_op))
            )
            op.inputs = tuple(
                self._operation_of(source.oper).outputs[source.index]._as_tensor() for source in sources
            )
        return added

    @property
    def version(self) -> int:
        """A number that grows as operations are added."""
        return len(self._operations)

    @property
    def finalized(self) -> bool:
        """Whether `finalize` has been called."""
        return self._finalized

    def finalize(self) -> None:
        """Refuse any further operation or change to a collection."""
        self._finalized = True

    # Finding things

    def get_operations(self) -> list[Operation]:
        """All operations, in the order in which they were added."""
        return list(self._operations)

    def get_operation_by_name(self, name: str) -> Operation:
        """The operation of this name."""
        if not isinstance(name, str):
            raise TypeError(f"The name of an operation is a string, but got {name!r}.")
        return self._named(name, allow_tensor=False, allow_operation=True)

    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        """The tensor of this name, such as "add:0"."""
        if not isinstance(name, str):
            raise TypeError(f"The name of a tensor is a string, but got {name!r}.")
        return self._named(name, allow_tensor=True, allow_operation=False)

    @overload
    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, *, allow_operation: Literal[False]
    ) -> SymbolicTensor: ...
    @overload
    def as_graph_element(
        self, obj: Any, allow_tensor: Literal[False], allow_operation: bool = True
    ) -> Operation: ...
    @overload
    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> SymbolicTensor | Operation: ...
    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> SymbolicTensor | Operation:
        """The tensor or operation of this graph that `obj` is, names or stands for."""
        if isinstance(obj, (str, bytes)):
            return self._named(obj if isinstance(obj, str) else obj.decode(), allow_tensor, allow_operation)
        if hasattr(obj, "_as_graph_element"):
            obj = obj._as_graph_element()
        kinds = (SymbolicTensor,) * allow_tensor + (Operation,) * allow_operation
        if not isinstance(obj, kinds):
            wanted = " or ".join(["a tensor"] * allow_tensor + ["an operation"] * allow_operation)
            raise TypeError(f"{obj!r} is a {type(obj).__name__}, and not {wanted} of a graph.")
        if obj.graph is not self:
            raise ValueError(f"{obj!r} belongs to another graph.")
        return obj

    def _named(self, name: str, allow_tensor: bool, allow_operation: bool) -> Any:
        op_name, colon, index = name.partition(":")
        if colon and not (allow_tensor and index.isdigit()):
            raise ValueError(f"{name!r} is not the name of {'a tensor' if allow_tensor else 'an operation'}.")
        if not colon and not allow_operation:
            raise ValueError(f"{name!r} is not the name of a tensor, which would be like '{name}:0'.")
        op = self._by_name.get(op_name)
        if op is None:
            raise KeyError(f"The graph has no operation named {op_name!r}.")
        if colon and int(index) >= len(op.outputs):
            raise KeyError(f"There is no tensor {name!r}: the operation has {len(op.outputs)} outputs.")
        return op.outputs[int(index)] if colon else op

    def prevent_feeding(self, tensor: Any) -> None:
        """Make sessions refuse a value for this tensor."""
        self._unfeedable.add(tensor._key)

    def is_feedable(self, tensor: Any) -> bool:
        """Whether a session takes a value for this tensor."""
        return tensor._key not in self._unfeedable

    def prevent_fetching(self, op: Operation) -> None:
        """Make sessions refuse to fetch this operation or its outputs."""
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Any) -> bool:
        """Whether a session may fetch this."""
        return getattr(tensor_or_op, "op", tensor_or_op) not in self._unfetchable

    # Protos

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        """The GraphDef proto. With `add_shapes`, each node lists its static shapes in `_output_shapes`."""
        if from_version is not None:
            raise ValueError("`from_version` is not supported: a GraphDef always holds the whole graph.")
        graph_def = protos.GraphDef.FromString(call_for_bytes(lib.TF_GraphToGraphDef, self._c_graph))
        for at in reversed(range(len(graph_def.node) if self._tripwires else 0)):
            if graph_def.node[at].name.startswith(HIDDEN):
                del graph_def.node[at]
        name_gradients((node, self._by_name.get(node.name)) for node in graph_def.node)
        for definition in graph_def.library.function:
            if function := self._functions.get(definition.signature.name):
                name_gradients(zip(definition.node_def, (step.op for step in function.steps)))
        for node in graph_def.node if add_shapes else ():
            shapes = [tensor.shape.as_proto() for tensor in self._by_name[node.name].outputs]
            if shapes:
                node.attr["_output_shapes"].CopyFrom(protos.AttrValue(list={"shape": shapes}))
        return graph_def

    @property
    def graph_def_versions(self) -> Any:
        """The VersionDef proto."""
        return protos.VersionDef.FromString(call_for_bytes(lib.TF_GraphVersions, self._c_graph))
