"""Making `import tensorflow` give tfbind, and `import keras` the Keras that runs on it."""
# ruff: noqa: ARG002  (the import system's protocol)

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any

from tfbind._hosting import keras, modules
from tfbind._hosting.aliases import Aliases

HINT = "What tfbind offers of TensorFlow is listed in docs/compatibility.md."


class _Redirect(Aliases):
    def module_for(self, name: str) -> ModuleType | None:
        root = name.partition(".")[0]
        if root == "keras":
            keras.copy().publish()
            return keras.copy().module(name)
        if root != "tensorflow":
            return None
        if (found := modules.module_for(name)) is None:
            raise ModuleNotFoundError(f"No module named {name!r} under `tfbind run`. {HINT}", name=name)
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def install() -> None:
    """Redirect imports in this process, and in those that `multiprocessing` spawns from it."""
    from multiprocessing import spawn

    if any(isinstance(finder, _Redirect) for finder in sys.meta_path):
        return
    for root in "tensorflow", "keras":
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
