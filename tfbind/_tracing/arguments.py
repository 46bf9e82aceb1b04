"""The arguments of a traced function, split into parts that are fed and a skeleton that is baked in.

A part is a tensor, a composite or a spec. The skeleton is hashable, and holds the nesting, the order of
dicts and the key of every other value. An object that compares by identity, such as a model, is held weakly.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from tfbind._replay.keys import PLAIN, Held
from tfbind._tracing.object_keys import Reads
from tfbind._values import nest
from tfbind._values.composites import variables_in
from tfbind._values.convert import convert_to_tensor, to_tensor
from tfbind._values.operand import Operand, VariableWrapper
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._values.tensor import EagerTensor, Tensor

_any_key = Reads().key
_only_text = {str}.issuperset
_PARTS = (Tensor, TypeSpec, nest.CompositeTensor)


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__") and not isinstance(value, (Operand, VariableWrapper, np.str_))


def split(value: Any, parts: list[Any], key: Callable[[Any], Hashable] = _any_key) -> Any:
    """The skeleton of `value`, with 0 in place of each part. The parts go into the empty list `parts`."""
    try:
        return _split(value, parts, key, nest.ROOM)
    except nest.Large:
        parts.clear()
    nest.refuse_endless(value)
    return _split(value, parts, key, nest.UNLIMITED)


def _split(value: Any, parts: list[Any], key: Callable[[Any], Hashable], room: int) -> Any:
    cls = type(value)
    if cls is tuple or cls is list:
        skeleton: list[Any] = [cls]
    elif cls in PLAIN:
        return cls, value
    elif cls is float:
        return cls, repr(value)  # nan differs from itself, and 0.0 equals -0.0
    elif isinstance(value, _PARTS) or _is_array(value):
        parts.append(value if isinstance(value, _PARTS) else to_tensor(np.asarray(value)))
        held = variables_in(value)
        return (0, *map(Held, held)) if held else 0
    elif (kind := nest._KINDS[cls]) == nest._LEAF:
        return key(value)
    else:
        fixed: Any = (
            value.__tf_flatten__()[0]
            if kind == nest._CUSTOM
            else tuple(value if kind == nest._MAPPING else ())
        )
        if kind == nest._CUSTOM or not _only_text(map(type, fixed)):
            fixed = key(fixed)
        skeleton, value = [cls, fixed], nest._children(value, kind)
    if not (room := room // (len(value) + 1)):
        raise nest.Large
    for item in value:
        if type(item) is EagerTensor:
            parts.append(item)
            skeleton.append(0)
        else:
            skeleton.append(_split(item, parts, key, room))
    return tuple(skeleton)


def substitute(value: Any, for_part: Callable[[], Any], for_object: Callable[[Any], Any]) -> Any:
    """`value` with each part and object replaced by a callback's result, in the order of `split`."""
    if isinstance(value, _PARTS) or _is_array(value):
        return for_part()
    kind = nest._KINDS[type(value)]
    if type(value) in PLAIN or type(value) is float:
        return value
    if kind == nest._LEAF:
        return for_object(value)
    return nest._like(value, kind, [substitute(x, for_part, for_object) for x in nest._children(value, kind)])


def fitted(expected: Any, value: Any, where: str) -> Any:
    """`value`, converted to fit `expected`: a nest of specs and of the values that a trace has baked in."""
    if isinstance(expected, TypeSpec):
        if isinstance(expected, TensorSpec) and not isinstance(value, (Tensor, TypeSpec)):
            try:
                value = convert_to_tensor(value, expected.dtype)
            except (TypeError, ValueError) as error:
                raise TypeError(
                    f"{where} must fit {expected}, but got {nest.shown(value)}: {error}"
                ) from None
        found = type_spec_from_value(value) if isinstance(value, _PARTS) else None
        if found is None or not expected.is_compatible_with(found):
            raise TypeError(f"{where} must fit {expected}, but got {found or nest.shown(value)}.")
        return value
    kind, given = nest._KINDS[type(expected)], nest._KINDS[type(value)]
    if kind == nest._LEAF or type(expected) is range:
        if split(expected, []) != split(value, []):
            raise TypeError(
                f"{where} was {expected!r} when the function was traced, but is now {nest.shown(value)}."
            )
        return value
    keys = list(nest._keys(expected, kind))
    if given != kind or list(nest._keys(value, given)) != keys:
        raise TypeError(f"{where} must be nested like {expected!r}, but got {nest.shown(value)}.")
    children = zip(keys, nest._children(expected, kind), nest._children(value, kind))
    return nest._like(expected, kind, [fitted(a, b, f"{where}[{key!r}]") for key, a, b in children])


class Parameters:
    """The parameters of a Python callable, for normalizing the positional and keyword arguments of a call."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        try:
            self.signature = inspect.signature(fn, follow_wrapped=False)
        except ValueError:  # written in C
            self.signature = inspect.signature(lambda *args, **kwargs: None)  # noqa: ARG005
        found = self.signature.parameters.values()
        self.positional = [x.name for x in found if x.kind <= x.POSITIONAL_OR_KEYWORD]
        self._count = -1 if any(x.kind is x.KEYWORD_ONLY for x in found) else len(self.positional)
        self._defaults = {x.name: x.default for x in found if x.default is not x.empty}
        self._plain = all(x.kind is x.POSITIONAL_OR_KEYWORD for x in found)
        self._function: Any = getattr(fn, "__func__", fn) if inspect.isroutine(fn) else None
        self._declared = self._declared_defaults()

    def _declared_defaults(self) -> tuple[Any, ...]:
        named = getattr(self._function, "__kwdefaults__", None) or {}
        return *(getattr(self._function, "__defaults__", None) or ()), *named, *named.values()

    def _follow_defaults(self) -> None:
        """Refresh the cached defaults, in case `__defaults__` or `__kwdefaults__` has changed."""
        declared = self._declared_defaults()
        if len(declared) != len(self._declared) or any(map(operator.is_not, declared, self._declared)):
            now = inspect.signature(self._function, follow_wrapped=False).parameters
            found = [now[name] for name in self.signature.parameters]
            self._defaults = {x.name: x.default for x in found if x.default is not x.empty}
            self.signature, self._declared = self.signature.replace(parameters=found), declared

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments with their defaults, by position wherever that is possible."""
        if not kwargs and len(args) == self._count:
            return args, kwargs
        self._follow_defaults()
        if self._plain and len(args) < self._count:  # `Signature.bind` costs more than a small call
            rest, given = self.positional[len(args) :], self._defaults | kwargs
            if all(map(rest.__contains__, kwargs)) and all(map(given.__contains__, rest)):
                return (*args, *map(given.get, rest)), {}
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.args, bound.kwargs

    def name(self, at: int) -> str:
        """The name of a positional argument."""
        return self.positional[at] if at < len(self.positional) else f"args_{at - len(self.positional)}"

    def fit(
        self, expected: tuple[Any, Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Bound arguments, `fitted` to the expected positional and keyword ones. Others stay as they are."""
        if len(args) < len(expected[0]) or not kwargs.keys() >= expected[1].keys():
            raise TypeError(f"The function needs arguments like {expected}, but some are missing.")
        first = [fitted(*pair, f"`{self.name(at)}`") for at, pair in enumerate(zip(expected[0], args))]
        named = {name: fitted(spec, kwargs[name], f"`{name}`") for name, spec in expected[1].items()}
        return (*first, *args[len(first) :]), kwargs | named
