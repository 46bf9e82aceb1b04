"""The nodes of a graph and their outputs: Operation and SymbolicTensor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tfbind._dispatch import attrs, opdef
from tfbind._dispatch.opdef import Arg
from tfbind._dispatch.plan import Plan
from tfbind._graph import folding, scopes
from tfbind._graph.default_session import session_for
from tfbind._native import errors, protos
from tfbind._native.handles import buffer_bytes, call, call_for_bytes, own
from tfbind._native.library import ffi, lib
from tfbind._runtime.device_spec import DeviceSpec
from tfbind._values import dtypes
from tfbind._values.layout import Layout
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import HandleData, Tensor

if TYPE_CHECKING:
    from tfbind._graph.graph import Graph


class Key:
    """What stands for a symbolic tensor in tapes and tables of gradients."""

    __slots__ = ("layout", "tensor")
    layout: Layout  # never of a ref dtype
    tensor: SymbolicTensor


class SymbolicTensor(Tensor):
    """An output of an operation in a graph. It has a value only while the graph runs."""

    __slots__ = ("op", "value_index", "graph", "_c_output")
    _folded: np.ndarray | None = None  # see folding.py

    def __init__(self, op: Operation, value_index: int, key: Key) -> None:
        self.op = op
        self.value_index = value_index
        self.graph: Graph = op.graph
        self._c_output = (op._c_op, value_index)  # cffi takes this as a TF_Output
        self._key = key

    @property
    def name(self) -> str:
        """The operation's name, a colon, and the number of this output."""
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        """The device that was asked for, or ""."""
        return self.op.device

    @property  # type: ignore[override]
    def _handle_data(self) -> HandleData | None:
        """The library carries this from op to op, so it is asked each time."""
        if self._key.layout.dtype._numpy is not None:
            return None
        found = lib.TF_GetHandleShapeAndType(self.graph._c_graph, self._c_output)
        if not found:
            return None
        data = buffer_bytes(own(found, lib.TF_DeleteBuffer))
        parts = protos.CppShapeInferenceResult.HandleData.FromString(data).shape_and_type
        if not parts or parts[0].dtype not in dtypes.BY_ENUM:
            return None
        return HandleData(dtypes.BY_ENUM[parts[0].dtype], TensorShape(parts[0].shape))

    @_handle_data.setter
    def _handle_data(self, data: HandleData | None) -> None:
        if data is None or data == self._handle_data:
            return
        proto = protos.CppShapeInferenceResult.HandleData(is_set=True)
        part = proto.shape_and_type.add(dtype=data.dtype.as_datatype_enum, shape=data.shape.as_proto())
        if self.dtype is dtypes.variant:
            part.type.type_id = "TFT_ARRAY"  # without it, TensorListPopBack refuses the list
        encoded = proto.SerializeToString()
        call(lib.TF_SetHandleShapeAndType, self.graph._c_graph, self._c_output, encoded, len(encoded))

    def _static_value(self) -> np.ndarray | None:
        return folding.fold(self)

    def set_shape(self, shape: Any) -> None:
        """Add what `shape` says to the static shape. It is not checked when the graph runs."""
        layout = self._key.layout
        shape = TensorShape(shape)
        if not layout.shape.is_compatible_with(shape):
            raise ValueError(f"{self.name} has the shape {layout.shape}, so it cannot be given {shape}.")
        dims = layout.shape.merge_with(shape)._dims
        if dims != layout.dims:
            self._set_native_shape(dims)
            self._key.layout = Layout(layout.dtype, dims)

    def _set_native_shape(self, dims: Any) -> None:
        sizes = [-1 if size is None else size for size in dims or ()]
        rank = -1 if dims is None else len(sizes)
        call(lib.TF_GraphSetTensorShape, self.graph._c_graph, self._c_output, sizes, rank)

    def consumers(self) -> list[Operation]:
        """The operations that take this tensor as an input."""
        count = lib.TF_OperationOutputNumConsumers(self._c_output)
        found = ffi.new("TF_Input[]", count)
        count = min(count, lib.TF_OperationOutputConsumers(self._c_output, found, count))
        return [self.graph._operation_of(found[at].oper) for at in range(count)]

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """The value, computed in `session` or else in the default session."""
        return session_for(self.graph, session).run(self, feed_dict)

    def __bool__(self) -> NoReturn:
        raise errors.OperatorNotAllowedInGraphError(
            f"{self.name} has no value while its graph is being built, so Python cannot branch on it. "
            "Use `cond` or `while_loop`, or run the code eagerly."
        )

    def __iter__(self) -> Iterator[Tensor]:
        dims = self._dims
        if not dims or dims[0] is None:
            raise errors.OperatorNotAllowedInGraphError(
                f"Python cannot iterate over {self.name}, whose shape is {self.shape}. Use `map_fn` or "
                "`while_loop`, or run the code eagerly."
            )
        return super().__iter__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise NotImplementedError(f"{self.name} has no value yet, so it cannot be passed to NumPy.")

    def _compares_elements(self) -> bool:
        """In a graph for sessions, tensors are the keys of feeds, so there `==` is identity."""
        return self.graph.building_function and scopes.outside_functions(self.graph) is None

    def __eq__(self, other: Any) -> Any:
        if self._compares_elements():
            return super().__eq__(other)
        return isinstance(other, SymbolicTensor) and other._key is self._key

    def __ne__(self, other: Any) -> Any:
        return super().__ne__(other) if self._compares_elements() else not self == other

    def __hash__(self) -> int:
        return super().__hash__() if self._compares_elements() else id(self._key)

    def __copy__(self) -> SymbolicTensor:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self.name} is part of a graph, so it cannot be pickled or deep-copied.")

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __str__(self) -> str:
        shape = "" if self._dims is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'


