"""The fields of extension types: which annotations they may have, and the conversion of values to those."""

from __future__ import annotations

import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.nest import CompositeTensor, shown
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec
from tfbind._values.tensor import Tensor

_PLAIN = (int, float, bool, str, bytes, type(None))
_CONVERSIONS: dict[type, Any] = {Tensor: convert_to_tensor, TensorShape: TensorShape, DType: as_dtype}
_UNIONS = (typing.Union, types.UnionType)


class FrozenDict(Mapping[Any, Any]):
    """The value of a field that is a mapping."""

    def __init__(self, items: Any) -> None:
        self._items = dict(items)

    def __getitem__(self, key: Any) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"ImmutableDict({self._items})"


def check_annotation(kind: Any, name: str) -> None:
    """Raise TypeError unless a field can have this type. A forward reference passes."""
    if typing.get_origin(kind) in (*_UNIONS, tuple, Mapping):
        for inner in typing.get_args(kind):
            if inner is not Ellipsis:
                check_annotation(inner, name)
    elif not (
        kind in (None, *_PLAIN, Tensor, TensorShape, DType)
        or isinstance(kind, (str, typing.ForwardRef))
        or (isinstance(kind, type) and issubclass(kind, (CompositeTensor, TypeSpec)))
    ):
        raise TypeError(f"The field {name!r} cannot have the type {kind!r}.")


def converted(value: Any, kind: Any, where: str, for_spec: bool) -> Any:
    """`value` as the type `kind`. With `for_spec`, specs stand for tensors and composites."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in _UNIONS:
        for option in inner:
            try:
                return converted(value, option, where, for_spec)
            except TypeError:
                continue
    elif origin is tuple:
        if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
            inner = inner[:1] * len(value) if inner[-1:] == (Ellipsis,) else inner
            if len(inner) == len(value):
                return tuple(converted(*pair, where, for_spec) for pair in zip(value, inner))
    elif origin is Mapping:
        if isinstance(value, Mapping):
            pairs = ([converted(*x, where, for_spec) for x in zip(pair, inner)] for pair in value.items())
            return FrozenDict(pairs)
    elif for_spec and (kind is Tensor or issubclass(kind, CompositeTensor)):
        if isinstance(value, TensorSpec if kind is Tensor else TypeSpec) and issubclass(
            value.value_type, kind
        ):
            return value
    elif kind in _CONVERSIONS:
        try:
            return _CONVERSIONS[kind](value)
        except (TypeError, ValueError):
            pass
    elif isinstance(value, kind):
        return value
    wanted = f"{'the spec of ' * for_spec}{getattr(kind, '__name__', kind) if origin is None else kind}"
    raise TypeError(f"{where} must be {wanted}, but got {shown(value)}.")
