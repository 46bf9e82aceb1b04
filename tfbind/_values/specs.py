"""Specs: what is known of a value before it exists. Functions are traced for them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from tfbind._values import dtypes, nest
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import Tensor


class TypeSpec:
    """The kind of a value that is made of tensors.

    A subclass gives `value_type`, `_serialize` (the arguments that would make it again), `_component_specs`
    and `_from_components`. Shapes among the fields are compared as shapes, and all else by equality.
    """

    value_type: Any

    def _serialize(self) -> tuple[Any, ...]:
        raise NotImplementedError(f"{type(self).__name__} must define _serialize.")

    @property
    def _component_specs(self) -> list[TensorSpec]:
        raise NotImplementedError(f"{type(self).__name__} must define _component_specs.")

    def _from_components(self, components: Sequence[Tensor]) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _from_components.")

    def _to_components(self, value: Any) -> list[Tensor]:
        specs = self._component_specs
        return [convert_to_tensor(part, spec.dtype) for part, spec in zip(value._components(), specs)]

    def _fields(self) -> tuple[Any, ...]:
        """The fields that say which values fit."""
        return self._serialize()

    def _matches(self, other: Any, shapes_match: Any) -> bool:
        return type(other) is type(self) and all(
            shapes_match(ours, theirs) if isinstance(ours, TensorShape) else ours == theirs
            for ours, theirs in zip(self._fields(), other._fields())
        )

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value fits both this spec and the other, or the spec of the given value."""
        return self._matches(type_spec_from_value(spec_or_value), TensorShape.is_compatible_with)

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every value that fits this spec fits `other`."""
        return self._matches(other, TensorShape.is_subtype_of)

    def most_specific_common_supertype(self, others: Iterable[Any]) -> TypeSpec | None:
        """The narrowest spec that covers this one and `others`, or None if there is none."""
        fields = self._fields()
        for other in others:
            if not self._matches(other, lambda *_: True):
                return None
            fields = tuple(
                ours.most_specific_compatible_shape(theirs) if isinstance(ours, TensorShape) else ours
                for ours, theirs in zip(fields, other._fields())
            )
        return type(self)(*fields)

    def most_specific_compatible_type(self, other: Any) -> TypeSpec:
        """The narrowest spec that covers both."""
        found = self.most_specific_common_supertype([other])
        if found is None:
            raise ValueError(f"No spec covers both {self} and {other}.")
        return found

    def _key(self) -> tuple[Any, ...]:
        return tuple(field._dims if isinstance(field, TensorShape) else field for field in self._serialize())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._serialize()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._serialize()))})"


class TensorSpec(TypeSpec):
    """The dtype of a tensor, and its shape with None for what may vary."""

    value_type = Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._shape = TensorShape(shape)
        self._dtype = dtypes.as_dtype(dtype)
        self._name = name

    @property
    def shape(self) -> TensorShape:
        """The shape."""
        return self._shape

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype."""
        return self._dtype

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

    def _fields(self) -> tuple[Any, ...]:
        return self._shape, self._dtype

    @property
    def _component_specs(self) -> list[TensorSpec]:
        return [self]

    def _from_components(self, components: Sequence[Tensor]) -> Tensor:
        return components[0]

    def _to_components(self, value: Any) -> list[Tensor]:
        return [convert_to_tensor(value, self._dtype)]

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self._shape}, dtype={self._dtype!r}, name={self._name!r})"


# By class of composite: the function that gives the spec of one. A class may define `_type_spec` instead.
SPEC_MAKERS: dict[type, Any] = {}


def type_spec_from_value(value: Any) -> TypeSpec:
    """The spec that describes a tensor, a composite, or a value that converts to a tensor."""
    if isinstance(value, TypeSpec):
        return value
    if not isinstance(value, Tensor):
        if hasattr(type(value), "_type_spec"):
            return value._type_spec
        for cls in type(value).__mro__:
            if cls in SPEC_MAKERS:
                return SPEC_MAKERS[cls](value)
        try:
            value = convert_to_tensor(value)
        except ValueError as error:
            raise TypeError(f"No spec describes {nest.shown(value)}: {error}") from None
    return TensorSpec(value.shape, value.dtype.base_dtype)
