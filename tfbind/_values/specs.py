"""Specs: what is known of a value before it exists. Functions are traced for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from tfbind._values import dtypes, nest
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import CompositeTensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import Tensor

_Class = TypeVar("_Class", bound=type)
NAMES: dict[type, str] = {}  # the reverse of REGISTERED
REGISTERED: dict[str, Any] = {}  # classes of specs, by the names under which SavedModels know them


def register(name: str) -> Callable[[_Class], _Class]:
    """Decorate a class of specs, so that SavedModels can hold it under `name`, such as "my_project.Spec"."""
    if not isinstance(name, str) or "." not in name.strip("."):
        raise ValueError(f"The name of a spec has the form 'my_project.MySpec', but got {name!r}.")

    def decorate(cls: _Class) -> _Class:
        if not isinstance(cls, type) or not issubclass(cls, TypeSpec):
            raise TypeError(f"Only a subclass of TypeSpec can be registered, but got {cls!r}.")
        if name in REGISTERED or cls in NAMES:
            raise ValueError(f"The name {name!r} or the class {cls.__name__} has been registered already.")
        REGISTERED[name], NAMES[cls] = cls, name
        return cls

    return decorate


def registered_name(cls: type) -> str | None:
    """The name that `register` gave a class of specs."""
    return NAMES.get(cls)


def _frozen(state: Any) -> Any:
    """The state of a spec as a value that can be hashed and compared."""
    if isinstance(state, TensorShape):
        return TensorShape, state._dims
    if isinstance(state, (list, tuple)):
        return getattr(state, "_fields", None), *map(_frozen, state)
    if isinstance(state, float):  # it equals an int, but would be traced as another dtype
        return float, repr(state)
    if isinstance(state, Mapping):
        return frozenset((key, _frozen(item)) for key, item in state.items())
    return (state.shape, _frozen(state.tolist())) if isinstance(state, np.ndarray) else state


def _varies(leaf: Any) -> bool:
    return isinstance(leaf, (TensorShape, TypeSpec))


def _columns(specs: Sequence[TypeSpec]) -> list[tuple[Any, ...]] | None:
    """The leaves of the specs' states side by side, or None if they differ in more than shapes and specs."""
    if len(set(map(type, specs))) > 1:
        return None
    states = [spec._fields() for spec in specs]
    try:
        for state in states[1:]:
            nest.assert_same_structure(states[0], state)
    except (TypeError, ValueError):
        return None
    columns = list(zip(*map(nest.flatten, states)))
    for first, *rest in columns:
        if any(type(x) is not type(first) if _varies(first) else _frozen(first) != _frozen(x) for x in rest):
            return None
    return columns


