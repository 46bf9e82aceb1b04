"""Elements: nests of values, and the flat lists of tensors that stand for them inside the runtime.

A list is a value here and not a nest, so that `[1, 2]` is one tensor. `normalized` leaves no lists.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfbind._tracing.composite_specs import SparseTensorSpec
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._values.tensor import Tensor


class NoneTensorSpec(TypeSpec):
    """The spec of a None inside an element."""

    value_type = type(None)

    def _serialize(self) -> tuple[Any, ...]:
        return ()

    @property
    def _component_specs(self) -> list[TensorSpec]:
        return []

    def _from_components(self, components: Sequence[Tensor]) -> None:  # noqa: ARG002
        return None

    def _to_components(self, value: Any) -> list[Tensor]:  # noqa: ARG002
        return []


class HolderSpec(TypeSpec):
    """The spec of a value that holds elements behind one handle: a dataset, an iterator or an optional."""

    _dtype = dtypes.variant

    def __init__(self, element_spec: Any) -> None:
        self._element_spec = element_spec
        self._shape = TensorShape(())

    def _serialize(self) -> tuple[Any, ...]:
        return (self._element_spec,)

    def _key(self) -> tuple[Any, ...]:
        return self._shape._dims, *nest.flatten_with_paths(self._element_spec)

    def _matches(self, other: Any, shapes_match: Any) -> bool:
        return (
            type(other) is type(self)
            and shapes_match(self._shape, other._shape)
            and specs_match(self._element_spec, other._element_spec, shapes_match)
        )

    def most_specific_common_supertype(self, others: Iterable[Any]) -> Any:
        """The narrowest spec that covers this one and `others`, or None if there is none."""
        others = list(others)
        if not all(self._matches(other, lambda *_: True) for other in others):
            return None
        shape = self._shape
        for other in others:
            shape = shape.most_specific_compatible_shape(other._shape)
        common = type(self)(common_spec(self._element_spec, *(other._element_spec for other in others)))
        common._shape = shape
        return common

    @property
    def _component_specs(self) -> list[TensorSpec]:
        return [TensorSpec(self._shape, self._dtype)]

    def _from_components(self, components: Sequence[Tensor]) -> Any:
        return self.value_type._around(components[0], self._element_spec)

    @classmethod
    def from_value(cls, value: Any) -> Any:
        """The spec of a value."""
        return value._type_spec


class Holder(nest.CompositeTensor):
    """A value of a `HolderSpec`. What must outlive the native object is kept by the handle, as `_kept`."""

    _handle: Any
    _spec: Any

    @classmethod
    def _around(cls, handle: Any, spec: Any) -> Any:
        made = object.__new__(cls)
        made._handle, made._spec = handle, spec
        return made

    @property
    def element_spec(self) -> Any:
        """The specs of an element, nested as it is."""
        return self._spec

    def _components(self) -> list[Any]:
        return [self._handle]

    def _rebuild(self, components: list[Any]) -> Any:
        [handle] = components
        if isinstance(handle, Tensor) and handle is not self._handle:
            vars(handle).setdefault("_kept", self._handle)
        return self._around(handle, self._spec)


def specs_match(first: Any, second: Any, shapes_match: Any = lambda *_: True) -> bool:
    """Whether two element specs have the same nesting, kinds and dtypes, and shapes that pass the test."""
    try:
        nest.assert_same_structure(first, second)
    except (TypeError, ValueError):
        return False
    return all(a._matches(b, shapes_match) for a, b in zip(nest.flatten(first), nest.flatten(second)))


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
    """The specs of the tensors that stand for an element. A sparse tensor is boxed in one."""
    boxed = [TensorSpec(None, dtypes.variant)]
    leaves = nest.flatten(spec)
    return [
        part for x in leaves for part in (boxed if isinstance(x, SparseTensorSpec) else x._component_specs)
    ]


def type_attrs(spec: Any, types: str = "output_types") -> dict[str, Any]:
    """The attrs by which an op knows its elements."""
    parts = flat_specs(spec)
    return {types: tuple(x.dtype for x in parts), "output_shapes": tuple(x.shape._dims for x in parts)}


def to_flat(element: Any, by_rows: bool = False) -> list[Tensor]:
    """The tensors for a normalized element. With `by_rows`, each can be sliced along its first axis."""
    flat = []
    for leaf in nest.flatten(element):
        if isinstance(leaf, SparseTensor):
            box = ops.SerializeManySparse if by_rows else ops.SerializeSparse
            flat.append(box(leaf.indices, leaf.values, leaf.dense_shape, out_type=dtypes.variant))
        elif leaf is not None:
            flat += [leaf] if isinstance(leaf, Tensor) else leaf._components()
    return flat


def _unboxed(spec: SparseTensorSpec, box: Tensor) -> SparseTensor:
    parts = ops.DeserializeSparse(box, dtype=spec.dtype)
    for part, expected in zip(parts, spec._component_specs):
        part.set_shape(expected.shape)
    return spec._from_components(parts)


def from_flat(spec: Any, flat: Sequence[Tensor]) -> Any:
    """The element that these tensors stand for."""
    tensors, leaves = iter(flat), []
    for leaf in nest.flatten(spec):
        if isinstance(leaf, SparseTensorSpec):
            leaves.append(_unboxed(leaf, next(tensors)))
        else:
            leaves.append(leaf._from_components([next(tensors) for _ in leaf._component_specs]))
    return nest.pack_sequence_as(spec, leaves)


def packer(spec: Any) -> Callable[[list[Any]], Any]:
    """`from_flat` for one spec, with short cuts for the usual ones."""
    if type(spec) is TensorSpec:
        return lambda flat: flat[0]
    if type(spec) is tuple and all(type(leaf) is TensorSpec for leaf in spec):
        return tuple
    if all(type(leaf) is TensorSpec for leaf in nest.flatten(spec)):
        return lambda flat: nest.pack_sequence_as(spec, flat)
    return lambda flat: from_flat(spec, flat)


def _reshaped(spec: Any, change: Callable[[TensorShape], TensorShape]) -> Any:
    def reshape(leaf: Any) -> Any:
        if isinstance(leaf, (TensorSpec, SparseTensorSpec)):
            return type(leaf)(change(leaf.shape), leaf.dtype)
        if isinstance(leaf, NoneTensorSpec):
            return leaf
        if not hasattr(leaf, "_with_shape"):
            raise TypeError(f"Values of {leaf} cannot be batched or sliced.")
        return leaf._with_shape(change(leaf._shape))

    return nest.map_structure(reshape, spec)


def batched_spec(spec: Any, size: int | None) -> Any:
    """The spec of `size` elements, stacked."""
    return _reshaped(spec, TensorShape([size]).concatenate)


def row_spec(spec: Any) -> Any:
    """The spec of a slice of an element along its first axis."""

    def row(shape: TensorShape) -> TensorShape:
        if shape.rank == 0:
            raise ValueError(f"Only tensors with at least one axis can be sliced, but the element is {spec}.")
        return shape[1:]

    return _reshaped(spec, row)
