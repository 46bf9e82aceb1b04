"""Module: an object that knows the variables and modules among its attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tfbind._graph.scopes import name_scope
from tfbind._values import nest
from tfbind._values.operand import VariableWrapper
from tfbind._variables import deferred
from tfbind._variables.variable import Variable


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


def _leaves(value: Any, seen: set[int]) -> Iterator[Any]:
    """Like `nest.flatten`, but a container may hold itself, and keys need not be sortable."""
    pending = [value]
    while pending:
        value = pending.pop()
        if not nest.is_nested(value):
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, Mapping):
                try:
                    children = [value[key] for key in sorted(value)]
                except TypeError:
                    children = list(value.values())
            else:
                children = list(value) if isinstance(value, (list, tuple)) else nest.flatten(value)
            pending += reversed(children)


_VARIABLES = (Variable, VariableWrapper)


def _owns(value: Any) -> bool:
    """Whether it is a module, or another library's object that lists what it owns as a module does."""
    return hasattr(type(value), "_owned")


class Module:
    """The base class for things that own variables: in attributes, and in lists, tuples and dicts there."""

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = _snake_case(type(self).__name__)
        elif not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"The name of a module must be like a Python identifier, but got {name!r}.")
        self._name = name
        # A graph's names cannot begin with an underscore, as that of a private class would.
        with name_scope(name.lstrip("_") or "module") as prefix:
            self._scope_name = prefix

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if deferred.waiting:
            deferred.look_again(self)

    @property
    def name(self) -> str:
        """The name that was given, or the class's in snake case."""
        return self._name

    @property
    def name_scope(self) -> name_scope:
        """The module's scope, within those in which it was made."""
        return name_scope(self._scope_name)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """A decorator that runs a method in the module's name scope."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped

    def _held(self) -> list[Any]:
        return [value for _, value in sorted(vars(self).items())]

    def _owned(self, seen: set[int]) -> Iterator[Any]:
        """Each variable and module once: its own by attribute name, then those of each submodule."""
        seen.add(id(self))
        modules: list[Any] = []
        for value in self._held():
            for leaf in _leaves(value, seen):
                if (isinstance(leaf, _VARIABLES) or _owns(leaf)) and id(leaf) not in seen:
                    seen.add(id(leaf))
                    modules += [leaf] * _owns(leaf)
                    yield leaf
        for module in modules:
            yield from module._owned(seen)

    @property
    def variables(self) -> Sequence[Variable]:
        """The variables of this module and its submodules."""
        return tuple(leaf for leaf in self._owned(set()) if not _owns(leaf))

    @property
    def trainable_variables(self) -> Sequence[Variable]:
        """The trainable ones among `variables`."""
        return tuple(leaf for leaf in self._owned(set()) if not _owns(leaf) and leaf.trainable)

    @property
    def non_trainable_variables(self) -> Sequence[Variable]:
        """The other ones among `variables`."""
        return tuple(leaf for leaf in self._owned(set()) if not _owns(leaf) and not leaf.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules among the attributes, and theirs."""
        return tuple(leaf for leaf in self._owned(set()) if _owns(leaf))