class TypeSpec:
    """The kind of a value that is made of tensors.

    A subclass gives `value_type`, `_serialize` (the arguments that would make it again), `_component_specs`
    (a nest), `_to_components` and `_from_components`. Shapes and specs among the arguments are compared as
    such, and all else by equality.
    """

    value_type: Any

    def _serialize(self) -> tuple[Any, ...]:
        raise NotImplementedError(f"{type(self).__name__} must define _serialize.")

    @classmethod
    def _deserialize(cls, serialization: Any) -> Any:
        return cls(*serialization)

    @property
    def _component_specs(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _component_specs.")

    def _to_components(self, value: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _to_components.")

    def _from_components(self, components: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _from_components.")

    def _as_components(self) -> Any:
        return self._component_specs

    def _with_components(self, components: Any) -> Any:
        return self._from_components(components)

    # Datasets and `map_fn` hold a value as a list of tensors that can be stacked with those of other values.

    def _encoding_specs(self) -> Any:
        return self._component_specs

    def _encode(self, value: Any, minimum_rank: int) -> Any:  # noqa: ARG002
        return self._to_components(value)

    def _decode(self, encoded: Any) -> Any:
        return self._from_components(encoded)

    @property
    def _flat_tensor_specs(self) -> list[TensorSpec]:
        return [part for spec in nest.flatten(self._encoding_specs()) for part in spec._flat_tensor_specs]

    def _to_tensor_list(self, value: Any) -> list[Tensor]:
        pairs = zip(nest.flatten(self._encoding_specs()), nest.flatten(self._encode(value, 0)), strict=True)
        return [tensor for spec, part in pairs for tensor in spec._to_tensor_list(part)]

    def _to_batched_tensor_list(self, value: Any) -> list[Tensor]:
        """Like `_to_tensor_list`, but a row of the tensors stands for a row of the value."""
        pairs = zip(nest.flatten(self._encoding_specs()), nest.flatten(self._encode(value, 1)), strict=True)
        return [tensor for spec, part in pairs for tensor in spec._to_batched_tensor_list(part)]

    def _from_compatible_tensor_list(self, tensor_list: Sequence[Tensor]) -> Any:
        return self._decode(from_tensor_list(self._encoding_specs(), tensor_list))

    def _from_tensor_list(self, tensor_list: Sequence[Tensor]) -> Any:
        return self._from_compatible_tensor_list(tensor_list)

    def _batch(self, batch_size: int | None) -> Any:  # noqa: ARG002
        raise TypeError(f"Values of {self} cannot be batched.")

    def _unbatch(self) -> Any:
        raise TypeError(f"Values of {self} cannot be sliced.")

    def _fields(self) -> Any:
        """The part of the state that says which values fit."""
        return self._serialize()

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value fits both this spec and the other, or the spec of the given value."""
        columns = _columns([self, type_spec_from_value(spec_or_value)])
        return columns is not None and all(a.is_compatible_with(b) for a, b in columns if _varies(a))

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every value that fits this spec fits `other`."""
        columns = _columns([self, other])
        return columns is not None and all(a.is_subtype_of(b) for a, b in columns if _varies(a))

    def most_specific_common_supertype(self, others: Iterable[Any]) -> Any:
        """The narrowest spec that covers this one and `others`, or None if there is none."""
        columns, leaves = _columns([self, *others]), []
        if columns is None:
            return None
        for first, *rest in columns:
            leaves.append(first.most_specific_common_supertype(rest) if _varies(first) else first)
            if leaves[-1] is None and first is not None:
                return None
        return self._deserialize(nest.pack_sequence_as(self._fields(), leaves))

    def most_specific_compatible_type(self, other: Any) -> TypeSpec:
        """The narrowest spec that covers both."""
        found = self.most_specific_common_supertype([other])
        if found is None:
            raise ValueError(f"No spec covers both {self} and {other}.")
        return found

    def __make_cmp_key(self, state: Any) -> Any:  # subclasses in other packages call these two
        return _frozen(state)

    @staticmethod
    def __is_compatible(first: Any, second: Any) -> bool:
        return _State(first).is_compatible_with(_State(second))

    def _changed_shapes(self, change: Callable[[Any], Any]) -> Any:
        def changed(leaf: Any) -> Any:
            if isinstance(leaf, TypeSpec):
                return leaf._changed_shapes(change)
            return change(leaf) if isinstance(leaf, TensorShape) else leaf

        return self._deserialize(nest.map_structure(changed, self._fields()))

    def _with_tensor_ranks_only(self) -> Any:
        return self._changed_shapes(lambda shape: TensorShape([None] * shape.rank) if shape.rank else shape)

    def _without_tensor_names(self) -> Any:
        return self._changed_shapes(lambda shape: shape)

    def _key(self) -> Any:
        return _frozen(self._serialize())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return self._deserialize, (self._serialize(),)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._serialize()))})"


class _State(TypeSpec):
    """Any part of a spec's state, to be compared as a spec is."""

    def __init__(self, state: Any) -> None:
        self._state = state

    def _serialize(self) -> tuple[Any, ...]:
        return (self._state,)


class BatchableTypeSpec(TypeSpec):
    """A spec whose values can be stacked and sliced. A subclass gives `_batch` and `_unbatch`."""


