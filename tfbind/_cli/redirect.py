"""Making `import tensorflow` and `import keras` give tfbind's own modules."""
# ruff: noqa: ARG002  (the import system's protocol)

from __future__ import annotations

import functools
import importlib.machinery
import sys
from types import ModuleType
from typing import Any

import tfbind

# The real Keras is built on TensorFlow's private modules, so it could not run on tfbind.
_ROOTS = {"tensorflow": [], "keras": ["keras"]}
HINT = "What tfbind offers of TensorFlow is listed in docs/compatibility.md."


def _module_for(name: str) -> ModuleType:
    """Found by attribute, because `compat.v1.keras` and many others are in no file of that name."""
    root, *parts = name.split(".")
    found: Any = tfbind
    for part in [*_ROOTS[root], *parts]:
        found = None if part.startswith("_") else getattr(found, part, None)
        if not isinstance(found, ModuleType):
            raise ModuleNotFoundError(f"No module named {name!r} under `tfbind run`. {HINT}", name=name)
    return found


class _Redirect:
    """A finder and loader that enters an existing module under a second name."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.partition(".")[0] not in _ROOTS:
            return None
        module = _module_for(name)
        return importlib.machinery.ModuleSpec(name, self, origin=module.__file__, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        module = _module_for(placeholder.__name__)
        vars(module).setdefault("__path__", [])  # Python looks for submodules only in a package
        sys.modules[placeholder.__name__] = module

    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def install() -> None:
    """Redirect imports in this process, and in those that `multiprocessing` spawns from it."""
    from multiprocessing import spawn

    if any(isinstance(finder, _Redirect) for finder in sys.meta_path):
        return
    for root in _ROOTS:
        if sys.modules.get(root) is not None:
            raise ImportError(f"The real {root} has been imported already, so tfbind cannot stand in for it.")
    redirect = _Redirect()
    sys.meta_path.insert(0, redirect)
    preparation = spawn.get_preparation_data

    # A child unpickles this before it imports the script, and so installs the redirection too.
    @functools.wraps(preparation)
    def with_redirect(name: str) -> dict[str, Any]:
        return {**preparation(name), "tfbind_redirect": redirect}

    spawn.get_preparation_data = with_redirect
