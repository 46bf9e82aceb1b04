"""The `__getattr__` of public modules: submodules and names load on first use, and a miss is explained."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from typing import Any


def _missing(module: str, name: str) -> AttributeError:
    return AttributeError(
        f"module {module!r} has no attribute {name!r}. What tfbind offers of TensorFlow is listed in "
        "docs/compatibility.md."
    )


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
            return importlib.import_module(f"{module}.{name}")
        for source in map(importlib.import_module, sources):
            if name in source.__all__:
                setattr(owner, name, getattr(source, name))
                return getattr(source, name)
        raise _missing(module, name)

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
        names.update(
            vars(owner).get("__all__", ()), *(importlib.import_module(name).__all__ for name in sources)
        )
        return sorted(name for name in names if not name.startswith("_") or name.startswith("__"))

    return listing
