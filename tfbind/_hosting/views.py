"""Modules that stand for others."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any


class View(ModuleType):
    """A module with the names of `base`, and some of its own."""

    def __init__(self, base: Any, /, **own: Any) -> None:
        super().__init__(base.__name__)

        def find(name: str) -> Any:
            return vars(self).setdefault(name, getattr(base, name))

        vars(self).update(own, __getattr__=find, __dir__=lambda: sorted({*dir(base), *own}))


class Deferred(ModuleType):
    """A module that is imported when one of its names is first needed. If it `keeps` them, they are quick."""

    def __init__(
        self, name: str, load: Callable[[str], ModuleType] = importlib.import_module, keeps: bool = False
    ) -> None:
        super().__init__(name)

        def find(attribute: str) -> Any:
            if attribute.startswith("__") and attribute not in ("__version__", "__path__", "__all__"):
                raise AttributeError(attribute)  # tools that walk over modules must not load this one
            found = getattr(load(name), attribute)
            return vars(self).setdefault(attribute, found) if keeps else found

        vars(self).update(__getattr__=find, __dir__=lambda: dir(load(name)))


class Unhosted:
    """Stands for a part of TensorFlow that tfbind lacks. A library may import it, and may not use it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Unhosted:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unhosted(f"{self._name}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:  # noqa: ARG002
        raise NotImplementedError(f"{self._name} is not available on tfbind. It needs TensorFlow itself.")
