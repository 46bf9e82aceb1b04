"""Rewrite tfbind/_missing.txt: the public names of the installed TensorFlow that tfbind lacks."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import tensorflow

import tfbind

LIST = Path(tfbind.__file__).with_name("_missing.txt")
# Namespaces that are not walked into: they repeat others, or are Keras's.
_REPEATS = ("compat.v1.compat", "compat.v2", "keras", "compat.v1.keras", "initializers", "losses", "metrics")


def _is_api(value: object) -> bool:
    """False for the modules of TensorFlow's implementation, which show up once they have been imported."""
    if not inspect.ismodule(value) or "Lazy" in type(value).__name__:
        return True
    return value.__name__.startswith(("tensorflow._api.", "keras."))


def missing(path: str = "", ours: ModuleType = tfbind, theirs: ModuleType = tensorflow) -> Iterator[str]:
    """The names below one namespace. A missing namespace is one name."""
    for name in sorted({name for name in dir(theirs) if not name.startswith("_")}):
        if not _is_api(inner := getattr(theirs, name, None)):
            continue
        if not hasattr(ours, name):
            yield path + name
        elif inspect.ismodule(getattr(ours, name)) and not (path + name).startswith(_REPEATS):
            yield from missing(f"{path}{name}.", getattr(ours, name), inner)


if __name__ == "__main__":
    LIST.write_text("\n".join(missing()) + "\n")
