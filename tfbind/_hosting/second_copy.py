"""Loading an installed package into a table of our own, so that `sys.modules` may hold another copy of it."""

from __future__ import annotations

import builtins
import copyreg
import importlib
import importlib.machinery
import importlib.util
import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tfbind._hosting.views import Deferred, View
from tfbind._namespaces import one_at_a_time


def _current(name: str) -> Callable[..., Any]:
    """A built-in function that notebooks and tests replace."""
    return lambda *args, **kwargs: getattr(builtins, name)(*args, **kwargs)


class SecondCopy:
    """The modules of one package. They keep their names, and their imports of each other end here.

    `outside(name, importer's globals, names)` answers any other import, or gives None to leave it to Python.
    `amend(module)` is called when a module has run, and those in `deferred` run when they are first used.
    """

    def __init__(
        self,
        spec: importlib.machinery.ModuleSpec,
        outside: Callable[[str, Any, Any], Any],
        amend: Callable[[ModuleType], None],
        deferred: frozenset[str],
    ) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.is_published = False
        self._spec, self._outside, self._amend, self._deferred = spec, outside, amend, deferred
        self._answers: dict[Any, Any] = {}  # to import statements, which also occur in busy functions
        self._depth = 0
        self._importlib = View(importlib, import_module=self._import_module)
        replaceable = {name: _current(name) for name in ("input", "open", "print")}
        self._builtins = {**vars(builtins), **replaceable, "__import__": self._import}

    def publish(self) -> None:
        """Make this the copy that the whole process sees."""
        self.is_published = True
        sys.modules.update(self.modules)

    def module(self, name: str) -> ModuleType:
        """The module of this name, which is loaded if need be."""
        with one_at_a_time():
            return self.modules.get(name) or self._load(name)

    def _load(self, name: str) -> ModuleType:
        above, _, last = name.rpartition(".")
        parent = above and self.module(above)
        if name in self.modules:  # its parent has imported it
            return self.modules[name]
        path = getattr(parent, "__path__", [])
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if above else self._spec
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        module = self.modules[name] = importlib.util.module_from_spec(spec)
        vars(module)["__builtins__"] = self._builtins
        if self.is_published:
            sys.modules[name] = module
        if parent:  # in a circle of imports Python would otherwise look in `sys.modules`
            vars(parent).setdefault(last, module)
        self._depth += 1
        try:
            spec.loader.exec_module(module)
            self._amend(module)
        except BaseException:
            for table, key in (
                (self.modules, name),
                (sys.modules, name),
                (vars(parent) if parent else {}, last),
            ):
                if table.get(key) is module:
                    del table[key]
            raise
        finally:
            self._depth -= 1
        if parent:
            setattr(parent, last, module)
        for value in () if self.is_published else list(vars(module).values()):
            if isinstance(value, type) and value.__module__ == name:
                copyreg.pickle(value, _reduced)
        return module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        name = importlib.util.resolve_name(name, package)
        if name.partition(".")[0] == self._spec.name:
            return self.module(name)
        return self._outside(name, {}, ("__name__",)) or importlib.import_module(name)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        key = name, tuple(fromlist or ())
        if not level and (found := self._answers.get(key)) is not None:
            return found
        if level:
            name = importlib.util.resolve_name("." * level + name, globals["__package__"])
        if name == "importlib" and not fromlist:
            return self._importlib
        if name.partition(".")[0] != self._spec.name:
            return self._outside(name, globals, fromlist) or __import__(name, globals, locals, fromlist)
        with one_at_a_time():
            found = self.module(name)
            wanted = getattr(found, "__all__", ()) if fromlist == ("*",) else fromlist or ()
            for child in wanted if hasattr(found, "__path__") else ():
                if not hasattr(found, child):
                    self._load_child(found, child)
            found = found if fromlist else self.modules[self._spec.name]
            if not level and not self._depth:
                self._answers[key] = found
        return found

    def _load_child(self, parent: ModuleType, child: str) -> None:
        name = f"{parent.__name__}.{child}"
        try:
            setattr(
                parent, child, Deferred(name, self.module) if name in self._deferred else self.module(name)
            )
        except ModuleNotFoundError as error:
            if error.name != name:
                raise


class _Class:
    """A class of a second copy inside a pickle, whose own way would find the class in `sys.modules`."""

    def __init__(self, cls: type) -> None:
        self._cls = cls

    def __call__(self, *args: Any) -> Any:
        return self._cls(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"tfbind.{self._cls.__module__}:{self._cls.__qualname__}",)


def _new(cls: Any, *args: Any) -> Any:
    cls = cls._cls if isinstance(cls, _Class) else cls
    return cls.__new__(cls, *args)


def _reduced(value: Any) -> Any:
    cls = type(value)
    make, arguments, *rest = value.__reduce_ex__(4)
    if make is cls:
        return _Class(cls), arguments, *rest
    if make is copyreg.__newobj__:  # type: ignore[attr-defined]
        return _new, (_Class(cls), *arguments[1:]), *rest
    return make, arguments, *rest
