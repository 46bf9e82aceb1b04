"""Teaching the library's functions a user's own types."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from tfbind._dispatch.overloads import Overloads, overloads_of
from tfbind._values.nest import CompositeTensor
from tfbind.ragged._elementwise import ASSERTS, BINARY, UNARY, find

F = TypeVar("F", bound=Callable[..., Any])
_added: dict[Callable[..., Any], list[tuple[Overloads, Callable[..., Any]]]] = {}


def _classes(kind: Any) -> list[type]:
    """The classes that an annotation names: a class, or a union or list of them."""
    if typing.get_origin(kind) in (typing.Union, types.UnionType, list):
        return [cls for inner in typing.get_args(kind) for cls in _classes(inner)]
    if kind is not None and not isinstance(kind, type):
        raise ValueError(
            f"Calls can be told apart by classes, and by unions and lists of them, not by {kind!r}."
        )
    return [kind or type(None)]


def _fits(value: Any, kind: Any) -> bool:
    if typing.get_origin(kind) is list:
        return isinstance(value, (list, tuple)) and all(_fits(x, *typing.get_args(kind)) for x in value)
    options = typing.get_args(kind)
    return any(_fits(value, x) for x in options) if options else isinstance(value, kind or type(None))


def _add(api: Any, signature: dict[Any, Any], target: Any, call: Callable[..., Any]) -> None:
    overloads = overloads_of(api)
    if unknown := [key for key in signature if not isinstance(key, int) and key not in overloads.parameters]:
        raise ValueError(f"{api.__name__} has no parameters named {unknown}.")
    kinds = {
        key if isinstance(key, int) else overloads.parameters.index(key): x for key, x in signature.items()
    }
    composites = [
        cls for kind in kinds.values() for cls in _classes(kind) if issubclass(cls, CompositeTensor)
    ]
    if not composites:
        raise ValueError(f"The types {signature} name no extension type or other composite.")

    def handler(*args: Any) -> Any:
        return call(*args) if all(_fits(args[at], kind) for at, kind in kinds.items()) else NotImplemented

    overloads.add(composites, list(kinds), handler, any("list[" in str(x).lower() for x in kinds.values()))
    _added.setdefault(target, []).append((overloads, handler))


def dispatch_for_api(api: Any, *signatures: dict[Any, Any]) -> Callable[[F], F]:
    """Decorate a function that stands in for `api` where the arguments have the types of a signature.

    A signature maps parameters to types. Without one, the function's annotations are taken.
    """

    def decorate(target: F) -> F:
        names, own = overloads_of(api).parameters, inspect.signature(target).parameters
        variadic = any(x.kind in (x.VAR_POSITIONAL, x.VAR_KEYWORD) for x in own.values())
        passed = [at for at, name in enumerate(names) if name != "name" or name in own or variadic]
        if not variadic and list(own) != [names[at] for at in passed]:
            raise ValueError(
                f"{target.__name__} must have the parameters of {api.__name__}, which are {names}."
            )
        hints = signatures or [
            {key: x for key, x in typing.get_type_hints(target).items() if key != "return"}
        ]
        for signature in hints:
            _add(api, signature, target, lambda *args: target(*(args[at] for at in passed)))
        return target

    return decorate


def _on_operands(handler: Any, api: Any, count: int, *args: Any) -> Any:
    return handler(lambda *operands: api(*operands, *args[count:]), *args[:count])


def _for_all(names: Sequence[str], *kinds: Any) -> Callable[[F], F]:
    def decorate(handler: F) -> F:
        for api in map(find, names):
            _add(api, dict(enumerate(kinds)), handler, partial(_on_operands, handler, api, len(kinds)))
        return handler

    return decorate


def dispatch_for_unary_elementwise_apis(x_type: Any) -> Callable[[F], F]:
    """Decorate `handler(api_func, x)`, which stands in for every elementwise function of one such value."""
    return _for_all([*UNARY, "clip_by_value"], x_type)


def dispatch_for_binary_elementwise_apis(x_type: Any, y_type: Any) -> Callable[[F], F]:
    """Decorate `handler(api_func, x, y)`, which stands in for each elementwise function of two values."""
    return _for_all(BINARY, x_type, y_type)


def dispatch_for_binary_elementwise_assert_apis(x_type: Any, y_type: Any) -> Callable[[F], F]:
    """Decorate `handler(assert_func, x, y)`, which stands in for the assertions that compare two values."""
    return _for_all(ASSERTS, x_type, y_type)


def unregister_dispatch_for(dispatch_target: Callable[..., Any]) -> None:
    """Undo a `dispatch_for_` decorator."""
    if dispatch_target not in _added:
        raise ValueError(f"{dispatch_target!r} stands in for no function.")
    for overloads, handler in _added.pop(dispatch_target):
        overloads.remove(handler)
