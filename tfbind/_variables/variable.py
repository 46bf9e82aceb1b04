"""Variable: a tensor that can be changed, behind a resource handle."""
# ruff: noqa: ARG002  (a resource variable always locks, and is never cached on another device)

from __future__ import annotations

import enum
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tfbind._dispatch import slicing
from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards.variables import distrust_shape
from tfbind._dispatch.op_functions import ByDType, unguarded
from tfbind._dispatch.opdef import Arg
from tfbind._graph.scopes import init_scope, inside_function
from tfbind._native.library import lib
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.operand import AsNumber, Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables import deferred, serials
from tfbind._variables.creators import Creatable
from tfbind._variables.in_graph import InGraph
from tfbind._variables.scatter import ScatterUpdates

if TYPE_CHECKING:
    from tfbind._graph.operation import Operation

# The runtime gives each handle with this name a variable of its own, and frees it with the handle.
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
_changes = lib.tfb_changes
_READ = ByDType("ReadVariableOp", "dtype")
_ASSIGN = unguarded("AssignVariableOp")


class VariableSynchronization(enum.Enum):
    """When the copies of a distributed variable are brought together."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(enum.Enum):
    """How the copies of a distributed variable, or their updates, are combined."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3


class Variable(InGraph, ScatterUpdates, AsNumber, deferred.Awaitable, metaclass=Creatable):
    """A tensor of fixed dtype whose value can be assigned. It is usable wherever a tensor is.

    Args:
        initial_value: A value, or a function that returns one.
        trainable: Whether tapes watch it by themselves. The default is True unless `synchronization` is
            ON_READ.
        validate_shape: With False, the shape is left unknown.
        caching_device: An ignored hint.
        name: Its name, below the current name scope.
        variable_def, import_scope: A `VariableDef` to restore it from in a graph, and the scope that
            was imported into.
        dtype: What to convert the value to.
        constraint: A function that optimizers apply to the value after each update.
        synchronization, aggregation: When and how several workers combine their values.
        shape: A shape with None for the sizes that assignments may change.
        experimental_enable_variable_lifting: Must be True.

    Example:
        >>> v = tf.Variable([1.0, 2.0])
        >>> v.assign_add([1.0, 1.0]).numpy().tolist()
        [2.0, 3.0]
    """

    _copies: Any = None  # with several replicas, what combines reads and updates with those of the others
    _source: Any = None  # of a copy: the worldwide number of its original
    _stands_for_ref = False  # after `disable_v2_behavior`, whose programs write `v += x` for `v = v + x`

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
        experimental_enable_variable_lifting: bool = True,
    ) -> None:
        if constraint is not None and not callable(constraint):
            raise ValueError(f"`constraint` must be a function, but got {constraint!r}.")
        if experimental_enable_variable_lifting is False:
            raise ValueError("`experimental_enable_variable_lifting=False` is not supported.")
        if (
            type(synchronization) is not VariableSynchronization
            or type(aggregation) is not VariableAggregation
        ):
            synchronization, aggregation = (
                VariableSynchronization(synchronization),
                VariableAggregation(aggregation),
            )
        self.synchronization, self.aggregation = synchronization, aggregation
        self.constraint = constraint
        self._trainable = (
            self.synchronization is not VariableSynchronization.ON_READ if trainable is None else trainable
        )
        self._serial = serials.new_serial()
        if (initial_value is None) == (variable_def is None):
            raise ValueError(
                "A variable needs an `initial_value` (a value, or a function that returns one) or else a "
                "`variable_def`, and not both."
            )
        graph = local.graph
        if variable_def is not None:
            self._restore(variable_def, import_scope)
        elif graph is None or not graph.building_function:
            self._create(initial_value, name or "Variable", dtype, shape, validate_shape)
        else:  # the variable outlives the function that is being traced
            value = initial_value
            if not callable(value) and any(isinstance(leaf, Operand) for leaf in nest.flatten(value)):
                value = convert_to_tensor(value, dtype)
                value = value if type(value) is EagerTensor else graph._lift(value)
            with init_scope():
                self._create(value, name or "Variable", dtype, shape, validate_shape)
            graph._variable_created(self)

    def _create(self, initial_value: Any, name: str, dtype: Any, shape: Any, validate_shape: bool) -> None:
        with recording_to():
            if local.graph is not None:
                self._build(initial_value, name, dtype, shape, validate_shape)
                return
            value = convert_to_tensor(initial_value() if callable(initial_value) else initial_value, dtype)
            self._describe(value, shape, validate_shape)
            self._name = f"{local.name_scope}{name}:0"
            if local.distribution is not None:
                value = local.distribution.adopt(self, value)
            self.handle = handle = ops.VarHandleOp(
                dtype=self._dtype, shape=self._shape, shared_name=ANONYMOUS
            )
            handle._variable = weakref.ref(self)  # type: ignore[attr-defined]
            _ASSIGN(handle, value)
            if not self._enforces_shape:
                distrust_shape(handle)

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
        """The variable for nodes of the default graph that a VariableDef names."""
        from tfbind._variables.ref_variable import RefVariable

        kind = Variable if variable_def.is_resource else RefVariable
        return kind(variable_def=variable_def, import_scope=import_scope)

    @property
    def dtype(self) -> dtypes.DType:
        """The type of the elements."""
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        """The shape, which is partly unknown if the variable was made to change it."""
        return self._shape

    @property
    def name(self) -> str:
        """The name, with its scope and ":0"."""
        return self._name

    @property
    def trainable(self) -> bool:
        """Whether tapes watch the variable when it is read."""
        return self._trainable

    @property
    def device(self) -> str:
        """The device that holds the value."""
        return self.handle.device

    def _accessed(self) -> Tensor:
        """The handle, for an op that reads the value."""
        if self._trainable:
            for recorder in local.recorders:
                recorder._variable_read(self)
        return self.handle

    def _as_tensor(self) -> Tensor:
        value = _READ[self._dtype.as_datatype_enum](self._accessed())
        return value if self._copies is None else self._copies.read(self, value)

    def _written(self, value: Any) -> Tensor:
        """What an update with `value` applies here."""
        is_ready = type(value) is EagerTensor and value.dtype is self._dtype
        tensor = value if is_ready else as_operand(value, self._dtype)
        return tensor if self._copies is None else self._copies.written(self, tensor)

    def _as_operand(self) -> Tensor:
        # Under one eager tape, a read serves until any variable may have changed: a loop reads once.
        tape = local.only_tape
        if tape is None or local.graph is not None or self._copies is not None:
            return self._as_tensor()
        now, last = _changes(), tape._reads.get(self._serial)
        if last is not None and last[0] == now:
            return last[1]
        is_watched = tape._variable_read(self) if self._trainable else False
        tensor = _READ[self._dtype.as_datatype_enum](self.handle)
        if is_watched and not (deferred.waiting and deferred.is_awaited(self)):
            tape._reads[self._serial] = now, tensor
        return tensor

    def _as_input(self, arg: Arg) -> Tensor:
        return self.handle if arg.dtype is dtypes.resource else self._as_operand()

    def value(self) -> Tensor:
        """The present value, which later assignments leave alone."""
        return self._as_tensor()

    read_value = value

    def numpy(self) -> Any:
        """A copy of the value."""
        if local.graph is not None:
            raise NotImplementedError(f"{self._name} has no value while a graph is being built.")
        return self._as_tensor().numpy()

    def _updated(self, operation: Any, read_value: bool = True) -> Any:
        """What an update returns, given its op."""
        if not read_value:
            return operation
        return self if operation is None or operation.graph.building_function else _Updated(self, operation)

    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Variable:
        """Replace the value. Without `read_value`, give the operation (None if eager), not the variable.

        `use_locking` is an ignored hint.
        """
        tensor = self._written(value)
        if tensor._dims != self._shape._dims:
            tensor = self._fitted(tensor)
        return self._updated(_ASSIGN(self.handle, tensor, name), read_value)

    def _fitted(self, value: Tensor) -> Tensor:
        """A value whose static shape is not the variable's, if it may fit. A graph checks it when it runs."""
        if not self._shape.is_compatible_with(value.shape):
            raise ValueError(
                f"{self._name} has the shape {self._shape}, so it cannot take a value of {value.shape}."
            )
        return ops.EnsureShape(value, shape=self._shape) if self._enforces_shape else value

    def assign_add(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Variable:
        """Add `delta`, which has the variable's shape.

        `use_locking` is an ignored hint.
        """
        return self._updated(ops.AssignAddVariableOp(self.handle, self._written(delta), name), read_value)

    def assign_sub(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Variable:
        """Subtract `delta`, which has the variable's shape.

        `use_locking` is an ignored hint.
        """
        return self._updated(ops.AssignSubVariableOp(self.handle, self._written(delta), name), read_value)

    def _scatter(self, kind: str, indices: Any, updates: Any, use_locking: Any, name: str | None) -> Any:
        update = getattr(ops, f"ResourceScatter{kind}")
        updates = as_operand(updates, self._dtype)
        if self._copies is not None:
            indices, updates = self._copies.scattered(self, kind, indices, updates)
        return self._updated(update(self.handle, indices, updates, name=name))

    def count_up_to(self, limit: int) -> Tensor:
        """Add 1 to an integer scalar and give its old value, or fail with OutOfRangeError at `limit`."""
        return ops.ResourceCountUpTo(self.handle, limit=limit, T=self._dtype)

    def set_shape(self, shape: Any) -> None:
        """Add what `shape` says to the static shape."""
        self._shape = self._shape.merge_with(shape)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`, with a sparse gradient."""
        return ops.ResourceGather(self._accessed(), indices, dtype=self._dtype, name=name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The slices at `indices`, as `gather_nd` takes them."""
        return ops.ResourceGatherNd(self._accessed(), indices, dtype=self._dtype, name=name)

    def __getitem__(self, index: Any) -> Any:
        """A slice of the value, whose `assign` writes to that part of the variable."""
        if slicing.is_mask(index):
            return self._as_tensor()[index]
        where = slicing.subscript(index)
        part = execute(where.plan, (self._as_tensor(), *where.bounds), "strided_slice")
        part.assign = lambda val, name=None: self._assign_slice(where, val, name)
        return part

    def _assign_slice(self, part: slicing.Subscript, value: Any, name: str | None) -> Any:
        value = self._written(value)
        return self._updated(
            ops.ResourceStridedSliceAssign(self.handle, *part.bounds, value, name=name, **part.plan.attrs)
        )

    def _refuse_in_place(self, other: Any) -> Any:
        if self._stands_for_ref:
            return NotImplemented
        raise RuntimeError(
            "`+=` and the like would replace the variable by a tensor. Use assign, assign_add or assign_sub."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._as_tensor())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._as_tensor().__array__(dtype, copy)  # type: ignore[attr-defined]

    __dlpack__, __dlpack_device__ = EagerTensor.__dlpack__, EagerTensor.__dlpack_device__

    def __bool__(self) -> bool:
        return self._graph is not None and not inside_function() or bool(self._as_tensor())

    def __repr__(self) -> str:
        head = f"<tf.Variable '{self._name}' shape={self._shape} dtype={self.dtype.name}"
        if local.graph is not None or self._graph is not None:
            return head + ">"
        text = self._as_tensor()._text(as_repr=True)  # type: ignore[attr-defined]
        return head + ", numpy=" + "\n" * ("\n" in text) + text + ">"

    def __reduce__(self) -> tuple[Any, ...]:
        name = self._name.removesuffix(":0")
        options = (self.constraint, self.synchronization, self.aggregation, self._shape)
        arguments = (self._as_tensor(), self._trainable, True, None, name, None, None, None, *options)
        return Variable, arguments, {"_serial": serials.Serial.of(self._serial)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        serial = state.get("_serial")
        vars(self).update(state, _serial=self._serial)
        # A shallow copy keeps its own number, and so does the second of two objects for one variable.
        if serial and serial.source and serials.copies.setdefault(serial.number, self) is self:
            self._serial, self._source = serial.number, serial.source


class _Updated(Variable):
    """What an update gives in a graph for sessions: the variable, through a handle that waits for it."""

    def __init__(self, variable: Variable, update: Any) -> None:
        self.__dict__.update(variable.__dict__)
        self._update = update
        with update.graph.as_default(), update.graph.control_dependencies([update]):
            self.handle = ops.Identity(variable.handle, name=f"{update.name}/updated/")
            self._snapshot = ops.ReadVariableOp(self.handle, dtype=self._dtype, name=f"{update.name}/read/")

    @property
    def op(self) -> Operation:
        """The operation that updates the variable."""
        return self._update

    @property
    def name(self) -> str:
        """The name of the updated value, by which a session can fetch it."""
        return self._snapshot.name
