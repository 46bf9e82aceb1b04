"""Extension types: users' own composites, declared as classes with typed fields."""

from __future__ import annotations

import abc
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any

from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.extension_fields import check_annotation, converted
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import REGISTERED, BatchableTypeSpec, TypeSpec, register, type_spec_from_value
from tfbind._values.tensor import Tensor

_BUILDING = "_extension_type_is_building"


class _Record:
    """Has the fields `_field_names`, which cannot change once its constructor has returned."""

    _field_names: tuple[str, ...] = ()

    @classmethod
    def _of(cls, fields: Any) -> Any:
        made = object.__new__(cls)
        vars(made).update(fields)
        return made

    def _items(self) -> tuple[tuple[str, Any], ...]:
        return tuple([(name, vars(self)[name]) for name in self._field_names])

    def __validate__(self) -> None:
        """Check the fields, after the constructor has set them."""

    def __setattr__(self, name: str, value: Any) -> None:
        if _BUILDING not in vars(self) or name not in self._field_names:
            raise AttributeError(
                f"{name!r} cannot be set: a {type(self).__name__} has fixed fields and values."
            )
        vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{name!r} cannot be deleted: a {type(self).__name__} does not change.")

    def __repr__(self) -> str:
        return f"{type(self).__qualname__}({', '.join(f'{name}={value!r}' for name, value in self._items())})"


def _constructor(owner: Any, own: Any, defaults: dict[str, Any], for_spec: bool) -> Callable[..., None]:
    """The `__init__` that calls a class's `own` or takes the fields, and then converts and checks them."""
    parameters: list[inspect.Parameter] = []
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    for name in ("self", *owner._field_names):
        if name not in defaults and any(x.name in defaults for x in parameters):
            kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=defaults.get(name, inspect.Parameter.empty)))
    signature = inspect.Signature(parameters)

    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        fields = vars(self)
        is_outermost, fields[_BUILDING] = _BUILDING not in fields, True
        if own is None:
            fields.update(defaults | signature.bind(self, *args, **kwargs).arguments)
            del fields["self"]
        else:
            own(self, *args, **kwargs)
        if is_outermost:  # and not called through `super()`
            del fields[_BUILDING]
            for name, annotation in _annotations(self.value_type if for_spec else type(self)).items():
                if name not in fields and name not in defaults:
                    raise ValueError(f"The constructor of {type(self).__qualname__} did not set {name!r}.")
                where = f"`{name}` of {type(self).__qualname__}"
                fields[name] = converted(fields.get(name, defaults.get(name)), annotation, where, for_spec)
            self.__validate__()

    if own is None:
        vars(__init__)["__signature__"] = signature
    return __init__ if own is None else functools.wraps(own)(__init__)


def _annotations(cls: Any) -> dict[str, Any]:
    """The types of the fields. They are resolved at the first use, as they may name the class itself."""
    if "_field_types" not in vars(cls):
        hints = typing.get_type_hints(cls, localns={base.__name__: base for base in reversed(cls.__mro__)})
        for name in cls._field_names:
            check_annotation(hints[name], name)
        cls._field_types = {name: hints[name] for name in cls._field_names}
    return cls._field_types


def _is_part(leaf: Any) -> bool:
    return isinstance(leaf, (Tensor, CompositeTensor))


class ExtensionTypeSpec(_Record, TypeSpec):
    """The spec of an extension type. It has the same fields, with specs in the places of tensors."""

    @classmethod
    def from_value(cls, value: Any) -> Any:
        """The spec of a value."""
        return cls._of(
            nest.map_structure(lambda x: type_spec_from_value(x) if _is_part(x) else x, value._items())
        )

    def _serialize(self) -> tuple[Any, ...]:
        return self._items()

    @classmethod
    def _deserialize(cls, serialization: Any) -> Any:
        return cls._of(serialization)

    @property
    def _component_specs(self) -> Any:
        return tuple(leaf for leaf in nest.flatten(self._items()) if isinstance(leaf, TypeSpec))

    def _to_components(self, value: Any) -> Any:
        return value._as_components()

    def _from_components(self, components: Any) -> Any:
        rest = iter(components)
        return self.value_type._of(
            nest.map_structure(lambda x: next(rest) if isinstance(x, TypeSpec) else x, self._items())
        )


class _Declared(abc.ABCMeta):
    """Gives each class of extension type its fields, its constructor and its `Spec`."""

    def __init__(
        cls: Any, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any
    ) -> None:
        super().__init__(name, bases, namespace, **options)
        if namespace.get("__module__") == __name__:
            return
        own = {key: kind for key, kind in inspect.get_annotations(cls).items() if "ClassVar" not in str(kind)}
        for key, kind in own.items():
            check_annotation(kind, key)
            if key in ("self", "Spec", "value_type") or hasattr(ExtensionTypeSpec, key):
                raise ValueError(f"{key!r} is reserved, and cannot be the name of a field.")
        inherited = [key for base in reversed(bases) for key in getattr(base, "_field_names", ())]
        cls._field_names = tuple(dict.fromkeys([*inherited, *own]))
        defaults = {key: getattr(cls, key) for key in cls._field_names if hasattr(cls, key)}
        cls.__init__ = _constructor(cls, namespace.get("__init__"), defaults, False)
        extra = dict(vars(namespace["Spec"])) if "Spec" in namespace else {}
        members = {key: value for key, value in extra.items() if key not in ("__dict__", "__weakref__")}
        members |= {"value_type": cls, "_field_names": cls._field_names, "__module__": cls.__module__}
        members["__qualname__"] = f"{cls.__qualname__}.Spec"
        base_spec = next(base.Spec for base in bases if hasattr(base, "Spec"))
        cls.Spec = type(f"{name}.Spec", (base_spec,), members)
        cls.Spec.__init__ = _constructor(cls, extra.get("__init__"), {}, True)
        if "__name__" in namespace:
            REGISTERED.pop(f"{namespace['__name__']}.Spec", None)  # a notebook's cell may be run again
            register(f"{namespace['__name__']}.Spec")(cls.Spec)


