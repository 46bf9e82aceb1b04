"""Making `import tensorflow` give tfbind, and `import keras` the Keras that runs on it."""
# ruff: noqa: ARG002  (the import system's protocol)

from __future__ import annotations

import functools
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import tfbind
from tfbind._hosting import keras, libraries, modules
from tfbind._hosting.aliases import Aliases
from tfbind._missing import explanation

_IMPORTING = ("tfbind.", "importlib", "_frozen")


def _asker() -> str:
    """The package whose import statement is running."""
    frame: Any = sys._getframe()
    while (name := frame.f_globals.get("__name__", "__main__")).startswith(_IMPORTING) and frame.f_back:
        frame = frame.f_back
    return name.partition(".")[0].replace("__main__", "The program")


class _Redirect(Aliases):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in libraries.AMENDMENTS or (spec := PathFinder.find_spec(name, path)) is None:
            return super().find_spec(name)
        loader: Any = spec.loader
        loader.exec_module = functools.partial(libraries.AMENDMENTS[name], run=loader.exec_module)
        return spec

    def module_for(self, name: str) -> ModuleType | None:
        root = name.partition(".")[0]
        if root == "keras":
            keras.copy().publish()
            return keras.copy().module(name)
        if root == "tf_keras" and libraries.gets_keras_2(name, _asker()):
            return libraries.keras_2(name)
        if root != "tensorflow":
            return None
        if (found := modules.module_for(name)) is None:
            why = explanation(*name.replace("tensorflow", "tfbind", 1).rsplit(".", 1))
            # With a `name`, Python would drop this error for one of its own after `from … import`.
            raise ModuleNotFoundError(f"{_asker()} imports {name}, which tfbind does not offer. {why}")
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def install() -> None:
    """See `tfbind.install`."""
    from multiprocessing import spawn

    if any(isinstance(finder, _Redirect) for finder in sys.meta_path):
        return
    for root in "tensorflow", "keras":
        if sys.modules.get(root) is not None:
            raise ImportError(
                f"The real {root} has been imported already, so tfbind cannot stand in for it. Call "
                "tfbind.install() before any other import; in a notebook, restart the kernel first."
            )
    for namespace in tfbind, tfbind.compat.v2:
        vars(namespace)["__internal__"] = modules.private("__internal__")
    redirect = _Redirect()
    sys.meta_path.insert(0, redirect)
    preparation = spawn.get_preparation_data

    # A child unpickles this before it imports the script, and so installs the redirection too.
    @functools.wraps(preparation)
    def with_redirect(name: str) -> dict[str, Any]:
        return {**preparation(name), "tfbind_redirect": redirect}

    spawn.get_preparation_data = with_redirect
