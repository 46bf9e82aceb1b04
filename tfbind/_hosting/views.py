"""Modules that stand for others."""

from __future__ import annotations

import abc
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


class _Unhosted(abc.ABCMeta):
    _part: str

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") or "_part" not in vars(cls):
            raise AttributeError(name)
        setattr(cls, name, found := unhosted(f"{cls._part}.{name}"))
        return found

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:  # noqa: ARG002
        needer = "" if "_part" in vars(cls) else f", and {cls.__module__}.{cls.__name__} is built on it"
        raise NotImplementedError(f"{cls._part} is not available on tfbind{needer}. Run this on TensorFlow.")


def unhosted(name: str) -> Any:
    """Stands for a part that tfbind lacks. A library may import it and derive from it, but not call it."""
    return _Unhosted(name.rpartition(".")[2], (), {"_part": name})
