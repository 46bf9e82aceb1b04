"""The half of Variable that only a graph for sessions needs: its nodes, initializer and collections."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._dispatch.guards.variables import distrust_shape
from tfbind._graph.collections import GraphKeys
from tfbind._graph.default_session import session_for
from tfbind._native import protos
from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables import initial_values

if TYPE_CHECKING:
    from tfbind._graph.graph import Graph
    from tfbind._graph.operation import Operation


class InGraph(Operand):
    """An eager variable has no graph, initializer or initial value."""

    _graph: Any = None
    _initializer: Any = None
    _initial_value: Any = None
    _snapshot: Any = None  # the tensor that a session fetches for the variable
    _collections: Any = None  # set before __init__, by compat.v1
    _is_resource = True
    _enforces_shape = False  # as in TensorFlow, only one that is fully known
    handle: Any
    _name: str
    _dtype: Any
    _shape: TensorShape
    _trainable: bool

    def _build(self, initial_value: Any, name: str, dtype: Any, shape: Any, validate_shape: bool) -> None:
        graph = self._graph = local.graph
        with graph.control_dependencies(None), graph.name_scope(name) as scope:
            with graph.name_scope("Initializer"):
                given = initial_value() if callable(initial_value) else initial_value
                value: Any = convert_to_tensor(given, dtype, name="initial_value")
                if type(value) is EagerTensor or value.graph is not graph:
                    value = graph._capture(value)
                self._initial_value = initial_values.guarded(value)
            self._describe(value, shape, validate_shape)
            self._add_nodes(scope, validate_shape)
        self._name = self.handle.name
        self.handle.op._variable = self
        keys = [GraphKeys.GLOBAL_VARIABLES] if self._collections is None else list(self._collections)
        graph.add_to_collections(keys + [GraphKeys.TRAINABLE_VARIABLES] * bool(self._trainable), self)

    def _describe(self, value: Tensor, shape: Any, validate_shape: bool) -> None:
        self._dtype, self._shape = value.dtype, value.shape if shape is None else TensorShape(shape)
        self._enforces_shape = validate_shape and self._shape.is_fully_defined()
        if shape is not None and validate_shape and not self._shape.is_compatible_with(value.shape):
            raise ValueError(f"The initial value has the shape {value.shape}, but `shape` is {self._shape}.")

    def _add_nodes(self, scope: str, validate_shape: bool) -> None:  # noqa: ARG002
        self.handle = ops.VarHandleOp(
            dtype=self._dtype, shape=self._shape, shared_name=scope[:-1], name=scope
        )
        if not self._enforces_shape:
            distrust_shape(self.handle)
        self._initializer = ops.AssignVariableOp(self.handle, self._initial_value, name="Assign")
        self._snapshot = ops.ReadVariableOp(self.handle, dtype=self._dtype, name="Read/ReadVariableOp")

    def _restore(self, variable_def: Any, import_scope: str | None) -> None:
        """Stand for nodes that are in the default graph already."""
        graph = self._graph = local.graph
        if graph is None:
            raise ValueError("`variable_def` describes nodes of a graph, so it cannot be used eagerly.")

        def element(name: str) -> Any:
            return (
                graph.as_graph_element(f"{import_scope}/{name}" if import_scope else name) if name else None
            )

        self.handle = element(variable_def.variable_name)
        self._initializer = element(variable_def.initializer_name)
        self._initial_value = element(variable_def.initial_value_name)
        self._name, self._trainable = self.handle.name, variable_def.trainable
        self._dtype, self._shape = self.handle.op.get_attr("dtype"), self.handle.op.get_attr("shape")
        distrust_shape(self.handle)  # a VariableDef does not tell whether `validate_shape` was on
        self._snapshot = element(variable_def.snapshot_name)
        self.handle.op._variable = self

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The VariableDef that names this variable's nodes, or None if they are outside `export_scope`."""
        prefix = f"{export_scope}/" if export_scope else ""
        if not self.op.name.startswith(prefix):
            return None
        parts = dict(variable=self.handle, initializer=self._initializer, snapshot=self._snapshot)
        parts.update(initial_value=self._initial_value)
        names = {
            f"{role}_name": part.name.removeprefix(prefix) for role, part in parts.items() if part is not None
        }
        return protos.VariableDef(is_resource=self._is_resource, trainable=self._trainable, **names)

    def _as_graph_element(self) -> Any:
        return self.handle if self._graph is None else self._snapshot

    def _needs_graph(self, what: str, error: type[Exception] = AttributeError) -> None:
        if self._graph is None:
            raise error(f"{self._name} is an eager variable, so it has no `{what}`.")

    @property
    def graph(self) -> Graph:
        """The graph that holds the variable."""
        self._needs_graph("graph")
        return self._graph

    @property
    def op(self) -> Operation:
        """The operation that stands for the variable."""
        self._needs_graph("op")
        return self.handle.op

    @property
    def initializer(self) -> Operation | None:
        """The operation that assigns the initial value. None for an eager variable."""
        return self._initializer

    @property
    def initial_value(self) -> Tensor:
        """The tensor that the initializer assigns."""
        self._needs_graph("initial_value", RuntimeError)
        return self._initial_value

    def is_initialized(self, name: str | None = None) -> Tensor:
        """Whether the variable has a value, as a bool tensor."""
        return ops.VarIsInitializedOp(self.handle, name=name)

    def initialized_value(self) -> Tensor:
        """The value, or the initial value in a run in which the variable has none yet."""
        return self._as_tensor() if self._graph is None else initial_values.initialized_value(self)

    def eval(self, session: Any = None) -> Any:
        """The value in `session`, or else in the default session."""
        self._needs_graph("eval", RuntimeError)
        return self._as_graph_element().eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        """Give the variable a value in a session, without adding to the graph."""
        if self._graph is None:
            self.assign(value)  # type: ignore[attr-defined]
            return
        session = session_for(self._graph, session)
        session._assign(self._initializer, self._initializer.inputs[1], value)

    def __eq__(self, other: Any) -> Any:
        return super().__eq__(other) if self._graph is None else self is other

    def __ne__(self, other: Any) -> Any:
        return super().__ne__(other) if self._graph is None else self is not other

    def __hash__(self) -> int:
        return super().__hash__() if self._graph is None else id(self)
