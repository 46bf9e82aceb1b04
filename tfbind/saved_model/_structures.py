"""Nests of specs and plain values, and the parameters of functions, as StructuredValue protos and back."""

from __future__ import annotations

import collections
import inspect
from collections.abc import Mapping
from typing import Any

from tfbind._graph.tensor_protos import make_ndarray, make_tensor_proto
from tfbind._namespaces import load
from tfbind._native import protos
from tfbind._values import dtypes
from tfbind._values.shape import TensorShape
from tfbind._values.specs import REGISTERED, TensorSpec, TypeSpec, dense_specs, registered_name
from tfbind._values.tensor import EagerTensor, from_array

_SCALARS = {bool: "bool_value", int: "int64_value", float: "float64_value", str: "string_value"}
# The specs that the format knows by a number, each with its module. It knows all others by their names.
_NUMBERED = {
    1: ("SparseTensorSpec", "_values.sparse_tensor"),
    2: ("IndexedSlicesSpec", "_values.indexed_slices"),
    3: ("RaggedTensorSpec", "_ragged.spec"),
    4: ("TensorArraySpec", "_tensor_array"),
    5: ("DatasetSpec", "data._dataset"),
    6: ("IteratorSpec", "data._iterator"),
    7: ("OptionalSpec", "data._iterator"),
    9: ("VariableSpec", "_values.specs"),
    10: ("RowPartitionSpec", "_ragged.partition"),
}
_NUMBERS = {(name, f"tfbind.{module}"): number for number, (name, module) in _NUMBERED.items()}
_BY_NAME, _EXTENSION_TYPE = 12, 13
_Kind = inspect.Parameter


class Unsupported(ValueError):
    """A value that the format, or tfbind, has no form for."""


def encode_spec(spec: TypeSpec) -> Any:
    """The TypeSpecProto of the spec of a composite."""
    cls = type(spec)
    number = _NUMBERS.get((cls.__name__, cls.__module__))
    name = cls.__name__ if number else registered_name(cls)
    if name is None:
        raise Unsupported(
            f"a SavedModel cannot describe a {cls.__qualname__}, whose class has no registered name. Give an "
            "ExtensionType a `__name__` such as 'my_project.MyType'"
        )
    return {
        "type_spec_class": number or (_EXTENSION_TYPE if hasattr(cls, "_field_names") else _BY_NAME),
        "type_spec_class_name": name,
        "type_state": encode(spec._serialize()),
        "num_flat_components": len(dense_specs(spec)),
    }


def _decode_spec(proto: Any) -> TypeSpec:
    cls = REGISTERED.get(proto.type_spec_class_name)
    if proto.type_spec_class in _NUMBERED:
        name, module = _NUMBERED[proto.type_spec_class]
        cls = getattr(load(f"tfbind.{module}"), name)
    if cls is None and proto.type_spec_class == _EXTENSION_TYPE:
        cls = load("tfbind._values.extension_types").AnonymousExtensionType.Spec
    if cls is None:
        raise Unsupported(f"tfbind has no {proto.type_spec_class_name or 'such kind of spec'}")
    return cls._deserialize(decode(proto.type_state))


def encode(value: Any) -> Any:
    """The StructuredValue of a nest."""
    make = protos.StructuredValue
    for kind, field in _SCALARS.items():
        if isinstance(value, kind):
            return make(**{field: value})
    if value is None:
        return make(none_value={})
    if isinstance(value, TensorSpec):
        shape, dtype = value.shape.as_proto(), value.dtype.as_datatype_enum
        return make(tensor_spec_value={"name": value.name or "", "shape": shape, "dtype": dtype})
    if isinstance(value, TypeSpec):
        return make(type_spec_value=encode_spec(value))
    if isinstance(value, TensorShape):
        return make(tensor_shape_value=value.as_proto())
    if isinstance(value, dtypes.DType):
        return make(tensor_dtype_value=value.as_datatype_enum)
    if isinstance(value, EagerTensor):
        return make(tensor_value=make_tensor_proto(value))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        pairs = [{"key": key, "value": encode(item)} for key, item in zip(value._fields, value)]
        return make(named_tuple_value={"name": type(value).__name__, "values": pairs})
    if isinstance(value, (list, tuple)):
        field = "list_value" if isinstance(value, list) else "tuple_value"
        return make(**{field: {"values": [*map(encode, value)]}})
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return make(dict_value={"fields": {key: encode(item) for key, item in value.items()}})
    raise Unsupported(f"a SavedModel cannot describe a {type(value).__name__}")


