"""Importing an existing module under a second name."""
# ruff: noqa: ARG002  (the import system's protocol)

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class Aliases:
    """A finder and loader for `sys.meta_path`."""

    def module_for(self, name: str) -> ModuleType | None:
        """The module that this name stands for, or None to leave it to the other finders."""
        raise NotImplementedError

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (module := self.module_for(name)) is None:
            return None
        loader: Any = self
        return ModuleSpec(
            name, loader, origin=vars(module).get("__file__"), loader_state=module, is_package=True
        )

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: Any) -> None:
        module = sys.modules[placeholder.__name__] = placeholder.__spec__.loader_state
        vars(module).setdefault("__path__", [])  # Python looks for submodules only in a package