class RefTensor(SymbolicTensor):
    """A reference to the memory of a ref variable. As a value it is a twin of plain dtype, with its key."""

    __slots__ = ()

    @property
    def dtype(self) -> dtypes.DType:
        """The `_ref` form of the type of the elements."""
        return self._key.layout.dtype._as_ref

    def _as_tensor(self) -> Tensor:
        return SymbolicTensor(self.op, self.value_index, self._key)

    def _as_operand(self) -> Tensor:
        return self._as_tensor()

    def _as_input(self, arg: Arg) -> Tensor:
        return self if arg.is_ref else self._as_tensor()


def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether this is a tensor of a graph."""
    return isinstance(tensor, SymbolicTensor)


class Operation:
    """A node of a graph. Calling an op function while a graph is the default makes one."""

    _gradient_rule: Any = None  # a Rule that `gradients` uses instead of the table's
    _gradient_type: str | None = None  # the op type whose rule applies, from `gradient_override_map`
    _constant: Any = None  # the eager value of a small Const
    _origin: Any = None  # an `origins.Origin`
    _original_op = None  # TensorFlow's gradient nodes name their forward node here, and test helpers read it
    _plan: Plan | None = None
    _waits_for: tuple[Operation, ...] = ()  # the control dependencies in whose scope it was made

    def __init__(self, graph: Graph, c_op: Any, name: str, op_type: str) -> None:
        self.graph = graph
        self._c_op = c_op
        self.name = name
        self.type = op_type
        self.inputs: Sequence[SymbolicTensor] = ()
        self.outputs: list[SymbolicTensor] = []
        self._id = 0  # counts from 1, in the order of creation

    @property
    def plan(self) -> Plan:
        """The plan that built this node, or for an imported node one that would."""
        if self._plan is None:
            definition = opdef.find(self.type) or opdef.OpDef(self.op_def)
            given = {
                name: attrs.decode(value)
                for name, value in self.node_def.attr.items()
                if name in definition.attrs and name not in definition.inferred_attrs
            }
            lengths = tuple(
                call(lib.TF_OperationInputListLength, self._c_op, arg.name.encode()) if arg.is_list else -1
                for arg in definition.inputs
            )
            self._plan = Plan(definition, given, lengths)
        return self._plan

    @property
    def device(self) -> str:
        """The device that was asked for, or ""."""
        return ffi.string(lib.TF_OperationDevice(self._c_op)).decode()

    def _set_device(self, device: Any) -> None:
        name = device.to_string() if isinstance(device, DeviceSpec) else device or ""
        lib.TF_SetRequestedDevice(self.graph._c_graph, self._c_op, name.encode())

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that must have run before this one, besides those that make its inputs."""
        count = lib.TF_OperationNumControlInputs(self._c_op)
        found = ffi.new("TF_Operation*[]", count)
        lib.TF_OperationGetControlInputs(self._c_op, found, count)
        return sorted(map(self.graph._operation_of, found), key=lambda op: op._id)

    @property
    def node_def(self) -> Any:
        """The NodeDef proto."""
        return protos.NodeDef.FromString(call_for_bytes(lib.TF_OperationToNodeDef, self._c_op))

    @property
    def op_def(self) -> Any:
        """The OpDef proto of this operation's type."""
        data = call_for_bytes(lib.TF_GraphGetOpDef, self.graph._c_graph, self.type.encode())
        return protos.OpDef.FromString(data)

    def get_attr(self, name: str) -> Any:
        """The value of an attr. A string is bytes, and a shape is a TensorShape."""
        plan = self._plan
        if plan is not None and name in plan.attrs and name in plan.op.function_attrs:
            return plan.attrs[name]
        try:
            data = call_for_bytes(lib.TF_OperationGetAttrValueProto, self._c_op, name.encode())
        except errors.InvalidArgumentError:
            raise ValueError(f"The operation {self.name!r} has no attr named {name!r}.") from None
        return attrs.decode(protos.AttrValue.FromString(data))

    def colocation_groups(self) -> list[bytes]:
        """The groups, as b"loc:@name", whose device this operation shares."""
        try:
            groups = [group for group in self.get_attr("_class") if group.startswith(b"loc:@")]
        except ValueError:
            groups = []
        return groups or [f"loc:@{self.name}".encode()]

    def values(self) -> tuple[SymbolicTensor, ...]:
        """The outputs."""
        return tuple(self.outputs)

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this operation in `session`, or else in the default session."""
        session_for(self.graph, session).run(self, feed_dict)

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> NoReturn:
        raise TypeError(f"The operation {self.name!r} is not a tensor. Use one of its `outputs`.")

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"

    def __str__(self) -> str:
        return str(self.node_def)
