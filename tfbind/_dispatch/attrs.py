"""Attr values: checked and normalised from Python, written to AttrValue protos, and read back.

The normal forms are bytes, int, float, bool, DType, TensorShape, TensorProto and lists of these. A
function is its name, a NameAttrList, or any object with a `name`, which is kept as it is.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._native import protos
from tfbind._values.dtypes import BY_ENUM, as_dtype
from tfbind._values.nest import shown
from tfbind._values.shape import TensorShape


def _string(value: Any) -> bytes:
    if not isinstance(value, (str, bytes)):
        raise TypeError
    return value.encode() if isinstance(value, str) else bytes(value)


def _int(value: Any) -> int:
    if isinstance(value, (str, bytes)) or int(value) != value:
        raise TypeError
    if not -(2**63) <= int(value) < 2**63:
        raise ValueError("it does not fit in 64 bits")
    return int(value)


def _float(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError
    return float(value)


def _bool(value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError
    return bool(value)


def _tensor(value: Any) -> Any:
    if isinstance(value, str):
        from google.protobuf import text_format

        return text_format.Parse(value, protos.TensorProto())
    if not protos.is_a(value, "TensorProto"):
        raise TypeError
    return protos.TensorProto.FromString(value.SerializeToString())


def _function(value: Any) -> Any:
    if not isinstance(getattr(value, "name", value), (str, bytes)):
        raise TypeError
    return value


def _function_proto(value: Any) -> Any:
    if isinstance(value, protos.NameAttrList):
        return value
    return protos.NameAttrList(name=getattr(value, "name", value))


def _same(value: Any) -> Any:
    return value


# Per kind of attr: the field of AttrValue, then Python → normal form → field → normal form.
_KINDS: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any], Callable[[Any], Any]]] = {
    "string": ("s", _string, _same, _same),
    "int": ("i", _int, _same, _same),
    "float": ("f", _float, _same, _same),
    "bool": ("b", _bool, _same, _same),
    "type": ("type", lambda value: as_dtype(value).base_dtype, int, BY_ENUM.__getitem__),
    "shape": ("shape", TensorShape, TensorShape.as_proto, TensorShape),
    "tensor": ("tensor", _tensor, _same, _same),
    "func": ("func", _function, _function_proto, _same),
}
_READERS = {field: read for field, _, _, read in _KINDS.values()}


def normalize(op_name: str, name: str, kind: str, value: Any) -> Any:
    """The normal form of `value` for an attr of this kind, such as "int" or "list(shape)"."""
    try:
        if not kind.startswith("list("):
            return _KINDS[kind][1](value)
        if isinstance(value, (str, bytes)):
            raise TypeError
        return [_KINDS[kind[5:-1]][1](item) for item in value]
    except TypeError:
        raise TypeError(f"`{name}` of {op_name} must be of type {kind}, but got {shown(value)}.") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"`{name}` of {op_name} cannot be {shown(value)}: {error}") from None


def encode(kind: str, value: Any) -> Any:
    """The AttrValue for a value in normal form."""
    if kind.startswith("list("):
        field, _, write, _ = _KINDS[kind[5:-1]]
        return protos.AttrValue(list={field: [write(item) for item in value]})
    field, _, write, _ = _KINDS[kind]
    return protos.AttrValue(**{field: write(value)})


def decode(proto: Any) -> Any:
    """The normal form of an AttrValue."""
    field = proto.WhichOneof("value")
    if field in _READERS:
        return _READERS[field](getattr(proto, field))
    return [read(item) for field, read in _READERS.items() for item in getattr(proto.list, field)]
