"""Opening pickles that name a class or function by a module from which it has since moved."""
# ruff: noqa: ARG002  (the import system's protocol)

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_VALUES = "dimension dtypes indexed_slices operand shape sparse_tensor specs tensor".split()
_HOMES = {
    "tfbind._core": "tfbind._values",
    **{f"tfbind._core.{name}": f"tfbind._values.{name}" for name in _VALUES},
    "tfbind._core.device_spec": "tfbind._runtime.device_spec",
    "tfbind._tracing.composite_specs": "tfbind._api.tracing",
    "tfbind.keras.saving._archive": "tfbind._hosting.keras.files",
    "tfbind._graph.repeats": "tfbind._replay.repeats",
}


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _HOMES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = vars(importlib.import_module(_HOMES[module.__name__]))
        vars(module).update({name: value for name, value in home.items() if name[:2] != "__"})


def install() -> None:
    """Answer imports of the former modules. The finder comes last, so no import that succeeds meets it."""
    sys.meta_path.append(_Finder())
