"""How a layer learns of the layers, variables and metrics in its attributes, also inside containers."""

from __future__ import annotations

import collections
import itertools
from typing import Any

from tfbind._values import nest

_PLAIN = (int, float, str, bool, bytes, type(None))
_versions = itertools.count(1)
version = 0  # of what all layers own and train. A list of weights holds for as long as this stays.


def changed() -> None:
    """Make every layer gather its weights anew."""
    global version
    version = next(_versions)


class TrackedList(list):  # type: ignore[type-arg]
    """A list that tells a layer what is put into it."""

    _owner: Any = None

    def _added(self, item: Any) -> Any:
        return item if self._owner is None else tracked(item, self._owner)

    def _removed(self, items: Any) -> None:
        for item in items if self._owner is not None else ():
            if not any(item is other for other in self):
                self._owner.forget(item)

    def append(self, item: Any) -> None:
        super().append(self._added(item))

    def insert(self, index: Any, item: Any) -> None:
        super().insert(index, self._added(item))

    def extend(self, items: Any) -> None:
        super().extend([self._added(item) for item in items])

    def __iadd__(self, items: Any) -> Any:  # type: ignore[misc]
        self.extend(items)
        return self

    def __setitem__(self, index: Any, item: Any) -> None:
        before = list(self)
        super().__setitem__(
            index, list(map(self._added, item)) if type(index) is slice else self._added(item)
        )
        self._removed(before)

    def __delitem__(self, index: Any) -> None:
        gone = self[index] if type(index) is slice else [self[index]]
        super().__delitem__(index)
        self._removed(gone)

    def pop(self, index: Any = -1) -> Any:
        item = self[index]
        del self[index]
        return item

    def remove(self, item: Any) -> None:
        same = [at for at, other in enumerate(self) if other is item]
        del self[same[0] if same else self.index(item)]

    def clear(self) -> None:
        del self[:]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (list(self),), vars(self)


class TrackedDict(dict):  # type: ignore[type-arg]
    """A dict that tells a layer what is put into it."""

    _owner: Any = None

    def __setitem__(self, key: Any, item: Any) -> None:
        super().__setitem__(key, item if self._owner is None else tracked(item, self._owner))

    def __delitem__(self, key: Any) -> None:
        item = self[key]
        super().__delitem__(key)
        if self._owner is not None and not any(item is other for other in self.values()):
            self._owner.forget(item)

    def update(self, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        for key, item in dict(*args, **kwargs).items():
            self[key] = item

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, *default: Any) -> Any:
        if key not in self:
            return super().pop(key, *default)
        item = self[key]
        del self[key]
        return item

    def clear(self) -> None:
        for key in list(self):
            del self[key]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (dict(self),), vars(self)


class TrackedOrderedDict(TrackedDict, collections.OrderedDict):  # type: ignore[type-arg,misc]
    """The same for an OrderedDict."""


_WRAPPERS: dict[type, Any] = {dict: TrackedDict, collections.OrderedDict: TrackedOrderedDict}


class Owned:
    """What one layer owns, by kind, each in the order in which it came."""

    def __init__(self) -> None:
        self.trainable: list[Any] = []  # the variables that follow the layer's `trainable`
        self.fixed: list[Any] = []
        self.layers: list[Any] = []
        self.modules: list[Any] = []
        self.metrics: list[Any] = []
        self.seeds: list[Any] = []

    def note(self, item: Any) -> None:
        """Keep `item`, if it is something that has or is a variable."""
        from tfbind._variables.module import Module
        from tfbind._variables.variable import Variable

        cls = type(item)
        if isinstance(item, Variable):
            kind = self.trainable if item.trainable else self.fixed
        elif hasattr(cls, "update_state") and hasattr(cls, "result"):
            kind = self.metrics
        elif any(base.__name__ == "SeedGenerator" for base in cls.__mro__):
            kind = self.seeds
        elif isinstance(item, Module):
            kind = self.layers if _is_layer(item) else self.modules
        else:
            return
        known = self.trainable + self.fixed if isinstance(item, Variable) else kind
        if not any(item is other for other in known):
            kind.append(item)
            changed()

    def forget(self, item: Any) -> None:
        """Drop `item`, and what is in it if it is a container."""
        if isinstance(item, (list, tuple, dict)):
            for child in item.values() if isinstance(item, dict) else item:
                self.forget(child)
        elif not isinstance(item, _PLAIN):
            for kind in vars(self).values():
                kind[:] = [other for other in kind if other is not item]
            changed()


class _LayersOf:
    """The owner of a container that began with only None in it.

    A bare variable there is no weight, as in Keras, so the layer's files have no place for it.
    """

    def __init__(self, owner: Owned | _LayersOf) -> None:
        self._owner = owner

    def note(self, item: Any) -> None:
        if _is_layer(item):
            self._owner.note(item)

    def forget(self, item: Any) -> None:
        if _is_layer(item) or isinstance(item, (list, tuple, dict)):
            self._owner.forget(item)


def _is_layer(item: Any) -> bool:
    return hasattr(type(item), "_flatten_layers")


def tracked(value: Any, owner: Owned) -> Any:
    """Note what is in `value`, and give what to store for it: a list or dict that goes on noting."""
    nest.refuse_endless(value, nest.is_plain_container)
    return _tracked(value, owner)


def _tracked(value: Any, owner: Owned) -> Any:
    cls = type(value)
    if cls in _PLAIN:
        return value
    if not isinstance(value, (list, tuple, set, frozenset, dict)):
        owner.note(value)
        return value
    children = list(value.values() if isinstance(value, dict) else value)
    # Plain data stays as it is. A container that is empty, or holds only None, may yet be filled.
    if all(type(child) in _PLAIN for child in children) and any(child is not None for child in children):
        return value
    children = [_tracked(child, owner) for child in children]
    if cls is tuple:
        return tuple(children)
    if cls is not list and cls not in _WRAPPERS:
        return value
    wrapper = TrackedList(children) if cls is list else _WRAPPERS[cls](zip(value, children))
    wrapper._owner = _LayersOf(owner) if children and all(child is None for child in children) else owner
    return wrapper
