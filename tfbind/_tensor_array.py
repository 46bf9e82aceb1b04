"""TensorArray: a list of tensors that loops in graphs can carry."""

from __future__ import annotations

import operator
from typing import Any

from tfbind._array._checks import as_int32
from tfbind._array._common import invalid
from tfbind._native import errors
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops, static
from tfbind._values.convert import as_sizes, convert_to_tensor
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec, register
from tfbind._values.tensor import HandleData, Tensor


def _indices(value: Any) -> Tensor:
    tensor = as_sizes(value) if type(value) is int else convert_to_tensor(value, dtype_hint=dtypes.int32)
    return as_int32(tensor) if tensor.dtype is dtypes.int64 else tensor


def _static_length(tensor: Tensor) -> int | None:
    return tensor._dims[0] if tensor._dims else None


class TensorArray(CompositeTensor):
    """A differentiable list of tensors of one dtype. Always go on with the array that a write returns.

    In a graph the elements are in `flow`, a tensor list. An array that is made eagerly keeps them in
    a Python list and changes in place, because each write would copy a tensor list.

    `tensor_array_name` and `colocate_with_first_write_call` are ignored hints.
    """

    _holds_only_tensors = True

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,  # noqa: ARG002
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,  # noqa: ARG002
        name: str | None = None,
    ) -> None:
        if handle is not None:
            raise ValueError("`handle` is not supported. To share the elements of an array, pass its `flow`.")
        self._dtype = dtypes.as_dtype(dtype).base_dtype
        self._dynamic_size = bool(dynamic_size)
        self._clear_after_read = clear_after_read is None or clear_after_read
        self._infer_shape = infer_shape
        # Shared with every array made from this one, so that a write in a loop is known after the loop.
        self._shared_shape = [TensorShape(element_shape)]
        self._items: list[Any] | None = None
        self._cleared: set[int] = set()
        self._size: int | None = None  # where a graph knows it
        if flow is not None:
            if not isinstance(flow, Tensor) or flow.dtype is not dtypes.variant:
                raise TypeError(f"`flow` must be a variant tensor, but got {flow!r}.")
            if size is not None:
                raise ValueError("Give a TensorArray either a `size` or a `flow`, not both.")
            self._take(flow)
        elif size is None:
            raise ValueError("A TensorArray needs a `size`.")
        elif local.graph is None:
            self._items = [None] * operator.index(size)
        else:
            known = None if dynamic_size else static.static_value(size)
            self._size = None if known is None else int(known)
            self._take(self._reserved(_indices(size), name))

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the elements."""
        return self._dtype

    @property
    def dynamic_size(self) -> bool:
        """Whether a write past the end makes the array longer."""
        return self._dynamic_size

    @property
    def element_shape(self) -> TensorShape:
        """What is known of the shape of every element."""
        return self._shared_shape[0]

    @property
    def handle(self) -> None:
        """None: the elements are in `flow`, and not behind a resource."""
        return None

    @property
    def flow(self) -> Tensor:
        """The elements as one variant tensor."""
        if self._items is None:
            flow = self._flow
        else:
            flow = self._reserved(len(self._items))
            for index, item in enumerate(self._items):
                if item is not None:
                    flow = ops.TensorListSetItem(flow, index, item)
        flow._handle_data = HandleData(self._dtype, self.element_shape)
        return flow

    def _reserved(self, size: Any, name: str | None = None) -> Tensor:
        return ops.TensorListReserve(
            static.element_shape(self.element_shape), size, element_dtype=self._dtype, name=name
        )

    def _take(self, flow: Tensor) -> None:
        self._items, self._flow = None, flow
        behind = getattr(flow, "_handle_data", None)
        if behind is not None and self.element_shape.is_compatible_with(behind.shape):
            self._learn(behind.shape)

    def _with_flow(self, flow: Tensor, size: int | None) -> TensorArray:
        array = object.__new__(type(self))
        vars(array).update(vars(self))
        if self._items is not None:  # what a graph learns says nothing of the eager array
            array._shared_shape = [self.element_shape]
        array._size = None if self._dynamic_size else size
        array._take(flow)
        return array

    @property
    def _type_spec(self) -> TensorArraySpec:
        return TensorArraySpec.from_value(self)

    def _as_components(self) -> list[Any]:
        return [self.flow]

    def _with_components(self, components: list[Any]) -> TensorArray:
        return self._with_flow(components[0], self._size)

    def _in_place(self) -> list[Any] | None:
        """The Python list, if this is the time to use it."""
        return self._items if local.graph is None else None

    def _as_list(self) -> TensorArray:
        return self if self._items is None else self._with_flow(self.flow, len(self._items))

    def _learn(self, shape: TensorShape) -> None:
        known = self._shared_shape[0]
        if shape._dims == known._dims:
            return
        if not known.is_compatible_with(shape):
            raise ValueError(f"The elements of this TensorArray have the shape {known}, but got {shape}.")
        if self._infer_shape:
            self._shared_shape[0] = known.merge_with(shape)

    def _checked(self, value: Any) -> Tensor:
        tensor = convert_to_tensor(value, dtype_hint=self._dtype if not isinstance(value, Tensor) else None)
        if tensor.dtype.base_dtype is not self._dtype:
            raise invalid(f"This TensorArray holds {self._dtype.name}, but got {tensor.dtype.name}.")
        return tensor

    def _filled(self, items: list[Any], index: int) -> Tensor:
        """An element, which is zeros if it is unset."""
        if items[index] is None:
            if not self.element_shape.is_fully_defined():
                raise ValueError(
                    f"Element {index} is unset, and cannot be zeros since its shape is {self.element_shape}. "
                    "Give the TensorArray an `element_shape`."
                )
            zero = "" if self._dtype is dtypes.string else self._dtype.as_numpy_dtype(0)
            items[index] = ops.Fill(self.element_shape._dims, convert_to_tensor(zero, self._dtype))
        return items[index]

    def _all(self, items: list[Any]) -> list[Tensor]:
        return [self._filled(items, at) if item is None else item for at, item in enumerate(items)]

    def _shaped(self, rows: Tensor, count: int | None) -> Tensor:
        rows.set_shape(TensorShape([count]).concatenate(self.element_shape))
        return rows

    def identity(self) -> TensorArray:
        """An array with the same elements, which waits for the control dependencies in force."""
        if self._in_place() is not None:
            return self
        return self._with_flow(ops.Identity(self.flow), self._size)

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements, as an int32 scalar."""
        known = self._size if self._items is None else len(self._items)
        return ops.TensorListLength(self._flow, name=name) if known is None else convert_to_tensor(known)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """One element. An eager array gives it only once, unless `clear_after_read` is False."""
        items = self._in_place()
        if items is None:
            shape = self.element_shape
            item = ops.TensorListGetItem(
                self.flow, _indices(index), static.element_shape(shape), element_dtype=self._dtype, name=name
            )
            item.set_shape(shape)
            return item
        index = operator.index(index)
        if not 0 <= index < len(items):
            raise errors.OutOfRangeError(None, None, f"Cannot read element {index} of {len(items)}.")
        if items[index] is None and index in self._cleared:
            raise invalid(f"Element {index} has been read already. To keep it, set clear_after_read=False.")
        item = self._filled(items, index)
        if self._clear_after_read:
            items[index] = None
            self._cleared.add(index)
        return item

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        items = self._in_place()
        if items is None:
            array, value = self._as_list(), self._checked(value)
            array._learn(value.shape)
            flow = ops.TensorListSetItem(
                array.flow,
                _indices(index),
                value,
                resize_if_index_out_of_bounds=self._dynamic_size,
                name=name,
            )
            return array._with_flow(flow, array._size)
        index = operator.index(index)
        if index < 0 or (index >= len(items) and not self._dynamic_size):
            hint = "" if index < 0 else " To let the array grow, set dynamic_size=True."
            raise errors.OutOfRangeError(None, None, f"Cannot write element {index} of {len(items)}.{hint}")
        value = self._checked(value)
        self._learn(value.shape)
        items.extend([None] * (index + 1 - len(items)))
        items[index] = value
        return self

    def stack(self, name: str | None = None) -> Tensor:
        """All elements along a new first axis."""
        items, shape = self._in_place(), self.element_shape
        if items is None or (not items and self._dtype._numpy is None):
            array = self._as_list()
            shape = shape if items is None or shape.is_fully_defined() else TensorShape([])
            rows = ops.TensorListStack(
                array.flow, static.element_shape(shape), element_dtype=self._dtype, name=name
            )
            return self._shaped(rows, array._size)
        if items:
            return ops.Pack(self._all(items))
        nothing = convert_to_tensor([], self._dtype)
        return ops.Reshape(nothing, (0, *shape.as_list())) if shape.is_fully_defined() else nothing

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements at `indices` along a new first axis."""
        items, indices = self._in_place(), _indices(indices)
        if items is None:
            rows = ops.TensorListGather(
                self.flow,
                indices,
                static.element_shape(self.element_shape),
                element_dtype=self._dtype,
                name=name,
            )
            return self._shaped(rows, _static_length(indices))
        chosen = [self._filled(items, index) for index in indices.numpy().tolist()]
        return ops.Pack(chosen) if chosen else convert_to_tensor([], self._dtype)

    def concat(self, name: str | None = None) -> Tensor:
        """All elements joined along their first axis."""
        items = self._in_place()
        if items is None:
            shape = TensorShape([None]).concatenate(self.element_shape[1:])
            no_lengths = convert_to_tensor([], dtypes.int64)
            joined = ops.TensorListConcatV2(
                self.flow,
                static.element_shape(self.element_shape),
                no_lengths,
                element_dtype=self._dtype,
                name=name,
            )[0]
            joined.set_shape(shape)
            return joined
        parts = self._all(items)
        return parts[0] if len(parts) == 1 else ops.ConcatV2(parts, 0)

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """The array whose elements are the rows of `value`."""
        items, value = self._in_place(), self._checked(value)
        if value._dims == ():
            raise ValueError("A scalar cannot be unstacked.")
        count = _static_length(value)
        if items is None:
            array = self._as_list()
            array._learn(value.shape[1:])
            return array._with_flow(
                ops.TensorListFromTensor(value, static.element_shape(value.shape[1:]), name=name), count
            )
        if value._dims[0] > len(items) and not self._dynamic_size:
            raise ValueError(f"{count} rows do not fit in a TensorArray of the fixed size {len(items)}.")
        self._items = ops.Unpack(value, num=count) if count else []
        return self

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` at `indices`."""
        indices, value = _indices(indices), self._checked(value)
        if value._dims == ():
            raise ValueError("A scalar has no rows to scatter.")
        if self._in_place() is None:
            array = self._as_list()
            array._learn(value.shape[1:])
            flow = ops.TensorListScatterIntoExistingList(array.flow, value, indices, name=name)
            return array._with_flow(flow, array._size)
        for index, row in zip(
            indices.numpy().tolist(), ops.Unpack(value, num=len(value)) if len(value) else ()
        ):
            self.write(index, row)
        return self

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """The array whose elements are the pieces of `value` of these lengths along its first axis."""
        items, value = self._in_place(), self._checked(value)
        lengths = ops.Cast(lengths, DstT=dtypes.int64)
        count = _static_length(lengths)
        if items is None:
            array, sizes = self._as_list(), static.static_value(lengths)
            if sizes is not None and sizes.size and sizes.min() == sizes.max():
                array._learn(TensorShape([int(sizes.min())]).concatenate(value.shape[1:]))
            flow = ops.TensorListSplit(value, static.element_shape(array.element_shape), lengths, name=name)
            return array._with_flow(flow, count)
        if len(lengths._dims) != 1 or not value._dims or lengths.numpy().sum() != value._dims[0]:
            raise invalid(
                f"A value of shape {value.shape} cannot be split into the lengths {lengths.numpy()}."
            )
        if count != len(items) and not self._dynamic_size:
            raise invalid(f"{count} pieces do not fill a TensorArray of the fixed size {len(items)}.")
        self._items = ops.SplitV(value, lengths, 0, num_split=count) if count else []
        return self

    def close(self, name: str | None = None) -> Any:
        """Let go of the elements of an eager array. In a graph this is an op that does nothing."""
        items = self._in_place()
        return ops.NoOp(name=name) if items is None else items.clear()

    def __repr__(self) -> str:
        return f"<tf.TensorArray dtype={self._dtype.name} element_shape={self.element_shape}>"


@register("tf.TensorArraySpec")
class TensorArraySpec(TypeSpec):
    """The elements of a TensorArray, and how it treats them."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        self._arguments = TensorShape(element_shape), dtypes.as_dtype(dtype), dynamic_size, infer_shape

    @classmethod
    def from_value(cls, value: Any) -> TensorArraySpec:
        """The spec of a TensorArray."""
        if not isinstance(value, TensorArray):
            raise TypeError(f"`value` must be a TensorArray, but got a {type(value).__name__}.")
        return cls(value.element_shape, value.dtype, value.dynamic_size, value._infer_shape)

    def _serialize(self) -> tuple[Any, ...]:
        return self._arguments

    @property
    def _component_specs(self) -> Any:
        return [TensorSpec((), dtypes.variant)]

    def _to_components(self, value: Any) -> Any:
        return [value.flow]

    def _from_components(self, components: Any) -> TensorArray:
        shape, dtype, dynamic, infer = self._arguments
        return TensorArray(dtype, None, dynamic, flow=components[0], infer_shape=infer, element_shape=shape)
