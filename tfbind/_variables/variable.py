"""Variable: a tensor that can be changed, behind a resource handle."""

from __future__ import annotations

import enum
import itertools
from typing import Any, NoReturn

import numpy as np

from tfbind._core import dtypes, ops, slicing
from tfbind._core.convert import as_operand, convert_to_tensor
from tfbind._core.gate import execute
from tfbind._core.opdef import Arg
from tfbind._core.operand import Operand
from tfbind._core.shape import TensorShape
from tfbind._core.state import local, recording_to
from tfbind._core.tensor import Tensor

# The runtime gives each handle with this name a variable of its own, and frees it with the handle.
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
_serials = itertools.count()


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


class Variable(Operand):
    """A tensor of fixed dtype whose value can be assigned. It is usable wherever a tensor is."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,  # noqa: ARG002
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if variable_def is not None or import_scope is not None:
            raise ValueError("`variable_def` and `import_scope` are not supported.")
        if initial_value is None:
            raise ValueError("A variable needs an `initial_value`: a value, or a function that returns one.")
        if constraint is not None and not callable(constraint):
            raise ValueError(f"`constraint` must be a function, but got {constraint!r}.")
        self.synchronization = VariableSynchronization(synchronization)
        self.aggregation = VariableAggregation(aggregation)
        self.constraint = constraint
        self._trainable = (
            self.synchronization is not VariableSynchronization.ON_READ if trainable is None else trainable
        )
        self._serial = next(_serials)
        with recording_to():
            value = convert_to_tensor(initial_value() if callable(initial_value) else initial_value, dtype)
            self._dtype = value.dtype
            self._shape = value.shape if shape is None else TensorShape(shape)
            if validate_shape and not self._shape.is_compatible_with(value.shape):
                raise ValueError(
                    f"The initial value has the shape {value.shape}, but `shape` is {self._shape}."
                )
            self._name = f"{local.name_scope}{name or 'Variable'}:0"
            self.handle: Tensor = ops.VarHandleOp(dtype=self._dtype, shape=self._shape, shared_name=ANONYMOUS)
            ops.AssignVariableOp(self.handle, value)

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
        return self.handle.device  # type: ignore[attr-defined]

    def _accessed(self) -> Tensor:
        """The handle, for an op that reads the value."""
        if self._trainable:
            for recorder in local.recorders:
                recorder._variable_read(self)
        return self.handle

    def _as_tensor(self) -> Tensor:
        return ops.ReadVariableOp(self._accessed(), dtype=self._dtype)

    def _as_input(self, arg: Arg) -> Tensor:
        return self.handle if arg.dtype is dtypes.resource else self._as_tensor()

    def value(self) -> Tensor:
        """The present value, which later assignments leave alone."""
        return self._as_tensor()

    read_value = value

    def numpy(self) -> Any:
        """A copy of the value."""
        return self._as_tensor().numpy()

    def _updated(self, operation: Any, read_value: bool = True) -> Any:
        """What an update returns, given its op."""
        return self if read_value else operation

    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:  # noqa: ARG002
        """Replace the value. A resource variable always locks."""
        tensor = as_operand(value, self._dtype)
        if tensor._dims != self._shape._dims and not self._shape.is_compatible_with(tensor.shape):
            raise ValueError(
                f"{self._name} has the shape {self._shape}, so it cannot take a value of {tensor.shape}."
            )
        return self._updated(ops.AssignVariableOp(self.handle, tensor, name=name), read_value)

    def assign_add(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:  # noqa: ARG002
        """Add `delta`, which has the variable's shape."""
        return self._updated(
            ops.AssignAddVariableOp(self.handle, as_operand(delta, self._dtype), name=name), read_value
        )

    def assign_sub(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:  # noqa: ARG002
        """Subtract `delta`, which has the variable's shape."""
        return self._updated(
            ops.AssignSubVariableOp(self.handle, as_operand(delta, self._dtype), name=name), read_value
        )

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
        bounds, plan = slicing.subscript(index)

        def assign(val: Any, name: str | None = None) -> Any:
            value = as_operand(val, self._dtype)
            return self._updated(
                ops.ResourceStridedSliceAssign(self.handle, *bounds, value, name=name, **plan.attrs)
            )

        part = execute(plan, (self._as_tensor(), *bounds), "strided_slice")
        part.assign = assign
        return part

    def _refuse_in_place(self, other: Any) -> NoReturn:  # noqa: ARG002
        raise RuntimeError(
            "`+=` and the like would replace the variable by a tensor. Use assign, assign_add or assign_sub."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def __iter__(self) -> Any:
        return iter(self._as_tensor())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._as_tensor().__array__(dtype, copy)  # type: ignore[attr-defined]

    def __bool__(self) -> bool:
        return bool(self._as_tensor())

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __repr__(self) -> str:
        head = f"<tf.Variable '{self._name}' shape={self._shape} dtype={self._dtype.name}"
        if local.graph is not None:
            return head + ">"
        text = self._as_tensor()._text(as_repr=True)  # type: ignore[attr-defined]
        return head + ", numpy=" + "\n" * ("\n" in text) + text + ">"

    def __reduce__(self) -> tuple[Any, ...]:
        name = self._name.removesuffix(":0")
        options = (self.constraint, self.synchronization, self.aggregation, self._shape)
        return Variable, (self._as_tensor(), self._trainable, True, None, name, None, None, None, *options)
