"""RefVariable: the older kind of variable, whose node hands out a reference to its memory."""

from __future__ import annotations

from typing import Any

from tfbind._dispatch import slicing
from tfbind._dispatch.opdef import Arg
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable


class RefVariable(Variable):
    """It exists only in graphs for sessions. `handle` is the reference, and an update returns a tensor."""

    _is_resource = False

    def _add_nodes(self, scope: str, validate_shape: bool) -> None:
        if not validate_shape:
            self._shape = TensorShape(None)
        elif not self._initial_value.shape.is_fully_defined():
            raise ValueError(
                f"The initial value has the shape {self._initial_value.shape}. It must be fully known, "
                "unless validate_shape=False."
            )
        self.handle = ops.VariableV2(dtype=self._dtype, shape=self._shape, name=scope)
        self._initializer = ops.Assign(
            self.handle, self._initial_value, validate_shape=bool(validate_shape)
        ).op
        self._snapshot = ops.Identity(self.handle, name="read")

    @property
    def dtype(self) -> dtypes.DType:
        """The `_ref` form of the type of the elements."""
        return self.handle.dtype

    def set_shape(self, shape: Any) -> None:
        """Add what `shape` says to the static shape."""
        self.handle.set_shape(shape)
        self._snapshot.set_shape(shape)
        self._shape = self.handle.shape

    def _as_graph_element(self) -> Any:
        return self.handle

    def _as_tensor(self) -> Tensor:
        return self.read_value() if local.recorders else self._snapshot

    def _as_input(self, arg: Arg) -> Tensor:
        return self.handle if arg.is_ref else self._as_tensor()

    def read_value(self) -> Tensor:
        """The value, read anew, so that it obeys the enclosing control dependencies."""
        return ops.Identity(self._accessed(), name="read")

    def is_initialized(self, name: str | None = None) -> Tensor:
        """Whether the variable has a value, as a bool tensor."""
        return ops.IsVariableInitialized(self.handle, name=name)

    def assign(
        self, value: Any, use_locking: Any = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Replace the value."""
        result = ops.Assign(self.handle, value, use_locking=bool(use_locking), name=name)
        return result if read_value else result.op

    def assign_add(
        self, delta: Any, use_locking: Any = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Add `delta`, which has the variable's shape."""
        result = ops.AssignAdd(self.handle, delta, use_locking=bool(use_locking), name=name)
        return result if read_value else result.op

    def assign_sub(
        self, delta: Any, use_locking: Any = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Subtract `delta`, which has the variable's shape."""
        result = ops.AssignSub(self.handle, delta, use_locking=bool(use_locking), name=name)
        return result if read_value else result.op

    def _scatter(self, kind: str, indices: Any, updates: Any, use_locking: Any, name: str | None) -> Any:
        return getattr(ops, f"Scatter{kind}")(
            self.handle, indices, updates, use_locking=bool(use_locking), name=name
        )

    def count_up_to(self, limit: int) -> Tensor:
        """Add 1 to an integer scalar and give its old value, or fail with OutOfRangeError at `limit`."""
        return ops.CountUpTo(self.handle, limit=limit)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`, with a sparse gradient."""
        return ops.GatherV2(self._as_tensor(), indices, 0, name=name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The slices at `indices`, as `gather_nd` takes them."""
        return ops.GatherNd(self._as_tensor(), indices, name=name)

    def _assign_slice(self, part: slicing.Subscript, value: Any, name: str | None) -> Any:
        value = as_operand(value, self._dtype)
        return ops.StridedSliceAssign(self.handle, *part.bounds, value, name=name, **part.plan.attrs)

    def _refuse_in_place(self, other: Any) -> Any:  # noqa: ARG002
        """Here `v += x` means `v = v + x`, as old programs expect."""
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place
