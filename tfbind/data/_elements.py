"""Elements: nests of values, and the flat lists of tensors that stand for them inside the runtime.

A list is a value here and not a nest, so that `[1, 2]` is one tensor. `normalized` leaves no lists.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.specs import NoneTensorSpec, TensorSpec, TypeSpec, from_tensor_list, type_spec_from_value
from tfbind._values.tensor import Tensor


class HolderSpec(TypeSpec):
    """The spec of a value that holds elements behind one handle: a dataset, an iterator or an optional."""

    _dtype = dtypes.variant

    def __init__(self, element_spec: Any) -> None:
        self._element_spec = element_spec
        self._shape = TensorShape(())

    def _serialize(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    @property
    def _component_specs(self) -> Any:
        return [TensorSpec(self._shape, self._dtype)]

    def _to_components(self, value: Any) -> Any:
        return [value._handle]

    def _from_components(self, components: Any) -> Any:
        return self.value_type._around(components[0], self._element_spec)

    @classmethod
    def from_value(cls, value: Any) -> Any:
        """The spec of a value."""
        return value._type_spec


class Holder(nest.CompositeTensor):
    """A value of a `HolderSpec`. What must outlive the native object is kept by the handle, as `_kept`."""

    _handle: Any
    _spec: Any
    _holds_only_tensors = True

    @classmethod
    def _around(cls, handle: Any, spec: Any) -> Any:
        made = object.__new__(cls)
        made._handle, made._spec = handle, spec
        return made

    @property
    def element_spec(self) -> Any:
        """The specs of an element, nested as it is."""
        return self._spec

    def _as_components(self) -> list[Any]:
        return [self._handle]

    def _with_components(self, components: list[Any]) -> Any:
        [handle] = components
        if isinstance(handle, Tensor) and handle is not self._handle:
            vars(handle).setdefault("_kept", self._handle)
        return self._around(handle, self._spec)


def specs_match(first: Any, second: Any, compatible: bool = False) -> bool:
    """Whether two element specs have the same nesting, kinds and dtypes, and if asked compatible shapes."""
    try:
        nest.assert_same_structure(first, second)
    except (TypeError, ValueError):
        return False
    return all(
        a.is_compatible_with(b) if compatible else a.most_specific_common_supertype([b]) is not None
        for a, b in zip(nest.flatten(first), nest.flatten(second))
    )


def common_spec(first: Any, *others: Any) -> Any:
    """The narrowest element spec that covers all of these."""
    for other in others:
        if not specs_match(first, other):
            raise TypeError(
                f"The elements must have the same nesting and dtypes, but are {first} and {other}."
            )
    return nest.map_structure(lambda spec, *rest: spec.most_specific_common_supertype(rest), first, *others)


def _leaf(value: Any) -> Any:
    if value is None or isinstance(value, (Tensor, nest.CompositeTensor)):
        return value
    if type(value).__name__ == "RaggedTensorValue":
        from tfbind._ragged.tensor import as_ragged_or_dense

        return as_ragged_or_dense(value)
    if type(value).__name__ == "SparseTensorValue":
        return SparseTensor.from_value(value)
    if type(value) is list and value and all(isinstance(item, Holder) for item in value):
        spec = common_spec(*(item._spec for item in value))
        handles = [item._handle for item in value]
        stacked = ops.Pack(handles)
        stacked._kept = handles
        return value[0]._around(stacked, spec)
    return convert_to_tensor(value)


def normalized(value: Any) -> Any:
    """An element with only tensors, composites and None as leaves."""
    # A list is one tensor, and its conversion has limits of its own.
    nest.refuse_endless(
        value, lambda cls: nest._KINDS[cls] > nest._COMPOSITE and not issubclass(cls, (list, range))
    )
    return _normalized(value)


def _normalized(value: Any) -> Any:
    kind = nest._KINDS[type(value)]
    if kind <= nest._COMPOSITE or isinstance(value, (list, range)) or hasattr(value, "dense_shape"):
        return _leaf(value)
    return nest._like(value, kind, [_normalized(child) for child in nest._children(value, kind)])


def _leaf_spec(value: Any) -> TypeSpec:
    return NoneTensorSpec() if value is None else type_spec_from_value(value)


def spec_of(element: Any) -> Any:
    """The spec of a normalized element."""
    return nest.map_structure(_leaf_spec, element)


def flat_specs(spec: Any) -> list[TensorSpec]:
    """The specs of the tensors that stand for an element. A sparse or ragged tensor is boxed in one."""
    return [part for leaf in nest.flatten(spec) for part in leaf._flat_tensor_specs]


def type_attrs(spec: Any, types: str = "output_types") -> dict[str, Any]:
    """The attrs by which an op knows its elements."""
    parts = flat_specs(spec)
    return {types: tuple(x.dtype for x in parts), "output_shapes": tuple(x.shape._dims for x in parts)}


def to_flat(element: Any, by_rows: bool = False) -> list[Tensor]:
    """The tensors for a normalized element. With `by_rows`, each can be sliced along its first axis."""
    flat = []
    for leaf in nest.flatten(element):
        spec = _leaf_spec(leaf)
        flat += spec._to_batched_tensor_list(leaf) if by_rows else spec._to_tensor_list(leaf)
    return flat


from_flat = from_tensor_list


def packer(spec: Any) -> Callable[[list[Any]], Any]:
    """`from_flat` for one spec, with short cuts for the usual ones."""
    if type(spec) is TensorSpec:
        return lambda flat: flat[0]
    if type(spec) is tuple and all(type(leaf) is TensorSpec for leaf in spec):
        return tuple
    if all(type(leaf) is TensorSpec for leaf in nest.flatten(spec)):
        return lambda flat: nest.pack_sequence_as(spec, flat)
    return lambda flat: from_flat(spec, flat)


def batched_spec(spec: Any, size: int | None) -> Any:
    """The spec of `size` elements, stacked."""
    return nest.map_structure(lambda leaf: leaf._batch(size), spec)


def row_spec(spec: Any) -> Any:
    """The spec of a slice of an element along its first axis."""
    return nest.map_structure(lambda leaf: leaf._unbatch(), spec)