def decode(proto: Any) -> Any:
    """The nest of a StructuredValue."""
    kind = proto.WhichOneof("kind")
    if kind in (None, "none_value"):
        return None
    value = getattr(proto, kind)
    if kind in _SCALARS.values():
        return value
    if kind in ("tensor_spec_value", "bounded_tensor_spec_value"):
        return TensorSpec(TensorShape(value.shape), dtypes.as_dtype(value.dtype), value.name or None)
    if kind in ("list_value", "tuple_value"):
        return (list if kind == "list_value" else tuple)(map(decode, value.values))
    if kind == "dict_value":
        return {key: decode(value.fields[key]) for key in sorted(value.fields)}
    if kind == "named_tuple_value":
        cls: Any = collections.namedtuple(value.name, [pair.key for pair in value.values])  # type: ignore[misc]
        return cls(*(decode(pair.value) for pair in value.values))
    if kind == "tensor_shape_value":
        return TensorShape(value)
    if kind == "tensor_dtype_value":
        return dtypes.as_dtype(value)
    if kind in ("tensor_value", "numpy_value"):
        return constant(value)
    return _decode_spec(value)


def constant(tensor_proto: Any) -> EagerTensor:
    """The tensor of a TensorProto."""
    return from_array(make_ndarray(tensor_proto), dtypes.as_dtype(tensor_proto.dtype))


def _default(parameter: inspect.Parameter) -> Any:
    """For a default that cannot be described, words that no trace takes, which a call's error then shows."""
    try:
        encode(parameter.default)
    except Unsupported as reason:
        return f"Pass `{parameter.name}`: {reason} as a default."
    return parameter.default


def encode_parameters(signature: inspect.Signature, input_signature: Any = None) -> Any:
    """The FunctionSpec of a function."""

    def of(*kinds: Any) -> list[inspect.Parameter]:
        return [found for found in signature.parameters.values() if found.kind in kinds]

    positional, keyword = of(_Kind.POSITIONAL_ONLY, _Kind.POSITIONAL_OR_KEYWORD), of(_Kind.KEYWORD_ONLY)
    arguments = inspect.FullArgSpec(
        [x.name for x in positional],
        next((x.name for x in of(_Kind.VAR_POSITIONAL)), None),
        next((x.name for x in of(_Kind.VAR_KEYWORD)), None),
        tuple(_default(x) for x in positional if x.default is not x.empty) or None,
        [x.name for x in keyword],
        {x.name: _default(x) for x in keyword if x.default is not x.empty} or None,
        {},
    )
    return protos.FunctionSpec(fullargspec=encode(arguments), input_signature=encode(input_signature))


def decode_parameters(spec: Any) -> inspect.Signature:
    """The parameters that a FunctionSpec describes, without `self`."""
    parts = {pair.key: decode(pair.value) for pair in spec.fullargspec.named_tuple_value.values}
    names = parts["args"] or []
    defaults = dict(zip(reversed(names), reversed(parts["defaults"] or ()))) | (parts["kwonlydefaults"] or {})
    kinds = {
        _Kind.POSITIONAL_OR_KEYWORD: names[1:] if spec.is_method or names[:1] == ["self"] else names,
        _Kind.VAR_POSITIONAL: [parts["varargs"]],
        _Kind.KEYWORD_ONLY: parts["kwonlyargs"] or [],
        _Kind.VAR_KEYWORD: [parts["varkw"]],
    }
    listed = [(name, kind) for kind, group in kinds.items() for name in group if name]
    return inspect.Signature([_Kind(x, kind, default=defaults.get(x, _Kind.empty)) for x, kind in listed])
