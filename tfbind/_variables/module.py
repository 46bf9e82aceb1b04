"""Module: an object that knows the variables and modules among its attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tfbind._graph.scopes import name_scope
from tfbind._values import nest
from tfbind._values.composites import variables_in
from tfbind._values.nest_paths import _yield_sorted_items
from tfbind._values.operand import VariableWrapper
from tfbind._variables import deferred
from tfbind._variables.variable import Variable


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


def _leaves(
    held: list[tuple[Any, Any]], expand_composites: bool, entered: dict[int, Any]
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Like `nest.flatten_with_paths`, but a container may hold itself, and keys need not be sortable."""
    pending: list[Any] = [((name,), value) for name, value in reversed(held)]
    while pending:
        path, value = pending.pop()
        if nest.is_nested(value):
            if id(value) not in entered:
                entered[id(value)] = value
                pending += [((*path, key), child) for key, child in _items(value)][::-1]
        elif expand_composites and isinstance(value, nest.CompositeTensor) and (inner := _inside(value)):
            yield from (((*path, at), variable) for at, variable in enumerate(inner))
        else:
            yield path, value


def _inside(composite: Any) -> list[Any]:
    """A composite's variables, unless it is a module, which is searched as one."""
    return [] if _owns(composite) else variables_in(composite)


def _items(container: Any) -> Iterable[tuple[Any, Any]]:
    try:
        return _yield_sorted_items(container)
    except TypeError:
        return container.items()


_VARIABLES = (Variable, VariableWrapper)


def _owns(value: Any) -> bool:
    """Whether it is a module, or another library's object that lists what it owns as a module does."""
    return hasattr(type(value), "_held")


class Module:
    """The base class for things that own variables: in attributes, and in lists, tuples and dicts there."""

    _TF_MODULE_IGNORED_PROPERTIES: frozenset[str] = frozenset()  # attributes that are not searched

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

    def _held(self) -> list[tuple[str, Any]]:
        found, ignored = sorted(vars(self).items()), self._TF_MODULE_IGNORED_PROPERTIES
        return [item for item in found if item[0] not in ignored] if ignored else found

    def _no_dependency(self, value: Any) -> Any:
        """Assigning an attribute never wraps a container here, so the value is as it should be."""
        return value

    def _flatten(
        self,
        recursive: bool = True,
        predicate: Callable[[Any], bool] | None = None,
        attribute_traversal_key: Callable[[str], Any] | None = None,
        with_path: bool = False,
        expand_composites: bool = False,
    ) -> Iterator[Any]:
        """The leaves of the attributes that fit `predicate`: its own by name, then those of each submodule.

        Each comes once; `with_path`, it comes after each path that leads to it.
        """
        seen: dict[int, Any] = {id(self): self}

        def walk(module: Any, path: tuple[Any, ...], above: set[int]) -> Iterator[Any]:
            held, inner = module._held(), []
            if attribute_traversal_key:
                held.sort(key=lambda item: attribute_traversal_key(item[0]))
            for place, leaf in _leaves(held, expand_composites, {} if with_path else seen):
                if not with_path and id(leaf) in seen:
                    continue
                seen[id(leaf)] = leaf
                if predicate is None or predicate(leaf):
                    yield ((*path, *place), leaf) if with_path else leaf
                if recursive and _owns(leaf) and id(leaf) not in above:
                    inner.append((leaf, (*path, *place), above | {id(leaf)}))
            for entry in inner:
                yield from walk(*entry)

        return walk(self, (), {id(self)})

    def _variables_that(self, fit: Callable[[Any], bool]) -> Sequence[Variable]:
        return tuple(
            self._flatten(predicate=lambda x: isinstance(x, _VARIABLES) and fit(x), expand_composites=True)
        )

    @property
    def variables(self) -> Sequence[Variable]:
        """The variables of this module and its submodules."""
        return self._variables_that(lambda _: True)

    @property
    def trainable_variables(self) -> Sequence[Variable]:
        """The trainable ones among `variables`."""
        return self._variables_that(lambda variable: variable.trainable)

    @property
    def non_trainable_variables(self) -> Sequence[Variable]:
        """The other ones among `variables`."""
        return self._variables_that(lambda variable: not variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules among the attributes, and theirs."""
        return tuple(self._flatten(predicate=_owns))
