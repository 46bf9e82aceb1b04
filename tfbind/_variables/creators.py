"""Functions that a scope puts between a call of `Variable(...)` and the making of the variable."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._runtime.blocks import block


class _Creators(threading.local):
    stack: tuple[Callable[..., Any], ...] = ()  # outermost first


creators = _Creators()


@block
def variable_creator_scope(variable_creator: Callable[..., Any]) -> Iterator[None]:
    """A scope in which `Variable(...)` calls `variable_creator(next_creator, **arguments)`."""
    if not callable(variable_creator):
        raise TypeError(f"`variable_creator` must be a function, but got {variable_creator!r}.")
    outer = creators.stack
    creators.stack = (*outer, variable_creator)
    try:
        yield
    finally:
        creators.stack = outer


def through_creators(make: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """`make(**arguments)`, called by the outermost creator, which the next one calls, and so on."""
    for creator in creators.stack:
        make = functools.partial(creator, make)
    return make(**arguments)


class Creatable(type):
    """The type of Variable. A subclass is what a creator would make, so it is made directly."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if not creators.stack or any(isinstance(base, Creatable) for base in cls.__bases__):
            return super().__call__(*args, **kwargs)
        bound = inspect.signature(cls.__init__).bind(None, *args, **kwargs)  # type: ignore[misc]
        bound.apply_defaults()
        del bound.arguments["self"]
        return through_creators(super().__call__, bound.arguments)

    @property
    def __signature__(cls) -> inspect.Signature:
        signature = inspect.signature(cls.__init__)  # type: ignore[misc]
        return signature.replace(parameters=list(signature.parameters.values())[1:])