class ShapedSpec(BatchableTypeSpec):
    """A spec whose state starts with a shape and a dtype."""

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self._shape = TensorShape(shape)
        self._dtype = dtypes.as_dtype(dtype)

    @property
    def shape(self) -> TensorShape:
        """The shape."""
        return self._shape

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype."""
        return self._dtype

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype

    def _batch(self, batch_size: int | None) -> Any:
        return type(self)(TensorShape([batch_size]).concatenate(self._shape), self._dtype)

    def _unbatch(self) -> Any:
        if self._shape.rank == 0:
            raise ValueError(f"Only values with at least one axis can be sliced, but got {self}.")
        return type(self)(self._shape[1:], self._dtype)


class DenseSpec(ShapedSpec):
    """The spec of a single tensor or variable, which is a leaf of every nest."""

    _with_components = None  # type: ignore[assignment]

    @property
    def _component_specs(self) -> Any:
        return self

    def _to_components(self, value: Any) -> Tensor:
        return convert_to_tensor(value, self._dtype)

    def _from_components(self, components: Any) -> Any:
        return components

    @property
    def _flat_tensor_specs(self) -> list[TensorSpec]:
        return [self if isinstance(self, TensorSpec) else TensorSpec(self._shape, self._dtype)]

    def _to_tensor_list(self, value: Any) -> list[Tensor]:
        return [self._to_components(value)]

    _to_batched_tensor_list = _to_tensor_list

    def _from_compatible_tensor_list(self, tensor_list: Sequence[Tensor]) -> Tensor:
        return tensor_list[0]


@register("tf.TensorSpec")
class TensorSpec(DenseSpec):
    """The dtype of a tensor, and its shape with None for what may vary.

    Args:
        shape: A list of sizes and None, or None for any shape.
        dtype: The type of the elements.
        name: The name of the argument that it describes, in a signature.

    Example:
        >>> tf.TensorSpec([None, 2]).is_compatible_with(tf.zeros([5, 2]))
        True
    """

    value_type = Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._shape = TensorShape(shape)
        self._dtype = dtypes.as_dtype(dtype)
        self._name = name

    @property
    def name(self) -> str | None:
        """The name that a placeholder for this spec gets."""
        return self._name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        """The spec of a tensor."""
        if not isinstance(tensor, Tensor):
            raise ValueError(f"`tensor` must be a tensor, but got a {type(tensor).__name__}.")
        return cls(tensor.shape, tensor.dtype, name or getattr(getattr(tensor, "op", None), "name", None))

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> TensorSpec:
        """A copy of a spec, under another name if one is given."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether the dtype is the same, and the shapes could be."""
        return (
            not isinstance(spec_or_tensor, CompositeTensor)
            and (isinstance(spec_or_tensor, TensorSpec) or not isinstance(spec_or_tensor, TypeSpec))
            and self._dtype.is_compatible_with(spec_or_tensor.dtype)
            and self._shape.is_compatible_with(spec_or_tensor.shape)
        )

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._name

    def _fields(self) -> Any:
        return self._shape, self._dtype

    def _key(self) -> Any:
        return self._shape._dims, self._dtype, self._name

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every tensor that fits this spec fits `other`."""
        same = type(other) is type(self) and self._dtype is other._dtype
        return same and self._shape.is_subtype_of(other._shape)

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self._name!r})"


class VariableSpec(DenseSpec):
    """The spec of a variable among the components of a composite."""

    value_type = Operand

    def __init__(
        self, shape: Any, dtype: Any = dtypes.float32, trainable: bool = True, alias_id: int | None = None
    ) -> None:
        super().__init__(shape, dtype)
        self.trainable, self.alias_id = trainable, alias_id

    @classmethod
    def from_value(cls, value: Any) -> VariableSpec:
        """The spec of a variable."""
        return cls(value.shape, value.dtype, value.trainable)

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self.trainable, self.alias_id


@register("tf.NoneTensorSpec")
class NoneTensorSpec(BatchableTypeSpec):
    """The spec of a None among tensors."""

    value_type = type(None)

    def _serialize(self) -> tuple[Any, ...]:
        return ()

    @property
    def _component_specs(self) -> Any:
        return []

    def _to_components(self, value: Any) -> Any:  # noqa: ARG002
        return []

    def _from_components(self, components: Any) -> None:  # noqa: ARG002
        return None

    def _batch(self, batch_size: int | None) -> Any:  # noqa: ARG002
        return self

    def _unbatch(self) -> Any:
        return self


def type_spec_from_value(value: Any) -> TypeSpec:
    """The spec that describes a tensor, a composite, or a value that converts to a tensor."""
    if isinstance(value, TypeSpec):
        return value
    if not isinstance(value, Tensor):
        if hasattr(type(value), "_type_spec"):
            return value._type_spec
        try:
            value = convert_to_tensor(value)
        except ValueError as error:
            raise TypeError(f"No spec describes {nest.shown(value)}: {error}") from None
    return TensorSpec(value.shape, value.dtype.base_dtype)


def dense_specs(specs: Any) -> list[Any]:
    """The specs of the tensors and variables that make up the values of a nest of specs."""
    return nest.flatten(specs, expand_composites=True)


def dense_values(spec: TypeSpec, value: Any) -> list[Any]:
    """What stands in `value` for each of `dense_specs(spec)`: a tensor, or a variable as it is."""
    if isinstance(spec, DenseSpec):
        return [value if type(spec) is VariableSpec else spec._to_components(value)]
    if hasattr(spec, "_has_flat_components"):
        return spec._to_components(value)
    specs = spec._component_specs
    parts = nest.flatten_up_to(specs, spec._to_components(value), check_types=False)
    return [leaf for inner, part in zip(nest.flatten(specs), parts) for leaf in dense_values(inner, part)]


def from_dense(spec: TypeSpec, leaves: Iterator[Any]) -> Any:
    """The value of `spec` that is made of the next of `leaves`."""
    if isinstance(spec, DenseSpec):
        return next(leaves)
    return nest.pack_sequence_as(spec, [next(leaves) for _ in dense_specs(spec)], expand_composites=True)


def from_tensor_list(specs: Any, tensors: Sequence[Tensor]) -> Any:
    """The nest of values whose `_to_tensor_list`s, joined, are `tensors`."""
    rest = iter(tensors)
    return nest.map_structure(
        lambda spec: spec._from_compatible_tensor_list([next(rest) for _ in spec._flat_tensor_specs]), specs
    )
