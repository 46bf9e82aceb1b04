"""The `__getattr__` of public modules: submodules and names load on first use, and a miss is explained."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

_PATIENCE = 2.0  # seconds
_loading = threading.RLock()


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """A scope for importing, which one thread is in at a time.

    Python locks a submodule before its package, so a thread that starts at each finds a deadlock, and both
    imports fail. The wait ends if the other thread makes no progress, as when it needs a lock of this one.
    """
    lock, count = _loading, -1
    while not (locked := lock.acquire(timeout=_PATIENCE)) and count != len(sys.modules):
        count = len(sys.modules)
    try:
        yield
    finally:
        if locked:
            lock.release()


def load(name: str) -> ModuleType:
    """Import a module, one thread at a time."""
    with one_at_a_time():
        return importlib.import_module(name)


def _after_fork() -> None:
    global _loading
    _loading = threading.RLock()


os.register_at_fork(after_in_child=_after_fork)


class _Message:
    """The text of a miss, worked out only if it is shown: programs also just ask whether a name exists."""

    def __init__(self, module: str, name: str) -> None:
        self._miss = module, name

    def __str__(self) -> str:
        from tfbind._missing import explanation

        return "module {!r} has no attribute {!r}. {}".format(*self._miss, explanation(*self._miss))

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def lazy_attributes(module: str, sources: Sequence[str] = ()) -> Callable[[str], Any]:
    """A `__getattr__` that finds a submodule, or else a name in the `__all__` of one of `sources`."""

    def find(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        owner = sys.modules[module]
        if (
            hasattr(owner, "__path__")
            and name.isidentifier()
            and importlib.util.find_spec(f"{module}.{name}")
        ):
            # An import statement may hold locks that the loading thread needs, so it does not wait here.
            importing = sys._getframe(1).f_code.co_name == "_handle_fromlist"
            return (importlib.import_module if importing else load)(f"{module}.{name}")
        for source in map(load, sources):
            if name in source.__all__:
                setattr(owner, name, getattr(source, name))
                return getattr(source, name)
        raise AttributeError(_Message(module, name))

    return find


def serve_lazily(module: str, sources: Sequence[str] = ()) -> None:
    """Give `module` its `__getattr__`, unseen by type checkers, for which it would make any name valid."""
    vars(sys.modules[module])["__getattr__"] = lazy_attributes(module, sources)


def lazy_listing(module: str, sources: Sequence[str] = ()) -> Callable[[], list[str]]:
    """The `__dir__` that goes with `lazy_attributes`."""

    def listing() -> list[str]:
        import pkgutil

        owner = sys.modules[module]
        names = {found.name for found in pkgutil.iter_modules(getattr(owner, "__path__", []))}
        names.update(vars(owner).get("__all__", ()), *(load(name).__all__ for name in sources))
        return sorted(name for name in names if not name.startswith("_") or name.startswith("__"))

    return listing