class ExtensionType(_Record, CompositeTensor, metaclass=_Declared):
    """The base of immutable classes that `function`, control flow and SavedModels take as they do tensors.

    A subclass annotates its fields: tensors, composites, plain values, shapes and dtypes, and tuples,
    mappings and unions of these. To be saved it needs a `__name__` such as "my_project.MyType".
    """

    Spec = ExtensionTypeSpec

    @functools.cached_property
    def _type_spec(self) -> Any:  # type: ignore[override]
        return self.Spec.from_value(self)

    def _as_components(self) -> Any:
        return tuple(filter(_is_part, nest.flatten(self._items())))

    def __eq__(self, other: Any) -> Any:
        if type(other) is not type(self) or not self._type_spec.is_compatible_with(other):
            return False
        result = convert_to_tensor(True)
        for a, b in zip(nest.flatten(self, True), nest.flatten(other, True)):
            for x, y in ((ops.Shape(a), ops.Shape(b)), (a, b)):
                result &= ops.All(ops.Reshape(ops.Equal(x, y, incompatible_shape_error=False), (-1,)), 0)
            result &= ops.Equal(ops.Rank(a), ops.Rank(b))
        return result

    def __ne__(self, other: Any) -> Any:
        equal = self == other
        return not equal if isinstance(equal, bool) else ~equal


class ExtensionTypeBatchEncoder:
    """How values of a BatchableExtensionType are stacked and sliced: by default, field by field."""

    def batch(self, spec: Any, batch_size: int | None) -> Any:
        """The spec of `batch_size` values, stacked."""
        return self._changed(spec, lambda x: x._batch(batch_size), TensorShape([batch_size]).concatenate)

    def unbatch(self, spec: Any) -> Any:
        """The spec of one row of a value."""
        return self._changed(spec, lambda x: x._unbatch(), lambda shape: shape[1:])

    def _changed(self, spec: Any, of_spec: Callable[[Any], Any], of_shape: Callable[[Any], Any]) -> Any:
        def change(x: Any) -> Any:
            return of_spec(x) if isinstance(x, TypeSpec) else of_shape(x) if isinstance(x, TensorShape) else x

        return spec._of(nest.map_structure(change, spec._items()))

    def encode(self, spec: Any, value: Any, minimum_rank: int = 0) -> Any:  # noqa: ARG002
        """A nest of tensors and composites that stand for a value, and whose rows stand for its rows."""
        return spec._to_components(value)

    def decode(self, spec: Any, encoded_value: Any) -> Any:
        """The inverse of `encode`."""
        return spec._from_components(encoded_value)

    def encoding_specs(self, spec: Any) -> Any:
        """The specs of what `encode` gives."""
        return spec._component_specs


class BatchableExtensionTypeSpec(ExtensionTypeSpec, BatchableTypeSpec):
    """The spec of a BatchableExtensionType."""

    @property
    def __batch_encoder__(self) -> Any:
        return self.value_type.__batch_encoder__

    def _batch(self, batch_size: int | None) -> Any:
        return self.__batch_encoder__.batch(self, batch_size)

    def _unbatch(self) -> Any:
        return self.__batch_encoder__.unbatch(self)

    def _encoding_specs(self) -> Any:
        return self.__batch_encoder__.encoding_specs(self)

    def _encode(self, value: Any, minimum_rank: int) -> Any:
        return self.__batch_encoder__.encode(self, value, minimum_rank)

    def _decode(self, encoded: Any) -> Any:
        return self.__batch_encoder__.decode(self, encoded)


class BatchableExtensionType(ExtensionType):
    """An extension type that datasets and `map_fn` can stack and slice, as its `__batch_encoder__` says."""

    Spec = BatchableExtensionTypeSpec
    __batch_encoder__ = ExtensionTypeBatchEncoder()


class AnonymousExtensionType(ExtensionType):
    """A value from a SavedModel whose class the program has not defined. It has the same fields."""

    @property
    def _field_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(name for name in vars(self) if name != "_type_spec")

    @register("tf.AnonymousExtensionType.Spec")
    class Spec(ExtensionTypeSpec):  # type: ignore[no-redef]
        """The spec of an AnonymousExtensionType."""

        @property
        def _field_names(self) -> tuple[str, ...]:  # type: ignore[override]
            return tuple(vars(self))

        @property
        def value_type(self) -> type:
            """AnonymousExtensionType."""
            return AnonymousExtensionType


def as_dict(value: ExtensionType) -> dict[str, Any]:
    """The fields of a value, by name."""
    return dict(value._items())
