"""The module for each name below `tensorflow`: a public one of ours, or a private one from the table."""

from __future__ import annotations

import functools
import pkgutil
from types import ModuleType
from typing import Any

import tfbind
from tfbind._hosting.private_names import MODULES
from tfbind._hosting.views import unhosted
from tfbind._namespaces import one_at_a_time

_PACKAGES = {name.rsplit(".", up)[0] for name in MODULES for up in range(name.count(".") + 1)}


def _resolved(place: str) -> Any:
    with one_at_a_time():
        return pkgutil.resolve_name(f"tfbind.{place}")


@functools.cache
def private(path: str) -> ModuleType:
    """The module `tensorflow.PATH`, which looks each name up when it is first used."""
    entries = MODULES.get(path, "").split()
    pairs = (x.partition("=") for x in entries if x[0] != "*")
    places = {name: place or f"_hosting.internals.{name}" for name, _, place in pairs}
    module = ModuleType(f"tensorflow.{path}")

    def find(name: str) -> Any:
        if f"{path}.{name}" in _PACKAGES:
            found = private(f"{path}.{name}")
        elif places.get(name) == "!":
            found = unhosted(f"{module.__name__}.{name}")
        elif name in places:
            found = _resolved(places[name])
        else:
            sources = [_resolved(x[1:]) for x in entries if x[0] == "*" and name[:2] != "__"]
            if not (sources := [source for source in sources if hasattr(source, name)]):
                raise AttributeError(f"tfbind does not offer TensorFlow's private {module.__name__}.{name}.")
            found = getattr(sources[0], name)
        return vars(module).setdefault(name, found)

    vars(module).update(__getattr__=find, __path__=[])
    return module


def module_for(name: str, root: Any = tfbind) -> ModuleType | None:
    """Found by attribute, because `compat.v1.keras` and many others are in no file of that name."""
    path, found = name.partition(".")[2], root
    if path in _PACKAGES:
        return private(path)
    for part in filter(None, path.split(".")):
        found = None if part.startswith("_") else getattr(found, part, None)
    return found if isinstance(found, ModuleType) else None
