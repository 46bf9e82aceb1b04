"""The installed Keras, on its TensorFlow backend, with tfbind as its `tensorflow`."""

from __future__ import annotations

import functools
import re
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from tfbind._hosting import modules
from tfbind._hosting.aliases import Aliases
from tfbind._hosting.keras import amending
from tfbind._hosting.keras.amending import NEWEST, OLDEST
from tfbind._hosting.second_copy import SecondCopy
from tfbind._namespaces import one_at_a_time


def _installed() -> ModuleSpec:
    for finder in sys.meta_path:
        if not isinstance(finder, Aliases) and (spec := finder.find_spec("keras", None)) and spec.origin:
            return spec
    raise ModuleNotFoundError(
        "tfbind.keras needs Keras, which is not installed: pip install keras", name="keras"
    )


def _version(spec: ModuleSpec) -> tuple[int, ...]:
    """Read from the source, since it decides how Keras is loaded. Keras 2 has no such file."""
    path = Path(spec.origin or "").parent / "src" / "version.py"
    found = re.search(r'__version__ = "(\d+)\.(\d+)\.(\d+)', path.read_text()) if path.exists() else None
    return tuple(map(int, found.groups())) if found else (2,)


def _unfit(version: tuple[int, ...], cause: str) -> ImportError:
    found, oldest, newest = (".".join(map(str, x)) for x in (version, OLDEST, NEWEST))
    return ImportError(
        f"tfbind cannot run Keras {found}: {cause}. It is tested with {oldest} to {newest}, so "
        f"pip install 'keras>={oldest},<{NEWEST[0]}.{NEWEST[1] + 1}'."
    )


@functools.cache
def _copy() -> SecondCopy:
    # Importing these fills the table of amendments.
    from tfbind._hosting.keras import callbacks, checkpoints, files, imports, layers, losses  # noqa: I001
    from tfbind._hosting.keras import optimizers, sessions, threads, tracking, variables, workers
    from tfbind._hosting.keras import fitting, quick_calls, quick_updates

    version = amending.version = _version(spec := _installed())
    if version < OLDEST:
        raise _unfit(version, "it is too old")
    tables = [amending.NEEDED, *[amending.FOR_SPEED] * amending.is_tested()]
    pending = set(amending.NEEDED)

    def amend(module: ModuleType) -> None:
        name = module.__name__.removeprefix("keras.src.")
        amending.loaded[name] = module
        pending.discard(name)
        try:
            for amendment in (x for table in tables for x in table.get(name, ())):
                amendment(module)
        except (AttributeError, KeyError) as error:
            raise _unfit(version, f"{module.__name__} lacks what is needed ({error})") from error
        if name == "keras" and pending:
            raise _unfit(version, f"it lacks the module keras.src.{min(pending)}")

    return SecondCopy(spec, imports.outside, amend, imports.LATER)


def copy() -> SecondCopy:
    """The table of Keras's modules. None is loaded before it is asked for."""
    with one_at_a_time():
        return _copy()


class _Namespaces(Aliases):
    def module_for(self, name: str) -> ModuleType | None:
        if not name.startswith("tfbind.keras.") or name.endswith("._archive"):
            return None
        return modules.module_for(name) or copy().module(name.removeprefix("tfbind."))


def namespace(name: str = "") -> Any:
    """`tf.keras`, or one of its parts. `import tfbind.keras.layers` and the like work from here on."""
    with one_at_a_time():
        root = copy().module("keras._tf_keras.keras")
        if not any(isinstance(finder, _Namespaces) for finder in sys.meta_path):
            sys.meta_path.insert(0, _Namespaces())
    return getattr(root, name) if name else root
