"""Cache keys: hashable values that are equal only if the cached work would give the same result.

A key holds the type and the content of a value, so that `1`, `1.0` and `True` differ, and so do a list before
and after a change. What cannot be proved unchanged has no key, and its work takes the ordinary route.
"""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from tfbind._values.operand import Operand, VariableWrapper

PLAIN = frozenset({int, bool, str, bytes, type(None), range})
_HELD = (Operand, VariableWrapper)
_CONTAINERS = (tuple, list, set, frozenset)
LARGEST_ARRAY = 1 << 20  # bytes; comparing more at each call would cost more than any shortcut saves


class NoKey(Exception):
    """A value has no key."""


class Held:
    """The key of an object: its value if it defines `==`, or else its identity, held weakly if possible."""

    __slots__ = ("get", "_hash", "_by_identity")

    def __init__(self, value: Any, by_identity: bool = False) -> None:
        self._by_identity = by_identity or isinstance(value, _HELD) or type(value).__eq__ is object.__eq__
        self.get: Callable[[], Any] = lambda: value
        try:
            self._hash = id(value) if self._by_identity else hash(value)
            if self._by_identity:
                self.get = weakref.ref(value)
        except TypeError:  # it is unhashable, or cannot be held weakly
            self._hash = hash(type(value))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Held):
            return False
        ours, theirs = self.get(), other.get()
        if ours is theirs or self._by_identity or type(ours) is not type(theirs):
            return ours is theirs
        try:
            return bool(ours == theirs)
        except (TypeError, ValueError):  # `==` fails on an object that contains arrays
            return False


class KeyBuilder:
    """Makes one key. A subclass may give keys to more kinds of objects."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}  # by id, so that cycles and shared parts are walked once

    def key(self, value: Any) -> Hashable:
        """The key of a value. Raises NoKey."""
        cls: Any = type(value)
        if cls in PLAIN:
            return cls, value
        if cls is float or cls is complex:
            return cls, repr(value)  # nan differs from itself, and 0.0 equals -0.0
        if isinstance(value, _HELD):  # tensors are immutable, and ops read variables at run time
            return Held(value)
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        if cls in _CONTAINERS:
            return cls, *map(self.key, value)
        if cls is dict:
            return cls, *map(self.key, value), *map(self.key, value.values())
        if (
            isinstance(value, (np.ndarray, np.generic))
            and not value.dtype.hasobject
            and value.nbytes <= LARGEST_ARRAY
        ):
            return cls, value.dtype, value.shape, value.tobytes()
        return self.object_key(value)

    def object_key(self, value: Any) -> Hashable:
        """The key of anything else."""
        raise NoKey(value)


def key_of(value: Any, builder: type[KeyBuilder] = KeyBuilder) -> Hashable | None:
    """The key of numbers, text, arrays, tensors, variables and plain containers of them, or else None."""
    try:
        return builder().key(value)
    except (NoKey, RecursionError):
        return None


class _Token:
    """Stands for a large key, which would be slow to hash."""


class AttributeKeys:
    """Caches `key_of` an object's attributes, for as long as they are the same objects as last time.

    The owner must therefore replace a container, never change it in place. Arrays are compared each time.
    """

    def __init__(self, builder: type[KeyBuilder] = KeyBuilder) -> None:
        self._builder = builder
        # The values, whether any is an array, their key, and its token.
        self._last: tuple[Any, ...] = (), False, None, None

    def __call__(self, attributes: dict[str, Any], ignored: frozenset[str]) -> Hashable | None:
        values, is_mutable, key, token = self._last
        if (
            is_mutable
            or len(values) != len(attributes)
            or not all(map(operator.is_, values, attributes.values()))
        ):
            found = key_of(
                {name: value for name, value in attributes.items() if name not in ignored}, self._builder
            )
            token = found and (token if found == key else _Token())
            values = tuple(attributes.values())
            self._last = values, np.ndarray in map(type, values), found, token
        return token
