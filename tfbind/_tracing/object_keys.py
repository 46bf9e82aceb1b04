"""Cache keys for objects passed to a traced function. A key includes the attributes that the traces read.

So a change to a setting gives a new trace, while a change to a counter that no trace looked at does not.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import sys
import threading
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from tfbind._replay.keys import PLAIN, Held, KeyBuilder
from tfbind._variables.module import Module

_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
# Packages whose objects' attributes are not watched: they manage their own state, and keep values in
# variables. Hosting a library adds its name.
LIBRARIES = {"tfbind"}
_MISSING = types.new_class("Missing")()
_lock = threading.RLock()
_spied: dict[type, list[Any]] = {}  # by class: how many traces listen, and its own __getattribute__


class _Listeners(threading.local):
    stack: tuple[Callable[[Any, str], None], ...] = ()


_listeners = _Listeners()


@functools.lru_cache(maxsize=1024)
def _is_watchable(cls: type) -> bool:
    """Whether it is a class of the user's, whose instances keep all their state in attributes."""
    packages = [base.__module__.partition(".")[0] for base in cls.__mro__[:-1] if base not in Module.__mro__]
    in_python = all(x.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE for x in cls.__mro__[:-1])
    if not (packages and in_python) or issubclass(cls, enum.Enum) or any(x in LIBRARIES for x in packages):
        return False
    return packages[0] == "__main__" or packages[0] not in sys.stdlib_module_names or cls.__hash__ is None


def _stored(value: Any, name: str) -> Any:
    """An attribute as it is stored, without running a property."""
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        attributes = {}
    if name == "__dict__":
        return attributes
    found = next((vars(base)[name] for base in type(value).__mro__ if name in vars(base)), _MISSING)
    if type(found) is not types.MemberDescriptorType:
        return attributes.get(name, found)
    try:
        return found.__get__(value)
    except AttributeError:
        return _MISSING


def _tell(value: Any, name: str) -> None:
    for listener in _listeners.stack:
        listener(value, "__dict__" if name == "__reduce_ex__" else name)


@contextlib.contextmanager
def _spying_on(cls: type) -> Iterator[None]:
    with _lock:
        if cls not in _spied:
            original: Any = cls.__getattribute__
            _spied[cls] = [0, vars(cls).get("__getattribute__")]
            type.__setattr__(cls, "__getattribute__", lambda x, name: _tell(x, name) or original(x, name))  # type: ignore[func-returns-value]
        _spied[cls][0] += 1
    try:
        yield
    finally:
        with _lock:
            _spied[cls][0] -= 1
            if not _spied[cls][0] and (own := _spied.pop(cls)[1]):
                type.__setattr__(cls, "__getattribute__", own)
            elif cls not in _spied:
                type.__delattr__(cls, "__getattribute__")


class _Builder(KeyBuilder):
    def __init__(self, names: dict[type, tuple[str, ...]], found: Callable[[Any], None] | None) -> None:
        super().__init__()
        self._names, self._found = names, found

    def object_key(self, value: Any) -> Hashable:
        cls: Any = type(value)
        if _is_watchable(cls):
            names = self._names.get(cls, ())
            if self._found:
                self._found(value)
            # An enclosing trace depends on these attributes too.
            for name in names if _listeners.stack else ():
                _tell(value, name)
            return Held(value), *[self.key(_stored(value, name)) for name in names]
        if (
            cls.__hash__ is not None
            or cls.__module__.startswith((*LIBRARIES,))
            or isinstance(value, np.ndarray)
        ):
            return Held(value, by_identity=isinstance(value, np.ndarray))
        try:  # an unhashable object may change, so key it by the state that pickle would save
            parts = value.__reduce_ex__(4)[1:]
        except TypeError:
            return Held(value)
        return cls, *[self.key(list(part) if isinstance(part, Iterator) else part) for part in parts]


class Reads:
    """By class, the attributes that the traces of one function have read but not changed."""

    def __init__(self, names: dict[type, tuple[str, ...]] | None = None) -> None:
        self.names = names or {}
        self._written: set[tuple[type, str]] = set()

    def key(self, value: Any, found: Callable[[Any], None] | None = None) -> Hashable:
        """The key of any object. `found` is called with each one in it whose attributes can be watched."""
        try:
            return _Builder(self.names, found).key(value)
        except RecursionError:
            return Held(value)

    @contextlib.contextmanager
    def noting(self, objects: list[Any]) -> Iterator[None]:
        """A scope that records this thread's attribute reads on `objects` and the objects inside them."""
        watched: dict[int, Any] = {}
        read: dict[tuple[int, str], Hashable] = {}
        shallow = Reads()

        def watch(value: Any) -> None:
            watched[id(value)] = value
            scope.enter_context(_spying_on(type(value)))

        def listener(value: Any, name: str) -> None:
            if id(value) not in watched or (id(value), name) in read or name == "__class__":
                return
            found = _stored(value, name)
            if not issubclass(type(value), Module) or (name[0] != "_" and type(found) in (*PLAIN, float)):
                read[id(value), name] = None
                read[id(value), name] = shallow.key(found, watch)

        outer = _listeners.stack
        with contextlib.ExitStack() as scope:
            shallow.key(objects, watch)
            try:
                _listeners.stack = (*outer, listener)
                yield
            finally:
                _listeners.stack = outer
        # Skip attributes that tracing changes, such as a counter, or each trace would invalidate the others.
        self._written |= {
            (type(watched[at]), name)
            for (at, name), key in read.items()
            if key != shallow.key(_stored(watched[at], name))
        }
        names = {(cls, name) for cls, known in self.names.items() for name in known}
        names = (names | {(type(watched[at]), name) for at, name in read}) - self._written
        self.names = {cls: tuple(sorted(name for owner, name in names if owner is cls)) for cls, _ in names}
